"""The amplitudes of a radial basis network whose covariance is known."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from entool.learners.gaussian_process.covariance import (
    OFFSET,
    Covariance,
    coordinates,
    kernel_matrix,
    kernel_sums,
    linear_features,
    packed,
    slope_scale,
)
from entool.numerics.criteria import penalized
from entool.runtime import pool
from entool.runtime.deadlines import afford, checkpoint
from entool_ext import rbf

ROWS_OF_A_JOB = 1024
JOBS_AT_ONCE = 4
JITTER = 1e-10


@dataclass(frozen=True)
class KernelRows:
    """Standardized inputs S, centered outputs y, and each row's noise variance."""

    covariance: Covariance
    S: np.ndarray
    y: np.ndarray
    noise: np.ndarray


class Network(TypedDict):
    centers: np.ndarray  # (centers, inputs), in the covariance's coordinates
    amplitudes: np.ndarray  # (centers, outputs)
    slopes: np.ndarray
    intercepts: np.ndarray


Packed = tuple[np.ndarray, np.ndarray]  # the centers and amplitudes in the kernel's layout


def _network(covariance: Covariance, Z: np.ndarray, amplitudes: np.ndarray, linear: np.ndarray) -> Network:
    slopes, intercepts = linear[1:] * slope_scale(covariance), linear[0] * OFFSET**0.5
    return {"centers": Z, "amplitudes": amplitudes, "slopes": slopes, "intercepts": intercepts}


def pack_network(covariance: Covariance, network: Network) -> Packed:
    centers, amplitudes = packed(covariance, network["centers"]), network["amplitudes"]
    padded = np.zeros((amplitudes.shape[1], len(centers) * rbf.PACKED_BY))
    padded[:, : len(network["centers"])] = amplitudes.T
    return centers, padded


def network_outputs(covariance: Covariance, network: Network, layout: Packed, S: np.ndarray) -> np.ndarray:
    outputs = kernel_sums(covariance, coordinates(covariance, S), *layout)
    outputs += np.dot(S, network["slopes"])
    outputs += network["intercepts"]
    return outputs


def fit_all_centers(given: KernelRows, leave_one_out: bool) -> tuple[Network, np.ndarray | None]:
    """alpha = inverse(C) y. Without row i, the output there would be y[i] - alpha[i] / inverse(C)[i, i]."""
    covariance, n = given.covariance, len(given.S)
    afford(float(n) ** 3 * (2 if leave_one_out else 1))  # as measured for a Cholesky factor, and its inverse
    Z, F = coordinates(covariance, given.S), linear_features(covariance, given.S)
    C = kernel_matrix(covariance, Z, packed(covariance, Z), lower=True)
    for rows in pool.chunks(n, 128):
        C[rows, : rows.stop] += F[rows] @ F[: rows.stop].T
    C[np.arange(n), np.arange(n)] += given.noise + JITTER * C.diagonal()  # a strong trend could swamp the noise
    alpha = given.y.T.copy()
    diagonal = rbf.solve(C, alpha, leave_one_out)
    held_out = None if diagonal is None else given.y - (alpha / diagonal).T
    return _network(covariance, Z, alpha.T, F.T @ alpha.T), held_out


def fit_some_centers(
    given: KernelRows, chosen: np.ndarray, leave_one_out: bool, criterion: str | None = None
) -> tuple[Network, np.ndarray | None]:
    """Least squares on [linear features, kernels at the chosen rows], penalized by the process's own norm.

    With a `criterion`, forward selection keeps only some of the chosen rows.
    """
    covariance, (n, d) = given.covariance, given.S.shape
    Z = coordinates(covariance, given.S[chosen])
    centers, root = packed(covariance, Z), given.noise[:, None] ** -0.5

    def design(rows: slice) -> np.ndarray:
        S = given.S[rows]
        K = kernel_matrix(covariance, coordinates(covariance, S), centers)
        weighted = np.hstack([linear_features(covariance, S), K[:, : len(Z)], given.y[rows]])
        return np.multiply(weighted, root[rows], out=weighted)

    def scatter(rows: slice) -> np.ndarray:
        part = design(rows)
        return part.T @ part

    size, runs = 1 + d + len(Z), pool.chunks(n, ROWS_OF_A_JOB)
    products = np.zeros((size + given.y.shape[1],) * 2)
    for batch in pool.chunks(len(runs), JOBS_AT_ONCE):
        for part in pool.parallel_map(scatter, runs[batch]):
            products += part
    A, b = products[:size, :size], products[:size, size:]
    A[1 + d :, 1 + d :] += kernel_matrix(covariance, Z, centers)[:, : len(Z)]
    A[np.diag_indices(size)] += JITTER * A.diagonal() + np.where(np.arange(size) <= d, 1.0, 0.0)
    kept = np.arange(size)
    if criterion:
        kept = _forward_selection(A, b, np.trace(products[size:, size:]), 1 + d, n, criterion)
        A, b = A[np.ix_(kept, kept)], b[kept]
    solution = b.T.copy()
    rbf.solve(A.copy(), solution, False)
    network = _network(covariance, Z[kept[1 + d :] - 1 - d], solution.T[1 + d :], solution.T[: 1 + d])
    if not leave_one_out:
        return network, None
    whitening = np.linalg.inv(np.linalg.cholesky(A)).T

    def left_out(rows: slice) -> np.ndarray:
        part = design(rows)
        leverage = np.square(part[:, kept] @ whitening).sum(axis=1, keepdims=True)
        return (part[:, size:] - part[:, kept] @ solution.T) / np.maximum(1 - leverage, 1e-9) / root[rows]

    return network, given.y - np.concatenate(pool.parallel_map(left_out, runs))


def _forward_selection(A: np.ndarray, b: np.ndarray, total: float, n_fixed: int, n: int, criterion: str) -> np.ndarray:
    """A Cholesky factorization that pivots on the largest drop of the error, and stops at the criterion's best."""
    size = len(A)
    factor, left, b = np.zeros((size, size)), A.diagonal().copy(), b.copy()
    order: list[int] = []
    best, least = n_fixed + 1, np.inf
    for step in range(size):
        checkpoint()
        gains = np.where(left > 10 * JITTER * A.diagonal(), np.square(b).sum(axis=1) / np.abs(left), -1.0)
        gains[order] = -2.0
        at = step if step < n_fixed else int(gains.argmax())
        if step > n_fixed and (gains[at] <= 0 or step > 1.25 * best + 20):
            break
        pivot = np.sqrt(max(left[at], JITTER * A[at, at]))
        factor[step] = (A[at] - factor[:step, at] @ factor[:step]) / pivot
        projection = b[at] / pivot
        b -= np.outer(factor[step], projection)
        left -= np.square(factor[step])
        total -= projection @ projection
        order.append(at)
        score = penalized(criterion, np.array([max(total, 1e-300) / n]), np.array([step + 2 - n_fixed]), n)[0]
        if step >= n_fixed and score < least:
            best, least = step + 1, score
    return np.array(order[:best])
