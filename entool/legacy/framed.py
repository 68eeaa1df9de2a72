"""A model inside a fixed frame: it sees scaled, chosen or expanded inputs, and its output is scaled back.

The MATLAB toolbox keeps such things in the ensemble. Here each member carries its own, so that it takes the whole X and
the ensemble stays the plain mean of its members.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any, TypedDict, cast

import numpy as np

from entool.core.data import Context, Data
from entool.core.evaluation import coefficients_of, evaluate_model
from entool.core.fitting import fit_model
from entool.core.model import Fields, Model, check_trained
from entool.core.registry import KINDS, Fitted, Kind
from entool.core.schema import Schema
from entool.ensembles.combination import untrained_models
from entool.learners.compose.wrapping import among_all_columns
from entool.legacy.scale_factors import descaled, scaled
from entool.runtime.checks import check_count, check_flag, check_memory


class FrameState(TypedDict):
    model: Model
    columns: np.ndarray | None
    input_factors: np.ndarray | None
    output_factors: np.ndarray | None
    quadratic: bool


def framed(
    model: Model, columns: Any = None, input_factors: Any = None, output_factors: Any = None, quadratic: bool = False
) -> Model:
    """X is scaled, cut to `columns`, and with `quadratic` followed by the products of all pairs of those."""
    params = {
        "model": untrained_models(model, "model")[0],
        "columns": None if columns is None else np.array([check_count("A column", at, 0) for at in np.ravel(columns)]),
        "input_factors": None if input_factors is None else np.asarray(input_factors, dtype=float).reshape(2, -1),
        "output_factors": None if output_factors is None else np.asarray(output_factors, dtype=float).reshape(2, -1),
        "quadratic": check_flag("quadratic", quadratic),
    }
    return Model("framed", params)


def frame_trained(model: Model, schema: Schema, **frame: Any) -> Model:
    params, inner = framed(model, **frame).params, check_trained(model)[1]
    columns = params["columns"]
    if columns is not None and columns.max() >= schema.n_inputs:
        raise ValueError(
            f"A subspace names column {columns.max()} of {schema.n_inputs}. "
            "Columns count from 0: subtract 1 from MATLAB's."
        )
    width = schema.n_inputs if columns is None else len(columns)
    width = expanded_width(width) if params["quadratic"] else width
    if inner.n_inputs != width or inner.n_outputs != 1:
        raise ValueError(
            f"A member with {inner.n_inputs} inputs and {inner.n_outputs} outputs cannot take {width} columns and give "
            "one value. Give it a subspace of the right size."
        )
    return Model("framed", params, {**params, "model": model}, schema)


def unframed(member: Model) -> Model:
    return member.state["model"] if member.kind == "framed" and member.state else member


def expanded_width(n_columns: int) -> int:
    return n_columns * (n_columns + 3) // 2


def _inputs(frame: Fields, X: np.ndarray) -> np.ndarray:
    X = scaled(X, frame["input_factors"])
    if frame["columns"] is not None:
        X = X.take(frame["columns"], axis=1)
    if frame["quadratic"]:
        check_memory(24.0 * len(X) * expanded_width(X.shape[1]), "The quadratic terms", "Use fewer inputs.")
        first, second = np.triu_indices(X.shape[1])
        X = np.hstack([X, X.take(first, axis=1) * X.take(second, axis=1)])
    return X


def fit(params: Fields, data: Data, context: Context) -> Fitted[FrameState]:
    X, factors = _inputs(params, data.X), params["output_factors"]
    eps = data.eps if factors is None else data.eps / float(factors[1, 0])
    inner = fit_model(params["model"], replace(data.with_inputs(X), y=scaled(data.y, factors), eps=eps), context)
    return Fitted(cast(FrameState, {**params, "model": inner}))


def evaluate(state: FrameState, X: np.ndarray) -> np.ndarray:
    return descaled(evaluate_model(state["model"], _inputs(state, X)), state["output_factors"])


def coefficients(state: FrameState, n_columns: int) -> np.ndarray | None:
    columns, inputs, outputs = state["columns"], state["input_factors"], state["output_factors"]
    table = (
        None if state["quadratic"] else coefficients_of(state["model"], n_columns if columns is None else len(columns))
    )
    if table is None:
        return None
    if columns is not None:
        table = among_all_columns(table, columns, n_columns)
    if inputs is not None:
        slopes = table[:-1] / inputs[1, :, None]
        table = np.vstack([slopes, table[-1] - inputs[0] @ slopes])
    if outputs is not None:
        table = np.vstack([descaled(table[:-1], outputs * [[0], [1]]), descaled(table[-1:], outputs)])
    return table


KINDS["framed"] = Kind(
    framed,
    fit,
    evaluate,
    FrameState,
    tasks=("regression", "classification"),
    reduces=False,
    eps=True,
    blanks="filled",
    coefficients=coefficients,
)
