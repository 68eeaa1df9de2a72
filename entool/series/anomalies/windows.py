"""The sliding windows of a signal, described as the matrix profile's kernel needs them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from entool.runtime.pool import chunks, parallel_map
from entool_ext import matrix_profile as kernel

# A running sum keeps the rounding errors of its largest terms, so it starts afresh where the windows' energy has fallen
# to this share. That gives away 6 of 16 digits.
STEEPEST_FALL = 1e-6
LEAST_ENERGY = 1e-200  # windows with less count as flat: their products would underflow
MOMENTS_AT_ONCE = 2048  # numbers; with their means and squares they stay in the nearest caches


@dataclass(frozen=True)
class Windows:
    """Entry i is about the window that starts at sample i. It is NaN if that window has a gap."""

    values: np.ndarray  # (time, channels)
    means: np.ndarray | None  # (windows, channels), less the window's first value
    steps: np.ndarray  # (windows, channels, 2): the f and g of simd/matrix_profile.c
    scales: np.ndarray | None  # one over the norm, and 0 for a flat window
    energies: np.ndarray  # the sum of squares about the channels' means

    @property
    def length(self) -> int:
        return len(self.values) - len(self.energies) + 1


def moments(values: np.ndarray, window: int) -> tuple[np.ndarray, np.ndarray]:
    """For each window and channel, the mean less the first value, and the sum of squares about the mean."""
    parts = parallel_map(
        lambda part: kernel.moments(values[part.start : part.stop + window - 1], window),
        chunks(len(values) - window + 1, max(1, MOMENTS_AT_ONCE // values.shape[1])),
    )
    return np.concatenate([means for means, _ in parts]), np.concatenate([squares for _, squares in parts])


def describe(values: np.ndarray, window: int, normalize: str) -> Windows:
    means, squares = moments(values, window)
    energies = squares.sum(axis=1)
    energies[energies < LEAST_ENERGY] = 0
    entering, leaving = values[window:], values[:-window]
    steps = np.zeros((*means.shape, 2))
    steps[1:, :, 0] = entering - leaving
    if normalize == "none":
        steps[1:, :, 1] = entering + leaving
        return Windows(values, None, steps, None, energies)
    # Each of the two samples less the mean of the window that holds it.
    steps[1:, :, 1] = (entering - values[1 : len(means)] - means[1:]) - means[:-1]
    if normalize == "mean":
        return Windows(values, means, steps, None, energies)
    steps[:, :, 0] /= 2
    scales = np.divide(1, np.sqrt(energies), out=np.zeros(len(energies)), where=energies != 0)
    return Windows(values, means, steps, scales, energies)


def side(
    values: np.ndarray, means: np.ndarray | None, steps: np.ndarray, scales: np.ndarray | None, lanes: int
) -> kernel.Side:
    means, scales = (None if array is None else array.reshape(len(array), -1) for array in (means, scales))
    return kernel.Side(values.reshape(len(values), -1), means, steps.reshape(len(steps), -1), scales, lanes)


def blocks(windows: Windows) -> np.ndarray:
    """[first, past the last] of the runs of whole windows along which a running sum is safe, the longest first."""
    energies = windows.energies
    whole = ~np.isnan(energies)
    # A flat window needs no more digits than the quietest other one, and coarsely rounded signals have many.
    quietest = energies.min(where=energies > 0, initial=1.0)
    starts = np.flatnonzero(kernel.block_starts(np.maximum(energies, quietest), STEEPEST_FALL))
    runs = np.column_stack([starts, np.append(starts[1:], len(energies))])[whole[starts]]
    longest = _longest_block(int(whole.sum()), windows.length)
    edges = [np.linspace(first, stop, 1 - (first - stop) // longest).astype(np.int64) for first, stop in runs]
    firsts, stops = np.concatenate([cut[:-1] for cut in edges]), np.concatenate([cut[1:] for cut in edges])
    # Blocks that share a vector all take as long as the longest.
    return np.column_stack([firsts, stops])[np.argsort(firsts - stops, kind="stable")]


def _longest_block(count: int, window: int) -> int:
    """Starting a diagonal costs as much as following it for a window, so blocks span 32 windows or more.

    A shorter signal is still cut into 64 blocks to share among threads, or at least into 8 to fill a vector.
    """
    to_share = max(count // 64, min(4 * window, count // 8), 1) + 1
    return min(max(32 * window, 8192), to_share)
