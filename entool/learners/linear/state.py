"""The state that the linear kinds share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypedDict

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model
from entool.core.registry import Fitted, Kind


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
    evaluate: Callable[[LinearState, np.ndarray], np.ndarray] = linear_outputs,
    **more: Any,
) -> Kind[LinearState]:
    return Kind(constructor, fit, evaluate, LinearState, coefficients=linear_coefficients, **more)
