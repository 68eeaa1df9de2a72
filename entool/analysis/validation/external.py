"""External validation: a model as it is, on new rows."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.analysis.records import labelled_rows
from entool.analysis.seen_rows import warn_if_seen
from entool.analysis.validation.estimate import Estimate
from entool.analysis.validation.subgroups import with_subgroups
from entool.core.data import Data
from entool.core.evaluation import model_task
from entool.core.gate.tables import warn_if_misaligned
from entool.core.judged import Judged
from entool.core.model import Model
from entool.core.prediction import outputs_of

__all__ = ["validate"]


def validate(
    model: Model,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    weights: Any = None,
    by: Any = None,
    positive: Any = None,
    time: float | None = None,
    n_jobs: int | None = None,
) -> Estimate:
    """Judge a trained model on new rows. Nothing is retrained or recalibrated.

    Parameters
    ----------
    model : Model
        A trained model of any kind, with or without the record of its rows.
    X, y : arrays or tables
        Rows that it has not seen. Its training rows flatter it, and warn.
    groups : (rows,) labels, optional
        Rows of one patient or centre. The intervals go by these.
    weights : (rows,) numbers, optional
        Sampling weights. Only their ratios matter.
    by : (rows,) labels, optional
        Such as sex or site, with at most 200 levels.
    positive : label, optional
        The class that metrics such as "sensitivity" are about. By default that of `with_threshold`, or the larger of
        two numbers or booleans.
    time : float, optional
        For survival, the time that "auc" and the calibration are about. By default half of the horizon.
    n_jobs : int, optional

    Returns
    -------
    Estimate
        As from `generalization_error`. ``subgroups`` maps each level of `by` to the Estimate of its rows, and None to
        that of the rows where it is blank.

    Examples
    --------
    >>> x = np.arange(40)
    >>> model = et.train(et.lda(), x, x >= 20)
    >>> result = et.validate(model, [3.5, 18.5, 25.5, 31.5], [False, True, True, True], by=["f", "f", "m", "m"])
    >>> result.metrics["accuracy"], result.subgroups["m"].metrics["sensitivity"]
    (0.75, 1.0)
    """
    task = model_task(model).at(time)
    column = task.positive_column(positive, model.core.decision)
    data = labelled_rows(model, X, y, weights, groups, n_jobs=n_jobs)
    warn_if_misaligned(X=X, by=by)
    warn_if_seen(model, data, "For the honest figures of those rows, use generalization_error(model).")
    judged = as_it_is(model, data, n_jobs)
    return with_subgroups(Estimate.of("Validation", task, judged, column, model.core.decision), by)


def as_it_is(model: Model, data: Data, n_jobs: int | None = None) -> Judged:
    numbers, outputs = np.arange(len(data)), outputs_of(model, data.X, n_jobs)
    about_rows = outputs, data.y, data.weights, data.units, np.zeros_like(numbers)
    return Judged(numbers, data.rows, data.n_given, *about_rows, overlap=0.0)
