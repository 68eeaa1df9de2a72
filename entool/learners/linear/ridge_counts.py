"""Ridge for counts: penalized Poisson regression. Leave-one-out chooses its penalty however much the counts vary."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import CoreState, Fields
from entool.core.registry import Fitted
from entool.learners.inner_validation import error_curve, inner_splits
from entool.learners.linear.eigen_ridge import Eigenbasis
from entool.learners.linear.logistic_path import INTERCEPT_PULL, LEAST_PENALTY, Solution
from entool.learners.linear.penalty_search import PATIENCE, PenalizedFit, default_penalties, design, search
from entool.learners.linear.state import LinearState, linear_state
from entool.numerics.likelihoods import Counts
from entool.numerics.losses import Poisson
from entool.numerics.newton import left_out_scores, minimize


def fit_counts(
    params: Fields, given: np.ndarray | None, eigen: Eigenbasis, data: Data, context: Context
) -> Fitted[LinearState]:
    """The counts are taken over their mean, so that a penalty means the same for any unit of exposure."""
    F, rates = design(eigen), data.task.rates(data.y, data.weights)
    y = rates.working(np.zeros(len(data)))[0][:, None]
    penalties = default_penalties(eigen, least=1e-6) if given is None else given
    tolerance = 1e-2 if given is None else 1e-10

    def path(F: np.ndarray, y: np.ndarray, weights: np.ndarray, penalties: np.ndarray) -> Iterator[Solution]:
        likelihood, theta = Counts(F, y, weights), None
        for penalty in penalties:
            pull = np.r_[INTERCEPT_PULL, np.full(F.shape[1] - 1, max(penalty, LEAST_PENALTY))]
            optimum = minimize(likelihood, pull, theta, tolerance)
            theta, inverse = optimum.theta, np.linalg.inv(optimum.hessian)
            left_out = left_out_scores(likelihood, theta, inverse)
            yield Solution(theta[:, None], len(theta) - float(inverse.diagonal() @ pull), left_out[:, None])

    criterion = "loo" if params["criterion"] == "gcv" and not data.independent else params["criterion"]
    objective = PenalizedFit(F, y, data.weights, Poisson(), path, lambda loss: 2 * loss, data.independent)
    splits = [] if data.independent else inner_splits(data, context)
    choice = search(objective, penalties, criterion, splits, PATIENCE if given is None else np.inf)
    name = "inner splits" if criterion == "loo" and splits else criterion
    info = {"penalty": choice.penalty, "curve": error_curve("penalty", penalties, name, choice.errors, name)}
    state = linear_state(eigen.center, eigen.unrotated(choice.coefficients[1:]), choice.coefficients[0])
    link = rates.link(F @ choice.coefficients[:, 0], topped=given is None)  # else the textbook's, to extrapolate too
    return Fitted(state, info, data.task.linked(link, choice.held_out), core=CoreState(link=link))
