"""Any model, trained on a shifted logarithm of y that takes the skew out."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from entool.core.data import Context, Data
from entool.core.fitting import as_member, evaluate_model, fit_model
from entool.core.model import Fields, Model, check_model
from entool.core.registry import KINDS, Kind
from entool.numerics.statistics import moments

__all__ = ["unskewed"]

SHIFTS = np.geomspace(0.05, 100, 40)  # from the logarithm's pole to the nearest y, in standard deviations
FARTHEST = 0.5  # beyond the largest training value, in units of the logarithm; from there on the way back is straight
CORRECTION_ROWS = 2000


def unskewed(model: Model) -> Model:
    """Train a model on a logarithm of y, and transform its outputs back to estimates of the mean of y.

    It suits quantities with a long tail on either side, such as concentrations or costs, whose effects multiply. The
    logarithm is shifted until its values have no skew, so a symmetric y stays nearly as it is. So do classes.

    Parameters
    ----------
    model : Model

    Returns
    -------
    Model

    Examples
    --------
    >>> x = np.linspace(0, 3, 50)
    >>> et.predict(et.train(et.unskewed(et.ridge()), x, np.exp(x)), [2.0]).round(1)
    array([7.4])
    """
    return Model("unskewed", {"model": Model(check_model(model).kind, model.params)})


def skewness(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of each column; 0 for a constant one."""
    mean, spread = moments(values, weights)
    return weights @ ((values - mean) / np.where(spread > 0, spread, np.inf)) ** 3 / weights.sum()


def fit(params: Fields, data: Data, context: Context) -> tuple[Fields, Fields]:
    if data.classify:
        inner = fit_model(params["model"], data, context)
        return {"model": as_member(inner)}, inner.info
    spread = moments(data.y, data.weights)[1].item()
    unit = (spread or 1.0) * (-1 if skewness(data.y, data.weights)[0] < -1e-9 else 1)
    edge = data.y.min() if unit > 0 else data.y.max()
    excess = (data.y - edge) / unit
    some = slice(None, None, 1 + len(data) // CORRECTION_ROWS)
    shift = SHIFTS[np.abs(skewness(np.log(excess[some] + SHIFTS), data.weights[some])).argmin()]
    logs = np.log(excess + shift)
    inner = fit_model(params["model"], replace(data, y=logs), context)
    state = {"model": as_member(inner), "top": logs.max() + FARTHEST, "unit": unit, "pole": edge - unit * shift}
    # exp(mean of the logarithm) is below the mean. This factor makes the training rows' mean come out right.
    fitted = _grown(state, evaluate_model(inner, data.X[some]))
    state["unit"] *= (data.weights[some] @ (excess[some] + shift) / (data.weights[some] @ fitted)).item()
    if "held_out" not in inner.info:
        return state, {"shift": shift}
    return state, {"shift": shift, "held_out": state["pole"] + state["unit"] * _grown(state, inner.info["held_out"])}


def _grown(state: Fields, logs: np.ndarray) -> np.ndarray:
    return np.exp(np.minimum(logs, state["top"])) * (1 + np.maximum(logs - state["top"], 0))


def evaluate(state: Fields, X: np.ndarray) -> np.ndarray:
    outputs = evaluate_model(state["model"], X)
    return state["pole"] + state["unit"] * _grown(state, outputs) if "pole" in state else outputs


KINDS["unskewed"] = Kind(unskewed, fit, evaluate, classes="own", outputs="each", missing=True)
