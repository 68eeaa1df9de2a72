"""Judging a model by the outputs that its one fit held out."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.analysis.validation.estimate import Estimate
from entool.analysis.validation.held_out import held_out_rows, judged_rows
from entool.analysis.validation.subgroups import with_subgroups
from entool.core.evaluation import model_task
from entool.core.gate.tables import index_checksum
from entool.core.measurements import OfSummary
from entool.core.model import Model
from entool.runtime.warnings import warn

__all__ = ["generalization_error", "out_of_train"]

TITLE = "Out-of-train error"


def out_of_train(model: Model, *, time: float | None = None) -> np.ndarray:
    """For each training row, an output from what never saw it.

    For `crosstrain`, the choice of members, their weights and the calibration are also made without the row's
    partition. `bagging` gives its out-of-bag outputs. For a regression, a single `ridge`, `knn` or `rbf` uses
    leave-one-out, which is slightly optimistic. For other tasks a single model is cross-validated at the first call, as
    `crossvalidate` would with its seed, since its own inner outputs have tuned and calibrated it.

    Parameters
    ----------
    model : Model
        A trained model.
    time : float, optional
        For survival, gives the chance of no event by then in the place of the mean time.

    Returns
    -------
    ndarray
        One row for each row of the training X: values in the layout of y, or (rows, classes) probabilities. NaN where
        no test set covers the row, or where `sampleclass` or a weight of 0 kept it out.

    Examples
    --------
    >>> X = np.arange(20.0)
    >>> et.out_of_train(et.train(et.ridge(), X, 2 * X + 0.5)).shape
    (20,)
    """
    return model_task(model).at(time).in_layout(held_out_rows(model, "out_of_train").on_all_rows())


def generalization_error(model: Model, *, positive: Any = None, by: Any = None, time: float | None = None) -> Estimate:
    """The error to expect on new rows, from the outputs of `out_of_train`.

    It warns if the errors of neighbouring rows are alike, as they are where the data drift.

    Parameters
    ----------
    model : Model
        A trained model. One with ``keep_rows=False`` has the metrics and their intervals, but no outputs.
    positive : label, optional
        The class that metrics such as "auc" and "sensitivity" are about, as in `crossvalidate`.
    by : (rows,) labels, optional
        One for each row of the training X. ``subgroups`` then has an Estimate for each level.
    time : float, optional
        For survival, the time that "auc" and the calibration are about. By default half of the horizon.

    Returns
    -------
    Estimate
        ``value`` is the mean squared error or the log loss. ``stderr`` goes by groups or by blocks of time, if the
        model was trained with them. ``outputs``, ``metrics`` and ``interval(name)`` are as in `crossvalidate`.

    Examples
    --------
    >>> estimate = et.generalization_error(et.train(et.ridge(penalty=0), [0, 1, 2], [0.5, 1.5, 3.5]))
    >>> round(estimate.value, 6)
    0.75
    """
    task, decision, summary = model_task(model).at(time), model.core.decision, model.record.summary
    column = task.positive_column(positive, decision)
    if summary is None:
        estimate = Estimate.of(TITLE, task, judged_rows(model, "generalization_error"), column, decision)
    elif time is not None:
        raise ValueError("time= needs the rows' curves, which keep_rows=False drops. Use validate on new rows.")
    else:
        for message in summary["warnings"]:
            warn(message)
        estimate = Estimate(TITLE, task, OfSummary(task, summary, column, decision), column, decision)
    if model.record.index_checksum is not None and index_checksum(by) not in (None, model.record.index_checksum):
        warn(
            "by and the training X have different pandas indexes, and their rows are matched by position. If that is "
            "meant, pass by.to_numpy(). To match them by index, pass by.loc[X.index]."
        )
    return with_subgroups(estimate, by)
