"""train and calc, in the original's argument order."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from entool.core import prediction
from entool.core import training as native
from entool.core.encoding import encoded
from entool.core.gate.admission import admit
from entool.core.model import Model, check_model, check_trained
from entool.core.record import Record
from entool.core.registry import kind_of
from entool.core.tasks.task import task_of
from entool.legacy import vicinal
from entool.legacy.dead_zone import DEAD_ZONE_LOSSES
from entool.legacy.population import with_mean_weight
from entool.matlab.arguments import given, is_empty, matrix, results, rows_of_width, sample_weights, samples, vector
from entool.matlab.chance import generator
from entool.matlab.classes import notes, with_notes, with_trainparams
from entool.matlab.parts import assembled, is_ensemble, parts_of
from entool.runtime import pool
from entool.runtime.checks import check_number


def train(
    m: Model,
    X: Any,
    y: Any,
    sampleclass: Any = None,
    trainparams: Any = None,
    eps: Any = None,
    w: Any = None,
    *,
    nargout: int = 1,
) -> Any:
    """Train a model afresh. It always regresses, on one output.

    Parameters
    ----------
    m : Model
    X, y : (N, D) matrix and N values
    sampleclass : N numbers or []
        Rows with a non-zero one take no part.
    trainparams : from ``get(m, "trainparams")``, a dict, or []
    eps : float or []
        The half width of the dead zone, in the units of y. By default the model's own, which starts as 0.
    w : N weights or []

    Returns
    -------
    m : Model
    trainerr : float
        The mean of w times the loss on the training rows. For `perceptron3`, one value for each epoch.

    Examples
    --------
    >>> m, trainerr = ml.train(ml.baseline(), [1, 2, 3], [1, 3, 50], [0, 0, 1], [], 0.5, nargout=2)
    >>> round(trainerr, 6)
    0.25
    """
    results(nargout, None, None)
    model = with_trainparams(check_model(m, "m"), trainparams)
    if model.kind == "ensemble" and not model.params["models"]:
        raise ValueError("This ensemble is empty. Give it members with addmodel, or use crosstrainensemble().")
    y = vector("y (the original has one output; entool.train takes several)", y, nan=True)
    X, weights = samples(X, len(y)), sample_weights(w, len(y))
    classes = np.zeros(len(y)) if is_empty(sampleclass) else vector("sampleclass", sampleclass, len(y))
    eps = check_number("eps", given(eps, notes(model).get("eps", 0.0)), 0)
    training = classes == 0
    used = training & (weights > 0)
    held_back, seed = (~training).astype(int), int(generator().integers(2**63))
    weighted = with_mean_weight(model, weights[used].mean() if used.any() else 1.0)
    trained = native.train(weighted, X, y, held_back, None, eps, weights, task="regression", seed=seed)
    if trained.kind == "rotating_cv":
        rows = native.rows_to_keep(admit(X, y, held_back, 0, weights, task="regression"), every_row=True)
        trained = replace(trained, record=trained.record._replace(rows=rows))
    own = {key: value for key, value in notes(model).items() if key in ("class", "idle")}
    trained = with_notes(trained, **own, eps=eps)
    if is_ensemble(model):
        trained = _with_own_combination(trained, parts_of(model))
    elif trained.record.held_out is not None and not used[training].all():  # no fit saw a row of weight 0
        held_out = calc(trained, X[training])
        held_out[used[training]] = trained.record.held_out[:, 0]
        trained = replace(trained, record=trained.record._replace(left_out=held_out))
    if nargout == 1:
        return trained
    if "training_error" in trained.info:
        return trained, trained.info["training_error"].copy()
    loss = trained.params.get("loss") if trained.params.get("loss") in DEAD_ZONE_LOSSES else "squared"
    losses = DEAD_ZONE_LOSSES[str(loss)](eps).value(y[used], calc(trained, X[used]))
    return trained, float(weights[used] @ losses / training.sum())


def _with_own_combination(trained: Model, before: dict[str, Any]) -> Model:
    own = {name: before[name] for name in ("summing", "robust", "optional")}
    return (
        assembled(trained, parts_of(trained) | own)
        if own["summing"] or own["robust"] or not is_empty(own["optional"])
        else trained
    )


def inputs_for(m: Model, X: Any) -> np.ndarray:
    width = check_trained(m)[1].n_inputs
    if notes(m).get("open_width") and np.ndim(X) == 2 and np.shape(X)[1] > width:
        X = matrix("X", X, nan=True)[:, :width]
    return rows_of_width("X", X, width, nan=True)


def calc(m: Model, X: Any = None, *, nargout: int = 1) -> Any:
    """The outputs for the rows of X. With X = [], outputs for the training rows from fits that left them out.

    Returns
    -------
    z : (N,) array
    Z : (N, members) array

    Examples
    --------
    >>> m = ml.train(ml.ridge(0), [1, 2, 3], [3, 5, 7])
    >>> ml.calc(m, [10]).round(6), ml.calc(m, []).round(6)
    (array([21.]), array([3., 5., 7.]))
    """
    results(nargout, None, None)
    schema = check_trained(m)[1]
    if not task_of(schema).quantities or schema.n_outputs > 1:
        raise ValueError("calc is for one real output. Use entool.predict for classes or several outputs.")
    if is_empty(X):
        return results(nargout, left_out_outputs(m))
    X = inputs_for(m, X)
    z = prediction.predict(m, X).ravel()
    return z if nargout == 1 else (z, prediction.predict_members(m, X).reshape(len(X), -1))


def left_out_outputs(m: Model) -> np.ndarray:
    state = check_trained(m)[0]
    held_out = m.record.held_out if m.record.left_out is None else m.record.left_out
    if held_out is None and m.kind == "vicinal":
        held_out = pool.run(lambda: vicinal.leave_one_out(state))
    if held_out is None:
        raise ValueError(
            f"calc(m, []) needs outputs from fits that left a row out, and this {m.kind} has none. "
            "Pass X, or use entool.crossvalidate."
        )
    return held_out.flatten()


def revised(m: Model, **changes: Any) -> Model:
    """With changes to its state, and without the records that they make untrue."""
    state = kind_of(m).packed({**check_trained(m)[0], **changes})
    return replace(m, state=state, info={"matlab": notes(m)}, record=Record())


def extend(m: Model, X: Any, y: Any) -> Model:
    """A trained `vicinal2` with other stored samples, and the same metric and k.

    Examples
    --------
    >>> m = ml.train(ml.vicinal2(1, "eucl", 0), [1, 2, 3, 4], [10, 20, 30, 40])
    >>> ml.calc(ml.extend(m, [1, 2, 9], [10, 20, 90]), [8])
    array([90.])
    """
    state = check_trained(m)[0]
    if m.kind != "vicinal":
        raise TypeError(f"extend is for vicinal2, not for a {m.kind}. Train it anew on all samples.")
    y = vector("y", y)
    X = inputs_for(m, samples(X, len(y)))
    dataset = (encoded(m.core, X) - state["center"]) * state["metric"]
    return revised(m, **pool.run(lambda: vicinal.stored(dataset, y, state["norm"])))
