"""The `penalty` that a user gives to a linear kind."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.runtime.checks import check_values

MOST_PENALTIES = 10_000


def check_penalty(penalty: Any) -> float | np.ndarray | None:
    """None, one number, or a grid."""
    if penalty is None:
        return None
    values = check_values("penalty", penalty, 0)
    if values.ndim > 1 or not 0 < values.size <= MOST_PENALTIES:
        raise ValueError(
            f"penalty must be a number or a flat list of 1 to {MOST_PENALTIES:,} numbers, not of shape {values.shape}."
        )
    return values if values.ndim else float(values)


def strongest_first(penalty: float | np.ndarray) -> np.ndarray:
    return np.sort(penalty, axis=None)[::-1]
