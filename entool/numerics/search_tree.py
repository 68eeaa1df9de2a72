"""Neighbour search on checked arrays. A tree is a dict of plain data, so that a model's state can hold it.

`windows` is (queries, 2): the first and last row that each query leaves out. With `stamps`, one for each point, the
windows hold stamps instead: groups, say, or times.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from entool.runtime import pool
from entool.runtime.checks import check_memory
from entool_ext import kdtree
from entool_ext.neighbours import Search

Tree = Mapping[str, Any]

NORMS = ("euclidean", "manhattan", "maximum", "hamming")
BUILD_JOB_ROWS = 2**15
# One job's queries: no more than fit the cache beside their candidates, or than Ctrl-C can wait for at worst.
JOB_QUERIES, JOB_CELLS, JOB_RESULTS = 512, 10**9, 2**18


def build_tree(points: np.ndarray, norm: str) -> Tree:
    points = np.ascontiguousarray(points)
    rows = np.arange(len(points), dtype=np.int64)

    def split(part: np.ndarray) -> list[np.ndarray]:
        deep = len(part) <= BUILD_JOB_ROWS
        cut = kdtree.arrange(points, part, deep)
        return [] if deep else [part[:cut], part[cut:]]

    parts = split(rows)
    while parts:
        parts = [half for halves in pool.parallel_map(split, parts) for half in halves]
    leaves, boxes, first_rows = kdtree.lay_out(points, rows)
    return {"leaves": leaves, "boxes": boxes, "first_rows": first_rows, "rows": rows, "norm": norm}


def nearest(
    tree: Tree, queries: np.ndarray, k: int, windows: np.ndarray | None = None, stamps: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """(queries, k) rows and distances, nearest first; -1 and infinity where a window leaves too few."""
    search = _search(tree, queries, windows, stamps)
    rows, distances = np.empty((len(queries), k), np.int64), np.empty((len(queries), k))
    _for_queries(lambda chosen: search.nearest(chosen, rows, distances), search, tree, len(queries), k)
    return rows, distances


def count_within(tree: Tree, queries: np.ndarray, radii: np.ndarray, windows: np.ndarray | None = None) -> np.ndarray:
    """(queries, radii) numbers of points at most that far away. The radii ascend, and broadcast to that shape."""
    search = _search(tree, queries, windows)
    radii = np.ascontiguousarray(np.broadcast_to(radii, (len(queries), radii.shape[-1])))
    counts = np.empty(radii.shape, np.int64)
    _for_queries(lambda chosen: search.count(chosen, radii, counts), search, tree, len(queries), radii.shape[1])
    return counts


def within(
    tree: Tree, queries: np.ndarray, radii: np.ndarray, windows: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Starts, rows and distances: query i has its neighbours, nearest first, from starts[i] to starts[i + 1]."""
    search = _search(tree, queries, windows)
    starts = np.zeros(len(queries) + 1, np.int64)
    counts, totals = starts[1:, None], []

    def count(chosen: np.ndarray) -> None:
        search.count(chosen, radii[:, None], counts)
        totals.append(int(counts[chosen].sum()))
        check_memory(16 * sum(totals), "The neighbours found so far", "Use a smaller radius, or fewer queries at once.")

    _for_queries(count, search, tree, len(queries), 1)
    most = int(starts.max())
    np.cumsum(starts, out=starts)
    rows, distances = np.empty(starts[-1], np.int64), np.empty(starts[-1])
    _for_queries(lambda chosen: search.within(chosen, radii, starts, rows, distances), search, tree, len(queries), most)
    return starts, rows, distances


def _search(tree: Tree, queries: np.ndarray, windows: np.ndarray | None, stamps: np.ndarray | None = None) -> Search:
    rows = tree["rows"]
    return Search(
        tree["leaves"],
        tree["boxes"],
        tree["first_rows"],
        rows,
        rows if stamps is None else stamps[rows].astype(np.int64),
        NORMS.index(tree["norm"]),
        np.ascontiguousarray(queries),
        None if windows is None else np.ascontiguousarray(windows, np.int64),
    )


def _for_queries(answer: Callable[[np.ndarray], None], search: Search, tree: Tree, count: int, results: int) -> None:
    size = max(1, min(JOB_QUERIES, JOB_CELLS // tree["leaves"].size, JOB_RESULTS // max(1, results)))
    order = np.arange(count, dtype=np.int64)
    if count > size:
        # Queries from one region follow each other, and find its leaves in the cache.
        homes = np.empty_like(order)
        pool.parallel_map(lambda part: search.home_leaves(order[part], homes), pool.chunks(count, 32 * JOB_QUERIES))
        regions = (homes * 2**16 // len(tree["leaves"])).astype(np.uint16)  # NumPy sorts these in linear time
        order = np.argsort(regions, kind="stable").astype(np.int64, copy=False)
        pool.parallel_map(lambda part: answer(order[part]), pool.chunks(count, size))
    elif count:
        answer(order)
