"""Recordings laid end to end, and the windows that lie within one of them and hold no NaN."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np


class Timeline:
    """Origin t has the rows before t as its past, and those from t on as its future."""

    def __init__(self, recordings: Sequence[np.ndarray]) -> None:
        self.recordings = recordings
        self.values = np.concatenate(recordings)
        complete = [~np.isnan(recording).any(axis=1) for recording in recordings]
        # For each origin, how many complete rows of its recording come just before it, and how many from it on.
        self.behind = np.concatenate([np.append(0, _run_lengths(rows)[:-1]) for rows in complete])
        self.ahead = np.concatenate([_run_lengths(rows[::-1])[::-1] for rows in complete])

    def __len__(self) -> int:
        return len(self.values)

    def origins(self, span: int, steps: int) -> np.ndarray:
        """Those with `span` complete rows before them, and `steps` from them on."""
        return np.flatnonzero((self.behind >= span) & (self.ahead >= steps))

    def past(self, origins: np.ndarray, span: int) -> np.ndarray:
        """(origins, span, channels)"""
        return self.values[origins[:, None] + np.arange(-span, 0)]


def _run_lengths(flags: np.ndarray) -> np.ndarray:
    """How many flags in a row are set, up to and including each position."""
    counted = np.arange(1, len(flags) + 1)
    return counted - np.maximum.accumulate(np.where(flags, 0, counted))


def sample(positions: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """At most this many, in order: one from each of equal runs. A fixed stride could keep step with a rhythm."""
    if len(positions) <= most:
        return positions
    edges = np.arange(most + 1) * len(positions) // most
    return positions[rng.integers(edges[:-1], edges[1:])]
