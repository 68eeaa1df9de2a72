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


SETTLED = frozenset({FrozenDict, str, int, float, bool, type(None)})


RECORDS: set[type] = set()  # entool's own named tuples. A user's stay as they are
Type = TypeVar("Type", bound=type)


def frozen_inside(record: Type) -> Type:
    """Lets `freeze` reach into a named tuple."""
    RECORDS.add(record)
    return record


def freeze(value: Any) -> Any:
    """Dicts become FrozenDicts, lists tuples, and arrays read-only copies. What is already frozen is shared."""
    if type(value) in SETTLED:
        return value
    if isinstance(value, np.ndarray):
        if value.flags.writeable or not value.flags.owndata or not value.flags.c_contiguous:
            value = np.array(value, order="C")
            value.flags.writeable = False
        return value
    if type(value) is dict or isinstance(value, Mapping):
        return FrozenDict({key: freeze(item) for key, item in value.items()})
    if type(value) in (list, tuple):
        return tuple(map(freeze, value))
    if type(value) in RECORDS:
        return type(value)(*map(freeze, value))
    return value.item() if isinstance(value, np.number | np.bool_) else value


def read_only_view(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view
