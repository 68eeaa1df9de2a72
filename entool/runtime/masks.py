"""Masked values are missing ones. `np.asarray` would drop the mask and keep what lies beneath it."""

from __future__ import annotations

from typing import Any

import numpy as np

DEEPEST = 3  # lists within lists


def unmasked(given: Any, depth: int = DEEPEST) -> Any:
    """What was given, with NaN for every masked value: of a masked array, or of any that lists hold."""
    if isinstance(given, np.ma.MaskedArray):
        return _of_array(given)
    if depth and isinstance(given, list | tuple) and _may_hold_masks(given):
        return [unmasked(item, depth - 1) for item in given]
    return given


def _may_hold_masks(items: list[Any] | tuple[Any, ...]) -> bool:
    return any(issubclass(kind, np.ma.MaskedArray | list | tuple) for kind in set(map(type, items)))


def _of_array(array: np.ma.MaskedArray) -> Any:
    values = np.asarray(array)
    if names := values.dtype.names:
        columns = [np.asarray(_of_array(array[name])) for name in names]
        layout = [(name, column.dtype) for name, column in zip(names, columns, strict=True)]
        return np.rec.fromarrays(columns, layout) if values.ndim == 1 else values
    if not np.ma.is_masked(array):
        return values
    values = values.astype(values.dtype if values.dtype.kind in "fc" else object)
    values[np.ma.getmaskarray(array)] = np.nan
    return values if values.ndim else np.nan
