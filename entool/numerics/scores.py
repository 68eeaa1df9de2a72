"""Measures of held-out outputs. Each takes many weightings of the rows at once, so that a bootstrap is one call."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.special import logit

from entool.numerics.logistic_newton import Rescaling, minimize_log_loss
from entool.numerics.losses import Absolute, LogLoss, Squared
from entool.numerics.probabilities import LEAST_PROBABILITY

# From outputs and y, both (rows, columns), and (weightings, rows) that each sum to 1: one value for each weighting.
Metric = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def rmse(outputs: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.sqrt(weights @ Squared().value(y, outputs).mean(axis=1))


def mae(outputs: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights @ Absolute().value(y, outputs).mean(axis=1)


def q2(outputs: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    centered = y - y[0]
    variance = weights @ centered**2 - (weights @ centered) ** 2
    return (1 - weights @ Squared().value(y, outputs) / np.where(variance > 0, variance, np.nan)).mean(axis=1)


def accuracy(outputs: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights @ (outputs.argmax(axis=1) == y.argmax(axis=1))


def log_loss(outputs: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights @ LogLoss.of_probabilities(y, outputs)


def brier(outputs: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights @ Squared().value(y, outputs).sum(axis=1)


def by_rank(p: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weight of the positives and of the negatives at each distinct probability, the highest first."""
    order = np.argsort(-p)
    starts = np.flatnonzero(np.r_[True, np.diff(p[order]) != 0])
    ranked = weights[:, order]
    hits, misses = (np.add.reduceat(ranked * side[order], starts, axis=1) for side in (positive, 1 - positive))
    return hits, misses


def auc(p: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> np.ndarray:
    hits, misses = by_rank(p, positive, weights)
    return (misses * (hits.cumsum(axis=1) - hits / 2)).sum(axis=1) / (hits.sum(axis=1) * misses.sum(axis=1))


def average_precision(p: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> np.ndarray:
    hits, misses = by_rank(p, positive, weights)
    precision = hits.cumsum(axis=1) / np.maximum((hits + misses).cumsum(axis=1), 1e-300)
    return (hits * precision).sum(axis=1) / hits.sum(axis=1)


def calibration_slope(p: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """b in the logistic regression logit P(positive) = a + b logit p. NaN where it is infinite or undefined."""
    p = np.clip(p, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    x = logit(p)
    # A finite maximum exists exactly if the two classes overlap along x.
    hits, misses = (np.where((weights > 0) & (positive == side), x, np.nan) for side in (1, 0))
    finite = (np.fmax.reduce(hits, 1) > np.fmin.reduce(misses, 1)) & (
        np.fmax.reduce(misses, 1) > np.fmin.reduce(hits, 1)
    )
    slopes = np.full(len(weights), np.nan)
    if finite.any():
        design, pull = Rescaling(((x - x.mean()) / x.std())[None], np.zeros((1, 1))), np.full(2, 1e-14)
        mean = minimize_log_loss(design, positive[None], weights[finite].mean(axis=0), pull, np.zeros(2), 1e-4).theta
        starts = np.tile(mean, (int(finite.sum()), 1))
        slopes[finite] = minimize_log_loss(design, positive[None], weights[finite], pull, starts, 1e-14).theta[:, 0]
    return slopes / x.std()


def against_the_rest(measure: Metric, column: int | None) -> Metric:
    """A measure of one class's (rows,) probabilities, for this class. For None, its mean over all classes."""
    columns = slice(None) if column is None else slice(column, column + 1)

    def metric(outputs: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        pairs = zip(outputs.T[columns], y.T[columns], strict=True)
        values = np.array([measure(p, positive, weights) for p, positive in pairs])
        return np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0)

    return metric
