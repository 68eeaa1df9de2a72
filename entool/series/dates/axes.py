"""Finding the time axis of a frame, and the keys that part it into recordings."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from entool.series.dates import zones
from entool.series.dates.levels import KEY_NAME, check_keys, check_split_date, inner_level, is_split_date, level_of
from entool.series.dates.reading import stamps_of_column, stamps_of_index
from entool.series.dates.scales import DAY
from entool.series.dates.stamps import Stamps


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
    index: Any = nw.maybe_get_index(table)
    levels = _levels(index, name)
    dated = [source for source in levels if source.stamps.kind != "number"]
    columns = _time_columns(table, name, needed=not dated) if isinstance(table, nw.DataFrame) else []
    unread = tuple(str(source.where) for source in columns)
    sources = _chosen(dated if dated and columns and index.is_unique else [*dated, *columns])
    keys: tuple[int, ...] = ()
    if index is not None and index.nlevels > 1:
        if is_split_date(index, [source.where for source in dated]):
            check_split_date(index, name)
            return Axis(columns=unread)
        inner = [source.where for source in sources if isinstance(source.where, int)]
        if not inner and (not sources or index.is_unique):
            inner = [inner_level(index)]
            sources = sources or tuple(source for source in levels if source.where in inner)
        inner += [source.where for source in dated if isinstance(source.where, int) and _varies_with(source, sources)]
        keys = tuple(level for level in range(index.nlevels) if level not in inner)
        if len(sources) == 1 and _is_date(sources[0].stamps):
            check_keys(index, keys, name)
    elif not sources:
        sources = tuple(levels)
    elif index is not None and not dated and KEY_NAME.fullmatch(str(index.name)) and not index.is_unique:
        keys = (0,)
    if not sources:
        return Axis(columns=unread, keys=keys)
    return Axis(_joined(*sources) if len(sources) == 2 else sources[0].stamps, sources[0].title, sources, unread, keys)


def _levels(index: Any, name: str) -> list[Source]:
    if index is None:
        return []
    title = f"The time index of {name}"
    found = [(at, stamps_of_index(level_of(index, at), title)) for at in range(index.nlevels)]
    # A level may keep the frequency of its distinct values, which says nothing of a recording's rows.
    flat = index.nlevels == 1
    return [Source(at, stamps if flat else replace(stamps, freq=None), title) for at, stamps in found if stamps]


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
    """The first of those that tell the most rows apart, or a repeated date with its time of day."""
    if len(sources) < 2:
        return tuple(sources)
    ranked = sorted(sources, key=lambda source: (-_distinct(source.stamps), source.stamps.kind == "time"))
    date = next((source for source in ranked if _is_date(source.stamps)), None)
    time = next((source for source in ranked if _is_time_of_day(source.stamps)), None)
    complete = ranked[0].stamps.kind == "datetime" and ranked[0] is not date
    if date is None or time is None or complete:
        return (ranked[0],)
    return (date,) if _distinct(date.stamps) == len(date.stamps) else (date, time)


def _distinct(stamps: Stamps) -> int:
    return 1 + int(np.count_nonzero(np.diff(np.sort(stamps.ticks))))


def _is_date(stamps: Stamps) -> bool:
    return stamps.kind in ("date", "datetime") and not (stamps.wall[~stamps.missing] % (DAY * stamps.second)).any()


def _is_time_of_day(stamps: Stamps) -> bool:
    known = stamps.ticks[~stamps.missing]
    return stamps.kind in ("time", "duration") and bool(((known >= 0) & (known < DAY * stamps.second)).all())


def _joined(date: Source, time: Source) -> Stamps:
    days, times = date.stamps, time.stamps
    missing = days.missing | times.missing
    wall = np.where(missing, 0, days.wall + times.ticks // (times.second // days.second))
    ticks = zones.to_utc(wall, days.zone, days.second)
    return Stamps("datetime", ticks, wall, missing, "us", zone=days.zone, name=days.name)


def _varies_with(source: Source, chosen: tuple[Source, ...]) -> bool:
    """The end of each interval is a second time axis, and the day of admission is a key."""
    return source is chosen[0] or 2 * _distinct(source.stamps) > max(_distinct(each.stamps) for each in chosen)
