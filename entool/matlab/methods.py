"""The methods of the original's ensembles."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.core import stripping as stored
from entool.core.model import Model, check_models, check_trained
from entool.legacy.rotating_cv import out_of_train_outputs, permuted_outputs
from entool.legacy.scale_factors import range_factors
from entool.matlab.arguments import given, is_empty, results, sample_weights, samples, vector
from entool.matlab.chance import generator
from entool.matlab.fields import check_subspace
from entool.matlab.parts import assembled, parts_of
from entool.matlab.training import calc, inputs_for
from entool.runtime import pool
from entool.runtime.checks import check_count, check_number


def addmodel(e: Model, model: Any, weight: Any = 1, error: Any = None, subspace: Any = None) -> Model:
    """The ensemble with one more model, or with a list of them that share the weight, the error and the subspace.

    Examples
    --------
    >>> one, five = (ml.train(ml.baseline(), [0], [value]) for value in (1, 5))
    >>> ml.calc(ml.addmodel(ml.addmodel(ml.ensemble(), one, 3), five, 1), [0])
    array([2.])
    """
    parts, models = parts_of(e), check_models(model, "model")
    weight, error = check_number("weight", given(weight, 1)), vector("error", given(error, np.nan), 1, nan=True)
    parts["models"] += models
    parts["weights"] = np.r_[parts["weights"], np.full(len(models), weight)]
    parts["errors"] = np.r_[parts["errors"], np.repeat(error, len(models))]
    parts["subspaces"] += [check_subspace(subspace)] * len(models)
    parts["quadratic"] += [e.kind == "quadratic_basis"] * len(models)
    return assembled(e, parts)


def compute_scalefactors(e: Model, X: Any, y: Any) -> Model:
    """The ensemble with the factors that take X and y to [-1, 1]. Its members are to work in those units.

    Examples
    --------
    >>> ml.get(ml.compute_scalefactors(ml.ensemble(), [1, 2], [10, 30]), "bscalefac")
    array([20., 10.])
    """
    y = vector("y", y)
    factors = {"uscalefacs": range_factors(samples(X, len(y))), "bscalefac": range_factors(y[:, None])}
    return assembled(e, parts_of(e) | factors)


def normweights(e: Model) -> Model:
    """The ensemble with weights that sum to 1.

    Examples
    --------
    >>> e = ml.addmodel(ml.ensemble(), [ml.train(ml.baseline(), [0], [1])] * 4)
    >>> ml.get(ml.normweights(e), "weights")
    array([0.25, 0.25, 0.25, 0.25])
    """
    parts = parts_of(e)
    if len(parts["weights"]) and not parts["weights"].sum():
        raise ValueError("The weights sum to 0, so no factor makes their sum 1.")
    return assembled(e, parts | {"weights": parts["weights"] / parts["weights"].sum()})


def _training_inputs(m: Model, X: Any) -> np.ndarray:
    check_trained(m)
    if "sampleclasses" not in m.info:
        raise TypeError(f"This needs a trained cvensemble, not a {m.kind}. For others, see entool.out_of_train.")
    if is_empty(X):
        record = m.record.rows
        if record is None:
            raise ValueError("This cvensemble was stripped of its training data. Pass the training X.")
        if len(record.X) < len(record.y):
            raise ValueError("This cvensemble keeps only a sample of its training data. Pass the training X.")
        return record.X
    X, n_rows = inputs_for(m, X), len(m.info["sampleclasses"])
    if len(X) != n_rows:
        raise ValueError(f"X has {len(X)} rows. Pass the {n_rows} that the ensemble was trained on, in their order.")
    return X


def outoftraincalc(m: Model, X: Any = None, *, nargout: int = 1) -> Any:
    """For each training row of a `cvensemble`, the mean of the members that did not train on it.

    Returns
    -------
    z : (N,) array
    flag : (N,) array
        0 where every member trained on the row. There z is the mean of all.
    Z : (N, members) array

    Examples
    --------
    >>> m = ml.train(ml.cvensemble(), np.arange(20), np.arange(20))
    >>> z, flag = ml.outoftraincalc(m, nargout=2)
    >>> int(flag.sum())
    20
    """
    z, Z = out_of_train_outputs(m, _training_inputs(m, X))
    return results(nargout, z, m.info["sampleclasses"].any(axis=1).astype(int), Z)


def variable_importance(m: Model, repeats: int = 1, X: Any = None, y: Any = None, *, nargout: int = 1) -> Any:
    """The outputs of `outoftraincalc`, and the same with each input permuted. After `strip`, pass X and y.

    Returns
    -------
    z0 : (N,) array
    Zperm : (N, D) array
        The squared error of a column is the mean of its repeats' squared errors.
    flag : (N,) array

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(80, 2))
    >>> y = np.tanh(X[:, 1])
    >>> z0, Zperm = ml.variable_importance(ml.train(ml.cvensemble(), X, y), 3, nargout=2)
    >>> ml.epsinloss(y, Zperm[:, 1]) > 5 * ml.epsinloss(y, Zperm[:, 0])
    True
    """
    repeats, inputs = check_count("repeats", given(repeats, 1), 1, 10_000), _training_inputs(m, X)
    z0, flag = outoftraincalc(m, inputs, nargout=2)
    if is_empty(y) and m.record.rows is not None:
        y = m.record.rows.y
    if is_empty(y) and repeats > 1:
        raise ValueError("Averaging the errors of several repeats needs y, which strip removed. Pass the training y.")
    targets = z0 if is_empty(y) else vector("y", y, len(z0))
    return results(nargout, z0, pool.run(lambda: permuted_outputs(m, inputs, targets, repeats, generator())), flag)


def strip(m: Model) -> Model:
    """The model without its stored X and y. See `entool.strip`.

    Examples
    --------
    >>> et.stored_rows(ml.strip(ml.train(ml.ridge(), [1, 2, 3], [3, 5, 7])))
    0
    """
    return stored.strip(m)


def evalmulti(*arguments: Any) -> np.ndarray:
    """``evalmulti(models, X[, w])``: the mean of a list of models.

    With several lists before X, or a list of lists, the outputs of each are the inputs of the one before it.

    Examples
    --------
    >>> ml.evalmulti([ml.train(ml.baseline(), [0], [value]) for value in (1, 5)], [0], [3, 1])
    array([2.])
    """
    lists: list[Any] = []
    rest = list(arguments)
    while rest and (depth := _depth_of_models(rest[0])):
        lists += rest.pop(0) if depth > 2 else [rest.pop(0)]
    if not lists or len(rest) not in (1, 2):
        raise TypeError("Call evalmulti(models, X) or evalmulti(models, X, w), with a list of trained models.")
    X = rest[0]
    for models in reversed(lists):
        X = np.column_stack([calc(model, X) for model in check_models(models)])
    return np.average(X, axis=1, weights=sample_weights(rest[1] if rest[1:] else None, X.shape[1]))


def _depth_of_models(value: Any) -> int:
    """1 for a Model, 2 for a list of them, and so on. 0 for anything else."""
    if isinstance(value, list | tuple) and value:
        depth = _depth_of_models(value[0])
        return depth and depth + 1
    return int(isinstance(value, Model))
