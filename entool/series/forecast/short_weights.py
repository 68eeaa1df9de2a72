"""Weights for a series that is too short to tell good members apart: near equal, unless one is clearly worse."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from entool.series.forecast.members import Candidate
from entool.series.forecast.smoother import SEASONAL_NAIVE, STRUCTURAL, SmoothingModel

# Before any test, members count alike. But the structural model is itself a mean over many forms of trend and season,
# and seasonal naive repeats last cycle's noise. All were set on the development series (docs/forecasting.md).
PRIOR = {STRUCTURAL: 2.0, SEASONAL_NAIVE: 0.5}
STEPPERS = 5  # only the best few of the many that are tried take part
TOLERANCE, MOST_HORIZONS = 1.5, 50
LEAST_WEIGHT = 0.02


def near_equal_weights(candidates: Sequence[Candidate], squares: np.ndarray, horizons: float) -> np.ndarray:
    """prior * exp(-horizons * excess^2), where excess is the log of a squared error over the least.

    That is flat among members that so few whole horizons cannot tell apart, and steep beyond them.
    """
    prior = np.array([PRIOR.get(one.method, 1.0) if isinstance(one, SmoothingModel) else 0.0 for one in candidates])
    prior[[at for at in np.argsort(squares, kind="stable") if not prior[at]][:STEPPERS]] = 1
    excess = np.log((squares + 1e-20) / (squares.min() + 1e-20))
    weights = prior * np.exp(-min(horizons, MOST_HORIZONS) * np.square(excess / TOLERANCE))
    weights[weights < LEAST_WEIGHT * weights.sum()] = 0
    return weights / weights.sum()
