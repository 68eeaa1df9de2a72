"""A slope and offsets that fit a frozen model's outputs to the rows of a new site.

Steyerberg and others (2004), Statistics in Medicine 23, 2567.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from entool.numerics.probabilities import log_of, softmax
from entool.numerics.statistics import moments

FEWEST_FOR_A_SLOPE = 10  # rows, or rows of each class: the customary least for one parameter
# Standard deviations of priors about no change. They only keep the fit finite where the classes do not overlap.
SLOPE_PRIOR, OFFSET_PRIOR = 3.0, 10.0
OFFSET_STEPS = 8


def of_values(outputs: np.ndarray, y: np.ndarray, weights: np.ndarray, slope: bool) -> dict[str, Any]:
    """y = slope outputs + offsets by least squares, for each column. No slope is negative, here or below."""
    (center, spread), mean = moments(outputs, weights), moments(y, weights)[0]
    slopes = np.ones(y.shape[1])
    if slope:
        varies = spread > 0
        standard = (outputs - center)[:, varies] / spread[varies]
        covariance = weights @ (standard * (y - mean)[:, varies]) / weights.sum()
        slopes[varies] = np.maximum(covariance / spread[varies], 0)
    return {"slope": slopes, "offsets": mean - slopes * center}


def with_the_mean_kept(
    line: Mapping[str, Any],
    outputs: np.ndarray,
    shares: np.ndarray,
    floors: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
) -> dict[str, Any]:
    """The members' floors raise the mean of a line. This lowers its offsets, by Newton's method, until that is y's."""
    offsets, weights = line["offsets"], weights / weights.sum()
    for _ in range(OFFSET_STEPS):
        free = line["slope"] * outputs + offsets
        excess, rate = weights @ (shares @ np.maximum(free, floors) - y), weights @ (shares @ (free > floors))
        offsets = offsets - np.divide(excess, rate, out=np.zeros_like(excess), where=rate > 0)
    return {"slope": line["slope"], "offsets": offsets}


def of_probabilities(
    outputs: np.ndarray, shares: np.ndarray, indicators: np.ndarray, weights: np.ndarray, slope: bool
) -> dict[str, Any]:
    """The least log loss of Σ_m share_m softmax(slope log p_m + offsets), for (rows, members, classes).

    For one member this is the logistic regression of y on its log odds.
    """
    from scipy.optimize import minimize

    logs, truth, weights = log_of(outputs), indicators[:, None], weights / weights.mean()
    center = np.einsum("i,m,imk->k", weights, shares, logs) / weights.sum()  # so that the slope moves no offset
    logs = logs - center
    precision = np.r_[SLOPE_PRIOR, np.full(len(center), OFFSET_PRIOR)] ** -2.0

    def loss(change: np.ndarray) -> tuple[float, np.ndarray]:
        p = softmax((1 + change[0]) * logs + center + change[1:])
        of_true_class = shares * np.maximum((p * truth).sum(axis=2), 1e-300)
        mixture = of_true_class.sum(axis=1)
        by_scores = (weights[:, None] * of_true_class / mixture[:, None])[..., None] * (p - truth)
        gradient = np.r_[(by_scores * logs).sum(), by_scores.sum(axis=(0, 1))] + precision * change
        return float(precision @ change**2 / 2 - weights @ np.log(mixture)) / len(logs), gradient / len(logs)

    bounds = [(-1, None) if slope else (0, 0), *[(None, None)] * len(center)]
    options = {"ftol": 1e-14, "gtol": 1e-9}
    change = minimize(loss, np.zeros(len(precision)), jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    return {"slope": 1 + float(change[0]), "offsets": change[1:] - change[0] * center}
