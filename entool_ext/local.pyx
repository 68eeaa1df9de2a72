"""Predictions from lists of neighbours: weighted means and local linear fits, for several k in one pass."""

import numpy as np

from libc.math cimport INFINITY, NAN, sqrt
from libc.stdint cimport int64_t
from scipy.linalg.cython_blas cimport dgemm

cdef enum:
    UNIFORM, BIWEIGHT, INVERSE

cdef double NEAREST_RATIO = 1e-3  # a neighbour at distance 0 counts much, but not infinitely
cdef double LEAST_SHARE = 1e-9  # all still count, alike, if all are as far as the bandwidth
cdef double TIED = 1 + 1e-9  # scaling leaves equal distances this far apart


cdef struct Neighbours:
    int64_t* rows
    double* distances
    Py_ssize_t k
    double* shares  # [k], with the sum 1


cdef class Lists:
    """Each query's neighbours, nearest first, and -1 past the last. One neighbour stands for `sizes` rows, or none."""

    cdef const int64_t[:, ::1] rows
    cdef const double[:, ::1] distances
    cdef const int64_t[::1] sizes

    def __cinit__(self, rows not None, distances not None, sizes not None):
        cdef Py_ssize_t i, j
        self.rows, self.distances, self.sizes = rows, distances, sizes
        require(self.rows.shape[0] == self.distances.shape[0] and self.rows.shape[1] == self.distances.shape[1] > 0)
        for i in range(self.rows.shape[0]):
            for j in range(self.rows.shape[1]):
                if not -1 <= self.rows[i, j] < self.sizes.shape[0]:
                    require(False)

    cdef double gather(self, Py_ssize_t query, Py_ssize_t k, bint ties, Neighbours* near) noexcept nogil:
        """The nearest k rows and any tied with them. Returns the next one's distance, or NaN if the list ends first."""
        cdef Py_ssize_t j, count = 0
        cdef int64_t row
        cdef double distance, reach = 0
        near.k = 0
        for j in range(self.rows.shape[1]):
            row, distance = self.rows[query, j], self.distances[query, j]
            if row < 0:
                return INFINITY
            if self.sizes[row] <= 0:
                continue
            if count < k:
                reach = TIED * distance
            elif not ties or distance > reach:
                return distance
            count += self.sizes[row]
            near.rows[near.k], near.distances[near.k] = row, distance
            near.k += 1
        return NAN


cdef require(bint condition):
    if not condition:
        raise ValueError("The arrays of this neighbour model do not fit together.")


cdef object make_room(Neighbours* near, Lists lists):
    """Returns the owners of the memory."""
    cdef int64_t[::1] rows = np.empty(lists.rows.shape[1], dtype=np.int64)
    cdef double[:, ::1] numbers = np.empty((2, lists.rows.shape[1]))
    near.rows, near.distances, near.shares = &rows[0], &numbers[0, 0], &numbers[1, 0]
    return rows, numbers


def end_early(rows, distances, sizes, Py_ssize_t k):
    """Which lists end before they show the first row that is farther than row k."""
    cdef Lists lists = Lists(rows, distances, sizes)
    cdef Neighbours near
    cdef Py_ssize_t query
    room = make_room(&near, lists)
    result = np.empty(lists.rows.shape[0])
    cdef double[::1] bandwidths = result
    with nogil:
        for query in range(lists.rows.shape[0]):
            bandwidths[query] = lists.gather(query, k, True, &near)
    return np.isnan(result)


cdef void share_out(Neighbours* near, double bandwidth, int weighting, const double* weights) noexcept nogil:
    cdef Py_ssize_t j
    cdef double u, share, total = 0
    cdef double gain = 1 / bandwidth if bandwidth > 0 else 0
    for j in range(near.k):
        u = min(near.distances[j] * gain, 1.0)
        if weighting == BIWEIGHT:
            share = (1 - u * u) * (1 - u * u)
        elif weighting == INVERSE:
            share = (1 - u) / (u + NEAREST_RATIO)
        else:
            share = 1
        near.shares[j] = max(share, LEAST_SHARE) * weights[near.rows[j]]
        total += near.shares[j]
    total = 1 / total
    for j in range(near.k):
        near.shares[j] *= total


cdef void average(
    const Neighbours* near, const double* shares, const double* values, Py_ssize_t width, double* mean
) noexcept nogil:
    """Of the neighbours' rows of `values`. Counting from the first keeps a constant exact."""
    cdef Py_ssize_t j, c
    cdef double first, total
    for c in range(width):
        if near.k == 0:
            mean[c] = NAN
            continue
        first, total = values[near.rows[0] * width + c], 0
        for j in range(1, near.k):
            total += shares[j] * (values[near.rows[j] * width + c] - first)
        mean[c] = first + total


def means(
    rows, distances, sizes, const double[:, ::1] y not None, const double[::1] weights not None,
    const int64_t[::1] counts not None, int weighting, bint ties,
):
    """(queries, counts, outputs) weighted means of y. NaN for a query without neighbours."""
    cdef Lists lists = Lists(rows, distances, sizes)
    require(lists.sizes.shape[0] == y.shape[0] == weights.shape[0] > 0 and y.shape[1] > 0)
    result = np.empty((lists.rows.shape[0], counts.shape[0], y.shape[1]))
    cdef double[:, :, ::1] outputs = result
    cdef Neighbours near
    cdef Py_ssize_t query, at
    room = make_room(&near, lists)
    with nogil:
        for query in range(lists.rows.shape[0]):
            for at in range(counts.shape[0]):
                share_out(&near, lists.gather(query, counts[at], ties, &near), weighting, &weights[0])
                average(&near, near.shares, &y[0, 0], y.shape[1], &outputs[query, at, 0])
    return result


cdef struct Plane:
    int k, dim, size  # size = min(k, dim): the smaller of B'B and B B' is factorized
    double scale
    double* design  # B, [k][dim]: root(share) (point - center)
    double* offset  # query - center
    double* roots
    double* gram  # [size][size]
    double* factor  # [size][size]
    double* right
    double* solution


cdef inline double dot(const double* a, const double* b, Py_ssize_t count) noexcept nogil:
    cdef double s0 = 0, s1 = 0, s2 = 0, s3 = 0
    cdef Py_ssize_t i = 0
    while i + 4 <= count:
        s0, s1, s2, s3 = s0 + a[i] * b[i], s1 + a[i + 1] * b[i + 1], s2 + a[i + 2] * b[i + 2], s3 + a[i + 3] * b[i + 3]
        i += 4
    while i < count:
        s0 += a[i] * b[i]
        i += 1
    return (s0 + s2) + (s1 + s3)


cdef void set_up(Plane* p, const Neighbours* near, const double* points, const double* query) noexcept nogil:
    cdef Py_ssize_t j, c, dim = p.dim
    cdef double one = 1, zero = 0, root
    cdef const double* point
    p.k, p.size = near.k, min(near.k, dim)
    average(near, near.shares, points, dim, p.offset)
    for j in range(p.k):
        root = p.roots[j] = sqrt(near.shares[j])
        point = points + near.rows[j] * dim
        for c in range(dim):
            p.design[j * dim + c] = root * (point[c] - p.offset[c])
    for c in range(dim):
        p.offset[c] = query[c] - p.offset[c]
    if p.k >= dim:
        dgemm("N", "T", &p.dim, &p.dim, &p.k, &one, p.design, &p.dim, p.design, &p.dim, &zero, p.gram, &p.size)
    else:
        dgemm("T", "N", &p.k, &p.k, &p.dim, &one, p.design, &p.dim, p.design, &p.dim, &zero, p.gram, &p.size)
    p.scale = dot(p.offset, p.offset, dim)
    for j in range(p.size):
        p.scale += p.gram[j * p.size + j]
        p.right[j] = p.offset[j] if p.k >= dim else dot(p.design + j * dim, p.offset, dim)


cdef bint solve(Plane* p, double ridge) noexcept nogil:
    """(gram + ridge I) solution = right, by Cholesky. The factor's diagonal holds reciprocals."""
    cdef Py_ssize_t i, j, n = p.size
    cdef double pivot
    cdef double* L = p.factor
    for j in range(n):
        pivot = p.gram[j * n + j] + ridge - dot(L + j * n, L + j * n, j)
        if not 0 < pivot < INFINITY:
            return False
        pivot = L[j * n + j] = 1 / sqrt(pivot)
        p.solution[j] = (p.right[j] - dot(L + j * n, p.solution, j)) * pivot
        for i in range(j + 1, n):
            L[i * n + j] = (p.gram[j * n + i] - dot(L + i * n, L + j * n, j)) * pivot
    for j in range(n - 1, -1, -1):
        pivot = p.solution[j] = p.solution[j] * L[j * n + j]
        for i in range(j):
            p.solution[i] -= L[j * n + i] * pivot
    return True


cdef const double* tilted_shares(Plane* p, const Neighbours* near, double penalty, double* tilted) noexcept nogil:
    """The fit's value is a mean of y too, with the shares s + root(s) B (B'B + ridge I)^-1 offset."""
    cdef Py_ssize_t j
    if not solve(p, penalty * p.scale):
        return near.shares
    for j in range(p.k):
        tilted[j] = dot(p.design + j * p.dim, p.solution, p.dim) if p.k >= p.dim else p.solution[j]
        tilted[j] = near.shares[j] + p.roots[j] * tilted[j]
    return tilted


def planes(
    rows, distances, sizes, const double[:, ::1] y not None, const double[::1] weights not None,
    const int64_t[::1] counts not None, int weighting, bint ties,
    const double[:, ::1] points not None, const double[:, ::1] queries not None, const double[::1] penalties not None,
):
    """(queries, counts, penalties, outputs) values of weighted ridge regressions on the neighbours.

    A penalty is relative to the neighbours' mean squared distance from the query. So the slopes fade far from the
    data, and no value is more than std(y) / (2 root(penalty)) from the neighbours' mean.
    """
    cdef Lists lists = Lists(rows, distances, sizes)
    require(lists.sizes.shape[0] == y.shape[0] == weights.shape[0] > 0 and y.shape[1] > 0)
    cdef Py_ssize_t most = lists.rows.shape[1], dim = points.shape[1], size = min(most, dim), query, at, step
    require(points.shape[0] == y.shape[0] and queries.shape[0] == lists.rows.shape[0] and queries.shape[1] == dim > 0)
    require(most * dim < 2**31)
    result = np.empty((lists.rows.shape[0], counts.shape[0], penalties.shape[0], y.shape[1]))
    cdef double[:, :, :, ::1] outputs = result
    cdef double[::1] work = np.empty(most * dim + dim + 4 * most + 2 * size * size)
    cdef Neighbours near
    cdef Plane p
    cdef const double* shares
    cdef double* tilted = &work[0]
    room = make_room(&near, lists)
    p.roots, p.right, p.solution = tilted + most, tilted + 2 * most, tilted + 3 * most
    p.dim, p.offset, p.design = dim, tilted + 4 * most, tilted + 4 * most + dim
    p.gram = p.design + most * dim
    p.factor = p.gram + size * size
    with nogil:
        for query in range(lists.rows.shape[0]):
            for at in range(counts.shape[0]):
                share_out(&near, lists.gather(query, counts[at], ties, &near), weighting, &weights[0])
                if near.k > 1:
                    set_up(&p, &near, &points[0, 0], &queries[query, 0])
                for step in range(penalties.shape[0]):
                    shares = tilted_shares(&p, &near, penalties[step], tilted) if near.k > 1 else near.shares
                    average(&near, shares, &y[0, 0], y.shape[1], &outputs[query, at, step, 0])
    return result
