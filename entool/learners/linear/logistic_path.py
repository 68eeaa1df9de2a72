"""Penalized logistic regression along a path of penalties, with approximate leave-one-out."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from entool.runtime.deadlines import checkpoint, seconds_left

MOST_STEPS = 50
LEAST_PENALTY = 1e-10  # without any, separable classes have no finite solution


@dataclass(frozen=True)
class Solution:
    coefficients: np.ndarray  # (columns, classes): the logits are F coefficients
    dof: float
    left_out: np.ndarray  # (rows, classes) logits, one Newton step towards the fit without that row


def log_losses(y: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """For each row of 0/1 indicators."""
    return -(y.T * _log_softmax(np.ascontiguousarray(logits.T))).sum(axis=0)


def _log_softmax(logits: np.ndarray) -> np.ndarray:
    """Of (classes, rows). Sums over a few long rows are much quicker than over many short ones."""
    shifted = logits - logits.max(axis=0)
    return shifted - np.log(np.exp(shifted).sum(axis=0))


def _contrasts(n_classes: int) -> np.ndarray:
    """Logits from one coefficient fewer: the log odds of two classes, or else Helmert's orthonormal contrasts."""
    if n_classes == 2:
        return np.array([[0.0], [1.0]])
    sizes = np.arange(1, n_classes)
    return (np.triu(np.ones((n_classes, n_classes - 1))) - sizes * np.eye(n_classes, n_classes - 1, -1)) / np.sqrt(
        sizes * (sizes + 1)
    )


def logistic_path(
    F: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    penalties: np.ndarray,
    tolerance: float = 1e-10,
    start: np.ndarray | None = None,
) -> Iterator[Solution]:
    """The least sum(w log loss) + penalty |slopes|²/2 for each penalty in turn, by Newton's method. F[:, 0] is 1."""
    Q, columns, targets = _contrasts(y.shape[1]), np.ascontiguousarray(F.T), np.ascontiguousarray(y.T)
    k, d, weighted_targets = Q.shape[1], len(columns), targets * weights
    if start is None:
        start = np.zeros((d, len(Q)))
        start[0] = np.log(weighted_targets.sum(axis=1) + 0.5)
    B = Q.T @ (start - start[:, :1]).T
    log_p = _log_softmax(Q @ (B @ columns))
    for penalty in penalties:
        pull = np.full((k, d), max(penalty, LEAST_PENALTY))
        pull[:, 0] = 1e-6  # keeps the intercept of a class without rows finite
        for steps_left in reversed(range(MOST_STEPS)):
            checkpoint()
            p = np.exp(log_p)
            surplus = Q.T @ (weights * p - weighted_targets)
            gradient = surplus @ F + pull * B
            curvature, hessian = _curvature(Q, p, weights, columns)
            hessian.flat[:: k * d + 1] += pull.ravel()
            step = np.linalg.solve(hessian, gradient.ravel()).reshape(k, d)
            if not np.vdot(gradient, step) > tolerance or not steps_left or (seconds_left() < 0 and B[:, 1:].any()):
                break
            loss = np.vdot(pull * B, B) / 2 - np.vdot(weighted_targets, log_p)
            for halvings in range(30):
                trial = B - step / 2**halvings
                log_p = _log_softmax(Q @ (trial @ columns))
                if np.vdot(pull * trial, trial) / 2 - np.vdot(weighted_targets, log_p) <= loss + 1e-12 * loss:
                    break
            B = trial
        inverse = np.linalg.inv(hessian)
        left_out = B @ columns + _step_away(inverse, columns, curvature, surplus)
        yield Solution(B.T @ Q.T, k * d - float(inverse.diagonal() @ pull.ravel()), (Q @ left_out).T)


def _curvature(Q: np.ndarray, p: np.ndarray, weights: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's C = w Q'(diag(p) - p p')Q as (k, k, rows), and the Hessian of the loss."""
    k, d = Q.shape[1], len(columns)
    mean = Q.T @ p
    curvature = weights * ((Q.T[:, None] * Q.T) @ p - mean[:, None] * mean)
    hessian = np.empty((k, d, k, d))
    for a in range(k):
        for b in range(a + 1):
            hessian[a, :, b] = hessian[b, :, a] = (columns * curvature[a, b]) @ columns.T
    return curvature, hessian.reshape(k * d, k * d)


def _step_away(inverse: np.ndarray, columns: np.ndarray, curvature: np.ndarray, surplus: np.ndarray) -> np.ndarray:
    """(I - M C)^-1 M g for each row, where g is its gradient and M = x' H^-1 x: how its logits move without it."""
    k, d = len(surplus), len(columns)
    blocks, M = inverse.reshape(k, d, k, d), np.empty_like(curvature)
    for a in range(k):
        for b in range(a + 1):
            M[a, b] = M[b, a] = np.einsum("dn,dn->n", blocks[a, :, b] @ columns, columns)
    if k == 1:
        return M[0] * surplus / np.maximum(1 - M[0] * curvature[0], 1e-9)
    M = np.ascontiguousarray(M.transpose(2, 0, 1))
    slack = (1 + 1e-9) * np.eye(k) - M @ np.ascontiguousarray(curvature.transpose(2, 0, 1))
    return np.linalg.solve(slack, M @ surplus.T[:, :, None])[:, :, 0].T
