"""A slope and offsets that fit a frozen model's outputs to the rows of a new site.

Steyerberg and others (2004), Statistics in Medicine 23, 2567.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy.special import expit

from entool.numerics.count_link import fit_slope
from entool.numerics.grade_link import PSEUDO_ROWS, cumulative_logits, exceeding
from entool.numerics.likelihoods import Cox, CumulativeLogit
from entool.numerics.losses import Poisson
from entool.numerics.newton import Likelihood, minimize
from entool.numerics.probabilities import log_of, softmax
from entool.numerics.risk_sets import RiskSets, ratios_of
from entool.numerics.statistics import moments

FEWEST_FOR_A_SLOPE = 10  # rows, or rows of each class: the customary least for one parameter
# Standard deviations of priors about no change. They only keep the fit finite where the classes do not overlap.
SLOPE_PRIOR, OFFSET_PRIOR = 3.0, 10.0
OFFSET_STEPS = 8
MOST_MATCHING_STEPS = 60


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
    from scipy import optimize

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
    start = np.zeros(len(precision))
    change = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    return {"slope": 1 + float(change[0]), "offsets": change[1:] - change[0] * center}


def of_means(
    outputs: np.ndarray, shares: np.ndarray, y: np.ndarray, weights: np.ndarray, slope: bool
) -> dict[str, Any]:
    """For counts: a Poisson regression on the log of the ensemble's mean, at the level that keeps the mean of y."""
    mean = shares @ outputs
    b = fit_slope(np.log(mean), y, weights)[0] if slope and np.ptp(mean) > 1e-9 * mean.max() else 1.0
    level = np.average(shares @ Poisson().outputs(b * np.log(outputs)), axis=0, weights=weights)
    return {"slope": b, "offsets": Poisson().best_constant(y, weights) - np.log(level)}


def of_grades(
    outputs: np.ndarray, shares: np.ndarray, y: np.ndarray, weights: np.ndarray, slope: bool
) -> dict[str, Any]:
    """Proportional odds on the ensemble's mean logit, with offsets that give each grade its share at the site."""
    score, weights = cumulative_logits(shares @ outputs).mean(axis=1), weights / weights.mean()
    added = np.full(y.shape[1], PSEUDO_ROWS)
    b = _slope_on(score, lambda F: CumulativeLogit(F, y, weights, added)) if slope else 1.0
    wanted = exceeding(weights @ y + added) / (len(y) + added.sum())
    return {"slope": b, "offsets": _matching(expit, b * cumulative_logits(outputs), shares, weights, wanted)}


def of_curves(
    log_hazards: np.ndarray,
    shares: np.ndarray,
    score: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    knots: np.ndarray,
    slope: bool,
) -> dict[str, Any]:
    """Cox's model on the ensemble's score, with a baseline that makes the mean curve the site's Kaplan-Meier.

    Beyond the site's follow-up the model's own hazard goes on, in the ratio that it has reached.
    """
    b = _slope_on(score, lambda F: Cox(F, y, weights / weights.mean())) if slope else 1.0
    reached = max(1, int(np.count_nonzero(knots <= y[:, 0].max())))
    free = RiskSets(y[:, 0], y[:, 1]).kaplan_meier(weights).at(knots[:reached])
    wanted = np.clip(1 - free, 0.1 / len(y), 1 - 0.1 / len(y))  # no event so far does not make one impossible
    offsets = _matching(lambda z: -np.expm1(-ratios_of(z)), b * log_hazards[..., :reached], shares, weights, wanted)
    usual = np.average(shares @ log_hazards[..., reached - 1 :], axis=0, weights=weights)
    return {"slope": b, "offsets": np.r_[offsets, offsets[-1] + (1 - b) * (usual[1:] - usual[0])]}


def _slope_on(score: np.ndarray, likelihood_of: Callable[[np.ndarray], Likelihood]) -> float:
    if np.ptp(score) < 1e-9:
        return 1.0
    return max(float(minimize(likelihood_of((score - score.mean())[:, None]), SLOPE_PRIOR**-2).theta[-1]), 0.0)


def _matching(
    rising: Callable[[np.ndarray], np.ndarray],
    z: np.ndarray,
    shares: np.ndarray,
    weights: np.ndarray,
    wanted: np.ndarray,
) -> np.ndarray:
    """For each column of (rows, members, columns), the offset a with which the mean of rising(z + a) is as wanted."""
    weights, offsets = weights / weights.sum(), -np.median(z, axis=(0, 1))
    low, high = -z.max(axis=(0, 1)) - 40, -z.min(axis=(0, 1)) + 40
    for _ in range(MOST_MATCHING_STEPS):  # Newton's steps, or bisection where one would leave the bracket
        here, beside = (weights @ (shares @ rising(z + at)) for at in (offsets, offsets + 1e-6))
        if np.abs(here - wanted).max() < 1e-9:
            break
        low, high = np.where(here <= wanted, offsets, low), np.where(here >= wanted, offsets, high)
        moved = offsets - np.clip((here - wanted) * 1e-6 / np.maximum(beside - here, 1e-300), -3, 3)
        offsets = np.where((low <= moved) & (moved <= high) & (beside > here), moved, (low + high) / 2)
    return offsets
