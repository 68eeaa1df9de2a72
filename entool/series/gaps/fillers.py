"""The candidates that fill one family of gaps."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from entool.core.data import Context
from entool.runtime import pool
from entool.runtime.deadlines import checkpoint
from entool.series.gaps.analogues import NOISES, analogue_fills
from entool.series.gaps.autoregression import autoregressive_fill
from entool.series.gaps.signal import Gap, Signal, rows_of
from entool.series.gaps.simulation import backward_fills, forward_fills

ORDERS = (2, 8, 24, 64, 192)
MOST_SLOPES, MOST_TERMS = 400, 4_000_000  # of one autoregression, and of its equations for the missing values
LONGEST_ANALOGUE = 400
LONGEST_SIMULATION, MOST_SIMULATED_CHANNELS = 255, 8


class Fillers:
    """In this order: straight lines, linear autoregressions, simulations, analogues."""

    def __init__(self, signal: Signal, gaps: Sequence[Gap], context: Context) -> None:
        channels, lengths = signal.values.shape[1], [gap.stop - gap.start for gap in gaps]
        highest = min(MOST_SLOPES, MOST_TERMS // np.count_nonzero(signal.missing)) // channels
        orders = sorted({max(1, min(order, highest)) for order in ORDERS})
        self.autoregressions = [(order, differences) for order in orders for differences in (True, False)]
        directions = zip((forward_fills, backward_fills), signal.open_sides(gaps[0]), strict=True)
        small = max(lengths) <= LONGEST_SIMULATION and channels <= MOST_SIMULATED_CHANNELS
        self.simulations = [simulate for simulate, is_open in directions if small and not is_open]
        base = max(4, int(np.median(lengths)))
        self.sides = [base // 2, base * 3 // 2, base * 4] if base <= LONGEST_ANALOGUE else []
        self.context = context

    def fills(self, signal: Signal, gaps: Sequence[Gap], wanted: np.ndarray | None = None) -> np.ndarray:
        """(candidates, rows of the gaps, channels). Those that are not wanted are left at 0."""
        rows, linear = rows_of(gaps), 1 + len(self.autoregressions)
        single = linear + len(self.simulations)
        fills = np.zeros((single + len(self.sides) * len(NOISES), len(rows), signal.values.shape[1]))
        wanted = np.ones(len(fills), dtype=bool) if wanted is None else wanted
        fills[0] = signal.lines[rows]
        # Other gaps that a window meets need a first guess, and straight lines would teach it too smooth a signal.
        guess = autoregressive_fill(signal, signal.lines, *self.autoregressions[min(2, linear - 2)])
        for at in np.flatnonzero(wanted[1:linear]).tolist():
            checkpoint()
            fills[1 + at] = autoregressive_fill(signal, guess, *self.autoregressions[at])[rows]
        for at in np.flatnonzero(wanted[linear:single]).tolist():
            fills[linear + at] = self.simulations[at](signal, guess, gaps, self.context.child(at))
        for side, own in zip(self.sides, np.arange(single, len(fills)).reshape(-1, len(NOISES)), strict=True):
            if wanted[own].any():
                noises = np.array(NOISES)[wanted[own]].tolist()
                fills[own[wanted[own]]] = _by_analogues(signal, guess, gaps, side, noises)
        return fills


def _by_analogues(
    signal: Signal, guess: np.ndarray, gaps: Sequence[Gap], side: int, noises: Sequence[float]
) -> np.ndarray:
    return np.concatenate(pool.parallel_map(lambda gap: analogue_fills(signal, guess, gap, side, noises), gaps), axis=1)
