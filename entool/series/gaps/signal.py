"""Recordings with gaps, laid end to end."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from entool.series.timeline import sample

MOST_WINDOWS = 6000  # to learn from


class Gap(NamedTuple):
    """A run of rows in each of which some channel is missing."""

    start: int
    stop: int


def rows_of(gaps: Sequence[Gap]) -> np.ndarray:
    return np.concatenate([np.arange(*gap) for gap in gaps])


@dataclass(frozen=True, eq=False)
class Signal:
    values: np.ndarray  # (time, channels), with NaN
    bounds: np.ndarray  # the row at which each recording starts, and then the number of rows

    @cached_property
    def missing(self) -> np.ndarray:
        return np.isnan(self.values)

    @cached_property
    def age(self) -> np.ndarray:
        """For each row, how many rows of its recording come before it."""
        return np.arange(len(self.values)) - np.repeat(self.bounds[:-1], np.diff(self.bounds))

    @cached_property
    def left(self) -> np.ndarray:
        """And how many after it."""
        return np.repeat(self.bounds[1:], np.diff(self.bounds)) - 1 - np.arange(len(self.values))

    @cached_property
    def gaps(self) -> list[Gap]:
        holed = self.missing.any(axis=1)
        starts = np.flatnonzero(holed & ((self.age == 0) | ~np.roll(holed, 1)))
        stops = np.flatnonzero(holed & ((self.left == 0) | ~np.roll(holed, -1))) + 1
        return list(map(Gap, starts.tolist(), stops.tolist()))

    def open_sides(self, gap: Gap) -> tuple[bool, bool]:
        """Whether the gap is at its recording's start, and at its end."""
        return bool(self.age[gap.start] == 0), bool(self.left[gap.stop - 1] == 0)

    def window_ends(self, width: int) -> np.ndarray:
        """Of windows without a gap. Where scattered gaps leave few, also of those that are half known and end so."""
        possible = np.flatnonzero(self.age >= width - 1)
        missed = np.append(0, self.missing.any(axis=1).cumsum())
        guessed = missed[possible + 1] - missed[possible + 1 - width]
        ends = possible[guessed == 0]
        if len(ends) < len(possible) // 3:
            ends = possible[(missed[possible + 1] == missed[possible]) & (guessed <= width // 2)]
        return sample(ends, MOST_WINDOWS, np.random.default_rng(0))

    def reversed(self) -> Signal:
        return Signal(self.values[::-1], len(self.values) - self.bounds[::-1])

    @cached_property
    def lines(self) -> np.ndarray:
        """Straight lines across the gaps, and the nearest value at the ends. A channel with no value at all gets 0."""
        filled = self.values.copy()
        for recording in np.split(filled, self.bounds[1:-1]):
            for channel in recording.T:
                absent = np.isnan(channel)
                known = np.flatnonzero(~absent)
                channel[absent] = np.interp(np.flatnonzero(absent), known, channel[known]) if len(known) else 0
        return filled
