"""The original's smoothers, splines and test functions."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.matlab import smoothing
from entool.matlab.arguments import columns, flattened, given, is_empty, numbers, results, vector
from entool.matlab.chance import generator
from entool.matlab.surfaces import ramp_and_hill, three_peaks
from entool.runtime.checks import check_count

MOST_POINTS = 10**8


def movav(X: Any, n: Any) -> np.ndarray:
    """Each column's moving average over n samples, or with the weights n. There are zeros beyond the ends.

    Examples
    --------
    >>> ml.movav([3, 3, 3, 3], 3)
    array([2., 3., 3., 2.])
    """
    window = np.ones(check_count("n", given(n, None), 2, MOST_POINTS)) if np.size(n) == 1 else vector("The window", n)
    if not window.sum():
        raise ValueError("The window sums to 0, so it is no average.")
    return flattened(smoothing.moving_average(columns("X", X), window))


def _knots(x: Any, y: Any, at: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    x = vector("x", x)
    if len(x) < 2 or not (np.diff(x) > 0).all():
        raise ValueError("x must hold at least two values, in increasing order and without repeats.")
    return x, vector("y", y, len(x)), vector("at", at)


def akimaspline(x: Any, y: Any, at: Any) -> np.ndarray:
    """Akima's interpolant of (x, y) at the points `at`.

    Examples
    --------
    >>> ml.akimaspline([0, 1, 2, 3], [0, 2, 4, 6], [1.5])
    array([3.])
    """
    return smoothing.akima_spline(*_knots(x, y, at))


def cubicspline(x: Any, y: Any, at: Any) -> np.ndarray:
    """The cubic spline whose third derivative at each end is that of the cubic through the four end points.

    Examples
    --------
    >>> ml.cubicspline([0, 1, 2, 3, 4], [0, 1, 8, 27, 64], [0.5]).round(6)
    array([0.125])
    """
    return smoothing.cubic_spline(*_knots(x, y, at))


def smooth(x: Any, n: int) -> np.ndarray:
    """The mean of n Akima splines, each through every n-th sample and both ends.

    Examples
    --------
    >>> ml.smooth([0, 1, 2, 3, 4], 2).round(6)
    array([0., 1., 2., 3., 4.])
    """
    values = columns("x", x)
    if len(values) < 2:
        raise ValueError("x must hold at least two samples.")
    count = check_count("n", given(n, None), 1, len(values))
    return flattened(np.column_stack([smoothing.interleaved_splines(column, count) for column in values.T]))


def ramp_hill(x1: Any, x2: Any = None, *, nargout: int = 1) -> Any:
    """X and y of a ramp and a hill on [-1, 1]²: ``ramp_hill(N)`` at random points, or ``ramp_hill(x1, x2)``.

    Examples
    --------
    >>> ml.ramp_hill([-0.4], [-0.4], nargout=2)
    (array([[-0.4, -0.4]]), array([1.]))
    """
    if is_empty(x2):
        X = generator().uniform(-1, 1, (check_count("N", given(x1, None), 1, MOST_POINTS), 2))
    else:
        X = np.column_stack([vector("x1", np.ravel(x1)), vector("x2", np.ravel(x2), np.size(x1))])
    return results(nargout, X, ramp_and_hill(*X.T))


def peaks(x: Any = 49, y: Any = None, *, nargout: int = 1) -> Any:
    """MATLAB's test function: ``peaks(x, y)``, or ``peaks(n)`` on a grid over [-3, 3]². With nargout=3: x, y and z.

    Examples
    --------
    >>> ml.peaks([0], [0]).round(3)
    array([0.981])
    """
    if is_empty(y):
        axis = np.linspace(-3, 3, check_count("n", given(x, 49), 1, 5000)) if np.size(x) < 2 else vector("x", x)
        x, y = np.meshgrid(axis, axis)
    x, y = flattened(numbers("x", x)), flattened(numbers("y", y))
    if x.shape != y.shape:
        raise ValueError(f"x has the shape {x.shape} and y has {y.shape}. Give one y for each x.")
    return three_peaks(x, y) if nargout == 1 else results(nargout, x, y, three_peaks(x, y))
