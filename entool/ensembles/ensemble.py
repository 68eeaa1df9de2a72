"""A fixed combination of models."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.evaluation import combine_outputs
from entool.core.fitting import fit_model
from entool.core.model import Fields, Model, check_models, check_trained
from entool.core.record import Record, TrainingRows
from entool.core.registry import KINDS, Fitted, NoState
from entool.core.schema import Schema
from entool.core.tasks.task import task_of
from entool.ensembles.combination import combined, ensemble_kind, untrained_models
from entool.runtime.checks import check_choice
from entool.runtime.cluster import cluster_map
from entool.runtime.masks import unmasked

__all__ = ["ensemble"]

MAY_DIFFER = ("output_shape", "output_names", "with_blanks", "bounds", "never_negative")  # between members' schemas
NO_SUM = "A sum of probabilities is no probability. Use combine='mean' or 'median'."


def ensemble(models: Model | Sequence[Model], weights: Any = None, combine: str = "mean") -> Model:
    """Combine models with fixed weights, by their mean (soft voting), median or sum.

    To have the weights learned from the data, use `crosstrain`.

    Parameters
    ----------
    models : Model or list of Models
        Trained ones, which must agree in their features, task and classes, give an ensemble that is ready to predict.
        Untrained ones train together, each on all rows and on y itself. (`boosting` trains on residuals.)
    weights : list of numbers, optional
        One for each model; by default equal. For a mean or a median only their ratios matter. A model with weight 0 is
        left out.
    combine : {"mean", "median", "sum"}, default "mean"
        How the predictions are combined. The median resists a member that errs grossly; that of class probabilities is
        scaled to sum to 1. A sum is for quantities, not for probabilities.

    Returns
    -------
    Model
        Trained if `models` are, and otherwise ready for `train`.

    Examples
    --------
    >>> low, high = (et.train(et.baseline(), [1, 2], [value, value]) for value in (10.5, 20.5))
    >>> et.predict(et.ensemble([low, high], weights=[3, 1]), [1])
    array([13.])
    """
    models = check_models(models)
    check_choice("combine", combine, ("mean", "median", "sum"))
    shares = None if weights is None else _check_weights(weights, len(models), combine)
    params = {"models": untrained_models(models), "weights": shares, "combine": combine}
    if not any(model.trained for model in models):
        return Model("ensemble", params)
    if not all(model.trained for model in models):
        at = [model.trained for model in models].index(False)
        raise ValueError(f"Model {at} ({models[at].kind}) is not trained, but others are. Train all of them, or none.")
    schema = _common_schema([check_trained(model)[1] for model in models])
    if combine == "sum" and not task_of(schema).quantities:
        raise ValueError(NO_SUM)
    counted = _counted(params)
    members = [replace(models[at], schema=schema) for at in counted]
    joined, rows = _joined(params, members), members[0].record.rows
    if rows is None or not all(_same_rows(rows, member.record.rows) for member in members):
        return Model("ensemble", params, {}, schema, core=joined.core)
    record = Record(rows, joined.held_out, tuned=task_of(schema).tuned_alone and joined.held_out is not None)
    return Model("ensemble", params, {}, schema, {"rows": members[0].info["rows"]}, joined.core, record)


def _check_weights(weights: Any, n_models: int, combine: str) -> tuple[float, ...]:
    values = np.ravel(unmasked(weights))
    if values.dtype.kind not in "iuf":
        raise TypeError(f"weights must be numbers, one for each model, not {weights!r}.")
    if len(values) != n_models:
        raise ValueError(f"There are {len(values)} weights for {n_models} models. Give one for each model.")
    if not np.isfinite(np.abs(values).sum()) or not values.any():
        raise ValueError("weights must be finite, and not all 0.")
    if combine != "sum" and values.min() < 0:
        raise ValueError(f"The weights of a {combine} cannot be negative, and that of model {values.argmin()} is.")
    return tuple(values.astype(float).tolist())


def _common_schema(schemas: Sequence[Schema]) -> Schema:
    """That of the first model that knows its inputs' names. The others must encode X and y as it does."""
    leader = next((at for at, schema in enumerate(schemas) if schema.names), 0)
    common = schemas[leader]
    compared = [field.name for field in fields(Schema) if field.name not in MAY_DIFFER]
    for at, schema in enumerate(schemas):
        for name in compared:
            ours, theirs = _plain(getattr(common, name)), _plain(getattr(schema, name))
            if ours != theirs and name == "task_state" and common.task == schema.task:
                raise ValueError(
                    f"Models {leader} and {at} were trained on different y, and so differ in what their outputs are, "
                    "such as the times of their curves. Train them on the same y, or average their predictions."
                )
            if ours != theirs and name == "recordings":
                raise ValueError(
                    f"Models {leader} and {at} see recordings in different ways, since their steps or their training "
                    "rows differ. Train them together, as train(ensemble([...]), X, y), or average their predictions."
                )
            if ours != theirs and not (name == "names" and theirs is None):
                about = {"n_inputs": "number of inputs", "n_outputs": "number of outputs", "names": "input names"}
                about |= {"in_order": "ordered categories", "numbered": "inputs with many categories"}
                raise ValueError(
                    f"Models {leader} and {at} differ in their {about.get(name, name)}: {ours!r:.200} and "
                    f"{theirs!r:.200}. Train them on the same columns, with the same task and classes."
                )
    known = np.array([schema.bounds for schema in schemas if schema.bounds is not None])
    bounds = np.array([known[:, 0].min(axis=0), known[:, 1].max(axis=0)]) if len(known) else None
    with_blanks = tuple(sorted({at for schema in schemas for at in schema.with_blanks}))
    signs = [schema.never_negative for schema in schemas if schema.never_negative is not None]
    never_negative = np.all(signs, axis=0) if signs else None
    return replace(common, bounds=bounds, never_negative=never_negative, with_blanks=with_blanks)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    return value.tolist() if isinstance(value, np.ndarray) else value


def _same_rows(first: TrainingRows, second: TrainingRows | None) -> bool:
    if second is None:
        return False
    pairs = zip(first._fields, first, second, strict=True)
    return all(
        np.array_equal(np.asarray(ours), np.asarray(theirs), equal_nan=name in ("X", "signals") and ours is not None)
        for name, ours, theirs in pairs
    )


def _counted(params: Fields) -> np.ndarray:
    """The numbers of the models whose weight is not 0."""
    return np.arange(len(params["models"])) if params["weights"] is None else np.flatnonzero(params["weights"])


def _joined(params: Fields, members: Sequence[Model]) -> Fitted[NoState]:
    weights = None if params["weights"] is None else np.take(params["weights"], _counted(params))
    core = combined(members, weights, params["combine"])
    held_out = [member.record.held_out for member in members if member.record.held_out is not None]
    if core.combination is None or len(held_out) < len(members) or len({outputs.shape for outputs in held_out}) > 1:
        return Fitted({}, core=core)
    return Fitted({}, held_out=combine_outputs(core.combination, held_out), core=core)


def _fit_member(data: Data, job: tuple[Model, Context]) -> Model:
    return fit_model(job[0], data, job[1])


def fit(params: Fields, data: Data, context: Context) -> Fitted[NoState]:
    jobs = [(params["models"][at], context.child(at)) for at in _counted(params).tolist()]
    return _joined(params, cluster_map(_fit_member, data, jobs, "ensemble"))


def refusal(params: Fields, data: Data) -> str | None:
    return NO_SUM if params["combine"] == "sum" and not data.task.quantities else None


KINDS["ensemble"] = ensemble_kind(
    ensemble,
    fit,
    refusal=refusal,
    tables=lambda params, data: 10 + len(params["models"]) * (7 if params["combine"] == "median" else 1),
)
