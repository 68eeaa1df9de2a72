"""Scales on which a calendar's steps are equally long, so that one rule can judge them all.

Times are whole ticks since 1970. On the scale "elapsed" they are UTC, and on "wall" those of the local clock.
"working" leaves out the weekends, and on "month" every month has 30 days, counted from its anchor.
"""

from __future__ import annotations

import numpy as np

TICKS = {"us": 10**6, "ns": 10**9}  # in a second
DAY = 86_400
MONTH = 30 * DAY
UNITS = {"day": DAY, "hour": 3_600, "minute": 60, "second": 1}
MONDAY = np.datetime64("1970-01-05")

Anchor = int | str  # a day of the month, of which 31 is always the last; or one of these two
FIRST_WORKING = "first working day"
LAST_WORKING = "last working day"


def to_scale(ticks: np.ndarray, scale: str, anchor: Anchor, second: int) -> np.ndarray:
    """A weekend counts as the Monday after it."""
    day = DAY * second
    if scale == "working":
        dates = np.busday_offset(dates_of(ticks, second), 0, roll="forward")
        return np.busday_count(MONDAY, dates) * day + ticks % day
    if scale == "month":
        months = months_of(ticks, second) + np.array([[-1], [0], [1]])
        beyond = ticks - anchor_days(months, anchor) * day
        nearest = np.abs(beyond).argmin(axis=0), np.arange(len(ticks))
        return months[nearest] * (MONTH * second) + beyond[nearest]
    return ticks


def from_scale(places: np.ndarray, scale: str, anchor: Anchor, second: int) -> np.ndarray:
    day = DAY * second
    if scale == "working":
        return np.busday_offset(MONDAY, places // day).astype(np.int64) * day + places % day
    if scale == "month":
        month = MONTH * second
        months = (places + month // 2) // month
        return anchor_days(months, anchor) * day + places - months * month
    return places


def dates_of(ticks: np.ndarray, second: int) -> np.ndarray:
    return (ticks // (DAY * second)).astype("datetime64[D]")


def months_of(ticks: np.ndarray, second: int) -> np.ndarray:
    return dates_of(ticks, second).astype("datetime64[M]").astype(np.int64)


def anchor_days(months: np.ndarray, anchor: Anchor) -> np.ndarray:
    """Days since 1970, for months since 1970."""
    first = months.astype("datetime64[M]").astype("datetime64[D]")
    last = (months + 1).astype("datetime64[M]").astype("datetime64[D]") - np.timedelta64(1, "D")
    if anchor == FIRST_WORKING:
        dates = np.busday_offset(first, 0, roll="forward")
    elif anchor == LAST_WORKING:
        dates = np.busday_offset(last, 0, roll="backward")
    else:
        dates = np.minimum(first + np.timedelta64(int(anchor) - 1, "D"), last)
    return dates.astype(np.int64)


def find_anchor(wall: np.ndarray, second: int, expected: Anchor) -> Anchor:
    """The rule that gives every date, or else the usual day of the month."""
    days = wall // (DAY * second)
    months = months_of(wall, second)
    of_month = np.sort(days - anchor_days(months, 1) + 1)
    for anchor in expected, 31, int(of_month[-1]), FIRST_WORKING, LAST_WORKING:
        if np.array_equal(anchor_days(months, anchor), days):
            return anchor
    return int(of_month[len(of_month) // 2])
