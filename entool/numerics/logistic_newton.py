"""Newton's method for every logistic likelihood: regression, the link to probabilities, and the calibration slope.

It minimizes Σ w logloss(y, z) + Σ pull θ²/2, where a design gives the logits z as a linear function of θ. Arrays are
(..., classes, rows), since sums over a few long rows are much quicker than over many short ones. Leading axes hold
separate problems, such as the resamples of a bootstrap. One row of logits is the log odds of two classes.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from entool.numerics.losses import LogLoss
from entool.runtime.deadlines import checkpoint, seconds_left

LOG_LOSS = LogLoss(axis=-2)
MOST_STEPS, MOST_HALVINGS = 50, 30


class Design(Protocol):
    def logits(self, theta: np.ndarray) -> np.ndarray: ...

    def gradient(self, by_logits: np.ndarray) -> np.ndarray:
        """A gradient by the logits, as one by θ."""

    def hessian(self, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """J' w (diag(p) - p p') J summed over the rows, where J is the derivative of a row's logits by θ."""


class Optimum(NamedTuple):
    theta: np.ndarray
    loss: np.ndarray  # with the penalty
    p: np.ndarray
    hessian: np.ndarray  # with the penalty


def minimize_log_loss(
    design: Design, y: np.ndarray, weights: np.ndarray, pull: np.ndarray, start: np.ndarray, tolerance: float
) -> Optimum:
    """It ends when a step would gain less than `tolerance`/2, or after the first step past a time limit.

    `weights` are (..., rows), and `pull` has one positive entry for each parameter.
    """

    def loss_at(theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        z = design.logits(theta)
        return np.vecdot(LOG_LOSS.value(y, z).sum(axis=-2), weights) + np.square(theta) @ pull / 2, z

    theta, (loss, z) = start, loss_at(start)
    for done in range(MOST_STEPS + 1):
        checkpoint()
        p = LOG_LOSS.probabilities(z)
        gradient = design.gradient(weights[..., None, :] * (p - y)) + pull * theta
        hessian = design.hessian(p, weights) + np.diag(pull)
        step = np.linalg.solve(hessian, gradient[..., None])[..., 0]
        if not (np.vecdot(gradient, step) > tolerance).any() or done == MOST_STEPS or (done and seconds_left() < 0):
            break
        for _ in range(MOST_HALVINGS):
            new_loss, z = loss_at(theta - step)
            too_long = new_loss > loss * (1 + 1e-12) + tolerance / 1000
            if not too_long.any():
                break
            step = np.where(too_long[..., None], step / 2, step)
        theta, loss = theta - step, new_loss
    return Optimum(theta, loss, p, hessian)


@dataclass(frozen=True)
class Rescaling:
    """z = base + a scores + b, with θ = (a, one b for each class), or θ = (a) if there are no `offsets`."""

    scores: np.ndarray
    base: np.ndarray  # (classes, 1)
    offsets: bool = True

    def logits(self, theta: np.ndarray) -> np.ndarray:
        return theta[..., :1, None] * self.scores + (self.base + theta[..., 1:, None] if self.offsets else self.base)

    def gradient(self, by_logits: np.ndarray) -> np.ndarray:
        by_slope = np.vecdot(by_logits, self.scores).sum(axis=-1, keepdims=True)
        return np.concatenate([by_slope, by_logits.sum(axis=-1)], axis=-1) if self.offsets else by_slope

    def hessian(self, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
        weighted = weights[..., None, :] * p
        along_slope = weighted * (self.scores - (p * self.scores).sum(axis=-2, keepdims=True))
        first = self.gradient(along_slope)
        hessian = np.empty((*first.shape, first.shape[-1]))
        hessian[..., 0, :] = hessian[..., :, 0] = first
        if self.offsets:
            hessian[..., 1:, 1:] = weighted.sum(axis=-1)[..., None] * np.eye(p.shape[-2]) - weighted @ p.mT
        return hessian


class Contrasts:
    """The logits Q B F' of coefficients B, with Helmert's orthonormal contrasts Q: one fewer than there are classes."""

    def __init__(self, F: np.ndarray, n_scores: int) -> None:
        self.F, self.columns, sizes = F, np.ascontiguousarray(F.T), np.arange(1, n_scores)
        steps = np.triu(np.ones((n_scores, n_scores - 1))) - sizes * np.eye(n_scores, n_scores - 1, -1)
        self.Q = steps / np.sqrt(sizes * (sizes + 1)) if n_scores > 1 else np.ones((1, 1))
        self.shape = self.Q.shape[1], F.shape[1]

    def logits(self, theta: np.ndarray) -> np.ndarray:
        return self.Q @ theta.reshape(self.shape) @ self.columns

    def gradient(self, by_logits: np.ndarray) -> np.ndarray:
        return (self.Q.T @ (by_logits @ self.F)).ravel()

    def curvature(self, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Each row's C = w Q'(diag(p) - p p')Q, as (contrasts, contrasts, rows)."""
        mean = self.Q.T @ p
        return weights * ((self.Q.T[:, None] * self.Q.T) @ p - mean[:, None] * mean)

    def hessian(self, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
        (k, d), curvature = self.shape, self.curvature(p, weights)
        hessian = np.empty((k, d, k, d))
        for a in range(k):
            checkpoint()
            for b in range(a + 1):
                hessian[a, :, b] = hessian[b, :, a] = (self.columns * curvature[a, b]) @ self.F
        return hessian.reshape(k * d, k * d)

    def step_away(self, inverse: np.ndarray, p: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """How each row's logits move without it: Q (I - M C)^-1 M g, where g is its gradient and M = x' H^-1 x."""
        (k, d), curvature, g = self.shape, self.curvature(p, weights), self.Q.T @ (weights * (p - y))
        blocks, M = inverse.reshape(k, d, k, d), np.empty_like(curvature)
        for a in range(k):
            for b in range(a + 1):
                M[a, b] = M[b, a] = np.einsum("dn,dn->n", blocks[a, :, b] @ self.columns, self.columns)
        if k == 1:
            return self.Q @ (M[0] * g / np.maximum(1 - M[0] * curvature[0], 1e-9))
        M = np.ascontiguousarray(M.transpose(2, 0, 1))
        slack = (1 + 1e-9) * np.eye(k) - M @ np.ascontiguousarray(curvature.transpose(2, 0, 1))
        return self.Q @ np.linalg.solve(slack, M @ g.T[:, :, None])[:, :, 0].T
