"""Weighted statistics of the columns of a matrix."""

from __future__ import annotations

import numpy as np

from entool_ext import scaling as kernel

# Columns whose spread is this small beside their size differ only by rounding.
ROUNDING = kernel.ROUNDING
MAD_OF_NORMAL = 0.6744897501960817


def moments(X: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation of each column's known values. The latter is exactly 0 for a constant column."""
    return kernel.moments(X, weights)[:2]


def known_mean(values: np.ndarray, axis: int, weights: np.ndarray | float = 1.0) -> np.ndarray:
    """The weighted mean of what is not NaN, or 0."""
    weights = np.where(np.isnan(values), 0.0, weights)
    total = weights.sum(axis=axis)
    return (np.nan_to_num(values) * weights).sum(axis=axis) / np.where(total > 0, total, 1)


def quantiles(X: np.ndarray, weights: np.ndarray, levels: list[float]) -> np.ndarray:
    """Weighted quantiles of each column, (levels, columns): the first value whose cumulated weight passes the level."""
    if weights.min() == weights.max():
        return np.sort(X, axis=0)[np.minimum((np.array(levels) * len(X) + 1e-9).astype(int), len(X) - 1)]
    order = np.argsort(X, axis=0)
    cumulated = np.cumsum((weights / weights.sum())[order], axis=0)
    at = np.minimum([(cumulated <= level + 1e-12).sum(axis=0) for level in levels], len(X) - 1)
    return np.take_along_axis(X, np.take_along_axis(order, at, axis=0), axis=0)


def weighted_median(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Along the first axis. Where the weights split evenly it is midway between two values, and NaN if any is."""
    order = np.argsort(values, axis=0, kind="stable")
    ranked = np.take_along_axis(values, order, axis=0)
    cumulated = np.cumsum(np.take_along_axis(np.broadcast_to(weights, values.shape), order, axis=0), axis=0)
    shares = cumulated / cumulated[-1]
    first = (shares < 0.5 - 1e-12).sum(axis=0)
    around = np.stack([first, first + (np.abs(shares - 0.5) <= 1e-12).any(axis=0)])
    return np.where(np.isnan(ranked[-1]), np.nan, np.take_along_axis(ranked, around, axis=0).mean(axis=0))


def reciprocal(spread: np.ndarray) -> np.ndarray:
    """1 / spread, and 0 where there is none: a constant column then has no say, whatever it holds later."""
    return np.divide(1.0, spread, out=np.zeros_like(spread), where=spread > 0)


def robust_spread(deviations: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each column's spread about 0, as a normal standard deviation, from the median of the absolute values.

    Where most deviations vanish it comes from the others, so it is 0 only if all do.
    """
    sizes = np.abs(deviations)
    spread = quantiles(sizes, weights, [0.5])[0]
    for column in np.flatnonzero((spread == 0) & sizes.any(axis=0)):
        rest = sizes[:, column] > 0
        share = weights[rest].sum() / weights.sum()
        spread[column] = share * quantiles(sizes[rest, column, None], weights[rest], [0.5]).item()
    return spread / MAD_OF_NORMAL


def robust_moments(y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's weighted median, and its robust spread about that. The latter is 0 for a constant column."""
    median = quantiles(y, weights, [0.5])[0]
    deviations = y - median
    return median, robust_spread(np.where(np.abs(deviations) > ROUNDING * np.abs(median), deviations, 0.0), weights)


def mean_and_stderr(values: np.ndarray, weights: np.ndarray, units: np.ndarray) -> tuple[float, float]:
    """The weighted mean, and its standard error if units are independent and rows within one need not be.

    stderr² = G / (G - 1) times the sum over the G units of (sum over a unit's rows of w (value - mean))².
    """
    shares = weights / weights.sum()
    mean = float(shares @ values)
    count = np.count_nonzero(np.bincount(units, shares))
    totals = np.bincount(units, shares * (values - mean))
    return mean, float(np.sqrt(count / (count - 1) * (totals @ totals))) if count > 1 else np.nan
