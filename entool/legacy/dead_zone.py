"""The errors by which the MATLAB toolbox judges outputs z against targets y. A NaN in either gives NaN."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from entool.numerics.losses import Absolute, ResidualLoss, Squared
from entool.numerics.statistics import moments


@dataclass(frozen=True)
class OneSided(ResidualLoss):
    """The absolute loss for 0/1 labels, where an output beyond its label costs nothing."""

    name = "one_sided"

    def value(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        return np.maximum(np.where(y != 0, y - z, z - y) - self.eps, 0)

    def gradient(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        return np.where(y != 0, -1.0, 1.0) * np.sign(self.value(y, z))


DEAD_ZONE_LOSSES: dict[str, type[ResidualLoss]] = {"squared": Squared, "absolute": Absolute, "one_sided": OneSided}


def mean_error(y: np.ndarray, z: np.ndarray, eps: float, weights: np.ndarray) -> float:
    """L: the weighted mean of max(|y - z| - eps, 0)², summed over the outputs if there are several."""
    return float(np.sum(weights @ Squared(eps).value(y, z)) / weights.sum())


def error_of_mean(y: np.ndarray, eps: float, weights: np.ndarray) -> float:
    return mean_error(y, moments(y, weights)[0], eps, weights)


def relative_error(y: np.ndarray, z: np.ndarray, eps: float, weights: np.ndarray) -> float:
    """R: L over that of the mean of y, or L itself where the mean makes no error."""
    return mean_error(y, z, eps, weights) / (error_of_mean(y, eps, weights) or 1.0)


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
