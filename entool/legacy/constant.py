"""The constant of least loss, for the MATLAB toolbox's losses with a dead zone."""

from __future__ import annotations

from entool.core.data import Context, Data
from entool.core.model import Fields, Model
from entool.core.registry import KINDS, Fitted, Kind
from entool.learners.baseline import ConstantState, evaluate
from entool.legacy.dead_zone import DEAD_ZONE_LOSSES
from entool.runtime.checks import check_choice

__all__: list[str] = []  # its constructor is in entool.matlab


def constant(loss: str = "squared") -> Model:
    """`loss` is "squared", "absolute", or "one_sided" for 0/1 labels."""
    return Model("constant", {"loss": check_choice("loss", loss, DEAD_ZONE_LOSSES)})


def fit(params: Fields, data: Data, context: Context) -> Fitted[ConstantState]:
    return Fitted({"value": DEAD_ZONE_LOSSES[params["loss"]](data.eps).best_constant(data.y, data.weights)})


KINDS["constant"] = Kind(constant, fit, evaluate, ConstantState, eps=True, constant=True, blanks="filled")
