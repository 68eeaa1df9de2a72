"""Any model, trained on a shifted logarithm of y that takes the skew out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NotRequired, TypedDict, cast

import numpy as np

from entool.core.changed_inputs import changed_outputs
from entool.core.data import Context, Data
from entool.core.evaluation import coefficients_of, evaluate_model
from entool.core.fitting import fit_model
from entool.core.model import Fields, Model, as_member, check_model, untrained
from entool.core.registry import EVERY_TASK, KINDS, Change, Fitted, Kind
from entool.learners.compose.wrapping import unchanged
from entool.numerics.statistics import moments

__all__ = ["unskewed"]

SHIFTS = np.geomspace(0.05, 100, 40)  # from the logarithm's pole to the nearest y, in standard deviations
FARTHEST = 0.5  # beyond the largest training value, in units of the logarithm; from there on the way back is straight
CORRECTION_ROWS = 2000
AS_NUMBERS = ("count",)  # the tasks that it joins as a regression, so that their y is unskewed too


class UnskewedState(TypedDict):
    """y = pole + unit exp(output). Other tasks than regression have only the model."""

    model: Model
    pole: NotRequired[float]
    unit: NotRequired[float]
    top: NotRequired[float]  # the output beyond which the way back is straight


def unskewed(model: Model) -> Model:
    """Train a model on a log transform of y, and back-transform its predictions to estimates of the mean of y.

    It suits quantities with a long tail on either side, such as concentrations or costs, whose effects multiply. The
    logarithm is shifted until its values have no skew, so a symmetric y stays nearly as it is. So do classes. One
    factor, which makes the mean of the training rows come out right, corrects the bias of the back-transform.

    Parameters
    ----------
    model : Model
        What learns the transformed y, of any kind.

    Returns
    -------
    Model
        Untrained. It predicts in the units of y.

    Examples
    --------
    >>> x = np.linspace(0, 3, 50)
    >>> et.predict(et.train(et.unskewed(et.ridge()), x, np.exp(x)), [2.0]).round(1)
    array([7.4])
    """
    return Model("unskewed", {"model": untrained(check_model(model))})


def skewness(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of each column; 0 for a constant one."""
    mean, spread = moments(values, weights)
    return weights @ ((values - mean) / np.where(spread > 0, spread, np.inf)) ** 3 / weights.sum()


def fit(params: Fields, data: Data, context: Context) -> Fitted[UnskewedState]:
    if not data.regress:
        return cast(Fitted[UnskewedState], unchanged(fit_model(params["model"], data, context)))
    spread = moments(data.y, data.weights)[1].item()
    unit = (spread or 1.0) * (-1 if skewness(data.y, data.weights)[0] < -1e-9 else 1)
    edge = data.y.min() if unit > 0 else data.y.max()
    excess = (data.y - edge) / unit
    some = slice(None, None, 1 + len(data) // CORRECTION_ROWS)
    shift = SHIFTS[np.abs(skewness(np.log(excess[some] + SHIFTS), data.weights[some])).argmin()]
    logs = np.log(excess + shift)
    inner = fit_model(params["model"], replace(data, y=logs), context)
    state = UnskewedState(model=as_member(inner), top=logs.max() + FARTHEST, unit=unit, pole=edge - unit * shift)
    # exp(mean of the logarithm) is below the mean. This factor makes the training rows' mean come out right.
    fitted = _grown(state, evaluate_model(inner, data.X[some]))
    state["unit"] *= (data.weights[some] @ (excess[some] + shift) / (data.weights[some] @ fitted)).item()
    info = {"shift": shift, **{key: inner.info[key] for key in ["curve"] if key in inner.info}}
    held_out = inner.record.held_out
    return Fitted(state, info, None if held_out is None else _transformed_back(state, held_out))


def _grown(state: UnskewedState, logs: np.ndarray) -> np.ndarray:
    return np.exp(np.minimum(logs, state["top"])) * (1 + np.maximum(logs - state["top"], 0))


def evaluate(state: UnskewedState, X: np.ndarray) -> np.ndarray:
    return _transformed_back(state, evaluate_model(state["model"], X))


def changed(state: UnskewedState, X: np.ndarray, changes: Iterable[Change]) -> Iterator[np.ndarray]:
    return map(partial(_transformed_back, state), changed_outputs(state["model"], X, changes))


def _transformed_back(state: UnskewedState, outputs: np.ndarray) -> np.ndarray:
    return state["pole"] + state["unit"] * _grown(state, outputs) if "pole" in state else outputs


def coefficients(state: UnskewedState, n_columns: int) -> np.ndarray | None:
    return None if "pole" in state else coefficients_of(state["model"], n_columns)


KINDS["unskewed"] = Kind(
    unskewed,
    fit,
    evaluate,
    UnskewedState,
    tasks=lambda params: [task for task in EVERY_TASK if task not in AS_NUMBERS],
    outputs="each",
    blanks="passed",
    coefficients=coefficients,
    changed=changed,
)
