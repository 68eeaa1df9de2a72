"""The search along a path of squared penalties, for fits that have no closed form."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from entool.core.data import Data
from entool.learners.inner_validation import first_best, mean_over
from entool.learners.linear.eigen_ridge import Eigenbasis
from entool.learners.linear.logistic_path import Solution, logistic_path
from entool.numerics.criteria import penalized
from entool.numerics.losses import LogLoss, Loss
from entool.numerics.splits import Split
from entool.runtime import pool
from entool.runtime.deadlines import seconds_left

PATIENCE = 2  # a default path ends this many penalties after its best


@dataclass(frozen=True)
class PenalizedFit:
    """How to fit along a path of penalties, and how to score. F is a column of ones and the components."""

    F: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    loss: Loss
    path: Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], Iterator[Solution]]
    as_mse: Callable[[float], float]  # from the mean loss, what stands for the mean squared error in a criterion
    leaves_out: bool = False  # whether its solutions have leave-one-out outputs that may be used

    def row_losses(self, scores: np.ndarray) -> np.ndarray:
        return self.loss.value(self.y, scores).sum(axis=1)


@dataclass(frozen=True)
class Choice:
    penalty: float
    coefficients: np.ndarray
    held_out: np.ndarray
    errors: np.ndarray  # infinite or NaN where the path had ended


def design(eigen: Eigenbasis) -> np.ndarray:
    return np.hstack([np.ones((len(eigen.y), 1)), eigen.rotated()])


def default_penalties(eigen: Eigenbasis, least: float = 1e-9) -> np.ndarray:
    """Two to a decade while they matter, then the `least` share of the largest eigenvalue."""
    shares = np.logspace(1.5, -9, 22)
    matter = shares > max(2 * least, 2e-4 * eigen.eigenvalues.min(initial=eigen.largest) / eigen.largest)
    return eigen.largest * np.r_[shares[matter], least]


def search(
    objective: PenalizedFit, penalties: np.ndarray, criterion: str, splits: list[Split], patience: float
) -> Choice:
    """Walk down the penalties, on all rows and on each split in step, until the error has stopped falling."""
    F, y, weights = objective.F, objective.y, objective.weights
    whole = objective.path(F, y, weights, penalties) if criterion != "loo" or objective.leaves_out else None
    paths = (
        []
        if objective.leaves_out
        else [objective.path(F[rows], y[rows], weights[rows], penalties) for rows, _ in splits]
    )
    errors, best = np.full(len(penalties), np.nan), 0
    for at in range(len(penalties)):
        solution, held_out = next(whole) if whole else None, np.full(y.shape, np.nan)
        for (_, test), inner in zip(splits, pool.parallel_map(next, paths), strict=False):
            held_out[test] = F[test] @ inner.coefficients
        if solution is None:
            errors[at] = mean_over(splits, objective.row_losses(held_out), weights)
        else:
            held_out = solution.left_out if objective.leaves_out else held_out
            loss = (
                weights @ objective.row_losses(held_out if criterion == "loo" else F @ solution.coefficients) / len(y)
            )
            errors[at] = loss if criterion == "loo" else _criterion(criterion, objective, loss, solution.dof)
        if at == 0 or first_best(errors) == at:
            best, kept, kept_held_out = at, solution, held_out
        # Under the strongest penalties nothing is fitted yet, and errors differ by chance.
        if at - max(best, 4) >= patience or seconds_left() < 0:
            break
    kept = kept or next(objective.path(F, y, weights, penalties[best : best + 1]))
    return Choice(float(penalties[best]), kept.coefficients, kept_held_out, errors)


def _criterion(criterion: str, objective: PenalizedFit, loss: float, dof: float) -> float:
    n, n_columns = objective.F.shape
    if criterion != "gcv" and n_columns >= n and dof > n / 2:  # log(mse) falls without end as a fit interpolates
        return np.inf
    return float(penalized(criterion, np.array(objective.as_mse(loss)), np.array(dof), n))


def logistic_objective(F: np.ndarray, indicators: np.ndarray, data: Data, tolerance: float = 1e-10) -> PenalizedFit:
    def path(F: np.ndarray, y: np.ndarray, weights: np.ndarray, penalties: np.ndarray) -> Iterator[Solution]:
        return logistic_path(F, y, weights, penalties, tolerance)

    # n log(mse) is then the deviance.
    return PenalizedFit(F, indicators, data.weights, LogLoss(), path, lambda loss: np.exp(2 * loss), data.independent)
