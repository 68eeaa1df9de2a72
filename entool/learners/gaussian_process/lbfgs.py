"""A short L-BFGS for dear functions: it counts evaluations, bounds its steps, and obeys the time limit.

SciPy's L-BFGS-B, given the same evaluations and the same rule to stop, took as long. But rbf's test RMSE was 1.2%
higher with it, over three folds of 12 regression sets, and 35% on the worst.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from entool.runtime.deadlines import checkpoint, seconds_left

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]
LONGEST_STEP = 1.5


def minimize(objective: Objective, start: np.ndarray, evaluations: int, tolerance: float) -> tuple[np.ndarray, float]:
    """The best point and its value. It stops once three steps together gain less than `tolerance`.

    `objective` returns a value and its gradient. A value of NaN counts as too long a step.
    """
    at, (value, gradient) = start, objective(start)
    values = [value]
    moves, turns = np.empty((0, len(at))), np.empty((0, len(at)))
    step = -gradient / max(np.abs(gradient).max() / 0.7, 1.0)
    for _ in range(evaluations - 1):
        checkpoint()
        if seconds_left() < 0 or not gradient @ step < 0:
            break
        new_value, new_gradient = objective(at + step)
        if not new_value <= value + 1e-4 * (gradient @ step):
            step = step * 0.3
            continue
        turn = new_gradient - gradient
        if turn @ step > 1e-10 * (turn @ turn):
            moves, turns = np.vstack([moves, step]), np.vstack([turns, turn])
        at, value, gradient = at + step, new_value, new_gradient
        values.append(value)
        if len(values) > 3 and values[-4] - value < tolerance:
            break
        step = -_times_inverse_hessian(gradient, moves, turns) if len(moves) else 2 * step
        step /= max(np.abs(step).max() / LONGEST_STEP, 1.0)
    return at, value


def _times_inverse_hessian(gradient: np.ndarray, moves: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """The compact form of the two-loop recursion, which needs no loop in Python."""
    products = moves @ turns.T
    scale = products[-1, -1] / (turns[-1] @ turns[-1])
    inverse = np.linalg.inv(np.triu(products))
    first = inverse @ (moves @ gradient)
    rest = scale * (gradient - first @ turns)
    return rest + ((products.diagonal() * first - turns @ rest) @ inverse) @ moves
