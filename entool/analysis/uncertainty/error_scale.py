"""A model of how large a regression's error is at each point, learned from its held-out residuals.

log scale(x) = sum_j a_j clue_j(x), with exponents a_j >= 0 of the greatest Laplace likelihood. The clues are the mean
log residual of the nearest rows in X; the same for the nearest outputs; a ridge regression of the log residual on X;
and the log distance from the training rows. No training row is part of its own clues, and there are only four
exponents, so residual / scale is distributed on the training rows nearly as it is on new ones.
"""

from __future__ import annotations

import math

import numpy as np

from entool.analysis.uncertainty.neighbourhood import NEAREST, Neighbourhood
from entool.core.data import Context, Data
from entool.core.evaluation import evaluate_model
from entool.core.fitting import fit_model
from entool.core.schema import Schema
from entool.learners.linear.ridge import ridge
from entool.numerics.statistics import reciprocal

FLOOR = 0.2  # of the mean residual or distance; keeps the logarithm of a lucky 0 from dominating
PRIOR = 4.0  # precision of the exponents about 0, where all intervals are equally wide
LARGEST_EXPONENT = 1.5
USUAL = 0.99  # the quantile of the training rows' distances beyond which the scale grows in proportion


class ErrorScale:
    """For one output. `residuals` are absolute, and `own` is the scale at the rows that they belong to."""

    def __init__(self, known: Neighbourhood, outputs: np.ndarray, residuals: np.ndarray, weights: np.ndarray) -> None:
        self._known, self._k = known, max(NEAREST, math.isqrt(len(outputs)))
        self._center, self._gain = outputs.mean(), reciprocal(outputs.std(keepdims=True))
        self._outputs = self._placed(outputs)
        relative = residuals * reciprocal(residuals.mean(keepdims=True))
        self._logs = np.log(relative + FLOOR)
        features, groups = _bounded(known.points), known.units if np.bincount(known.units).max() > 1 else None
        rows = features, self._logs[:, None], weights / weights.mean(), np.arange(len(features))
        data = Data(*rows, len(features), Schema(features.shape[1]), groups=groups)
        self._trend = fit_model(ridge(), data, Context(0))

        found, distances = known.neighbours(known.points, None, self._k)
        distance = distances[:, :NEAREST].mean(axis=1)
        self._typical, self._usual = distance.mean() or 1.0, np.quantile(distance, USUAL) or 1.0
        clues = self._clues(found, distance, None, np.asarray(self._trend.record.held_out)[:, 0])
        self._middle, self._range = clues.mean(axis=0), (clues.min(axis=0), clues.max(axis=0))
        self._exponents = _fit_exponents(clues - self._middle, relative, data.weights)
        self.own = self._scale(clues, distance)

    def at(self, points: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        found, distances = self._known.neighbours(self._known.points, points, self._k)
        distance = distances[:, :NEAREST].mean(axis=1)
        trend = evaluate_model(self._trend, _bounded(points))[:, 0]
        return self._scale(self._clues(found, distance, self._placed(outputs), trend), distance)

    def _placed(self, outputs: np.ndarray) -> np.ndarray:
        return ((outputs - self._center) * self._gain)[:, None]

    def _clues(
        self, found: np.ndarray, distance: np.ndarray, outputs: np.ndarray | None, trend: np.ndarray
    ) -> np.ndarray:
        alike = self._known.neighbours(self._outputs, outputs, 2 * self._k)[0]
        local = [self._logs[rows].mean(axis=1) for rows in (found, alike)]
        return np.column_stack([*local, np.nan_to_num(trend), np.log(distance / self._typical + FLOOR)])

    def _scale(self, clues: np.ndarray, distance: np.ndarray) -> np.ndarray:
        """No residual was seen beyond the training rows, so nothing there may narrow an interval."""
        fitted = np.exp((np.clip(clues, *self._range) - self._middle) @ self._exponents)
        beyond = np.maximum(distance / self._usual, 1)
        return np.maximum(fitted, 1 - 1 / beyond) * beyond


def _bounded(points: np.ndarray) -> np.ndarray:
    """The inputs and their sizes, so that errors may also grow towards both ends of an input."""
    clipped = np.clip(points, -3, 3)
    return np.hstack([clipped, np.abs(clipped)])


def _fit_exponents(clues: np.ndarray, residuals: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Minimize sum w (log s + |r| / s) + PRIOR |a|² / 2 with log s = c + clues a, one coordinate at a time."""
    exponents, ratios = np.zeros(clues.shape[1]), residuals + 1e-9
    for _ in range(30):
        for at, clue in enumerate(clues.T):
            ratios /= weights @ ratios / weights.sum()
            gradient = weights @ (clue * (1 - ratios)) + PRIOR * exponents[at]
            newton = np.clip(-gradient / (weights @ (clue * clue * ratios) + PRIOR), -0.25, 0.25)
            step = np.clip(exponents[at] + newton, 0, LARGEST_EXPONENT) - exponents[at]
            exponents[at] += step
            ratios *= np.exp(-step * clue)
    return exponents
