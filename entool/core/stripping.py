"""Counting the training rows that a model holds, and removing those that prediction does not need."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from entool.core.frozen import RECORDS
from entool.core.model import Model, check_trained, models_in, own_info, states_of, trained_parts
from entool.core.registry import kind_of
from entool.runtime.warnings import warn

__all__ = ["stored_rows", "strip"]


def stored_rows(model: Model) -> int:
    """How many training rows can be read back from a model, at most.

    Parameters
    ----------
    model : Model
        A trained model.

    Returns
    -------
    int
        The rows that kinds such as `knn`, `rbf` and `svm` predict from, and those that `train` keeps so that the
        model can be judged later. `strip` removes the latter.

    Examples
    --------
    >>> et.stored_rows(et.train(et.baseline(), [1, 2, 3], [1.5, 2.5, 4.0]))
    3
    """
    states, count = states_of(model), kind_of(model).stored_rows
    held = sum(map(stored_rows, trained_parts(model))) + (sum(map(count, states)) if count else 0)
    if model.record.rows is not None:
        held += len(model.record.rows.y)
    return min(held, model.info.get("rows", held))


def strip(model: Model) -> Model:
    """The model without the records of single training rows that point prediction does not need.

    It predicts as before. Error estimates, intervals and `novelty` need those records, so compute them first.
    `knn`, `rbf` and `svm` keep the rows that they predict from: see `stored_rows`, and ``keep_rows`` of `crosstrain`.
    This is no formal privacy guarantee, because every fitted model says something about its data.

    Parameters
    ----------
    model : Model
        A trained model.

    Returns
    -------
    Model

    Examples
    --------
    >>> et.stored_rows(et.strip(et.train(et.baseline(), [1, 2, 3], [1.5, 2.5, 4.0])))
    0
    """
    check_trained(model)
    return _stripped(model)


def _stripped(value: Any) -> Any:
    if isinstance(value, Model):
        params, state, info, core = map(_stripped, (value.params, value.state, own_info(value), value.core))
        return Model(value.kind, params, state, value.schema, info, core)
    if isinstance(value, Mapping):
        return {key: _stripped(item) for key, item in value.items()}
    if type(value) in RECORDS:
        return type(value)(*map(_stripped, value))
    return tuple(map(_stripped, value)) if type(value) is tuple else value


def needs_rows(model: Model) -> bool:
    """Whether this untrained model, or one inside it, needs training rows to predict."""
    return kind_of(model).stored_rows is not None or any(map(needs_rows, models_in(model.params)))


def as_asked(trained: Model) -> Model:
    """Stripped, if it or a model inside it was given keep_rows=False."""
    if not _forgoes_rows(trained):
        return trained
    stripped = strip(trained)
    if keeping := [part for part in trained_parts(stripped) if stored_rows(part)]:
        warn(
            f"keep_rows=False holds for one part of this {trained.kind}, but its {keeping[0].kind} needs training rows "
            "to predict, so the model stores them. Leave that part out if the model is to be shared."
        )
        return trained
    return stripped


def _forgoes_rows(model: Model) -> bool:
    own = model.params.get("keep_rows") is False and kind_of(model).built_in
    return own or any(map(_forgoes_rows, models_in(model.params)))
