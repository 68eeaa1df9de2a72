"""Stamps for inserted rows, in the type of the given ones."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.series.dates import zones
from entool.series.dates.clock import Clock
from entool.series.dates.scales import DAY, TICKS
from entool.series.dates.stamps import Stamps
from entool.series.dates.text import written_like

Absent = list[tuple[Clock, np.ndarray]]  # each recording's clock, and the rows that it lacked


def extended_index(given: Any, stamps: Stamps, absent: Absent, split: bool) -> Any:
    """A pandas index with the new stamps appended. If `split`, it holds only their dates or their times of day."""
    import pandas as pd

    if isinstance(given, pd.CategoricalIndex):
        return extended_index(pd.Index(np.asarray(given), name=given.name), stamps, absent, split).astype("category")
    ticks, tick = _new_ticks(stamps, absent, split)
    example = given[int(stamps.missing.argmin())]
    if isinstance(example, str):
        new = pd.Index(_texts(example, ticks, tick, stamps.zone))
    else:
        # A clock with a step of one tick turns ticks into the user's type.
        origin = ticks[0].item() if len(ticks) and stamps.kind != "number" else 0
        form = Clock(stamps.kind, stamps.unit, tick, stamps.zone, origin=origin)
        new = pd.Index(ticks) if stamps.kind == "number" else form.times(ticks - origin)
    return given.append(new.astype(given.dtype)).rename(given.name)


def extended_column(given: Any, stamps: Stamps, absent: Absent, split: bool) -> Any:
    """The same for a narwhals column, without pandas."""
    import narwhals as nw

    ticks, tick = _new_ticks(stamps, absent, split)
    example = given[int(stamps.missing.argmin())]
    values: Any = ticks.view(f"m8[{tick}]" if stamps.kind == "duration" else f"M8[{tick}]")
    if not len(ticks):
        return given
    if not given.dtype.is_temporal():
        given = given.cast(nw.String)
        values = _texts(str(example), ticks, tick, stamps.zone)
    elif stamps.kind == "time":
        values = [moment.time() for moment in values.astype("M8[us]").tolist()]
    elif stamps.kind != "date":
        values = values.astype(f"{values.dtype.kind}8[{'ms' if stamps.unit == 's' else stamps.unit}]")
    new = nw.new_series(given.name, values, backend=given.implementation)
    if stamps.zone and given.dtype.is_temporal():
        new = new.dt.replace_time_zone("UTC").dt.convert_time_zone(stamps.zone)
    return nw.concat([column.cast(given.dtype).to_frame() for column in (given, new)])[given.name]


def _new_ticks(stamps: Stamps, absent: Absent, split: bool) -> tuple[np.ndarray, str]:
    """The ticks, and what one is."""
    tick = "us" if split else stamps.tick
    if not split:
        return np.concatenate([clock.ticks(rows) for clock, rows in absent if len(rows)] or [stamps.ticks[:0]]), tick
    wall = np.concatenate([clock.wall(rows) for clock, rows in absent])
    of_day = wall % (DAY * TICKS[tick])
    return of_day if stamps.kind in ("time", "duration") else zones.to_utc(
        wall - of_day, stamps.zone, TICKS[tick]
    ), tick


def _texts(example: str, ticks: np.ndarray, tick: str, zone: str | None) -> list[str]:
    return written_like(example, zones.to_wall(ticks, zone, TICKS[tick]).view(f"M8[{tick}]"), zone)
