"""Measures of held-out outputs. Each takes many weightings of the rows at once, so that a bootstrap is one call."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from entool.numerics.calibration import LEAST_PROBABILITY, log_of

# From outputs and y, both (rows, columns), and (weightings, rows) that each sum to 1: one value for each weighting.
Metric = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def row_losses(outputs: np.ndarray, y: np.ndarray, classify: bool) -> np.ndarray:
    """The log loss, or the squared error averaged over the outputs."""
    return -log_of((outputs * y).sum(axis=-1)) if classify else np.square(outputs - y).mean(axis=-1)


def _q2(outputs: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    centered = y - y[0]
    variance = weights @ centered**2 - (weights @ centered) ** 2
    return (1 - weights @ (outputs - y) ** 2 / np.where(variance > 0, variance, np.nan)).mean(axis=1)


def by_rank(p: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weight of the positives and of the negatives at each distinct probability, the highest first."""
    order = np.argsort(-p)
    starts = np.flatnonzero(np.r_[True, np.diff(p[order]) != 0])
    ranked = weights[:, order]
    hits, misses = (np.add.reduceat(ranked * side[order], starts, axis=1) for side in (positive, 1 - positive))
    return hits, misses


def _auc(p: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> np.ndarray:
    hits, misses = by_rank(p, positive, weights)
    return (misses * (hits.cumsum(axis=1) - hits / 2)).sum(axis=1) / (hits.sum(axis=1) * misses.sum(axis=1))


def _average_precision(p: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> np.ndarray:
    hits, misses = by_rank(p, positive, weights)
    precision = hits.cumsum(axis=1) / np.maximum((hits + misses).cumsum(axis=1), 1e-300)
    return (hits * precision).sum(axis=1) / hits.sum(axis=1)


def _calibration_slope(p: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """b in the logistic regression logit P(positive) = a + b logit p, by Newton's method. NaN if b is infinite."""
    p = np.clip(p, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    x = np.log(p / (1 - p))
    x -= np.median(x)
    powers = np.column_stack([np.ones_like(x), x, x * x])
    (a, b), unsettled = np.zeros((2, len(weights))), np.arange(len(weights))
    for _ in range(25):
        w, fitted = weights[unsettled], 1 / (1 + np.exp(-a[unsettled, None] - b[unsettled, None] * x))
        g0, g1 = (w * (positive - fitted) @ powers[:, :2]).T
        h0, h1, h2 = (w * fitted * (1 - fitted) @ powers).T
        step_a, step_b = np.array([h2 * g0 - h1 * g1, h0 * g1 - h1 * g0]) / (h0 * h2 - h1 * h1)
        a[unsettled] += step_a
        b[unsettled] += step_b
        unsettled = unsettled[np.abs(step_a) + np.abs(step_b) > 1e-5]
        if not len(unsettled):
            break
    b[unsettled] = np.nan
    return np.where(np.isfinite(b), b, np.nan)


def _against_the_rest(measure: Metric) -> Metric:
    """The mean over the given columns, each against all other classes."""

    def metric(outputs: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        values = np.array([measure(p, positive, weights) for p, positive in zip(outputs.T, y.T, strict=True)])
        return np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0)

    return metric


OF_VALUES: dict[str, Metric] = {
    "rmse": lambda outputs, y, weights: np.sqrt(weights @ row_losses(outputs, y, False)),
    "mae": lambda outputs, y, weights: weights @ np.abs(outputs - y).mean(axis=1),
    "q2": _q2,
}
OF_CLASSES: dict[str, Metric] = {
    "accuracy": lambda outputs, y, weights: weights @ (outputs.argmax(axis=1) == y.argmax(axis=1)),
    "log_loss": lambda outputs, y, weights: weights @ row_losses(outputs, y, True),
    "brier": lambda outputs, y, weights: weights @ np.square(outputs - y).sum(axis=1),
}
OF_ONE_CLASS: dict[str, Metric] = {
    "auc": _against_the_rest(_auc),
    "average_precision": _against_the_rest(_average_precision),
    "calibration_slope": _against_the_rest(_calibration_slope),
}
METRICS = OF_VALUES | OF_CLASSES | OF_ONE_CLASS
