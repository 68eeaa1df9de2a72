"""Arrays, lists, dicts and frames, opened so that their columns can be read one at a time."""

from __future__ import annotations

import os
import zlib
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from entool.core.gate.columns import Column
from entool.runtime.checks import check_memory
from entool.runtime.masks import unmasked
from entool.runtime.warnings import warn

PLAIN = (np.ndarray, list, tuple, range, type(None))


@dataclass(frozen=True)
class Table:
    shape: tuple[int, ...]  # (rows,) or (rows, columns)
    names: tuple[str, ...] | None
    column: Callable[[int], Column]

    @property
    def width(self) -> int:
        return self.shape[1] if len(self.shape) == 2 else 1


def open_table(given: Any, name: str) -> np.ndarray | Table:
    """A 1-D or 2-D array of real numbers if that is what was given, and otherwise a Table."""
    if type(given) is np.ndarray and given.dtype.kind in "biuf" and 1 <= given.ndim <= 2:
        return given
    if isinstance(given, Table):
        return given
    if not isinstance(given, PLAIN) and (table := _open_named(given, name)):
        return table
    array = _as_array(given, name)
    if array.dtype.names:
        return of_columns({field: array[field] for field in array.dtype.names}, name)
    if array.ndim > 2:
        raise ValueError(
            f"{name} must have one row for each sample, and has the shape {array.shape}. "
            f"Flatten each sample: {name}.reshape(len({name}), -1).{_or_recordings(name)}"
        )
    return array if array.dtype.kind in "biuf" else of_array(array, name)


def open_vector(given: Any, name: str, n_rows: int) -> Column:
    """One value for each row of X."""
    if isinstance(given, str):
        raise TypeError(f"{name} must hold one value for each row. Pass the column itself: table[{given!r}].")
    table = open_table(given, name)
    if isinstance(table, np.ndarray):
        table = of_array(table.T if table.shape == (1, n_rows) else table, name)
    if table.width != 1:
        raise ValueError(f"{name} must hold one value for each row, and has the shape {table.shape}.")
    check_length(name, table.shape, n_rows)
    return table.column(0)


def check_length(name: str, shape: tuple[int, ...], n_rows: int) -> None:
    if shape[0] != n_rows:
        remedy = f"Rows are samples: transpose {name}." if shape[1:] == (n_rows,) else "Give one for each row of X."
        raise ValueError(f"{name} has {shape[0]} rows and X has {n_rows}. {remedy}")


def of_array(array: np.ndarray, name: str, names: tuple[str, ...] | None = None) -> Table:
    if array.ndim == 1:
        return Table(array.shape, None, lambda at: Column(name, array))
    return Table(array.shape, names, lambda at: Column(title(name, names, at), array[:, at]))


def of_columns(columns: Mapping[Any, Any], name: str) -> Table:
    """From a dict of columns, or of single values that make one row."""
    names = _distinct_names(columns, name)
    titles = [title(name, names, at) for at in range(len(names))]
    lists = [item if _is_sequence(item) else [item] for item in columns.values()]
    for heading, item in zip(titles, lists, strict=True):
        if len(item) != len(lists[0]):
            raise ValueError(f"{heading} has {len(item)} rows and the first has {len(lists[0])}. Make them as long.")
    n_rows = len(lists[0]) if lists else 0
    return Table((n_rows, len(names)), names, lambda at: open_vector(lists[at], titles[at], n_rows))


def title(name: str, names: tuple[str, ...] | None, at: int) -> str:
    return f"Column {names[at] if names else at!r} of {name}"


def index_of(given: Any) -> Any:
    """The index of a pandas frame or series, and None for anything else."""
    if isinstance(given, PLAIN):
        return None
    if hasattr(type(given), "pandas_index"):  # recordings
        return given.pandas_index
    import narwhals as nw

    pandas = nw.dependencies.is_pandas_dataframe(given) or nw.dependencies.is_pandas_series(given)
    return given.index if pandas else None


def index_checksum(given: Any) -> int | None:
    """So that a later argument can be held against an index that is not kept."""
    index = index_of(given)
    return None if index is None else zlib.crc32(repr(index.tolist()).encode("utf-8", "replace"))


def warn_if_misaligned(**arguments: Any) -> None:
    """pandas would align these by their indexes, and the user may expect the same here."""
    indexes = [(name, index) for name, given in arguments.items() if (index := index_of(given)) is not None]
    for name, index in indexes[1:]:
        first, reference = indexes[0]
        if len(index) == len(reference) and not index.equals(reference):
            warn(
                f"{first} and {name} have different pandas indexes, and their rows are matched by position. If that is "
                f"meant, pass {name}.to_numpy(). To match them by index, pass {name}.loc[{first}.index]."
            )


def _is_sequence(item: Any) -> bool:
    return hasattr(item, "__len__") and not isinstance(item, str | bytes) and getattr(item, "ndim", 1) > 0


def _distinct_names(labels: Any, name: str) -> tuple[str, ...]:
    names = tuple(map(str, labels))
    if len(set(names)) < len(names):
        repeated, count = Counter(names).most_common(1)[0]
        raise ValueError(f"{name} has {count} columns named {repeated!r}. Columns match by name: rename or drop one.")
    return names


def as_frame(given: Any) -> Any:
    """A narwhals frame or series, or what was given if it is neither."""
    import narwhals as nw

    if arrow := nw.dependencies.get_pyarrow():  # narwhals passes these through, and NumPy would drop names and types
        if isinstance(given, arrow.RecordBatch):
            given = arrow.Table.from_batches([given])
        elif isinstance(given, arrow.Array):
            given = arrow.chunked_array([given])
    return nw.from_native(given, allow_series=True, pass_through=True)


def _open_named(given: Any, name: str) -> Table | None:
    import narwhals as nw

    if isinstance(given, Mapping):
        return of_columns(given, name)
    if nw.dependencies.is_pandas_dataframe(given):
        given = given.set_axis(_distinct_names(given.columns, name), axis=1)
    elif (pandas := nw.dependencies.get_pandas()) and isinstance(given, pandas.Categorical | pandas.CategoricalIndex):
        given = pandas.Series(given)
    frame = as_frame(given)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError(f"{name} is a lazy frame. Collect it first.")
    if isinstance(frame, nw.Series):
        return Table(frame.shape, None, lambda at: _of_series(frame, name))
    if isinstance(frame, nw.DataFrame):
        labels = tuple(frame.columns)
        return Table(frame.shape, labels, lambda at: _of_series(frame.get_column(labels[at]), title(name, labels, at)))
    if hasattr(given, "names") and np.ndim(getattr(given, "values", 0)) == 2:  # as from window_features
        return of_array(given.values, name, _distinct_names(given.names, name))
    return None


def _of_series(series: Any, heading: str) -> Column:
    import narwhals as nw

    dtype = series.dtype
    categorical = isinstance(dtype, nw.Categorical | nw.Enum)
    if dtype.is_nested():
        raise TypeError(f"{heading} holds several values in each row. Give each of them a column of its own.")
    order = _order_of(series) if categorical else None
    if (dtype.is_integer() or categorical) and series.null_count():  # floats would round long numbers
        return Column(heading, np.fromiter(series.to_list(), object, len(series)), categorical, order)
    return Column(heading, _real(np.asarray(series.to_numpy()), heading), categorical, order)


def _order_of(series: Any) -> tuple[Any, ...] | None:
    import narwhals as nw

    if isinstance(series.dtype, nw.Enum):  # which pandas' ordered categoricals are too
        return tuple(series.dtype.categories)
    ordered = series.implementation.is_pyarrow() and series.to_native().type.ordered
    return tuple(series.cat.get_categories().to_list()) if ordered else None


def _as_array(given: Any, name: str) -> np.ndarray:
    if isinstance(given, str | os.PathLike):
        raise TypeError(f"{name} must be the data, not a name. Read a file with pandas, and pass its columns.")
    if hasattr(given, "toarray"):
        size = 8.0 * np.prod(given.shape, dtype=float)
        check_memory(size, f"The sparse {name}, made dense,", "Use fewer rows or columns.")
        given = given.toarray()
    given = unmasked(given)
    try:
        array = np.asarray(given)
    except ValueError:
        remedy = f"Mark what is missing with NaN or None.{_or_recordings(name)}"
        raise ValueError(f"The rows of {name} differ in length. {remedy}") from None
    if array.dtype.kind in "US" and not isinstance(given, np.ndarray):  # NumPy has made text of any numbers and NaNs
        array = np.array(given, dtype=object)
    if array.ndim == 0 and array.dtype == object:
        raise TypeError(f"{name} must be an array, a list or a table, not {type(given).__name__}.")
    return _real(np.atleast_1d(array), name)


def _or_recordings(name: str) -> str:
    return " If they are signals, pass recordings(X)." if name == "X" else ""


def _real(array: np.ndarray, name: str) -> np.ndarray:
    if array.dtype.kind == "c":
        raise ValueError(f"{name} holds complex numbers. Use their real and imaginary parts, or their size.")
    return array
