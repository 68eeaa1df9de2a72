"""Target encoding of categories with many levels, as the random effects of a linear mixed model.

    y = f(other inputs) + u[level] + noise,  u ~ N(0, between),  noise ~ N(0, within)
    u[level] = sum of its rows' residuals / (their count + within / between)

A plain mean of y would carry all that the other inputs explain as noise. So f, an additive curve in each of them, and
the effects are fitted in turn (backfitting).
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from entool.numerics.relevance import rank_inputs
from entool.numerics.scaling import scale, standard_scaler
from entool.numerics.splits import Split

MOST_EFFECTS = 8  # columns for one input. More outputs than that share their principal components
MOST_OTHERS, ROWS_OF_A_TERM = 64, 10
ROUNDS = 4
PENALTY = 1.0  # in rows; keeps f defined where its terms are collinear
LEAST_BETWEEN = 1e-3  # over the variance within, so that a column without an effect is not exactly constant


def level_effects(
    codes: Sequence[np.ndarray],
    sizes: Sequence[int],
    others: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    splits: Sequence[Split],
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """For each column of codes, its (levels, effects) table, and each row's effects from the splits that test it."""
    y = _few_outputs(y, weights)
    smooth = _smoother(others, y, weights)
    effects = np.zeros((len(codes), *y.shape))
    tables, held_out = [], []
    for last in [False] * (ROUNDS - 1) + [True]:
        explained = smooth(y - effects.sum(axis=0))
        for at, (own, size) in enumerate(zip(codes, sizes, strict=True)):
            residuals = y - explained - effects.sum(axis=0) + effects[at]
            ratio = _variance_ratio(own, size, residuals, weights)
            table = _shrunk_means(own, size, residuals, weights, ratio)
            effects[at] = table[own]
            if last:
                tables.append(table)
                held_out.append(np.zeros(y.shape))
                for training, test in splits:
                    without = _shrunk_means(own[training], size, residuals[training], weights[training], ratio)
                    held_out[at][test] = without[own[test]]
    return tables, held_out


def _few_outputs(y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    y = scale(standard_scaler(y, weights), y)
    if y.shape[1] <= MOST_EFFECTS:
        return y
    return y @ np.linalg.eigh((weights * y.T) @ y)[1][:, -MOST_EFFECTS:]


def _smoother(X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """From any targets to their least-squares fit by a constant and a cubic in each of the most useful inputs."""
    count = min(MOST_OTHERS, len(X) // (3 * ROWS_OF_A_TERM))
    if X.shape[1] > count:
        X = X[:, rank_inputs(X, y, weights, count)[0][:count]] if count else X[:, :0]
    S = scale(standard_scaler(X, weights), X)
    bounded = S / np.sqrt(1 + np.square(S / 3))
    design = np.column_stack([np.ones(len(X)), S, bounded**2, bounded**3])
    weighted = weights * design.T
    inverse = np.linalg.inv(weighted @ design + PENALTY * np.eye(design.shape[1]))
    return lambda targets: design @ (inverse @ (weighted @ targets))


def _sums(codes: np.ndarray, size: int, values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each level's weight (levels, 1), and weighted sums (levels, outputs)."""
    sums = [np.bincount(codes, weights * column, size) for column in values.T]
    return np.bincount(codes, weights, size)[:, None], np.column_stack(sums)


def _shrunk_means(
    codes: np.ndarray, size: int, residuals: np.ndarray, weights: np.ndarray, ratio: np.ndarray
) -> np.ndarray:
    mass, sums = _sums(codes, size, residuals, weights)
    return sums / (mass + ratio)


def _variance_ratio(codes: np.ndarray, size: int, residuals: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """within / between for each output, from the mean squares of a one-way analysis of variance."""
    mass, sums = _sums(codes, size, residuals, weights)
    n_rows, n_levels = len(codes), np.count_nonzero(mass)
    if not 1 < n_levels < n_rows:
        return np.full(residuals.shape[1], 1 / LEAST_BETWEEN)
    explained = (np.square(sums) / np.where(mass > 0, mass, 1)).sum(axis=0)
    within = np.maximum(weights @ np.square(residuals) - explained, 1e-12) / (n_rows - n_levels)
    between = (explained - (n_levels - 1) * within) / max(n_rows - np.square(mass).sum() / n_rows, 1e-12)
    return within / np.maximum(between, LEAST_BETWEEN * within)
