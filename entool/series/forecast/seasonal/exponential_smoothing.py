"""Exponential smoothing with a damped trend (Gardner and McKenzie 1985), of windows without their season.

    error = x - (level + damping slope)
    level = level + damping slope + alpha error
    slope = damping slope + alpha beta error

The slope starts at a share of the window's own. Half of it, kept for good, is the theta method (Hyndman and
Billah 2003).
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

import numpy as np

from entool.numerics.statistics import known_mean

ALPHAS = (0.02, 0.05, 0.1, 0.17, 0.25, 0.35, 0.5, 0.65, 0.8, 1.0)
# Rows of alpha, beta, damping and the share of the slope.
DAMPED = np.array([*product(ALPHAS, (0, 0.03, 0.1, 0.25), (0.85, 0.93, 0.98), (0, 1)), *product(ALPHAS, [0], [1], [1])])
THETA = np.array(list(product(ALPHAS, [0], [1], [0.5])))
KEPT = 12  # settings, which are averaged by their likelihood
LONGEST = 400  # rows: the smallest alpha has forgotten older ones


def fit_smoothing(windows: Sequence[np.ndarray], settings: np.ndarray) -> dict[str, np.ndarray]:
    """The likeliest settings for 1-D windows, each of which has its own variance, and their weights."""
    likelihood = np.zeros(len(settings))
    for window in windows:
        squares = _filtered(window[None, -LONGEST:], settings)[2][0]
        likelihood -= np.count_nonzero(~np.isnan(window[-LONGEST:])) / 2 * np.log(squares + 1e-300)
    best = np.argsort(-likelihood, kind="stable")[:KEPT]
    weights = np.exp(likelihood[best] - likelihood[best[0]])
    return {"settings": settings[best], "weights": weights / weights.sum()}


def smoothed_paths(windows: np.ndarray, steps: int, settings: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(rows, steps) after (rows, time) windows."""
    level, slope, _ = _filtered(windows[:, -LONGEST:], settings)
    travelled = np.cumsum(settings[:, 2, None] ** np.arange(1, steps + 1), axis=1)
    return level[:, :1] + ((level - level[:, :1]) @ weights)[:, None] + (slope * weights) @ travelled


def _filtered(windows: np.ndarray, settings: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The (rows, settings) last levels and slopes, and sums of squared errors. At a NaN the state just moves on."""
    alpha, beta, damping, share = settings.T
    seen = np.cumsum(~np.isnan(windows), axis=1)
    slope = _slopes(windows)[:, None] * share
    level, squares = np.zeros((2, *slope.shape))
    for values, count in zip(windows.T[:, :, None], seen.T[:, :, None], strict=True):
        slope = np.where(count > 1, damping * slope, slope)
        level = np.where(count > 0, level + slope, 0)
        error = np.where(np.isnan(values), 0, values - level)
        # The level starts as a running mean, so that a small alpha does not cling to the first value.
        level += np.maximum(alpha, 1 / np.maximum(count, 1)) * error
        error = np.where(count > 1, error, 0)
        slope += alpha * beta * error
        squares += error * error
    return level, slope, squares


def _slopes(windows: np.ndarray) -> np.ndarray:
    """Of each window's least-squares line."""
    time = np.where(np.isnan(windows), np.nan, np.arange(windows.shape[1]))
    time -= known_mean(time, 1)[:, None]
    rise = known_mean(time * (windows - np.fmax.reduce(windows, axis=1, keepdims=True)), 1)
    return rise / np.maximum(known_mean(time * time, 1), 1e-300)
