"""A Model as a JSON document and a list of arrays, and back. Nothing here knows any kind.

What JSON lacks is an object with a single key that starts with "$", such as {"$array": 3}.
"""

from __future__ import annotations

import datetime
import math
from collections.abc import Callable, Mapping
from dataclasses import fields
from decimal import Decimal
from typing import Any

import numpy as np

from entool.core.model import Model
from entool.core.schema import Schema
from entool.storage.archive import PLAIN_DTYPES, Refused
from entool.storage.splitters import AbsentSplitter, without_splitter

MOST_DEPTH = 100
TOO_DEEP = f"it is nested too deeply. The limit is {MOST_DEPTH} levels, or about 30 ensembles inside one another."

# Values that travel as text: their type, and how to write and to read them.
AS_TEXT: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "$float": (float, str, float),
    "$bytes": (bytes, bytes.hex, bytes.fromhex),
    "$decimal": (Decimal, str, Decimal),
    "$datetime": (datetime.datetime, datetime.datetime.isoformat, datetime.datetime.fromisoformat),
    "$date": (datetime.date, datetime.date.isoformat, datetime.date.fromisoformat),
    "$splitter": (AbsentSplitter, lambda splitter: splitter.name, AbsentSplitter),
}

Place = tuple[Any, ...]  # the keys that lead to a value


def encode(model: Model) -> tuple[dict[str, Any], list[np.ndarray]]:
    encoder = _Encoder()
    return {"model": encoder.value(model, ()), "schemas": encoder.schemas}, encoder.arrays


def decode(document: Any, arrays: list[np.ndarray]) -> Any:
    schemas = [Schema(**_decoded(schema, 0, arrays, [])) for schema in document["schemas"]]
    return _decoded(document["model"], 0, arrays, schemas)


class _Encoder:
    """Arrays and schemas that several members share are written once."""

    def __init__(self) -> None:
        self.arrays: list[np.ndarray] = []
        self.schemas: list[Any] = []
        self._written: dict[int, tuple[Any, int]] = {}  # holding each object keeps its id from being used again

    def value(self, value: Any, place: Place) -> Any:
        if len(place) > MOST_DEPTH:
            raise Refused(TOO_DEEP)
        if value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
            return value
        if type(value) in (tuple, list):
            return [self.value(item, (*place, at)) for at, item in enumerate(value)]
        if isinstance(value, Mapping):
            if all(isinstance(key, str) and not key.startswith("$") for key in value):
                return {key: self.value(item, (*place, key)) for key, item in value.items()}
            return {"$pairs": self.value(tuple(value.items()), place)}
        if isinstance(value, Model):
            return {"$model": self.value(_fields_of(_storable(value)), place)}
        if isinstance(value, Schema):
            return {"$schema": self._once(value, self.schemas, lambda: self.value(_fields_of(value), ("schema",)))}
        if type(value) is np.ndarray and value.dtype.kind in PLAIN_DTYPES:
            return {"$array": self._once(value, self.arrays, lambda: value)}
        if type(value) is np.ndarray and value.dtype.kind in "OT":
            return {"$objects": self.value((value.shape, value.ravel().tolist()), place)}
        if isinstance(value, np.generic) and value.dtype.kind in "biuf" and value.itemsize <= 8:
            return self.value(value.item(), place)
        for tag, (kind, write, _) in AS_TEXT.items():
            if isinstance(value, kind):
                return {tag: write(value)}
        remedy = "Give the labels as text" if place[0] == "schema" else "Use arrays, numbers, text, lists and dicts"
        raise Refused(f"{'.'.join(map(str, place))} is of the type {type(value).__name__}, not plain data. {remedy}.")

    def _once(self, value: Any, table: list[Any], entry: Callable[[], Any]) -> int:
        if id(value) not in self._written:
            table.append(entry())
            self._written[id(value)] = value, len(table) - 1
        return self._written[id(value)][1]


def _fields_of(struct: Model | Schema) -> dict[str, Any]:
    return {field.name: getattr(struct, field.name) for field in fields(struct)}


def _storable(model: Model) -> Model:
    if model.kind == "from_sklearn":
        raise Refused(
            f"from_sklearn({type(model.params['estimator']).__name__}) is code, and a saved model holds only data. "
            "Train without it, or use pickle among people who trust each other."
        )
    return without_splitter(model)


def _decoded(value: Any, depth: int, arrays: list[np.ndarray], schemas: list[Schema]) -> Any:
    if depth > MOST_DEPTH:
        raise Refused(TOO_DEEP)
    if isinstance(value, list):
        return tuple(_decoded(item, depth + 1, arrays, schemas) for item in value)
    if not isinstance(value, dict):
        return value
    if not any(key.startswith("$") for key in value):
        return {key: _decoded(item, depth + 1, arrays, schemas) for key, item in value.items()}
    ((tag, content),) = value.items()
    if isinstance(content, dict) and any(key.startswith("$") for key in content):
        raise Refused("it is damaged: one tag stands directly inside another.")
    content = _decoded(content, depth, arrays, schemas)
    match tag:
        case "$model":
            return Model(**content)
        case "$schema":
            return schemas[content]
        case "$array":
            return arrays[content]
        case "$pairs":
            return dict(content)
        case "$objects":
            shape, items = content
            return np.fromiter(items, object, len(items)).reshape(shape)
    return AS_TEXT[tag][2](content)
