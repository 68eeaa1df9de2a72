"""Newton's method for a likelihood of a linear score z = F β, and of a few parameters of its own that come before β."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from entool.runtime.deadlines import checkpoint, seconds_left

MOST_STEPS, MOST_HALVINGS = 100, 40
OWN_PULL = 1e-9  # on the likelihood's own parameters. It keeps the steps finite where no row informs one


class Likelihood(ABC):
    """Each is convex as a loss, which is minus its weighted logarithm."""

    F: np.ndarray
    own_start: np.ndarray

    @property
    def start(self) -> np.ndarray:
        return np.r_[self.own_start, np.zeros(self.F.shape[1])]

    def slopes(self, theta: np.ndarray) -> np.ndarray:
        return theta[len(self.own_start) :]

    def scores(self, theta: np.ndarray) -> np.ndarray:
        return self.F @ self.slopes(theta)

    @abstractmethod
    def loss(self, theta: np.ndarray) -> float:
        """Not finite where θ is not allowed."""

    @abstractmethod
    def derivatives(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gradient and the Hessian of the loss."""

    @abstractmethod
    def by_score(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's first and second derivative of the loss by its own z."""


class Optimum(NamedTuple):
    theta: np.ndarray
    loss: float  # with the penalty
    hessian: np.ndarray  # with the penalty


def minimize(
    likelihood: Likelihood,
    penalty: float | np.ndarray,
    start: np.ndarray | None = None,
    tolerance: float = 1e-12,
    prior: np.ndarray | float = 0.0,
) -> Optimum:
    """The least loss + Σ penalty (θ - prior)²/2 over the slopes.

    It ends with the step that gains less than `tolerance`/2, or at a time limit.
    """
    theta = likelihood.start if start is None else start
    pull = np.full(len(theta), OWN_PULL)
    pull[len(likelihood.own_start) :] = penalty

    def loss_at(theta: np.ndarray) -> float:
        with np.errstate(all="ignore"):
            return likelihood.loss(theta) + float(np.square(theta - prior) @ pull) / 2

    loss = loss_at(theta)
    for _ in range(MOST_STEPS):
        checkpoint()
        gradient, hessian = likelihood.derivatives(theta)
        gradient = gradient + pull * (theta - prior)
        hessian.flat[:: len(theta) + 1] += pull + 1e-14 * hessian.diagonal()
        step = np.linalg.solve(hessian, gradient)
        gain = gradient @ step
        for _ in range(MOST_HALVINGS):
            if (new_loss := loss_at(theta - step)) <= loss + 1e-13 * abs(loss):
                break
            step = step / 2
        else:
            break
        theta, loss = theta - step, new_loss
        if not gain > tolerance or seconds_left() < 0:
            break
    return Optimum(theta, loss, hessian)


def left_out_scores(likelihood: Likelihood, theta: np.ndarray, inverse_hessian: np.ndarray) -> np.ndarray:
    """Each row's z after one Newton step towards the fit without it: z + h g / (1 - h c), with h = f' H⁻¹ f."""
    F, own = likelihood.F, len(likelihood.own_start)
    leverage = np.vecdot(F @ inverse_hessian[own:, own:], F)
    gradient, curvature = likelihood.by_score(theta)
    return likelihood.scores(theta) + leverage * gradient / np.maximum(1 - leverage * curvature, 0.01)
