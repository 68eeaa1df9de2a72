"""Convex weights for a mean of models, from their held-out outputs."""

from __future__ import annotations

import numpy as np

from entool.numerics.probabilities import LEAST_PROBABILITY

GREEDY_STEPS = 24  # one resample's weights are multiples of its inverse
RESAMPLES = 24
LEAST_WEIGHT = 0.02  # a model with less is not worth its time in every prediction
DOUBT = 15.0  # imaginary rows; set with the default population (docs/method.md), not derived
TAMED_ROWS = 4  # set like DOUBT
MIXTURE_STEPS = 60
TILTS = np.array([8.0, 2.0, 0.0])  # set like DOUBT
ONE_MISTAKE = 3.0  # the log loss of a row that was given 5%
MIXTURE_ROWS = 5000  # bounds the time


def _bootstraps(row_weights: np.ndarray, units: np.ndarray, seed: int) -> np.ndarray:
    """(RESAMPLES, rows) weights."""
    units = np.unique(units, return_inverse=True)[1]
    return np.random.default_rng(seed).exponential(size=(RESAMPLES, units.max() + 1))[:, units] * row_weights


def _without_traces(amounts: np.ndarray) -> np.ndarray:
    kept = np.where(amounts < min(LEAST_WEIGHT * amounts.sum(), amounts.max()), 0, amounts)
    return kept / kept.sum()


def tamed(residuals: np.ndarray) -> np.ndarray:
    """Row weights with which the few rows that every model gets most wrong count no more than the next."""
    least = np.square(residuals).sum(axis=2).min(axis=1)
    cap = np.sort(least)[-1 - min(TAMED_ROWS, len(least) // 10)]
    return np.divide(cap, least, out=np.ones(len(least)), where=(least > cap) & (cap > 0))


def convex_weights(
    residuals: np.ndarray, row_weights: np.ndarray, units: np.ndarray, seed: int, doubt: float = 0.0
) -> np.ndarray:
    """Weights that give a mean of the (rows, models, outputs) residuals a small square.

    Each step adds the model, new or not, that helps the mean most. Few rows cannot tell similar models apart, so the
    result is averaged over Bayesian bootstraps of the `units`, which number the rows or their groups. `doubt` adds so
    many imaginary rows on which the models' errors are unrelated, and as large as the best one's.
    """
    n_models = residuals.shape[1]
    residuals = residuals / (np.abs(residuals).max(axis=(0, 2)).min() or 1.0)
    products = np.einsum("iko,ilo->ikl", residuals, residuals).reshape(len(residuals), -1)
    draws = _bootstraps(row_weights, units, seed)
    grams = np.nan_to_num(draws @ products, posinf=1e300, neginf=0.0).reshape(RESAMPLES, n_models, n_models)
    least = np.diagonal(grams, axis1=1, axis2=2).min(axis=1)
    grams += doubt / len(np.unique(units)) * least[:, None, None] * np.eye(n_models)
    own, overlap = np.diagonal(grams, axis1=1, axis2=2), np.zeros((RESAMPLES, n_models))
    counts, each = np.zeros(n_models), np.arange(RESAMPLES)
    for _ in range(GREEDY_STEPS):
        chosen = (2 * overlap + own).argmin(axis=1)  # |sum + r_k|^2 = |sum|^2 + 2 sum.r_k + |r_k|^2
        overlap += grams[each, chosen]
        counts += np.bincount(chosen, minlength=n_models)
    return _without_traces(counts)


def mixture_weights(p: np.ndarray, row_weights: np.ndarray, units: np.ndarray, seed: int) -> np.ndarray:
    """Weights that give a mean of the (rows, models) probabilities of the true class a small log loss.

    Expectation maximization from equal weights, with half a row spread over all models, and averaged as above.
    """
    some = slice(None, None, 1 + len(p) // MIXTURE_ROWS)
    p, draws = p[some] + LEAST_PROBABILITY, _bootstraps(row_weights[some] / row_weights[some].mean(), units[some], seed)
    weights = np.ones((RESAMPLES, p.shape[1]))
    for _ in range(MIXTURE_STEPS):
        weights = weights * (draws / (weights @ p.T) @ p) + 0.5 / p.shape[1]
    return _without_traces(_leaning_to_the_best(weights, p, draws).sum(axis=0))


def _leaning_to_the_best(weights: np.ndarray, p: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """A model whose own loss is (1 + x) times the best one's keeps e^(-tilt x^2) of its weight.

    The mixture's loss is nearly flat in a poor model's weight, so its minimum leaves that too high. Each draw takes
    the steepest tilt that costs the mixture less than one mistake, so models that make up for each other stay.
    """
    losses = draws @ -np.log(p)
    least = losses.min(axis=1, keepdims=True)
    tilted = weights * np.exp(-TILTS[:, None, None] * np.square((losses - least) / (least + ONE_MISTAKE)))
    tilted /= tilted.sum(axis=2, keepdims=True)
    of_mixture = -(draws * np.log(tilted @ p.T)).sum(axis=2)
    return tilted[(of_mixture <= of_mixture[-1] + ONE_MISTAKE).argmax(axis=0), np.arange(len(draws))]
