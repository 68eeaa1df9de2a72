"""Kernel matrices, prediction without them, and the marginal likelihood of blocks of rows. See simd/rbf.h."""

import numpy as np

from libc.math cimport sqrt
from libc.stdlib cimport free, malloc
from scipy.linalg.cython_lapack cimport dpotrf, dpotrs, dtrtri

include "dispatch.pxi"

cdef extern from "rbf.h" nogil:
    enum:
        PACK
        GAUSSIAN
        ANOVA

    ctypedef struct Kernel:
        int family
        Py_ssize_t d
        double b, c
        const double* a

    ctypedef struct Block:
        Py_ssize_t n, n_live, n_outputs
        const double* points
        const double* y
        const double* noise
        double offset, trend
        const double* linear
        double* alpha
        double* inverse
        double* kept
        double* scratch

    void fill_matrix "ET_PICK(rbf_matrix)"(
        const Kernel*, const double*, Py_ssize_t, Py_ssize_t, const double*, Py_ssize_t, double*, Py_ssize_t)
    void fill_outputs "ET_PICK(rbf_evaluate)"(
        const Kernel*, const double*, Py_ssize_t, const double*, Py_ssize_t, const double*, Py_ssize_t, double*, double*)
    void fill_moved "ET_PICK(rbf_moved)"(
        const Kernel*, const double*, const double*, const double*, Py_ssize_t, const double*, Py_ssize_t, const double*,
        Py_ssize_t, double*, double*)
    double factor_block "ET_PICK(rbf_factor)"(const Kernel*, const Block*)
    void add_gradient "ET_PICK(rbf_gradient)"(const Kernel*, const Block*, double, double*, double*, double*)
    void fill_packs "ET_PICK(rbf_pack)"(const Kernel*, const double*, Py_ssize_t, double*)

PACKED_BY = PACK


cdef inline Py_ssize_t packs_of(Py_ssize_t rows) noexcept nogil:
    return (rows + PACK - 1) // PACK


cdef inline Py_ssize_t fields_of(const Kernel* kernel) noexcept nogil:
    return 3 * kernel.d if kernel.family == ANOVA else kernel.d


cdef Kernel kernel_from(int family, const double[::1] shape, Py_ssize_t d) except *:
    """`shape` holds b, c, and for ANOVA each input's a."""
    if not GAUSSIAN <= family <= ANOVA or d < 1 or shape.shape[0] != 2 + d * (family == ANOVA):
        raise ValueError("The kernel's family, shape and number of inputs do not match.")
    return Kernel(family, d, shape[0], shape[1], &shape[0] + 2)


cdef check_packed(const Kernel* kernel, const double[:, :, ::1] points):
    if points.shape[0] < 1 or points.shape[1] != fields_of(kernel) or points.shape[2] != PACK:
        raise ValueError("The centers were not packed for this kernel.")


def warped(const double[:, ::1] S not None, const double[:, ::1] middles, const double[:, ::1] spans,
           const double[:, ::1] warp):
    """warp[0] s + the sum of warp[1 + b] t / sqrt(1 + t²), where t = (s - middles[b]) / spans[b]."""
    cdef Py_ssize_t n = S.shape[0], d = S.shape[1], bends = middles.shape[0], i, b, j
    if not (d == middles.shape[1] == spans.shape[1] == warp.shape[1] and bends == spans.shape[0] == warp.shape[0] - 1):
        raise ValueError("The warp does not match the inputs.")
    result = np.empty((n, d))
    cdef double[:, ::1] out = result
    cdef double t
    with nogil:
        for i in range(n):
            for j in range(d):
                out[i, j] = warp[0, j] * S[i, j]
            for b in range(bends):
                for j in range(d):
                    t = (S[i, j] - middles[b, j]) / spans[b, j]
                    out[i, j] += warp[1 + b, j] * (t / sqrt(1 + t * t))
    return result


def pack(int family, const double[::1] shape, const double[:, ::1] Z):
    """The rows of Z as centers, padded to a multiple of PACKED_BY."""
    cdef Kernel kernel = kernel_from(family, shape, Z.shape[1])
    packed = np.empty((packs_of(Z.shape[0]), fields_of(&kernel), PACK))
    cdef double[:, :, ::1] out = packed
    if Z.shape[0]:
        with nogil:
            fill_packs(&kernel, &Z[0, 0], Z.shape[0], &out[0, 0, 0])
    return packed


def matrix(int family, const double[::1] shape, const double[:, ::1] Z, const double[:, :, ::1] centers,
           double[:, ::1] out):
    """Writes the kernel between Z and the padded centers to the first columns of out."""
    cdef Kernel kernel = kernel_from(family, shape, Z.shape[1])
    check_packed(&kernel, centers)
    if out.shape[0] != Z.shape[0] or out.shape[1] < centers.shape[0] * PACK or not Z.shape[0]:
        raise ValueError("out does not hold the kernel matrix.")
    cdef const double[:, :, ::1] points = pack(family, shape, Z)
    with nogil:
        fill_matrix(&kernel, &points[0, 0, 0], 0, Z.shape[0], &centers[0, 0, 0], centers.shape[0] * PACK, &out[0, 0],
                    out.shape[1])


def evaluate(int family, const double[::1] shape, const double[:, ::1] Z, const double[:, :, ::1] centers,
             const double[:, ::1] amplitudes):
    """K amplitudes', four rows of K at a time."""
    cdef Kernel kernel = kernel_from(family, shape, Z.shape[1])
    check_packed(&kernel, centers)
    cdef Py_ssize_t n = Z.shape[0], m = centers.shape[0] * PACK, outputs = amplitudes.shape[0], start, count, at
    if amplitudes.shape[1] != m or outputs < 1:
        raise ValueError("The amplitudes do not match the centers.")
    result = np.empty((n, outputs))
    cdef double[:, ::1] out = result
    cdef double* work = <double*> malloc((4 * m + PACK * fields_of(&kernel)) * sizeof(double))
    if not work:
        raise MemoryError
    with nogil:
        for at in range(packs_of(n)):
            start = at * PACK
            count = min(<Py_ssize_t> PACK, n - start)
            fill_packs(&kernel, &Z[start, 0], count, work + 4 * m)
            fill_outputs(&kernel, work + 4 * m, count, &centers[0, 0, 0], m, &amplitudes[0, 0], outputs, work,
                         &out[start, 0])
    free(work)
    return result


def moved(int family, const double[::1] shape, const double[:, ::1] squares not None,
          const double[:, ::1] before not None, const double[:, ::1] after not None,
          const double[:, ::1] centers not None, const double[:, ::1] amplitudes not None):
    """K amplitudes' from squared distances to the padded centers, after a few coordinates moved.

    `before` and `after` are (rows, those coordinates), and `centers` is (those coordinates, centers).
    """
    cdef Kernel kernel = kernel_from(family, shape, before.shape[1])
    cdef Py_ssize_t n = squares.shape[0], m = squares.shape[1], outputs = amplitudes.shape[0]
    if family == ANOVA or not (
        0 < n == before.shape[0] == after.shape[0] and kernel.d == after.shape[1] == centers.shape[0]
        and 0 < m == centers.shape[1] == amplitudes.shape[1] and m % PACK == 0 and outputs > 0
    ):
        raise ValueError("The distances, the coordinates and the amplitudes do not match.")
    result = np.empty((n, outputs))
    cdef double[:, ::1] out = result
    cdef double[::1] work = np.empty(m)
    with nogil:
        fill_moved(&kernel, &squares[0, 0], &before[0, 0], &after[0, 0], n, &centers[0, 0], m, &amplitudes[0, 0],
                   outputs, &work[0], &out[0, 0])
    return result


def solve(double[:, ::1] C, double[:, ::1] y, bint with_diagonal):
    """Overwrites y (outputs, n) with inverse(C) y, from the lower triangle of C's first n columns, which it spoils.

    Returns the diagonal of inverse(C) if asked, and raises LinAlgError if C is not positive definite.
    """
    cdef int n = C.shape[0], stride = C.shape[1], outputs = y.shape[0], failed = 0, i, j
    if not 0 < n <= stride or y.shape[1] != n or outputs < 1:
        raise ValueError("The shapes of C and y do not match.")
    diagonal = np.zeros(n)
    cdef double[::1] sums = diagonal
    with nogil:
        dpotrf("U", &n, &C[0, 0], &stride, &failed)
        if not failed:
            dpotrs("U", &n, &outputs, &C[0, 0], &stride, &y[0, 0], &n, &failed)
        if not failed and with_diagonal:
            dtrtri("U", "N", &n, &C[0, 0], &stride, &failed)
            for i in range(n):
                for j in range(i + 1):
                    sums[j] += C[i, j] * C[i, j]
    if failed:
        raise np.linalg.LinAlgError("The kernel matrix is not positive definite.")
    return diagonal if with_diagonal else None


cdef class Blocks:
    """Equal runs of rows, each with a covariance of its own: kernel + offset + trend F F' + diag(noise)."""

    cdef Py_ssize_t count, size, n, outputs
    cdef double[:, :, ::1] y, alpha
    cdef double[:, ::1] linear, inverse, kept
    cdef double[::1] scratch

    def __cinit__(self, y, F):
        """y is (blocks, size, outputs) and F is (blocks, size, features)."""
        self.count, self.size, self.outputs = y.shape
        if not y.size or F.shape[:2] != y.shape[:2]:
            raise ValueError("The shapes of y and F do not match.")
        n = self.n = packs_of(self.size) * PACK
        padding = ((0, 0), (0, n - self.size), (0, 0))
        F = np.pad(F, padding)
        self.y = np.ascontiguousarray(np.pad(y, padding).transpose(0, 2, 1))
        self.alpha = np.zeros_like(self.y)
        products = (F @ F.transpose(0, 2, 1)).reshape(self.count, n, -1, PACK)
        self.linear = np.ascontiguousarray(products.transpose(0, 2, 1, 3)).reshape(self.count, -1)
        self.inverse, self.kept = np.empty((2, self.count, n * n))
        self.scratch = np.empty(n * (n + 1))

    def likelihood(self, int family, const double[::1] shape, const double[:, ::1] Z, const double[::1] noise,
                   double offset, double trend):
        """The sums of log det and of y' inverse(C) y, and the gradient of minus the log likelihood.

        The covariance's common factor is at its optimum. The gradients are by Z, by the noise, and by
        (b, c, trend, each a). If a covariance is not positive definite, log det is NaN.
        """
        cdef Kernel kernel = kernel_from(family, shape, Z.shape[1])
        cdef Py_ssize_t n = self.n, at, o, i, j
        if Z.shape[0] != self.count * self.size or noise.shape[0] != Z.shape[0]:
            raise ValueError("Z and noise need one row for each row of the blocks.")
        gradients = np.zeros((Z.shape[0], kernel.d)), np.zeros(Z.shape[0]), np.zeros(shape.shape[0] + 1)
        cdef double[:, ::1] by_z = gradients[0], points = np.empty((self.count, n * fields_of(&kernel)))
        cdef double[:, ::1] work = np.empty((kernel.d + 1, n))
        cdef double[::1] by_noise = gradients[1], by_shape = gradients[2]
        cdef double log_determinant = 0, misfit = 0
        cdef Block block
        with nogil:
            for at in range(self.count):
                fill_packs(&kernel, &Z[at * self.size, 0], self.size, &points[at, 0])
                block = self.block(at, &points[at, 0], &noise[0], offset, trend)
                log_determinant += factor_block(&kernel, &block)
                for o in range(self.outputs):
                    for i in range(self.size):
                        misfit += self.y[at, o, i] * self.alpha[at, o, i]
            for at in range(self.count if log_determinant == log_determinant and misfit > 0 else 0):
                block = self.block(at, &points[at, 0], &noise[0], offset, trend)
                add_gradient(&kernel, &block, Z.shape[0] * self.outputs / misfit, &work[0, 0], &work[kernel.d, 0],
                             &by_shape[0])
                for i in range(self.size):
                    by_noise[at * self.size + i] = work[kernel.d, i]
                    for j in range(kernel.d):
                        by_z[at * self.size + i, j] = work[j, i]
        return log_determinant, misfit, *gradients

    cdef Block block(self, Py_ssize_t at, const double* points, const double* noise, double offset,
                     double trend) noexcept nogil:
        return Block(self.n, self.size, self.outputs, points, &self.y[at, 0, 0], noise + at * self.size, offset, trend,
                     &self.linear[at, 0], &self.alpha[at, 0, 0], &self.inverse[at, 0], &self.kept[at, 0],
                     &self.scratch[0])
