"""A temperature T for survival curves: log H = reference + (log H - reference)/T, for the cumulative hazard H.

It divides every log hazard ratio by T, so proportional hazards stay proportional.
"""

from __future__ import annotations

import numpy as np

from entool.numerics.calibration import TEMPERATURE_CELLS
from entool.numerics.risk_sets import ratios_of

LEAST_HAZARD, MOST_HAZARD = 1e-300, 700.0  # curves of 1 and of 0 have these, so that the logarithm is finite
# The mean and the standard deviation of the prior on log T. A mean of shrunk models is a little timid, and the Brier
# score of few events says little. They were set on the data that docs/survival.md names.
OF_AN_ENSEMBLE = -0.1, 0.12
AFTER_SELECTION = 0.0, 1.0


def log_hazards(curves: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(-np.log(np.maximum(curves, np.exp(-MOST_HAZARD))), LEAST_HAZARD))


def of_log_hazards(logs: np.ndarray) -> np.ndarray:
    return np.exp(-ratios_of(logs))


def tempered(curves: np.ndarray, reference: np.ndarray, temperature: float | np.ndarray) -> np.ndarray:
    return np.minimum.accumulate(of_log_hazards(reference + (log_hazards(curves) - reference) / temperature), axis=-1)


def fit_temperature(
    curves: np.ndarray,
    shares: np.ndarray,
    reference: np.ndarray,
    truth: np.ndarray,
    weights: np.ndarray,
    prior: tuple[float, float],
) -> float:
    """For held-out (rows, members, times), and (rows, times) truth and weights. Each row counts as one normal error."""
    from scipy.optimize import minimize_scalar

    used, (mean, spread) = shares > 0, prior
    some = slice(None, None, 1 + len(curves) * used.sum() * len(reference) // TEMPERATURE_CELLS)
    apart, truth, weights = log_hazards(curves[some, used]) - reference, truth[some], weights[some]

    def loss(log_temperature: float) -> float:
        errors = shares[used] @ of_log_hazards(reference + apart * np.exp(-log_temperature)) - truth
        brier = max(float(np.vdot(weights * errors, errors)), 1e-300)
        return len(truth) / 2 * float(np.log(brier)) + ((log_temperature - mean) / spread) ** 2 / 2

    reach = min(5 * spread, 3.0)
    return float(np.exp(minimize_scalar(loss, bounds=(mean - reach, mean + reach), options={"xatol": 0.02}).x))
