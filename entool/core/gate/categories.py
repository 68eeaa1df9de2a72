"""The categories of a training column, and their order if they have one."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from entool.core.gate import misreading
from entool.core.gate.columns import Column, Labels, in_one_form, positions_among
from entool.core.gate.ranges import order_of_ranges
from entool.runtime.warnings import warn


class Categories(NamedTuple):
    levels: tuple[Any, ...]
    n_ordered: int  # so many of the first have an order
    numbers: np.ndarray  # each row's position among the levels, or NaN


def learn_categories(column: Column, labels: Labels) -> Categories:
    labels = in_one_form(labels)
    found = list(map(plain_category, labels.levels))
    if column.order is not None:
        ordered = list(dict.fromkeys(map(plain_category, column.order))) if found else []
    else:
        ordered = [found[at] for at in order_of_ranges(found)]
    if not (column.categorical or ordered):
        misreading.refuse_objects(column, labels)
        misreading.refuse_misread_text(column, labels)
    if column.order is None and misreading.nearly_unique(labels):
        _point_out_identifier(column, labels)
    misreading.warn_of_spellings(column, found)
    others = [level for level, at in zip(found, positions_among(ordered, found), strict=True) if at < 0]
    levels = (*ordered, *others)
    numbers = np.append(positions_among(levels, found), np.nan)[labels.codes]
    return Categories(levels, len(ordered), numbers)


def plain_category(level: Any) -> Any:
    """As it can be saved: an interval of `pandas.cut`, say, goes by its text."""
    level = level.item() if isinstance(level, np.number | np.bool_) else level
    return level if type(level) in (bool, int, float) else str(level)


def _point_out_identifier(column: Column, labels: Labels) -> None:
    message = (
        f"{column.title} has {len(labels.levels):,} different values in {len(labels.codes):,} rows, such as "
        f"{str(labels.levels[0])!r:.60}, so it looks like an identifier. Drop it. If it names the patient or the "
        "batch, pass it as groups=."
    )
    if not column.categorical:
        raise ValueError(message)
    warn(message)
