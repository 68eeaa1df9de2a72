"""Fitting and evaluating below the gate. Ensembles call these for their members.

Around a kind's own functions they add what every kind needs: filling missing inputs, one copy for each output, and the
step from regression to class probabilities. The state keys "fill", "each", "link" and "temperature" are theirs.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model, check_trained
from entool.core.registry import Kind, kind_of
from entool.numerics.calibration import Link, fit_link, linked, tempered
from entool.runtime import pool
from entool.runtime.deadlines import checkpoint

CALIBRATION_SPLITS = 3


def fit_model(model: Model, data: Data, context: Context) -> Model:
    """Train afresh. A kind may return info["held_out"]: (rows, outputs) from fits that did not see the row, or NaN."""
    checkpoint()
    kind = kind_of(model)
    added: dict[str, Any] = {}
    if not kind.missing:
        added["fill"], data = _fill_training_rows(data)
    fit = fit_indicators if data.classify and kind.classes != "own" else _fit_outputs
    state, info = fit(kind, model.params, data, context)
    info = {**info, "rows": len(data)}
    if data.groups is not None and not data.grouped:
        info["inner_splits"] = "by rows, as there is a single group"
    return Model(model.kind, model.params, {**state, **added}, data.schema, info)


def evaluate_model(model: Model, X: np.ndarray) -> np.ndarray:
    """(rows, outputs) values or class probabilities for encoded rows."""
    state, kind = check_trained(model)[0], kind_of(model)
    if not kind.missing and np.isnan(X).any():
        X = np.where(np.isnan(X), state["fill"], X)
    outputs = _evaluate_outputs(kind, state, np.ascontiguousarray(X))
    if "link" in state:
        outputs = linked(cast(Link, {"logs": False, **state["link"]}), outputs)
    if "temperature" in state:
        outputs = tempered(outputs, state["temperature"])
    return outputs


def as_member(model: Model) -> Model:
    """Without the records of single rows, which only the outermost model needs."""
    per_row = ("held_out", "training_rows", "test", "training")
    return replace(model, info={key: value for key, value in model.info.items() if key not in per_row})


def _fill_training_rows(data: Data) -> tuple[np.ndarray, Data]:
    """Each column's weighted mean stands in for what is missing, now or in later rows."""
    means = data.weights @ data.X / len(data)
    if not np.isnan(means).any():
        return means, data
    known = ~np.isnan(data.X)
    first = np.nan_to_num(data.X[known.argmax(axis=0), np.arange(known.shape[1])])  # keeps a constant column exact
    means = first + data.weights @ np.where(known, data.X - first, 0.0) / np.maximum(data.weights @ known, 1e-300)
    return means, replace(data, X=np.where(known, data.X, means))


def _fit_outputs(kind: Kind, params: Fields, data: Data, context: Context) -> tuple[Fields, Fields]:
    apart = kind.outputs == "each" or (kind.outputs == "each quantity" and not data.alike)
    if apart and not data.classify and data.y.shape[1] > 1:

        def fit_one(at: int) -> tuple[Fields, Fields]:
            own = replace(context.child(at), held_out=context.held_out)
            return _fit_outputs(kind, params, replace(data, y=data.y[:, [at]]), own)

        fits = pool.parallel_map(fit_one, range(data.y.shape[1]))
        infos = [dict(info) for _, info in fits]
        held_out = [info.pop("held_out") for info in infos if "held_out" in info]
        joined = {"held_out": np.hstack(held_out)} if len(held_out) == len(infos) else {}
        return {"each": [state for state, _ in fits]}, {"each": infos, **joined}
    result = kind.fit(params, data, context)
    if not (isinstance(result, tuple) and len(result) == 2 and all(isinstance(part, Mapping) for part in result)):
        raise TypeError("A kind's fit must return two dicts, (state, info). info may be empty.")
    return result


def _evaluate_outputs(kind: Kind, state: Fields, X: np.ndarray) -> np.ndarray:
    if "each" in state:
        return np.hstack([_evaluate_outputs(kind, part, X) for part in state["each"]])
    outputs = np.asarray(kind.evaluate(state, X), dtype=float)
    if outputs.ndim not in (1, 2) or len(outputs) != len(X):
        raise ValueError(f"A kind's evaluate must return one row for each of {len(X)}, not the shape {outputs.shape}.")
    return outputs[:, None] if outputs.ndim == 1 else outputs


def fit_indicators(kind: Kind, params: Fields, data: Data, context: Context) -> tuple[Fields, Fields]:
    """Regress on the class indicators, and learn the link to probabilities from held-out outputs."""
    regression = replace(data, classify=False, alike=True, y=data.y[:, 1:] if data.y.shape[1] == 2 else data.y)
    state, info = _fit_outputs(kind, params, regression, replace(context, held_out=True))
    held_out = info.get("held_out")
    if held_out is None:
        held_out = np.full(regression.y.shape, np.nan)
        for at, (training, test) in enumerate(data.splits(CALIBRATION_SPLITS, context.child(0, 0).rng)):
            inner, _ = _fit_outputs(kind, params, regression.take(training), context.child(1, at))
            held_out[test] = _evaluate_outputs(kind, inner, data.X[test])
    link = fit_link(held_out, data.y, data.weights)
    return {**state, "link": link}, {**info, "held_out": linked(link, held_out)}
