"""Neighbour search and distances, in the original's argument order."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.matlab.arguments import (
    columns,
    given,
    indices,
    is_empty,
    matrix,
    norm_named,
    numbers,
    results,
    rows_of_width,
    vector,
)
from entool.numerics import neighbours
from entool.numerics.neighbours import NeighbourIndex
from entool.runtime.checks import check_count, check_number


def nn_prepare(P: Any, norm: str = "eucl") -> NeighbourIndex:
    """Index the rows of P under the norm "eucl", "man", "max" or "hamming".

    Examples
    --------
    >>> ml.nn_prepare([[0, 0], [3, 4]], "man")
    neighbour index: 2 x 2 points, manhattan norm
    """
    return neighbours.nn_prepare(matrix("P", P), norm_named(given(norm, "eucl")))


def windows_around(rows: np.ndarray, exclude: Any) -> np.ndarray:
    """Each query's first and last excluded row. -1 excludes nothing."""
    if np.size(exclude) > 1:
        return rows_of_width("exclude", exclude, 2)
    reach = min(check_count("exclude", given(exclude, 0), -1), 2**40)
    return rows[:, None] + [-reach, reach]


def _queries(P: Any, index: Any, Q: Any, exclude: Any) -> tuple[np.ndarray, np.ndarray | None]:
    """A vector Q holds indices where it cannot be points, or where it has an integer type and `exclude` follows."""
    if not isinstance(index, NeighbourIndex):
        raise TypeError("The second argument must be the index from nn_prepare(P).")
    if not np.array_equal(matrix("P", P), index.points):
        raise ValueError("P is not the matrix that the index was made from. Call nn_prepare(P) again.")
    count, width = index.points.shape
    is_vector = np.size(Q) == max(np.shape(Q), default=1)
    declared = np.asarray(Q).dtype.kind in "iu" and not is_empty(exclude) and not np.any(np.mod(exclude, 1))
    a_row = np.shape(Q) == (1, width) and width > 1
    if not is_vector or a_row or ((width == 1 or np.size(Q) == width) and not declared):
        return rows_of_width("Q", Q, width), None
    rows = indices("The query indices", Q, count)
    return index.points[rows], windows_around(rows, exclude)


def nn_search(P: Any, index: Any, Q: Any, k: int, exclude: Any = None, slack: Any = None, *, nargout: int = 1) -> Any:
    """The indices and distances, each (queries, k), of the nearest rows of P. The search is exact whatever `slack` is.

    Parameters
    ----------
    P, index
        The points, and ``nn_prepare(P)``.
    Q : points, or indices of rows of P
        Where a vector could be either, it holds indices only if it has an integer type and `exclude` is given.
    k : int
        The number of neighbours of each query.
    exclude : int, or a first and a last row for each query
        For indices: leaves out the rows within this reach. 0 is the point itself, and -1 nothing. For points, this
        argument is the slack.

    Examples
    --------
    >>> P = [[0, 0], [3, 4], [6, 8]]
    >>> ml.nn_search(P, ml.nn_prepare(P), [0], 1, 0, nargout=2)
    (array([[1]]), array([[5.]]))
    """
    queries, windows = _queries(P, index, Q, exclude)
    check_number("slack", given(exclude if windows is None else slack, 0), 0)
    return results(nargout, *neighbours.nn_search(index, queries, given(k, None), exclude=windows))


def range_search(P: Any, index: Any, Q: Any, radius: Any, exclude: Any = None, *, nargout: int = 1) -> Any:
    """The number of rows of P within a radius of each query, and for each query their (indices, distances).

    Q and `exclude` are as in `nn_search`. With nargout=3 the indices and the distances come as two lists.

    Examples
    --------
    >>> P = [[0, 0], [3, 4], [6, 8]]
    >>> ml.range_search(P, ml.nn_prepare(P), [[3, 4]], 5)
    array([3])
    """
    queries, windows = _queries(P, index, Q, exclude)
    if windows is None and not is_empty(exclude):
        raise ValueError("exclude is for queries that are indices. Pass those as integers, or leave it out.")
    rows, distances = neighbours.range_search(index, queries, given(vector("radius", radius), None), exclude=windows)
    counts = np.array([len(found) for found in rows])
    if nargout == 2:
        return counts, list(zip(rows, distances, strict=True))
    return results(nargout, counts, rows, distances)


def hammings(a: Any, b: Any) -> Any:
    """In how many places two vectors differ. For matrices, one count for each row.

    Examples
    --------
    >>> ml.hammings([1, 0, 1], [1, 1, 0])
    2
    """
    a, b = sorted((np.squeeze(numbers("a", a)), np.squeeze(numbers("b", b))), key=np.ndim)
    if a.shape not in (b.shape, b.shape[1:]):
        raise ValueError(f"The shapes {a.shape} and {b.shape} cannot be compared. Give vectors of one length.")
    return given(np.asarray(np.atleast_1d(a != b).sum(axis=-1)), None)


def hausdorff_distance(A: Any, B: Any, norm: str = "eucl") -> float:
    """The farthest that a row of either matrix is from the nearest row of the other.

    Examples
    --------
    >>> ml.hausdorff_distance([0, 1], [0, 4])
    3.0
    """
    A = matrix("A", A) if np.ndim(A) == 2 and np.ndim(B) == 2 else columns("A", A)
    B = rows_of_width("B", B, A.shape[1])
    return float(max(neighbours.nn_search(nn_prepare(one, norm), other)[1].max() for one, other in ((A, B), (B, A))))
