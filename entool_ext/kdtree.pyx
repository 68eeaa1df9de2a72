"""Lays out a k-d tree without pointers.

The points are ordered by repeated splits, always at a power of two. Each run of LEAF points is then a leaf, each run of
FAN leaves a node, each run of FAN nodes a node of the next level, and so on. A node stores its children's boxes side by
side, and a leaf its points, so that one vector operation serves several. simd/neighbours.h has the layout.
"""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport INT64_MAX, int64_t, uint64_t

cdef extern from "neighbours.h":
    enum: LEAF, FAN

cdef enum:
    SAMPLE = 32


cdef struct Splitter:
    const double* points
    Py_ssize_t dim
    double* sums  # [2][dim]
    uint64_t random


cdef Py_ssize_t widest_column(Splitter* s, const int64_t* rows, Py_ssize_t count, Py_ssize_t step) noexcept nogil:
    """By the variance of every step-th row; -1 if those rows are all alike."""
    cdef Py_ssize_t j, widest = -1, at = step, used = 1
    cdef const double* first = s.points + rows[0] * s.dim
    cdef const double* point
    cdef double* sums = s.sums
    cdef double* squares = s.sums + s.dim
    cdef double gap, spread, most = 0
    for j in range(2 * s.dim):
        sums[j] = 0
    while at < count:
        point = s.points + rows[at] * s.dim
        for j in range(s.dim):
            gap = point[j] - first[j]
            sums[j] += gap
            squares[j] += gap * gap
        at += step
        used += 1
    for j in range(s.dim):
        spread = squares[j] * used - sums[j] * sums[j]
        if spread > most:
            widest, most = j, spread
    return widest


cdef void select(Splitter* s, double* keys, int64_t* rows, Py_ssize_t count, Py_ssize_t cut) noexcept nogil:
    """Quickselect by (key, row), so that equal points end up in the order of their rows. The loop has no branch."""
    cdef Py_ssize_t low = 0, high = count - 1, at, front
    cdef double pivot, key
    cdef int64_t pivot_row, row
    while low < cut <= high:
        s.random = s.random * 6364136223846793005ULL + 1442695040888963407ULL
        at = low + <Py_ssize_t>((s.random >> 24) % <uint64_t>(high - low + 1))
        pivot, pivot_row = keys[at], rows[at]
        keys[at], rows[at] = keys[high], rows[high]
        front = low
        for at in range(low, high):
            key, row = keys[at], rows[at]
            keys[at], rows[at] = keys[front], rows[front]
            keys[front], rows[front] = key, row
            front += <int>(key < pivot) | (<int>(not key > pivot) & <int>(row < pivot_row))
        keys[high], rows[high] = keys[front], rows[front]
        keys[front], rows[front] = pivot, pivot_row
        if front < cut:
            low = front + 1
        else:
            high = front - 1


cdef Py_ssize_t split(Splitter* s, double* keys, int64_t* rows, Py_ssize_t count, bint deep) noexcept nogil:
    cdef Py_ssize_t at, column, cut = LEAF
    if count <= LEAF:
        return count
    while 2 * cut < count:
        cut *= 2
    column = widest_column(s, rows, count, max(1, count // SAMPLE))
    if column < 0:
        column = max(0, widest_column(s, rows, count, 1))
    for at in range(count):
        keys[at] = s.points[rows[at] * s.dim + column]
    select(s, keys, rows, count, cut)
    if deep:
        split(s, keys, rows, cut, True)
        split(s, keys + cut, rows + cut, count - cut, True)
    return cut


cdef check_rows(const double[:, ::1] points, const int64_t[::1] rows):
    cdef Py_ssize_t at
    if points.shape[1] < 1 or rows.shape[0] < 1:
        raise ValueError("A tree needs at least one point and one column.")
    for at in range(rows.shape[0]):
        if not 0 <= rows[at] < points.shape[0]:
            raise ValueError("A row number is outside the points.")


def arrange(const double[:, ::1] points, int64_t[::1] rows, bint deep):
    """Split these rows in place, once or down to the leaves. Returns the position of the first cut."""
    check_rows(points, rows)
    cdef double[::1] keys = np.empty(rows.shape[0]), sums = np.empty(2 * points.shape[1])
    cdef Splitter splitter = Splitter(&points[0, 0], points.shape[1], &sums[0], 0)
    cdef Py_ssize_t cut
    with nogil:
        cut = split(&splitter, &keys[0], &rows[0], rows.shape[0], deep)
    return cut


def lay_out(const double[:, ::1] points, const int64_t[::1] rows):
    """The leaves, boxes and first rows of the tree over arranged rows."""
    check_rows(points, rows)
    cdef Py_ssize_t count = rows.shape[0], dim = points.shape[1], n_leaves = (count + LEAF - 1) // LEAF
    cdef Py_ssize_t width = (n_leaves + FAN - 1) // FAN, n_nodes = width, first = 0, leaf, node, parent, i, j
    cdef double low, high
    cdef int64_t row
    while width > 1:
        width = (width + FAN - 1) // FAN
        n_nodes += width
    arrays = np.empty((n_leaves, dim, LEAF)), np.zeros((n_nodes, dim, 2 * FAN)), np.zeros((n_nodes, FAN), np.int64)
    cdef double[:, :, ::1] leaves = arrays[0], boxes = arrays[1]
    cdef int64_t[:, ::1] first_rows = arrays[2]
    cdef Py_ssize_t children = n_leaves, used
    with nogil:
        for leaf in range(n_leaves):
            first_rows[leaf // FAN, leaf % FAN] = INT64_MAX
            for i in range(LEAF):
                row = rows[min(leaf * LEAF + i, count - 1)]  # the last leaf is padded with its last point
                first_rows[leaf // FAN, leaf % FAN] = min(row, first_rows[leaf // FAN, leaf % FAN])
                for j in range(dim):
                    leaves[leaf, j, i] = points[row, j]
            for j in range(dim):
                low, high = INFINITY, -INFINITY
                for i in range(LEAF):
                    low, high = min(low, leaves[leaf, j, i]), max(high, leaves[leaf, j, i])
                boxes[leaf // FAN, j, leaf % FAN], boxes[leaf // FAN, j, FAN + leaf % FAN] = low, high
        while children > FAN:
            width = (children + FAN - 1) // FAN
            for node in range(width):
                parent, used = first + width + node // FAN, min(<Py_ssize_t>FAN, children - node * FAN)
                row = INT64_MAX
                for i in range(used):
                    row = min(row, first_rows[first + node, i])
                first_rows[parent, node % FAN] = row
                for j in range(dim):
                    low, high = INFINITY, -INFINITY
                    for i in range(used):
                        low, high = min(low, boxes[first + node, j, i]), max(high, boxes[first + node, j, FAN + i])
                    boxes[parent, j, node % FAN], boxes[parent, j, FAN + node % FAN] = low, high
            first, children = first + width, width
    return arrays
