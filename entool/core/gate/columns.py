"""One column of the user's data, read as numbers or as labels."""

from __future__ import annotations

import datetime
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

NUMBER_TYPES = (Real, Decimal, np.bool_)
TIME_TYPES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)


@dataclass(frozen=True)
class Column:
    title: str  # what a message calls it
    values: np.ndarray  # 1-D, of any dtype
    categorical: bool = False  # whether its dtype says so
    order: tuple[Any, ...] | None = None  # its categories from the lowest, if its dtype gives them an order
    rows: np.ndarray | None = None  # the values' positions in the user's data, if some were left out

    def take(self, rows: np.ndarray) -> Column:
        return self if len(rows) == len(self.values) else replace(self, values=self.values[rows], rows=rows)

    def first_row(self, found: np.ndarray) -> str:
        """For a message: the first row of a mask."""
        return name_row(int(found.argmax()), self.rows)


@dataclass(frozen=True)
class Labels:
    levels: np.ndarray  # the distinct values, sorted
    codes: np.ndarray  # each row's position among them, or -1 if it is missing


def name_row(at: int, rows: np.ndarray | None = None) -> str:
    return f"row {at if rows is None else rows[at]} (counted from 0)"


def as_labels(column: Column) -> Labels:
    values = column.values
    if values.dtype.kind in "biufmM":
        known = values == values
        codes = np.full(len(values), -1)
        levels, codes[known] = np.unique(values[known], return_inverse=True)
        return Labels(levels, codes)
    items = values.tolist()
    try:
        distinct = dict.fromkeys(items, -1)
    except TypeError as error:
        raise TypeError(f"{column.title} must hold one number or label in each row ({error}).") from None
    ordered = _sorted([item for item in distinct if not _is_missing(item)])
    distinct.update(zip(ordered, range(len(ordered)), strict=True))
    codes = np.fromiter(map(distinct.__getitem__, items), np.intp, len(items))
    return Labels(np.fromiter(ordered, object, len(ordered)), codes)


def in_one_form(labels: Labels) -> Labels:
    """Levels that differ only in Unicode form become one, spelled as the user spelled one of them."""
    if labels.levels.dtype != object:
        return labels
    forms = list(map(_form, labels.levels))
    spelling: dict[Any, int] = {}
    for at, form in enumerate(forms):
        if form not in spelling or form == labels.levels[at]:
            spelling[form] = at
    if len(spelling) == len(forms):
        return labels
    kept, merged = np.unique([spelling[form] for form in forms], return_inverse=True)
    return Labels(labels.levels[kept], np.append(merged, -1)[labels.codes])


def positions_among(known: Sequence[Any], levels: Sequence[Any]) -> np.ndarray:
    """Of each level, as it is or else in another Unicode form. -1 for one that is not known."""
    position = {level: at for at, level in enumerate(known)}
    if not all(level in position for level in levels):
        position = {_form(level): at for level, at in position.items()} | position
    return np.array([position.get(level, position.get(_form(level), -1)) for level in levels], dtype=np.intp)


def _form(level: Any) -> Any:
    return unicodedata.normalize("NFKC", level) if isinstance(level, str) else level


def as_numbers(column: Column) -> np.ndarray | Labels:
    """Real numbers with NaN for missing ones, or the column's labels if it holds anything else."""
    values = column.values
    if values.dtype.kind in "biuf":
        return values
    if values.dtype == object and all(_is_number(kind) or kind is type(None) for kind in set(map(type, values))):
        return _floats(column, values)
    labels = as_labels(column)
    if all(map(_is_number, set(map(type, labels.levels)))):
        return np.append(_floats(column, labels.levels), np.nan)[labels.codes]
    return labels


def _is_number(kind: type) -> bool:
    return issubclass(kind, NUMBER_TYPES) and kind is not np.timedelta64


def _floats(column: Column, values: np.ndarray) -> np.ndarray:
    try:
        return values.astype(float)
    except OverflowError:
        raise ValueError(f"{column.title} holds a number too large for floating point. Rescale it.") from None


def _is_missing(item: Any) -> bool:
    if isinstance(item, str):
        return not item.strip()
    same = item == item  # False for NaN and NaT, and no boolean at all for pandas' NA
    return item is None or not (isinstance(same, bool | np.bool_) and same)


def _sorted(items: list[Any]) -> list[Any]:
    try:
        return sorted(items)
    except TypeError:  # numbers among text, or labels that have no order
        return sorted(items, key=lambda item: (type(item).__name__, str(item)))
