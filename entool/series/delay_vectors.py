"""Delay vectors of checked arrays."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def span_of(dim: int, delay: int) -> int:
    """The time points that one delay vector covers."""
    return (dim - 1) * delay + 1


def whole_windows(values: np.ndarray, span: int) -> np.ndarray:
    """The starts of all windows of `span` rows of (time, channels) that hold no NaN."""
    if span > len(values):
        return np.empty(0, dtype=np.intp)
    missing = np.r_[0, np.cumsum(np.isnan(values).any(axis=1))]
    return np.flatnonzero(missing[span:] == missing[:-span])


def delay_vectors(values: np.ndarray, dim: int, delay: int) -> np.ndarray:
    """A (starts, dim, channels) view of (time, channels), oldest value first."""
    return sliding_window_view(values, span_of(dim, delay), axis=0)[:, :, ::delay].transpose(0, 2, 1)


def joined(recordings: list[np.ndarray]) -> np.ndarray:
    """One after another, with a row of NaN between them, which no window then spans."""
    border = np.full((1, recordings[0].shape[1]), np.nan)
    return np.concatenate([part for values in recordings for part in (border, values)][1:])
