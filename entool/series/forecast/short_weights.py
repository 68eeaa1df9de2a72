"""Weights for a series that is too short to tell good members apart: near equal, unless one is clearly worse."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from entool.series.forecast.members import Candidate
from entool.series.forecast.smoother import SEASONAL_NAIVE, SMOOTHING, STRUCTURAL, THETA_METHOD, SmoothingModel

# Before any test. The structural model is itself a mean over many forms of trend and season. These constants were set
# on the development series (docs/forecasting.md).
PRIOR = {STRUCTURAL: 4.0, SMOOTHING: 0.7, THETA_METHOD: 0.7, SEASONAL_NAIVE: 0.7}
STEPPERS, PRIOR_OF_A_STEPPER = 3, 0.3  # only the best few of the many that are tried take part
SHARPNESS, SHARPNESS_FOR_EACH_HORIZON, MOST_SHARPNESS = 1.0, 0.25, 12.0
LEAST_WEIGHT = 0.02


def near_equal_weights(candidates: Sequence[Candidate], squares: np.ndarray, horizons: float) -> np.ndarray:
    """prior * (least squared error / own) ** sharpness, which grows with the whole horizons that were tested."""
    prior = np.array([PRIOR[one.method] if isinstance(one, SmoothingModel) else 0.0 for one in candidates])
    prior[[at for at in np.argsort(squares, kind="stable") if not prior[at]][:STEPPERS]] = PRIOR_OF_A_STEPPER
    sharpness = min(SHARPNESS + SHARPNESS_FOR_EACH_HORIZON * horizons, MOST_SHARPNESS)
    weights = prior * ((squares.min() + 1e-20) / (squares + 1e-20)) ** sharpness
    weights[weights < LEAST_WEIGHT * weights.sum()] = 0
    return weights / weights.sum()
