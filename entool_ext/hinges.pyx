"""What every candidate of `mars` would gain: a parent term times a hinge at one knot of one input.

Z is (rows, inputs), knots is (levels, inputs) and increases downwards, and bins[i, j] is the last knot of input j that
is not above Z[i, j]. Sums over each bin, cumulated, serve all knots in one pass: Friedman's fast update.

A parent has a table (FIELDS, levels * inputs). For the rising and for the falling hinge c, it holds c'r with the
residuals r, the part of c'c outside the model, and the least such part that is more than rounding; then the product
of the two hinges' outside parts.
"""

from libc.math cimport INFINITY
from libc.string cimport memset

import numpy as np

cpdef enum:
    ALIGNED = 0
    OUTSIDE = 2
    LEAST = 4
    CROSSED = 6
    FIELDS = 7


cdef class Grid:
    """The inputs and their knots, with room for sums. One thread uses it at a time."""

    cdef const double[:, ::1] Z
    cdef const double[::1] knots
    cdef Py_ssize_t[:, ::1] cells  # knots[cells[i, j]] is the knot of the bin
    cdef double[:, ::1] sums
    cdef double[:, ::1] hinged
    cdef Py_ssize_t n, d, count

    def __cinit__(self, Z, knots, bins):
        knots, bins = np.asarray(knots, dtype=float), np.asarray(bins, dtype=np.intp)
        self.Z = Z
        self.n, self.d, self.count = self.Z.shape[0], self.Z.shape[1], knots.size
        if knots.shape[1:] != (self.d,) or bins.shape != (self.n, self.d) or not bins.size:
            raise ValueError("The shapes of Z, knots and bins do not match.")
        if bins.min() < 0 or bins.max() >= len(knots):
            raise ValueError("A bin has no knot.")
        self.knots, self.cells = knots.ravel(), np.ascontiguousarray(bins * self.d + np.arange(self.d))
        self.sums, self.hinged = np.empty((self.count, 2)), np.empty((2, self.count))

    cdef check(self, const double[:, ::1] parents, double[:, :, ::1] tables, Py_ssize_t length):
        if (
            parents.shape[1] != self.n or length != self.n
            or tables.shape[0] != parents.shape[0] or tables.shape[1] != FIELDS or tables.shape[2] != self.count
        ):
            raise ValueError("The shapes of the parents, their tables and the rows do not match.")

    cdef Py_ssize_t support(self, const double* parent, Py_ssize_t* rows) noexcept nogil:
        cdef Py_ssize_t i, size = 0
        for i in range(self.n):
            rows[size] = i
            size += parent[i] != 0
        return size

    cdef void multiply(self, const double* parent, const double* v, Py_ssize_t* rows, Py_ssize_t size) noexcept nogil:
        """hinged = the sums over these rows of parent * v * hinge."""
        cdef Py_ssize_t d = self.d, at, j, c
        cdef double* sums = &self.sums[0, 0]
        cdef double* rising = &self.hinged[0, 0]
        cdef double* falling = &self.hinged[1, 0]
        cdef const double* knots = &self.knots[0]
        cdef const double* z
        cdef const Py_ssize_t* cells
        cdef double* pair
        cdef double value, moment
        memset(sums, 0, 2 * self.count * sizeof(double))
        for at in range(size):
            value, z, cells = parent[rows[at]] * v[rows[at]], &self.Z[rows[at], 0], &self.cells[rows[at], 0]
            for j in range(d):
                pair, moment = sums + 2 * cells[j], value * z[j]
                pair[0] += value
                pair[1] += moment
        for c in range(2 * (self.count - d) - 1, -1, -1):
            sums[c] += sums[c + 2 * d]
        for at in range(self.count // d):
            for j in range(d):
                c = at * d + j
                rising[c] = sums[2 * c + 1] - knots[c] * sums[2 * c]
                falling[c] = rising[c] - (sums[2 * j + 1] - knots[c] * sums[2 * j])

    def start(self, const double[:, ::1] parents, double[:, :, ::1] tables, const double[::1] residuals,
              Py_ssize_t span, double new_share):
        """Fill the tables as for an empty model. A hinge that is non-zero on fewer than `span` rows is barred."""
        self.check(parents, tables, residuals.shape[0])
        cdef Py_ssize_t[::1] rows = np.empty(self.n, dtype=np.intp)
        # From each bin upwards: sum(p²), sum(p² z), sum(p² z²) and the rows. Last, the rows right at the knot.
        cdef double[:, ::1] S = np.empty((self.count, 5))
        cdef Py_ssize_t d = self.d, p, size, at, i, j, c, side
        cdef double square, length, z, t
        cdef double[2] squares, reached
        with nogil:
            for p in range(parents.shape[0]):
                size, length = self.support(&parents[p, 0], &rows[0]), 0
                self.multiply(&parents[p, 0], &residuals[0], &rows[0], size)
                S[:, :] = 0
                for at in range(size):
                    i = rows[at]
                    square = parents[p, i] * parents[p, i]
                    length += square
                    for j in range(d):
                        c, z = self.cells[i, j], self.Z[i, j]
                        S[c, 0] += square
                        S[c, 1] += square * z
                        S[c, 2] += square * z * z
                        S[c, 3] += 1
                        S[c, 4] += z == self.knots[c]
                for c in range(self.count - d - 1, -1, -1):
                    for at in range(4):
                        S[c, at] += S[c + d, at]
                for c in range(self.count):
                    j, t = c % d, self.knots[c]
                    squares[0] = S[c, 2] - t * (2 * S[c, 1] - t * S[c, 0])
                    squares[1] = S[j, 2] - t * (2 * S[j, 1] - t * S[j, 0]) - squares[0]
                    reached[0], reached[1] = S[c, 3] - S[c, 4], size - S[c, 3]
                    tables[p, CROSSED, c] = 0
                    for side in range(2):
                        tables[p, ALIGNED + side, c] = self.hinged[side, c]
                        tables[p, OUTSIDE + side, c] = squares[side]
                        tables[p, LEAST + side, c] = new_share * (squares[side] + 1e-3 * length)
                        if reached[side] < span or (c + d < self.count and self.knots[c + d] == t):
                            tables[p, LEAST + side, c] = INFINITY

    def project(self, const double[:, ::1] parents, double[:, :, ::1] tables, const double[:, ::1] Q,
                const double[::1] amounts):
        """Update the tables after the model gained the orthonormal rows of Q, and the residuals lost amounts @ Q."""
        self.check(parents, tables, Q.shape[1])
        if amounts.shape[0] != Q.shape[0]:
            raise ValueError("There must be one amount for each row of Q.")
        cdef Py_ssize_t[::1] rows = np.empty(self.n, dtype=np.intp)
        cdef Py_ssize_t p, q, size, c, side
        cdef double amount
        with nogil:
            for p in range(parents.shape[0]):
                size = self.support(&parents[p, 0], &rows[0])
                for q in range(Q.shape[0]):
                    self.multiply(&parents[p, 0], &Q[q, 0], &rows[0], size)
                    amount = amounts[q]
                    for side in range(2):
                        for c in range(self.count):
                            tables[p, ALIGNED + side, c] -= amount * self.hinged[side, c]
                            tables[p, OUTSIDE + side, c] -= self.hinged[side, c] * self.hinged[side, c]
                    for c in range(self.count):
                        tables[p, CROSSED, c] -= self.hinged[0, c] * self.hinged[1, c]


def gains(const double[:, :, ::1] tables):
    """(parents, levels * inputs): how far each pair of hinges, or the one that is new, lowers the sum of squares."""
    if tables.shape[1] != FIELDS:
        raise ValueError("These are not tables of candidates.")
    result = np.empty((tables.shape[0], tables.shape[2]))
    cdef double[:, ::1] out = result
    cdef Py_ssize_t p, c
    cdef double inverse, first, aligned, outside, crossed
    with nogil:
        for p in range(tables.shape[0]):
            for c in range(tables.shape[2]):
                inverse = 1 / tables[p, OUTSIDE, c]
                inverse = inverse if tables[p, OUTSIDE, c] > tables[p, LEAST, c] else 0
                first, crossed = tables[p, ALIGNED, c], tables[p, CROSSED, c]
                aligned = tables[p, ALIGNED + 1, c] - first * inverse * crossed
                outside = tables[p, OUTSIDE + 1, c] - crossed * inverse * crossed
                aligned = aligned * aligned / outside
                out[p, c] = first * inverse * first + (aligned if outside > tables[p, LEAST + 1, c] else 0)
    return result
