"""What the levels of a pandas MultiIndex mean."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

TIME_NAME = re.compile(
    r"(?:.*[_ ])?(?:t|(?:time|second|minute|hour|day|week|month|year|visit|sample|step)s?)(?:[_ ].*)?", re.IGNORECASE
)
KEY_NAME = re.compile(r"(?:patient|subject|participant|person|recording)(?:[_ ]?(?:id|no|number))?|p?id", re.IGNORECASE)
# The parts of a date, and how many make the next larger one if that is fixed.
CYCLES = {"year": None, "quarter": 4, "month": 12, "week": None, "day": None, "hour": 24, "minute": 60}


def level_of(index: Any, at: int) -> Any:
    """By position: pandas would look first for a level whose name is that number."""
    return index.set_names([None] * index.nlevels).get_level_values(at).rename(index.names[at])


def recordings_in(index: Any, keys: tuple[int, ...], name: str) -> list[tuple[Any, np.ndarray]]:
    """The key and the rows of each, in order of first appearance."""
    import pandas as pd

    if not isinstance(index, pd.MultiIndex):
        index = pd.MultiIndex.from_arrays([index])
    codes = np.zeros(len(index), dtype=np.int64)
    for level in keys:
        if (unnamed := index.codes[level] < 0).any():
            raise ValueError(f"Row {unnamed.argmax()} of {name} has no key in its index. Give it one, or drop it.")
        codes = pd.factorize(codes * len(index.levels[level]) + index.codes[level])[0]
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    firsts = index[[rows[0] for rows in groups]]
    labels = zip(*(level_of(firsts, level).tolist() for level in keys), strict=True)
    return [(label[0] if len(keys) == 1 else label, rows) for label, rows in zip(labels, groups, strict=True)]


def inner_level(index: Any) -> int:
    """The level that runs within a recording, if none holds timestamps."""
    names = [str(name) for name in index.names]
    levels = [at for at, name in enumerate(names) if not KEY_NAME.fullmatch(name)] or [index.nlevels - 1]
    if timed := [at for at in levels if TIME_NAME.fullmatch(names[at])]:
        return timed[-1]
    if index.levels[levels[-1]].dtype.kind in "iuf":
        return levels[-1]
    return max(reversed(levels), key=lambda at: level_of(index, at).nunique())


def is_split_date(index: Any, dated: list[int | str]) -> bool:
    """Levels such as (year, month) or (date, hour) are one time, and no recordings. `dated` hold timestamps."""
    names = [str(name).lower() for name in index.names]
    if dated:
        return dated == [0] and all(name in CYCLES for name in names[1:])
    if all(name in CYCLES for name in names):
        return True
    # groupby([index.year, index.month]) names both levels alike.
    if len(names) > 2 or names[0] != names[1] or any(level.dtype.kind != "i" for level in index.levels):
        return False
    years, parts = index.levels
    return bool(years.min() >= 1800 and years.max() <= 2200 and parts.min() >= 1 and parts.max() <= 53)


def check_split_date(index: Any, name: str) -> None:
    last = level_of(index, -1)
    ordered = index if last.dtype.kind in "iu" else level_of(index, 0)  # months may be names
    even = index.is_unique and (ordered.is_monotonic_increasing or index.levels[0].dtype.kind == "O")
    if even and last.dtype.kind in "iu" and (cycle := CYCLES.get(str(last.name).lower())):
        even = len(set((np.diff(last.to_numpy(np.int64)) % cycle).tolist())) <= 1
    if not even:
        raise ValueError(
            f"The time index of {name} is split into the levels {list(index.names)}, and is uneven or does not rise. "
            "Join them into one with pd.to_datetime."
        )


def check_keys(index: Any, keys: tuple[int, ...], name: str) -> None:
    """Beside a level of dates, each hour would pass for a daily recording of its own."""
    if parts := [index.names[level] for level in keys if str(index.names[level]).lower() in ("hour", "minute")]:
        raise ValueError(
            f"The time index of {name} is split into a date and the level {parts[0]!r}. Join them into one: "
            "date + pd.to_timedelta(hour, 'h')."
        )
