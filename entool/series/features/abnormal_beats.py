"""Which intervals do not lie between two normal beats, judged from the intervals alone.

Intervals are compared as logarithms, so that one set of rules serves every heart rate. As in Lipponen and Tarvainen
(2019), J Med Eng Technol 43, 173, the limits follow the local spread of successive differences and of deviations from a
running median. Here that spread is taken again from the intervals that passed, and is capped, since in bigeminy most
intervals are abnormal and would otherwise set the standard.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from entool.numerics.missingness import bridged
from entool.series.features.beats import FEWEST_BEATS


class Limit(NamedTuple):
    """So many standard deviations, but within bounds, which are logarithms of ratios."""

    deviations: float
    least: float
    most: float

    def at(self, spread: np.ndarray) -> np.ndarray:
        return np.clip(self.deviations * spread, self.least, self.most)


# Chosen on simulated rhythms like those of the tests, and on records 100, 103 and 119 of the MIT-BIH database.
JUMP = Limit(4.0, 0.10, 0.35)  # from one interval to the next
NOTCH = Limit(3.5, 0.08, 0.26)  # below both neighbours
OFFSET = Limit(3.5, 0.10, 0.35)  # from the running level
ZIGZAG = 1.45  # times NOTCH
LEVEL_BEATS, SPREAD_BEATS, PASSES = 21, 91, 4
MISSED = 1.75  # times the level. A longer interval is no pause but two intervals, and the one before it is sound.
BLOCK = 300  # intervals, or about the five minutes that variability is measured over
INFLATED = 1.2  # a ratio of RMSSDs


def abnormal(rr: np.ndarray) -> np.ndarray:
    """True at the intervals to mark. NaN ones are marked already, and stay False."""
    x = np.log(rr)
    # A premature beat and its pause make up two normal intervals, so the means of pairs hold the level in bigeminy.
    whole = bridged(rr)
    level = _running_median(np.log(whole + np.r_[whole[1:], whole[-2]]) - np.log(2), LEVEL_BEATS)
    step_spread = spread = np.full(len(x), np.inf)
    for _ in range(PASSES):
        marked = _marked(x, level, step_spread, spread)
        kept = np.where(marked, np.nan, x)
        steps = np.diff(kept, prepend=np.nan)
        if np.isfinite(kept).sum() < FEWEST_BEATS:
            break
        level = _running_median(kept, LEVEL_BEATS)
        spread = _spread(kept - level)
        step_spread = _spread(steps) if np.isfinite(steps).sum() >= 2 * FEWEST_BEATS else np.sqrt(2) * spread
    return marked & ~np.isnan(x)


def overlooked(rr: np.ndarray) -> np.ndarray:
    """Those abnormal intervals that matter, since they inflate the RMSSD of their stretch of the recording."""
    marked = abnormal(rr)
    for block in blocks(len(rr)):
        raw, cleaned = np.diff(rr[block]), np.diff(np.where(marked[block], np.nan, rr[block]))
        if np.isfinite(cleaned).any() and np.nanmean(raw**2) <= INFLATED**2 * np.nanmean(cleaned**2):
            marked[block] = False
    return marked


def blocks(length: int) -> list[np.ndarray]:
    return np.array_split(np.arange(length), max(1, round(length / BLOCK)))


def _marked(x: np.ndarray, level: np.ndarray, step_spread: np.ndarray, spread: np.ndarray) -> np.ndarray:
    offset, tolerance = x - level, OFFSET.at(spread)
    previous, following = np.r_[np.nan, x[:-1]], np.r_[x[1:], np.nan]

    # The sinus rhythm may stray far from its level, but gets there in ordinary steps. So a run without jumps is
    # normal if any of it is near the level.
    runs = np.cumsum(~(np.abs(x - previous) <= JUMP.at(step_spread)))
    astray = ~np.isin(runs, runs[np.abs(offset) <= tolerance]) & ~np.isnan(x)
    long = astray & (offset > 0)

    # Between two long intervals a normal one is a notch too, so a notch must also lie below the level.
    depth = NOTCH.at(step_spread)
    notch = (np.minimum(previous, following) - x > depth) & (offset < -depth / 2)
    # With its pause a premature beat makes a zigzag, whose rise shows even where breathing hides the notch.
    sides = np.minimum(previous - x, following - np.r_[following[1:], np.nan])
    zigzag = (following - x > ZIGZAG * depth) & (sides > depth / 3) & (offset < -depth / 3)
    before_pause = np.r_[long[1:], False] & (offset < -tolerance / 2) & (following - level < np.log(MISSED))
    short = (astray & (offset < 0)) | notch | zigzag | before_pause

    # A beat spoils the intervals on both its sides. The wrong beat usually ends the short interval, but an extra beat
    # late in an interval begins it.
    with np.errstate(invalid="ignore"):
        with_previous, with_following = (np.abs(np.logaddexp(x, other) - level) for other in (previous, following))
    remainder = short & (with_previous < tolerance) & ~(with_following < with_previous)
    return long | short | np.r_[remainder[1:], False] | np.r_[False, (short & ~remainder)[:-1]]


def _running_median(values: np.ndarray, count: int) -> np.ndarray:
    """Of the nearest `count` values that are not NaN."""
    from scipy.ndimage import median_filter

    known = ~np.isnan(values)
    medians = np.full(len(values), np.nan)
    medians[known] = median_filter(values[known], count, mode="mirror") if known.sum() > count else np.nanmedian(values)
    return bridged(medians)


def _spread(deviations: np.ndarray) -> np.ndarray:
    """A running standard deviation that outliers do not move."""
    return 1.4826 * _running_median(np.abs(deviations), SPREAD_BEATS)
