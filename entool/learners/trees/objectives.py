"""What boosted trees aim their scores at, and how those become outputs. Scores are (rows, scores)."""

from __future__ import annotations

import numpy as np

from entool.core.data import Data
from entool.core.model import Fields
from entool.learners.trees.shrinkage import Sample
from entool.numerics.losses import LogLoss, Loss, Squared


class Objective:
    """For values. The sum of the trees, times `spread` and plus `center`, goes through any softmax and link."""

    loss_name, measure = Squared.name, "relative squared error"
    softmax = False
    moving = False  # whether `working` depends on the scores
    _loss: Loss = Squared()

    def __init__(self, data: Data, sample: Sample) -> None:
        self._weights = data.weights
        self._targets, self.center, self.spread = sample.targets, sample.center, sample.spread
        self.start = np.zeros(data.y.shape[1])

    def working(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The targets and the weights of the kernel's loss."""
        return self._targets, self._weights

    def loss(self, scores: np.ndarray, rows: np.ndarray) -> float:
        """The weighted sum over these rows."""
        return float((self._weights[rows] @ self._loss.value(self._targets[rows], scores[rows])).sum())

    def link(self, scores: np.ndarray) -> Fields | None:
        return None


class OfClasses(Objective):
    """Two classes need one score: the log odds of the second."""

    loss_name, measure = LogLoss.name, "log loss"
    softmax = True
    _loss = LogLoss()

    def __init__(self, data: Data) -> None:
        self._weights, self._targets = data.weights, self._loss.targets(data.y).astype(np.float32)
        self.start = self.center = self._loss.best_constant(self._loss.targets(data.y), data.weights)
        self.spread = np.ones(len(self.start))


class OfRates(Objective):
    loss_name, measure = "poisson", "-log likelihood"

    def __init__(self, data: Data) -> None:
        self._rates = data.task.rates(data.y, data.weights)
        self.moving = self._rates.moving
        self.start = self.center = np.zeros(1)
        self.spread = np.ones(1)

    def working(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        targets, weights = self._rates.working(scores[:, 0])
        return targets[:, None], weights

    def loss(self, scores: np.ndarray, rows: np.ndarray) -> float:
        return self._rates.loss(scores[:, 0], rows)

    def link(self, scores: np.ndarray) -> Fields | None:
        return self._rates.link(scores[:, 0])


def objective_of(data: Data, sample: Sample) -> Objective:
    return OfRates(data) if data.task.log_link else OfClasses(data) if data.classify else Objective(data, sample)
