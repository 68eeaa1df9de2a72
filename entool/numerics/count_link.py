"""From a model's score to a positive mean: exp(slope score + offset).

A regression on the counts themselves may be 0 or below. Its link has a "bend" c, and reads the logarithm of
(s + sqrt(s² + c²))/2, which is s where that is well above c, and is always positive.

Beyond a link's "top" the mean goes on straight, so that an outlying input does not make it grow exponentially.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from entool.numerics.likelihoods import Counts
from entool.numerics.losses import Poisson
from entool.numerics.newton import minimize

BENDS = (1.0, 0.3, 0.1, 0.03, 0.003)  # to choose from, as shares of the mean count
SLOPE_PULL = 0.01  # it only keeps the slope finite
MOST_ROWS = 5000


def _logs(scores: np.ndarray, bend: float) -> np.ndarray:
    return np.log(bend / 2) + np.arcsinh(scores / bend)


def linked(link: Mapping[str, Any], scores: np.ndarray) -> np.ndarray:
    logs = link["slope"] * (_logs(scores, link["bend"]) if "bend" in link else scores) + link["offset"]
    top = link.get("top", np.inf)
    return Poisson().outputs(np.minimum(logs, top)) * (1 + np.maximum(logs - top, 0))


def fit_slope(logs: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """b >= 0 in the Poisson regression of y on (rows, 1) log means, and the loss there."""
    relative = y * np.exp(-Poisson().best_constant(y, weights))
    F = np.column_stack([np.ones(len(y)), logs - np.average(logs, weights=weights, axis=0)])
    optimum = minimize(Counts(F, relative, weights / weights.mean()), np.array([1e-9, SLOPE_PULL]), tolerance=1e-4)
    return max(float(optimum.theta[1]), 0.0), optimum.loss


def fit_link(held_out: np.ndarray, y: np.ndarray, weights: np.ndarray) -> dict[str, float]:
    """For a held-out regression of y. Rows with NaN only count for the mean."""
    log_mean = Poisson().best_constant(y, weights).item()
    known = np.flatnonzero(np.isfinite(held_out[:, 0]))
    if not y[known].any():
        return {"slope": 0.0, "offset": log_mean, "bend": 1.0}
    some = known[:: 1 + len(known) // MOST_ROWS]
    best = 0.0, np.inf, 1.0
    for bend in np.exp(log_mean) * np.array(BENDS):
        slope, loss = fit_slope(_logs(held_out[some], bend), y[some], weights[some])
        if loss >= best[1]:
            break
        best = slope, loss, float(bend)
    link = {"slope": best[0], "offset": 0.0, "bend": best[2]}
    return {**link, "offset": log_mean - float(np.log(np.average(linked(link, held_out[known]), 0, weights[known])[0]))}
