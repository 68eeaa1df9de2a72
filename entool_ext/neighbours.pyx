"""Searches in a tree from kdtree.pyx. Each method answers the chosen queries, and writes to their rows of the results."""

from libc.stdint cimport int64_t

include "dispatch.pxi"

cdef extern from "neighbours.h" nogil:
    enum: LEAF, FAN, HAMMING, MOST_LEVELS

    ctypedef struct Tree:
        Py_ssize_t count, dim
        int norm, levels
        const double* leaves
        const int64_t* rows
        const int64_t* stamps
        const double* boxes
        const int64_t* first_rows
        Py_ssize_t first_node[MOST_LEVELS]
        Py_ssize_t children[MOST_LEVELS]

    ctypedef struct Queries:
        Py_ssize_t count
        const int64_t* chosen
        const double* points
        const int64_t* windows

    void find_leaves "ET_PICK(find_leaves)"(const Tree*, const Queries*, int64_t*)
    int find_nearest "ET_PICK(find_nearest)"(const Tree*, const Queries*, Py_ssize_t, int64_t*, double*)
    void count_within "ET_PICK(count_within)"(const Tree*, const Queries*, const double*, Py_ssize_t, int64_t*)
    int list_within "ET_PICK(list_within)"(const Tree*, const Queries*, const double*, const int64_t*, int64_t*, double*)


cdef require(bint condition):
    if not condition:
        raise ValueError("The arrays of this neighbour search do not fit together.")


cdef class Search:
    """A tree and some queries. Query i leaves out the points with stamps from windows[i, 0] to windows[i, 1]."""

    cdef Tree tree
    cdef Queries queries
    cdef Py_ssize_t n_queries
    cdef tuple borrowed

    def __cinit__(
        self, const double[:, :, ::1] leaves not None, const double[:, :, ::1] boxes not None,
        const int64_t[:, ::1] first_rows not None, const int64_t[::1] rows not None, const int64_t[::1] stamps not None,
        int norm, const double[:, ::1] queries not None, const int64_t[:, ::1] windows,
    ):
        cdef Py_ssize_t count = rows.shape[0], dim = leaves.shape[1], n_nodes = 0
        cdef Py_ssize_t children = (count + LEAF - 1) // LEAF
        require(count > 0 and dim > 0 and 0 <= norm <= HAMMING)
        require(leaves.shape[0] == children and leaves.shape[2] == LEAF and stamps.shape[0] == count)
        while self.tree.levels == 0 or children > 1:
            self.tree.first_node[self.tree.levels], self.tree.children[self.tree.levels] = n_nodes, children
            children = (children + FAN - 1) // FAN
            n_nodes += children
            self.tree.levels += 1
        require(boxes.shape[0] == n_nodes and boxes.shape[1] == dim and boxes.shape[2] == 2 * FAN)
        require(first_rows.shape[0] == n_nodes and first_rows.shape[1] == FAN and queries.shape[1] == dim)
        require(windows is None or (windows.shape[0] == queries.shape[0] and windows.shape[1] == 2))
        self.tree.count, self.tree.dim, self.tree.norm = count, dim, norm
        self.tree.leaves, self.tree.boxes, self.tree.first_rows = &leaves[0, 0, 0], &boxes[0, 0, 0], &first_rows[0, 0]
        self.tree.rows, self.tree.stamps = &rows[0], &stamps[0]
        self.n_queries = queries.shape[0]
        if self.n_queries:
            self.queries.points = &queries[0, 0]
            self.queries.windows = NULL if windows is None else &windows[0, 0]
        self.borrowed = (leaves, boxes, first_rows, rows, stamps, queries, windows)

    cdef Queries choose(self, const int64_t[::1] chosen) except *:
        cdef Queries queries = self.queries
        cdef Py_ssize_t at
        require(chosen is not None and chosen.shape[0] > 0)
        for at in range(chosen.shape[0]):
            require(0 <= chosen[at] < self.n_queries)
        queries.count, queries.chosen = chosen.shape[0], &chosen[0]
        return queries

    def home_leaves(self, const int64_t[::1] chosen, int64_t[::1] leaves not None):
        """A leaf near each query."""
        cdef Queries queries = self.choose(chosen)
        require(leaves.shape[0] == self.n_queries)
        with nogil:
            find_leaves(&self.tree, &queries, &leaves[0])

    def nearest(self, const int64_t[::1] chosen, int64_t[:, ::1] rows not None, double[:, ::1] distances not None):
        """As many as the results have columns; -1 and infinity where there are too few."""
        cdef Queries queries = self.choose(chosen)
        cdef int status
        require(rows.shape[0] == distances.shape[0] == self.n_queries and rows.shape[1] == distances.shape[1] > 0)
        with nogil:
            status = find_nearest(&self.tree, &queries, rows.shape[1], &rows[0, 0], &distances[0, 0])
        if status:
            raise MemoryError

    def count(self, const int64_t[::1] chosen, const double[:, ::1] radii not None, int64_t[:, ::1] counts not None):
        """The number of points within each of a query's ascending radii."""
        cdef Queries queries = self.choose(chosen)
        require(radii.shape[0] == counts.shape[0] == self.n_queries and radii.shape[1] == counts.shape[1] > 0)
        with nogil:
            count_within(&self.tree, &queries, &radii[0, 0], radii.shape[1], &counts[0, 0])

    def within(
        self, const int64_t[::1] chosen, const double[::1] radii not None, const int64_t[::1] starts not None,
        int64_t[::1] rows not None, double[::1] distances not None,
    ):
        """The points within its radius, nearest first, from starts[i] to starts[i + 1] for query i."""
        cdef Queries queries = self.choose(chosen)
        cdef Py_ssize_t at
        cdef int status
        require(radii.shape[0] == starts.shape[0] - 1 == self.n_queries and rows.shape[0] == distances.shape[0])
        for at in range(queries.count):
            require(0 <= starts[chosen[at]] <= starts[chosen[at] + 1] <= rows.shape[0])
        if rows.shape[0] == 0:
            return
        with nogil:
            status = list_within(&self.tree, &queries, &radii[0], &starts[0], &rows[0], &distances[0])
        if status:
            raise MemoryError
