"""Read-only copies of nested data, so that a Model cannot change after it is made."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NoReturn, TypeVar

import numpy as np


class FrozenDict(dict[str, Any]):
    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("A Model is read-only. Make a new one with its constructor, or pass trainparams to train.")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return freeze, (dict(self),)


class Checked(FrozenDict):
    """Params as a built-in constructor returned them. Those from a file or a pickle have to pass it again."""


SETTLED = frozenset({FrozenDict, Checked, str, int, float, bool, type(None)})
NUMPY_SCALARS = (np.number, np.bool_)
RECORDS: set[type] = set()  # entool's own named tuples. A user's stay as they are
Type = TypeVar("Type", bound=type)


def frozen_inside(record: Type) -> Type:
    """Lets `freeze` reach into a named tuple."""
    RECORDS.add(record)
    return record


def freeze(value: Any) -> Any:
    """Dicts become FrozenDicts, lists tuples, and arrays read-only copies. What is already frozen is shared."""
    kind = type(value)
    if kind in SETTLED:
        return value
    if kind is dict:
        return FrozenDict(zip(value, map(freeze, value.values()), strict=True))
    if isinstance(value, np.ndarray):
        flags = value.flags
        return (
            handed_over(np.array(value, order="C"))
            if flags.writeable or not flags.owndata or not flags.c_contiguous
            else value
        )
    if kind is tuple or kind is list:
        return tuple(map(freeze, value))
    if kind in RECORDS:
        return kind._make(map(freeze, value))
    if isinstance(value, NUMPY_SCALARS):
        return value.item()
    return freeze(dict(value)) if isinstance(value, Mapping) else value


def handed_over(array: np.ndarray) -> np.ndarray:
    """A new array that nobody else holds, made read-only, so that `freeze` need not copy it."""
    array.setflags(write=False)
    return array


def read_only_view(array: np.ndarray) -> np.ndarray:
    return handed_over(array.view())
