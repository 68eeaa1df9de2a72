"""Outputs from the nearest stored rows, for a whole grid of settings after one search."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from entool.numerics.search_tree import build_tree, nearest
from entool.runtime import pool
from entool_ext import local

Fields = Mapping[str, Any]

WEIGHTINGS = ("uniform", "biweight", "inverse")
LISTED_NEIGHBOURS = 2**21  # at one time, which bounds the memory
JOB_OPERATIONS = 2 * 10**7


def store(points: np.ndarray, y: np.ndarray, weights: np.ndarray, norm: str, linear: bool) -> Fields:
    points = np.ascontiguousarray(points)
    return {"tree": build_tree(points, norm), "y": y, "weights": weights, "points": points if linear else None}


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
    listed = int(grid["counts"][-1]) + 1
    if not 1 < listed <= len(stored["y"]) + 1:
        raise ValueError("The arrays of this neighbour model do not fit together.")
    if len(queries) > (size := max(1, LISTED_NEIGHBOURS // listed)):
        parts = [
            (queries[at], grid, None if windows is None else windows[at]) for at in pool.chunks(len(queries), size)
        ]
        return np.concatenate([local_outputs(stored, *part, stamps) for part in parts])
    rows, distances = nearest(stored["tree"], queries, listed, windows, stamps)
    size = max(1, JOB_OPERATIONS // operations(grid, queries.shape[1] if stored["points"] is not None else 0))
    if len(queries) <= size:
        return _from_lists(stored, queries, rows, distances, grid)
    jobs = pool.chunks(len(queries), size)
    return np.concatenate(
        pool.parallel_map(lambda at: _from_lists(stored, queries[at], rows[at], distances[at], grid), jobs)
    )


def operations(grid: Fields, dim: int) -> int:
    """Roughly what one query costs after its search, with planes in `dim` columns or, for 0, with means."""
    return sum(
        k * (20 + dim * min(k, dim) // 4) + len(grid["penalties"]) * (k * dim + min(k, dim) ** 3 // 4)
        for k in grid["counts"].tolist()
    )


def _from_lists(
    stored: Fields, queries: np.ndarray, rows: np.ndarray, distances: np.ndarray, grid: Fields
) -> np.ndarray:
    def outputs(weighting: str) -> np.ndarray:
        shared = rows, distances, stored["y"], stored["weights"], grid["counts"], WEIGHTINGS.index(weighting)
        if stored["points"] is None:
            return local.means(*shared)[:, None, :, None]
        return local.planes(*shared, stored["points"], np.ascontiguousarray(queries), grid["penalties"])[:, None]

    return np.concatenate([outputs(weighting) for weighting in grid["weightings"]], axis=1)
