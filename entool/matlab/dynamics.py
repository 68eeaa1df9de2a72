"""The original's analyses of delay vectors. `queries` are indices of rows, counted from 0."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.matlab.analogues import iterate_neighbours
from entool.matlab.arguments import columns, flattened, given, indices, results, vector
from entool.matlab.search import windows_around
from entool.runtime import pool
from entool.runtime.checks import check_count, check_memory
from entool.series.dynamics import invariants

MOST_BINS = 1000
RANGE_OF_RADII = 100  # largest over smallest, where only the largest is given


def _read(P: Any, queries: Any, exclude: Any, earlier: bool = False) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    points = np.ascontiguousarray(columns("P", P))
    rows = indices("queries", queries, len(points))
    windows = windows_around(rows, exclude).clip(-1, len(points)).astype(np.int64)
    if earlier:
        windows[:, 1] = len(points)
    return points, rows, windows


def _radius(points: np.ndarray, value: float) -> float:
    """A negative value is a radius, and a positive one a share of the largest distance from the mean."""
    radius = -value if value < 0 else value * np.linalg.norm(points - points.mean(axis=0), axis=1).max()
    if not radius:
        raise ValueError("The radius is 0. Give minus a radius, or a positive share of the size of the data.")
    return float(radius)


def cao(E: Any, queries: Any, k: int = 1, *, nargout: int = 1) -> Any:
    """Cao's E(d) and E*(d), for d up to one less than the columns of E.

    Examples
    --------
    >>> E = ml.cao(et.embed(ml.henon(500)[:, 0], 4), range(400), 2)
    >>> bool(E[1] / E[0] < 0.5 < E[2] / E[1])
    True
    """
    points, rows, windows = _read(E, queries, 0)
    if points.shape[1] < 2:
        raise ValueError("E must hold delay vectors of at least 2 columns. Make them with entool.embed.")
    k = check_count("k", given(k, 1))
    return results(nargout, *pool.run(lambda: invariants.cao_means(points, rows, k, windows)))


def corrsum(
    P: Any, queries: Any, radii: Any, exclude: int = 0, bins: int = 32, flag: int = 0, *, nargout: int = 1
) -> Any:
    """The share of pairs closer than each of `bins` geometric radii; the radii; and the number of pairs.

    `radii` is [smallest, largest]. A query pairs with the earlier rows, or with flag + 2 with all; flag + 1 selects
    the maximum norm.

    Examples
    --------
    >>> ml.corrsum([0, 1, 3], [0, 1, 2], [1.5, 6], 0, 2, nargout=3)
    (array([0.33333333, 1.        ]), array([1.5, 6. ]), 3)
    """
    flag, ends = check_count("flag", given(flag, 0), 0, 3), vector("radii", radii)
    points, rows, windows = _read(P, queries, exclude, earlier=flag < 2)
    if len(ends) == 1:
        ends = _radius(points, ends[0]) * np.array([1 / RANGE_OF_RADII, 1])
    if len(ends) != 2 or not 0 < ends[0] < ends[1]:
        raise ValueError(f"radii must be [smallest, largest], both above 0, not {ends.tolist()}.")
    ladder = np.geomspace(ends[0], ends[1], check_count("bins", given(bins, 32), 2, MOST_BINS))
    norm = "maximum" if flag % 2 else "euclidean"
    counts, pairs = pool.run(lambda: invariants.close_pairs(points, rows, ladder, windows, norm))
    if not pairs:
        raise ValueError("exclude leaves no pair of points. Use a smaller one, or more points.")
    return results(nargout, counts / pairs, ladder, pairs)


def takens_estimator(P: Any, queries: Any, radius: float, exclude: int = 0) -> float:
    """Takens' estimate of the correlation dimension, from the pairs within minus `radius`. 0 if there is none.

    Examples
    --------
    >>> round(ml.takens_estimator(ml.henon(2000), range(2000), -0.1), 1)
    1.2
    """
    points, rows, windows = _read(P, queries, exclude, earlier=True)
    reach = _radius(points, vector("radius", radius, 1).item())
    return pool.run(lambda: invariants.takens_estimate(points, rows, reach, windows))[0]


def largelyap(P: Any, queries: Any, T: int, k: int = 1, exclude: int = 0) -> np.ndarray:
    """The mean of log2(d_t / d_0) over pairs of neighbours, for t = 0 to T. Its slope is the exponent in bits.

    Examples
    --------
    >>> curve = ml.largelyap(ml.henon(3000), range(2000), 6, 1, 5)
    >>> round(float(curve[6] - curve[2]) / 4, 1)
    0.6
    """
    points, rows, windows = _read(P, queries, exclude)
    steps, k = check_count("T", given(T, None), 1, len(points)), check_count("k", given(k, 1), 1, len(points))
    curve, pairs = pool.run(lambda: invariants.log_separations(points, rows, steps, k, windows))
    if not pairs:
        raise ValueError(f"No two distinct neighbours have {steps} successors. Use a smaller T, or more points.")
    return curve / np.log(2)


def predict(P: Any, n: int, k: int = 1, step: int = 1, mode: int = 0) -> np.ndarray:
    """n further rows of P, each from the successors of the k nearest rows to the one before.

    Modes 0 and 1 average the successors, and 2 and 3 their increments. Modes 1 and 3 weight by distance.

    Examples
    --------
    >>> ml.predict([0, 1, 2, 0, 1, 2, 0], 3, 1)
    array([1., 2., 0.])
    """
    points, mode = np.ascontiguousarray(columns("P", P)), check_count("mode", given(mode, 0), 0, 3)
    n, k, step = (
        check_count("n", given(n, None), 1, 10**7),
        check_count("k", given(k, 1)),
        check_count("step", given(step, 1)),
    )
    if k + mode % 2 > len(points) - step:
        raise ValueError(f"k={k} and step={step} need {k + mode % 2 + step} rows, and P has {len(points)}.")
    check_memory(8.0 * n * points.shape[1], f"{n:,} rows", "Use a smaller n.")
    return flattened(pool.run(lambda: iterate_neighbours(points, n, k, step, mode % 2 == 1, mode >= 2)))
