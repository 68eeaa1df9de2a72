"""What a series is like: whether its level wanders, its rhythm, and the range that its forecasts should stay in."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from entool.numerics.statistics import known_mean
from entool.series.forecast.layout import Layout
from entool.series.timeline import Timeline

MARGIN = 0.25  # of the range of the data, on each side
MARGIN_WITH_KNOWN = 3.0  # a larger dose than any before may rightly lead far outside
UNSEEN = 3.0  # n rows leave about this / sqrt(n) of their range unseen on each side; set on short cuts of signals
WELL_OUTSIDE = 0.1  # of the range
TREND_ALLOWANCE = 3.0  # how much steeper than so far a trend may become


@dataclass(frozen=True)
class TrendAndPeriod:
    wanders: np.ndarray  # for each channel: its past levels say little about its future ones
    unit: np.ndarray  # for each channel: the usual size of its variation within a recording
    period: int  # of the targets' strongest rhythm, or 0
    limits: Mapping[str, np.ndarray]  # for `allowed_range`


def trend_and_period(timeline: Timeline, layout: Layout, observed: np.ndarray) -> TrendAndPeriod:
    """`observed` is the timeline's values without the bridged ones."""
    values, longest = timeline.values, max(timeline.recordings, key=len)
    slope = np.array([_trend(channel[~np.isnan(channel)]) for channel in longest.T])
    ranges = [np.fmax.reduce(recording) - np.fmin.reduce(recording) for recording in timeline.recordings]
    extent = np.fmax.reduce(ranges)
    lowest = np.nanmin(observed, axis=0)
    limits = {
        "low": lowest,
        "high": np.nanmax(values, axis=0),
        "middle": np.nanmedian(values, axis=0),
        "extent": extent,
        "unseen": min(MARGIN, UNSEEN / np.sqrt(len(values))) * extent,
        "margin": (MARGIN_WITH_KNOWN if layout.known else MARGIN) * extent,
        "slope": TREND_ALLOWANCE * slope,
        "floor": np.where(lowest >= 0, 0, -np.inf),
    }
    spread = np.nanstd(np.concatenate([one - known_mean(one, 0) for one in timeline.recordings]), axis=0)
    return TrendAndPeriod(
        _wanders(timeline) | (slope > 0), np.where(spread > 0, spread, 1.0), _period(longest[:, layout.target]), limits
    )


def allowed_range(limits: Mapping[str, np.ndarray], past: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(rows, channels) bounds for what follows each (span, channels) window. They part by limits["slope"] a step.

    They hold the window and the training data, as far as one recording's extent reaches from the window.
    """
    lowest, highest = np.fmin.reduce(past, axis=1), np.fmax.reduce(past, axis=1)
    low = np.clip(limits["low"], lowest - limits["extent"], lowest)
    high = np.clip(limits["high"], highest, highest + limits["extent"])
    margin = np.maximum(limits["margin"], MARGIN * (highest - lowest))
    return low - margin, high + margin


def shift_into_range(limits: Mapping[str, np.ndarray], past: np.ndarray, linear: bool) -> np.ndarray:
    """(rows, 1, channels) amounts to subtract from each window. They are 0 in and near the training range.

    A window that lies wholly and well outside it, as another patient's may, goes to its middle. Otherwise a last value
    outside it goes to its edge, but not for a linear model, which carries over to larger swings.
    """
    low, high, last = limits["low"] - limits["unseen"], limits["high"] + limits["unseen"], past[:, -1:]
    outside = np.maximum(np.maximum(low - past.max(axis=1), past.min(axis=1) - high), 0)[:, None]
    share = outside / np.maximum(outside, np.maximum(WELL_OUTSIDE * (high - low), 1e-300))
    to_edge = 0 if linear else last - np.clip(last, low, high)
    return (1 - share) * to_edge + share * (np.median(past, axis=1, keepdims=True) - limits["middle"])


def floor_of(limits: Mapping[str, np.ndarray], past: np.ndarray) -> np.ndarray:
    """(rows, 1, channels): 0 where neither the training data nor the window are ever negative, and otherwise -inf."""
    return np.where((past < 0).any(axis=1, keepdims=True), -np.inf, limits.get("floor", -np.inf))


def _trend(values: np.ndarray) -> float:
    """The steepest change a step between thirds of the series, if it outweighs the variation around it. Else 0."""
    if len(values) < 6:
        return 0.0
    thirds = np.array_split(values - values[0], 3)
    changes = np.diff([third.mean() for third in thirds])
    rises = changes[0] * changes[1] > 0 and abs(changes.sum()) > 1.5 * np.mean([third.std() for third in thirds])
    return float(np.abs(changes).max() / len(thirds[0])) if rises else 0.0


def _wanders(timeline: Timeline) -> np.ndarray:
    """Whether values a fortieth of the series apart are still much closer to each other than two drawn at random.

    That holds for a random walk, and for recordings at different levels.
    """
    farthest = min(max(2, len(timeline) // 40), int(timeline.ahead.max()) // 2)
    apart = np.zeros(timeline.values.shape[1])
    for lag in np.unique(np.geomspace(1, farthest, 12).astype(int)) if farthest else ():
        rows = np.flatnonzero(timeline.ahead > lag)
        apart = np.maximum(apart, np.square(timeline.values[rows + lag] - timeline.values[rows]).mean(axis=0))
    return apart < np.nanvar(timeline.values, axis=0)


def _period(values: np.ndarray) -> int:
    """The lag at which the series is most like itself again, if it is clearly so and repeats four times."""
    count = len(values)
    time = np.arange(count) - (count - 1) / 2
    centered = np.nan_to_num(values - known_mean(values, 0))
    centered -= np.outer(time, time @ centered / (time @ time))
    products = np.fft.irfft(np.abs(np.fft.rfft(centered, 2 * count, axis=0)) ** 2, axis=0)[: count // 4 + 1]
    likeness = (products / np.where(products[0] > 0, products[0], 1)).mean(axis=1)
    regained = likeness - np.minimum.accumulate(likeness)
    peak = int(np.argmax(np.where(regained > 0.1, likeness, -1)))
    return peak if 1 < peak < count // 4 and likeness[peak] > 0.15 else 0
