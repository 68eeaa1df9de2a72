"""The one temperature that an ensemble of classifiers applies inside each member."""

from __future__ import annotations

import numpy as np

from entool.core.model import Model, check_trained, with_state
from entool.numerics.calibration import log_of

# Standard deviation of the prior on log T. Without it, a test set with no mistakes would ask for certainty.
PRIOR_WIDTH = 0.55
MOST_CELLS = 200_000


def shared_temperature(outputs: np.ndarray, weights: np.ndarray, y: np.ndarray, row_weights: np.ndarray) -> float:
    """The T for which the weighted mean of the members' p^(1/T), each normalized, has the least log loss.

    `outputs` are held-out probabilities, (rows, members, classes), and `y` the class indicators.
    """
    used = weights > 0
    step = 1 + len(y) * used.sum() * y.shape[1] // MOST_CELLS
    logs = np.ascontiguousarray(log_of(outputs[::step, used]).T)
    logs -= logs.max(axis=0)
    of_true_class = (logs * y[::step].T[:, None]).sum(axis=0)
    row_weights = row_weights[::step] / row_weights[::step].mean()

    def loss(log_temperature: float) -> float:
        sharpness = np.exp(-log_temperature)
        p = np.exp(sharpness * of_true_class) / np.exp(sharpness * logs).sum(axis=0)
        return float(log_temperature**2 / (2 * PRIOR_WIDTH**2) - row_weights @ log_of(weights[used] @ p))

    best, least = 0.0, loss(0.0)
    for stride in 0.8 * 0.5 ** np.arange(6):
        least, best = min((least, best), *((loss(at), at) for at in (best - stride, best + stride)))
    return float(np.exp(best))


def with_temperature(member: Model, temperature: float) -> Model:
    """Temperatures multiply, so a member that has one keeps its effect."""
    return with_state(member, temperature=temperature * check_trained(member)[0].get("temperature", 1.0))
