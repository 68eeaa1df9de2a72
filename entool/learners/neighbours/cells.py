"""Rows at one and the same point count as one cell, so that a search meets thousands of tied rows in one step."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np


class Cells(NamedTuple):
    points: np.ndarray
    y: np.ndarray  # the weighted mean of its rows'
    weights: np.ndarray  # their sum
    sizes: np.ndarray  # their number


def single_rows(points: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Cells:
    return Cells(np.ascontiguousarray(points), y, weights, np.ones(len(y), dtype=np.int64))


def equal_rows(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each cell, and each row's cell."""
    as_bytes = np.ascontiguousarray(points + 0.0).view(f"V{8 * points.shape[1]}").ravel()  # -0.0 + 0.0 is 0.0
    return np.unique(as_bytes, return_index=True, return_inverse=True)[1:]


def merged(rows: Cells) -> tuple[Cells, np.ndarray | None]:
    """The cells, and each row's cell. The latter is None if no two rows coincide."""
    if np.diff(np.sort(rows.points[:, 0])).all():
        return rows, None
    first, cell = equal_rows(rows.points)
    if len(first) == len(cell):
        return rows, None
    weights = np.bincount(cell, rows.weights)
    deviations = rows.weights[:, None] * (rows.y - rows.y[first[cell]])  # from the first, so a constant stays exact
    y = rows.y[first] + np.column_stack([np.bincount(cell, column) for column in deviations.T]) / weights[:, None]
    return Cells(rows.points[first], y, weights, np.bincount(cell).astype(np.int64)), cell


class Remainders:
    """What is left of cells without the rows whose stamps lie in a window.

    With the rows in order of cell and stamp, those are a run, whose sums are differences of cumulated ones.
    """

    def __init__(self, cells: Cells, rows: Cells, cell_of_row: np.ndarray, stamps: np.ndarray) -> None:
        self.cells = cells
        self.stamps, ranks = np.unique(stamps, return_inverse=True)
        keys = cell_of_row.astype(np.int64) * len(self.stamps) + ranks
        order = np.argsort(keys, kind="stable")
        self.keys = keys[order]
        terms = rows.weights[:, None] * np.column_stack([np.ones(len(keys)), rows.y - cells.y[cell_of_row]])
        self.sums = np.vstack([np.zeros(terms.shape[1]), np.cumsum(terms[order], axis=0)])
        self.least_weight = rows.weights.min()

    def of(self, listed: np.ndarray, windows: np.ndarray) -> tuple[Cells, np.ndarray]:
        """For (queries, neighbours) cells: the cells with remainders appended, and the lists that point to them."""
        cells, starts = self.cells, listed * len(self.stamps)
        low = np.searchsorted(self.keys, starts + np.searchsorted(self.stamps, windows[:, :1]))
        high = np.searchsorted(self.keys, starts + np.searchsorted(self.stamps, windows[:, 1:], side="right"))
        cut = (high > low) & (listed >= 0)
        own, gone = listed[cut], self.sums[high[cut]] - self.sums[low[cut]]
        weights = np.maximum(cells.weights[own] - gone[:, 0], self.least_weight)
        y = cells.y[own] - gone[:, 1:] / weights[:, None]
        remainders = Cells(cells.points[own], y, weights, cells.sizes[own] - (high - low)[cut])
        listed = listed.copy()
        listed[cut] = len(cells.y) + np.arange(len(own))
        return Cells(*map(np.concatenate, zip(cells, remainders, strict=True))), listed
