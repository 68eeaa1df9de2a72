"""The best constant."""

from __future__ import annotations

from typing import TypedDict

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model, constructed
from entool.core.registry import KINDS, Fitted, Kind
from entool.numerics.losses import LOSSES, loss_refusal
from entool.runtime.checks import check_choice

__all__ = ["baseline"]


class ConstantState(TypedDict):
    value: np.ndarray


def baseline(loss: str = "squared") -> Model:
    """The best constant: the weighted mean of y, or the frequencies of the classes.

    Parameters
    ----------
    loss : {"squared", "absolute", "huber", "hinge", "logistic"}
        "absolute" gives the weighted median. Where several constants are equally good, as can happen with train's
        `eps`, it takes the middle one. For classes every loss gives their frequencies.

    Returns
    -------
    Model

    Examples
    --------
    >>> et.predict(et.train(et.baseline(), [1, 2], [10.0, 20.0]), [3])
    array([15.])
    >>> et.predict(et.train(et.baseline(loss="absolute"), [1, 2, 3], [10.5, 20.5, 99.5]), [4])
    array([20.5])
    """
    return constructed("baseline", {"loss": check_choice("loss", loss, LOSSES)})


def fit(params: Fields, data: Data, context: Context) -> Fitted[ConstantState]:
    loss = data.task.training_loss(params["loss"], data.eps)
    return Fitted({"value": loss.outputs(loss.best_constant(loss.targets(data.y), data.weights)[None])[0]})


def evaluate(state: ConstantState, X: np.ndarray) -> np.ndarray:
    return state["value"][None].repeat(len(X), axis=0)


def refusal(params: Fields, data: Data) -> str | None:
    return loss_refusal("baseline", params["loss"], data.indicators)


KINDS["baseline"] = Kind(
    baseline,
    fit,
    evaluate,
    ConstantState,
    tasks=("regression", "classification"),
    eps=True,
    refusal=refusal,
    tables=3,
    constant=True,
    blanks="passed",
)
