"""The gate for time series: from arrays, frames and lists of them to (time, channels) floats."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from entool.core.gate.tables import as_frame
from entool.runtime.masks import unmasked
from entool.runtime.messages import listing
from entool.runtime.warnings import warn
from entool.series.spacing import check_index, check_times

LARGEST = 1e100  # squares of sums of such values are still finite


@dataclass(frozen=True)
class Recording:
    values: np.ndarray  # (time, channels), with NaN where a value is missing
    names: tuple[str, ...] | None  # of a frame's channels
    flat: bool  # whether it was given as (time,)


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
    if recording.values.shape[1] != count:
        expected = f" ({listing(names)})" if names else ""
        raise ValueError(
            f"{name} has {recording.values.shape[1]} channels, and {count} are needed{expected}. "
            "Rows are time, and columns are channels."
        )
    return recording


def read_recording(series: Any, name: str, wanted: Sequence[str] | None = None) -> Recording:
    """`wanted` picks a frame's columns, in that order."""
    import narwhals as nw

    table = as_frame(series)
    names: tuple[str, ...] | None = None
    if isinstance(table, nw.DataFrame | nw.Series) and (index := nw.maybe_get_index(table)) is not None:
        check_index(index, name)
    if isinstance(table, nw.DataFrame):
        values, names = _frame_values(table, name, wanted)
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


def is_time(column: Any) -> bool:
    """Whether a narwhals column is a time axis, and so no channel."""
    return bool(column.dtype.is_temporal())


def _frame_values(frame: Any, name: str, wanted: Sequence[str] | None) -> tuple[np.ndarray, tuple[str, ...]]:
    columns = {str(column.name): column for column in frame.iter_columns()}
    for label in [label for label, column in columns.items() if is_time(column)]:
        check_times(columns.pop(label).to_numpy(), f"The time column {label!r} of {name}")
    names = tuple(columns if wanted is None else wanted)
    if absent := [label for label in names if label not in columns]:
        raise ValueError(f"{name} lacks the channels {listing(absent)}. It has {listing(columns)}.")
    values = [_column_values(columns[label], f"Channel {label!r} of {name}") for label in names]
    return np.array(values).reshape(len(names), len(frame)).T, names


def _column_values(column: Any, name: str) -> np.ndarray:
    import narwhals as nw

    if not (column.dtype.is_numeric() or column.dtype == nw.Boolean):
        raise TypeError(f"{name} must hold numbers, not {column.dtype}. Convert it, or leave it out.")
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


def with_values(series: Any, values: np.ndarray) -> Any:
    """New (time, channels) values in the form of the user's recording: its shape, or its frame's index and names."""
    import narwhals as nw

    table = as_frame(series)
    if isinstance(table, nw.Series):
        return _refilled(table, values[:, 0]).to_native()
    if not isinstance(table, nw.DataFrame):
        return values.reshape(np.shape(series))
    channels = [column for column in table.iter_columns() if not is_time(column)]
    return table.with_columns(map(_refilled, channels, values.T)).to_native()


def _refilled(column: Any, values: np.ndarray) -> Any:
    import narwhals as nw

    return column.cast(nw.Float64).scatter(np.arange(len(values)), values)
