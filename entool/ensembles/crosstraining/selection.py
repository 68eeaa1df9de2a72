"""Which members stay, and their weights. Each rule turns Evidence into a (partitions, models) matrix of weights."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from entool.ensembles.crosstraining.classic import draw_clusters, grow_cluster, without_worst
from entool.ensembles.crosstraining.out_of_fold import Evidence
from entool.numerics.probabilities import LEAST_PROBABILITY

GREEDY_STEPS = 24
RESAMPLES = 24
LEAST_WEIGHT = 0.02
DOUBT = 15.0
MIXTURE_STEPS, MIXTURE_ROWS = 60, 5000
TAMED_ROWS = 4


def _bootstraps(row_weights: np.ndarray, units: np.ndarray, seed: int) -> np.ndarray:
    """(RESAMPLES, rows) weights."""
    units = np.unique(units, return_inverse=True)[1]
    return np.random.default_rng(seed).exponential(size=(RESAMPLES, units.max() + 1))[:, units] * row_weights


def _without_traces(amounts: np.ndarray) -> np.ndarray:
    kept = np.where(amounts < min(LEAST_WEIGHT * amounts.sum(), amounts.max()), 0, amounts)
    return kept / kept.sum()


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
    return _without_traces((weights / weights.sum(axis=1, keepdims=True)).sum(axis=0))


def _tamed(residuals: np.ndarray) -> np.ndarray:
    """Row weights with which the few rows that every model gets most wrong count no more than the next."""
    least = np.square(residuals).sum(axis=2).min(axis=1)
    cap = np.sort(least)[-1 - min(TAMED_ROWS, len(least) // 10)]
    return np.divide(cap, least, out=np.ones(len(least)), where=(least > cap) & (cap > 0))


def greedy(evidence: Evidence, seed: int) -> np.ndarray:
    """Convex weights of the models from their pooled test outputs, each shared among the model's members."""
    data, (rows, outputs) = evidence.data, evidence.pooled
    judged = np.isfinite(evidence.model_errors)
    outputs, y = outputs[:, judged], data.y[rows, None]
    units = data.groups[rows] if data.groups is not None and data.grouped else rows
    weights = np.zeros(len(judged))
    if data.classify:
        weights[judged] = mixture_weights((outputs * y).sum(axis=2), data.weights[rows], units, seed)
    else:
        residuals = (outputs - y) * evidence.output_gains
        weights[judged] = convex_weights(residuals, data.weights[rows] * _tamed(residuals), units, seed, DOUBT)
    return evidence.present * weights / np.maximum(evidence.present.sum(axis=0), 1)


def best(evidence: Evidence, seed: int) -> np.ndarray:
    """Each partition's best."""
    weights = np.zeros(evidence.present.shape)
    tested = np.flatnonzero(evidence.tested)
    weights[tested, evidence.member_errors[tested].argmin(axis=1)] = 1
    return weights


def classic(evidence: Evidence, seed: int) -> np.ndarray:
    """A cluster of models on each partition, and then a draw among the clusters."""
    data, (rows, _) = evidence.data, evidence.pooled
    constant = np.average(data.y[rows], axis=0, weights=data.weights[rows])
    error_of_constant = evidence.error(constant[None, None], rows)[0] or 1.0

    def scored_cluster(at: int) -> tuple[list[int], float]:
        def error_of_mean(models: list[int]) -> float:
            mean = evidence.outputs[at][:, models].mean(axis=1, keepdims=True)
            return evidence.error(mean, evidence.tests[at])[0] / error_of_constant

        present = np.flatnonzero(evidence.present[at])
        left = present[without_worst(evidence.member_errors[at, present], 0.33)]
        cluster = grow_cluster(left.tolist(), error_of_mean)
        return cluster, error_of_mean(cluster)

    tested = np.flatnonzero(evidence.tested)
    clusters, scores = zip(*map(scored_cluster, tested.tolist()), strict=True)
    weights = np.zeros(evidence.present.shape)
    for drawn in draw_clusters(np.array(scores), np.random.default_rng(seed)):
        weights[tested[drawn], clusters[drawn]] = 1
    return weights


RULES: dict[str, Callable[[Evidence, int], np.ndarray]] = {"greedy": greedy, "best": best, "classic": classic}


def member_weights(evidence: Evidence, select: str, weighting: str, seed: int) -> np.ndarray:
    """(partitions, models) weights that sum to 1."""
    weights = RULES[select](evidence, seed)
    if weighting == "error":
        errors = np.where(np.isfinite(evidence.member_errors), evidence.member_errors, evidence.model_errors)
        typical = np.median(errors[weights > 0]) or 1.0
        weights = weights / (errors / typical + 1e-6)
    return weights / weights.sum()
