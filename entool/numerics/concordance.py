"""Harrell's concordance: of the pairs whose order of events is known, the share that the risks put in that order."""

from __future__ import annotations

import numpy as np

from entool.numerics.confidence import Score
from entool_ext.survival import pairs


def concordance(risk: np.ndarray, time: np.ndarray, event: np.ndarray, fits: np.ndarray) -> Score:
    """Only rows of the same fit make a pair (see ranking.py). A pair weighs the product of its rows' weights.

    An event is compared with later times, and with a censoring at its own time. Equal risks count half.
    """
    order = np.lexsort((event, -time, fits))
    prepared = []
    for rows in np.split(order, np.flatnonzero(np.diff(fits[order])) + 1):
        tiers = np.cumsum(np.r_[0, (np.diff(time[rows]) != 0) | (np.diff(event[rows]) != 0)], dtype=np.int64)
        ranks = np.unique(risk[rows], return_inverse=True)[1].astype(np.int64)
        prepared.append((rows, (ranks, tiers, event[rows].astype(np.uint8))))

    def score(weights: np.ndarray) -> np.ndarray:
        concordant, comparable = np.sum([pairs(*own, weights.take(rows, axis=1)) for rows, own in prepared], axis=0)
        return np.minimum(concordant / np.where(comparable > 0, comparable, np.nan), 1)

    return score
