"""The time gate: recordings on their even grids, with NaN for absent rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from entool.core.gate.tables import as_frame
from entool.series.dates.axes import Axis, find_axis
from entool.series.dates.clock import Clock
from entool.series.dates.levels import KEY_NAME, recordings_in
from entool.series.dates.placing import place
from entool.series.dates.steps import Expected
from entool.series.recordings import LONG_TABLE, Recording, check_channels, is_several, read_values


@dataclass(frozen=True)
class Placed:
    recording: Recording
    given: np.ndarray  # its rows in the user's table
    rows: np.ndarray  # the row of the grid for each of those, or -1 for one without time and value


@dataclass(frozen=True)
class Gridded:
    """One array or frame of the user's."""

    series: Any
    axis: Axis
    parts: list[Placed]


@dataclass(frozen=True)
class _Part:
    item: int
    name: str
    title: str
    label: Any
    given: np.ndarray


def read_on_grid(
    series: Any,
    name: str = "series",
    *,
    names: Sequence[str] | None = None,
    count: int | None = None,
    like: Clock | None = None,
) -> list[Recording]:
    """One recording, a list of them, or those of a (patient, time) index, all at one step.

    `names` picks a frame's channels, and `count` is how many there must be. A series at another step than that of
    `like` is refused.
    """
    return [part.recording for item in put_on_grid(series, name, names, count, like) for part in item.parts]


def put_on_grid(
    series: Any, name: str, names: Sequence[str] | None = None, count: int | None = None, like: Clock | None = None
) -> list[Gridded]:
    """As `read_on_grid`, with the way back to the user's rows."""
    items = list(series) if is_several(series) else [series]
    gridded, tables, parts = [], [], []
    for at, item in enumerate(items):
        called = name if len(items) == 1 else f"recording {at}" if name == "series" else f"recording {at} of {name}"
        axis = find_axis(as_frame(item), called)
        table = read_values(item, called, names, axis)
        if names is None:
            _refuse_key_channel(table, called)
        if count is not None:
            check_channels(table, called, names, count)
        if at == 0:
            names = names or table.names
            count = table.values.shape[1]
        gridded.append(Gridded(item, axis, []))
        tables.append(table)
        parts += _parts(at, gridded[at], len(table.values), called)

    # Timestamps are held against timestamps, and numbers against numbers. The longest recording shows its step best.
    expected = {like.dated: Expected(like, "the model's series")} if like and not like.counts_rows else {}
    placed = {}
    for number, part in sorted(enumerate(parts), key=lambda numbered: -len(numbered[1].given)):
        stamps, table = gridded[part.item].axis.stamps, tables[part.item]
        whole = len(part.given) == len(table.values)
        values = table.values if whole else table.values[part.given]
        clock, rows = Clock(), np.arange(len(values))
        if stamps is not None:
            known = expected.get(stamps.kind != "number", Expected(like, "") if like else None)
            clock, values, rows = place(stamps if whole else stamps.take(part.given), values, part.title, known)
            if not clock.counts_rows:
                expected.setdefault(clock.dated, Expected(clock, part.name))
        placed[number] = Placed(Recording(values, table.names, table.flat, clock, part.label), part.given, rows)
    for number, part in enumerate(parts):
        gridded[part.item].parts.append(placed[number])
    return gridded


def _parts(item: int, gridded: Gridded, length: int, name: str) -> list[_Part]:
    axis = gridded.axis
    if not axis.keys:
        return [_Part(item, name, axis.title, None, np.arange(length))]
    return [
        _Part(item, f"recording {label!r}", f"{axis.title}, in recording {label!r},", label, rows)
        for label, rows in recordings_in(gridded.series.index, axis.keys, name)
    ]


def _refuse_key_channel(table: Recording, name: str) -> None:
    """Patients' numbers would pass for a channel."""
    for at, channel in enumerate(table.names or ()):
        if KEY_NAME.fullmatch(channel) and 1 < len(np.unique(table.values[:, at])) <= len(table.values) / 2:
            raise ValueError(
                f"Channel {channel!r} of {name} seems to name recordings. {LONG_TABLE.format(column=channel)} If it "
                "is a measurement, rename it."
            )
