"""Measures of held-out outputs. Each takes (weightings, rows) that sum to 1, so that a jackknife is one call."""

from __future__ import annotations

import numpy as np
from scipy.special import expit, logit, xlogy

from entool.numerics.confidence import Error, Score
from entool.numerics.logistic_newton import Rescaling, minimize_log_loss
from entool.numerics.losses import Poisson, Squared
from entool.numerics.probabilities import logit_of

INTERCEPT_STEPS = 100


def mean_of(values: np.ndarray, among: np.ndarray | None = None) -> Score:
    if among is None:
        return lambda weights: weights @ values
    return lambda weights: (weights @ np.where(among, values, 0.0)) / (weights @ among)


def rmse(outputs: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.sqrt(weights @ Squared().value(y, outputs).mean(axis=1))


def q2(outputs: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    centered = y - y[0]
    variance = weights @ centered**2 - (weights @ centered) ** 2
    return (1 - weights @ Squared().value(y, outputs) / np.where(variance > 0, variance, np.nan)).mean(axis=1)


def d2(means: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The share of a constant's Poisson deviance that the means explain."""
    mean = weights @ y
    of_constant = 2 * (weights @ xlogy(y, y) - xlogy(mean, mean))
    varies = of_constant > 1e-12 * mean
    return 1 - weights @ Poisson.deviances(y, means) / np.where(varies, of_constant, np.nan)


def weighted_kappa(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Cohen's (1968) with quadratic weights, for two ratings' places: 1 - E (a - b)² over that of unrelated ones."""
    by_chance = weights @ (first**2 + second**2) - 2 * (weights @ first) * (weights @ second)
    return 1 - weights @ (first - second) ** 2 / np.where(by_chance > 1e-12, by_chance, np.nan)


def calibration_slope(p: np.ndarray, positive: np.ndarray, weights: np.ndarray, fits: np.ndarray) -> np.ndarray:
    """b in the logistic regression logit P(positive) = a + b logit p. NaN where it is infinite or undefined.

    The logits are centred within each fit, whose level runs against its test rows' (see ranking.py).
    """
    x = logit_of(p)
    x = (x - (np.bincount(fits, x) / np.maximum(np.bincount(fits), 1))[fits]).round(12)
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


def calibration_intercept(p: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Calibration in the large: a in logit P(positive) = a + logit p. It solves mean expit(a + logit p) = observed."""
    x, observed = logit_of(p), weights @ positive
    finite = (observed > 0) & (weights @ (1 - positive) > 0)
    observed = np.where(finite, observed, 0.5)
    low, high = logit(observed) - x.max(), logit(observed) - x.min()
    a = np.clip(0.0, low, high)
    for _ in range(INTERCEPT_STEPS):  # Newton's steps, or bisection where one would leave the bracket
        shifted = expit(x + a[:, None])
        excess = np.vecdot(weights, shifted) - observed
        low, high = np.where(excess < 0, a, low), np.where(excess > 0, a, high)
        step = excess / np.maximum(np.vecdot(weights, shifted * (1 - shifted)), 1e-300)
        a = np.where((low <= a - step) & (a - step <= high), a - step, (low + high) / 2)
        if np.abs(step).max() < 1e-7:
            break
    return np.where(finite, a, np.nan)


def observed_expected(p: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (weights @ positive) / (weights @ p)


def ratio_to_expected(score: Score, expected: np.ndarray, observed: np.ndarray, weights: np.ndarray) -> Error:
    """The metric of an observed mean over the expected one. Where nothing was observed, one more may yet be."""
    mean = max(float(np.average(expected, weights=weights)), 1e-300)
    return Error(score, mistake=0.0 if observed.any() else 1 / mean)


def net_benefit(p: np.ndarray, positive: np.ndarray, weights: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """For one weighting and each threshold t: true positives - t/(1 - t) false positives, if p >= t is acted on.

    Vickers and Elkin (2006), Medical Decision Making 26, 565.
    """
    order = np.argsort(-p)
    acted_on = np.searchsorted(-p[order], -thresholds, side="right")
    hits, misses = (np.r_[0, np.cumsum((weights * side)[order])][acted_on] for side in (positive, 1 - positive))
    return (hits - misses * thresholds / (1 - thresholds)) / weights.sum()
