"""Outputs from the nearest stored rows, for a whole grid of settings after one search."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from entool.learners.neighbours.cells import Cells, Remainders, merged, single_rows
from entool.numerics.search_tree import build_tree, nearest
from entool.runtime import pool
from entool_ext import local

Fields = Mapping[str, Any]

WEIGHTINGS = ("uniform", "biweight", "inverse")
LISTED_NEIGHBOURS = 2**21  # at one time, which bounds the memory
JOB_OPERATIONS = 2 * 10**7
LONGER = 4
AXES = ("weightings", "counts", "penalties")


class Lists(NamedTuple):
    """Each query's nearest cells."""

    cells: Cells
    listed: np.ndarray  # (queries, neighbours)
    distances: np.ndarray

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.listed, self.distances, self.cells.sizes


def store(points: np.ndarray, y: np.ndarray, weights: np.ndarray, norm: str, linear: bool, ties: bool = True) -> Fields:
    """Without `ties`, the first k of equally distant rows count, as in models of the first release."""
    rows = single_rows(points, y, weights)
    cells, cell_of_row = merged(rows) if ties else (rows, None)
    about_rows = {"rows": rows._asdict(), "cell_of_row": cell_of_row}
    return {
        "tree": build_tree(cells.points, norm),
        "cells": cells._asdict(),
        "linear": linear,
        "ties": ties,
        **about_rows,
    }


def grid_of(weightings: Any, counts: Any, penalties: Any) -> Fields:
    """Settings to try, in every combination. The penalties are those of linear fits; means need one, of any value."""
    return {"weightings": tuple(weightings), "counts": np.array(counts, np.int64), "penalties": np.array(penalties)}


def local_outputs(
    stored: Fields,
    queries: np.ndarray,
    grid: Fields,
    windows: np.ndarray | None = None,
    stamps: np.ndarray | None = None,
) -> np.ndarray:
    """(queries, weightings, counts, penalties, outputs). NaN for a query whose window holds all rows."""
    most, cells = int(grid["counts"][-1]), Cells(**stored["cells"])
    if not 0 < most <= len(stored["rows"]["y"]):
        raise ValueError("The arrays of this neighbour model do not fit together.")
    remainders = None
    if windows is not None and stored["cell_of_row"] is not None:
        stamps = np.arange(len(stored["cell_of_row"])) if stamps is None else stamps
        remainders = Remainders(cells, Cells(**stored["rows"]), stored["cell_of_row"], stamps)

    def lists(asked: np.ndarray, length: int) -> Lists:
        own = None if windows is None else windows[asked]
        if remainders is None or own is None:
            return Lists(cells, *nearest(stored["tree"], queries[asked], length, own, stamps))
        listed, distances = nearest(stored["tree"], queries[asked], length)
        return Lists(*remainders.of(listed, own), distances)

    outputs = np.empty((len(queries), *(len(grid[axis]) for axis in AXES), cells.y.shape[1]))
    waiting, length = np.arange(len(queries)), most + 1
    while len(waiting):  # a list that ends among tied rows is drawn up again, longer
        length, unfinished = min(length, len(cells.y) + 1), []
        for part in pool.chunks(len(waiting), max(1, LISTED_NEIGHBOURS // length)):
            asked = waiting[part]
            found = lists(asked, length)
            if stored["ties"] and length <= len(cells.y) and (short := local.end_early(*found.arrays, most)).any():
                unfinished.append(asked[short])
                asked, found = asked[~short], Lists(found.cells, found.listed[~short], found.distances[~short])
            if len(asked):
                outputs[asked] = _from_lists(stored, queries[asked], found, grid)
        waiting, length = np.concatenate(unfinished) if unfinished else waiting[:0], LONGER * length
    return outputs


def operations(grid: Fields, dim: int) -> int:
    """Roughly what one query costs after its search, with planes in `dim` columns or, for 0, with means."""
    return sum(
        k * (20 + dim * min(k, dim) // 4) + len(grid["penalties"]) * (k * dim + min(k, dim) ** 3 // 4)
        for k in grid["counts"].tolist()
    )


def _from_lists(stored: Fields, queries: np.ndarray, found: Lists, grid: Fields) -> np.ndarray:
    cells = found.cells

    def outputs(at: slice, weighting: str) -> np.ndarray:
        near = found.listed[at], found.distances[at], cells.sizes, cells.y, cells.weights
        setting = grid["counts"], WEIGHTINGS.index(weighting), stored["ties"]
        if not stored["linear"]:
            return local.means(*near, *setting)[:, None, :, None]
        return local.planes(*near, *setting, cells.points, queries[at], grid["penalties"])[:, None]

    def of_all_weightings(at: slice) -> np.ndarray:
        return np.concatenate([outputs(at, weighting) for weighting in grid["weightings"]], axis=1)

    size = max(1, JOB_OPERATIONS // operations(grid, queries.shape[1] if stored["linear"] else 0))
    return np.concatenate(pool.parallel_map(of_all_weightings, pool.chunks(len(queries), size)))
