"""Ranks, and the entropies of values that are counted in equal boxes."""

from __future__ import annotations

import math

import numpy as np


def dense_ranks(X: np.ndarray) -> np.ndarray:
    """Each column's ranks, from 0 to 1. Ties share a rank and leave no gap, so a constant column is 0."""
    ranks = np.column_stack([np.unique(column, return_inverse=True)[1] for column in X.T])
    return ranks / np.maximum(ranks.max(axis=0), 1)


def _boxes(values: np.ndarray, count: int) -> np.ndarray:
    """Which of `count` equal parts of their range the values lie in."""
    return np.floor((count - 1e-6) * (values - values.min()) / (np.ptp(values) or 1.0)).astype(np.int64)


def _shares(codes: np.ndarray) -> np.ndarray:
    return np.unique(codes, return_counts=True)[1] / len(codes)


def _entropy(shares: np.ndarray) -> float:
    return -float(shares @ np.log2(shares))


def mutual_information(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """H(x) + H(y) - H(x, y) in bits for each column x, from ceil(sqrt(rows / 8)) boxes and with no bias correction."""
    count = math.ceil(math.sqrt(len(y) / 8))
    of_y = _boxes(y, count)
    about_y = _entropy(_shares(of_y))
    of_columns = (_boxes(column, count) for column in X.T)
    return np.array([_entropy(_shares(of_x)) + about_y - _entropy(_shares(of_x * count + of_y)) for of_x in of_columns])


def box_sums(points: np.ndarray, counts: list[int]) -> np.ndarray:
    """-log2(occupied boxes), Σ p log2 p and log2 Σ p², as (3, counts, j) for the first j columns."""
    sums = np.empty((3, len(counts), points.shape[1]))
    for row, count in enumerate(counts):
        box = np.zeros(len(points), dtype=np.int64)
        for column, along in enumerate(_boxes(points, count).T):
            box = np.unique(box * count + along, return_inverse=True)[1]  # renumbered, so that it cannot overflow
            shares = _shares(box)
            sums[:, row, column] = -math.log2(len(shares)), -_entropy(shares), math.log2(shares @ shares)
    return sums
