"""From a column of labels to the indicators of classes."""

from __future__ import annotations

import numpy as np

from entool.core.gate import misreading
from entool.core.gate.columns import Column, Labels, as_labels, as_numbers, in_one_form, positions_among
from entool.core.gate.magnitudes import refuse_huge
from entool.core.gate.targets import MOST_CODES, refuse_missing
from entool.runtime.checks import check_memory
from entool.runtime.messages import listing

MOST_CLASSES = 1000


def learn_labels(columns: list[Column], declared: bool) -> Labels:
    for column in columns:
        labels = in_one_form(as_labels(column))
        if not declared and not column.categorical and labels.levels.dtype.kind not in "biuf":
            _refuse_misread_labels(column, labels)
    if len(columns) > 1:
        raise ValueError(
            f"Classification needs one column of labels, and y has {len(columns)}. Train one model for each, join "
            "indicator columns into one of labels, or pass task='regression' if they are numbers. For a time and "
            "an event, pass task='survival'."
        )
    refuse_missing(labels.codes < 0, column.rows)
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


def learn_grades(columns: list[Column]) -> Labels:
    """In their order. The categories of an ordered categorical all count, whether or not any row has them."""
    if len(columns) > 1:
        raise ValueError(
            f"task='ordinal' needs one column of grades, and y has {len(columns)}. Train one model for each."
        )
    (column,) = columns
    if column.order is None and isinstance(text := as_numbers(column), Labels):
        raise ValueError(
            f"task='ordinal' needs the order of the grades, and y holds plain text: {listing(text.levels, 6)}. "
            "Give numbers, or pd.Categorical(y, categories=[lowest, ..., highest], ordered=True)."
        )
    labels = learn_labels(columns, declared=True)
    if column.order is None:
        return labels
    if len(column.order) > MOST_CLASSES:
        raise ValueError(f"y has {len(column.order):,} categories, and the limit is {MOST_CLASSES:,}. Merge some.")
    places = positions_among(column.order, labels.levels.tolist())
    return Labels(np.fromiter(column.order, object, len(column.order)), places[labels.codes])


def _refuse_misread_labels(column: Column, labels: Labels) -> None:
    """A few labels such as "0" and "1" are classes. Many numbers, or any with a decimal comma, are a quantity."""
    misreading.refuse_objects(column, labels)
    many = len(labels.levels) > MOST_CODES
    if many or any(misreading.DECIMAL_COMMA.fullmatch(str(level)) for level in labels.levels):
        misreading.refuse_misread_text(column, labels)


def tightened(levels: np.ndarray) -> np.ndarray:
    """Python objects as an ordinary array, if that changes none of them."""
    kinds = {type(level.item() if isinstance(level, np.generic) else level) for level in levels}
    plain = levels.dtype == object and kinds in ({str}, {bytes}, {bool}, {int}, {float}, {int, float})
    if plain and (tight := np.array(levels.tolist())).tolist() == levels.tolist():
        return tight
    return levels


def indicators_of(codes: np.ndarray, n_classes: int) -> np.ndarray:
    check_memory(8.0 * len(codes) * n_classes, f"{len(codes):,} rows of {n_classes} classes", "Use fewer rows.")
    return (codes[:, None] == np.arange(n_classes)).astype(float)


def known_codes(column: Column, classes: np.ndarray) -> np.ndarray:
    labels = as_labels(column)
    refuse_missing(labels.codes < 0, None)
    codes = positions_among(classes.tolist(), labels.levels.tolist())[labels.codes]
    if (unknown := codes < 0).any():
        raise ValueError(
            f"y has the label {listing([column.values[unknown.argmax()]])} in {column.first_row(unknown)}, and the "
            f"model's classes are {listing(classes.tolist())}. Correct the label, or leave those rows out."
        )
    return codes
