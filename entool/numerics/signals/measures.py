"""Measures of (windows, samples) arrays that hold no NaN. Each returns named columns, NaN where one is undefined."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from entool.numerics.search_tree import build_tree, count_within
from entool.numerics.signals.continuation import continued
from entool.runtime import pool

Columns = dict[str, np.ndarray]
Bands = Mapping[str, tuple[float, float]]

PATTERN_LENGTH, TEMPLATE_LENGTH, TOLERANCE = 3, 2, 0.2


def _centered(W: np.ndarray) -> np.ndarray:
    deviations = W - W[:, :1]  # exact zeros in a flat window
    return deviations - deviations.mean(axis=1, keepdims=True)


def moments(W: np.ndarray) -> Columns:
    """The kurtosis is the excess over that of a normal distribution."""
    spread = _centered(W).std(axis=1)
    Z = _centered(W) / spread[:, None]
    squares = Z * Z
    return {
        "mean": W.mean(axis=1),
        "std": spread,
        "skewness": (squares * Z).mean(axis=1),
        "kurtosis": (squares * squares).mean(axis=1) - 3,
    }


def hjorth(W: np.ndarray) -> Columns:
    """Mobility is std(x') / std(x), with x' the change a sample. Complexity is the mobility of x' over that of x."""
    plain, first, second = (np.diff(_centered(W), order).std(axis=1) for order in range(3))
    return {"activity": plain**2, "mobility": first / plain, "complexity": second * plain / first**2}


def spectrum(W: np.ndarray, fs: float, segment: int) -> tuple[np.ndarray, np.ndarray]:
    """Welch's frequencies, and the power in each of their bins, with every part of a window counting alike.

    Squared Hann tapers add up to a constant if they are at most a third of their length apart. Their centres run from
    one end of the window to the other, so the outer segments reach into a continuation of it.
    """
    from scipy.fft import rfft, rfftfreq

    length = W.shape[1]
    segment = min(segment, length)
    count = math.ceil(3 * length / segment)
    centres = (np.arange(count) + 0.5) * length / count
    margin = math.ceil((segment - length / count) / 2) + 1
    starts = np.rint(margin + centres - (segment + 1) / 2).astype(np.intp)  # this taper peaks at sample segment / 2
    pieces = sliding_window_view(continued(_centered(W), margin), segment, axis=1)[:, starts]
    taper = np.hanning(segment + 1)[:-1]
    pieces -= pieces.mean(axis=2, keepdims=True)
    pieces *= taper
    powers = (np.abs(rfft(pieces)) ** 2).mean(axis=1) / (segment * (taper @ taper))
    powers[:, 1 : (segment + 1) // 2] *= 2  # for the negative frequencies
    return rfftfreq(segment, 1 / fs), powers


def band_powers(frequencies: np.ndarray, powers: np.ndarray, bands: Bands) -> Columns:
    """A bin that lies across the edge of a band counts by its share inside."""
    half = frequencies[1] / 2
    low, high = np.maximum(frequencies - half, 0), np.minimum(frequencies + half, frequencies[-1] + half)
    return {
        name: powers @ (np.maximum(np.minimum(high, top) - np.maximum(low, bottom), 0) / (high - low))
        for name, (bottom, top) in bands.items()
    }


def _relative_entropy(amounts: np.ndarray) -> np.ndarray:
    """Of each row's shares, over the largest that it could be."""
    shares = amounts / amounts.sum(axis=1, keepdims=True)
    return -(shares * np.log(np.where(shares > 0, shares, 1))).sum(axis=1) / math.log(amounts.shape[1])


def spectral_entropy(powers: np.ndarray) -> Columns:
    return {"spectral_entropy": _relative_entropy(powers)}


def permutation_entropy(W: np.ndarray) -> Columns:
    """Of the six orders of three successive values. Of equal values the earlier counts as the smaller."""
    a, b, c = np.moveaxis(sliding_window_view(W, PATTERN_LENGTH, axis=1), 2, 0)
    codes = (a > b) + 2 * (b > c) + 4 * (a > c)
    counts = np.column_stack([(codes == code).sum(axis=1) for code in (0, 1, 2, 5, 6, 7)])
    return {"permutation_entropy": _relative_entropy(counts)}


def sample_entropy(W: np.ndarray) -> Columns:
    """-ln(A / B), where B pairs of two successive values match within 0.2 std, and A of those also in a third."""

    def of(x: np.ndarray) -> float:
        templates, radius = sliding_window_view(x, TEMPLATE_LENGTH + 1), np.array([TOLERANCE * x.std()])
        longer, shorter = (
            int(count_within(build_tree(points, "maximum"), points, radius).sum()) - len(points)
            for points in map(np.ascontiguousarray, (templates, templates[:, :-1]))
        )
        return math.log(shorter / longer) if longer else math.nan

    return {"sample_entropy": np.array(pool.parallel_map(of, _centered(W)))}


def autoregression(W: np.ndarray, order: int) -> Columns:
    """The a of x[t] = Σ a_k x[t - k] + noise, by Burg's method."""
    forward = backward = _centered(W)
    a = np.empty((len(W), 0))
    for _ in range(order):
        forward, backward = forward[:, 1:], backward[:, :-1]
        energy = (forward**2 + backward**2).sum(axis=1, keepdims=True)
        reflection = 2 * (forward * backward).sum(axis=1, keepdims=True) / np.where(energy > 0, energy, 1)
        forward, backward = forward - reflection * backward, backward - reflection * forward
        a = np.hstack([a - reflection * a[:, ::-1], reflection])
    return {f"ar{lag}": column for lag, column in enumerate(a.T, 1)}
