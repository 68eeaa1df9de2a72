"""The distance from the subspace in which the training rows vary.

Spectra vary widely along a few directions and hardly at all along the others. A small foreign band leaves a spectrum
near its neighbours, but far out along one of those others.
"""

from __future__ import annotations

import numpy as np

from entool.runtime import pool

FOLDS, FEWEST_UNITS = 5, 10
LEAST_VARIANCE = 1e-12  # of the largest. Below it lies rounding, as along the sum of a category's indicators
CHUNK_CELLS = 1_000_000


def subspace_distances(points: np.ndarray, units: np.ndarray, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Those of the points themselves, each from the rows outside its fold, and those of the queries."""
    fold = np.unique(units, return_inverse=True)[1] % FOLDS
    own = np.empty(len(points))

    def without(number: int) -> np.ndarray:
        axes = PrincipalAxes(points[fold != number])
        own[fold == number] = axes.distances(points[fold == number])
        parts = pool.chunks(len(queries), max(1, CHUNK_CELLS // points.shape[1]))
        return np.concatenate([np.empty(0), *(axes.distances(queries[part]) for part in parts)])

    return own, np.median(pool.parallel_map(without, range(FOLDS)), axis=0)


class PrincipalAxes:
    """Mahalanobis's distance along the leading axes, with the last one's variance for all that is left.

    n rows show the variances of about n/2 axes. Those of further ones are too small, or 0.
    """

    def __init__(self, points: np.ndarray) -> None:
        self.center = points.mean(axis=0)
        _, sizes, axes = np.linalg.svd(points - self.center, full_matrices=False)
        variances = np.square(sizes[: max(1, len(points) // 2)]) / len(points)
        count = max(1, np.count_nonzero(variances > LEAST_VARIANCE * variances[0]))
        self.axes, self.variances = axes[:count], np.maximum(variances[:count], 1e-200)

    def distances(self, points: np.ndarray) -> np.ndarray:
        centered = points - self.center
        scores = centered @ self.axes.T
        rest = np.square(centered - scores @ self.axes).sum(axis=1)
        return np.sqrt(np.square(scores) @ (1 / self.variances) + rest / self.variances[-1])
