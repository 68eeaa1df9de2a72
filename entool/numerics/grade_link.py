"""From a model's scores to the probabilities of ordered grades.

    logit P(grade > k) = intercepts[k] + slope score

A regression on all of the indicators "grade > k" has their mean as the score, and adds `own` times each one's logit.
"""

from __future__ import annotations

from typing import TypedDict

import numpy as np
from scipy.special import expit, logit

from entool.numerics.likelihoods import CumulativeLogit
from entool.numerics.logistic_newton import Contrasts, minimize_log_loss
from entool.numerics.newton import minimize
from entool.numerics.probabilities import LEAST_PROBABILITY
from entool.numerics.statistics import moments, reciprocal

MOST_INDICATORS = 11  # of more grades, a regression gets only the mean
PSEUDO_ROWS = 0.1  # of each grade, at the mean score. They keep every grade possible, and the slope finite
SLOPE_PULL, OWN_PULL = 0.01, 4.0  # precisions of normal priors about 0, as in calibration.py
SUREST = 0.02  # a regression's share is cut here before its logit is taken
MOST_ROWS = 5000  # that the few numbers are fitted to


class GradeLink(TypedDict):
    intercepts: np.ndarray
    slope: float
    own: float


def exceeding(probabilities: np.ndarray) -> np.ndarray:
    """P(grade > k) for every grade but the last, along the last axis."""
    return probabilities[..., :0:-1].cumsum(axis=-1)[..., ::-1]


def cumulative_logits(probabilities: np.ndarray) -> np.ndarray:
    """Their logits, with both tails to full precision."""
    up_to = probabilities[..., :-1].cumsum(axis=-1)
    return np.log(np.maximum(exceeding(probabilities), 1e-300)) - np.log(np.maximum(up_to, 1e-300))


def of_cumulative_logits(logits: np.ndarray) -> np.ndarray:
    """The inverse. Logits that are out of order are sorted."""
    logits, end = np.sort(logits, axis=-1)[..., ::-1], np.full((*logits.shape[:-1], 1), np.inf)
    reach, exceed = np.concatenate([end, logits], axis=-1), np.concatenate([logits, -end], axis=-1)
    return np.maximum(expit(reach) * expit(-exceed) * -np.expm1(exceed - reach), LEAST_PROBABILITY**2)


def _logits(shares: np.ndarray) -> np.ndarray:
    return logit(np.clip(shares, SUREST, 1 - SUREST))


def linked(link: GradeLink, scores: np.ndarray) -> np.ndarray:
    logits = link["intercepts"] + link["slope"] * scores.mean(axis=1, keepdims=True)
    return of_cumulative_logits(logits + link["own"] * _logits(scores) if link["own"] else logits)


def regression_targets(y: np.ndarray, several: bool) -> np.ndarray:
    indicators = exceeding(y)
    return indicators if several and indicators.shape[1] <= MOST_INDICATORS else indicators.mean(axis=1, keepdims=True)


def fit_link(held_out: np.ndarray, y: np.ndarray, weights: np.ndarray) -> GradeLink:
    """For held-out regressions of `regression_targets`. Rows with NaN only count if there are no others."""
    known = np.flatnonzero(np.isfinite(held_out).all(axis=1))
    if not len(known):
        held_out, known = np.zeros(held_out.shape), np.arange(len(y))
    known = known[:: 1 + len(known) // MOST_ROWS]
    scores, y, weights = held_out[known], y[known], weights[known] / weights[known].mean()
    mean = scores.mean(axis=1, keepdims=True)
    center, spread = moments(mean, weights)
    F = (mean - center) * reciprocal(spread)
    likelihood = CumulativeLogit(F, y, weights, np.full(y.shape[1], PSEUDO_ROWS))
    theta, own = minimize(likelihood, SLOPE_PULL, tolerance=1e-4).theta, 0.0
    if theta[-1] <= 0:  # on noise, held-out scores tend to point the wrong way
        theta = likelihood.start
    if scores.shape[1] > 1:
        theta, own = _with_own_logits(theta, F, _logits(scores), y, weights)
    slope = float(theta[-1] * reciprocal(spread)[0])
    return {"intercepts": theta[:-1] - slope * center, "slope": slope, "own": own}


def _with_own_logits(
    theta: np.ndarray, F: np.ndarray, logits: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, float]:
    """One logistic regression over all pairs of a row and an indicator. Where that gains nothing, `theta` stays."""
    n, count = logits.shape
    center = weights @ logits / n
    design = np.column_stack([np.tile(np.eye(count), (n, 1)), np.repeat(F, count), (logits - center).ravel()])
    targets = exceeding((n * y + PSEUDO_ROWS) / (n + PSEUDO_ROWS * y.shape[1])).reshape(1, -1)
    pull, start = np.r_[np.full(count, 1e-9), SLOPE_PULL, OWN_PULL], np.r_[theta, 0.0]
    found = minimize_log_loss(Contrasts(design, 1), targets, np.repeat(weights, count), pull, start, 1e-4).theta
    if found[-1] <= 0:
        return theta, 0.0
    return found[:-1] - found[-1] * np.r_[center, 0.0], float(found[-1])
