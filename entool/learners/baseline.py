"""The best constant."""

from __future__ import annotations

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model
from entool.core.registry import KINDS, Kind
from entool.numerics.losses import HUBER_SIGMAS, LOSSES, loss_refusal
from entool.numerics.statistics import moments, robust_moments
from entool.runtime.checks import check_choice

__all__ = ["baseline"]

HALVINGS = 64  # as many as there are bits in a float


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
    return Model("baseline", {"loss": check_choice("loss", loss, LOSSES)})


def fit(params: Fields, data: Data, context: Context) -> tuple[Fields, Fields]:
    value = moments(data.y, data.weights)[0]
    if data.classify:
        value = np.maximum(value, 0.5 / len(data) * (value == 0))  # a class that these rows lack stays possible
        value /= value.sum()
    elif params["loss"] != "squared" or data.eps > 0:
        value = _best_constant(data.y, data.weights, params["loss"], data.eps)
    return {"value": value}, {}


def _best_constant(y: np.ndarray, weights: np.ndarray, loss: str, eps: float) -> np.ndarray:
    """The loss is convex, so bisection finds where its slope stops being negative and where it turns positive."""
    median, spread = robust_moments(y, weights)
    y, threshold = y - median, HUBER_SIGMAS * spread if loss == "huber" else np.inf
    # Halving on this scale resolves the bulk of y however far its outliers lie.
    unit = np.where(spread > 0, spread, 1.0)
    low, high = (np.tile(np.arcsinh(end / unit), (2, 1)) for end in (y.min(axis=0) - eps, y.max(axis=0) + eps))
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        surplus = unit * np.sinh(middle)[:, None] - y
        pull = surplus - np.clip(surplus, -eps, eps)
        pull = np.sign(pull) if loss == "absolute" else np.clip(pull, -threshold, threshold)
        slope, rounding = weights @ pull, 1e-14 * (weights @ np.abs(pull))
        below = np.array([slope[0] < -rounding[0], slope[1] <= rounding[1]])
        low, high = np.where(below, middle, low), np.where(below, high, middle)
    return median + spread * np.sinh((low + high) / 2).mean(axis=0)


def evaluate(state: Fields, X: np.ndarray) -> np.ndarray:
    return state["value"][None].repeat(len(X), axis=0)


def refusal(params: Fields, data: Data) -> str | None:
    return loss_refusal("baseline", params["loss"], data.classify)


KINDS["baseline"] = Kind(baseline, fit, evaluate, eps=True, classes="own", refusal=refusal)
