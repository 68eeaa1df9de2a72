"""The lasso on a matrix of products: the least b'Gb/2 - c'b + penalty |b|_1 along a path of penalties."""

from libc.limits cimport INT_MAX
from libc.math cimport copysign, fabs
from scipy.linalg.cython_lapack cimport dpotrf, dpotrs

import numpy as np

cdef int MOST_ROUNDS = 200
# Added to the diagonal of G, which is about 1, so that dependent columns can be factorized.
cdef double RIDGE = 1e-11


cdef struct Problem:
    int size
    const double* G
    const double* c
    double* b
    double* slack  # c - G b
    int count  # of active columns
    int* active
    double* factor  # of their block of G
    double* goal


cdef void move(Problem* p, int j, double value) noexcept nogil:
    cdef double change = value - p.b[j]
    cdef const double* column = p.G + <Py_ssize_t>j * p.size
    cdef int i
    p.b[j] = value
    if change != 0:
        for i in range(p.size):
            p.slack[i] -= change * column[i]


cdef bint sweep(Problem* p, double penalty, double tolerance) noexcept nogil:
    """One round of coordinate descent. Whether any coordinate was not yet optimal."""
    cdef bint moved = False
    cdef double diagonal, free, value
    cdef int j
    for j in range(p.size):
        diagonal = p.G[<Py_ssize_t>j * p.size + j] + RIDGE
        free = p.slack[j] + (diagonal - RIDGE) * p.b[j]
        value = copysign(fabs(free) - penalty, free) / diagonal if fabs(free) > penalty else 0
        if diagonal > 1e3 * RIDGE and fabs(value - p.b[j]) * diagonal > tolerance:
            move(p, j, value)
            moved = True
    return moved


cdef bint factorize(Problem* p) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef int failed = 0
    p.count = 0
    for j in range(p.size):
        if p.b[j] != 0:
            p.active[p.count] = j
            p.count += 1
    for j in range(p.count):
        for i in range(j, p.count):
            p.factor[j * p.count + i] = p.G[<Py_ssize_t>p.active[j] * p.size + p.active[i]]
        p.factor[j * p.count + j] += RIDGE
    if p.count:
        dpotrf("L", &p.count, p.factor, &p.count, &failed)
    return p.count > 0 and not failed


cdef void aim(Problem* p, double penalty) noexcept nogil:
    """The optimum if the active columns kept their signs."""
    cdef int i, one = 1, failed
    for i in range(p.count):
        p.goal[i] = p.c[p.active[i]] - copysign(penalty, p.b[p.active[i]])
    dpotrs("L", &p.count, &one, p.factor, &p.count, p.goal, &p.count, &failed)


cdef bint jump(Problem* p, double penalty) noexcept nogil:
    """Go to that optimum, dropping each column that reaches 0 on the way. Descent alone crawls on similar columns."""
    cdef double step, now
    cdef int i, first
    while factorize(p):
        aim(p, penalty)
        step, first = 1, -1
        for i in range(p.count):
            now = p.b[p.active[i]]
            if penalty > 0 and now * p.goal[i] < 0 and now / (now - p.goal[i]) < step:
                step, first = now / (now - p.goal[i]), i
        for i in range(p.count):
            now = p.b[p.active[i]]
            move(p, p.active[i], 0 if i == first else now + step * (p.goal[i] - now))
        if first < 0:
            return True
    return False


def path(const double[:, ::1] G, const double[::1] c, const double[::1] start, const double[::1] penalties,
         double tolerance):
    """(2, penalties, columns): the lasso's coefficients, and those of least squares on the columns that it uses."""
    cdef Py_ssize_t size = c.shape[0], at, j, _
    if G.shape[0] != size or G.shape[1] != size or start.shape[0] != size or not 0 < size < INT_MAX:
        raise ValueError("G must be square and not empty, with one row for each value of c and of start.")
    result = np.zeros((2, penalties.shape[0], size))
    cdef double[:, :, ::1] out = result
    cdef double[::1] b = np.zeros(size), slack = np.array(c), goal = np.empty(size), factor = np.empty(size * size)
    cdef int[::1] active = np.empty(size, dtype=np.intc)
    cdef Problem p = Problem(size, &G[0, 0], &c[0], &b[0], &slack[0], 0, &active[0], &factor[0], &goal[0])
    cdef bint factorized = False
    with nogil:
        for j in range(size):
            move(&p, j, start[j])
        for at in range(penalties.shape[0]):
            for _ in range(MOST_ROUNDS):
                if not sweep(&p, penalties[at], tolerance):
                    break
                sweep(&p, penalties[at], tolerance)
                sweep(&p, penalties[at], tolerance)
                factorized = jump(&p, penalties[at])
            for j in range(size):
                out[0, at, j] = out[1, at, j] = b[j]
            if factorized or factorize(&p):
                aim(&p, 0)
                for j in range(p.count):
                    out[1, at, active[j]] = goal[j]
    return result
