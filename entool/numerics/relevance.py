"""Which inputs matter, judged by a cubic in each one."""

from __future__ import annotations

import numpy as np

from entool.numerics.scaling import scale, standard_scaler
from entool.numerics.statistics import reciprocal, robust_moments
from entool.runtime import pool
from entool.runtime.deadlines import checkpoint

DEGREE = 3
MOST_CELLS, FEWEST_ROWS, BLOCK_CELLS = 8_000_000, 1000, 60_000
WILD_Y, WILD_X = 5.0, 3.0  # in standard deviations
MOST_ROUNDS = 25


def rank_inputs(X: np.ndarray, y: np.ndarray, weights: np.ndarray, wanted: int) -> tuple[np.ndarray, int]:
    """All columns, the most useful first, and how many of them stand out from chance.

    Those that stand out, up to `wanted`, are found one after another, each on what the earlier ones leave unexplained.
    The others follow in the order of their own evidence.
    """
    step = -(-len(X) // max(FEWEST_ROWS, MOST_CELLS // X.shape[1]))
    X, y, weights = X[::step], y[::step], weights[::step]
    root = np.sqrt(weights / weights.sum())
    blocks = pool.chunks(X.shape[1], max(16, BLOCK_CELLS // len(X)))
    cubics = np.empty((DEGREE, *X.shape), dtype=np.float32)
    pool.parallel_map(lambda columns: _fill_cubics(cubics[:, :, columns], X[:, columns], root), blocks)
    rows = 1 / np.sum(root**4)
    explained = root[:, None]
    residuals = _tamed(y, weights, root)
    marginal = evidence = _evidence(cubics, residuals, rows)
    chosen: list[int] = []
    for _ in range(MOST_ROUNDS):
        checkpoint()
        best = _descending(evidence)[: min(1 + len(chosen) // 4, wanted - len(chosen))]
        best = best[evidence[best] > 2 * np.log(X.shape[1] + 1)]
        chosen += best.tolist()
        if not len(best) or len(chosen) == min(wanted, X.shape[1]):
            break
        added = np.hstack(list(cubics[:, :, best])).astype(float)
        directions, sizes, _ = np.linalg.svd(added - explained @ (explained.T @ added), full_matrices=False)
        explained = np.hstack([explained, directions[:, sizes > 1e-2]])
        residuals = residuals - explained @ (explained.T @ residuals)
        if np.vdot(residuals, residuals) < 1e-8:
            break
        evidence = _evidence(cubics, residuals, rows - explained.shape[1])
        evidence[chosen] = -np.inf
    rest = _descending(marginal)
    return np.r_[np.array(chosen, dtype=np.intp), rest[~np.isin(rest, chosen)]], len(chosen)


def _descending(evidence: np.ndarray) -> np.ndarray:
    return np.argsort(-evidence.round(2), kind="stable")  # equal columns keep their order, whatever the rounding


def _tamed(y: np.ndarray, weights: np.ndarray, root: np.ndarray) -> np.ndarray:
    """Weighted, centered columns of length 1 or 0, with outliers cut."""
    median, spread = robust_moments(y, weights)
    y = np.clip((y - median) * reciprocal(spread), -WILD_Y, WILD_Y)
    y = root[:, None] * (y - root**2 @ y)
    return y * reciprocal(np.linalg.norm(y, axis=0))


def _fill_cubics(cubics: np.ndarray, X: np.ndarray, root: np.ndarray) -> None:
    """Each column's weighted orthonormal polynomials, by their three-term recurrence. Zeros where there is none."""
    x = scale(standard_scaler(X, root**2), X).astype(np.float32)
    np.clip(x, -WILD_X, WILD_X, out=x)
    before, last, size = None, np.broadcast_to(root.astype(np.float32)[:, None], x.shape), np.zeros(0)
    for cubic in cubics:
        new = x * last
        new -= np.einsum("ij,ij->j", new, last) * last
        if before is not None:
            new -= size * before
        size = np.sqrt(np.einsum("ij,ij->j", new, new))
        new *= reciprocal(np.where(size > 1e-2, size, 0))
        cubic[:], before, last = new, last, new


def _evidence(cubics: np.ndarray, residuals: np.ndarray, rows: float) -> np.ndarray:
    """About -2 log p of each column's best degree, by Chernoff's bound on chi². Constant columns come last."""
    lengths = np.linalg.norm(residuals, axis=0)
    units = (residuals * reciprocal(lengths)).T.astype(np.float32)
    shares = np.cumsum(np.square(units @ cubics, dtype=float), axis=0)
    degrees = np.arange(1, DEGREE + 1)[:, None]
    chi2 = -np.maximum(rows - 1 - degrees, 0.5) * np.log1p(-np.minimum(shares, 1 - 1e-5)).sum(axis=1)
    expected = degrees * max(1, int(np.count_nonzero(lengths)))
    ratio = np.maximum(chi2 / expected, 1e-9)
    return (np.sign(ratio - 1) * expected * (ratio - 1 - np.log(ratio)) - 1.5 * (degrees - 1)).max(axis=0)
