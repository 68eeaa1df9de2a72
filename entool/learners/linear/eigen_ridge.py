"""The principal components of standardized inputs, from which ridge regression follows for every penalty.

With Z the standardized inputs and W the weights, Z = U diag(sqrt(s)) V' where U'WU = V'V = I. Least squares fits y by
U c with c = U'Wy, and the penalty p keeps the share s / (s + p) of each component.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from operator import iadd

import numpy as np

from entool.numerics.scaling import scale
from entool.numerics.statistics import ROUNDING, moments, reciprocal
from entool.runtime import pool
from entool.runtime.checks import memory_refusal
from entool.runtime.deadlines import afford
from entool_ext import ridge as kernel

SCALINGS = ("weighted", "unweighted", "none")
# Beside the largest eigenvalue of a matrix of products: below the first is rounding, below the second a penalized
# one has too few digits left and the singular values are computed instead, and below the third those are rounding.
NULL_EIGENVALUE, BLURRED_EIGENVALUE, NULL_SQUARED_SINGULAR_VALUE = 1e-13, 1e-7, 1e-19
# Measured at sizes from 1,000 to 3,000: eigh takes as long as a matrix product of so many times n³ operations.
EIGH_OPERATIONS, SVD_OVER_EIGH = 10.0, 3.0
JOB_CELLS, MOST_JOBS = 400_000, 16


@dataclass(frozen=True)
class Eigenbasis:
    X: np.ndarray
    weights: np.ndarray
    center: np.ndarray
    mean: np.ndarray  # of y
    y: np.ndarray  # centered
    eigenvalues: np.ndarray  # s: positive and increasing
    loadings: np.ndarray  # c: (components, outputs)
    basis: np.ndarray | None = None  # U = (X - center) basis. For wide data it is dear, and these two stand in:
    scores: np.ndarray | None = None  # U
    gain: np.ndarray | None = None  # Z = (X - center) gain

    @property
    def largest(self) -> float:
        return float(self.eigenvalues[-1]) if len(self.eigenvalues) else 1.0

    def slopes(self, amounts: np.ndarray) -> np.ndarray:
        """The least slopes, in the units of X, whose fit is U amounts."""
        if self.scores is None or self.gain is None:
            return self.basis @ amounts
        dual = self.weights[:, None] * (self.scores @ (amounts / self.eigenvalues[:, None]))
        gain = self.gain[:, None]
        return kernel.column_products(self.X, self.center, np.ascontiguousarray(dual)) * gain * gain

    def rotated(self) -> np.ndarray:
        """Z V. A penalized fit to these columns equals that to Z, and they are fewer than the rows."""
        scores = (self.X - self.center) @ self.basis if self.scores is None else self.scores
        return scores * np.sqrt(self.eigenvalues)

    def unrotated(self, slopes: np.ndarray) -> np.ndarray:
        """Slopes for the columns of `rotated`, as slopes in the units of X."""
        return self.slopes(np.sqrt(self.eigenvalues)[:, None] * slopes)

    def removed(self, penalties: np.ndarray) -> np.ndarray:
        """p / (s + p), (components, penalties). A penalty of 0 counts as the limit from above."""
        penalties = np.maximum(penalties, 1e-40 * self.largest)
        return penalties / (self.eigenvalues[:, None] + penalties)

    def training_errors(self, penalties: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Mean squared errors (outputs, penalties), and degrees of freedom (penalties,)."""
        removed, explained, total = self.removed(penalties), np.square(self.loadings), self.weights @ np.square(self.y)
        interpolates = len(self.eigenvalues) >= len(self.y) - 1
        rest = np.zeros(len(total)) if interpolates else np.maximum(total - explained.sum(axis=0), ROUNDING * total)
        return (rest[:, None] + explained.T @ np.square(removed)) / self.weights.sum(), 1 + (1 - removed).sum(axis=0)

    def leave_one_out(self, penalties: np.ndarray, rows: slice = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """These rows' residuals (rows, outputs, penalties), and their weighted sums of squares (outputs, penalties)."""
        source = self.X if self.scores is None else self.scores
        return kernel.leave_one_out(
            source[rows],
            self.center,
            self.basis,
            self.y[rows],
            self.weights[rows],
            self.weights.sum(),
            self.loadings,
            self.removed(penalties),
        )


def in_parts(length: int, breadth: int) -> list[slice]:
    """Cut the long side of a matrix into jobs."""
    return pool.chunks(length, max(JOB_CELLS // breadth, breadth, -(-length // MOST_JOBS)))


def eigenbasis_bytes(n_rows: int, n_columns: int) -> float:
    side = min(n_rows, n_columns)
    return 8.0 * side**2 * (5 + min(MOST_JOBS, max(n_rows, n_columns) / side))


def factorization_operations(n_rows: int, n_columns: int) -> float:
    """Of the products and their eigendecomposition."""
    side = float(min(n_rows, n_columns))
    return side * n_rows * n_columns + EIGH_OPERATIONS * side**3


def factorize(
    X: np.ndarray, y: np.ndarray, weights: np.ndarray, scaling: str = "weighted", least_penalty: float = np.inf
) -> Eigenbasis:
    """From the products of the columns or the rows, whichever are fewer, unless `least_penalty` needs more digits."""
    afford(factorization_operations(*X.shape))
    eigen = (_by_columns if X.shape[1] < len(X) else _by_rows)(X, y, weights, scaling)
    eigenvalues = eigen.eigenvalues
    smallest = eigenvalues[0] if 0 < len(eigenvalues) >= min(X.shape[1], len(X) - 1) else 0.0
    if len(eigenvalues) and smallest + least_penalty < BLURRED_EIGENVALUE * eigen.largest:
        afford(SVD_OVER_EIGH * factorization_operations(*X.shape))
        return _by_singular_values(X, y, weights, scaling)
    return eigen


def _gain(X: np.ndarray, spread: np.ndarray, scaling: str) -> np.ndarray:
    """From the columns' weighted standard deviations. 0 for a constant column."""
    if not spread.max() < np.inf:
        raise ValueError("The squares of X overflow. Divide its largest columns by a constant.")
    if scaling == "unweighted":
        spread = moments(X, np.ones(len(X)))[1]
    return np.sign(spread) if scaling == "none" else reciprocal(spread)


def _eigen(products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the lower triangle, which it spoils."""
    values, vectors = kernel.eigh(products), products.T
    first = values.searchsorted(NULL_EIGENVALUE * values[-1], "right")
    return values[first:], vectors[:, first:]


def _by_columns(X: np.ndarray, y: np.ndarray, weights: np.ndarray, scaling: str) -> Eigenbasis:
    # Measured from the heaviest row, constant columns are exactly 0 and one pass suffices however far the origin is.
    d, heaviest, total = X.shape[1], weights.argmax(), weights.sum()
    origin = np.concatenate([X[heaviest], y[heaviest]])
    parts = pool.parallel_map(lambda rows: kernel.scatter(X[rows], y[rows], weights[rows], origin), in_parts(*X.shape))
    products, sums = (reduce(iadd, terms) for terms in zip(*parts, strict=True))
    gain = None if scaling == "weighted" else _gain(X, np.ones(d), scaling)
    means, values, basis, loadings = kernel.principal_axes(products, sums, origin, total, d, gain, NULL_EIGENVALUE)
    return Eigenbasis(X, weights, means[:d], means[d:], y - means[d:], values, loadings, basis)


def _by_rows(X: np.ndarray, y: np.ndarray, weights: np.ndarray, scaling: str) -> Eigenbasis:
    def one_part(columns: slice) -> tuple[np.ndarray, ...]:
        center, spread = moments(X[:, columns], weights)
        gain = _gain(X[:, columns], spread, scaling)
        return center, gain, kernel.row_products(X, columns.start, center, gain)

    centers, gains, parts = zip(*pool.parallel_map(one_part, in_parts(X.shape[1], len(X))), strict=True)
    root, products = np.sqrt(weights)[:, None], reduce(iadd, parts)
    products *= root * root.T
    values, vectors = _eigen(products)
    scores, mean = np.ascontiguousarray(vectors / root), moments(y, weights)[0]
    loadings, center = scores.T @ (weights[:, None] * (y - mean)), np.concatenate(centers)
    return Eigenbasis(X, weights, center, mean, y - mean, values, loadings, None, scores, np.concatenate(gains))


def _by_singular_values(X: np.ndarray, y: np.ndarray, weights: np.ndarray, scaling: str) -> Eigenbasis:
    center, spread = moments(X, weights)
    gain = _gain(X, spread, scaling)
    Z = scale({"center": center, "gain": gain}, X)
    left, singular, right = np.linalg.svd(np.sqrt(weights)[:, None] * Z, full_matrices=False)
    # Far from the origin, columns that are equal on paper differ by their rounding.
    rounding = len(X) * np.minimum(np.square(ROUNDING * center * gain), NULL_EIGENVALUE).sum()
    kept = np.flatnonzero(singular**2 > NULL_SQUARED_SINGULAR_VALUE * singular[0] ** 2 + rounding)[: len(X) - 1][::-1]
    basis, mean = np.ascontiguousarray(gain[:, None] * right[kept].T / singular[kept]), moments(y, weights)[0]
    loadings = left[:, kept].T @ (np.sqrt(weights)[:, None] * (y - mean))
    return Eigenbasis(X, weights, center, mean, y - mean, singular[kept] ** 2, loadings, basis)


def size_refusal(kind: str, n_rows: int, n_columns: int) -> str | None:
    what = f"{kind} on {n_rows:,} rows of {n_columns:,} inputs"
    return memory_refusal(eigenbasis_bytes(n_rows, n_columns), what, "Use pls() or lasso(), or fewer inputs.")
