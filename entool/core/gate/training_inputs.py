"""From the user's training X to a matrix of floats, in which NaN means missing."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from entool.core.gate import misreading
from entool.core.gate.columns import Column, Labels, as_labels, as_numbers
from entool.core.gate.magnitudes import check_training_values
from entool.core.gate.tables import Table, title
from entool.runtime.checks import check_memory
from entool.runtime.messages import listing
from entool.runtime.warnings import warn

Categories = tuple[tuple[Any, ...] | None, ...]


@dataclass(frozen=True)
class TrainingInputs:
    """The training rows with one column for each input. A category is its number among the input's categories."""

    values: np.ndarray
    names: tuple[str, ...] | None = None
    categories: Categories = ()

    def title(self, at: int) -> str:
        return title("X", self.names, at)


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
    return _without_empty(inputs) if check_training_values(inputs.values, inputs.title, rows) else inputs


def with_indicators(values: np.ndarray, categories: Categories) -> np.ndarray:
    """Each category gets a 0/1 column. Where the input is missing, all of its columns are."""
    if not categories:
        return values
    widths = [1 if levels is None else len(levels) for levels in categories]
    check_memory(
        8.0 * len(values) * sum(widths),
        f"{len(values):,} rows with an input of {max(widths):,} categories",
        "Merge the rare categories, or drop that input.",
    )
    matrix = np.repeat(values, widths, axis=1)
    for at, stop in enumerate(np.cumsum(widths).tolist()):
        if categories[at] is not None:
            block = matrix[:, stop - widths[at] : stop]
            np.equal(values[:, at, None], np.arange(widths[at]), out=block)
            block[np.isnan(values[:, at])] = np.nan
    return matrix


def plain_category(level: Any) -> Any:
    """As it can be saved: an interval of `pandas.cut`, say, goes by its text."""
    level = level.item() if isinstance(level, np.number | np.bool_) else level
    return level if type(level) in (bool, int, float) else str(level)


def _of_table(table: Table, rows: np.ndarray) -> TrainingInputs:
    if advice := misreading.header_advice(table):
        raise ValueError(advice)
    values = np.empty((len(rows), table.width))
    categories: list[tuple[Any, ...] | None] = []
    for at in range(table.width):
        column = table.column(at).take(rows)
        read = as_labels(column) if column.categorical else as_numbers(column)
        if isinstance(read, Labels):
            values[:, at] = np.where(read.codes < 0, np.nan, read.codes)
            categories.append(_categories(column, read) or None)
        else:
            values[:, at] = read
            categories.append(None)
            if table.names:
                misreading.check_row_numbers(table.names[at], column, values[:, at])
    return TrainingInputs(values, table.names, tuple(categories) if any(categories) else ())


def _categories(column: Column, labels: Labels) -> tuple[Any, ...]:
    if not column.categorical:
        misreading.refuse_objects(column, labels)
        misreading.refuse_misread_text(column, labels)
    if misreading.nearly_unique(labels):
        message = (
            f"{column.title} has {len(labels.levels):,} different values in {len(labels.codes):,} rows, such as "
            f"{str(labels.levels[0])!r:.60}, so it looks like an identifier. Drop it. If it names the patient or the "
            "batch, pass it as groups=."
        )
        if not column.categorical:
            raise ValueError(message)
        warn(message)
    levels = tuple(map(plain_category, labels.levels))
    misreading.warn_of_spellings(column, levels)
    return levels


def _without_empty(inputs: TrainingInputs) -> TrainingInputs:
    """A table's empty columns go. An array's must keep their places, and count as constant."""
    empty = np.isnan(inputs.values).all(axis=0)
    if not empty.any():
        return inputs
    if empty.all():
        raise ValueError("Every value of X is missing in the rows that train. Check how it was read.")
    which = listing(inputs.names[at] if inputs.names else at for at in np.flatnonzero(empty).tolist())
    warn(f"These columns of X are empty in the rows that train, and are ignored: {which}. Drop them.")
    if inputs.names is None:
        return inputs
    kept = np.flatnonzero(~empty).tolist()
    categories = tuple(inputs.categories[at] for at in kept) if inputs.categories else ()
    return TrainingInputs(inputs.values[:, kept], tuple(inputs.names[at] for at in kept), categories)
