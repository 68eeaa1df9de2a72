"""Judging a model by the outputs that its one fit held out."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.analysis.records import judged_rows
from entool.analysis.validation.estimate import Estimate
from entool.core.evaluation import model_task
from entool.core.model import Model, check_trained
from entool.core.tasks.task import task_of

__all__ = ["generalization_error", "out_of_train"]


def out_of_train(model: Model) -> np.ndarray:
    """For each training row, an output from what never saw it.

    For `crosstrain`, the choice of members, their weights and the calibration are also made without the row's
    partition. `bagging` gives its out-of-bag outputs. A single `ridge`, `knn` or `rbf` uses leave-one-out, which is
    slightly optimistic.

    Parameters
    ----------
    model : Model
        A trained model.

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
    return model_task(model).in_layout(judged_rows(model, "out_of_train").on_all_rows())


def generalization_error(model: Model, *, positive: Any = None) -> Estimate:
    """The error to expect on new rows, from the outputs of `out_of_train`, with no further training.

    Parameters
    ----------
    model : Model
        A trained model.
    positive : label, optional
        The class that "auc", "average_precision" and "calibration_slope" are about, as in `crossvalidate`.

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
    schema = check_trained(model)[1]
    judged = judged_rows(model, "generalization_error")
    if not len(judged.rows):
        raise ValueError(f"This {model.kind} held no row out of training, so there is no estimate. Add rows.")
    return Estimate("Out-of-train error", schema, judged, task_of(schema).positive_column(positive))
