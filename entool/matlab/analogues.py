"""Continuing a trajectory by what followed its nearest neighbours."""

from __future__ import annotations

import numpy as np

from entool.numerics.search_tree import build_tree, nearest
from entool.runtime.deadlines import checkpoint


def iterate_neighbours(
    points: np.ndarray, count: int, k: int, step: int, weighted: bool, increments: bool
) -> np.ndarray:
    """`count` states after the last, `step` rows apart. Weights are (1 - (d / d of neighbour k + 1)²)²."""
    tree, state = build_tree(points[:-step], "euclidean"), points[-1]
    states = np.empty((count, points.shape[1]))
    for at in range(count):
        checkpoint()
        (rows,), (distances,) = nearest(tree, state[None], k + weighted)
        shares = (1 - (distances[:k] / (distances[-1] or 1.0)) ** 2) ** 2 if weighted else np.ones(k)
        images = points[rows[:k] + step] + increments * (state - points[rows[:k]])
        states[at] = state = np.average(images, axis=0, weights=shares if shares.any() else None)
    return states
