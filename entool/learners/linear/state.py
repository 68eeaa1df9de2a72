"""What the linear kinds share: their state, and the choice of a point on a path from simple fits to complex ones."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields
from entool.learners.linear.eigen_ridge import spectrum_bytes
from entool.numerics.probabilities import softmax
from entool.numerics.splits import Split
from entool.runtime import pool
from entool.runtime.checks import check_values, memory_refusal

INNER_SPLITS = 5
MOST_PENALTIES = 10_000


def linear_state(center: np.ndarray, slopes: np.ndarray, offset: np.ndarray) -> dict[str, Any]:
    """(X - center) slopes + offset. Centering first keeps the digits of inputs that are far from the origin."""
    return {"center": center, "slopes": slopes, "offset": offset}


def evaluate(state: Fields, X: np.ndarray) -> np.ndarray:
    return (X - state["center"]) @ state["slopes"] + state["offset"]


def coefficients(state: Fields) -> tuple[np.ndarray, np.ndarray]:
    return state["slopes"], state["offset"] - state["center"] @ state["slopes"]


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


def size_refusal(kind: str, n_rows: int, n_columns: int) -> str | None:
    what = f"{kind} on {n_rows:,} rows of {n_columns:,} inputs"
    return memory_refusal(spectrum_bytes(n_rows, n_columns), what, "Use pls() or lasso(), or fewer inputs.")


def first_best(errors: np.ndarray) -> np.ndarray:
    """Along the last axis, the first position whose error is least up to rounding. NaN never wins."""
    errors = np.fmin(errors, np.inf)
    least = errors.min(axis=-1, keepdims=True)
    return ((errors <= least + 1e-10 * np.abs(least)) | (errors == least)).argmax(axis=-1)


def curve(x_label: str, x: np.ndarray, y_label: str, errors: np.ndarray, name: str) -> dict[str, Any]:
    """info["curve"], from errors (positions,) or (outputs, positions)."""
    rows = np.atleast_2d(errors)
    names = [name] if len(rows) == 1 else [f"{name}, output {at}" for at in range(len(rows))]
    return {"x_label": x_label, "y_label": y_label, "x": x, "y": dict(zip(names, rows, strict=True))}


def holds_indicators(data: Data) -> bool:
    """Whether y is the 0/1 columns of classes, which the core also hands to a regression."""
    return data.schema.classes is not None and bool(((data.y == 0) | (data.y == 1)).all())


def inner_splits(data: Data, context: Context, count: int = INNER_SPLITS) -> list[Split]:
    """Stratified also when the classes arrive as a regression."""
    if holds_indicators(data) and not data.classify:
        data = replace(data, classify=True, y=np.hstack([1 - data.y.sum(axis=1, keepdims=True), data.y]))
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


def class_state(center: np.ndarray, slopes: np.ndarray, offset: np.ndarray, data: Data) -> dict[str, Any]:
    """From logits for the classes that have rows. One that has none gets less than half a row's probability."""
    present = data.y.sum(axis=0) > 0
    all_slopes = np.repeat(slopes.mean(axis=1, keepdims=True), len(present), axis=1)
    offsets = np.full(len(present), offset.mean() + np.log(0.5 / len(data)))
    all_slopes[:, present], offsets[present] = slopes, offset
    return linear_state(center, all_slopes, offsets)


def class_probabilities(logits: np.ndarray, data: Data) -> np.ndarray:
    """The same for the logits of single rows."""
    n_classes = logits.shape[1]
    return probabilities(class_state(np.zeros(n_classes), np.eye(n_classes), np.zeros(n_classes), data), logits)


def probabilities(state: Fields, X: np.ndarray) -> np.ndarray:
    return softmax(evaluate(state, X))


def classifier_refusal(kind: str, data: Data) -> str | None:
    if not data.classify:
        return f"{kind} only classifies, and this is a regression. Use ridge(), or task='classification' for labels."
    return size_refusal(kind, *data.X.shape)
