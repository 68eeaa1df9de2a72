"""Weights for a series that is too short to tell good members apart: near equal, unless one is clearly worse."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from entool.series.forecast.members import Candidate
from entool.series.forecast.smoother import SEASONAL_NAIVE, SMOOTHING, STRUCTURAL, THETA_METHOD, SmoothingModel

# Before any test. The structural model is itself a mean over many forms of trend and season. These constants were set
# on the development series (docs/forecasting.md).
PRIOR = {STRUCTURAL: 2.0, SMOOTHING: 1.0, THETA_METHOD: 1.0, SEASONAL_NAIVE: 1.0}
STEPPERS, PRIOR_OF_A_STEPPER = 5, 0.6  # only the best few of the many that are tried take part
TOLERANCE, MOST_HORIZONS = 2.0, 50
LEAST_WEIGHT = 0.02


def near_equal_weights(candidates: Sequence[Candidate], squares: np.ndarray, horizons: float) -> np.ndarray:
    """prior * exp(-horizons * excess^2), where excess is the log of a squared error over the least.

    That is flat among members that so few whole horizons cannot tell apart, and steep beyond them.
    """
    prior = np.array([PRIOR[one.method] if isinstance(one, SmoothingModel) else 0.0 for one in candidates])
    prior[[at for at in np.argsort(squares, kind="stable") if not prior[at]][:STEPPERS]] = PRIOR_OF_A_STEPPER
    excess = np.log((squares + 1e-20) / (squares.min() + 1e-20))
    weights = prior * np.exp(-min(horizons, MOST_HORIZONS) * np.square(excess / TOLERANCE))
    weights[weights < LEAST_WEIGHT * weights.sum()] = 0
    return weights / weights.sum()
