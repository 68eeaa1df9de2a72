"""Finding the time axis of a frame, and the keys that part it into recordings."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from entool.series.dates import zones
from entool.series.dates.reading import stamps_of_column, stamps_of_index
from entool.series.dates.scales import DAY
from entool.series.dates.stamps import Stamps

TIME_NAME = re.compile(
    r"(?:.*[_ ])?(?:t|(?:time|second|minute|hour|day|week|month|year|visit|sample|step)s?)(?:[_ ].*)?", re.IGNORECASE
)
KEY_NAME = re.compile(r"(?:patient|subject|participant|person|recording)(?:[_ ]?(?:id|no|number))?|p?id", re.IGNORECASE)
CYCLES = {"year": None, "quarter": 4, "month": 12, "week": None, "day": None, "hour": 24, "minute": 60}


@dataclass(frozen=True)
class Source:
    """A level of the index or a column."""

    where: int | str  # the level's number, or the column's name
    stamps: Stamps
    title: str


@dataclass(frozen=True)
class Axis:
    stamps: Stamps | None = None  # None if rows are only counted
    title: str = ""
    sources: tuple[Source, ...] = ()  # one, or a date and a time of day
    columns: tuple[str, ...] = ()  # all that hold times, and so are no channels
    keys: tuple[int, ...] = ()  # the levels of the index that name a recording


def find_axis(table: Any, name: str) -> Axis:
    """`table` is a narwhals frame or series, or anything else, which has no axis."""
    import narwhals as nw

    if not isinstance(table, nw.DataFrame | nw.Series) or not len(table):
        return Axis()
    index = nw.maybe_get_index(table)
    levels = _levels(index, name)
    dated = [source for source in levels if source.stamps.kind != "number"]
    columns = _time_columns(table, name, needed=not dated) if isinstance(table, nw.DataFrame) else []
    sources = _chosen([*dated, *columns])
    keys: tuple[int, ...] = ()
    if index is not None and index.nlevels > 1:
        inner = [source.where for source in sources if isinstance(source.where, int)]
        if _is_split_date(index, dated):
            _check_split_date(index, name)
            return Axis(columns=tuple(str(source.where) for source in columns))
        if not inner and (not sources or index.is_unique):
            inner = [_inner_level(index)]
            sources = sources or tuple(source for source in levels if source.where in inner)
        others = [source.where for source in dated if source.where not in inner and _varies_with(source, sources)]
        keys = tuple(level for level in range(index.nlevels) if level not in (*inner, *others))
    elif not sources:
        sources = tuple(levels)
    stamps = _joined(*sources) if len(sources) == 2 else sources[0].stamps if sources else None
    title = sources[0].title if sources else ""
    return Axis(stamps, title, sources, tuple(str(source.where) for source in columns), keys)


def recordings_in(index: Any, keys: tuple[int, ...], name: str) -> list[tuple[Any, np.ndarray]]:
    """The key and the rows of each, in order of first appearance."""
    import pandas as pd

    codes = np.zeros(len(index), dtype=np.int64)
    for level in keys:
        if (unnamed := index.codes[level] < 0).any():
            raise ValueError(f"Row {unnamed.argmax()} of {name} has no key in its index. Give it one, or drop it.")
        codes = pd.factorize(codes * len(index.levels[level]) + index.codes[level])[0]
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    firsts = index[[rows[0] for rows in groups]]
    labels = zip(*(firsts.get_level_values(level).tolist() for level in keys), strict=True)
    return [(label[0] if len(keys) == 1 else label, rows) for label, rows in zip(labels, groups, strict=True)]


def _levels(index: Any, name: str) -> list[Source]:
    if index is None:
        return []
    title = f"The time index of {name}"
    found = [
        (at, stamps_of_index(index.get_level_values(at) if index.nlevels > 1 else index, title))
        for at in range(index.nlevels)
    ]
    # A level keeps the frequency of its distinct values, which says nothing of its rows.
    return [
        Source(at, stamps if index.nlevels == 1 else replace(stamps, freq=None), title)
        for at, stamps in found
        if stamps
    ]


def _time_columns(frame: Any, name: str, needed: bool) -> list[Source]:
    """Text that cannot be read is an error only if there is no other axis."""
    found, refusals = [], []
    for column in frame.iter_columns():
        title = f"The time column {str(column.name)!r} of {name}"
        try:
            stamps = stamps_of_column(column, title)
        except ValueError as refusal:
            refusals.append(refusal)
            continue
        if stamps:
            found.append(Source(str(column.name), stamps, title))
    if refusals and needed and all(source.stamps.kind == "time" for source in found):
        raise refusals[0]
    return found


def _chosen(sources: list[Source]) -> tuple[Source, ...]:
    """A date with its time of day, or else the first of those that tell the most rows apart."""
    if len(sources) < 2:
        return tuple(sources)
    dates = [source for source in sources if _is_date(source.stamps)]
    times = [source for source in sources if source.stamps.kind == "time"]
    best = max(sources, key=lambda source: _distinct(source.stamps))
    if dates and not times and _distinct(dates[0].stamps) < len(dates[0].stamps):
        times = [source for source in sources if _is_within_a_day(source.stamps)]
    whole = best.stamps.kind == "datetime" and not _is_date(best.stamps)
    return (
        (max(dates, key=lambda source: _distinct(source.stamps)), times[0])
        if dates and times and not whole
        else (best,)
    )


def _distinct(stamps: Stamps) -> int:
    return 1 + int(np.count_nonzero(np.diff(np.sort(stamps.ticks))))


def _is_date(stamps: Stamps) -> bool:
    return stamps.kind in ("date", "datetime") and not (stamps.wall[~stamps.missing] % (DAY * stamps.second)).any()


def _is_within_a_day(stamps: Stamps) -> bool:
    known = stamps.ticks[~stamps.missing]
    return stamps.kind == "duration" and bool(((known >= 0) & (known < DAY * stamps.second)).all())


def _joined(date: Source, time: Source) -> Stamps:
    days, times = date.stamps, time.stamps
    missing = days.missing | times.missing
    wall = np.where(missing, 0, days.wall + times.ticks // (times.second // days.second))
    ticks = zones.to_utc(wall, days.zone, days.second)
    return Stamps("datetime", ticks, wall, missing, "us", zone=days.zone, name=days.name)


def _varies_with(source: Source, chosen: tuple[Source, ...]) -> bool:
    """The end of each interval is a second time axis, and the day of admission is a key."""
    return 2 * _distinct(source.stamps) > max(_distinct(each.stamps) for each in chosen)


def _inner_level(index: Any) -> int:
    """The level that runs within a recording, if none holds timestamps."""
    names = [str(name) for name in index.names]
    levels = [at for at, name in enumerate(names) if not KEY_NAME.fullmatch(name)] or [index.nlevels - 1]
    if timed := [at for at in levels if TIME_NAME.fullmatch(names[at])]:
        return timed[-1]
    if index.levels[levels[-1]].dtype.kind in "iuf":
        return levels[-1]
    return max(reversed(levels), key=lambda at: index.get_level_values(at).nunique())


def _is_split_date(index: Any, dated: list[Source]) -> bool:
    """Levels such as (year, month) or (date, hour) are one time, and no recordings."""
    names = [str(name).lower() for name in index.names]
    if dated:
        return [source.where for source in dated] == [0] and all(name in CYCLES for name in names[1:])
    if all(name in CYCLES for name in names):
        return True
    # groupby([index.year, index.month]) names both levels alike.
    if len(names) > 2 or names[0] != names[1] or any(level.dtype.kind != "i" for level in index.levels):
        return False
    years, parts = index.levels
    return bool(years.min() >= 1800 and years.max() <= 2200 and parts.min() >= 1 and parts.max() <= 53)


def _check_split_date(index: Any, name: str) -> None:
    last = index.get_level_values(-1)
    even = last.dtype.kind not in "iu" or (index.is_monotonic_increasing and index.is_unique)
    if even and last.dtype.kind in "iu" and (cycle := CYCLES.get(str(last.name).lower())):
        even = len(set((np.diff(last.to_numpy(np.int64)) % cycle).tolist())) <= 1
    if not even:
        raise ValueError(
            f"The time index of {name} is split into the levels {list(index.names)}, and is uneven or does not rise. "
            "Join them into one with pd.to_datetime."
        )
