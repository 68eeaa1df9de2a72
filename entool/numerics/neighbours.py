"""Exact neighbour search for users: the checks in front of `search_tree`."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from entool.numerics.search_tree import NORMS, Tree, build_tree, nearest, within
from entool.runtime import pool
from entool.runtime.checks import check_choice, check_count, check_memory, check_values
from entool.runtime.report import Report, Reported

__all__ = ["nn_prepare", "nn_search", "range_search"]

# Beyond these sizes squares would overflow or vanish, so coordinates are measured in a power of two, which is exact.
ORDINARY_SIZES = (1e-50, 1e50)
FARTHEST_QUERY = 1e140


@dataclass(frozen=True, eq=False, repr=False)
class NeighbourIndex(Reported):
    """What `nn_prepare` returns. It owns a copy of the points, can be pickled, and serves several threads at once."""

    points: np.ndarray
    norm: str
    tree: Tree
    unit: float  # the tree holds points / unit

    def _report(self) -> Report:
        count, dim = self.points.shape
        return Report(f"neighbour index: {count:,} x {dim:,} points, {self.norm} norm")


def nn_prepare(points: Any, norm: str = "euclidean", *, n_jobs: int | None = None) -> NeighbourIndex:
    """Build a search tree for exact nearest-neighbour queries by `nn_search` and `range_search`.

    Parameters
    ----------
    points : (rows, columns) or (rows,) array
        Finite numbers, one point in each row. They are copied, and not scaled.
    norm : {"euclidean", "manhattan", "maximum", "hamming"}, default "euclidean"
        The distance: L2, L1, Chebyshev's, or the number of columns that differ.
    n_jobs : int, optional
        The number of threads. None or -1 uses all the cores that the process is allowed, and -2 all but one.

    Returns
    -------
    NeighbourIndex
        With the attributes ``points`` and ``norm``.

    Examples
    --------
    >>> et.nn_prepare([[0, 0], [3, 4], [6, 8]])
    neighbour index: 3 x 2 points, euclidean norm
    """
    norm = check_choice("norm", norm, NORMS)
    own = np.array(check_points("points", points), order="C")
    own.flags.writeable = False
    size = max(own.max(), -own.min())
    ordinary = norm == "hamming" or size == 0 or ORDINARY_SIZES[0] < size < ORDINARY_SIZES[1]
    unit = 1.0 if ordinary else math.ldexp(0.5, math.frexp(size)[1])
    tree = pool.run(lambda: build_tree(own if ordinary else own / unit, norm), n_jobs=n_jobs)
    return NeighbourIndex(own, norm, tree, unit)


def nn_search(
    index: NeighbourIndex, queries: Any = None, k: int = 1, *, exclude: Any = None, n_jobs: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Exact k-nearest-neighbour search: the k nearest indexed points of each query.

    Parameters
    ----------
    index : NeighbourIndex
        From `nn_prepare`.
    queries : (queries, columns) array, optional
        The points whose neighbours are sought. A flat array is one query, unless the points have one column. None
        stands for the indexed points, each of which then leaves itself out.
    k : int, default 1
        The number of neighbours of each query.
    exclude : int or (queries, 2) array, optional
        Rows to leave out, such as a query's neighbours in time (a Theiler window). With a number w, query i leaves out
        the rows from i - w to i + w, and there must be one query for each point. An array gives each query's first and
        last row.
    n_jobs : int, optional
        The number of threads. None or -1 uses all the cores that the process is allowed, and -2 all but one.

    Returns
    -------
    indices, distances : (queries, k) arrays
        Row numbers of the indexed points, and how far they are, nearest first. Of equally distant points the one with
        the lower row number comes first.

    Examples
    --------
    >>> index = et.nn_prepare([[0, 0], [3, 4], [6, 8]])
    >>> et.nn_search(index, [[6, 8]], 2)
    (array([[2, 1]]), array([[0., 5.]]))
    >>> et.nn_search(index)[0].ravel()
    array([1, 0, 1])
    """
    matrix, windows = _read_queries(index, queries, exclude)
    k = check_count("k", k)
    check_enough(k, len(index.points), windows)
    what = f"{k:,} neighbours for each of {len(matrix):,} queries"
    check_memory(16 * k * len(matrix), what, "Use a smaller k, or fewer queries at once.")
    rows, distances = pool.run(lambda: nearest(index.tree, matrix, k, windows), n_jobs=n_jobs)
    return rows, _in_own_units(index, distances)


def range_search(
    index: NeighbourIndex, queries: Any, radius: Any, *, exclude: Any = None, n_jobs: int | None = None
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Fixed-radius neighbour search: all indexed points at a distance of at most `radius` from each query.

    Parameters
    ----------
    index : NeighbourIndex
        From `nn_prepare`.
    queries : (queries, columns) array, or None
        The points whose neighbours are sought. A flat array is one query, unless the points have one column. None
        stands for the indexed points, each of which then leaves itself out.
    radius : float, or (queries,) array
        The largest distance, in the units of the points: one for all queries, or one for each.
    exclude : int or (queries, 2) array, optional
        Rows to leave out, such as a query's neighbours in time (a Theiler window). With a number w, query i leaves out
        the rows from i - w to i + w, and there must be one query for each point. An array gives each query's first and
        last row.
    n_jobs : int, optional
        The number of threads. None or -1 uses all the cores that the process is allowed, and -2 all but one.

    Returns
    -------
    indices, distances : lists with one array for each query
        Row numbers of the indexed points, and how far they are, nearest first.

    Examples
    --------
    >>> et.range_search(et.nn_prepare([0, 1, 2, 10]), [1.5, 7], 0.5)[0]
    [array([1, 2]), array([], dtype=int64)]
    """
    matrix, windows = _read_queries(index, queries, exclude)
    given = check_values("radius", radius, 0)
    if given.shape not in ((), (len(matrix),)):
        raise ValueError(f"radius must be one number, or one for each of {len(matrix):,} queries, not {given.shape}.")
    radii = np.full(len(matrix), given)
    starts, rows, distances = pool.run(lambda: within(index.tree, matrix, radii / index.unit, windows), n_jobs=n_jobs)
    distances, parts = _in_own_units(index, distances), [slice(*ends) for ends in pairwise(starts.tolist())]
    return [rows[part] for part in parts], [distances[part] for part in parts]


def check_points(name: str, points: Any) -> np.ndarray:
    """Finite (rows, columns) floats. A flat array is one column."""
    array = check_values(name, points)
    if array.ndim not in (1, 2) or not array.size:
        raise ValueError(f"{name} must be (rows, columns) or (rows,) and not empty, but its shape is {array.shape}.")
    return array.reshape(len(array), -1)


def left_out(windows: np.ndarray, n_points: int) -> np.ndarray:
    """How many rows each window holds."""
    return np.maximum(np.minimum(windows[:, 1], n_points - 1) - np.maximum(windows[:, 0], 0) + 1, 0)


def check_enough(k: int, n_points: int, windows: np.ndarray | None) -> None:
    excluded = 0 if windows is None else int(left_out(windows, n_points).max(initial=0))
    if k > n_points - excluded:
        rest = f", of which a query leaves out {excluded:,}. Lower k or exclude" if excluded else ". Lower k"
        raise ValueError(f"{k:,} neighbours are needed, but there are only {n_points:,} points{rest}, or add points.")


def _in_own_units(index: NeighbourIndex, distances: np.ndarray) -> np.ndarray:
    return distances if index.unit == 1 else distances * index.unit


def _read_queries(index: NeighbourIndex, queries: Any, exclude: Any) -> tuple[np.ndarray, np.ndarray | None]:
    """The queries in the unit of the tree, and their windows."""
    if not isinstance(index, NeighbourIndex):
        raise TypeError(f"index must come from nn_prepare(points), and cannot be a {type(index).__name__}.")
    n_points, dim = index.points.shape
    if queries is None:
        queries, exclude = index.points, 0 if exclude is None else exclude
    matrix = check_values("queries", queries)
    if matrix.ndim < 2:
        matrix = matrix.reshape((-1, 1) if dim == 1 else (1, -1))
    if matrix.ndim > 2 or matrix.shape[1] != dim:
        raise ValueError(f"queries must have {dim} columns, as the points do, but their shape is {np.shape(queries)}.")
    size = float(max(matrix.max(initial=0), -matrix.min(initial=0)))
    if index.norm != "hamming" and size > FARTHEST_QUERY * index.unit:
        raise ValueError(f"A query of size {size:g} is too far from the points to measure. Check its units.")
    windows = None if exclude is None else _read_windows(exclude, len(matrix), n_points)
    return matrix if index.unit == 1 else matrix / index.unit, windows


def _read_windows(exclude: Any, n_queries: int, n_points: int) -> np.ndarray:
    if np.ndim(exclude) == 0:
        reach = min(check_count("exclude", exclude, 0), n_points)
        if n_queries != n_points:
            raise ValueError(
                f"exclude={exclude} needs one query for each of the {n_points:,} points, and there are {n_queries:,}. "
                "For the queries points[rows], pass exclude=np.c_[rows - w, rows + w]."
            )
        return np.arange(n_queries)[:, None] + [-reach, reach]
    ends = check_values("exclude", exclude)
    if ends.shape != (n_queries, 2) or (ends != ends.round()).any():
        raise ValueError(
            f"exclude must be a number, or whole row numbers of shape ({n_queries}, 2): the first and the last "
            f"that each query leaves out. Its shape is {ends.shape}."
        )
    return ends.clip(-1, n_points).astype(np.int64)
