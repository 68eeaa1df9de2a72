"""Penalized logistic regression along a path of penalties, with approximate leave-one-out."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from entool.numerics.logistic_newton import Contrasts, minimize_log_loss
from entool.numerics.losses import LogLoss
from entool.runtime.deadlines import checkpoint, seconds_left

LEAST_PENALTY = 1e-10  # without any, separable classes have no finite solution
INTERCEPT_PULL = 1e-6  # keeps the intercept of a class without rows finite


@dataclass(frozen=True)
class Solution:
    coefficients: np.ndarray  # (columns, scores): the scores are F coefficients
    dof: float
    left_out: np.ndarray  # (rows, scores), one Newton step towards the fit without that row


def logistic_path(
    F: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    penalties: np.ndarray,
    tolerance: float = 1e-10,
    start: np.ndarray | None = None,
) -> Iterator[Solution]:
    """The least sum(w log loss) + penalty |slopes|²/2 for each penalty in turn. F[:, 0] is 1.

    y has a column for each class, or for two classes that of the second.
    """
    design, targets = Contrasts(F, y.shape[1]), np.ascontiguousarray(y.T)
    if start is None:
        start = np.zeros((F.shape[1], y.shape[1]))
        start[0] = LogLoss().best_constant(y, weights)
    theta = (design.Q.T @ start.T).ravel()
    for penalty in penalties:
        pull = np.full(design.shape, max(penalty, LEAST_PENALTY))
        pull[:, 0] = INTERCEPT_PULL
        theta, _, p, hessian = minimize_log_loss(design, targets, weights, pull.ravel(), theta, tolerance)
        inverse = np.linalg.inv(hessian)
        left_out = design.logits(theta) + design.step_away(inverse, p, targets, weights)
        dof = len(theta) - float(inverse.diagonal() @ pull.ravel())
        yield Solution((design.Q @ theta.reshape(design.shape)).T, dof, left_out.T)


def large_logistic_fit(
    F: np.ndarray, y: np.ndarray, weights: np.ndarray, penalty: float, start: np.ndarray
) -> np.ndarray:
    """The same coefficients, where the Hessian is too large to form. SciPy needs only its products with vectors."""
    from scipy.optimize import minimize

    loss, pull = LogLoss(), np.r_[INTERCEPT_PULL, np.full(F.shape[1] - 1, max(penalty, LEAST_PENALTY))][:, None]
    # The columns are orthogonal, so in these units the Hessian at the start is close to the identity.
    unit = 1 / np.sqrt(weights @ np.square(F) / (4 * y.shape[1]) + pull[:, 0])[:, None]
    seen: dict[str, np.ndarray] = {}

    def value_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        checkpoint()
        B = unit * flat.reshape(start.shape)
        z = F @ B
        gradient = F.T @ (weights[:, None] * loss.gradient(y, z)) + pull * B
        return weights @ loss.value(y, z).sum(axis=1) + np.vdot(pull * B, B) / 2, (unit * gradient).ravel()

    def hessian_times(flat: np.ndarray, direction: np.ndarray) -> np.ndarray:
        checkpoint()
        if not np.array_equal(seen.get("at", ()), flat):
            seen.update(at=flat.copy(), p=loss.probabilities(F @ (unit * flat.reshape(start.shape))))
        V = unit * direction.reshape(start.shape)
        moved = seen["p"] * (F @ V)
        return (
            unit * (F.T @ (weights[:, None] * (moved - seen["p"] * moved.sum(axis=1, keepdims=True))) + pull * V)
        ).ravel()

    def stop_at_the_time_limit(flat: np.ndarray) -> None:
        if seconds_left() < 0:
            raise StopIteration

    found = minimize(
        value_and_gradient,
        (start / unit).ravel(),
        method="trust-ncg",
        jac=True,
        hessp=hessian_times,
        callback=stop_at_the_time_limit,
        options={"gtol": 1e-7, "maxiter": 200},
    )
    return unit * found.x.reshape(start.shape)
