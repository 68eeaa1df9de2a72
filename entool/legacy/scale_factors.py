"""Scale factors as the MATLAB toolbox keeps them: a row of centers above a row of widths.

A constant column has an infinite width, which scales any value to 0.
"""

from __future__ import annotations

import numpy as np

from entool.numerics.statistics import ROUNDING, moments


def range_factors(X: np.ndarray) -> np.ndarray:
    """Those that take each column to [-1, 1]. Missing values are passed over."""
    low, high = np.nan_to_num(np.fmin.reduce(X)), np.nan_to_num(np.fmax.reduce(X))
    half = high / 2 - low / 2
    return np.stack([low + half, np.where(half > ROUNDING * np.abs(low), half, np.inf)])


def standard_factors(X: np.ndarray) -> np.ndarray:
    """Those that give each column mean 0 and sample variance 1. Missing values are passed over."""
    mean, spread = moments(X, np.ones(len(X)))
    counts = np.count_nonzero(~np.isnan(X), axis=0)
    return np.stack([mean, np.where(spread > 0, spread * np.sqrt(counts / np.maximum(counts - 1, 1)), np.inf)])


def scaled(X: np.ndarray, factors: np.ndarray | None) -> np.ndarray:
    return X if factors is None else (X - factors[0]) / factors[1]


def descaled(Z: np.ndarray, factors: np.ndarray | None) -> np.ndarray:
    """The inverse of `scaled`. A constant column comes back as its constant."""
    return Z if factors is None else Z * np.where(factors[1] == np.inf, 0.0, factors[1]) + factors[0]
