"""How a kind chooses its own complexity: inner splits, the best point on a path, and the curve along it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.numerics.splits import Split
from entool.runtime import pool

INNER_SPLITS = 5
AXIS_LABELS = {"inner splits": "cross-validated error", "loo": "leave-one-out error"}


def inner_splits(data: Data, context: Context, count: int = INNER_SPLITS) -> list[Split]:
    return data.splits(count, context.rng)


def held_out_path(
    splits: list[Split], shape: tuple[int, ...], outputs: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> np.ndarray:
    """`outputs(training, test)` for every split, in one array of this shape, rows first. NaN where none tests."""
    held_out = np.full(shape, np.nan)
    for (_, test), part in zip(splits, pool.parallel_map(lambda split: outputs(*split), splits), strict=True):
        held_out[test] = part
    return held_out


def mean_over(splits: list[Split], losses: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted mean of the losses (rows, ...) of the rows that the splits test. NaN if there are none."""
    tested = np.concatenate([np.empty(0, dtype=np.intp), *(test for _, test in splits)])
    return np.tensordot(weights[tested], losses[tested], 1) / weights[tested].sum()


def first_best(errors: np.ndarray) -> np.ndarray:
    """Along the last axis, the first position whose error is least up to rounding. NaN never wins."""
    errors = np.fmin(errors, np.inf)
    least = errors.min(axis=-1, keepdims=True)
    return ((errors <= least + 1e-10 * np.abs(least)) | (errors == least)).argmax(axis=-1)


def error_curve(x_label: str, x: np.ndarray, y_label: str, errors: np.ndarray, name: str) -> dict[str, Any]:
    """info["curve"], from errors (positions,) or (outputs, positions)."""
    rows = np.atleast_2d(errors)
    names = [name] if len(rows) == 1 else [f"{name}, output {at}" for at in range(len(rows))]
    y_label = AXIS_LABELS.get(y_label, y_label)
    return {"x_label": x_label, "y_label": y_label, "x": x, "y": dict(zip(names, rows, strict=True))}
