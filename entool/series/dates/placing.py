"""From stamps in any order to rows of a grid, or to the reason why there is none."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from entool.runtime.checks import check_memory
from entool.series.dates.clock import Clock
from entool.series.dates.scales import DAY, UNITS
from entool.series.dates.snapping import JITTER
from entool.series.dates.stamps import Stamps
from entool.series.dates.steps import Expected, find_clock

# Cautious choices, and not tuned.
EMPTIEST = 20  # rows of the grid for each given one,
SMALL_GRID = 1_000  # unless it has no more than these
STRAY_SHARE = 0.01  # of the stamps, or one, are strays if they lie further off than the others reach,
STRAY_STEPS = 100  # and by more steps than these
IN_ORDER = 0.8  # the share of times of day that must run one way for midnight to be found
EARLIEST_MONTH = 180_001  # as yyyymm
REMEDY = (
    "Put the series on an even grid first, with NaN where a value is missing (in pandas: asfreq, resample or reindex), "
    "or pass its values alone if the spacing does not matter."
)


def even_clock(stamps: Stamps, what: str) -> Clock:
    """For readers that take the rows as they are."""
    if stamps.kind == "time" and not stamps.missing.any():
        stamps = _across_midnight(stamps, what)
    rising = (stamps.ticks[1:] > stamps.ticks[:-1]) & ~stamps.missing[1:] & ~stamps.missing[:-1]
    if not rising.all():
        raise ValueError(_not_rising(what, int(rising.argmin()) + 1))
    if stamps.missing.any():
        return Clock()
    _check_span(stamps, what)
    found = find_clock(stamps, what)
    if found is None:
        raise ValueError(f"{_uneven(stamps, what)} {REMEDY}")
    clock, rows = found
    if len(uneven := np.flatnonzero(np.diff(rows) != 1)):
        raise ValueError(f"{_uneven(stamps, what, row=int(uneven[0]))} {REMEDY}")
    return clock


def place(
    stamps: Stamps, values: np.ndarray, what: str, expected: Expected | None
) -> tuple[Clock, np.ndarray, np.ndarray]:
    """The clock, the values on its grid, and the grid's row for each given one, or -1 for an empty one."""
    if stamps.missing.any():
        kept = _stamped_rows(stamps, values, what)
        clock, grid, placed = place(stamps.take(kept), values[kept], what, expected)
        rows = np.full(len(stamps), -1)
        rows[kept] = placed
        return clock, grid, rows
    if stamps.kind == "time":
        stamps = _across_midnight(stamps, what)
    distinct, ranks = stamps, np.arange(len(stamps))
    if not (rising := stamps.ticks[1:] > stamps.ticks[:-1]).all():
        # Sorting a table by its dates leaves its row numbers in disorder, and so does shuffling it.
        if stamps.may_number_rows:
            raise ValueError(
                f"{_not_rising(what, int(rising.argmin()) + 1)} If the rows are in order and the index only numbers "
                "them, use reset_index(drop=True)."
            )
        _, firsts, ranks = np.unique(stamps.ticks, return_index=True, return_inverse=True)
        distinct = replace(stamps.take(firsts), freq=stamps.freq)
        _merged(stamps, values, ranks, what)
    _check_span(distinct, what)
    found = find_clock(distinct, what, expected)
    if found is None:
        raise ValueError(_irregular(distinct, what) + _clock_change(stamps))
    clock, positions = found
    _check_size(distinct, positions, clock, values.shape[1], what)
    rows = positions.astype(np.int64)[ranks]
    return clock, _merged(stamps, values, rows, what), rows


def _stamped_rows(stamps: Stamps, values: np.ndarray, what: str) -> np.ndarray:
    """Rows with neither a time nor a value, as a spreadsheet leaves them, are dropped."""
    lost = stamps.missing & ~np.isnan(values).all(axis=1)
    if lost.any() or stamps.missing.all():
        raise ValueError(
            f"{what} has no time (NaT) in row {lost.argmax()}, so that row has no place. Give it its time, or drop it."
        )
    return np.flatnonzero(~stamps.missing)


def _across_midnight(stamps: Stamps, what: str) -> Stamps:
    """Times of day, with a day added whenever they pass midnight."""
    day = DAY * stamps.second
    intervals = np.diff(stamps.ticks)
    shortest = day // 2 - (day // 2 - intervals[intervals != 0]) % day
    if not len(shortest):
        return stamps
    forward = float(np.mean(shortest > 0))
    if 1 - IN_ORDER < forward < IN_ORDER and np.ptp(stamps.ticks) >= day // 2:
        raise ValueError(
            f"{what} holds times of day in no order, so it is unknown where they pass midnight. Sort the rows by time, "
            "or give the date too."
        )
    way = 1 if forward >= 0.5 else -1
    # A short way back is two swapped rows, or the end of summer time.
    short = max(2.5 * float(np.median(np.abs(shortest))), 1.5 * UNITS["hour"] * stamps.second)
    passed = way * intervals <= -(min(short, day // 2) if max(forward, 1 - forward) >= IN_ORDER else day)
    ticks = stamps.ticks + way * day * np.append(0, np.cumsum(passed))
    ticks -= ticks.min() // day * day
    return replace(stamps, ticks=ticks, wall=ticks)


def _merged(stamps: Stamps, values: np.ndarray, rows: np.ndarray, what: str) -> np.ndarray:
    """The grid. Rows that share a time may repeat or complete each other."""
    grid = np.full((rows.max() + 1, values.shape[1]), np.nan)
    if np.bincount(rows).max() == 1:
        grid[rows] = values
        return grid
    known, channels = np.nonzero(~np.isnan(values))
    grid[rows[known], channels] = values[known, channels]
    if (differ := grid[rows[known], channels] != values[known, channels]).any():
        remedy = _clock_change(stamps) or (
            " If the table holds several patients, index it by both: set_index(['patient', 'time']), or pass a list "
            "of frames. Otherwise keep one row for each time, or their mean."
        )
        raise ValueError(
            f"{what} has a repeated time: rows with different values fall on "
            f"{stamps.label(known[differ.argmax()])}.{remedy}"
        )
    return grid


def _clock_change(stamps: Stamps) -> str:
    """A remedy, if local times without a zone repeat an hour of the night, and are otherwise in order."""
    if stamps.kind != "datetime" or stamps.zone or len(stamps) < 3:
        return ""
    hour = UNITS["hour"] * stamps.second
    ticks = stamps.ticks if stamps.ticks[0] < stamps.ticks[-1] else stamps.ticks[::-1]
    back = np.flatnonzero(np.diff(ticks) <= 0)
    at_night = np.isin(ticks[back + 1] // hour % 24, (23, 0, 1, 2, 3))
    if not len(back) or not (at_night & (ticks[back] - ticks[back + 1] <= hour)).all():
        return ""
    if np.median(np.diff(ticks)) > (1 + JITTER) * hour:
        return ""
    return (
        " If the clocks went back then, at the end of daylight saving time, give the times their zone: "
        "tz_localize(zone, ambiguous='infer'). Otherwise keep one row for each time."
    )


def _check_span(stamps: Stamps, what: str) -> None:
    if stamps.ticks[-1].item() - stamps.ticks[0].item() > np.iinfo(np.int64).max and (
        stamps.ticks.dtype.kind == "i" or np.abs(stamps.ticks).max() > 1e100
    ):
        raise ValueError(f"{what} runs from {stamps.label(0)} to {stamps.label(-1)}. Correct or drop the stray stamp.")


def _check_size(stamps: Stamps, positions: np.ndarray, clock: Clock, channels: int, what: str) -> None:
    rows, given = positions[-1] + 1, len(positions)
    if rows <= given:
        return
    if _packs_digits(stamps):
        raise ValueError(
            f"{what} is uneven: numbers such as {stamps.label(0)} seem to be the digits of dates or times. Convert "
            "them with pd.to_datetime(..., format=...)."
        )
    at = int(np.diff(positions).argmax())
    longest = positions[at + 1] - positions[at]
    gap = f"{longest:,.0f} steps of {clock.step_name} lie between {stamps.label(at)} and {stamps.label(at + 1)}"
    few = min(at + 1, given - at - 1) <= max(1, STRAY_SHARE * given)
    if few and longest > max(STRAY_STEPS, rows - longest):
        stray = stamps.label(at if 2 * (at + 1) <= given else at + 1)
        raise ValueError(f"{what} is uneven: {stray} is a stray stamp, as {gap}. Correct it, or drop its row.")
    remedy = "Pass separate stretches as a list, or resample to a longer step."
    if rows > max(SMALL_GRID, EMPTIEST * given):
        raise ValueError(
            f"{what} is uneven: its {given:,} times would leave a grid of {rows:,.0f} rows almost empty, "
            f"and {gap}. {remedy}"
        )
    check_memory(8.0 * rows * channels, f"{what}, with its absent rows,", remedy)


def _packs_digits(stamps: Stamps) -> bool:
    """From 202412 to 202501, or from 0855 to 0900, no row is absent."""
    if stamps.kind != "number" or (stamps.may_number_rows and stamps.ticks[0] < EARLIEST_MONTH):
        return False
    hundreds, rest = np.divmod(stamps.ticks, 100)
    return bool(hundreds[0] != hundreds[-1] and (rest < 60).all() and (rest % 1 == 0).all() and rest.any())


def _not_rising(what: str, row: int) -> str:
    return (
        f"{what} is uneven: it does not rise at row {row}. Sort the series by time, remove repeated or missing "
        "times, and pass separate recordings as a list."
    )


def _uneven(stamps: Stamps, what: str, row: int | None = None) -> str:
    intervals = np.diff(stamps.ticks).astype(float)
    ratios = intervals / np.median(intervals)
    row = int(np.abs(np.log(ratios)).argmax()) if row is None else row
    return f"{what} is uneven: the step to row {row + 1} is {ratios[row]:.3g} times the usual one."


def _irregular(stamps: Stamps, what: str) -> str:
    intervals = np.diff(stamps.ticks).astype(float)
    ratios = intervals / np.quantile(intervals, 0.5, method="lower")
    at = int(np.abs(ratios - np.maximum(np.rint(ratios), 1)).argmax())
    return (
        f"{what} is uneven: its times are irregular, and lie on no grid. From {stamps.label(at)} to "
        f"{stamps.label(at + 1)} is {ratios[at]:.3g} times the usual step. {REMEDY}"
    )
