"""Delay vectors of a user's series."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.runtime.checks import check_count, check_memory
from entool.series.delay_vectors import delay_vectors, joined, span_of, whole_windows
from entool.series.recordings import read_recordings

__all__ = ["embed"]


def embed(series: Any, dim: int, delay: int = 1) -> np.ndarray:
    """Time-delay embedding: the delay vectors (x[t], x[t + delay], ..., x[t + (dim - 1) delay]), one in each row.

    Parameters
    ----------
    series : array or frame, (time,) or (time, channels), or a list of them
        Evenly sampled values. A list is several recordings. Vectors that would span two of them, or a NaN, are left
        out.
    dim : int
        The embedding dimension: the number of time points in a vector. `embedding_dimension` suggests one.
    delay : int, default 1
        The lag between them, in samples. `embedding_delay` suggests one.

    Returns
    -------
    ndarray, (vectors, dim * channels)
        Oldest value first. The channels of one time point stand side by side.

    References
    ----------
    - Takens, F. (1981). Detecting strange attractors in turbulence. *Lecture Notes in Mathematics* 898, 366-381.

    Examples
    --------
    >>> et.embed([1, 2, 3, 4, 5, 6], 3, delay=2)
    array([[1., 3., 5.],
           [2., 4., 6.]])
    """
    return embed_values(read_joined(series), check_count("dim", dim), check_count("delay", delay))[0]


def read_joined(series: Any) -> np.ndarray:
    """(time, channels), with a row of NaN between recordings."""
    return joined([recording.values for recording in read_recordings(series)])


def embed_values(values: np.ndarray, dim: int, delay: int) -> tuple[np.ndarray, np.ndarray]:
    """The delay vectors of checked values, and the time at which each starts."""
    span = span_of(dim, delay)
    starts = whole_windows(values, span)
    if not len(starts):
        raise ValueError(
            f"{dim:,} values at a delay of {delay:,} need {span:,} samples in a row without a NaN, and no recording "
            "has that many. Use a longer series, or a smaller dimension or delay. Rows are time."
        )
    columns = dim * values.shape[1]
    check_memory(8 * len(starts) * columns, f"{len(starts):,} vectors of {columns:,} values", "Embed a part at a time.")
    return delay_vectors(values, dim, delay)[starts].reshape(len(starts), columns), starts
