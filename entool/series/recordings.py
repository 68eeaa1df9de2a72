"""The gate for time series: from arrays, frames and lists of them to (time, channels) floats."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from entool.core.gate.tables import as_frame
from entool.runtime.masks import unmasked
from entool.runtime.messages import listing
from entool.runtime.warnings import warn
from entool.series.dates.axes import Axis, find_axis
from entool.series.dates.clock import Clock
from entool.series.dates.levels import recordings_in
from entool.series.dates.placing import even_clock

LARGEST = 1e100  # squares of sums of such values are still finite
LONG_TABLE = (
    "If it tells patients apart, index the table by it and the time, as in set_index([{column!r}, 'time']), or pass "
    "a list with one frame for each."
)


@dataclass(frozen=True)
class Recording:
    values: np.ndarray  # (time, channels), with NaN where a value is missing
    names: tuple[str, ...] | None  # of a frame's channels
    flat: bool  # whether it was given as (time,)
    clock: Clock = Clock()
    label: Any = None  # its key in a (patient, time) index


def labelled(recordings: Sequence[Recording]) -> list[Recording]:
    """Among several, those without a key from the index go by their number."""
    several = len(recordings) > 1
    return [replace(one, label=at) if several and one.label is None else one for at, one in enumerate(recordings)]


def is_several(series: Any) -> bool:
    """A list of arrays or frames is several recordings. A list of equally long lists is the rows of one."""
    if not isinstance(series, list | tuple) or not series:
        return False
    if all(isinstance(item, list | tuple) for item in series):
        return len({len(item) for item in series}) > 1
    return any(len(getattr(item, "shape", ())) for item in series)


def read_recordings(series: Any) -> list[Recording]:
    """One recording or several, all with the channels of the first."""
    if not is_several(series):
        return [read_recording(series, "series")]
    first = read_recording(series[0], "recording 0")
    count = first.values.shape[1]
    others = enumerate(series[1:], 1)
    return [first, *(read_channels(item, f"recording {at}", first.names, count) for at, item in others)]


def warn_if_transposed(shapes: Sequence[tuple[int, ...]], remedy: str) -> None:
    """From the (time, channels) of each recording."""
    longest, channels = max(shape[0] for shape in shapes), shapes[0][1]
    if channels > longest:
        warn(
            f"This is read as {channels:,} channels of at most {longest:,} samples, since time comes before channels. "
            f"MNE and aeon have them the other way round. {remedy}"
        )


def read_channels(series: Any, name: str, names: Sequence[str] | None, count: int) -> Recording:
    """One recording with these channels: a frame's by name if there are names, and otherwise by position."""
    if is_several(series):
        if len(series) > 1:
            raise ValueError(f"{name} must be one recording, not a list of {len(series)}. Make one call for each.")
        series = series[0]
    recording = read_recording(series, name, names)
    check_channels(recording, name, names, count)
    return recording


def check_channels(recording: Recording, name: str, names: Sequence[str] | None, count: int) -> None:
    if recording.values.shape[1] != count:
        expected = f" ({listing(names)})" if names else ""
        raise ValueError(
            f"{name} has {recording.values.shape[1]} channels, and {count} are needed{expected}. "
            "Rows are time, and columns are channels."
        )


def read_recording(series: Any, name: str, wanted: Sequence[str] | None = None) -> Recording:
    """One recording whose rows are in order and evenly spaced. `wanted` picks a frame's columns, in that order."""
    axis = find_axis(as_frame(series), name)
    if axis.keys and len(found := recordings_in(series.index, axis.keys, name)) > 1:
        raise ValueError(
            f"The index of {name} holds {len(found):,} recordings ({listing((label for label, _ in found), 3)}). "
            f"Part them first: [part for _, part in table.groupby(level={list(axis.keys)}, sort=False)]."
        )
    recording = read_values(series, name, wanted, axis)
    return recording if axis.stamps is None else replace(recording, clock=even_clock(axis.stamps, axis.title))


def read_values(series: Any, name: str, wanted: Sequence[str] | None, axis: Axis) -> Recording:
    """The channels, row by row as they were given."""
    import narwhals as nw

    table = as_frame(series)
    names: tuple[str, ...] | None = None
    if isinstance(table, nw.DataFrame):
        values, names = _frame_values(table, name, wanted, axis)
    elif isinstance(table, nw.Series):
        values, names = _column_values(table, name), (str(table.name),) if table.name else None
    else:
        values = _array_values(series, name)
    if values.ndim not in (1, 2) or not values.size:
        raise ValueError(
            f"{name} must be (time,) or (time, channels) and not empty, but its shape is {values.shape}. "
            "Several recordings go in a list."
        )
    matrix = np.array(values.reshape(len(values), -1), dtype=float, order="C")
    if (wild := np.abs(matrix) > LARGEST).any():
        row, channel = np.argwhere(wild)[0]
        raise ValueError(
            f"{name} holds {matrix[row, channel]} in row {row}, channel {channel}. Values must be finite and below "
            f"{LARGEST:g} in size; mark missing ones as NaN."
        )
    return Recording(matrix, names, values.ndim == 1)


def _frame_values(
    frame: Any, name: str, wanted: Sequence[str] | None, axis: Axis
) -> tuple[np.ndarray, tuple[str, ...]]:
    columns = {str(column.name): column for column in frame.iter_columns() if str(column.name) not in axis.columns}
    names = tuple(columns if wanted is None else wanted)
    if absent := [label for label in names if label not in columns]:
        raise ValueError(f"{name} lacks the channels {listing(absent)}. It has {listing(columns)}.")
    values = [_column_values(columns[label], f"Channel {label!r} of {name}", label) for label in names]
    return np.array(values).reshape(len(names), len(frame)).T, names


def _column_values(column: Any, name: str, label: str | None = None) -> np.ndarray:
    import narwhals as nw

    if not (column.dtype.is_numeric() or column.dtype == nw.Boolean):
        hint = "" if label is None else f" {LONG_TABLE.format(column=label)}"
        raise TypeError(f"{name} must hold numbers, not {column.dtype}. Convert it, or leave it out.{hint}")
    return np.asarray(column.cast(nw.Float64).to_numpy(), dtype=float)


def _array_values(series: Any, name: str) -> np.ndarray:
    expected = f"{name} must be an array or a frame of real numbers, with NaN for missing ones"
    try:
        array = np.asarray(unmasked(series))
        values = array.astype(float) if array.dtype.kind in "biufO" and series is not None else None
    except (TypeError, ValueError) as error:
        raise TypeError(f"{expected}: {error}") from None
    if values is None:
        raise TypeError(f"{expected}, not {'None' if series is None else array.dtype}.")
    return values
