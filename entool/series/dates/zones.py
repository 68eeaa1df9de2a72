"""Time zones by name, and the way between UTC and a zone's wall clock, without pandas."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import numpy as np

EPOCH = datetime(1970, 1, 1)
EARLIEST, LATEST = (int((datetime(year, 1, 1) - EPOCH).total_seconds()) for year in (2, 9999))
OFFSET = re.compile(r"(?:UTC)?([+-])(\d\d):?(\d\d)?")


def zone_named(name: str) -> tzinfo:
    """From a name such as Europe/Warsaw, or an offset such as +01:00."""
    if match := OFFSET.fullmatch(name):
        size = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(-size if match[1] == "-" else size)
    return UTC if name in ("UTC", "Z") else ZoneInfo(name)


def zone_name(moment: datetime) -> str:
    """The name of a zoned time's zone (zoneinfo, pytz or dateutil), and its offset if the zone has no name."""
    zone = moment.tzinfo
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):
        return str(name)
    if match := re.fullmatch(r"tzfile\('(?:.*zoneinfo/)?([^/].*)'\)", repr(zone)):
        return match[1]
    return offset_name(moment.utcoffset() or timedelta())


def offset_name(offset: timedelta) -> str:
    return str(timezone(offset))


def to_wall(utc: np.ndarray, zone: str | None, second: int) -> np.ndarray:
    """`second` is the number of ticks in one."""
    if zone is None:
        return utc
    rules = zone_named(zone)
    moments = [moment.replace(tzinfo=UTC).astimezone(rules) for moment in _moments(utc, second)]
    return utc + _offsets(moments) * second


def to_utc(wall: np.ndarray, zone: str | None, second: int) -> np.ndarray:
    """Of a repeated time the first is taken, and a skipped one moves forward."""
    if zone is None:
        return wall
    rules = zone_named(zone)
    return wall - _offsets([moment.replace(tzinfo=rules) for moment in _moments(wall, second)]) * second


def _moments(ticks: np.ndarray, second: int) -> list[datetime]:
    """Beyond the years that Python knows, the offset is that of the nearest one."""
    return [EPOCH + timedelta(seconds=seconds) for seconds in np.clip(ticks // second, EARLIEST, LATEST).tolist()]


def _offsets(moments: list[datetime]) -> np.ndarray:
    return np.array([(moment.utcoffset() or timedelta()).total_seconds() for moment in moments], dtype=np.int64)
