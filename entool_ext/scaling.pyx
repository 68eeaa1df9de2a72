"""The moments of columns, and the passes that fill and scale them. NaN means missing."""

import numpy as np

from libc.math cimport sqrt


def moments(const double[:, :] X not None, const double[:] weights not None):
    """The weighted mean and variance of each column's known values. Both are 0 where there is none.

    Measured from the heaviest row, a constant column is exactly 0 and one pass suffices however far the origin is.
    """
    cdef Py_ssize_t n = X.shape[0], d = X.shape[1], heaviest = 0, i, j
    if weights.shape[0] != n or n == 0:
        raise ValueError("There must be one weight for each row, and at least one row.")
    result = np.zeros((2, d))
    cdef double[:, ::1] sums = result
    cdef double total = 0, w, deviation
    with nogil:
        for i in range(n):
            total += weights[i]
            if weights[i] > weights[heaviest]:
                heaviest = i
        for i in range(n):
            w = weights[i] / total
            for j in range(d):
                deviation = X[i, j] - X[heaviest, j]
                sums[0, j] += w * deviation
                sums[1, j] += w * deviation * deviation
        for j in range(d):
            if sums[0, j] == sums[0, j]:
                sums[1, j] -= sums[0, j] * sums[0, j]
                sums[0, j] += X[heaviest, j]
            else:
                known_moments(X, j, weights, &sums[0, j], &sums[1, j])
    return result[0], result[1]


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
