"""Any model, with a dead zone of its own. `varied` makes these, so that the members of one ensemble differ in eps."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from entool.core.changed_inputs import changed_outputs
from entool.core.data import Context, Data
from entool.core.evaluation import coefficients_of, evaluate_model
from entool.core.fitting import fit_model
from entool.core.model import Fields, Model, check_model, untrained
from entool.core.registry import EVERY_TASK, KINDS, Fitted, Kind, refusal
from entool.learners.compose.wrapping import WrapperState, unchanged
from entool.numerics.statistics import robust_moments
from entool.runtime.checks import check_number


def tolerant(model: Model, eps: float = 0.1) -> Model:
    """`eps` is in robust standard deviations of y, and adds to train's. Only a regression has one."""
    return Model("tolerant", {"model": untrained(check_model(model)), "eps": check_number("eps", eps, 0)})


def _widened(params: Fields, data: Data) -> Data:
    if not data.regress:
        return data
    return replace(data, eps=data.eps + params["eps"] * robust_moments(data.y, data.weights)[1].min())


def fit(params: Fields, data: Data, context: Context) -> Fitted[WrapperState]:
    return unchanged(fit_model(params["model"], _widened(params, data), context))


def evaluate(state: WrapperState, X: np.ndarray) -> np.ndarray:
    return evaluate_model(state["model"], X)


KINDS["tolerant"] = Kind(
    tolerant,
    fit,
    evaluate,
    WrapperState,
    eps=True,
    tasks=EVERY_TASK,
    coefficients=lambda state, n_columns: coefficients_of(state["model"], n_columns),
    blanks="passed",
    refusal=lambda params, data: refusal(params["model"], _widened(params, data)),
    tables=0,
    changed=lambda state, X, changes: changed_outputs(state["model"], X, changes),
)
