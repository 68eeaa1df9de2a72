"""The mean of a vector autoregression at the missing values, given all the known ones on both sides."""

from __future__ import annotations

import numpy as np

from entool.series.gaps.signal import Signal

WINDOWS_FOR_A_SLOPE = 3  # fewer than this for each of them, and an autoregression is not fitted
JITTER = 1e-9


def autoregressive_fill(signal: Signal, guess: np.ndarray, order: int, differences: bool) -> np.ndarray:
    """The values that make the squared innovations least. `guess` is complete, and returned if the order is too high.

    With the windows' covariance L L', the rows of L^-1 turn a window into independent innovations of variance 1. Its
    last rows are the autoregression, and the earlier ones those of lower orders, which a recording's start needs.
    """
    channels, lag = guess.shape[1], int(differences)
    width = order + 1 + lag
    ends = signal.window_ends(width)
    if len(ends) < WINDOWS_FOR_A_SLOPE * (order + 1) * channels:
        return guess
    windows = guess[ends[:, None] + np.arange(1 - width, 1)]
    windows = np.diff(windows, axis=1) if differences else windows
    drift = windows.mean(axis=(0, 1))
    flat = (windows - drift).reshape(len(ends), -1)
    covariance = flat.T @ flat / len(flat)
    covariance[np.diag_indices_from(covariance)] += JITTER * (covariance.diagonal() + JITTER)
    # A prior under which the slope of lag k is about 1 / k in size lets high orders cost little.
    unexplained = 1 / np.linalg.inv(covariance).diagonal()[-channels:]
    covariance[np.diag_indices_from(covariance)] += np.outer(
        np.arange(order, -1, -1) ** 2, unexplained / len(flat)
    ).ravel()
    whitening = np.linalg.inv(np.linalg.cholesky(covariance)).reshape(order + 1, channels, order + 1, channels)

    # filters[k, innovation, age, channel] is the autoregression of order k, on the values themselves.
    filters = np.zeros((order + 1, channels, width, channels))
    for known in range(order + 1):
        filters[known, :, : known + 1] = whitening[known, :, known::-1]
    offsets = filters.sum(axis=2) @ drift
    if differences:
        filters = np.diff(filters, axis=2, prepend=0)
    return _least_innovations(signal, guess, filters, offsets, lag)


def _least_innovations(
    signal: Signal, guess: np.ndarray, filters: np.ndarray, offsets: np.ndarray, lag: int
) -> np.ndarray:
    """Least squares for the corrections to the guess. Only the innovations that a missing value reaches take part."""
    from scipy.sparse import csc_array, identity
    from scipy.sparse.linalg import spsolve

    top, channels, width = len(filters) - 1, guess.shape[1], filters.shape[2]
    rows, columns = np.nonzero(signal.missing)
    unknown, age = np.nonzero(np.arange(width) <= signal.left[rows, None])
    times = rows[unknown] + age
    unknown, age, times = (array[signal.age[times] >= lag] for array in (unknown, age, times))
    reached, equation = np.unique(times, return_inverse=True)
    orders = np.minimum(signal.age[reached] - lag, top)

    innovations = -offsets[orders]
    for back in range(width):
        innovations += np.einsum("tic,tc->ti", filters[orders, :, back], guess[np.maximum(reached - back, 0)])
    slopes = filters[orders[equation], :, age, columns[unknown]]
    at = (equation[:, None] * channels + np.arange(channels)).ravel(), np.repeat(unknown, channels)
    design = csc_array((slopes.ravel(), at), shape=(innovations.size, len(rows)))
    normal = design.T @ design
    normal += JITTER * identity(len(rows), format="csc")
    filled = guess.copy()
    filled[rows, columns] -= spsolve(normal.tocsc(), design.T @ innovations.ravel(), permc_spec="NATURAL")
    return filled
