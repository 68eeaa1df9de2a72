"""Clock: where row 0 of a recording lies, and what one step is."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from entool.runtime.messages import plural
from entool.series.dates import scales, zones
from entool.series.dates.reading import stamps_of_any
from entool.series.dates.scales import DAY, MONTH, TICKS, Anchor
from entool.series.dates.stamps import CALENDAR_KINDS, Stamps, label_of

SAME_STEP = 0.02  # clocks drift by far less, and the nearest usual rates, 250 and 256 Hz, differ by more
NEAR = 0.1  # of a step, and at most half a day: so far a time may lie from a row and still mean it
DAYS_A_YEAR = 365.25
WORKING_DAYS_A_YEAR = 261
NAMED_UNITS = {"week": 7 * DAY, **scales.UNITS}


@dataclass(frozen=True)
class Clock:
    """Plain data, so `Clock(**vars(clock))` restores it. `Clock()` counts rows from 0."""

    kind: str = "number"  # this and the next four are those of Stamps
    unit: str = "int64"
    tick: str = "us"
    zone: str | None = None
    name: str | int | None = None
    scale: str = "elapsed"  # see `scales`
    anchor: Anchor = 1
    origin: float = 0  # on the scale, in ticks
    step: float = 1
    first: int = 0  # steps from the origin to row 0
    phases: tuple[tuple[int, float], ...] = ()  # from so many steps after the origin, stamps are so many ticks late
    grain: int = 1  # the ticks to which stamps are rounded
    slack: float = 0  # the most ticks by which a stamp missed its row

    @property
    def dated(self) -> bool:
        """Whether it has timestamps, periods, durations or times of day, as opposed to bare numbers."""
        return self.kind != "number"

    @property
    def counts_rows(self) -> bool:
        """Whether its numbers may be no more than those of rows."""
        return not self.dated and self.unit == "int64" and (self.name is None or self.step == 1)

    @property
    def step_name(self) -> str:
        if not self.dated:
            return _amount(self.step, "row") if self.counts_rows and self.name is None else f"{self.step:g}"
        if self.scale == "month":
            months = self._seconds / MONTH
            return _amount(months, "month") if months % 12 else _amount(months / 12, "year")
        if self.scale == "working":
            return _amount(self._seconds / DAY, "working day")
        for noun, size in NAMED_UNITS.items():
            if self._seconds % size == 0:
                return _amount(self._seconds / size, noun)
        return _amount(self._seconds, "second") if self._seconds > 1 else _amount(self._seconds * 1000, "millisecond")

    @property
    def seasons(self) -> tuple[int, ...]:
        """The calendar's cycles in steps, shortest first."""
        if not self.dated or self._seconds < 60:
            return ()
        days = self._seconds / DAY
        if self.scale == "month":
            cycles = [12 * MONTH / self._seconds]
        elif self.scale == "working":
            cycles = [5 / days, round(WORKING_DAYS_A_YEAR / days)]
        elif days < 1:
            cycles = [DAY / self._seconds, 7 * DAY / self._seconds]
        else:
            cycles = [7 / days, round(DAYS_A_YEAR / days)]
        # A drifting clock's step is a little off, and a cycle may miss by a thousandth of its shortest length.
        whole = [round(cycle) for cycle in cycles if abs(cycle - round(cycle)) <= 1e-3 * cycles[0]]
        return tuple(cycle for cycle in whole if cycle > 1)

    def shifted(self, rows: int) -> Clock:
        """The clock whose row 0 is this one's row `rows`."""
        return replace(self, first=self.first + int(rows))

    def same_step(self, other: Clock) -> bool:
        if self.dated != other.dated:
            return False
        if self.scale != other.scale and {self.scale, other.scale} != {"elapsed", "wall"}:
            return False
        return math.isclose(self._seconds, other._seconds, rel_tol=SAME_STEP)

    def times(self, positions: Any) -> Any:
        """A pandas index like the user's, at these rows, which may lie beyond either end."""
        import pandas as pd

        ticks = self.ticks(positions)
        if not self.dated:
            return pd.Index(ticks, name=self.name)
        if self.kind == "period":
            return pd.PeriodIndex.from_ordinals(ticks, freq=self.tick, name=self.name).asfreq(self.unit)
        if self.kind == "duration":
            return pd.TimedeltaIndex(ticks.view(f"m8[{self.tick}]"), name=self.name).as_unit(self.unit)
        index = pd.DatetimeIndex(ticks.view(f"M8[{self.tick}]"), name=self.name)
        if self.kind != "datetime":
            return pd.Index(index.date if self.kind == "date" else index.time, dtype=object, name=self.name)
        index = index.as_unit(self.unit)
        return index if self.zone is None else index.tz_localize("UTC").tz_convert(self.zone)

    def ticks(self, positions: Any) -> np.ndarray:
        """The stamps of these rows, as in `Stamps.ticks`."""
        ticks = scales.from_scale(self._places(positions), self.scale, self.anchor, self._second)
        return ticks if self.scale == "elapsed" else zones.to_utc(ticks, self.zone, self._second)

    def wall(self, positions: Any) -> np.ndarray:
        """The stamps of these rows on the local clock."""
        ticks = scales.from_scale(self._places(positions), self.scale, self.anchor, self._second)
        return zones.to_wall(ticks, self.zone, self._second) if self.scale == "elapsed" else ticks

    def label(self, position: int) -> str:
        """The time of a row, for a message."""
        label = label_of(self.wall(position).item(), self.kind, self.tick)
        return f"row {label}" if self.counts_rows and self.name is None else label

    def offset_of(self, other: Clock, what: str, near: int | None = None) -> int | None:
        """The row of this clock that is nearest to row 0 of the other. None if they have no common zero.

        A time of day comes back daily: it means the row closest to `near`, or else the first from row 0 on.
        """
        if not (self.dated and other.dated):
            return None
        if not self.same_step(other):
            raise ValueError(other_step(what, other, self))
        if not self._shares_zero(other.kind):
            return None
        if (self.zone is None) != (other.zone is None):
            raise ValueError(_zone_mismatch(what, other.zone, self.zone))
        # The 1st and the 31st both stand for their month, unless stamps scatter from one to the other.
        if self.scale == "month" and self.anchor != other.anchor and not (self.phases or other.phases):
            months = round(self._seconds / MONTH)
            own, others = (scales.months_of(clock.wall(0), clock._second).item() for clock in (self, other))
            return others // months - own // months
        # A day is the same day in every zone.
        ticks = other.ticks(0) if self.scale == "elapsed" else other.wall(0)
        return int(self._nearest(self._own_ticks(ticks, other.tick), near)[0])

    def positions(self, times: Any, what: str, near: int | None = None) -> np.ndarray:
        """The rows at these times. Those without a zone are in the clock's own. `near` is as in `offset_of`."""
        if np.size(times) == 0:
            return np.zeros(0, dtype=np.int64)
        stamps = stamps_of_any(times, what)
        if not self._shares_zero(stamps.kind):
            raise ValueError(
                f"{what} holds {stamps.kind}s, and the series is indexed by {self.kind}s, such as {self.label(0)}. "
                "Give them in the form of its index."
            )
        if stamps.missing.any():
            raise ValueError(f"{what} has a missing time at position {stamps.missing.argmax()}. Leave it out.")
        if stamps.zone and not self.zone:
            raise ValueError(_zone_mismatch(what, stamps.zone, self.zone))
        ticks = self._in_own_zone(stamps)
        rows = self._nearest(ticks, near)
        misses = ticks - scales.from_scale(self._places(rows), self.scale, self.anchor, self._second)
        if self.kind == "time":
            day = DAY * self._second
            misses = (misses + day // 2) % day - day // 2
        allowed = min(NEAR * self.step, DAY * self._second / 2) if self.dated else NEAR * self.step
        if (off := np.abs(misses) > max(allowed, self.slack)).any():
            at = int(off.argmax())
            raise ValueError(
                f"{what} holds {stamps.label(at)}, which is off the series' grid: its step is {self.step_name}, and "
                f"the nearest row is at {self.label(rows[at])}. Give the time of a row."
            )
        return rows

    @property
    def _second(self) -> int:
        return TICKS[self.tick]

    @property
    def _seconds(self) -> float:
        return self.step / self._second

    def _shares_zero(self, kind: str) -> bool:
        return kind == self.kind or (kind in CALENDAR_KINDS and self.kind in CALENDAR_KINDS)

    def _own_ticks(self, ticks: np.ndarray, tick: str) -> np.ndarray:
        return ticks if tick == self.tick else ticks.view(f"M8[{tick}]").astype(f"M8[{self.tick}]").view(np.int64)

    def _in_own_zone(self, stamps: Stamps) -> np.ndarray:
        """In UTC if the scale is elapsed time, and otherwise on the local clock."""
        ticks = self._own_ticks(stamps.ticks, stamps.tick)
        if self.scale == "elapsed":
            return ticks if stamps.zone else zones.to_utc(ticks, self.zone, self._second)
        return zones.to_wall(ticks, self.zone, self._second) if stamps.zone else ticks

    def _places(self, positions: Any) -> np.ndarray:
        steps = np.ravel(positions).astype(np.int64) + self.first
        beyond = steps * float(self.step)
        if self.phases:
            starts, lates = np.array(self.phases).T
            beyond += lates[np.maximum(np.searchsorted(starts, steps, side="right") - 1, 0)]
        if self.unit == "float64":
            return self.origin + beyond
        if np.abs(beyond + self.origin).max(initial=0) >= np.iinfo(np.int64).max:
            raise ValueError(f"Row {np.abs(steps).max():,} lies beyond the last time that can be held. Ask for fewer.")
        return int(self.origin) + np.rint(beyond / self.grain).astype(np.int64) * self.grain

    def _nearest(self, ticks: np.ndarray, near: int | None) -> np.ndarray:
        if self.kind == "time":
            day = DAY * self._second
            earliest = self._places(near or 0) - int(self.step / 2 if near is None else day / 2)
            ticks = earliest + (ticks - earliest) % day
        places = scales.to_scale(ticks, self.scale, self.anchor, self._second)
        starts, lates = np.array(self.phases or [(0, 0)]).T
        beyond = (places - self.origin).astype(float)
        # A phase begins a little before its first row, and that of the rows before it may reach further.
        phase = np.maximum(np.searchsorted((starts - 0.25) * self.step + lates, beyond, side="right") - 1, 0)
        steps = np.minimum(np.rint((beyond - lates[phase]) / self.step), np.append(starts[1:], np.inf)[phase])
        return steps.astype(np.int64) - self.first


def other_step(what: str, found: Clock, expected: Clock, whose: str = "the model's series") -> str:
    return (
        f"{what} has a step of {found.step_name}, and {whose} has a step of {expected.step_name}. Resample it to "
        "that step (in pandas: resample or asfreq)."
    )


def _zone_mismatch(what: str, found: str | None, expected: str | None) -> str:
    return (
        f"{what} has {f'the time zone {found}' if found else 'no time zone'}, and the series has {expected or 'none'}. "
        f"Make them alike: tz_localize({expected!r})."
    )


def _amount(number: float, noun: str) -> str:
    return f"{number:g} {plural(noun, 1 if number == 1 else 2)}"
