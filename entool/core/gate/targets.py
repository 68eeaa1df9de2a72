"""The user's y, opened for a Task to read."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from entool.core.gate.columns import Column, Labels, as_numbers, name_row
from entool.core.gate.magnitudes import check_training_values, refuse_huge
from entool.core.gate.new_rows import positions_by_name, refuse_non_numbers
from entool.core.gate.tables import Table, check_length, of_array, open_table, title

MOST_CODES = 10  # up to this many consecutive whole numbers may well be codes of classes


class Targets:
    """`rows` are those to read, or None for all, and `weights` are theirs. `declared`: the user named the task."""

    def __init__(
        self,
        y: Any,
        n_rows: int,
        rows: np.ndarray | None = None,
        weights: np.ndarray | None = None,
        declared: bool = True,
    ) -> None:
        self._weights, self.structured = weights, isinstance(y, np.ndarray) and y.dtype.names is not None
        self._opened, self.rows, self.declared = open_table(y, "y"), rows, declared
        self.shape = self._opened.shape
        check_length("y", self.shape, n_rows)
        if self.shape[1:] == (0,):
            raise ValueError("y has no columns. Give at least one value for each row.")
        own_name = getattr(y, "name", None)  # of a series
        self._header = None if isinstance(self._opened, np.ndarray) else self._opened.names
        self.names = self._header or ((own_name,) if own_name and isinstance(own_name, str) else None)

    @property
    def weights(self) -> np.ndarray:
        return np.ones(len(self.columns[0].values)) if self._weights is None else self._weights

    @cached_property
    def _table(self) -> Table:
        return of_array(self._opened, "y") if isinstance(self._opened, np.ndarray) else self._opened

    @cached_property
    def columns(self) -> list[Column]:
        whole = map(self._table.column, range(self._table.width))
        return list(whole) if self.rows is None else [column.take(self.rows) for column in whole]

    def matching(self, names: tuple[str, ...] | None, width: int) -> list[Column]:
        """The columns that stand for those of the training y."""
        table = self._table
        if names and table.names and max(width, table.width) > 1:
            return [self.columns[at] for at in positions_by_name(table, names, "y")]
        if table.width != width:
            raise ValueError(
                f"y has {table.width} columns, but the model was trained on {width}. Give the same outputs."
            )
        return self.columns

    @property
    def holds_labels(self) -> bool:
        if isinstance(self._opened, np.ndarray):
            return bool(self._opened.dtype == bool)
        return any(map(_holds_labels, self.columns))

    @cached_property
    def training_values(self) -> np.ndarray:
        """(rows, columns) numbers, none missing."""
        if isinstance(self._opened, np.ndarray):
            used = self._opened if self.rows is None or len(self.rows) == len(self._opened) else self._opened[self.rows]
            matrix = np.asarray(used, dtype=float).reshape(len(used), -1)
        else:
            matrix = _numbers(self.columns)
        if check_training_values(matrix, self.title, self.rows).known.min() < len(matrix):
            refuse_missing(np.isnan(matrix).any(axis=1), self.rows)
        return matrix

    def title(self, at: int) -> str:
        if self.shape[1:] > (1,):
            return title("y", self._header, at)
        return f"y ({self.names[0]!r})" if self.names else "y"

    @cached_property
    def whole_codes(self) -> list[int] | None:
        """The distinct numbers, if they are at least two, and whole and small enough to be codes of classes."""
        values = self.training_values
        if not values[0, 0].is_integer() or values.max() > MOST_CODES or values.min() < -1:
            return None
        distinct = np.unique(values)
        return distinct.astype(int).tolist() if 1 < len(distinct) <= MOST_CODES and not (distinct % 1).any() else None


def checked_values(columns: list[Column]) -> np.ndarray:
    """(rows, columns) numbers to judge a model by."""
    values = _numbers(columns)
    refuse_huge(values, lambda at: columns[at].title)
    refuse_missing(np.isnan(values).any(axis=1), None)
    return values


def _numbers(columns: list[Column]) -> np.ndarray:
    read = [as_numbers(column) for column in columns]
    for column, values in zip(columns, read, strict=True):
        if isinstance(values, Labels):
            refuse_non_numbers(column, values, "Regression needs numbers. For labels, use task='classification'.")
    return np.stack([np.asarray(values) for values in read], axis=1, dtype=float)


def refuse_missing(missing: np.ndarray, rows: np.ndarray | None) -> None:
    if count := np.count_nonzero(missing):
        others = f" and in {count - 1:,} more" if count > 1 else ""
        raise ValueError(
            f"y is missing in {name_row(int(missing.argmax()), rows)}{others}. Drop such rows, with "
            "dropna(subset=...) or for empty rows dropna(how='all'), or leave them out of training with weight 0."
        )


def _holds_labels(column: Column) -> bool:
    if column.categorical or column.values.dtype == bool:
        return True
    if column.values.dtype == object and all(isinstance(item, bool | np.bool_) for item in column.values):
        return True
    return isinstance(as_numbers(column), Labels)
