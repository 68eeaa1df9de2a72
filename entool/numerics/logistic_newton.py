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
