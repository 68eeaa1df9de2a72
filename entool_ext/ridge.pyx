"""The passes over X that ridge regression needs. Each works on blocks that stay in the cache."""

from libc.limits cimport INT_MAX
from libc.math cimport INFINITY, fabs, sqrt
from scipy.linalg.cython_blas cimport dgemm, dsyrk
from scipy.linalg.cython_lapack cimport dsyevd

include "spread.pxi"

import numpy as np

cdef Py_ssize_t BLOCK = 128
# A row whose least-squares leverage is this close to 1 is fitted exactly, and the difference is rounding.
cdef double NO_SLACK = 1e-9


cdef void product(const double* A, const double* B, double* C, int m, int k, int n) noexcept nogil:
    """C = A B for row-major A (m, k) and B (k, n). If k is 0, C is left alone."""
    cdef double one = 1, zero = 0
    if m and k and n:
        dgemm("N", "N", &n, &m, &k, &one, <double*>B, &n, <double*>A, &k, &zero, C, &n)


def eigh(double[:, ::1] S not None):
    """The increasing eigenvalues of the matrix in S's lower triangle. Its eigenvectors replace the rows of S."""
    if not 0 < S.shape[0] == S.shape[1] < 30000:
        raise ValueError("The matrix must be square, and its work space within LAPACK's reach.")
    cdef int n = S.shape[0], n_work = 1 + 40 * n + 2 * n * n, n_marks = 3 + 5 * n, failed = 0
    eigenvalues = np.empty(n)
    cdef double[::1] values = eigenvalues, work = np.empty(n_work + n_marks)
    with nogil:
        dsyevd("V", "U", &n, &S[0, 0], &n, &values[0], &work[0], &n_work, <int*>&work[n_work], &n_marks, &failed)
    if failed:
        raise np.linalg.LinAlgError("The eigenvalues did not converge.")
    return eigenvalues


def scatter(const double[:, ::1] X, const double[:, ::1] y, const double[::1] weights, const double[::1] origin):
    """The sum of w a a' over the rows a = [x y] - origin, and the sum of w a."""
    cdef Py_ssize_t n = X.shape[0], d = X.shape[1], m = y.shape[1], start, i, j
    if y.shape[0] != n or weights.shape[0] != n or origin.shape[0] != d + m or not 0 < d + m < INT_MAX:
        raise ValueError("The shapes of X, y, weights and origin do not match.")
    cdef int width = d + m, rows
    products, sums = np.zeros((width, width)), np.zeros(width)
    cdef double[:, ::1] S = products, block = np.empty((BLOCK, width))
    cdef double[::1] total = sums
    cdef double one = 1, root
    with nogil:
        start = 0
        while start < n:
            rows = min(BLOCK, n - start)
            for i in range(rows):
                root = sqrt(weights[start + i])
                for j in range(d):
                    block[i, j] = root * (X[start + i, j] - origin[j])
                for j in range(m):
                    block[i, d + j] = root * (y[start + i, j] - origin[d + j])
                for j in range(width):
                    total[j] += root * block[i, j]
            dsyrk("L", "N", &width, &rows, &one, &block[0, 0], &width, &one, &S[0, 0], &width)
            start += rows
        for i in range(width):
            for j in range(i):
                S[i, j] = S[j, i]
    return products, sums


def principal_axes(
    const double[:, ::1] products,
    const double[::1] sums,
    const double[::1] origin,
    double total,
    Py_ssize_t d,
    const double[::1] gain,
    double null_share,
):
    """From what `scatter` gives for d inputs and the total weight: the means of [x y], and s, basis and loadings.

    With the centered products C and the gains G, G Cxx G = V diag(s) V', basis = G V / sqrt(s), and the loadings are
    basis' Cxy. Eigenvalues up to `null_share` of the largest are left out.
    Without `gain`, the inputs are standardized.
    """
    cdef Py_ssize_t width = sums.shape[0], m = width - d, first = 0, rank, i, j, k
    if not (0 < d <= width == origin.shape[0] == products.shape[0] == products.shape[1] and d < 30000):
        raise ValueError("The products, the sums and the origin do not match.")
    if gain is not None and gain.shape[0] != d:
        raise ValueError("There must be one gain for each input.")
    cdef int size = d, n_work = 1 + 40 * d + 2 * d * d, n_marks = 3 + 5 * d, failed = 0
    means = np.empty(width)
    cdef double[::1] mean = means, room = np.empty(d * d + 2 * d + n_work + n_marks)
    cdef double *V = &room[0]
    cdef double *s = V + d * d
    cdef double *G = s + d
    cdef double spread
    for j in range(width):
        mean[j] = origin[j] + sums[j] / total
    for j in range(d):
        spread = spread_of(mean[j], (products[j, j] - sums[j] * sums[j] / total) / total)
        if not spread < INFINITY:
            raise ValueError("The squares of X overflow. Divide its largest columns by a constant.")
        G[j] = 0 if spread == 0 else 1 / spread if gain is None else gain[j]
    with nogil:
        for i in range(d):
            for j in range(d):
                V[i * d + j] = G[i] * (products[i, j] - sums[i] * (sums[j] / total)) * G[j]
        dsyevd("V", "L", &size, V, &size, s, G + d, &n_work, <int*>(G + d + n_work), &n_marks, &failed)
    if failed:
        raise np.linalg.LinAlgError("The eigenvalues did not converge.")
    while first < d and s[first] <= null_share * s[d - 1]:
        first += 1
    rank = d - first
    arrays = np.empty(rank), np.empty((d, rank)), np.zeros((rank, m))
    cdef double[::1] values = arrays[0]
    cdef double[:, ::1] basis = arrays[1], loadings = arrays[2]
    with nogil:
        for k in range(rank):
            values[k] = s[first + k]
            for i in range(d):
                basis[i, k] = G[i] * V[(first + k) * d + i] / sqrt(values[k])
                for j in range(m):
                    loadings[k, j] += basis[i, k] * (products[i, d + j] - sums[i] * (sums[d + j] / total))
    return means, *arrays


def row_products(const double[:, ::1] X, Py_ssize_t start, const double[::1] center, const double[::1] gain):
    """The lower triangle of Z Z', where Z = (X - center) gain for as many columns from `start` as there are gains."""
    cdef Py_ssize_t count = gain.shape[0], done = 0, i, j
    if center.shape[0] != count or not 0 <= start <= X.shape[1] - count or not 0 < X.shape[0] < INT_MAX:
        raise ValueError("The centers and gains do not match X.")
    cdef int n = X.shape[0], columns, stride = BLOCK
    products = np.zeros((n, n))
    cdef double[:, ::1] S = products, block = np.empty((n, BLOCK))
    cdef double one = 1
    with nogil:
        while done < count:
            columns = min(BLOCK, count - done)
            for i in range(n):
                for j in range(columns):
                    block[i, j] = (X[i, start + done + j] - center[done + j]) * gain[done + j]
            dsyrk("U", "T", &n, &columns, &one, &block[0, 0], &stride, &one, &S[0, 0], &n)
            done += columns
    return products


def column_products(const double[:, ::1] X, const double[::1] center, const double[:, ::1] V):
    """(X - center)' V."""
    if center.shape[0] != X.shape[1] or V.shape[0] != X.shape[0] or max(X.shape[1], V.shape[1]) >= INT_MAX:
        raise ValueError("The centers, or the rows of V, do not match X.")
    cdef Py_ssize_t n = X.shape[0], start = 0, i, j
    cdef int d = X.shape[1], m = V.shape[1], rows
    cdef Py_ssize_t most = min(BLOCK, 8 * m)  # a few columns of V are worth no large block
    products = np.zeros((m, d))
    cdef double[:, ::1] out = products, block = np.empty((most, d))
    cdef double one = 1
    with nogil:
        while start < n and m and d:
            rows = min(most, n - start)
            for i in range(rows):
                for j in range(d):
                    block[i, j] = X[start + i, j] - center[j]
            dgemm("N", "T", &d, &m, &rows, &one, &block[0, 0], &d, <double*>&V[start, 0], &m, &one, &out[0, 0], &d)
            start += rows
    return products.T


def leave_one_out(
    const double[:, ::1] X,
    const double[::1] center,
    const double[:, ::1] basis,
    const double[:, ::1] y,
    const double[::1] weights,
    double total_weight,
    const double[:, ::1] loadings,
    const double[:, ::1] removed,
):
    """Leave-one-out residuals (rows, outputs, penalties), and their weighted sums of squares (outputs, penalties).

    U = (X - center) basis has orthonormal columns under the weights; with no basis, X is U itself. y is centered, and
    its least-squares fit is U loadings. removed[k, p] = penalty / (eigenvalue + penalty) is the share of component k
    that penalty p takes away. The residual and 1 - leverage are each their least-squares value plus what was removed,
    so their ratio stays exact where the fit interpolates.
    """
    cdef Py_ssize_t n = X.shape[0], d = X.shape[1], m = y.shape[1], rank = removed.shape[0], count = removed.shape[1]
    cdef bint project = basis is not None
    if (
        y.shape[0] != n or weights.shape[0] != n or loadings.shape[0] != rank or loadings.shape[1] != m
        or (center is None or center.shape[0] != d or basis.shape[0] != d or basis.shape[1] != rank
            if project else d != rank)
        or max(d, rank, (m + 1) * count + m + 1) >= INT_MAX
    ):
        raise ValueError("The shapes of the rows and of the factorization do not match.")
    cdef Py_ssize_t start, rows, i, j, k, p, step = count + 1
    residuals, errors = np.empty((n, m, count)), np.zeros((m, count))
    cdef double[:, :, ::1] out = residuals
    cdef double[:, ::1] error = errors
    # In each run of `step` columns, the last one gives the least-squares value. The spare row keeps pointers valid.
    cdef double[:, ::1] shares = np.ones((rank + 1, step)), effects = np.empty((rank + 1, m * step + (m == 0)))
    cdef double[:, ::1] block = np.empty((BLOCK, d + 1)), U = np.zeros((BLOCK, rank + 1))
    cdef double[:, ::1] freed = np.zeros((BLOCK, step)), lost = np.zeros((BLOCK, effects.shape[1]))
    cdef double* centered = &block[0, 0]
    cdef double* u = &U[0, 0]
    cdef double w, slack, rest, residual
    cdef bint exact
    with nogil:
        for k in range(rank):
            for p in range(count):
                shares[k, p] = removed[k, p]
            for j in range(m):
                for p in range(step):
                    effects[k, j * step + p] = shares[k, p] * loadings[k, j]
        start = 0
        while start < n:
            rows = min(BLOCK, n - start)
            if project and rank and d:
                for i in range(rows):
                    for j in range(d):
                        centered[i * d + j] = X[start + i, j] - center[j]
                product(centered, &basis[0, 0], u, rows, d, rank)
            elif not project:
                for i in range(rows):
                    for k in range(rank):
                        u[i * rank + k] = X[start + i, k]
            product(u, &effects[0, 0], &lost[0, 0], rows, rank, m * step)
            for k in range(rows * rank):
                u[k] *= u[k]
            product(u, &shares[0, 0], &freed[0, 0], rows, rank, step)
            for i in range(rows):
                w = weights[start + i]
                slack = 1 - w / total_weight - w * freed[i, count]
                exact = fabs(slack) < NO_SLACK
                if exact:
                    slack = 0
                for j in range(m):
                    rest = 0 if exact else y[start + i, j] - lost[i, j * step + count]
                    for p in range(count):
                        residual = (rest + lost[i, j * step + p]) / (slack + w * freed[i, p])
                        out[start + i, j, p] = residual
                        error[j, p] += w * residual * residual
            start += rows
    return residuals, errors
