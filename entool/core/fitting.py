"""Fitting below the gate. Ensembles call it for their members.

Around a kind's own fit it adds what every kind needs: encoding the inputs, one copy for each output, and the
reduction of a task to a regression with a link.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.encoding import learn_encoding
from entool.core.evaluation import kind_outputs
from entool.core.model import CoreState, Fields, Model, Spans
from entool.core.record import Record
from entool.core.registry import Fitted, Kind, kind_of
from entool.core.schema import Schema
from entool.core.views import spans_of
from entool.core.wanted_views import views_read_by
from entool.numerics.disclosure import exposed_rows
from entool.runtime import pool
from entool.runtime.deadlines import checkpoint

CALIBRATION_SPLITS = 3


def fit_model(model: Model, data: Data, context: Context) -> Model:
    """Train afresh."""
    checkpoint()
    spans = _spans_read_by(model, data)
    return _fit(model, data if spans is None else data.within(spans), data.schema, spans, context)


def fit_on_rows(model: Model, data: Data, rows: np.ndarray, weights: np.ndarray | None, context: Context) -> Model:
    """The same for `data.take(rows, weights)`, without a copy of the views that the model does not read."""
    checkpoint()
    spans = _spans_read_by(model, data)
    return _fit(model, data.take(rows, weights, spans), data.schema, spans, context)


def _spans_read_by(model: Model, data: Data) -> Spans | None:
    steps = views_read_by(model) if data.schema.recordings else None
    return None if steps is None else spans_of(data.schema, steps)


def _fit(model: Model, data: Data, schema: Schema, spans: Spans | None, context: Context) -> Model:
    kind = kind_of(model)
    prepared, seen = learn_encoding(kind.treats_blanks(model.params), data, context)
    own = seen.for_tasks(kind.own_tasks(model.params))
    if own is None:
        fitted = _fit_as_regression(kind, model.params, seen, context)
    else:
        fitted = _fit_outputs(kind, model.params, own, context)
    info = {**fitted.info, "rows": len(data)}
    if data.groups is not None and not data.grouped:
        info["inner_splits"] = "by rows, as there is a single group"
    if fitted.partitions is not None and fitted.core.combination is not None:
        of_members = fitted.partitions.training[:, info.get("member_partition", slice(None))]
        if exposed := exposed_rows(of_members, data.groups if data.grouped else None, _with_own_means(data)):
            info["exposed_rows"] = exposed
    record = Record(held_out=fitted.held_out, partitions=fitted.partitions)
    core = fitted.core._replace(fill=prepared.fill, encoding=prepared.encoding, spans=spans)
    return Model(model.kind, model.params, fitted.state, schema, info, core, record)


def _with_own_means(data: Data) -> np.ndarray:
    """Masks of the rows that have each input that some lack, and of each class."""
    known = ~np.isnan(data.X)
    strata = (
        np.zeros((len(data), 0), dtype=bool) if data.strata is None else data.strata[:, None] == np.unique(data.strata)
    )
    return np.hstack([known[:, ~known.all(axis=0)], strata])


def _fit_outputs(kind: Kind[Any], params: Fields, data: Data, context: Context) -> Fitted[Any]:
    apart = kind.outputs == "each" or (kind.outputs == "each quantity" and not data.alike)
    if not (apart and data.regress and data.n_outputs > 1):
        fitted = kind.fit(params, data, context)
        return replace(fitted, state=kind.packed(fitted.state)) if kind.pack else fitted

    def fit_one(at: int) -> Fitted[Any]:
        own = replace(context.child(at), held_out=context.held_out)
        return _fit_outputs(kind, params, data.regressing_on(data.y[:, [at]]), own)

    fits = pool.parallel_map(fit_one, range(data.n_outputs))
    held_out = [one.held_out for one in fits if one.held_out is not None]
    return Fitted(
        {},
        {"each": [one.info for one in fits]},
        np.hstack(held_out) if len(held_out) == len(fits) else None,
        core=CoreState(copies=tuple(one.state for one in fits)),
    )


def _fit_as_regression(kind: Kind[Any], params: Fields, data: Data, context: Context) -> Fitted[Any]:
    """The link to the task's outputs is learned from the regression's outputs for rows that it did not see."""
    task, regression = data.task, data.as_regression(kind.several_targets)
    fitted = _fit_outputs(kind, params, regression, replace(context, held_out=True))
    scores = fitted.held_out
    if scores is None:
        scores = np.full(regression.y.shape, np.nan)
        for at, (training, test) in enumerate(data.splits(CALIBRATION_SPLITS, context.child(0, 0).rng)):
            inner = _fit_outputs(kind, params, regression.take(training), context.child(1, at))
            scores[test] = kind_outputs(kind, inner.state, inner.core, data.X[test])
    link = task.fit_link(scores, data.y, data.weights)
    return replace(fitted, held_out=task.linked(link, scores), core=fitted.core._replace(link=link))
