"""Tables and results as the fields of a struct."""

from __future__ import annotations

import datetime
import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from entool.analysis.inspection.coefficients import Coefficients
from entool.analysis.validation.comparison import Comparison, Difference
from entool.analysis.validation.estimate import Estimate
from entool.core.gate.tables import as_frame
from entool.runtime.report import Reported
from entool.series.features.table import Features

LONGEST_NAME = 63
SPELLED_OUT = str.maketrans({"\u00b5": "u", "\u03bc": "u", "ß": "ss"})  # without its mu, a microvolt would be a volt
LEGAL_NAME = re.compile(rf"[A-Za-z][A-Za-z0-9_]{{0,{LONGEST_NAME - 1}}}")
KEYWORD = re.compile(
    "break|case|catch|classdef|continue|else|elseif|end|for|function|global|if|otherwise|parfor|persistent|return|spmd|"
    "switch|try|while"
)
ORIGINAL_NAMES = "original_names"

Struct = dict[str, Any]


def as_struct(value: Any) -> Struct | None:
    """None for what is neither a result nor a table with names."""
    if isinstance(value, Difference):
        return value._asdict()
    if isinstance(value, Reported) and hasattr(value, "to_frame"):
        return _struct(_parts(value))
    columns = _columns(value)
    return None if columns is None else _struct(columns)


def _struct(parts: Iterable[tuple[Any, Any]]) -> Struct:
    """Names that MATLAB does not allow, or that repeat, are changed, and one more field says what they were."""
    parts = [(str(name), part) for name, part in parts]
    legal = {name for name, _ in parts if _legal(name) == name}  # a changed name must not take one of these
    struct: Struct = {}
    originals = {}
    for name, part in parts:
        field, count = _legal(name), 1
        while field in struct or field == ORIGINAL_NAMES or (field != name and field in legal):
            count += 1
            field = f"{_legal(name)[: LONGEST_NAME - 1 - len(str(count))]}_{count}"
        plain = isinstance(part, Mapping) and not isinstance(part, Reported)
        struct[field] = _struct(part.items()) if plain else part
        if field != name:
            originals[field] = name
    return struct | {ORIGINAL_NAMES: originals} if originals else struct


def _legal(name: str) -> str:
    if not LEGAL_NAME.fullmatch(name):
        letters = "".join(
            c for c in unicodedata.normalize("NFKD", name.translate(SPELLED_OUT)) if not unicodedata.combining(c)
        )
        name = re.sub(r"[^A-Za-z0-9]+", "_", letters).strip("_")
    return (name if name[:1].isalpha() and not KEYWORD.fullmatch(name) else f"x{name}")[:LONGEST_NAME]


def _parts(result: Any) -> list[tuple[str, Any]]:
    """Its public attributes, and what only its methods could compute, as MATLAB cannot call them."""
    stored = [field.name for field in fields(result)] if is_dataclass(result) else list(vars(result))
    derived = [
        name for name, member in vars(type(result)).items() if hasattr(member, "__get__") and not callable(member)
    ]
    parts = {}
    for name in [*stored, *derived]:
        with suppress(ValueError):  # one that this result lacks, such as the odds ratios of a regression
            if not name.startswith("_") and not callable(part := getattr(result, name)):
                parts[name] = part
    if isinstance(result, Features):
        del parts["shape"]
        return [*parts.items(), *zip(result.names, result.values.T, strict=True)]
    if isinstance(result, Comparison):
        parts["estimates"] = dict(result)
    if isinstance(result, Estimate):
        parts["intervals"] = {name: result.interval(name) for name in result.metrics}
    if isinstance(result, Coefficients):
        with suppress(ValueError):  # a fit that has no intervals
            parts["low"], parts["high"] = np.stack([result.interval(at) for at in range(len(result.names))], axis=1)
    return list(parts.items())


def _columns(table: Any) -> list[tuple[Any, np.ndarray]] | None:
    import narwhals as nw

    pandas = nw.dependencies.get_pandas()
    if pandas and isinstance(table, pandas.Series):
        labelled = isinstance(table.index, pandas.MultiIndex) or table.index.inferred_type in ("string", "categorical")
        return _of_pandas(table.to_frame("values" if table.name is None else table.name)) if labelled else None
    if pandas and isinstance(table, pandas.DataFrame):
        nameless = isinstance(table.columns, pandas.RangeIndex) and not _index_levels(table.index)
        return None if nameless else _of_pandas(table)
    frame = as_frame(table)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError("A lazy frame cannot be saved. Collect it first.")
    if not isinstance(frame, nw.DataFrame):
        return None
    return [(column.name, _column(column.to_list(), column.is_null().to_numpy())) for column in frame.iter_columns()]


def _of_pandas(table: Any) -> list[tuple[Any, np.ndarray]]:
    """Not through narwhals, which refuses repeated names and leaves out the index."""
    named = [("_".join(map(str, name)) if isinstance(name, tuple) else name, column) for name, column in table.items()]
    return [(name, _column(own.tolist(), np.asarray(own.isna()))) for name, own in _index_levels(table.index) + named]


def _index_levels(index: Any) -> list[tuple[Any, Any]]:
    """Nothing for mere row numbers."""
    if index.names == [None] and index.dtype.kind in "iu":
        return []
    return [("index" if name is None else name, index.get_level_values(at)) for at, name in enumerate(index.names)]


def _column(values: list[Any], blank: np.ndarray) -> np.ndarray:
    """Numbers with NaN for blanks, or cells with empty text for them."""

    def plain(value: Any) -> Any:
        if isinstance(value, datetime.timedelta):
            return value.total_seconds()
        if isinstance(value, datetime.date | datetime.time):
            return value.isoformat()
        if isinstance(value, Decimal):
            return float(value)
        return str(value) if hasattr(value, "left") or hasattr(value, "freqstr") else value  # pandas' bins and periods

    kinds = {type(value) for value, absent in zip(values, blank, strict=True) if not absent}
    if not kinds <= {bool, int, float}:
        values = [None if absent else plain(value) for value, absent in zip(values, blank, strict=True)]
        kinds = {type(value) for value in values if value is not None}
    numeric = all(issubclass(kind, int | float | complex | np.number | np.bool_) for kind in kinds)
    filled = [(np.nan if numeric else "") if absent else value for value, absent in zip(values, blank, strict=True)]
    return np.array(filled) if numeric else np.fromiter(filled, object, len(filled))
