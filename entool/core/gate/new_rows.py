"""New rows, encoded as the training rows were."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from entool.core.gate import misreading
from entool.core.gate.categories import plain_category
from entool.core.gate.columns import Column, Labels, as_labels, as_numbers, name_row, positions_among
from entool.core.gate.magnitudes import refuse_huge
from entool.core.gate.new_recordings import matching_signals
from entool.core.gate.recordings import Recordings
from entool.core.gate.tables import Table, index_of, of_array, of_columns, open_table, title
from entool.core.gate.training_inputs import spread_out
from entool.core.gate.wild_values import warn_of_far_rows
from entool.core.schema import Schema
from entool.core.views import viewed
from entool.numerics.signals.batch import Signals
from entool.runtime import pool
from entool.runtime.messages import did_you_mean, listing, plural
from entool.runtime.warnings import warn


@dataclass(frozen=True)
class LazyRows:
    """A table that is encoded one slice at a time, since its indicators may need far more memory than it does."""

    schema: Schema
    columns: list[np.ndarray]

    def __len__(self) -> int:
        return len(self.columns[0])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self.schema.input_of_column)

    def __getitem__(self, rows: slice) -> np.ndarray:
        values = np.stack([column[rows] for column in self.columns], axis=1, dtype=float)
        return spread_out(values, self.schema)


@dataclass(frozen=True)
class LazyRecordings:
    """The same for recordings and their views."""

    schema: Schema
    covariates: np.ndarray  # encoded
    signals: Signals

    def __len__(self) -> int:
        return len(self.signals)

    def __getitem__(self, rows: slice) -> np.ndarray:
        return viewed(self.schema, self.covariates[rows], self.signals[rows])


OpenRows = np.ndarray | LazyRows | LazyRecordings


def encode_inputs(schema: Schema, X: Any, far_rows_expected: bool = False, n_jobs: int | None = None) -> np.ndarray:
    """All of X as float64, with NaN for what is missing. It need not be contiguous."""
    return encoded_whole(open_rows(schema, X, far_rows_expected), n_jobs)


def encoded_whole(rows: OpenRows, n_jobs: int | None = None) -> np.ndarray:
    if isinstance(rows, LazyRecordings):
        return pool.run(lambda: rows[:], n_jobs=n_jobs)
    return np.asarray(rows[:], dtype=float)


def open_rows(schema: Schema, X: Any, far_rows_expected: bool = False) -> OpenRows:
    """X, checked. Its slices are encoded rows, of any real dtype. An array of numbers is not copied."""
    if schema.recordings:
        signals = matching_signals(schema.recordings, X, far_rows_expected)
        return LazyRecordings(schema, _covariates(schema.of_covariates, X, far_rows_expected), signals)
    rows = _read(schema, X)
    if not far_rows_expected:
        warn_of_far_rows(schema, rows.columns if isinstance(rows, LazyRows) else rows)
    return rows


def _covariates(schema: Schema, X: Recordings, far_rows_expected: bool) -> np.ndarray:
    table = X.opened_covariates()
    if not schema.n_inputs:
        if table is not None:
            raise ValueError("The model was trained without covariates, and would ignore these. Leave them out.")
        return np.empty((len(X), 0))
    if table is None:
        raise ValueError(
            f"The model was trained with the covariates {listing(schema.input_names)}. Give them as "
            "recordings(..., covariates=), with NaN for what is not known."
        )
    return encode_inputs(schema, table, far_rows_expected)


def _read(schema: Schema, X: Any) -> np.ndarray | LazyRows:
    if isinstance(X, Recordings):
        raise TypeError("This model was trained on a table, not on recordings(...). Give X as in training.")
    opened = open_table(X, "X")
    if len(opened.shape) == 1:
        opened = _from_one_dimension(schema, X, opened)
    if isinstance(opened, Table):
        return _of_table(schema, opened)
    _check_width(schema, opened.shape)
    if schema.categories:
        return _of_table(schema, of_array(opened, "X"))
    refuse_huge(opened, lambda at: title("X", schema.names, at))
    return opened


def positions_by_name(table: Table, wanted: tuple[str, ...], name: str) -> list[int]:
    position = {label: at for at, label in enumerate(table.names or ())}
    if absent := [label for label in wanted if label not in position]:
        spare = [label for label in position if label not in wanted]
        advice = misreading.header_advice(table) or _about_absent(absent[0], spare)
        columns = f"{plural('column', len(absent))} {listing(absent)}"
        raise ValueError(f"{name} lacks the {columns}, which the model was trained on. {advice}")
    return [position[label] for label in wanted]


def refuse_non_numbers(column: Column, labels: Labels, remedy: str) -> NoReturn:
    misreading.refuse_objects(column, labels)
    misreading.refuse_misread_text(column, labels)
    text = np.array([isinstance(level, str) for level in labels.levels] + [False])[labels.codes]
    found = text if text.any() else labels.codes >= 0
    example = column.values[found.argmax()]
    raise ValueError(
        f"{column.title} must hold numbers, and has {example!r:.60} in {column.first_row(found)}. {remedy}"
    )


def _about_absent(label: str, spare: list[str]) -> str:
    alike = [other for other in spare if misreading.plain_spelling(other) == misreading.plain_spelling(label)]
    if alike:
        return f"It has {alike[0]!r}, which differs in letter case or spaces. Rename it."
    return f"{did_you_mean(label, spare)}Rename a column, or add it, with NaN where it was not measured."


def _from_one_dimension(schema: Schema, X: Any, opened: np.ndarray | Table) -> np.ndarray | Table:
    shape = (-1, 1) if schema.n_inputs == 1 else (1, -1)
    if isinstance(opened, np.ndarray):
        return opened.reshape(shape)
    values, index = opened.column(0).values, index_of(X)
    if schema.names and index is not None:  # a row of a pandas frame carries the names of the columns
        labels = set(map(str, index)) if index.dtype.kind == "O" or schema.n_inputs > 1 else set()
        if labels & set(schema.names) or (schema.n_inputs > 1 and index.dtype.kind == "O"):
            if not index.is_unique:
                raise ValueError("X is a row in which a name repeats. Columns match by name: rename or drop one.")
            return of_columns(dict(zip(index, values, strict=True)), "X")
    return of_array(values.reshape(shape), "X")


def _check_width(schema: Schema, shape: tuple[int, ...]) -> None:
    if shape[1] != schema.n_inputs:
        names = f" ({listing(schema.names)})" if schema.names else ""
        remedy = "Rows are samples: transpose X." if shape[0] == schema.n_inputs else "Give the same, in that order."
        raise ValueError(f"X has {shape[1]} columns, but the model was trained on {schema.n_inputs}{names}. {remedy}")


def _of_table(schema: Schema, table: Table) -> LazyRows:
    if schema.names and table.names is not None:
        positions = positions_by_name(table, schema.names, "X")
    else:
        _check_width(schema, table.shape)
        positions = list(range(schema.n_inputs))
    columns = []
    for at, levels in zip(positions, schema.categories or [None] * schema.n_inputs, strict=True):
        column = table.column(at)
        columns.append(_numbers(column) if levels is None else _codes(column, levels))
    # Where every input was sometimes blank, as tick boxes are, a blank row is one like any other.
    if table.names and len(columns) > max(1, len(schema.with_blanks)):
        _warn_of_empty_rows(columns)
    return LazyRows(schema, columns)


def _numbers(column: Column) -> np.ndarray:
    read = as_numbers(column)
    if isinstance(read, Labels):
        refuse_non_numbers(column, read, "It held numbers in training. Mark what is missing with NaN (na_values=).")
    refuse_huge(read[:, None], lambda at: column.title)
    return read


def _codes(column: Column, known: tuple[Any, ...]) -> np.ndarray:
    labels = as_labels(column)
    levels = list(map(plain_category, labels.levels))
    positions = positions_among(known, levels)
    if unseen := [levels[at] for at in np.flatnonzero(positions < 0)]:
        warn(
            f"{column.title} has categories that training did not see, which count as missing: {listing(unseen)}. "
            f"It knows {listing(known)}."
        )
    return np.append(np.where(positions < 0, np.nan, positions), np.nan)[labels.codes]


def _warn_of_empty_rows(columns: list[np.ndarray]) -> None:
    empty = np.flatnonzero(np.isnan(columns[0]))
    for column in columns[1:]:
        if not len(empty):
            return
        empty = empty[np.isnan(column[empty])]
    if len(empty):
        warn(
            f"X has no usable input in {name_row(empty[0])}, so its output says nothing about it. "
            "Drop empty rows with dropna(how='all')."
        )
