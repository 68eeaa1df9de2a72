"""Scalers. Each is a dict of arrays that is learned from training rows and kept in a model's state."""

from __future__ import annotations

from typing import NotRequired, TypedDict

import numpy as np

from entool.numerics.statistics import moments, quantiles, reciprocal
from entool_ext import scaling as kernel


class Scaler(TypedDict):
    center: np.ndarray
    gain: np.ndarray
    bound: NotRequired[float]  # scaled values are drawn smoothly into (-bound, bound)


# Scaled values are cut here, so that their squares fit single precision whatever a new row holds.
FARTHEST = 1e12
IQR_OF_NORMAL = 1.349  # in standard deviations
ROBUST_BOUND = 3.0


def standard_scaler(X: np.ndarray, weights: np.ndarray) -> Scaler:
    """To mean 0 and variance 1."""
    mean, spread = moments(X, weights)
    return {"center": mean, "gain": reciprocal(spread)}


def robust_scaler(X: np.ndarray, weights: np.ndarray) -> Scaler:
    """By median and quartiles, then smoothly bounded, so that no outlier dominates a distance."""
    low, median, high = quantiles(X, weights, [0.25, 0.5, 0.75])
    spread = moments(X, weights)[1]
    between_quartiles = np.where(spread > 0, high - low, 0.0) / IQR_OF_NORMAL
    return {
        "center": median,
        "gain": reciprocal(np.where(between_quartiles > 0, between_quartiles, spread)),
        "bound": ROBUST_BOUND,
    }


def scale(scaler: Scaler, X: np.ndarray) -> np.ndarray:
    """A scaled copy of X."""
    return kernel.scaled(np.ascontiguousarray(X), scaler["center"], scaler["gain"], FARTHEST, scaler.get("bound", 0.0))


def of_columns(scaler: Scaler, columns: np.ndarray) -> Scaler:
    return {**scaler, "center": scaler["center"][columns], "gain": scaler["gain"][columns]}


def on_grid(Z: np.ndarray) -> np.ndarray:
    """Scaled values rounded to 2^-16. Iterative fits magnify the last digits, and those depend on the units."""
    return np.rint(Z * 65536.0) / 65536.0
