"""A few recordings in one array, as every transform takes them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from entool.numerics.missingness import bridged

# Enough recordings to pay for a call of NumPy, and few enough values that the copies of a transform stay small.
BATCH_RECORDINGS, BATCH_CELLS = 64, 250_000

Signals = Sequence[np.ndarray]  # each is (channels, time), of any real dtype, with NaN for what is missing


def batches_of(signals: Signals) -> list[slice]:
    """Runs of recordings that fit a batch when all are padded to their longest."""
    batches, first, largest = [], 0, 0
    for at, signal in enumerate(signals):
        largest = max(largest, signal.size)
        if at > first and (at - first == BATCH_RECORDINGS or (at - first + 1) * largest > BATCH_CELLS):
            batches.append(slice(first, at))
            first, largest = at, signal.size
    return [*batches, slice(first, len(signals))] if len(signals) else []


@dataclass(frozen=True)
class Batch:
    values: np.ndarray  # (recordings, channels, time), with NaN in the gaps and after a recording's end
    lengths: np.ndarray

    @staticmethod
    def of(signals: Signals, least: int = 1) -> Batch:
        """NaN at the end of all channels is padding, as far back as the `least` length. Up to that it is a gap."""
        span = max(least, *(one.shape[1] for one in signals))
        values = np.full((len(signals), len(signals[0]), span), np.nan)
        for row, one in zip(values, signals, strict=True):
            row[:, : one.shape[1]] = one
        lengths = np.maximum(span - np.argmin(np.isnan(values[:, :, ::-1]).all(axis=1), axis=1), least)
        return Batch(values[:, :, : lengths.max()], lengths)

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def inside(self) -> np.ndarray:
        """(recordings, 1, time): before the end."""
        return np.arange(self.values.shape[2]) < self.lengths[:, None, None]

    @cached_property
    def gaps(self) -> np.ndarray | None:
        """A mask of what is missing before the end. None if nothing is."""
        gaps = np.isnan(self.values) & self.inside
        return gaps if gaps.any() else None

    @cached_property
    def absent(self) -> np.ndarray:
        """(recordings, channels): where a whole channel is missing."""
        return np.isnan(self.values).all(axis=2)

    @cached_property
    def bridged(self) -> np.ndarray:
        """With straight lines across the gaps, and 0 for an absent channel."""
        if self.gaps is None:
            return self.values
        values = self.values.copy()
        for row, channel in np.argwhere(self.gaps.any(axis=2)).tolist():
            own = values[row, channel, : self.lengths[row]]
            own[:] = 0 if self.absent[row, channel] else bridged(own)
        return values

    @cached_property
    def centered(self) -> np.ndarray:
        """Bridged, less each channel's own mean, and 0 after the end. A flat channel is exactly 0."""
        deviations = np.where(self.inside, self.bridged - self.bridged[:, :, :1], 0)
        means = deviations.sum(axis=2, keepdims=True) / self.lengths[:, None, None]
        return np.subtract(deviations, means, out=deviations, where=self.inside)

    def by_length(self) -> Iterator[tuple[np.ndarray, int]]:
        """The numbers of the recordings of each length."""
        for length in np.unique(self.lengths).tolist():
            yield np.flatnonzero(self.lengths == length), length
