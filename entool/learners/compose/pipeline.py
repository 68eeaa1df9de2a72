"""Steps that are learned from the training rows, then a model."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.fitting import CALIBRATION_SPLITS, as_member, evaluate_model, fit_model
from entool.core.model import Fields, Model, check_model, models_in
from entool.core.registry import KINDS, Kind
from entool.learners.compose.steps import STEPS, check_steps
from entool.learners.linear.state import held_out_path, size_refusal
from entool.numerics.calibration import fit_link
from entool.numerics.probabilities import log_of, softmax
from entool.runtime.checks import check_flag

__all__ = ["pipeline"]

LOGS_PER_SCORE = 4.0  # brings log probabilities to the scale of the indicators that `fit_link` expects


def pipeline(steps: Any, model: Model, calibrate: bool = True) -> Model:
    """Steps that prepare the inputs, then a model. As one Model, its steps are learned anew inside every split.

    To judge it, put the pipeline inside `crosstrain` or `crossvalidate`. Splits made by its own `model` come after the
    steps, so after `select_inputs` their errors would flatter, and the pipeline does not pass them on.

    Parameters
    ----------
    steps : list
        Of `select_inputs`, `pca`, `snv`, `ranks` and `take_columns`, in the order in which they apply.
    model : Model
        Of any kind, ensembles and pipelines included.
    calibrate : bool
        After `select_inputs` a classifier is overconfident. True corrects that from three more fits on inner splits.

    Returns
    -------
    Model

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 500))
    >>> model = et.train(et.pipeline([et.select_inputs(1)], et.ridge()), X, 3 * X[:, 7])
    >>> np.allclose(et.predict(model, X), 3 * X[:, 7])
    True
    """
    if any(part.trained for part in models_in(check_model(model).params)):
        raise ValueError("The steps change the inputs, so a pipeline cannot hold trained members. Pass untrained ones.")
    untrained = Model(model.kind, model.params)
    return Model(
        "pipeline", {"steps": check_steps(steps), "model": untrained, "calibrate": check_flag("calibrate", calibrate)}
    )


def fit(params: Fields, data: Data, context: Context) -> tuple[Fields, Fields]:
    state, inner = _fit_in_turn(params, data, context)
    info = _kept_columns(state["steps"], data.X.shape[1])
    if not any(STEPS[step["step"]].sees_y for step in params["steps"]):
        return state, info | {key: inner[key] for key in ("held_out", "curve") if key in inner}
    if not (data.classify and params["calibrate"]):
        return state, info

    def outputs(training: np.ndarray, test: np.ndarray) -> np.ndarray:
        return evaluate(_fit_in_turn(params, data.take(training), context.child(1, int(test[0])))[0], data.X[test])

    scores = _as_scores(held_out_path(data.splits(CALIBRATION_SPLITS, context.child(0).rng), data.y.shape, outputs))
    known = np.isfinite(scores[:, 0])
    if not known.any():
        return state, info
    link = fit_link(scores[known], data.y[known], data.weights[known])
    slope, offsets = link["slope"], link["offsets"]
    return {**state, "slope": slope, "offsets": offsets}, {**info, "held_out": softmax(slope * scores + offsets)}


def _fit_in_turn(params: Fields, data: Data, context: Context) -> tuple[Fields, Fields]:
    steps = []
    for step in params["steps"]:
        steps.append({"step": step["step"], **STEPS[step["step"]].learn(step, data)})
        X = STEPS[step["step"]].apply(steps[-1], data.X)
        data = replace(data, X=X, schema=replace(data.schema, n_inputs=X.shape[1], names=None, categories=()))
    model = fit_model(params["model"], data, context)
    return {"steps": steps, "model": as_member(model)}, model.info


def _kept_columns(steps: list[Fields], width: int) -> dict[str, Any]:
    """{"columns": those of X that reach the model}, if a step dropped some and none mixed them before."""
    columns = None
    for step in steps:
        if "axes" in step:
            break
        if "columns" in step:
            columns = (np.arange(width) if columns is None else columns)[step["columns"]]
    return {} if columns is None else {"columns": columns}


def _as_scores(probabilities: np.ndarray) -> np.ndarray:
    return log_of(probabilities) / LOGS_PER_SCORE


def evaluate(state: Fields, X: np.ndarray) -> np.ndarray:
    for step in state["steps"]:
        X = STEPS[step["step"]].apply(step, X)
    outputs = evaluate_model(state["model"], X)
    return softmax(state["slope"] * _as_scores(outputs) + state["offsets"]) if "slope" in state else outputs


def refusal(params: Fields, data: Data) -> str | None:
    width = data.X.shape[1]
    for step in params["steps"]:
        if step["step"] == "take_columns" and max(step["columns"]) >= width:
            return f"take_columns asks for column {max(step['columns'])}, and there are only {width}, counted from 0."
        if step["step"] == "snv" and width < 2:
            return "snv needs spectra of at least 2 inputs, and has 1. Leave it out, or put it before the other steps."
        if step["step"] == "pca" and (reason := size_refusal("pca", len(data), width)):
            return reason
        width = STEPS[step["step"]].width(step, width)
    return None


KINDS["pipeline"] = Kind(pipeline, fit, evaluate, eps=True, classes="own", refusal=refusal)
