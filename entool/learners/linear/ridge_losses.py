"""Ridge under the losses that have no closed form. All work on the principal components of the inputs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields
from entool.core.registry import Fitted
from entool.learners.inner_validation import error_curve, inner_splits
from entool.learners.linear.eigen_ridge import Eigenbasis
from entool.learners.linear.interior_point import interior_point_fit
from entool.learners.linear.logistic_path import Solution
from entool.learners.linear.penalty_search import (
    PATIENCE,
    Choice,
    PenalizedFit,
    default_penalties,
    design,
    logistic_objective,
    search,
)
from entool.learners.linear.state import LinearState, linear_state
from entool.numerics.losses import Absolute, Hinge, Huber, Loss, Squared, loss_named
from entool.runtime import pool

WILDEST = 1e6  # in robust spreads. Beyond it a robust loss pulls no harder, and y would only cost digits


LEAST_THRESHOLD = 1e-6


def fit_penalized(
    params: Fields, given: np.ndarray | None, eigen: Eigenbasis, data: Data, context: Context
) -> Fitted[LinearState]:
    loss, criterion = params["loss"], params["criterion"]
    criterion = "loo" if criterion == "gcv" and not data.independent else criterion
    F, splits = design(eigen), inner_splits(data, context)
    penalties = default_penalties(eigen) if given is None else given

    def choose(objective: PenalizedFit) -> Choice:
        return search(objective, penalties, criterion, splits, PATIENCE if given is None else np.inf)

    def one_output(at: int) -> Choice:
        y = data.y[:, [at]]
        if loss == "logistic":
            return _in_units(choose(logistic_objective(F, y, data)))
        if loss == "hinge":
            return _in_units(choose(_ramp_problem(F, y, data.weights, Hinge())))
        return _regress(F, y, data, loss_named(loss), choose)

    choices = pool.parallel_map(one_output, range(data.y.shape[1]))
    coefficients, chosen = np.hstack([c.coefficients for c in choices]), np.array([c.penalty for c in choices])
    name = "inner splits" if criterion == "loo" and not (loss == "logistic" and data.independent) else criterion
    info = {
        "penalty": chosen[0] if len(chosen) == 1 else chosen,
        "curve": error_curve("penalty", penalties, name, np.array([choice.errors for choice in choices]), name),
    }
    state = linear_state(eigen.center, eigen.unrotated(coefficients[1:]), coefficients[0])
    return Fitted(state, info, np.hstack([choice.held_out for choice in choices]))


def _in_units(choice: Choice, center: float = 0.5, spread: float = 0.5) -> Choice:
    """Back from the scale of the solver. By default from scores about 0 to those of 0/1 indicators."""
    coefficients = spread * choice.coefficients
    coefficients[0] += center
    return replace(choice, coefficients=coefficients, held_out=center + spread * choice.held_out)


def _ramp_problem(F: np.ndarray, y: np.ndarray, weights: np.ndarray, loss: Absolute | Huber | Hinge) -> PenalizedFit:
    def path(F: np.ndarray, y: np.ndarray, weights: np.ndarray, penalties: np.ndarray) -> Iterator[Solution]:
        for penalty in penalties:
            coefficients, dof = interior_point_fit(F, y[:, 0], weights, penalty, loss)
            yield Solution(coefficients[:, None], dof, np.empty(0))

    return PenalizedFit(F, y, weights, loss, path, lambda mean: 2 * mean if isinstance(loss, Huber) else mean**2)


def _regress(F: np.ndarray, y: np.ndarray, data: Data, loss: Loss, choose: Callable[[PenalizedFit], Choice]) -> Choice:
    center, spread = (value.item() for value in loss.location_and_spread(y, data.weights))
    unit = spread or 1.0
    y, eps = np.clip((y - center) / unit, -WILDEST, WILDEST), min(data.eps / unit, WILDEST)
    # Without a threshold Huber's loss is half the squared one, which matches the half in the solver's penalty.
    choice = choose(_ramp_problem(F, y, data.weights, Huber(eps) if isinstance(loss, Squared) else Absolute(eps)))
    if isinstance(loss, Huber):  # outliers do not move the held-out residuals of the absolute fit
        threshold = loss.scaled_to(np.nan_to_num(y - choice.held_out, nan=1.0), data.weights).threshold.item()
        choice = choose(_ramp_problem(F, y, data.weights, Huber(eps, max(threshold, LEAST_THRESHOLD))))
    return _in_units(choice, center, spread)
