"""Epochs of iRPROP- for the network of bumps and sigmoids."""

import numpy as np

from libc.math cimport copysign, fabs, fmax, fmin
from libc.stdint cimport int32_t

include "dispatch.pxi"

cdef extern from "perceptron.h" nogil:
    enum:
        ROW_MULTIPLE
        MOST_LANES
        ONE_SIDED

    ctypedef struct Problem:
        const float* inputs
        const float* targets
        const float* weights
        const float* judged
        Py_ssize_t n_rows
        const int32_t* sizes
        int n_layers
        Py_ssize_t n_parameters
        int loss
        float eps

    void find_descent "ET_PICK(perceptron_descent)"(const Problem*, const float*, float*, double*, double*)

cdef struct Rule:
    double decay, growth, shrinkage, least_step, most_step, limit

ROWS_PADDED_TO = ROW_MULTIPLE


cdef inline void update(const Rule* rule, double descent, float* theta, float* step, float* remembered) noexcept nogil:
    cdef double agreement = descent * remembered[0], size = step[0], moved
    if agreement < 0:
        step[0] = <float> fmax(size * rule.shrinkage, rule.least_step)
        remembered[0] = 0
        return
    if agreement > 0:
        size = fmin(size * rule.growth, rule.most_step)
    moved = theta[0] + (copysign(size, descent) if descent != 0 else 0.0)
    if fabs(moved) > rule.limit:
        moved = copysign(rule.limit, moved)
    else:
        step[0] = <float> size
    theta[0] = <float> moved
    remembered[0] = <float> descent


def run_epochs(
    const float[:, ::1] table, const int32_t[::1] sizes, int loss, float eps, Rule rule, float[:, ::1] progress,
    double[:, ::1] curves,
):
    """One epoch for each row of `curves`, which receives the penalized training loss and the held-out loss before it.

    `table` has a column for each sample, and rows for the inputs, the target, the training weight and the held-out
    weight. The three rows of `progress` are the parameters, their step sizes and the remembered descent.
    """
    cdef Py_ssize_t n_inputs = table.shape[0] - 3, count = progress.shape[1], epoch, p
    cdef double squares, decay
    widths = np.asarray(sizes).tolist()
    if len(widths) < 2 or min(widths) < 1 or widths[0] != n_inputs or widths[len(widths) - 1] != 1:
        raise ValueError("sizes must run from the number of inputs to 1.")
    if progress.shape[0] != 3 or count != 1 + sum([(n_in + 1) * n_out for n_in, n_out in zip(widths, widths[1:])]):
        raise ValueError("progress must have three rows, and a column for each parameter.")
    if table.shape[1] == 0 or table.shape[1] % ROW_MULTIPLE or curves.shape[1] != 2 or not 0 <= loss <= ONE_SIDED:
        raise ValueError("The table must be padded, curves must have two columns, and loss must be from 0 to 3.")

    cdef float[::1] work = np.empty((count + 1) * MOST_LANES + 2 * ROW_MULTIPLE * sum(widths), dtype=np.float32)
    cdef float* aligned = &work[MOST_LANES - (<size_t> &work[0] // sizeof(float)) % MOST_LANES]
    cdef double[::1] descent = np.empty(count)
    cdef Problem problem = Problem(
        &table[0, 0], &table[n_inputs, 0], &table[n_inputs + 1, 0], &table[n_inputs + 2, 0], table.shape[1],
        &sizes[0], <int> sizes.shape[0] - 1, count, loss, eps,
    )
    with nogil:
        for epoch in range(curves.shape[0]):
            find_descent(&problem, &progress[0, 0], aligned, &descent[0], &curves[epoch, 0])
            squares = 0
            for p in range(count):
                decay = rule.decay * progress[0, p] if p < count - 1 else 0.0  # the offset does not decay
                squares += decay * progress[0, p]
                if curves[epoch, 0] != 0:  # a perfect fit stays as it is
                    update(&rule, descent[p] - decay, &progress[0, p], &progress[1, p], &progress[2, p])
            curves[epoch, 0] += squares / 2
