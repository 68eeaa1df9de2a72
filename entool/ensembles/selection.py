"""Which members stay, and their weights. Each rule turns Evidence into a (partitions, models) matrix of weights."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from entool.ensembles.classic import draw_clusters, grow_cluster, without_worst
from entool.ensembles.evidence import Evidence
from entool.tools.calibration import LEAST_PROBABILITY

GREEDY_STEPS = 24
RESAMPLES = 24
LEAST_WEIGHT = 0.02
DOUBT = {False: 15.0, True: 3.0}  # for values, and for classes
TAMED_ROWS = 4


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
    units = np.unique(units, return_inverse=True)[1]
    draws = np.random.default_rng(seed).exponential(size=(RESAMPLES, units.max() + 1))[:, units] * row_weights
    grams = np.nan_to_num(draws @ products, posinf=1e300, neginf=0.0).reshape(RESAMPLES, n_models, n_models)
    least = np.diagonal(grams, axis1=1, axis2=2).min(axis=1)
    grams += doubt / (units.max() + 1) * least[:, None, None] * np.eye(n_models)
    own, overlap = np.diagonal(grams, axis1=1, axis2=2), np.zeros((RESAMPLES, n_models))
    counts, each = np.zeros(n_models), np.arange(RESAMPLES)
    for _ in range(GREEDY_STEPS):
        chosen = (2 * overlap + own).argmin(axis=1)  # |sum + r_k|^2 = |sum|^2 + 2 sum.r_k + |r_k|^2
        overlap += grams[each, chosen]
        counts += np.bincount(chosen, minlength=n_models)
    counts[counts < min(LEAST_WEIGHT * counts.sum(), counts.max())] = 0
    return counts / counts.sum()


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
    if data.classify:
        # Around the plain mean m of the true class's probabilities, -log p = (p / m - 2)^2 / 2 + constant + ...
        p = (outputs * y).sum(axis=2, keepdims=True) + LEAST_PROBABILITY
        residuals = p / p.mean(axis=1, keepdims=True) - 2
    else:
        residuals = (outputs - y) * evidence.output_gains
    units = data.groups[rows] if data.groups is not None and data.grouped else rows
    weights = np.zeros(len(judged))
    row_weights = data.weights[rows] * (1.0 if data.classify else _tamed(residuals))
    weights[judged] = convex_weights(residuals, row_weights, units, seed, DOUBT[data.classify])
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
