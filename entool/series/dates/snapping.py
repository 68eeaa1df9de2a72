"""Whether the intervals between stamps are whole numbers of one step, give or take jitter."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from entool.series.dates.clock import SAME_STEP

# Shares of a step. Intervals that have nothing to do with the step miss it evenly by 0 to 0.5, so half of them break
# the first limit, and their median is far past the second. Stamps with 7 s of jitter in a minute keep both.
JITTER = 0.25
USUAL_JITTER = 0.1
# The rest are cautious choices, and not tuned.
ODD_SHARE = 0.05  # of the intervals may be changes of phase
FEWEST_FOR_A_CHANGE = 6  # intervals
FEWEST_FOR_JITTER_AND_GAPS = 10  # among fewer, some step fits almost any intervals
SINGLE_SHARE = 0.2  # of the intervals must be one step, or else a fine enough step would fit all
DRIFT_WINDOW = 25  # intervals: jitter cancels over so many, and another rate does not
ROUNDING = 0.005  # a step so near to whole seconds, minutes, hours or days is that step on a drifting clock,
MOST_DRIFT = 100  # unless the clock would then gain or lose more steps than this


@dataclass(frozen=True)
class Snap:
    step: float
    moves: np.ndarray  # the steps in each interval
    misses: np.ndarray  # what is left of each interval, in steps

    @property
    def absent(self) -> float:
        return float(np.maximum(self.moves - 1, 0).sum())

    @property
    def exact(self) -> bool:
        return bool(np.abs(self.misses).max(initial=0) < 1e-9)

    @property
    def single_share(self) -> float:
        return float(np.mean(self.moves == 1)) if len(self.moves) else 1.0

    @property
    def usual_miss(self) -> float:
        return float(np.median(np.abs(self.misses))) if len(self.misses) else 0.0


def snap_to(intervals: np.ndarray, step: float) -> Snap | None:
    """None if the intervals do not fit the step."""
    steps = intervals / step
    moves = np.rint(steps)
    snap = Snap(step, moves, steps - moves)
    if (steps <= 0).any():
        return None
    if snap.exact and moves.all():
        return snap
    odd = np.abs(snap.misses) > JITTER
    allowed = max(1, ODD_SHARE * len(steps)) if len(steps) >= FEWEST_FOR_A_CHANGE else 0
    if np.count_nonzero(odd | (moves == 0)) > allowed or snap.usual_miss > USUAL_JITTER:
        return None
    moves[odd] = np.maximum(moves[odd], 1)  # a new sensor may start sooner than the old one was due
    misses = steps - moves
    # But one stamp between two rows must not push all later ones a whole step on.
    if ((moves[1:] + moves[:-1] <= 3) & (np.abs(misses[1:] + misses[:-1]) > 1 - USUAL_JITTER)).any():
        return None
    window = min(DRIFT_WINDOW, len(steps))
    gained, passed = (np.cumsum(np.append(0, each)) for each in (np.where(odd, 0, misses), moves))
    drift = np.abs(gained[window:] - gained[:-window]) - SAME_STEP * (passed[window:] - passed[:-window])
    return None if drift.max() > JITTER else Snap(step, moves, misses)


def find_step(intervals: np.ndarray, units: Sequence[float], whole: float | None = None) -> Snap | None:
    """The step that the intervals fit. It is a multiple of `whole`, and if it can be, of one of the falling `units`."""
    if whole is None and intervals.min() == intervals.max() > 0:
        return snap_to(intervals, float(intervals[0]))
    # The median is the step unless most rows are absent.
    for guess in dict.fromkeys(np.quantile(intervals, [0.5, SINGLE_SHARE], method="lower").tolist()):
        if guess <= 0:
            continue
        step, error = _refined(intervals, guess)
        step = max(1, round(step / whole)) * whole if whole else _rounded(step, error, intervals.sum(), units)
        snap = snap_to(intervals, step)
        if snap and snap.single_share >= SINGLE_SHARE and not _by_chance(snap):
            return snap
    usual = float(np.median(intervals))
    if whole is None and usual > 0 and (np.abs(intervals - usual) <= SAME_STEP * usual).all():
        return Snap(usual, np.ones(len(intervals)), intervals / usual - 1)
    return None


def _refined(intervals: np.ndarray, guess: float) -> tuple[float, float]:
    """The mean step, and a bound on its error."""
    singles = intervals[(intervals > guess / 1.5) & (intervals < guess * 1.5)]
    step = float(np.median(singles))
    if (singles == step).all():
        return step, 1e-12 * step
    error = 0.0
    for longest in 1, 4, np.inf:  # a long gap can be counted in steps only once the step is known well
        moves = np.rint(intervals / step)
        misses = np.abs(intervals - moves * step)
        fitting = (moves <= longest) & (misses <= JITTER * step)
        if count := moves[fitting].sum():
            step = float(intervals[fitting].sum() / count)
            stretches = 1 + np.count_nonzero(~fitting)  # jitter cancels except at the ends of each
            error = float(misses[fitting].max() * np.sqrt(stretches) / count)
    return step, error


def _rounded(step: float, error: float, span: float, units: Sequence[float]) -> float:
    for unit in units:
        near = round(step / unit) * unit
        if near and abs(near - step) <= max(error, step * min(ROUNDING, MOST_DRIFT * step / span)):
            return near
    return next((near for digits in range(12) if abs((near := float(f"{step:.{digits}e}")) - step) <= error), step)


def _by_chance(snap: Snap) -> bool:
    few = len(snap.moves) < FEWEST_FOR_JITTER_AND_GAPS
    loose = int(np.count_nonzero(np.abs(snap.misses) > USUAL_JITTER / 2))
    return few and snap.absent > 0 and loose > len(snap.moves) // 4
