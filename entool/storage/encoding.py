"""A Model as a JSON document and a list of arrays, and back.

What JSON lacks is an object with a single key that starts with "$", such as {"$array": 3}.
"""

from __future__ import annotations

import datetime
import math
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np

from entool.core.model import Model
from entool.core.schema import Schema
from entool.storage.archive import PLAIN_DTYPES, Refused
from entool.storage.splitters import AbsentSplitter, without_splitter
from entool.storage.structs import fields_of_model, model_from
from entool.storage.version_1 import from_version_1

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

# One for each earlier format version: from a Model's fields in it to those in the next.
MIGRATIONS = [from_version_1]

Place = tuple[Any, ...]  # the keys that lead to a value


def encode(model: Model) -> tuple[dict[str, Any], list[np.ndarray]]:
    encoder = _Encoder()
    return {"model": encoder.value(model, ()), "schemas": encoder.schemas}, encoder.arrays


def decode(version: int, document: Any, arrays: list[np.ndarray]) -> Any:
    decoder = _Decoder(version, arrays)
    decoder.schemas = [Schema(**decoder.value(schema, 0)) for schema in document["schemas"]]
    return decoder.value(document["model"], 0)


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
            return {"$model": self.value(fields_of_model(_storable(value)), place)}
        if isinstance(value, Schema):
            return {"$schema": self._once(value, self.schemas, lambda: self.value(value.as_dict(), ("schema",)))}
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


def _storable(model: Model) -> Model:
    if model.kind == "from_sklearn":
        raise Refused(
            f"from_sklearn({type(model.params['estimator']).__name__}) is code, and a saved model holds only data. "
            "Train without it, or use pickle among people who trust each other."
        )
    return without_splitter(model)


class _Decoder:
    def __init__(self, version: int, arrays: list[np.ndarray]) -> None:
        self.version, self.arrays = version, arrays
        self.schemas: list[Schema] = []

    def value(self, value: Any, depth: int) -> Any:
        if depth > MOST_DEPTH:
            raise Refused(TOO_DEEP)
        if isinstance(value, list):
            return tuple(self.value(item, depth + 1) for item in value)
        if not isinstance(value, dict):
            return value
        if not any(key.startswith("$") for key in value):
            return {key: self.value(item, depth + 1) for key, item in value.items()}
        ((tag, content),) = value.items()
        if isinstance(content, dict) and any(key.startswith("$") for key in content):
            raise Refused("it is damaged: one tag stands directly inside another.")
        content = self.value(content, depth)
        match tag:
            case "$model":
                for migrate in MIGRATIONS[self.version - 1 :]:
                    content = migrate(content)
                return model_from(content)
            case "$schema":
                return self.schemas[content]
            case "$array":
                return self.arrays[content]
            case "$pairs":
                return dict(content)
            case "$objects":
                shape, items = content
                return np.fromiter(items, object, len(items)).reshape(shape)
        return AS_TEXT[tag][2](content)
