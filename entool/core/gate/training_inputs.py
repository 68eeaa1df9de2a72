"""From the user's training X to a matrix of floats, in which NaN means missing."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from entool.core.gate import misreading
from entool.core.gate.categories import Categories, learn_categories
from entool.core.gate.columns import Labels, as_labels, as_numbers
from entool.core.gate.magnitudes import check_training_values
from entool.core.gate.tables import Table, title
from entool.core.gate.wild_values import check_inputs
from entool.core.schema import Schema
from entool.numerics.outliers import extent_of
from entool.runtime.checks import check_memory
from entool.runtime.messages import listing
from entool.runtime.warnings import warn

# Up to here a column for each category costs the default population less than twice the time of a few categories.
MOST_COLUMNS_OF_AN_INPUT = 50


@dataclass(frozen=True)
class TrainingInputs:
    """The training rows with one column for each input. A category is its number among the input's categories."""

    values: np.ndarray
    names: tuple[str, ...] | None = None
    text: tuple[Categories | None, ...] = ()  # for each input, or empty if all are numbers
    with_blanks: tuple[int, ...] = ()
    bounds: np.ndarray | None = None
    never_negative: np.ndarray | None = None

    def title(self, at: int) -> str:
        return title("X", self.names, at)

    @property
    def categorical(self) -> list[int]:
        return [at for at, own in enumerate(self.text) if own]

    def schema_fields(self) -> dict[str, Any]:
        in_order = tuple(own.n_ordered if own else 0 for own in self.text)
        return {
            "n_inputs": self.values.shape[1],
            "names": self.names,
            "categories": tuple(own and own.levels for own in self.text),
            "in_order": in_order if any(in_order) else (),
            "numbered": tuple(
                at for at, own in enumerate(self.text) if own and len(own.levels) > MOST_COLUMNS_OF_AN_INPUT
            ),
            "with_blanks": self.with_blanks,
            "bounds": self.bounds,
            "never_negative": self.never_negative,
        }


def learn_inputs(X: np.ndarray | Table, rows: np.ndarray) -> TrainingInputs:
    """These rows of the opened X."""
    width = X.shape[1] if len(X.shape) == 2 else 1
    check_memory(8.0 * len(rows) * width, f"X, with {len(rows):,} x {width:,} values,", "Train on a sample of it.")
    if isinstance(X, Table):
        inputs = _of_table(X, rows)
    else:
        inputs = TrainingInputs(
            np.asarray(X if len(rows) == len(X) else X[rows], dtype=float).reshape(len(rows), width)
        )
    extent = check_training_values(inputs.values, inputs.title, rows)
    if extent.known.min() < len(rows):
        inputs = _with_blanks(inputs)
        extent = extent_of(inputs.values)
    bounds, never_negative = check_inputs(inputs.values, extent, set(inputs.categorical), inputs.title, rows)
    return replace(inputs, bounds=bounds, never_negative=never_negative)


def spread_out(values: np.ndarray, schema: Schema) -> np.ndarray:
    """From one column for each input to the encoded X."""
    if not schema.categories:
        return values
    check_memory(
        8.0 * len(values) * schema.widths.sum(),
        f"{len(values):,} rows with {schema.widths.sum():,} columns for their inputs and categories",
        "Use fewer rows or inputs.",
    )
    matrix = np.repeat(values, schema.widths, axis=1)
    for at, levels in enumerate(schema.categories):
        if levels is not None and at not in schema.numbered:
            start, count = schema.first_columns[at], len(levels)
            table = np.vstack([schema.columns_of_categories(at), np.full(count, np.nan)])
            matrix[:, start : start + count] = table[np.nan_to_num(values[:, at], nan=count).astype(np.intp)]
    return matrix


def _of_table(table: Table, rows: np.ndarray) -> TrainingInputs:
    if advice := misreading.header_advice(table):
        raise ValueError(advice)
    values = np.empty((len(rows), table.width))
    text: list[Categories | None] = []
    for at in range(table.width):
        column = table.column(at).take(rows)
        read = as_labels(column) if column.categorical else as_numbers(column)
        if isinstance(read, Labels):
            categories = learn_categories(column, read)
            values[:, at] = categories.numbers
            text.append(categories if categories.levels else None)
        else:
            values[:, at] = read
            text.append(None)
            if table.names:
                misreading.check_row_numbers(table.names[at], column, values[:, at])
    return TrainingInputs(values, table.names, tuple(text) if any(text) else ())


def _with_blanks(inputs: TrainingInputs) -> TrainingInputs:
    """A table's empty columns go. An array's must keep their places, and count as constant."""
    values, names, text = inputs.values, inputs.names, inputs.text
    empty = np.isnan(values).all(axis=0)
    if empty.all():
        raise ValueError("Every value of X is missing in the rows that train. Check how it was read.")
    if empty.any():
        which = listing(names[at] if names else at for at in np.flatnonzero(empty).tolist())
        warn(f"These columns of X are empty in the rows that train, and are ignored: {which}. Drop them.")
        if names is not None:
            kept = np.flatnonzero(~empty).tolist()
            values = values[:, kept]
            names = tuple(names[at] for at in kept)
            text = text and tuple(text[at] for at in kept)
    return TrainingInputs(values, names, text, tuple(np.flatnonzero(np.isnan(values).any(axis=0)).tolist()))
