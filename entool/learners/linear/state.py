"""The state that the linear kinds share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypedDict

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model
from entool.core.registry import Change, Fitted, Kind


class LinearState(TypedDict):
    """(X - center) slopes + offset. Centering first keeps the digits of inputs that are far from the origin."""

    center: np.ndarray
    slopes: np.ndarray  # (columns, outputs)
    offset: np.ndarray


def linear_state(center: np.ndarray, slopes: np.ndarray, offset: np.ndarray) -> LinearState:
    return {"center": center, "slopes": slopes, "offset": offset}


def linear_outputs(state: LinearState, X: np.ndarray) -> np.ndarray:
    return (X - state["center"]) @ state["slopes"] + state["offset"]


def linear_coefficients(state: LinearState, n_columns: int) -> np.ndarray:
    return np.vstack([state["slopes"], state["offset"] - state["center"] @ state["slopes"]])


def linear_kind(
    constructor: Callable[..., Model],
    fit: Callable[[Fields, Data, Context], Fitted[LinearState]],
    inverse_link: Callable[[np.ndarray], np.ndarray] = np.asarray,
    **more: Any,
) -> Kind[LinearState]:
    def evaluate(state: LinearState, X: np.ndarray) -> np.ndarray:
        return inverse_link(linear_outputs(state, X))

    def changed(state: LinearState, X: np.ndarray, changes: Iterable[Change]) -> Iterator[np.ndarray]:
        before, slopes = linear_outputs(state, X), state["slopes"]
        unchanged, used = inverse_link(before), np.count_nonzero(slopes, axis=1)
        for columns, values in changes:
            yield (
                inverse_link(before + (values - X[:, columns]) @ slopes[columns]) if used[columns].any() else unchanged
            )

    return Kind(constructor, fit, evaluate, LinearState, coefficients=linear_coefficients, changed=changed, **more)
