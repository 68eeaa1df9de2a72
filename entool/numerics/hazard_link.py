"""From a model's scores to survival curves, and what a regression is given in the place of censored times.

A link cuts time into periods, in each of which the hazards are proportional:

    S(t_k) = exp(-Σ_j hazards[j, k] exp((scores - center) slopes[:, j]))

where hazards[j, k] is the baseline hazard that period j has accumulated by the knot t_k.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypedDict

import numpy as np

from entool.numerics.likelihoods import Cox, Stratified, log_survival
from entool.numerics.newton import minimize
from entool.numerics.risk_sets import PartialLikelihood, RiskSets, Steps, ratios_of
from entool.numerics.statistics import moments, reciprocal

MOST_PERIODS, EVENTS_OF_A_PERIOD = 3, 25
# Precisions of normal priors about 0, for standardized scores: on their slope, and on how it changes with the period.
# These and the periods were set on the data that docs/survival.md names.
SLOPE_PULL, CHANGE_PULL = 0.5, 10.0
MOST_ROWS = 5000  # that the few slopes are fitted to


class HazardLink(TypedDict):
    center: np.ndarray
    slopes: np.ndarray  # (scores, periods)
    hazards: np.ndarray  # (periods, knots)


def curves(link: Mapping[str, Any], scores: np.ndarray) -> np.ndarray:
    if "distribution" in link:
        return np.exp(log_survival(link["distribution"], link["at_knots"] + scores))
    return np.exp(-ratios_of((scores - link["center"]) @ link["slopes"]) @ link["hazards"])


def proportional(cumulative_hazard: np.ndarray) -> HazardLink:
    """For one score that is the log hazard ratio itself."""
    return {"center": np.zeros(1), "slopes": np.ones((1, 1)), "hazards": cumulative_hazard[None]}


def parametric(distribution: str, at_knots: np.ndarray) -> Mapping[str, Any]:
    """S(t_k) is the distribution's chance to exceed at_knots[k] + score. For Weibull's the hazards are proportional."""
    if distribution == "weibull":
        return proportional(ratios_of(at_knots))
    return {"distribution": distribution, "at_knots": at_knots}


def period_ends(y: np.ndarray, several: bool) -> np.ndarray:
    """Each period has about as many events. The last has no end."""
    times = np.sort(y[y[:, 1] > 0, 0])
    count = min(MOST_PERIODS, len(times) // EVENTS_OF_A_PERIOD) if several else 1
    ends = np.unique(times[np.arange(1, count) * len(times) // max(count, 1)])
    return np.r_[ends[ends < times.max(initial=0)], np.inf]


def martingale_residuals(y: np.ndarray, weights: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Each row's events less those expected of any row, up to each of these times. The log-rank test sums the last."""
    sets = RiskSets(y[:, 0], y[:, 1])
    expected = Steps(sets.times, sets.hazards(weights).cumsum(), 0.0)
    return y[:, 1:] * (y[:, :1] <= ends) - expected.at(np.minimum(y[:, :1], ends))


def fit_link(held_out: np.ndarray, y: np.ndarray, weights: np.ndarray, knots: np.ndarray) -> HazardLink:
    """For held-out regressions of `martingale_residuals`. Rows with NaN only count if no event is left without them."""
    ends = period_ends(y, held_out.shape[1] > 1)
    known = np.isfinite(held_out).all(axis=1)
    if not y[known, 1].any():
        held_out, known = np.zeros(held_out.shape), np.ones(len(y), dtype=bool)
    scores, y, weights = held_out[known], y[known], weights[known] / weights[known].mean()
    center = moments(scores, weights)[0]
    scores = scores - center
    slopes = _slopes(scores, y, weights, ends)
    hazards = np.zeros((len(ends), len(knots)))
    for period, (rows, own) in enumerate(_in_periods(y, ends)):
        if own[:, 1].any():
            partial = PartialLikelihood(own[:, 0], own[:, 1], weights[rows])
            hazards[period] = partial.cumulative_hazard(scores[rows] @ slopes[:, period]).at(knots)
    return {"center": center, "slopes": slopes, "hazards": hazards}


def _in_periods(y: np.ndarray, ends: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each, the rows that reach it, and their y censored at its end."""
    reaching = [np.flatnonzero(y[:, 0] > start) for start in np.r_[-np.inf, ends[:-1]]]
    return [
        (rows, np.column_stack([np.minimum(y[rows, 0], end), y[rows, 1] * (y[rows, 0] <= end)]))
        for rows, end in zip(reaching, ends, strict=True)
    ]


def _slopes(scores: np.ndarray, y: np.ndarray, weights: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """A Cox model on the score of the whole follow-up; and in each period, on what that period's own score adds."""
    count = len(ends)
    whole = np.eye(count)[:, -1] * reciprocal(moments(scores, weights)[1])[-1]
    if count == 1:
        features, pull = whole[None, :, None], np.array([SLOPE_PULL])
    else:
        own = np.eye(count) - np.eye(count, k=1)  # the increments of the cumulated residuals
        own *= reciprocal(moments(scores @ own, weights)[1])
        features = np.array(
            [np.column_stack([whole, own[:, at], np.outer(whole, np.eye(count)[at])]) for at in range(count)]
        )
        pull = np.r_[SLOPE_PULL, np.full(1 + count, CHANGE_PULL)]
    some = slice(None, None, 1 + len(y) // MOST_ROWS)
    periods = zip(_in_periods(y[some], ends), features, strict=True)
    strata = [Cox(scores[some][rows] @ F, own, weights[some][rows]) for (rows, own), F in periods if own[:, 1].any()]
    theta = minimize(Stratified(strata), pull, tolerance=1e-2).theta if strata else np.zeros(len(pull))
    slopes = (features @ theta).T
    # On noise, held-out scores tend to point the wrong way. Hazards that cross still do so in some period.
    return slopes if (theta[:2] > 0).any() else np.zeros(slopes.shape)
