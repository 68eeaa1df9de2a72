"""Growing trees from random splits: deep ones to average, and oblivious ones by boosting. See simd/random_splits.h."""

from libc.stdint cimport INT32_MAX, int32_t, uint64_t

import numpy as np

include "dispatch.pxi"

cdef extern from "random_splits.h" nogil:
    enum: BLOCK, MOST_CHANNELS, MOST_OBLIVIOUS_DEPTH
    ctypedef struct split_search:
        Py_ssize_t n_rows, n_blocks, n_outputs, n_training, blocks_tried, n_drawn
        const float* blocks
        const int32_t* columns
        const float* chances
        const float* targets
        const float* weights
        const int32_t* rows
        uint64_t random
        int32_t* order
        int32_t* spare
        float* channels
    ctypedef struct deep_trees:
        int32_t n_splits, n_leaves
        int32_t* splits
        float* thresholds
        double* means
        double* masses
    ctypedef struct oblivious_trees:
        Py_ssize_t n_trees, n_outputs
        int depth
        int32_t* columns
        float* thresholds
        float* values
    ctypedef struct booster:
        int loss
        float rate, penalty, split_penalty
        const float* inputs
        const float* cuts
        Py_ssize_t n_cuts
        const float* ranked
        Py_ssize_t n_ranks
        float* scores
        float* pulls
        int32_t* leaves
    int32_t grow_deep_tree "ET_PICK(grow_deep_tree)"(
        split_search* search, Py_ssize_t least_split, int sharp, deep_trees* trees)
    void boost_oblivious_trees "ET_PICK(boost_oblivious_trees)"(
        split_search* search, booster* state, oblivious_trees* trees)
    void add_oblivious_trees "ET_PICK(add_oblivious_trees)"(
        const oblivious_trees* trees, Py_ssize_t n_rows, const float* inputs, double* sums)

LANES, DEEPEST = BLOCK, MOST_OBLIVIOUS_DEPTH
LOSSES = ("squared", "logistic", "poisson")  # in the header's order


cdef require(bint condition):
    if not condition:
        raise ValueError("The arrays of these trees do not fit together, or do not fit the inputs.")


cdef bint all_below(const int32_t* numbers, Py_ssize_t count, Py_ssize_t end) noexcept nogil:
    cdef int32_t least = 0, most = 0
    cdef Py_ssize_t i
    for i in range(count):
        least, most = min(least, numbers[i]), max(most, numbers[i])
    return least >= 0 and most < end


cdef class Search:
    """Some training rows, and how hard to look for their splits. One thread at a time may use it.

    `blocks` is (blocks, rows, LANES), `columns` and `chances` are (blocks, LANES), and `targets` is (outputs, rows).
    """

    cdef split_search search
    cdef object arrays  # that `search` points into

    def __cinit__(
        self,
        const float[:, :, ::1] blocks not None,
        const int32_t[:, ::1] columns not None,
        const float[:, ::1] chances not None,
        const float[:, ::1] targets not None,
        const float[::1] weights not None,
        const int32_t[::1] rows not None,
        Py_ssize_t blocks_tried,
        Py_ssize_t n_drawn,
        uint64_t seed,
    ):
        cdef Py_ssize_t n_blocks = blocks.shape[0], n = blocks.shape[1], n_training = rows.shape[0]
        require(blocks.shape[2] == columns.shape[1] == chances.shape[1] == BLOCK)
        require(0 < n_blocks == columns.shape[0] == chances.shape[0] and targets.shape[0] > 0)
        require(0 < n_training <= n == targets.shape[1] == weights.shape[0] and all_below(&rows[0], n_training, n))
        require(n < INT32_MAX and blocks_tried > 0 and 0 < n_drawn <= n_training)
        cdef int32_t[:, ::1] orders = np.empty((2, n_training), dtype=np.int32)
        cdef float[::1] channels = np.empty(MOST_CHANNELS * n, dtype=np.float32)
        self.arrays = blocks, columns, chances, targets, weights, rows, orders, channels
        self.search = split_search(
            n, n_blocks, targets.shape[0], n_training, blocks_tried, n_drawn, &blocks[0, 0, 0], &columns[0, 0],
            &chances[0, 0], &targets[0, 0], &weights[0], &rows[0], seed, &orders[0, 0], &orders[1, 0], &channels[0],
        )

    def deep_trees(self, Py_ssize_t count, Py_ssize_t least_split, int sharp):
        """Extremely randomized trees, with the masses of their leaves."""
        require(0 < count < INT32_MAX // self.search.n_training)
        cdef Py_ssize_t tree, room = count * self.search.n_training
        cdef int32_t[::1] roots = np.empty(count, dtype=np.int32)
        cdef int32_t[:, ::1] splits = np.empty((room, 3), dtype=np.int32)
        cdef float[::1] thresholds = np.empty(room, dtype=np.float32)
        cdef double[:, ::1] means = np.empty((room, self.search.n_outputs))
        cdef double[::1] masses = np.empty(room)
        cdef deep_trees trees = deep_trees(0, 0, &splits[0, 0], &thresholds[0], &means[0, 0], &masses[0])
        with nogil:
            for tree in range(count):
                roots[tree] = grow_deep_tree(&self.search, least_split, sharp, &trees)
        return {
            "roots": np.asarray(roots),
            "splits": np.asarray(splits)[: trees.n_splits].copy(),
            "thresholds": np.asarray(thresholds)[: trees.n_splits].copy(),
            "values": np.asarray(means)[: trees.n_leaves].copy(),
            "masses": np.asarray(masses)[: trees.n_leaves].copy(),
        }

    def boost(
        self,
        const float[:, ::1] inputs not None,
        const float[:, :, ::1] cuts not None,
        const float[:, ::1] ranked not None,
        float[:, ::1] scores not None,
        str loss,
        Py_ssize_t count,
        int depth,
        float rate,
        float penalty,
        float split_penalty,
    ):
        """The columns, thresholds and values of `count` more oblivious trees, which are also added to `scores`.

        `inputs` is (columns, rows), `cuts` is (blocks, any, LANES). Rows that do not train must have the weight 0.
        `ranked` is (columns, any): sorted inputs among which the best threshold is sought, if it holds any.
        """
        cdef Py_ssize_t n = self.search.n_rows, n_outputs = self.search.n_outputs
        require(inputs.shape[1] == scores.shape[1] == n and scores.shape[0] == n_outputs)
        require(all_below(self.search.columns, self.search.n_blocks * BLOCK, inputs.shape[0]))
        require(cuts.shape[0] == self.search.n_blocks and cuts.shape[1] > 0 and cuts.shape[2] == BLOCK)
        require(ranked.shape[0] == inputs.shape[0])
        require(count > 0 and 0 < depth <= MOST_OBLIVIOUS_DEPTH and penalty > 0 and split_penalty > 0)
        cdef float[::1] pulls = np.empty(n_outputs * (3 * n + BLOCK), dtype=np.float32)
        cdef int32_t[::1] leaves = np.empty(n, dtype=np.int32)
        cdef int32_t[:, ::1] columns = np.empty((count, depth), dtype=np.int32)
        cdef float[:, ::1] thresholds = np.empty((count, depth), dtype=np.float32)
        cdef float[:, :, ::1] values = np.empty((count, n_outputs, 1 << depth), dtype=np.float32)
        cdef oblivious_trees trees = oblivious_trees(
            count, n_outputs, depth, &columns[0, 0], &thresholds[0, 0], &values[0, 0, 0]
        )
        cdef booster state = booster(
            LOSSES.index(loss), rate, penalty, split_penalty, &inputs[0, 0], &cuts[0, 0, 0], cuts.shape[1],
            NULL, ranked.shape[1], &scores[0, 0], &pulls[0], &leaves[0],
        )
        with nogil:
            if state.n_ranks:
                state.ranked = &ranked[0, 0]
            boost_oblivious_trees(&self.search, &state, &trees)
        return np.asarray(columns), np.asarray(thresholds), np.asarray(values)


def oblivious_sum(
    const int32_t[:, ::1] columns not None,
    const float[:, ::1] thresholds not None,
    const float[:, :, ::1] values not None,
    const float[:, ::1] inputs not None,
):
    """The (outputs, rows) sums of oblivious trees, for inputs that are (columns, rows)."""
    cdef Py_ssize_t n_trees = columns.shape[0], depth = columns.shape[1]
    require(0 < n_trees == thresholds.shape[0] == values.shape[0] and values.shape[1] > 0)
    require(0 < depth == thresholds.shape[1] <= MOST_OBLIVIOUS_DEPTH and values.shape[2] == 1 << depth)
    require(all_below(&columns[0, 0], n_trees * depth, inputs.shape[0]))
    cdef oblivious_trees trees = oblivious_trees(
        n_trees, values.shape[1], depth, <int32_t*>&columns[0, 0], <float*>&thresholds[0, 0], <float*>&values[0, 0, 0]
    )
    result = np.zeros((values.shape[1], inputs.shape[1]))
    cdef double[:, ::1] sums = result
    if inputs.shape[1]:
        with nogil:
            add_oblivious_trees(&trees, inputs.shape[1], &inputs[0, 0], &sums[0, 0])
    return result
