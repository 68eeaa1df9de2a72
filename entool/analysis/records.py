"""What a model remembers of its training rows, and the rows that a user gives to judge it by."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.core.data import Data
from entool.core.gate.admission import check_groups, check_weights, encode_targets
from entool.core.gate.new_rows import LazyRecordings, encoded_whole, open_rows
from entool.core.gate.tables import warn_if_misaligned
from entool.core.judged import order_of
from entool.core.model import Model, check_trained
from entool.core.record import TrainingRows
from entool.core.views import viewed


def training_rows(model: Model, purpose: str) -> TrainingRows:
    """The record that `train` keeps. `purpose` names the function that asks."""
    check_trained(model)
    if model.record.rows is None and model.kind == "forecaster":
        raise ValueError(
            f"{purpose} needs the record of the training rows, and this forecaster has none: it was stripped, or its "
            "series holds too few whole horizons. Judge it with backtest."
        )
    if model.record.rows is None:
        raise ValueError(
            f"{purpose} needs the record of the training rows, and this {model.kind} has none: it was stripped "
            "(strip, keep_rows=False), is a member of an ensemble, or joins models with different training rows. "
            "Train it with keep_rows=True and ask before strip, or judge it with crossvalidate(model, X, y)."
        )
    return model.record.rows


def rows_of_the_estimate(model: Model, purpose: str) -> TrainingRows:
    """Those of the site that the model was recalibrated for, or else the training rows."""
    return model.record.site.rows if model.record.site else training_rows(model, purpose)


def can_evaluate(model: Model, kept: TrainingRows) -> bool:
    """Whether `as_data` can give these rows. Long recordings are not kept."""
    return kept.signals is not None or not check_trained(model)[1].recordings


def as_data(model: Model, kept: TrainingRows) -> Data:
    """Those of the rows whose inputs are kept."""
    at, (ordered, gap), schema = kept.sample, order_of(model), check_trained(model)[1]
    X, signals = kept.X, None
    if kept.signals is not None and kept.lengths is not None:
        signals = np.split(kept.signals, np.cumsum(kept.lengths)[:-1], axis=1)
        X = viewed(schema, X[:, : schema.first_columns[-1]], signals)
    about_rows = X, kept.y[at], kept.weights[at], kept.positions[at]
    groups = None if kept.groups is None else kept.groups[at]
    return Data(*about_rows, kept.n_given, schema, groups, ordered=ordered, gap=gap, signals=signals)


def labelled_rows(
    model: Model,
    X: Any,
    y: Any,
    weights: Any = None,
    groups: Any = None,
    every_row: bool = False,
    n_jobs: int | None = None,
) -> Data:
    """X and y encoded for this model, whose `ordered` and `gap` hold for them too.

    Rows of weight 0 are left out, and their y is not read, unless `every_row` is asked for.
    """
    schema = check_trained(model)[1]
    warn_if_misaligned(X=X, y=y, weights=weights, groups=groups)
    opened = open_rows(schema, X)
    matrix = encoded_whole(opened, n_jobs)
    count, row_weights = len(matrix), check_weights(weights, len(matrix))
    if not row_weights.any():
        raise ValueError("There is no row to judge the model by. Give at least one, with a weight above 0.")
    rows = np.arange(count) if every_row else np.flatnonzero(row_weights)
    if len(rows) < count:
        matrix, row_weights = matrix[rows], row_weights[rows]
    about_rows = matrix, encode_targets(schema, y, count, rows), row_weights / row_weights.mean()
    codes = None if groups is None else check_groups(groups, count, rows)
    ordered, gap = order_of(model)
    signals = [opened.signals[at] for at in rows.tolist()] if isinstance(opened, LazyRecordings) else None
    data = Data(*about_rows, rows, count, schema, codes, ordered=ordered, gap=gap, signals=signals)
    data.task.check_new_rows(data.y)
    return data
