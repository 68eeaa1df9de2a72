"""Scalers. Each is a dict of arrays that is learned from training rows and kept in a model's state."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

Scaler = Mapping[str, np.ndarray]

# Columns whose spread is this small beside their size differ only by rounding.
ROUNDING = 8 * np.finfo(float).eps
# Scaled values are cut here, so that their squares fit single precision whatever a new row holds.
FARTHEST = 1e12
IQR_OF_NORMAL = 1.349


def moments(X: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weighted mean and standard deviation of each column. The latter is exactly 0 for a constant column."""
    share = weights / weights.sum()
    deviation = X - X[0]  # exact zeros in a constant column, and no cancellation far from the origin
    offset = share @ deviation
    deviation -= offset
    mean = X[0] + offset
    spread = np.sqrt(share @ np.square(deviation, out=deviation))
    return mean, np.where(spread > ROUNDING * np.abs(mean), spread, 0.0)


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


def standard_scaler(X: np.ndarray, weights: np.ndarray) -> Scaler:
    """To mean 0 and variance 1."""
    mean, spread = moments(X, weights)
    return {"center": mean, "gain": reciprocal(spread)}


def robust_scaler(X: np.ndarray, weights: np.ndarray, bound: float = 3.0) -> Scaler:
    """By median and quartiles, then smoothly into (-bound, bound), so that no outlier dominates a distance."""
    low, median, high = quantiles(X, weights, [0.25, 0.5, 0.75])
    spread = moments(X, weights)[1]
    between_quartiles = np.where(spread > 0, high - low, 0.0) / IQR_OF_NORMAL
    return {
        "center": median,
        "gain": reciprocal(np.where(between_quartiles > 0, between_quartiles, spread)),
        "bound": np.array(bound),
    }


def scale(scaler: Scaler, X: np.ndarray) -> np.ndarray:
    """A scaled copy of X."""
    Z = X - scaler["center"]
    Z *= scaler["gain"]
    np.minimum(np.maximum(Z, -FARTHEST, out=Z), FARTHEST, out=Z)
    if "bound" in scaler:
        Z /= np.sqrt(1 + np.square(Z / scaler["bound"]))
    return Z


def on_grid(Z: np.ndarray) -> np.ndarray:
    """Scaled values rounded to 2^-16. Iterative fits magnify the last digits, and those depend on the units."""
    return np.rint(Z * 65536.0) / 65536.0
