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
# Precisions of normal priors: on the slope of the whole score, about 1; on that of a period's own, about OWN_SLOPE; and
# on how the first changes with the period, about 0. These and the periods were set on the data of docs/survival.md.
SLOPE_PULL, OWN_PULL, CHANGE_PULL = 10.0, 3.0, 5.0
OWN_SLOPE = 0.5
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


def _emphasis(y: np.ndarray, weights: np.ndarray) -> tuple[RiskSets, np.ndarray, np.ndarray]:
    """At each distinct time, the hazard, and how much an event counts then: Kaplan-Meier's estimate just before."""
    sets = RiskSets(y[:, 0], y[:, 1])
    hazards = sets.hazards(weights)
    return sets, hazards, np.cumprod(np.r_[1.0, 1 - hazards[:-1]])


def martingale_residuals(y: np.ndarray, weights: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Each row's events less those expected of any row, up to each of these times, with early ones counting more.

    The last are the scores of the G-rho test with rho = 1: Harrington and Fleming (1982), Biometrika 69, 553. Unlike
    the log-rank's they are bounded, so that a few long survivors do not sway a regression.
    """
    sets, hazards, emphasis = _emphasis(y, weights)
    expected = Steps(sets.times, (emphasis * hazards).cumsum(), 0.0)
    return emphasis[sets.place, None] * y[:, 1:] * (y[:, :1] <= ends) - expected.at(np.minimum(y[:, :1], ends))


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
    """A Cox model on the score of the whole follow-up; and in each period, on how that period's own score differs.

    A small log hazard ratio z moves a martingale residual's mean by z times the rows' mean emphasis on events. So in
    these units a regression that is right has the slope 1, which is what few events fall back on.
    """
    count = len(ends)
    sets, _, emphasis = _emphasis(y, weights)
    shares = np.bincount(np.searchsorted(ends, y[:, 0]), weights * y[:, 1] * emphasis[sets.place], count) / len(y)
    whole = np.eye(count)[:, -1] * reciprocal(shares.sum(keepdims=True))
    if count == 1:
        features, pull, prior = whole[None, :, None], np.array([SLOPE_PULL]), np.ones(1)
    else:
        own = (np.eye(count) - np.eye(count, k=1)) * reciprocal(shares) - whole[:, None]
        each = [np.column_stack([whole, own[:, at], np.outer(whole, np.eye(count)[at])]) for at in range(count)]
        features, pull = np.array(each), np.r_[SLOPE_PULL, OWN_PULL, np.full(count, CHANGE_PULL)]
        prior = np.r_[1.0, OWN_SLOPE, np.zeros(count)]
    some = slice(None, None, 1 + len(y) // MOST_ROWS)
    periods = zip(_in_periods(y[some], ends), features, strict=True)
    strata = [Cox(scores[some][rows] @ F, own, weights[some][rows]) for (rows, own), F in periods if own[:, 1].any()]
    theta = minimize(Stratified(strata), pull, tolerance=0.1, prior=prior).theta if strata else prior
    theta[:2] = np.maximum(theta[:2], 0)  # on noise, held-out scores tend to point the wrong way
    return (features @ theta).T
