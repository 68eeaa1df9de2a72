"""Moving averages and splines, down the first axis."""

from __future__ import annotations

import numpy as np


def moving_average(X: np.ndarray, window: np.ndarray) -> np.ndarray:
    """Σ_k window[k] x[i + k - (n - 1) // 2] / Σ window for each column x, with zeros beyond the ends."""
    first = len(window) // 2
    return np.column_stack([np.convolve(x, window[::-1])[first : first + len(x)] for x in X.T]) / window.sum()


def akima_spline(knots: np.ndarray, values: np.ndarray, at: np.ndarray) -> np.ndarray:
    from scipy.interpolate import Akima1DInterpolator, make_interp_spline

    if len(knots) == 2:  # a straight line, which SciPy 1.13's Akima spline gets wrong
        return make_interp_spline(knots, values, k=1)(at)
    return Akima1DInterpolator(knots, values)(at, extrapolate=True)


def cubic_spline(knots: np.ndarray, values: np.ndarray, at: np.ndarray) -> np.ndarray:
    """The spline whose third derivative at each end is that of the cubic through the four end points."""
    from scipy.interpolate import PPoly
    from scipy.linalg import solve_banded

    steps = np.diff(knots)
    slopes = np.diff(values) / steps
    curvatures = np.zeros(len(knots))
    if len(knots) > 2:
        second = np.diff(slopes) / (knots[2:] - knots[:-2])  # divided differences
        third = np.diff(second) / (knots[3:] - knots[:-3]) if len(knots) > 3 else np.zeros(1)
        bands = [np.r_[0, steps], np.r_[-steps[0], 2 * (steps[:-1] + steps[1:]), -steps[-1]], np.r_[steps, 0]]
        jumps = np.r_[third[0] * steps[0] ** 2, np.diff(slopes), -third[-1] * steps[-1] ** 2]
        curvatures = solve_banded((1, 1), np.array(bands), 6 * jumps)
    linear = slopes - steps * (2 * curvatures[:-1] + curvatures[1:]) / 6
    return PPoly(np.array([np.diff(curvatures) / (6 * steps), curvatures[:-1] / 2, linear, values[:-1]]), knots)(at)


def interleaved_splines(x: np.ndarray, count: int) -> np.ndarray:
    """The mean of `count` Akima splines. Number j passes through samples j, j + count, ..., the first and the last."""
    times = np.arange(len(x))
    knot_sets = (np.union1d(times[first::count], times[[0, -1]]) for first in range(count))
    return np.asarray(sum(akima_spline(knots, x[knots], times) for knots in knot_sets)) / count
