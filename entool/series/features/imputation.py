"""Random completions of a series with gaps, which keep its spectrum.

Any single best guess is smoother than the truth, and so loses power. These are draws from an autoregression, given the
known values. Fitting it and drawing alternate, which is the stochastic EM algorithm.
"""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from entool.numerics.missingness import bridged
from entool.numerics.signals.measures import autoregression

HIGHEST_ORDER, VALUES_FOR_A_TERM = 16, 8  # enough to resolve a slow wave and breathing, yet few for a short window
SETTLING = 60  # rounds before the first draw, times the missing share. Enough for unbiased powers in simulation.


def completions(values: np.ndarray, count: int) -> np.ndarray:
    """(count, values), with draws in place of NaN. The same values always give the same draws."""
    known, places = ~np.isnan(values), np.arange(len(values))
    missing = np.flatnonzero(~known)
    line = np.polynomial.Polynomial.fit(places[known], values[known], 1)(places)
    order = max(1, min(HIGHEST_ORDER, int(known.sum()) // VALUES_FOR_A_TERM))
    generator = np.random.default_rng(0)
    current = bridged(values - line)
    draws: deque[np.ndarray] = deque(maxlen=count)
    for _ in range(math.ceil(SETTLING * len(missing) / len(values)) + count):
        current = _redrawn(current, missing, order, generator)
        draws.append(current)
    return np.array(draws) + line


def _redrawn(x: np.ndarray, missing: np.ndarray, order: int, generator: np.random.Generator) -> np.ndarray:
    from scipy.linalg import cho_solve_banded, cholesky_banded, solve_banded

    mean = x.mean()
    x = x - mean
    whitener = np.r_[1, -np.concatenate(list(autoregression(x[None], order).values()))]
    noise = np.sqrt(np.mean(np.convolve(x, whitener, "valid") ** 2))
    sums = np.cumsum([np.r_[whitener[lag:], np.zeros(lag)] * whitener for lag in range(order + 1)], axis=1)

    def precision(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Entries of the inverse covariance for unit noise. Near the ends of the series their sums are cut short."""
        lag, room = (
            np.abs(first - second),
            np.minimum(np.minimum(first, second), len(x) - 1 - np.maximum(first, second)),
        )
        return np.where((lag <= order) & (room >= 0), sums[np.minimum(lag, order), np.clip(room, 0, order)], 0)

    x[missing] = 0
    around = missing + np.arange(-order, order + 1)[:, None]
    pull = (precision(missing, around) * x.take(around, mode="clip")).sum(axis=0)
    earlier = np.arange(len(missing)) - np.arange(order, -1, -1)[:, None]
    bands = precision(missing.take(earlier, mode="clip"), missing)
    bands[-1] *= 1 + 1e-9  # a rhythm without noise leaves them singular
    factor = cholesky_banded(bands)
    scatter = solve_banded((0, order), factor, generator.standard_normal(len(missing)))
    x[missing] = noise * scatter - cho_solve_banded((factor, False), pull)
    return x + mean
