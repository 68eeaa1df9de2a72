"""Bridging the gaps of a history from that history alone, with an autoregression of each channel's changes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from entool.core.model import Fields

ORDER = 8
PAIRS_FOR_EACH_SLOPE = 10
SHORT_GAP = 6  # rows, or the horizon if that is longer


def longest_dropout(horizon: int) -> int:
    """A longer gap is more than the forecaster was asked to see across."""
    return max(SHORT_GAP, horizon)


def fit_bridge(recordings: Sequence[np.ndarray]) -> np.ndarray:
    """(channels, ORDER) slopes by Burg's method, which skips NaN and always gives a stable model."""
    border = np.full((1, recordings[0].shape[1]), np.nan)
    changes = np.diff(np.concatenate([part for recording in recordings for part in (recording, border)]), axis=0)
    slopes = np.zeros((changes.shape[1], ORDER))
    for own, forward in zip(slopes, changes.T, strict=True):
        backward = forward
        for order in range(ORDER):
            forward, backward = forward[1:], backward[:-1]
            both = ~np.isnan(forward + backward)
            f, b = forward[both], backward[both]
            if len(f) < PAIRS_FOR_EACH_SLOPE * (order + 1) or not (power := f @ f + b @ b):
                break
            reflection = 2 * (f @ b) / power
            own[: order + 1] = np.append(own[:order] - reflection * own[:order][::-1], reflection)
            forward, backward = forward - reflection * backward, backward - reflection * forward
    return slopes


def bridge_of(state: Fields) -> np.ndarray:
    """Slopes of 0 give lines, for a model that was saved without any."""
    return np.asarray(state.get("bridge", np.zeros((state["layout"]["channels"], ORDER))))


def innovations(windows: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """By how much each value of (rows, time, channels) windows surprised, and NaN where that cannot be told."""
    changes = np.diff(bridged(windows, slopes), axis=1, prepend=np.nan)
    surprise = changes.copy()
    for lag in range(1, ORDER + 1):
        surprise[:, lag:] -= slopes[:, lag - 1] * np.nan_to_num(changes[:, :-lag])
    told = np.cumsum(~np.isnan(windows), axis=1) > np.count_nonzero(slopes, axis=1) + 1
    return np.where(told & ~np.isnan(windows + np.roll(windows, 1, axis=1)), surprise, np.nan)


def gap_lengths(missing: np.ndarray) -> np.ndarray:
    """For each entry of a (rows, time, ...) mask, the length of the gap that it lies in, or 0."""
    before, after = _known_neighbours(missing)
    return np.where(missing, after - before - 1, 0)


def _known_neighbours(missing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The times of the nearest known values, which are -1 and the length where there is none."""
    count = missing.shape[1]
    time = np.arange(count).reshape(count, *[1] * (missing.ndim - 2))
    after = np.minimum.accumulate(np.where(missing, count, time)[:, ::-1], axis=1)[:, ::-1]
    return np.maximum.accumulate(np.where(missing, -1, time), axis=1), after


def bridged(windows: np.ndarray, slopes: np.ndarray, longest: int = SHORT_GAP) -> np.ndarray:
    """(rows, time, channels) windows with their gaps filled. No fill depends on anything after the value that ends it.

    Gaps of up to `longest` rows follow the autoregression, and others a line. Gaps at the ends repeat their neighbour.
    """
    missing = np.isnan(windows)
    if not missing.any():
        return windows
    count = windows.shape[1]
    before, after = _known_neighbours(missing)
    row, time, channel = np.nonzero(missing)
    first, last = before[missing], after[missing]
    start = windows[row, np.where(first >= 0, first, last).clip(0, count - 1), channel]
    end = np.where(last < count, windows[row, last.clip(0, count - 1), channel], start)
    lines = windows.copy()
    lines[missing] = start + (end - start) * (time - first) / (last - first)
    filled, lengths = lines.copy(), last - first - 1
    opens = (time == first + 1) & (first >= 0) & (last < count) & (lengths <= longest)
    for at, length in np.unique(np.array([channel[opens], lengths[opens]]), axis=1).T:
        alike = opens & (channel == at) & (lengths == length)
        rows, times = row[alike, None], time[alike, None]
        earlier = lines[rows, (times + np.arange(-ORDER - 1, 0)).clip(0), at]
        filled[rows, times + np.arange(length), at] = _across(earlier, end[alike], slopes[at], length)
    return filled


def _across(earlier: np.ndarray, end: np.ndarray, slopes: np.ndarray, length: int) -> np.ndarray:
    """(gaps, length) conditional means: the forecast, plus Cov(x, end) / Var(end) times what it misses the end by."""
    # The last row is the response to a unit shock.
    changes = np.zeros((len(earlier) + 1, ORDER + length + 1))
    changes[:-1, :ORDER], changes[-1, ORDER] = np.diff(earlier, axis=1), 1
    for step in range(length + 1):
        changes[:, ORDER + step] += changes[:, step : ORDER + step] @ slopes[::-1]
    moved = changes[:, ORDER:].cumsum(axis=1)
    covariance = np.convolve(moved[-1], moved[-1, ::-1])[: length + 1]
    path = earlier[:, -1:] + moved[:-1]
    return (path + np.outer(end - path[:, -1], covariance / covariance[-1]))[:, :-1]
