"""The terms of a trained `mars` or `polynomial`: bounded products of bounded linear factors."""

import numpy as np


cdef inline double between(double value, double low, double high) noexcept nogil:
    value = low if value < low else value
    return high if value > high else value


def term_values(
    const double[:, :] X not None,
    const Py_ssize_t[::1] columns not None,
    const double[::1] knots not None,
    const double[::1] gains not None,
    const double[::1] floors not None,
    const double[::1] ceilings not None,
    const Py_ssize_t[:, :] factors not None,
    const double[:, ::1] reach not None,
):
    """(rows, terms). The arguments are the entries of entool.learners.additive.terms.TermsState."""
    cdef Py_ssize_t n = X.shape[0], count = columns.shape[0], degree = factors.shape[0], terms = factors.shape[1]
    cdef Py_ssize_t i, f, t
    cdef bint sound = count == knots.shape[0] == gains.shape[0] == floors.shape[0] == ceilings.shape[0]
    for f in range(count):
        sound &= 0 <= columns[f] < X.shape[1]
    for f in range(degree):
        for t in range(terms):
            sound &= 0 <= factors[f, t] < count
    if not sound or reach.shape[0] != 2 or reach.shape[1] != terms:
        raise ValueError("The terms, their factors and the inputs do not match.")
    result = np.empty((n, terms))
    cdef double[:, ::1] values = result
    cdef double[::1] factor = np.empty(count)
    cdef double product
    with nogil:
        for i in range(n):
            for f in range(count):
                factor[f] = between((X[i, columns[f]] - knots[f]) * gains[f], floors[f], ceilings[f])
            for t in range(terms):
                product = 1
                for f in range(degree):
                    product *= factor[factors[f, t]]
                values[i, t] = between(product, reach[0, t], reach[1, t])
    return result
