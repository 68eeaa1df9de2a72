"""Binary trees as plain arrays: the sum of their outputs, and the shrinkage of their leaves.

A link of 0 or more is the number of a split, and a negative link is ~leaf. `roots` holds one link for each tree. A row
of `splits` is (column, link for x <= threshold, link for x > threshold). Links point to later splits, so walks end.
"""

from libc.stdint cimport int32_t

import numpy as np

cdef enum:
    WALKS = 256  # advance side by side, so that their waits for memory overlap

DAMAGED = "The arrays of these trees do not fit together, or do not fit the inputs. The model is damaged."


cdef struct Forest:
    const int32_t* splits
    const float* thresholds
    size_t n_splits, n_columns


cdef bint descend(Forest forest, Py_ssize_t count, const float** rows, int32_t* links) noexcept nogil:
    """Follows each link down to a leaf. False if a split on the way is invalid."""
    cdef int[WALKS] walking
    cdef Py_ssize_t i, walk, left = 0
    cdef size_t at
    cdef const int32_t* split
    cdef int32_t link
    for walk in range(count):
        walking[left] = walk
        left += links[walk] >= 0
    while left:
        count, left = left, 0
        for i in range(count):
            walk = walking[i]
            at = links[walk]
            if at >= forest.n_splits:
                return False
            split = forest.splits + 3 * at
            if <size_t>split[0] >= forest.n_columns:
                return False
            link = split[1 + (rows[walk][split[0]] > forest.thresholds[at])]
            if <size_t>link <= at:
                return False
            links[walk] = link
            walking[left] = walk
            left += link >= 0
    return True


cdef bint add_trees(
    Forest forest, const int32_t[::1] roots, const double[:, ::1] values, const float[:, ::1] X, double[:, ::1] sums
) noexcept nogil:
    cdef const float* rows[WALKS]
    cdef int32_t[WALKS] links
    cdef Py_ssize_t first_row = 0, first_tree, n_rows, n_trees, row, tree, k, leaf
    while first_row < X.shape[0]:
        n_rows, first_tree = min(<Py_ssize_t>WALKS, X.shape[0] - first_row), 0
        while first_tree < roots.shape[0]:
            n_trees = min(WALKS // n_rows, roots.shape[0] - first_tree)
            for tree in range(n_trees):
                for row in range(n_rows):
                    rows[tree * n_rows + row] = &X[first_row + row, 0]
                    links[tree * n_rows + row] = roots[first_tree + tree]
            if not descend(forest, n_trees * n_rows, rows, links):
                return False
            for tree in range(n_trees):
                for row in range(n_rows):
                    leaf = ~links[tree * n_rows + row]
                    if leaf >= values.shape[0]:
                        return False
                    for k in range(values.shape[1]):
                        sums[first_row + row, k] += values[leaf, k]
            first_tree += n_trees
        first_row += n_rows
    return True


def summed(
    const int32_t[::1] roots not None,
    const int32_t[:, ::1] splits not None,
    const float[::1] thresholds not None,
    const double[:, ::1] values not None,
    const float[:, ::1] X not None,
):
    """For each row of X, the sum over the trees of the values of the leaf that it reaches."""
    if splits.shape[1] != 3 or splits.shape[0] != thresholds.shape[0] or X.shape[1] == 0:
        raise ValueError(DAMAGED)
    cdef Forest forest = Forest(NULL, NULL, splits.shape[0], X.shape[1])
    if forest.n_splits:
        forest.splits, forest.thresholds = &splits[0, 0], &thresholds[0]
    result = np.zeros((X.shape[0], values.shape[1]))
    cdef double[:, ::1] sums = result
    cdef bint valid
    with nogil:
        valid = add_trees(forest, roots, values, X, sums)
    if not valid:
        raise ValueError(DAMAGED)
    return result


cdef inline Py_ssize_t node_of(int32_t link, Py_ssize_t n_splits) noexcept nogil:
    """Numbers the splits first and then the leaves."""
    return (link ^ (link >> 31)) + (n_splits & (link >> 31))  # without a branch, which could not be predicted


def shrunk(
    const int32_t[:, ::1] splits not None,
    const double[:, ::1] means not None,
    const double[::1] masses not None,
    double strength,
):
    """The leaves' values when each step down a tree counts only in part.

    value(child) = value(parent) + (mean(child) - mean(parent)) mass(parent) / (mass(parent) + strength)
    """
    cdef Py_ssize_t n_splits = splits.shape[0], n_nodes = n_splits + means.shape[0], at, side, k, child, low, high
    if splits.shape[1] != 3 or means.shape[0] != masses.shape[0]:
        raise ValueError(DAMAGED)
    cdef double[::1] mass = np.concatenate([np.empty(n_splits), masses])
    cdef double[:, ::1] mean = np.concatenate([np.empty((n_splits, means.shape[1])), means])
    withheld = np.zeros((n_nodes, means.shape[1]))  # mean - value
    cdef double[:, ::1] held = withheld
    cdef double share
    cdef bint valid = True
    with nogil:
        for at in range(n_splits - 1, -1, -1):
            low, high = node_of(splits[at, 1], n_splits), node_of(splits[at, 2], n_splits)
            if not (at < low < n_nodes and at < high < n_nodes):
                valid = False
                break
            mass[at] = mass[low] + mass[high]
            share = mass[high] / mass[at]
            for k in range(mean.shape[1]):
                mean[at, k] = mean[low, k] + share * (mean[high, k] - mean[low, k])
        for at in range(n_splits if valid else 0):
            share = strength / (mass[at] + strength)
            for side in range(1, 3):
                child = node_of(splits[at, side], n_splits)
                for k in range(mean.shape[1]):
                    held[child, k] = held[at, k] + share * (mean[child, k] - mean[at, k])
    if not valid:
        raise ValueError(DAMAGED)
    return np.asarray(means) - withheld[n_splits:]
