"""The moments of columns, and the passes that fill and scale them. NaN means missing."""

import numpy as np

from libc.math cimport sqrt

include "spread.pxi"


ROUNDING = rounding


def moments(const double[:, :] X not None, const double[:] weights not None):
    """The weighted mean and standard deviation of each column's known values, and whether any is missing.

    Measured from the heaviest row, a constant column is exactly 0 and one pass suffices however far the origin is.
    """
    cdef Py_ssize_t n = X.shape[0], d = X.shape[1], heaviest = 0, i, j
    if weights.shape[0] != n or n == 0:
        raise ValueError("There must be one weight for each row, and at least one row.")
    if d > 1 and X.strides[1] != sizeof(double):
        X = np.ascontiguousarray(X)
    means, spreads = np.zeros(d), np.zeros(d)
    cdef double[::1] first = means, second = spreads
    cdef const double *row
    cdef const double *origin
    cdef double total = 0, w, deviation
    cdef bint missing = False
    if d == 0:
        return means, spreads, missing
    with nogil:
        for i in range(n):
            total += weights[i]
            if weights[i] > weights[heaviest]:
                heaviest = i
        origin = &X[heaviest, 0]
        for i in range(n):
            w, row = weights[i] / total, &X[i, 0]
            for j in range(d):
                deviation = row[j] - origin[j]
                first[j] += w * deviation
                second[j] += w * deviation * deviation
        for j in range(d):
            if first[j] == first[j]:
                second[j] -= first[j] * first[j]
                first[j] += origin[j]
            else:
                missing = True
                known_moments(X, j, weights, &first[j], &second[j])
            second[j] = spread_of(first[j], second[j])
    return means, spreads, missing


cdef void known_moments(
    const double[:, :] X, Py_ssize_t j, const double[:] weights, double* mean, double* variance
) noexcept nogil:
    cdef Py_ssize_t i
    cdef double total = 0, most = 0, origin = 0, first = 0, second = 0, deviation
    for i in range(X.shape[0]):
        if X[i, j] == X[i, j]:
            total += weights[i]
            if weights[i] > most:
                most, origin = weights[i], X[i, j]
    for i in range(X.shape[0]):
        if X[i, j] == X[i, j] and weights[i] > 0:
            deviation = X[i, j] - origin
            first += weights[i] / total * deviation
            second += weights[i] / total * deviation * deviation
    mean[0], variance[0] = origin + first, second - first * first


def scaled(
    const double[:, ::1] X not None,
    const double[::1] center not None,
    const double[::1] gain not None,
    double farthest,
    double bound,
):
    """z = (X - center) gain, cut at ±farthest. With a positive bound, z / sqrt(1 + (z / bound)²)."""
    cdef Py_ssize_t n = X.shape[0], d = X.shape[1], i, j
    if center.shape[0] != d or gain.shape[0] != d:
        raise ValueError("The centers and gains do not match the columns.")
    result = np.empty((n, d))
    cdef double[:, ::1] Z = result
    cdef double z
    with nogil:
        for i in range(n):
            for j in range(d):
                z = (X[i, j] - center[j]) * gain[j]
                z = farthest if z > farthest else z
                Z[i, j] = -farthest if z < -farthest else z
            if bound > 0:
                for j in range(d):
                    z = Z[i, j] / bound
                    Z[i, j] /= sqrt(1 + z * z)
    return result


def has_missing(const double[:, ::1] X not None):
    cdef Py_ssize_t i, j, count = 0
    for i in range(X.shape[0]):
        for j in range(X.shape[1]):
            count += X[i, j] != X[i, j]
    return count > 0


def interpolated(const double[:, ::1] X, const Py_ssize_t[::1] tables, const double[:, ::1] knots,
                 const double[:, ::1] values):
    """np.interp of each column in its own row of the knots and values, which `tables` names. X lies within them."""
    cdef Py_ssize_t n = X.shape[0], d = X.shape[1], count = knots.shape[1], i, j, at, step
    cdef const double* own
    cdef const double* heights
    if tables.shape[0] != d or count < 2 or (values.shape[0], values.shape[1]) != (knots.shape[0], count):
        raise ValueError("The knots do not match the columns.")
    if d and not 0 <= np.min(tables) <= np.max(tables) < knots.shape[0]:
        raise ValueError("A column has no knots.")
    result = np.empty((n, d))
    cdef double[:, ::1] out = result
    with nogil:
        for i in range(n):
            for j in range(d):
                own, heights = &knots[tables[j], 0], &values[tables[j], 0]
                at, step = 0, count - 1
                while step > 1:  # a bisection whose choices compile to no jumps
                    at = at + step // 2 if own[at + step // 2] <= X[i, j] else at
                    step -= step // 2
                out[i, j] = (heights[at + 1] - heights[at]) / (own[at + 1] - own[at]) * (X[i, j] - own[at]) + heights[at]
    return result
