"""Counting the training rows that a model holds, and removing those that prediction does not need."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from entool.core.model import Model, check_trained, models_in
from entool.core.registry import kind_of

__all__ = ["stored_rows", "strip"]

# The keys of `info` under which there is an entry for each training row.
ROW_RECORDS = frozenset({"training_rows", "held_out", "test", "training"})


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
    state, count = check_trained(model)[0], kind_of(model).stored_rows
    held = sum(map(stored_rows, models_in(state)))
    if count:
        held += sum(map(count, state.get("each", [state])))
    if "training_rows" in model.info:
        held += len(model.info["training_rows"]["y"])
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
    return _stripped(model, frozenset())


def _stripped(value: Any, unwanted: frozenset[str]) -> Any:
    if isinstance(value, Model):
        params, state = (_stripped(part, frozenset()) for part in (value.params, value.state))
        return replace(value, params=params, state=state, info=_stripped(value.info, ROW_RECORDS))
    if isinstance(value, Mapping):
        return {key: _stripped(item, unwanted) for key, item in value.items() if key not in unwanted}
    if type(value) is tuple:
        return tuple(_stripped(item, unwanted) for item in value)
    return value


def needs_rows(model: Model) -> bool:
    """Whether this untrained model, or one inside it, needs training rows to predict."""
    return kind_of(model).stored_rows is not None or any(map(needs_rows, models_in(model.params)))
