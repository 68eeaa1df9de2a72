"""Predictions from lists of neighbours: weighted means and local linear fits, for several k in one pass."""

import numpy as np

from libc.math cimport INFINITY, NAN, sqrt
from libc.stdint cimport int64_t
from scipy.linalg.cython_blas cimport dgemm

cdef enum:
    UNIFORM, BIWEIGHT, INVERSE

cdef double NEAREST_RATIO = 1e-3  # a neighbour at distance 0 counts much, but not infinitely
cdef double LEAST_SHARE = 1e-9  # all still count, alike, if all are as far as the bandwidth


cdef struct Neighbours:
    const int64_t* rows
    const double* distances
    Py_ssize_t k
    double* shares  # [k], with the sum 1


cdef require(bint condition):
    if not condition:
        raise ValueError("The arrays of this neighbour model do not fit together.")


cdef check_lists(
    const int64_t[:, ::1] rows, const double[:, ::1] distances, const double[:, ::1] y, const double[::1] weights,
    const int64_t[::1] counts,
):
    cdef Py_ssize_t i, j
    require(rows.shape[0] == distances.shape[0] and rows.shape[1] == distances.shape[1] > 0)
    require(y.shape[0] == weights.shape[0] > 0 and y.shape[1] > 0)
    for i in range(counts.shape[0]):
        require(0 < counts[i] < rows.shape[1])
    for i in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            if not -1 <= rows[i, j] < y.shape[0]:
                require(False)


cdef void share_out(Neighbours* near, Py_ssize_t k, int weighting, const double* weights) noexcept nogil:
    """Among the first k, or all if there are fewer. The distance to the next one is the bandwidth."""
    cdef Py_ssize_t j
    cdef double bandwidth = near.distances[k], u, share, total = 0
    cdef double gain = 1 / bandwidth if bandwidth > 0 else 0
    near.k = 0
    while near.k < k and near.rows[near.k] >= 0:
        near.k += 1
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
    const int64_t[:, ::1] rows not None, const double[:, ::1] distances not None, const double[:, ::1] y not None,
    const double[::1] weights not None, const int64_t[::1] counts not None, int weighting,
):
    """(queries, counts, outputs) weighted means of y. NaN for a query without neighbours."""
    check_lists(rows, distances, y, weights, counts)
    result = np.empty((rows.shape[0], counts.shape[0], y.shape[1]))
    cdef double[:, :, ::1] outputs = result
    cdef double[::1] shares = np.empty(rows.shape[1])
    cdef Neighbours near
    cdef Py_ssize_t query, at
    near.shares = &shares[0]
    with nogil:
        for query in range(rows.shape[0]):
            near.rows, near.distances = &rows[query, 0], &distances[query, 0]
            for at in range(counts.shape[0]):
                share_out(&near, counts[at], weighting, &weights[0])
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
    const int64_t[:, ::1] rows not None, const double[:, ::1] distances not None, const double[:, ::1] y not None,
    const double[::1] weights not None, const int64_t[::1] counts not None, int weighting,
    const double[:, ::1] points not None, const double[:, ::1] queries not None, const double[::1] penalties not None,
):
    """(queries, counts, penalties, outputs) values of weighted ridge regressions on the neighbours.

    A penalty is relative to the neighbours' mean squared distance from the query. So the slopes fade far from the
    data, and no value is more than std(y) / (2 root(penalty)) from the neighbours' mean.
    """
    check_lists(rows, distances, y, weights, counts)
    cdef Py_ssize_t most = rows.shape[1], dim = points.shape[1], size = min(most, dim), query, at, step
    require(points.shape[0] == y.shape[0] and queries.shape[0] == rows.shape[0] and queries.shape[1] == dim > 0)
    require(most * dim < 2**31)
    result = np.empty((rows.shape[0], counts.shape[0], penalties.shape[0], y.shape[1]))
    cdef double[:, :, :, ::1] outputs = result
    cdef double[::1] room = np.empty(most * dim + dim + 5 * most + 2 * size * size)
    cdef Neighbours near
    cdef Plane p
    cdef const double* shares
    cdef double* tilted = &room[0]
    near.shares, p.roots, p.right, p.solution = tilted + most, tilted + 2 * most, tilted + 3 * most, tilted + 4 * most
    p.dim, p.offset, p.design = dim, tilted + 5 * most, tilted + 5 * most + dim
    p.gram = p.design + most * dim
    p.factor = p.gram + size * size
    with nogil:
        for query in range(rows.shape[0]):
            near.rows, near.distances = &rows[query, 0], &distances[query, 0]
            for at in range(counts.shape[0]):
                share_out(&near, counts[at], weighting, &weights[0])
                if near.k > 1:
                    set_up(&p, &near, &points[0, 0], &queries[query, 0])
                for step in range(penalties.shape[0]):
                    shares = tilted_shares(&p, &near, penalties[step], tilted) if near.k > 1 else near.shares
                    average(&near, shares, &y[0, 0], y.shape[1], &outputs[query, at, step, 0])
    return result
