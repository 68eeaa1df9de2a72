"""Each loss of targets y and scores z, once: its value, its derivatives by z, and its best constant.

Arrays are (rows, scores) or broadcast to that, and a row's loss is the sum of its values. The compiled kernels of
`mlp`, `perceptron` and `boosted_extra_trees` have their own copies, which they select by `name`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from scipy.special import kl_div, xlogy

from entool.numerics.probabilities import log_of, scores_of, softmax, softmax_of_scores
from entool.numerics.statistics import moments, robust_moments, robust_spread

HUBER_SIGMAS = 1.345  # keeps 95% of the mean's efficiency on normal noise
LARGEST_LOG = 300.0  # of a mean, whose square is then still finite
HALVINGS = 64  # as many as there are bits in a float


class Loss(ABC):
    name: ClassVar[str]

    @abstractmethod
    def value(self, y: np.ndarray, z: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def gradient(self, y: np.ndarray, z: np.ndarray) -> np.ndarray: ...

    def curvature(self, z: np.ndarray) -> np.ndarray:
        """The second derivative, or for a loss with straight parts that of a parabola above it."""
        return np.ones(z.shape)

    def targets(self, y: np.ndarray) -> np.ndarray:
        """The columns of a task's y that need a score."""
        return y

    def outputs(self, z: np.ndarray) -> np.ndarray:
        """The inverse link, from scores to what a model returns."""
        return z

    def location_and_spread(self, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of each column, to bring y to the scale that a solver expects."""
        return robust_moments(y, weights)

    def scaled_to(self, residuals: np.ndarray, weights: np.ndarray) -> Loss:
        """The loss with any constant that depends on the size of the residuals."""
        return self

    def best_constant(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """For each column, the score of least weighted loss within its range. Where an interval ties, its middle.

        The loss is convex, so bisection finds where its slope stops being negative and where it turns positive.
        SciPy's root finders would stop anywhere between the two.
        """
        median, spread = robust_moments(y, weights)
        loss = self.scaled_to(y - median, weights)
        # Halving on this scale resolves the bulk of y however far its outliers lie.
        unit = np.where(spread > 0, spread, 1.0)
        low, high = (np.tile(np.arcsinh((end - median) / unit), (2, 1)) for end in (y.min(axis=0), y.max(axis=0)))
        for _ in range(HALVINGS):
            middle = (low + high) / 2
            gradients = loss.gradient(y, median + unit * np.sinh(middle)[:, None])
            slope, rounding = weights @ gradients, 1e-14 * (weights @ np.abs(gradients))
            below = np.array([slope[0] < -rounding[0], slope[1] <= rounding[1]])
            low, high = np.where(below, middle, low), np.where(below, high, middle)
        return median + spread * np.sinh((low + high) / 2).mean(axis=0)


@dataclass(frozen=True)
class ResidualLoss(Loss):
    """A function of what lies beyond a dead zone of the half width eps."""

    eps: float = 0.0

    def excess(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        """sign(z - y) max(|z - y| - eps, 0)"""
        surplus = z - y
        return surplus - np.clip(surplus, -self.eps, self.eps) if self.eps else surplus


@dataclass(frozen=True)
class Squared(ResidualLoss):
    name = "squared"

    def value(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        return np.square(self.excess(y, z))

    def gradient(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        return 2 * self.excess(y, z)

    def curvature(self, z: np.ndarray) -> np.ndarray:
        return np.full(z.shape, 2.0)

    def location_and_spread(self, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return moments(y, weights)

    def best_constant(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return super().best_constant(y, weights) if self.eps else moments(y, weights)[0]


@dataclass(frozen=True)
class Absolute(ResidualLoss):
    name = "absolute"

    def value(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        return np.abs(self.excess(y, z))

    def gradient(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        return np.sign(self.excess(y, z))


@dataclass(frozen=True)
class Huber(ResidualLoss):
    """a²/2 up to the threshold t, and t (a - t/2) beyond it, for the size a of the excess."""

    name = "huber"
    threshold: Any = np.inf  # one number, or one for each column

    def value(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        size = np.abs(self.excess(y, z))
        inside = np.minimum(size, self.threshold)
        return inside * (size - inside / 2)

    def gradient(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        return np.clip(self.excess(y, z), -self.threshold, self.threshold)

    def scaled_to(self, residuals: np.ndarray, weights: np.ndarray) -> Huber:
        """A column's threshold is 0 only if all of its residuals are."""
        return replace(self, threshold=HUBER_SIGMAS * robust_spread(residuals, weights))


@dataclass(frozen=True)
class Hinge(Loss):
    """max(1 - s z, 0), where s is 1 for y = 1 and -1 for y = 0."""

    name = "hinge"

    def value(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        return np.maximum(1 - (2 * y - 1) * z, 0)

    def gradient(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        return np.where(self.value(y, z) > 0, 1 - 2 * y, 0.0)

    def best_constant(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.sign(weights @ (2 * y - 1))


def binary_log_loss(y: np.ndarray, z: np.ndarray) -> np.ndarray:
    """log(1 + exp z) - y z, in a form that neither overflows nor cancels."""
    return (np.maximum(z, 0) - y * z) + np.log1p(np.exp(-np.abs(z)))


@dataclass(frozen=True)
class LogLoss(Loss):
    """-Σ y log softmax(z) along `axis`. A single score is the log odds of the second of two classes."""

    name = "logistic"
    axis: int = -1

    def value(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        if z.shape[self.axis] == 1:
            return binary_log_loss(y, z)
        shifted = z - z.max(axis=self.axis, keepdims=True)
        return y * (np.log(np.exp(shifted).sum(axis=self.axis, keepdims=True)) - shifted)

    @staticmethod
    def of_probabilities(y: np.ndarray, p: np.ndarray) -> np.ndarray:
        """Each row's loss, where the last axis has the indicators and the probabilities of all classes."""
        return -log_of((p * y).sum(axis=-1))

    def probabilities(self, z: np.ndarray) -> np.ndarray:
        """One for each score. SciPy's expit took twice as long as this tanh on 3,000 rows."""
        return (1 + np.tanh(z / 2)) / 2 if z.shape[self.axis] == 1 else softmax(z, self.axis)

    def gradient(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        return self.probabilities(z) - y

    def curvature(self, z: np.ndarray) -> np.ndarray:
        p = self.probabilities(z)
        return p * (1 - p)

    def targets(self, y: np.ndarray) -> np.ndarray:
        return y[:, 1:] if y.shape[1] == 2 else y

    def outputs(self, z: np.ndarray) -> np.ndarray:
        return softmax_of_scores(z)

    def location_and_spread(self, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros(y.shape[1]), np.ones(y.shape[1])

    def best_constant(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """A class that these rows lack counts as half a row, and so stays possible."""
        shares = weights @ (np.hstack([1 - y, y]) if y.shape[1] == 1 else y) / weights.sum()
        return scores_of(np.where(shares > 0, shares, 0.5 / len(y))[None])[0]


@dataclass(frozen=True)
class Poisson(Loss):
    """Half the deviance, y log(y/μ) - y + μ, of the mean μ = exp z."""

    name = "poisson"

    def value(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        return self.outputs(z) - y - y * np.minimum(z, LARGEST_LOG) + xlogy(y, y)

    @staticmethod
    def deviances(y: np.ndarray, means: np.ndarray) -> np.ndarray:
        return 2 * kl_div(y, means)

    def gradient(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        return self.outputs(z) - y

    def curvature(self, z: np.ndarray) -> np.ndarray:
        return self.outputs(z)

    def outputs(self, z: np.ndarray) -> np.ndarray:
        return np.exp(np.minimum(np.maximum(z, -LARGEST_LOG), LARGEST_LOG))

    def best_constant(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Rows with no count at all are taken to have half of one, so that the mean stays positive."""
        means = weights @ y / weights.sum()
        return np.log(np.where(means > 0, means, 0.5 / len(y)))


RESIDUAL_LOSSES: dict[str, type[ResidualLoss]] = {"squared": Squared, "absolute": Absolute, "huber": Huber}
CLASS_LOSSES = ("hinge", "logistic")
LOSSES = (*RESIDUAL_LOSSES, *CLASS_LOSSES)


def loss_named(name: str, eps: float = 0.0) -> Loss:
    if name in RESIDUAL_LOSSES:
        return RESIDUAL_LOSSES[name](eps)
    return Hinge() if name == "hinge" else LogLoss()


def loss_refusal(kind: str, loss: str | None, indicators: bool) -> str | None:
    """Why this loss does not suit y, or None."""
    if loss in CLASS_LOSSES and not indicators:
        return (
            f"{kind} with loss={loss!r} only classifies, and this is a regression. "
            "Use loss='squared', 'absolute' or 'huber', or pass task='classification' if y holds labels."
        )
    return None
