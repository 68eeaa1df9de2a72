"""The best constant."""

from __future__ import annotations

from typing import TypedDict

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model, constructed
from entool.core.registry import EVERY_TASK, KINDS, Fitted, Kind
from entool.numerics.losses import LOSSES, loss_refusal
from entool.runtime.checks import check_choice

__all__ = ["baseline"]


class ConstantState(TypedDict):
    value: np.ndarray


def baseline(loss: str = "squared") -> Model:
    """The null model, a constant: the weighted mean of y, the frequencies of the classes, or the Kaplan-Meier curve.

    It ignores X, so its score is the one that any useful model must beat.

    Parameters
    ----------
    loss : {"squared", "absolute", "huber", "hinge", "logistic"}, default "squared"
        What the constant minimizes; "absolute" gives the weighted median. Where several constants are equally good, as
        can happen with train's `eps`, it takes the middle one. It matters only for a regression.

    Returns
    -------
    Model
        Untrained.

    References
    ----------
    - Kaplan, E. L. and Meier, P. (1958). Nonparametric estimation from incomplete observations. *Journal of the
      American Statistical Association* 53, 457-481.

    Examples
    --------
    >>> et.predict(et.train(et.baseline(), [1, 2], [10.0, 20.0]), [3])
    array([15.])
    >>> et.predict(et.train(et.baseline(loss="absolute"), [1, 2, 3], [10.5, 20.5, 99.5]), [4])
    array([20.5])
    """
    return constructed("baseline", {"loss": check_choice("loss", loss, LOSSES)})


def fit(params: Fields, data: Data, context: Context) -> Fitted[ConstantState]:
    if not data.regress:
        return Fitted({"value": data.task.constant(data.y, data.weights)})
    loss = data.task.training_loss(params["loss"], data.eps)
    return Fitted({"value": loss.best_constant(data.y, data.weights)})


def evaluate(state: ConstantState, X: np.ndarray) -> np.ndarray:
    return state["value"][None].repeat(len(X), axis=0)


def refusal(params: Fields, data: Data) -> str | None:
    return loss_refusal("baseline", params["loss"], data.schema.classes is not None)


KINDS["baseline"] = Kind(
    baseline,
    fit,
    evaluate,
    ConstantState,
    tasks=EVERY_TASK,
    eps=True,
    refusal=refusal,
    tables=3,
    constant=True,
    blanks="passed",
)
