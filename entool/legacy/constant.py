"""The constant of least loss, for the MATLAB toolbox's losses with a dead zone."""

from __future__ import annotations

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model
from entool.core.registry import KINDS, Kind
from entool.learners.baseline import evaluate
from entool.legacy.dead_zone import DEAD_ZONE_LOSSES, best_constant
from entool.runtime.checks import check_choice

__all__: list[str] = []  # its constructor is in entool.matlab


def constant(loss: str = "squared") -> Model:
    """`loss` is "squared", "absolute", or "one_sided" for 0/1 labels."""
    return Model("constant", {"loss": check_choice("loss", loss, DEAD_ZONE_LOSSES)})


def fit(params: Fields, data: Data, context: Context) -> tuple[Fields, Fields]:
    return {"value": np.array([best_constant(y, data.eps, data.weights, params["loss"]) for y in data.y.T])}, {}


KINDS["constant"] = Kind(constant, fit, evaluate, eps=True)
