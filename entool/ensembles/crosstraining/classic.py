"""The two stages by which the MATLAB toolbox selects members."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np


def without_worst(errors: Sequence[float] | np.ndarray, remove_worst: float) -> np.ndarray:
    """The numbers of the candidates that stay, best first."""
    return np.argsort(errors, kind="stable")[: len(errors) - math.floor(len(errors) * remove_worst)]


def grow_cluster(
    candidates: Sequence[int],
    error_of_mean: Callable[[list[int]], float],
    use_models: float = 0.8,
    minimum_improvement: float = 0.02,
) -> list[int]:
    """Stage one: add candidates, each at most once, while the error of their plain mean falls by enough."""
    cluster: list[int] = []
    error = math.inf
    while len(cluster) < min(len(candidates), max(1, math.ceil(len(candidates) * use_models))):
        new_error, best = min((error_of_mean([*cluster, at]), at) for at in candidates if at not in cluster)
        if cluster and not new_error < error * (1 - minimum_improvement):
            break
        cluster, error = [*cluster, best], new_error
    return cluster


def draw_clusters(
    scores: np.ndarray, rng: np.random.Generator, remove_worst: float = 0.33, use_models: float = 0.8
) -> np.ndarray:
    """Stage two: drop the worst clusters, and draw from the rest with probability proportional to -ln(score).

    A score is an error relative to that of a constant. One of 1 or more keeps a small chance.
    """
    left = without_worst(scores, remove_worst)
    odds = np.maximum(-np.log(scores[left] + 1e-10), 1e-3)
    count = min(len(left), max(1, math.ceil(len(left) * use_models)))
    return np.sort(rng.choice(left, count, replace=False, p=odds / odds.sum()))
