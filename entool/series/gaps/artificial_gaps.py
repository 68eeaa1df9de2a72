"""Artificial gaps in the known parts of a signal, shaped like its real ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from entool.series.gaps.signal import Gap, Signal

HIDDEN_SHARE = 0.1  # of the known rows, in one round
MOST_ROUNDS, ENOUGH_GAPS, ENOUGH_ROWS = 8, 240, 6000


@dataclass(frozen=True)
class Round:
    signal: Signal  # with the real gaps and the artificial ones
    gaps: list[Gap]  # the artificial ones


def trial_rounds(signal: Signal, gaps: Sequence[Gap], rng: np.random.Generator) -> list[Round]:
    """Copies of the signal with a few more gaps each, until there are enough to judge by. There may be none."""
    rounds: list[Round] = []
    hidden: list[Gap] = []
    for _ in range(MOST_ROUNDS):
        holed = _round(signal, gaps, ENOUGH_GAPS - len(hidden), rng)
        if holed.gaps:
            rounds.append(holed)
        hidden += holed.gaps
        if len(hidden) >= ENOUGH_GAPS or sum(gap.stop - gap.start for gap in hidden) >= ENOUGH_ROWS:
            break
    return rounds


def _round(signal: Signal, gaps: Sequence[Gap], most: int, rng: np.random.Generator) -> Round:
    values = signal.values.copy()
    cuts = []
    hidden = []
    free = np.asarray(~signal.missing.any(axis=1))
    known = np.flatnonzero(free)
    budget = min(HIDDEN_SHARE * len(known), ENOUGH_ROWS)
    for _ in range(20 * most if len(known) else 0):
        like, start = gaps[int(rng.integers(len(gaps)))], int(rng.choice(known))
        length = min(like.stop - like.start, max(1, len(known) // 8))
        stop, clearance = start + length, min(2 * length, 32)
        if not (signal.age[start] and signal.left[start] >= length and free[start - 1 : stop + 1].all()):
            continue
        values[start:stop][signal.missing[like.start : like.start + length]] = np.nan
        free[max(0, start - clearance) : stop + clearance] = False
        hidden.append(Gap(start, stop))
        # A gap at an end sees one side only, so the recording is cut beside its copy.
        cuts += [cut for cut, is_open in zip((start, stop), signal.open_sides(like), strict=True) if is_open][:1]
        budget -= length
        if budget <= 0 or len(hidden) == most:
            break
    return Round(Signal(values, np.union1d(signal.bounds, np.array(cuts, dtype=int))), hidden)
