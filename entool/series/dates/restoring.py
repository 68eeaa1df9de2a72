"""Values on a grid, put back into the form in which the user gave them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from entool.core.gate.tables import as_frame
from entool.series.dates.axes import Axis, Source
from entool.series.dates.clock import Clock
from entool.series.dates.grid import Gridded, Placed
from entool.series.dates.inserted import extended_column, extended_index
from entool.series.dates.levels import level_of


@dataclass(frozen=True)
class Arrangement:
    """For each row of the result."""

    on_grid: np.ndarray  # its row in the grids, laid end to end
    position: np.ndarray  # its row in its own grid
    given: np.ndarray  # the user's row that it is, or that it follows if it is inserted
    inserted: np.ndarray


def restored(gridded: Gridded, grids: Sequence[np.ndarray]) -> Any:
    """The user's array or frame with these (time, channels) values, one array for each of its recordings."""
    import narwhals as nw

    table, values = as_frame(gridded.series), np.concatenate(grids)
    if not isinstance(table, nw.DataFrame | nw.Series):
        return values.reshape(np.shape(gridded.series))
    starts = np.cumsum([0, *map(len, grids)])
    on_grid = np.empty(len(table), dtype=np.int64)
    for part, start in zip(gridded.parts, starts, strict=False):
        on_grid[part.given] = np.where(part.rows < 0, -1, start + part.rows)
    if len(table) != len(values) or on_grid.min() < 0 or np.bincount(on_grid).max() > 1:
        rows = _arranged(gridded)
        on_grid = rows.on_grid
        table = _with_rows(table, gridded, rows)
    if isinstance(table, nw.Series):
        return _refilled(table, values[on_grid, 0]).to_native()
    channels = {str(column.name): column for column in table.iter_columns()}
    names = gridded.parts[0].recording.names or [name for name in channels if name not in gridded.axis.columns]
    return table.with_columns(map(_refilled, [channels[name] for name in names], values[on_grid].T)).to_native()


def _refilled(column: Any, values: np.ndarray) -> Any:
    import narwhals as nw

    return column.cast(nw.Float64).scatter(np.arange(len(values)), values)


def _arranged(gridded: Gridded) -> Arrangement:
    """Newest first if the rows were so, and otherwise oldest first. Recordings that alternated still do."""
    parts = gridded.parts
    givens, inserteds = zip(*map(_given_rows, parts), strict=True)
    lengths = [len(given) for given in givens]
    position = np.concatenate([np.arange(length) for length in lengths])
    way = -1 if all((np.diff(part.rows[part.rows >= 0]) <= 0).all() for part in parts) else 1
    keys = [way * position, np.repeat(np.arange(len(parts)), lengths)]
    if gridded.axis.stamps and any(np.ptp(part.given) >= len(part.given) for part in parts):
        ticks = [part.recording.clock.ticks(np.arange(length)) for part, length in zip(parts, lengths, strict=True)]
        keys.append(way * np.concatenate(ticks))
    order = np.lexsort(keys)
    return Arrangement(order, position[order], np.concatenate(givens)[order], np.concatenate(inserteds)[order])


def _given_rows(part: Placed) -> tuple[np.ndarray, np.ndarray]:
    length = len(part.recording.values)
    given = np.full(length, -1)
    rows, firsts = np.unique(part.rows, return_index=True)
    given[rows[rows >= 0]] = part.given[firsts[rows >= 0]]
    inserted = given < 0
    return given[np.maximum.accumulate(np.where(inserted, 0, np.arange(length)))], inserted


def _with_rows(table: Any, gridded: Gridded, rows: Arrangement) -> Any:
    """The table with the result's rows and stamps. Its channels are yet to be filled."""
    import narwhals as nw

    axis = gridded.axis
    new = np.flatnonzero(rows.inserted)
    new = new[np.argsort(rows.on_grid[new])]
    # New stamps are appended to the given ones, recording by recording, and this picks from both.
    picks = rows.given.copy()
    picks[new] = len(table) + np.arange(len(new))
    absent = [(part.recording.clock, np.flatnonzero(_given_rows(part)[1])) for part in gridded.parts]
    if table.implementation.is_pandas():
        return as_frame(_pandas_rows(gridded.series, axis, rows, picks, absent))
    sources = {source.where: source for source in axis.sources}
    result = table[rows.given]
    for name in axis.columns:
        if name in sources:
            column = extended_column(table[name], sources[name].stamps, absent, len(sources) == 2)[picks]
        else:
            given = nw.new_series(name, ~rows.inserted, backend=table.implementation)
            column = result.select(nw.when(given).then(nw.col(name)).alias(name))[name]
        if table.implementation.is_pyarrow():  # narwhals has one type for several of Arrow's
            column = as_frame(column.to_native().cast(table[name].to_native().type)).alias(name)
        result = result.with_columns(column)
    return result


def _pandas_rows(
    series: Any, axis: Axis, rows: Arrangement, picks: np.ndarray, absent: list[tuple[Clock, np.ndarray]]
) -> Any:
    import pandas as pd

    sources = {source.where: source for source in axis.sources}

    def stamped(given: Any, source: Source | None) -> Any:
        if source is None:
            return given[rows.given].where(~rows.inserted)
        return extended_index(given, source.stamps, absent, len(sources) == 2)[picks]

    levels = []
    for at in range(series.index.nlevels):
        level = level_of(series.index, at)
        if at in axis.keys:
            levels.append(level[rows.given])
        elif at not in sources and level.dtype.kind in "iu":  # row numbers beside a time column
            levels.append(
                pd.Index(rows.position, name=level.name) if axis.keys else pd.RangeIndex(len(picks), name=level.name)
            )
        else:
            levels.append(stamped(level, sources.get(at)))
    result = series.take(rows.given).set_axis(pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else levels[0])
    for label in getattr(series, "columns", ()):
        if str(label) in axis.columns:
            result[label] = stamped(pd.Index(series[label]), sources.get(str(label))).array
    return result
