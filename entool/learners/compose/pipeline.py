"""Steps that are learned from the training rows, then a model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypedDict

import numpy as np

from entool.core.changed_inputs import changed_outputs
from entool.core.data import Context, Data
from entool.core.encoding import Blanks
from entool.core.evaluation import coefficients_of, evaluate_model, floor_of
from entool.core.fitting import CALIBRATION_SPLITS, fit_model
from entool.core.model import CoreState, Fields, Model, as_member, check_model, models_in, untrained, with_core
from entool.core.registry import EVERY_TASK, KINDS, Change, Fitted, Kind
from entool.core.views import RAW_SAMPLES, spans_of
from entool.learners.compose.recording_steps import VIEW_STEPS
from entool.learners.compose.steps import STEPS, check_steps, follow_snv_and_pca
from entool.learners.inner_validation import held_out_path
from entool.learners.linear.eigen_ridge import size_refusal
from entool.runtime.checks import check_flag

__all__ = ["pipeline"]


class PipelineState(TypedDict):
    steps: Sequence[Fields]  # what each has learned, with its name under "step"
    model: Model


def pipeline(steps: Any, model: Model, calibrate: bool = True) -> Model:
    """Preprocessing steps, then a model. As one Model, its steps are learned anew in every fold, without data leakage.

    To judge it, put the pipeline inside `crosstrain` or `crossvalidate`. The cross-validation that its own `model` does
    comes after the steps, so after `select_inputs` those errors would be optimistic, and the pipeline does not pass
    them on.

    Parameters
    ----------
    steps : list of steps, or one
        Of `select_inputs`, `pca`, `snv`, `ranks` and `take_columns`, in the order in which they apply. For
        `recordings`, any of `convolutions`, `interval_quantiles`, `signal_features` and `raw_samples` come first, and
        `covariate_share` right after those.
    model : Model
        What learns from the result. Of any kind, ensembles and pipelines included, but without trained members.
    calibrate : bool, default True
        After `select_inputs` a classifier is overconfident. True calibrates its probabilities on the out-of-fold
        predictions of three more fits.

    Returns
    -------
    Model
        Untrained. Once trained on a table with a step that drops features, ``info["columns"]`` lists those kept.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 500))
    >>> model = et.train(et.pipeline([et.select_inputs(1)], et.ridge()), X, 3 * X[:, 7])
    >>> np.allclose(et.predict(model, X), 3 * X[:, 7])
    True
    """
    if any(part.trained for part in models_in(check_model(model).params)):
        raise ValueError("The steps change the inputs, so a pipeline cannot hold trained members. Pass untrained ones.")
    if inner := next(_steps_for_recordings(model), None):
        raise ValueError(f"{inner} needs the recordings as they are. Make it a first step of the outer pipeline.")
    return Model(
        "pipeline",
        {"steps": check_steps(steps), "model": untrained(model), "calibrate": check_flag("calibrate", calibrate)},
    )


def _steps_for_recordings(model: Model) -> Iterator[str]:
    """Their names, in this model and those inside it."""
    if model.kind == "pipeline":
        yield from (step["step"] for step in model.params["steps"] if step["step"] in (*VIEW_STEPS, "covariate_share"))
    for inner in models_in(model.params):
        yield from _steps_for_recordings(inner)


def views(params: Fields) -> list[Fields]:
    """The core has applied these steps."""
    return [step for step in params["steps"] if step["step"] in VIEW_STEPS]


def _steps_on_columns(params: Fields) -> list[Fields]:
    return [step for step in params["steps"] if step["step"] not in VIEW_STEPS]


def fit(params: Fields, data: Data, context: Context) -> Fitted[PipelineState]:
    state, inner = _fit_in_turn(params, data, context)
    info = _kept_columns(state["steps"], data) if data.recorded is None else {}
    if not any(STEPS[step["step"]].sees_y for step in _steps_on_columns(params)):
        info |= {key: inner.info[key] for key in ["curve"] if key in inner.info}
        return Fitted(state, info, inner.record.held_out, inner.record.partitions, CoreState(floor=floor_of(inner)))
    if not (data.task.calibrated and params["calibrate"]):
        return Fitted(state, info, core=CoreState(floor=floor_of(inner)))

    def outputs(training: np.ndarray, test: np.ndarray) -> np.ndarray:
        return evaluate(_fit_in_turn(params, data.take(training), context.child(1, int(test[0])))[0], data.X[test])

    splits = data.splits(CALIBRATION_SPLITS, context.child(0).rng)
    held_out = held_out_path(splits, (len(data), data.n_outputs), outputs)
    link = data.task.fit_recalibration(held_out, data.y, data.weights)
    if link is None:
        return Fitted(state, info)
    return Fitted(state, info, data.task.linked(link, held_out), core=CoreState(link=link))


def _fit_in_turn(params: Fields, data: Data, context: Context) -> tuple[PipelineState, Model]:
    steps = []
    for step in _steps_on_columns(params):
        about = STEPS[step["step"]]
        steps.append({"step": step["step"], **about.learn(step, data)})
        origin = None if about.selects or about.mixes else data.origin
        data = replace(data.with_inputs(_applied(steps[-1], data.X)), origin=origin)
    model = fit_model(params["model"], replace(data, origin=None), context)
    if data.recorded is not None and model.core.encoding is None:  # no blank reaches it, and looking for one is dear
        model = with_core(model, fill=None)
    return {"steps": steps, "model": as_member(model)}, model


def _kept_columns(steps: Sequence[Fields], data: Data) -> dict[str, Any]:
    """{"columns": those of X that reach the model}, if a step dropped some and none mixed them before."""
    columns = None
    for step in steps:
        if STEPS[step["step"]].mixes:
            break
        if STEPS[step["step"]].selects:
            columns = (np.arange(data.X.shape[1]) if columns is None else columns)[step["columns"]]
    if columns is not None and data.origin is not None:
        kept = list(dict.fromkeys(data.origin.columns[columns].tolist()))
        columns = np.concatenate([np.flatnonzero(data.origin.schema.column_of_position == at) for at in kept])
    return {} if columns is None else {"columns": columns}


def blanks(params: Fields) -> Blanks:
    """snv reads a row as one spectrum, of which a mark for a blank is no part."""
    return "filled" if any(step["step"] == "snv" for step in _steps_on_columns(params)) else "marked"


def evaluate(state: PipelineState, X: np.ndarray) -> np.ndarray:
    for step in state["steps"]:
        X = _applied(step, X)
    return evaluate_model(state["model"], X)


def changed(state: PipelineState, X: np.ndarray, changes: Iterable[Change]) -> Iterator[np.ndarray]:
    waiting = list(state["steps"])
    while waiting:
        learned = waiting.pop(0)
        Z = _applied(learned, X)
        if learned["step"] == "snv" and waiting and waiting[0]["step"] == "pca":
            changes = follow_snv_and_pca(waiting[0], X, changes)
            Z = _applied(waiting.pop(0), Z)
        else:
            changes = map(partial(STEPS[learned["step"]].follow, learned, X, Z), changes)
        X = Z
    return changed_outputs(state["model"], X, changes)


def _applied(learned: Fields, X: np.ndarray) -> np.ndarray:
    return STEPS[learned["step"]].apply(learned, X)


def coefficients(state: PipelineState, n_columns: int) -> np.ndarray | None:
    """From the columns that the steps give, back to those that they take."""
    widths = [n_columns]
    for learned in state["steps"]:
        widths.append(_applied(learned, np.zeros((1, widths[-1]))).shape[1])
    table = coefficients_of(state["model"], widths.pop())
    for learned in reversed(state["steps"]):
        back = STEPS[learned["step"]].back
        if table is None or back is None:
            return None
        table = back(learned, table, widths.pop())
    return table


def _first_width(params: Fields, data: Data) -> int:
    """As users count columns."""
    spans = spans_of(data.schema, views(params) or [RAW_SAMPLES])[1:] if data.schema.recordings else ()
    return int(data.schema.of_covariates.positions.sum()) + sum(end - first for first, end in spans)


def inner_width(params: Fields, data: Data) -> int:
    width = _first_width(params, data)
    for step in _steps_on_columns(params):
        width = STEPS[step["step"]].width(step, width)
    return width


def refusal(params: Fields, data: Data) -> str | None:
    if not data.schema.recordings and (name := next(_steps_for_recordings(Model("pipeline", params)), None)):
        return f"{name} is a step for recordings, and X is a table. If its rows are signals, pass recordings(X)."
    if data.schema.n_inputs == 1 and any(step["step"] == "covariate_share" for step in params["steps"]):
        return "covariate_share needs covariates. Give recordings(..., covariates=), or leave the step out."
    width = _first_width(params, data)
    for step in _steps_on_columns(params):
        if step["step"] == "take_columns" and max(step["columns"]) >= width:
            return f"take_columns asks for column {max(step['columns'])}, and there are only {width}, counted from 0."
        if step["step"] == "snv" and width < 2:
            return "snv needs spectra of at least 2 inputs, and has 1. Leave it out, or put it before the other steps."
        if step["step"] == "pca" and (reason := size_refusal("pca", len(data), min(width, data.X.shape[1]))):
            return reason
        width = STEPS[step["step"]].width(step, width)
    return None


KINDS["pipeline"] = Kind(
    pipeline,
    fit,
    evaluate,
    PipelineState,
    tasks=EVERY_TASK,
    eps=True,
    blanks=blanks,
    views=views,
    inner_width=inner_width,
    refusal=refusal,
    coefficients=coefficients,
    changed=changed,
)
