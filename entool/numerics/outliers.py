"""Values that can only be mistakes, and the bounds beyond which a new value is unlike the known ones."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from entool.numerics.missingness import other_state
from entool_ext import survey

FEWEST_ROWS = 6
# What studies write for "missing", "refused" and "does not apply": 99, -999, 9998, 888, 999.9 and their like.
_ENDINGS = ("9", "8", "7", "9.9", "9.99")
_LONG = [float("9" * digits + end) for digits in range(1, 12) for end in _ENDINGS]
_REPEATED = [float(digit * count) for digit in "678" for count in range(2, 8)]
CODES = frozenset([*_LONG, *_REPEATED, *(-code for code in _LONG + _REPEATED), 9.0, -9.0, -8.0, -7.0, -1.0])
NEGATIVE_CODES = np.sort([code for code in CODES if code < 0])
# These were set so that clean columns raise no alarm: the real tables of docs/method.md, and simulated long tails.
FEWEST_OTHERS = 5  # distinct values, without which a gap may be the design of an experiment
TAIL_VALUES, TAIL_SURPRISE = 10, 8.0
OFTEN = 3
SPACINGS = 5.0
RANGES, NARROW = 3.0, 3.5


class Extent(NamedTuple):
    """Of each column's known values."""

    low: np.ndarray
    high: np.ndarray
    mean: np.ndarray
    spread: np.ndarray
    known: np.ndarray


class Wild(NamedTuple):
    rows: np.ndarray  # a mask
    codes: bool  # whether all of these values look like codes for "missing"


def extent_of(X: np.ndarray) -> Extent:
    return Extent(*survey.extent(X))


def wild_values(X: np.ndarray, extent: Extent) -> dict[int, Wild]:
    """For the columns that have any, the values that lie apart from the rest."""
    suspects = survey.gapped(X, extent.low, extent.high)
    suspects |= NEGATIVE_CODES.take(NEGATIVE_CODES.searchsorted(extent.low), mode="clip") == extent.low
    found = ((at, _wild_in(X[:, at], X.shape[1])) for at in suspects.nonzero()[0].tolist())
    return {at: wild for at, wild in found if wild}


def _wild_in(column: np.ndarray, n_columns: int) -> Wild | None:
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    if counts.sum() < FEWEST_ROWS:
        return None
    below = _apart_at_the_top(-values[::-1], counts[::-1], -1, n_columns)
    above = _apart_at_the_top(values, counts, 1, n_columns)
    wild = np.r_[values[:below], values[len(values) - above :]]
    return Wild(np.isin(column, wild), CODES.issuperset(wild.tolist())) if len(wild) else None


def _apart_at_the_top(values: np.ndarray, counts: np.ndarray, sign: int, n_columns: int) -> int:
    """How many of the largest distinct values are wild. They ascend, and are the column's values times `sign`."""
    n_rows = counts.sum()
    most = 3 + n_rows // 100
    # The span is measured from inside the other tail, which may be wild too.
    bottom = values[min(most, len(values) // 4)]
    for cut in range(max(2, len(values) - most), len(values)):
        rest, top, often = values[:cut], values[cut:], counts[cut:].min() >= OFTEN
        gap, span = top[0] - rest[-1], rest[-1] - min(bottom, rest[-2])
        if CODES.issuperset((sign * top).tolist()):
            code, others = sign * top[0], sign * rest
            if _code_stands_out(code, others, gap, span, often) or _zero_is_skipped(code, others, counts[cut - 1]):
                return len(top)
        cluster = counts[cut:].sum() > most and (len(top) > 1 or top[0] == 0)  # a second mode, or real zeros
        if cluster or cut < FEWEST_OTHERS or gap <= (2 + 60 / n_rows) * span:
            continue
        total = len(top) == 1 and math.isclose(top[0], rest @ counts[:cut], rel_tol=1e-3)
        repeated = often and cut >= TAIL_VALUES
        if total or repeated or not _continues_the_tail(rest, counts[:cut], top[0], n_columns):
            return len(top)
    return 0


def _code_stands_out(code: float, rest: np.ndarray, gap: float, span: float, often: bool) -> bool:
    if code < 0 <= rest.min():
        return gap > SPACINGS * np.median(np.abs(np.diff(rest)))
    if abs(code) < 10:
        return often and gap > 2 * span
    return gap > (span if often or abs(code) > 100 else 2 * span)


def _zero_is_skipped(code: float, rest: np.ndarray, rows_at_the_end: int) -> bool:
    """Whole numbers that start at 1 with many rows would not reach a negative one without a 0."""
    return code < 0 and rest[-2:].tolist() == [2, 1] and rows_at_the_end >= SPACINGS


def _continues_the_tail(rest: np.ndarray, counts: np.ndarray, value: float, n_columns: int) -> bool:
    """In a tail of index g, the log of the ratio of the two largest distances is exponential with the mean g.

    g is Hill's estimate from the largest of the rest. Among more columns, larger ratios turn up by chance.
    """
    median = rest[np.searchsorted(np.cumsum(counts), counts.sum() / 2)]
    logs = np.log(rest[rest > median] - median)[-1 - TAIL_VALUES :]
    if len(logs) < 2:
        return False
    index = (logs[1:] - logs[0]).mean()
    return bool(math.log(value - median) - logs[-1] < (TAIL_SURPRISE + math.log(n_columns)) * index)


def with_both_states(extent: Extent, n_rows: int) -> Extent:
    """A column of one value or blanks is no constant: it reaches to what its blanks stand for."""
    ticks = (extent.low == extent.high) & (extent.known < n_rows)
    other = np.where(ticks, other_state(extent.low), np.nan)
    low, high = np.fmin(extent.low, other), np.fmax(extent.high, other)
    return extent._replace(low=low, high=high, spread=np.where(ticks, high - low, extent.spread))


def plausible_bounds(extent: Extent) -> np.ndarray:
    """(2, columns): a few ranges beyond either end. More for few rows, and on the side of a long tail.

    They are rounded outwards to one digit of the range, so that they give no row's value away. A constant has none.
    """
    varies = extent.high > extent.low
    ends = np.where(varies, [extent.low, extent.high], [[0.0], [1.0]])  # a blank column's are infinite
    span = ends[1] - ends[0]
    rows = np.maximum(extent.known, 2)
    ranges = RANGES + 40 / rows
    # The extremes of normal values lie at about sqrt(1.4 log n) standard deviations.
    reach = np.where(varies, ends - extent.mean, 0)
    heaviness = np.square(reach) / np.maximum(1.4 * np.log(rows) * np.square(extent.spread), 1e-300)
    step = 10 ** np.floor(np.log10(span))
    outwards = np.array([[-1.0], [1.0]])
    bounds = outwards * step * np.ceil((outwards * ends + ranges * span * np.maximum(heaviness, 1)) / step)
    # A unit that is too large makes positive values too small, yet keeps them within one range. Counts may be 0.
    narrow = (ends[1] < NARROW * ends[0]) & (rows > 2 * FEWEST_ROWS) & ((ends[0] > 3) | (ends[0] % 1 > 0))
    if narrow.any():
        low, high = ends[:, narrow]
        least = low * np.minimum((low / high) ** (1 + 40 / rows[narrow]), 1 / NARROW)
        bounds[0, narrow] = np.maximum(bounds[0, narrow], _first_digit(least))
    return np.where(varies, bounds, outwards * np.inf)


def _first_digit(positive: np.ndarray) -> np.ndarray:
    step = 10 ** np.floor(np.log10(positive))
    return step * np.floor(positive / step)
