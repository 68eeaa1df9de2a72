"""The errors by which the MATLAB toolbox judges outputs z against targets y. A NaN in either gives NaN."""

from __future__ import annotations

import numpy as np

from entool.numerics.statistics import moments

# "one_sided" is for 0/1 labels: an output beyond its label costs nothing.
DEAD_ZONE_LOSSES = ("squared", "absolute", "one_sided")


def loss_and_descent(y: np.ndarray, z: np.ndarray, eps: float, loss: str) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's loss, and minus its derivative by z."""
    side = np.where(y != 0, 1.0, -1.0) if loss == "one_sided" else np.sign(y - z)
    excess = np.maximum(side * (y - z) - eps, 0)
    return (excess**2, 2 * side * excess) if loss == "squared" else (excess, side * np.sign(excess))


def mean_error(y: np.ndarray, z: np.ndarray, eps: float, weights: np.ndarray) -> float:
    """L: the weighted mean of max(|y - z| - eps, 0)², summed over the outputs if there are several."""
    excess = np.maximum(np.abs(y - z) - eps, 0)
    return float(np.sum(weights @ excess**2) / weights.sum())


def error_of_mean(y: np.ndarray, eps: float, weights: np.ndarray) -> float:
    return mean_error(y, moments(y, weights)[0], eps, weights)


def relative_error(y: np.ndarray, z: np.ndarray, eps: float, weights: np.ndarray) -> float:
    """R: L over that of the mean of y, or L itself where the mean makes no error."""
    return mean_error(y, z, eps, weights) / (error_of_mean(y, eps, weights) or 1.0)


def best_constant(y: np.ndarray, eps: float, weights: np.ndarray, loss: str) -> float:
    """The constant of least weighted loss within the range of y. Where a whole interval ties, its middle."""
    rounding = 0.0 if loss == "squared" else 1e-12 * weights.sum()

    def where_descent_falls_to(level: float, strict: bool) -> float:
        low, high = y.min(), y.max()
        for _ in range(64):
            middle = low + (high - low) / 2
            descent = weights @ loss_and_descent(y, middle, eps, loss)[1]
            low, high = (middle, high) if descent > level or (descent == level and strict) else (low, middle)
        return float(high)

    return (where_descent_falls_to(rounding, False) + where_descent_falls_to(-rounding, True)) / 2


def median_deviation(X: np.ndarray) -> np.ndarray:
    """Each column's median of |x - median x|."""
    return np.median(np.abs(X - np.median(X, axis=0)), axis=0)


def regression_scores(y: np.ndarray, z: np.ndarray) -> tuple[float, float, float]:
    """R, the median error over the median deviation of y, and Pearson's r. What is undefined is NaN or infinite."""
    y_centered, z_centered = y - y.mean(), z - z.mean()
    with np.errstate(divide="ignore", invalid="ignore"):
        robust = np.median(np.abs(y - z)) / median_deviation(y)
        pearson = y_centered @ z_centered / np.linalg.norm(y_centered) / np.linalg.norm(z_centered)
    return relative_error(y[:, None], z[:, None], 0.0, np.ones(len(y))), float(robust), float(pearson)
