"""Penalized linear fits under the losses that are sums of ramps: absolute, Huber, hinge, and any with a dead zone.

A ramp is the maximum of a u - softness a²/2 over 0 <= a <= slope: zero for u < 0, then quadratic, then straight.
Each row has one for u = y - z - eps and one for u = z - y - eps; the hinge has only the one on its wrong side.
"""

from __future__ import annotations

import numpy as np

from entool.numerics.losses import Absolute, Hinge, Huber
from entool.runtime.deadlines import afford, seconds_left

MOST_STEPS, GAP = 80, 1e-9


def _ramps(loss: Absolute | Huber | Hinge, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, float, float]:
    """Each ramp's side and its u at z = 0, both (ramps, rows), and their softness and slope."""
    if isinstance(loss, Hinge):
        return 2 * y[None] - 1, np.ones((1, len(y))), 0.0, 1.0
    sides = np.array([[1.0], [-1.0]])
    softness, slope = (1.0, float(loss.threshold)) if isinstance(loss, Huber) else (0.0, 1.0)
    return sides, sides * y - loss.eps, softness, slope


def interior_point_fit(
    F: np.ndarray, y: np.ndarray, weights: np.ndarray, penalty: float, loss: Absolute | Huber | Hinge
) -> tuple[np.ndarray, float]:
    """The b with the least sum(w loss(y, F b)) + penalty |b[1:]|²/2, and its degrees of freedom. F[:, 0] is 1.

    A primal-dual interior-point method: Newton's steps towards P b = F' W sum(side a), u - softness a + low - high = 0
    and a low = (slope - a) high = mu, while mu goes to 0. Each step is one weighted ridge regression.
    The tolerances suit a y of about unit spread.
    """
    sides, u, softness, slope = _ramps(loss, y)
    # No residual of the solution can have a larger loss than all rows together have at b = 0.
    slope = slope if np.isfinite(slope) else 1 + np.sqrt(weights @ y**2 / weights.min()) / softness
    pull = np.r_[0.0, np.full(F.shape[1] - 1, penalty)]
    b = np.zeros(F.shape[1])
    a = np.full(u.shape, min(slope / 2, 1.0))
    room = slope - a
    low, high = 1 + np.maximum(-u, 0), (a + np.maximum(u, 0)) / np.maximum(room, 1)
    reduction, infeasible = 0.3, 1.0
    for _ in range(MOST_STEPS):
        afford(2.0 * F.size * F.shape[1] + F.shape[1] ** 3)
        mu = float((a * low + room * high).mean()) / 2
        low_ratio, high_ratio = low / a, high / room
        low_goal, high_goal = reduction * mu / a, reduction * mu / room
        give = 1 / (softness + low_ratio + high_ratio)
        push = (u - softness * a + low_goal - high_goal) * give
        curvature = F.T @ ((weights * give.sum(axis=0))[:, None] * F)
        hessian = curvature + np.diag(pull + 1e-14 * curvature.diagonal())
        if (mu < GAP * min(slope, 1) and infeasible < 1e3 * GAP) or (seconds_left() < 0 and infeasible < 1):
            break
        db = np.linalg.solve(hessian, F.T @ (weights * (sides * (a + push)).sum(axis=0)) - pull * b)
        du = -sides * (F @ db)
        da = push + du * give
        dlow, dhigh = low_goal - low - low_ratio * da, high_goal - high + high_ratio * da
        nearest = max(-(da / a).min(), (da / room).max(), -(dlow / low).min(), -(dhigh / high).min())
        step = 0.99 / max(nearest, 0.99)
        b, u, low, high = b + step * db, u + step * du, low + step * dlow, high + step * dhigh
        a, room = a + step * da, room - step * da
        reduction, infeasible = max((1 - step) ** 2, 0.05), infeasible * (1 - step)
    return b, float(np.trace(np.linalg.solve(hessian, curvature)))
