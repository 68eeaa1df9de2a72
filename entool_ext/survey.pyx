"""One look at every column of the training data, which picks the few that need a closer one. NaN means missing."""

import numpy as np

from libc.math cimport INFINITY, sqrt

cdef enum:
    BINS = 16


def extent(const double[:, :] X not None):
    """(5, columns): the least and the largest known value, their mean and standard deviation, and their count."""
    cdef Py_ssize_t n = X.shape[0], d = X.shape[1], i, j
    result = np.zeros((6, d))
    cdef double[:, ::1] s = result  # the last row is the origin, a known value, from which the sums keep their digits
    with nogil:
        for j in range(d):
            s[0, j], s[1, j] = INFINITY, -INFINITY
            for i in range(n):
                if X[i, j] == X[i, j]:
                    s[5, j] = X[i, j]
                    break
        if d and X.strides[1] == sizeof(double):
            for i in range(n):
                add_row(&X[i, 0], d, &s[0, 0], &s[1, 0], &s[2, 0], &s[3, 0], &s[4, 0], &s[5, 0])
        else:
            for j in range(d):
                for i in range(n):
                    add_row(&X[i, j], 1, &s[0, j], &s[1, j], &s[2, j], &s[3, j], &s[4, j], &s[5, j])
        for j in range(d):
            s[2, j] /= max(s[4, j], 1.0)
            s[3, j] = sqrt(max(s[3, j] / max(s[4, j], 1.0) - s[2, j] * s[2, j], 0.0))
            s[2, j] += s[5, j]
    return result[:5]


cdef extern from *:
    """
    /* In C for __restrict, without which the compiler keeps this loop scalar. */
    static inline void add_row(const double *row, Py_ssize_t count, double *__restrict low, double *__restrict high,
                               double *__restrict sums, double *__restrict squares, double *__restrict known,
                               const double *origin) {
        for (Py_ssize_t j = 0; j < count; j++) {
            const double x = row[j], shifted = x - origin[j], deviation = x == x ? shifted : 0, one = x == x ? 1 : 0;
            low[j] = x < low[j] ? x : low[j];
            high[j] = x > high[j] ? x : high[j];
            sums[j] += deviation, squares[j] += deviation * deviation, known[j] += one;
        }
    }
    """
    void add_row(const double*, Py_ssize_t, double*, double*, double*, double*, double*, const double*) nogil


cdef inline bint has_gap(unsigned occupied) noexcept nogil:
    """Five empty bins in a row, which every gap of 3/8 of the range has."""
    cdef unsigned empty = ~occupied & ((1 << BINS) - 1)
    return (empty & empty >> 1 & empty >> 2 & empty >> 3 & empty >> 4) != 0


def gapped(const double[:, :] X not None, const double[:] low not None, const double[:] high not None):
    """Which columns have a value between their extremes, and a long empty stretch. Most show in a few rows that not."""
    cdef Py_ssize_t i, j
    if not low.shape[0] == high.shape[0] == X.shape[1]:
        raise ValueError("The extremes do not match the columns.")
    result = np.zeros(X.shape[1], dtype=np.uint8)
    cdef unsigned char[::1] found = result
    cdef unsigned occupied
    cdef double gain, place
    with nogil:
        for j in range(X.shape[1]):
            occupied, gain = 1 | 1 << (BINS - 1), BINS / (high[j] - low[j])
            for i in range(X.shape[0]):
                place = (X[i, j] - low[j]) * gain
                if low[j] < X[i, j] < high[j] and place < BINS:
                    occupied |= 1u << <int> place
                    found[j] = has_gap(occupied)
                    if not found[j]:
                        break
    return result.view(bool)
