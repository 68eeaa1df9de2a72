"""The stamps of a time axis, as plain arrays."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from entool.runtime.messages import counted
from entool.series.dates.scales import DAY, TICKS

CALENDAR_KINDS = ("datetime", "date", "period")
NAT = np.iinfo(np.int64).min


@dataclass(frozen=True)
class Stamps:
    kind: str  # "number", "datetime", "date", "period", "duration", or "time" of day
    ticks: np.ndarray  # since 1970 (in UTC if there is a zone), since midnight, or the numbers themselves
    wall: np.ndarray  # the same on the local clock
    missing: np.ndarray
    unit: str  # the user's resolution, the frequency of periods, or the dtype of numbers
    tick: str = "us"
    zone: str | None = None
    name: str | int | None = None
    freq: Any = None  # a pandas offset

    def __len__(self) -> int:
        return len(self.ticks)

    @property
    def second(self) -> int:
        return TICKS[self.tick]

    @property
    def may_number_rows(self) -> bool:
        return self.kind == "number" and self.ticks.dtype.kind == "i" and self.name is None

    def take(self, rows: np.ndarray) -> Stamps:
        ticks = self.ticks[rows]
        wall = self.wall[rows] if self.zone else ticks
        return replace(self, ticks=ticks, wall=wall, missing=self.missing[rows], freq=None)

    def label(self, row: int) -> str:
        return label_of(self.wall[row].item(), self.kind, self.tick)


def of_numbers(numbers: np.ndarray) -> Stamps:
    ticks = numbers.astype(float if numbers.dtype.kind == "f" else np.int64)
    return Stamps("number", ticks, ticks, ~np.isfinite(ticks), "float64" if numbers.dtype.kind == "f" else "int64")


def of_times(kind: str, times: np.ndarray, wall: np.ndarray | None = None, zone: str | None = None) -> Stamps:
    """From datetime64 or timedelta64. Nanoseconds are kept only if they are used, as they span just 584 years."""
    unit, missing = np.datetime_data(times.dtype)[0], np.isnat(times)
    tick = "ns" if unit == "ns" and (times.view(np.int64)[~missing] % 1000).any() else "us"
    dtype = f"{times.dtype.kind}8[{tick}]"
    ticks = times.astype(dtype, copy=False).view(np.int64)
    local = ticks if wall is None else wall.astype(dtype, copy=False).view(np.int64)
    return Stamps(kind, ticks, local, missing, unit if unit in ("s", "ms", "ns") else "us", tick, zone)


def label_of(wall: float, kind: str, tick: str) -> str:
    """A stamp as it is shown in messages."""
    if kind == "number":
        return f"{wall:.12g}" if isinstance(wall, float) else str(wall)
    day = DAY * TICKS[tick]
    text = str(
        np.array(wall if kind in CALENDAR_KINDS else abs(wall) if kind == "duration" else wall % day, f"M8[{tick}]")
    )
    date, time = text.split("T")
    time = time.rstrip("0").removesuffix(".")
    if kind in CALENDAR_KINDS:
        return date if time == "00:00:00" else f"{date} {time.removesuffix(':00')}"
    if kind == "time":
        return time.removesuffix(":00")
    sign = "-" if wall < 0 else ""
    days = int(abs(wall) // day)
    return f"{sign}{counted(days, 'day')} {time}" if days else f"{sign}{time}"
