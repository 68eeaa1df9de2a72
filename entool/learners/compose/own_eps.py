"""Any model, with a dead zone of its own. `varied` makes these, so that the members of one ensemble differ in eps."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from entool.core.data import Context, Data
from entool.core.fitting import as_member, evaluate_model, fit_model
from entool.core.model import Fields, Model, check_model
from entool.core.registry import KINDS, Kind, refusal
from entool.numerics.statistics import robust_moments
from entool.runtime.checks import check_number


def tolerant(model: Model, eps: float = 0.1) -> Model:
    """`eps` is in robust standard deviations of y, and adds to train's. Classes have no dead zone."""
    return Model(
        "tolerant", {"model": Model(check_model(model).kind, model.params), "eps": check_number("eps", eps, 0)}
    )


def _widened(params: Fields, data: Data) -> Data:
    if data.classify:
        return data
    return replace(data, eps=data.eps + params["eps"] * robust_moments(data.y, data.weights)[1].min())


def fit(params: Fields, data: Data, context: Context) -> tuple[Fields, Fields]:
    inner = fit_model(params["model"], _widened(params, data), context)
    return {"model": as_member(inner)}, inner.info


def evaluate(state: Fields, X: np.ndarray) -> np.ndarray:
    return evaluate_model(state["model"], X)


KINDS["tolerant"] = Kind(
    tolerant,
    fit,
    evaluate,
    eps=True,
    classes="own",
    missing=True,
    refusal=lambda params, data: refusal(params["model"], _widened(params, data)),
)
