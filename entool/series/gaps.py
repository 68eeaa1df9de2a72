"""fill_gaps: a weighted mean of several fillers, judged on artificial gaps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from entool.core.data import Context
from entool.core.training import context_for
from entool.ensembles.selection import convex_weights
from entool.series.gap_analogues import NOISES, analogue_fills
from entool.series.gap_linear import autoregressive_fill
from entool.series.gap_signal import Gap, Signal
from entool.series.gap_trials import trial_rounds
from entool.series.recordings import is_several, read_recordings, with_values
from entool.tools import pool
from entool.tools.scaling import reciprocal

__all__ = ["fill_gaps"]

ORDERS = (2, 8, 24, 64, 192)
MOST_SLOPES, MOST_TERMS = 400, 4_000_000  # of one autoregression, and of its equations for the missing values
LONGEST_ANALOGUE = 400


def fill_gaps(series: Any, seed: int | None = None, *, n_jobs: int | None = None, progress: bool | None = None) -> Any:
    """Replace each NaN by an estimate from both sides of its gap, and from the channels that are known inside it.

    The estimate is a weighted mean of straight lines, autoregressions and similar stretches of the series. The weights
    come from artificial gaps in the known parts, separately for short gaps, long ones and those at the ends.

    Parameters
    ----------
    series : array or frame, (time,) or (time, channels), or a list of them
        Evenly spaced values. The recordings of a list share what is learned, but no window spans two of them.
    seed, n_jobs, progress
        As in `train`.

    Returns
    -------
    array or frame, or a list of them
        A copy in the form of `series`, whose known values are untouched.

    Examples
    --------
    >>> series = np.sin(np.arange(200) * np.pi / 6)
    >>> series[98:101] = np.nan
    >>> et.fill_gaps(series, seed=0)[98:101].round(2)
    array([0.87, 1.  , 0.87])
    """
    recordings, context = read_recordings(series), context_for(seed)
    for number, recording in enumerate(recordings):
        if (empty := np.isnan(recording.values).all(axis=0)).any():
            at = int(empty.argmax())
            channel = "" if recording.flat else f" in channel {recording.names[at] if recording.names else at!r}"
            name = f"Recording {number}" if len(recordings) > 1 else "series"
            raise ValueError(f"{name} has no known value{channel}, so there is nothing to fill from. Leave it out.")
    values = [recording.values for recording in recordings]
    filled = pool.run(lambda: _fill_recordings(values, context), n_jobs=n_jobs, progress=progress, long=True)
    return list(map(with_values, series, filled)) if is_several(series) else with_values(series, filled[0])


def _fill_recordings(recordings: Sequence[np.ndarray], context: Context) -> list[np.ndarray]:
    """Each recording is filled about its own median, so that different levels do not disturb each other."""
    lengths, values = [len(recording) for recording in recordings], np.concatenate(recordings)
    levels = np.repeat([np.nanmedian(recording, axis=0) for recording in recordings], lengths, axis=0)
    spread = np.nanstd(values - levels, axis=0)
    signal = Signal((values - levels) * reciprocal(spread), np.cumsum([0, *lengths]))

    families: dict[tuple[bool, int], list[Gap]] = {}
    for gap in signal.gaps:
        # Lengths of 1 to 3, 4 to 31, 32 to 255, and so on.
        families.setdefault((any(signal.open_sides(gap)), (gap.stop - gap.start).bit_length() // 3), []).append(gap)
    filled = signal.lines.copy()
    for number, gaps in enumerate(families.values()):
        filled[_rows(gaps)] = _fill_family(signal, gaps, context.child(number))
    return np.split(np.where(signal.missing, levels + spread * filled, values), signal.bounds[1:-1])


def _rows(gaps: Sequence[Gap]) -> np.ndarray:
    return np.concatenate([np.arange(*gap) for gap in gaps])


def _fill_family(signal: Signal, gaps: Sequence[Gap], context: Context) -> np.ndarray:
    """The rows of gaps that are alike."""
    rounds = trial_rounds(signal, gaps, context.rng)
    if not rounds:
        return signal.lines[_rows(gaps)]
    fillers = Fillers(signal, gaps)
    trials = pool.map_tasks(lambda trial: fillers.fills(trial.signal, trial.gaps), rounds, "gaps")
    hidden = np.concatenate([trial.signal.missing[_rows(trial.gaps)] for trial in rounds])
    tried = [gap for trial in rounds for gap in trial.gaps]
    residuals = (np.concatenate(trials, axis=1) - signal.values[_rows(tried)]) * hidden
    units = np.repeat(np.arange(len(tried)), [gap.stop - gap.start for gap in tried])
    weights = convex_weights(residuals.transpose(1, 0, 2), np.ones(len(units)), units, context.seed)
    return np.tensordot(weights, fillers.fills(signal, gaps, weights > 0), 1)


class Fillers:
    """The candidates for one family of gaps: straight lines, then autoregressions, then analogues."""

    def __init__(self, signal: Signal, gaps: Sequence[Gap]) -> None:
        channels, length = signal.values.shape[1], int(np.median([gap.stop - gap.start for gap in gaps]))
        highest = min(MOST_SLOPES, MOST_TERMS // np.count_nonzero(signal.missing)) // channels
        orders = sorted({max(1, min(order, highest)) for order in ORDERS})
        self.autoregressions = [(order, differences) for order in orders for differences in (True, False)]
        base = max(4, length)
        self.sides = [base // 2, base * 3 // 2, base * 4] if length <= LONGEST_ANALOGUE else []

    def fills(self, signal: Signal, gaps: Sequence[Gap], wanted: np.ndarray | None = None) -> np.ndarray:
        """(candidates, rows of the gaps, channels). Those that are not wanted are left at 0."""
        rows, linear = _rows(gaps), 1 + len(self.autoregressions)
        fills = np.zeros((linear + len(self.sides) * len(NOISES), len(rows), signal.values.shape[1]))
        wanted = np.ones(len(fills), dtype=bool) if wanted is None else wanted
        fills[0] = signal.lines[rows]
        # Other gaps that a window meets need a first guess, and straight lines would teach it too smooth a signal.
        guess = autoregressive_fill(signal, signal.lines, *self.autoregressions[min(2, linear - 2)])
        for at in np.flatnonzero(wanted[1:linear]):
            pool.checkpoint()
            fills[1 + at] = autoregressive_fill(signal, guess, *self.autoregressions[at])[rows]
        for side, own in zip(self.sides, np.arange(linear, len(fills)).reshape(-1, len(NOISES)), strict=True):
            if wanted[own].any():
                fills[own[wanted[own]]] = _by_analogues(
                    signal, guess, gaps, side, np.array(NOISES)[wanted[own]].tolist()
                )
        return fills


def _by_analogues(
    signal: Signal, guess: np.ndarray, gaps: Sequence[Gap], side: int, noises: Sequence[float]
) -> np.ndarray:
    return np.concatenate(pool.map_tasks(lambda gap: analogue_fills(signal, guess, gap, side, noises), gaps), axis=1)
