"""The best constant."""

from __future__ import annotations

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model
from entool.core.registry import KINDS, Kind
from entool.tools.scaling import moments

__all__ = ["baseline"]


def baseline() -> Model:
    """The best constant: the weighted mean of y, or the frequencies of the classes.

    Returns
    -------
    Model

    Examples
    --------
    >>> et.predict(et.train(et.baseline(), [1, 2], [10.0, 20.0]), [3])
    array([15.])
    """
    return Model("baseline")


def fit(params: Fields, data: Data, context: Context) -> tuple[Fields, Fields]:
    value = moments(data.y, data.weights)[0]
    if data.classify:
        value = np.maximum(value, 0.5 / len(data) * (value == 0))  # a class that these rows lack stays possible
        value /= value.sum()
    return {"value": value}, {}


def evaluate(state: Fields, X: np.ndarray) -> np.ndarray:
    return np.tile(state["value"], (len(X), 1))


KINDS["baseline"] = Kind(baseline, fit, evaluate, classes="own")
