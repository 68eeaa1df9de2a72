"""Harrell's concordant pairs in n log n, with Fenwick's tree of partial sums over the ranks of the risks."""

from libc.stdint cimport int64_t

import numpy as np


cdef inline double sum_below(const double* tree, Py_ssize_t rank) noexcept nogil:
    cdef double total = 0
    while rank > 0:
        total += tree[rank]
        rank &= rank - 1
    return total


cdef inline void add_at(double* tree, Py_ssize_t size, Py_ssize_t rank, double weight) noexcept nogil:
    rank += 1
    while rank <= size:
        tree[rank] += weight
        rank += rank & -rank


def pairs(
    const int64_t[::1] ranks not None,
    const int64_t[::1] tiers not None,
    const unsigned char[::1] events not None,
    const double[:, ::1] weights not None,
):
    """For each of the (weightings, rows): the weight of the concordant pairs, and that of the comparable ones.

    The rows come longest survivor first. An event is compared with all rows before its own run of equal `tiers`, and is
    concordant with those of a lower rank. Equal ranks count half.
    """
    cdef Py_ssize_t n = ranks.shape[0], at, i, first
    if not n == tiers.shape[0] == events.shape[0] == weights.shape[1]:
        raise ValueError("ranks, tiers, events and weights need the same rows.")
    for i in range(n):
        if not 0 <= ranks[i] < n:
            raise ValueError(f"{ranks[i]} is no rank of {n} rows.")
    result = np.zeros((2, weights.shape[0]))
    cdef double[:, ::1] sums = result
    cdef double[::1] tree = np.empty(n + 1)
    cdef double entered, lower
    with nogil:
        for at in range(weights.shape[0]):
            tree[:] = 0
            entered = 0
            first = 0
            for i in range(n):
                while tiers[first] != tiers[i]:
                    add_at(&tree[0], n, ranks[first], weights[at, first])
                    entered += weights[at, first]
                    first += 1
                if events[i]:
                    lower = (sum_below(&tree[0], ranks[i]) + sum_below(&tree[0], ranks[i] + 1)) / 2
                    sums[0, at] += weights[at, i] * lower
                    sums[1, at] += weights[at, i] * entered
    return result
