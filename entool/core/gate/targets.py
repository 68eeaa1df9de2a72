"""From the user's y to a matrix of values or of class indicators."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.core.gate import misreading
from entool.core.gate.columns import Column, Labels, as_labels, as_numbers, name_row
from entool.core.gate.magnitudes import check_training_values, refuse_huge
from entool.core.gate.new_rows import positions_by_name, refuse_non_numbers
from entool.core.gate.tables import Table, check_length, of_array, open_table, title
from entool.core.schema import Schema
from entool.runtime.checks import check_memory
from entool.runtime.messages import listing
from entool.runtime.warnings import warn

MOST_CLASSES = 1000
MOST_CODES = 10  # up to this many consecutive whole numbers may well be codes of classes


def learn_targets(y: Any, n_rows: int, rows: np.ndarray, task: str | None) -> tuple[np.ndarray, dict[str, Any]]:
    """These rows of the training y as (rows, outputs), and the Schema's fields about the task."""
    opened = _open(y, n_rows)
    about: dict[str, Any] = {"output_shape": opened.shape[1:]}
    if isinstance(opened, np.ndarray) and opened.dtype != bool and task != "classification":
        values = _checked(np.asarray(opened if len(rows) == n_rows else opened[rows], dtype=float), None, rows)
        if task or not _are_two_codes(values):
            return values, about
    table = of_array(opened, "y") if isinstance(opened, np.ndarray) else opened
    own_name = getattr(y, "name", None)  # of a series
    about["output_names"] = table.names or ((own_name,) if own_name and isinstance(own_name, str) else None)
    columns = [table.column(at).take(rows) for at in range(table.width)]
    if task == "regression" or (task is None and not any(map(_holds_labels, columns))):
        values = _checked(_numbers(columns), table.names, rows)
        if task or not _are_two_codes(values):
            return values, about
    labels = _learn_labels(columns, task)
    return _indicators(labels.codes, len(labels.levels)), {
        **about,
        "task": "classification",
        "classes": _tightened(labels.levels),
    }


def encode_targets(schema: Schema, y: Any, n_rows: int) -> np.ndarray:
    """A y to judge a model by, as (rows, outputs)."""
    opened = _open(y, n_rows)
    table = of_array(opened, "y") if isinstance(opened, np.ndarray) else opened
    width = 1 if schema.classes is not None else schema.n_outputs
    if schema.output_names and table.names and max(width, table.width) > 1:
        positions = positions_by_name(table, schema.output_names, "y")
    elif table.width == width:
        positions = list(range(width))
    else:
        raise ValueError(f"y has {table.width} columns, but the model was trained on {width}. Give the same outputs.")
    columns = [table.column(at) for at in positions]
    if schema.classes is not None:
        return _indicators(_known_codes(columns[0], schema.classes), len(schema.classes))
    values = _numbers(columns)
    refuse_huge(values, lambda at: columns[at].title)
    _refuse_missing(np.isnan(values).any(axis=1), None)
    return values


def _open(y: Any, n_rows: int) -> np.ndarray | Table:
    opened = open_table(y, "y")
    check_length("y", opened.shape, n_rows)
    if opened.shape[1:] == (0,):
        raise ValueError("y has no columns. Give at least one value for each row.")
    return opened


def _numbers(columns: list[Column]) -> np.ndarray:
    read = [as_numbers(column) for column in columns]
    for column, values in zip(columns, read, strict=True):
        if isinstance(values, Labels):
            refuse_non_numbers(column, values, "Regression needs numbers. For labels, use task='classification'.")
    return np.stack([np.asarray(values) for values in read], axis=1, dtype=float)


def _checked(values: np.ndarray, names: tuple[str, ...] | None, rows: np.ndarray) -> np.ndarray:
    matrix = values.reshape(len(values), -1)
    if check_training_values(matrix, lambda at: title("y", names, at) if matrix.shape[1] > 1 else "y", rows):
        _refuse_missing(np.isnan(matrix).any(axis=1), rows)
    return matrix


def _refuse_missing(missing: np.ndarray, rows: np.ndarray | None) -> None:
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


def _are_two_codes(values: np.ndarray) -> bool:
    """The rule for numbers: exactly {0, 1} or {-1, 1} are classes. Other codes are regressed on, with a warning."""
    if not values[0, 0].is_integer() or values.max() > MOST_CODES or values.min() < -1:
        return False
    distinct = np.unique(values).tolist()
    if values.shape[1] == 1 and distinct in ([0, 1], [-1, 1]):
        return True
    if 1 < len(distinct) <= MOST_CODES and any(distinct == list(range(low, low + len(distinct))) for low in (0, 1)):
        warn(
            f"y holds only the whole numbers {distinct[0]:.0f} to {distinct[-1]:.0f}, and is taken for a quantity. "
            "Pass task='classification' if they stand for classes, or task='regression' to confirm."
        )
    return False


def _learn_labels(columns: list[Column], task: str | None) -> Labels:
    for column in columns:
        labels = as_labels(column)
        if task is None and not column.categorical and labels.levels.dtype.kind not in "biuf":
            _refuse_misread_labels(column, labels)
    if len(columns) > 1:
        raise ValueError(
            f"Classification needs one column of labels, and y has {len(columns)}. Train one model for each, join "
            "indicator columns into one of labels, or pass task='regression' if they are numbers."
        )
    _refuse_missing(labels.codes < 0, column.rows)
    if labels.levels.dtype.kind == "f" and np.isinf(labels.levels).any():
        refuse_huge(column.values[:, None], lambda at: "y", column.rows)
    if len(labels.levels) == 1:
        raise ValueError(
            f"y has only one class, {listing(labels.levels)}, in the rows that train. It needs two or more."
        )
    if len(labels.levels) > MOST_CLASSES or misreading.nearly_unique(labels):
        raise ValueError(
            f"y has {len(labels.levels):,} different labels in {len(labels.codes):,} rows, too many to be classes "
            f"(each needs several rows, and the limit is {MOST_CLASSES:,}). If it is a quantity, give it as numbers, "
            "with task='regression'. Otherwise merge the rare classes."
        )
    misreading.warn_of_spellings(column, labels.levels)
    return labels


def _refuse_misread_labels(column: Column, labels: Labels) -> None:
    """A few labels such as "0" and "1" are classes. Many numbers, or any with a decimal comma, are a quantity."""
    misreading.refuse_objects(column, labels)
    many = len(labels.levels) > MOST_CODES
    if many or any(misreading.DECIMAL_COMMA.fullmatch(str(level)) for level in labels.levels):
        misreading.refuse_misread_text(column, labels)


def _tightened(levels: np.ndarray) -> np.ndarray:
    """Python objects as an ordinary array, if that changes none of them."""
    kinds = {type(level.item() if isinstance(level, np.generic) else level) for level in levels}
    plain = levels.dtype == object and kinds in ({str}, {bytes}, {bool}, {int}, {float}, {int, float})
    if plain and (tight := np.array(levels.tolist())).tolist() == levels.tolist():
        return tight
    return levels


def _indicators(codes: np.ndarray, n_classes: int) -> np.ndarray:
    check_memory(8.0 * len(codes) * n_classes, f"{len(codes):,} rows of {n_classes} classes", "Use fewer rows.")
    return (codes[:, None] == np.arange(n_classes)).astype(float)


def _known_codes(column: Column, classes: np.ndarray) -> np.ndarray:
    labels, code = as_labels(column), {label: at for at, label in enumerate(classes.tolist())}
    _refuse_missing(labels.codes < 0, None)
    codes = np.array([code.get(level, -1) for level in labels.levels.tolist()], dtype=np.intp)[labels.codes]
    if (unknown := codes < 0).any():
        raise ValueError(
            f"y has the label {listing([column.values[unknown.argmax()]])} in {column.first_row(unknown)}, and the "
            f"model's classes are {listing(classes.tolist())}. Correct the label, or leave those rows out."
        )
    return codes
