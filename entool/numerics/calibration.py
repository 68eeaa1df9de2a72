"""Calibration: p = softmax(a s + b) for held-out scores s.

A link has a free slope a and offsets b (Platt scaling, for any number of classes). A temperature T is the case
a = 1/T, b = 0, s = log p.
"""

from __future__ import annotations

from typing import TypedDict

import numpy as np

from entool.numerics.logistic_newton import Rescaling, minimize_log_loss
from entool.numerics.probabilities import log_of, softmax

# The offsets are drawn lightly to the classes' frequencies, so that a class with no rows keeps a finite one.
OFFSET_PULL = 0.1
SLOPE_PULL = 4e-3  # in units of the guessed slope; only keeps the Hessian regular where the scores are constant
# Standard deviation of the prior on log T. Without it, a test set with no mistakes would ask for certainty.
TEMPERATURE_PRIOR = 0.55
TEMPERATURE_REACH, TEMPERATURE_TOLERANCE = 3 * TEMPERATURE_PRIOR, 0.01  # of log T
TEMPERATURE_STEPS = 10
TEMPERATURE_CELLS = 200_000  # rows x members x classes that one number is fitted to


class Link(TypedDict):
    slope: float
    offsets: np.ndarray
    logs: bool  # its scores are the logarithms of the outputs, which are probabilities already


def link_scores(outputs: np.ndarray, logs: bool) -> np.ndarray:
    """One for each class. Two classes need only one regression."""
    if logs:
        return log_of(outputs)
    return np.hstack([1 - outputs, outputs]) if outputs.shape[1] == 1 else outputs


def linked(link: Link, outputs: np.ndarray) -> np.ndarray:
    return softmax(link["slope"] * link_scores(outputs, link["logs"]) + link["offsets"])


def tempered(probabilities: np.ndarray, temperature: float | np.ndarray) -> np.ndarray:
    """p^(1/T), normalized. T below 1 sharpens."""
    return softmax(log_of(probabilities) / temperature)


def smoothed(indicators: np.ndarray) -> np.ndarray:
    """(classes, rows) targets with half a row of each class spread over all, so that every slope stays finite."""
    n_rows, n_classes = indicators.shape
    return np.ascontiguousarray((n_rows * indicators.T + 0.5) / (n_rows + 0.5 * n_classes))


def fit_link(outputs: np.ndarray, indicators: np.ndarray, weights: np.ndarray, logs: bool = False) -> Link:
    """For held-out regressions of the 0/1 indicators or, with `logs`, held-out probabilities.

    Rows with NaN are skipped. With none left, the link gives every row the classes' frequencies.
    """
    known = np.isfinite(outputs).all(axis=1)
    if not known.any():
        return {"slope": 0.0, "offsets": np.log(smoothed(indicators) @ weights / weights.sum()), "logs": logs}
    indicators, weights = indicators[known], weights[known]
    neutral = link_scores((smoothed(indicators) @ weights / weights.sum())[None], logs)[0]
    # The log odds rise by 4 for a unit of p near 1/2, which two classes' scores share. Probabilities are too sure.
    slope, offsets = fit_slope(link_scores(outputs[known], logs) - neutral, indicators, weights, 0.5 if logs else 2.0)
    return {"slope": slope, "offsets": offsets - slope * neutral, "logs": logs}


def fit_slope(
    evidence: np.ndarray, indicators: np.ndarray, weights: np.ndarray, guess: float
) -> tuple[float, np.ndarray]:
    """The a >= 0 and b for which softmax(a evidence + b) has the least log loss. Evidence of 0 favours no class."""
    weights, targets = weights / weights.mean(), smoothed(indicators)
    prior = np.log(targets @ weights / len(weights))
    design = Rescaling(np.ascontiguousarray(guess * evidence.T), prior[:, None])
    pull, start = np.r_[SLOPE_PULL, np.full(len(prior), OFFSET_PULL)], np.r_[1.0, np.zeros(len(prior))]
    theta = minimize_log_loss(design, targets, weights, pull, start, 1e-8).theta
    if theta[0] <= 0:  # on noise, held-out scores tend to point the wrong way
        return 0.0, prior
    return float(guess * theta[0]), prior + theta[1:]


def _log_sample(
    outputs: np.ndarray, indicators: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of enough rows: the (classes, members, rows) log probabilities up to a shift, the true class's, and weights."""
    some = slice(None, None, 1 + outputs.size // TEMPERATURE_CELLS)
    logs = np.ascontiguousarray(log_of(outputs[some]).T)
    logs -= logs.max(axis=0)
    return logs, (logs * indicators[some].T[:, None]).sum(axis=0), weights[some] / weights[some].mean()


def own_temperatures(outputs: np.ndarray, indicators: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`fit_temperature` for each member alone, by Newton's method on u = -log T.

    With s = e^u, a row's loss has the slope s (E l - l_y) and about the curvature s^2 Var l, where l are its log
    probabilities, and E and Var are under the tempered ones.
    """
    logs, of_true_class, weights = _log_sample(outputs, indicators, weights)
    u = np.zeros(outputs.shape[1])
    for _ in range(TEMPERATURE_STEPS):
        s = np.exp(u)
        p = np.exp(s[:, None] * logs)
        p /= p.sum(axis=0)
        mean = (p * logs).sum(axis=0)
        slope = s * ((mean - of_true_class) @ weights)
        curvature = s**2 * (((p * logs**2).sum(axis=0) - mean**2) @ weights) + np.maximum(slope, 0)
        step = np.clip((slope + u / TEMPERATURE_PRIOR**2) / (curvature + TEMPERATURE_PRIOR**-2), -0.5, 0.5)
        u = np.clip(u - step, -TEMPERATURE_REACH, TEMPERATURE_REACH)
        if np.abs(step).max() < TEMPERATURE_TOLERANCE:
            break
    return np.exp(-u)


def fit_temperature(outputs: np.ndarray, shares: np.ndarray, indicators: np.ndarray, weights: np.ndarray) -> float:
    """The T for which the weighted mean of the members' tempered probabilities has the least log loss.

    `outputs` are held-out probabilities, (rows, members, classes).
    """
    from scipy.optimize import minimize_scalar

    used = shares > 0
    logs, of_true_class, weights = _log_sample(outputs[:, used], indicators, weights)

    def loss(log_temperature: float) -> float:
        """Of `tempered`, only the true class is needed."""
        sharpness = np.exp(-log_temperature)
        p = np.exp(sharpness * of_true_class) / np.exp(sharpness * logs).sum(axis=0)
        return float(log_temperature**2 / (2 * TEMPERATURE_PRIOR**2) - weights @ log_of(shares[used] @ p))

    bounds = -TEMPERATURE_REACH, TEMPERATURE_REACH
    return float(np.exp(minimize_scalar(loss, bounds=bounds, options={"xatol": TEMPERATURE_TOLERANCE}).x))
