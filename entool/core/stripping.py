"""Counting the training rows that a model holds, and removing those that prediction does not need."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from entool.core.doubts import doubts_about
from entool.core.evaluation import model_task
from entool.core.frozen import RECORDS
from entool.core.judged import judged_in
from entool.core.measurements import summary_of
from entool.core.model import Model, check_trained, models_in, own_info, states_of, trained_parts, with_record
from entool.core.record import Record
from entool.core.registry import kind_of
from entool.runtime import pool
from entool.runtime.warnings import warn

__all__ = ["stored_rows", "strip"]


def stored_rows(model: Model) -> int:
    """How many training rows can be read back from a model, at most. Check it before you share a model.

    Parameters
    ----------
    model : Model
        A trained model.

    Returns
    -------
    int
        The rows that kinds such as `knn`, `rbf` and `svm` predict from; those that can be worked out from members whose
        training sets differ by a row or two; and those that `train` records so that the model can be validated later.
        `strip` removes the last.

    Examples
    --------
    >>> et.stored_rows(et.train(et.baseline(), [1, 2, 3], [1.5, 2.5, 4.0]))
    3
    """
    states, count = states_of(model), kind_of(model).stored_rows
    held = sum(map(stored_rows, trained_parts(model))) + (sum(map(count, states)) if count else 0)
    held += model.info.get("exposed_rows", 0) if kind_of(model).built_in else 0
    if model.record.rows is not None:
        held += len(model.record.rows.y)
    return min(held, model.info.get("rows", held)) + (len(model.record.site.rows.y) if model.record.site else 0)


def strip(model: Model) -> Model:
    """The model without its record of the training rows, for sharing. It predicts as before.

    Error estimates, prediction intervals and `novelty` need that record, so compute them first. `knn`, `rbf` and `svm`
    keep the rows that they predict from: see `stored_rows`, and ``keep_rows`` of `crosstrain`. This is no formal
    privacy guarantee, because every fitted model says something about its data.

    Parameters
    ----------
    model : Model
        A trained model.

    Returns
    -------
    Model
        A copy. The original keeps its record.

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


def as_asked(trained: Model, n_jobs: int | None = None) -> Model:
    """Stripped but for a summary of its estimate, if it or a model inside it was given keep_rows=False."""
    if not forgoes_rows(trained):
        return trained
    stripped = strip(trained)
    # A forecaster's own rows are the last values, which it starts from.
    if stripped.info.get("exposed_rows") or any(map(stored_rows, trained_parts(stripped))):
        warn(f"keep_rows=False holds for one part of this {trained.kind}, but {_why_rows_stay(stripped)}")
        return trained
    kept, held_out, partitions = trained.record[:3]
    if kept is None or held_out is None or trained.record.tuned:
        return stripped
    judged = judged_in(trained, kept, held_out, partitions)
    doubts = doubts_about(trained, judged)
    summary = pool.run(lambda: summary_of(model_task(trained), judged, None, doubts), n_jobs=n_jobs)
    return with_record(stripped, Record(summary=summary))


def _why_rows_stay(model: Model) -> str:
    while keeping := [part for part in trained_parts(model) if stored_rows(part)]:
        model = keeping[0]
    if count := model.info.get("exposed_rows"):
        return (
            f"the members of its {model.kind} train on sets so alike that up to {count:,} rows can be worked out from "
            "them. Use fewer partitions or members, or crosstraining alone, if the model is to be shared."
        )
    return (
        f"its {model.kind} needs training rows to predict, so the model stores them. "
        "Leave that part out if the model is to be shared."
    )


def forgoes_rows(model: Model) -> bool:
    own = model.params.get("keep_rows") is False and kind_of(model).built_in
    return own or any(map(forgoes_rows, models_in(model.params)))
