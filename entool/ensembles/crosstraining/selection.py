"""Which members stay, and their weights. Each rule gives a (partitions, models) matrix of weights."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from entool.ensembles.crosstraining.classic import draw_clusters, grow_cluster, without_worst
from entool.ensembles.crosstraining.out_of_fold import OutOfFold


def greedy(out_of_fold: OutOfFold, seed: int) -> np.ndarray:
    """Convex weights of the models from their pooled test outputs, each shared among the model's members."""
    data, (rows, outputs) = out_of_fold.data, out_of_fold.pooled
    judged = np.isfinite(out_of_fold.model_errors)
    units = data.groups[rows] if data.groups is not None and data.grouped else rows
    weights = np.zeros(len(judged))
    weights[judged] = data.task.ensemble_weights(outputs[:, judged], data.y[rows], data.weights[rows], units, seed)
    return out_of_fold.present * weights / np.maximum(out_of_fold.present.sum(axis=0), 1)


def best(out_of_fold: OutOfFold, seed: int) -> np.ndarray:
    """Each partition's best."""
    weights = np.zeros(out_of_fold.present.shape)
    tested = np.flatnonzero(out_of_fold.tested)
    weights[tested, out_of_fold.member_errors[tested].argmin(axis=1)] = 1
    return weights


def classic(out_of_fold: OutOfFold, seed: int) -> np.ndarray:
    """A cluster of models on each partition, and then a draw among the clusters."""
    data, (rows, _) = out_of_fold.data, out_of_fold.pooled
    constant = data.task.constant(data.y[rows], data.weights[rows])
    error_of_constant = out_of_fold.error(constant[None, None], rows)[0] or 1.0

    def scored_cluster(at: int) -> tuple[list[int], float]:
        def error_of_mean(models: list[int]) -> float:
            mean = out_of_fold.outputs[at][:, models].mean(axis=1, keepdims=True)
            return out_of_fold.error(mean, out_of_fold.tests[at])[0] / error_of_constant

        present = np.flatnonzero(out_of_fold.present[at])
        left = present[without_worst(out_of_fold.member_errors[at, present], 0.33)]
        cluster = grow_cluster(left.tolist(), error_of_mean)
        return cluster, error_of_mean(cluster)

    tested = np.flatnonzero(out_of_fold.tested)
    clusters, scores = zip(*map(scored_cluster, tested.tolist()), strict=True)
    weights = np.zeros(out_of_fold.present.shape)
    for drawn in draw_clusters(np.array(scores), np.random.default_rng(seed)):
        weights[tested[drawn], clusters[drawn]] = 1
    return weights


RULES: dict[str, Callable[[OutOfFold, int], np.ndarray]] = {"greedy": greedy, "best": best, "classic": classic}


def member_weights(out_of_fold: OutOfFold, select: str, weighting: str, seed: int) -> np.ndarray:
    """(partitions, models) weights that sum to 1."""
    weights = RULES[select](out_of_fold, seed)
    if weighting == "error":
        errors = np.where(np.isfinite(out_of_fold.member_errors), out_of_fold.member_errors, out_of_fold.model_errors)
        typical = np.median(errors[weights > 0]) or 1.0
        weights = weights / (errors / typical + 1e-6)
    return weights / weights.sum()
