"""Judging a model by the outputs that its one fit held out."""

from __future__ import annotations

import numpy as np

from entool.analysis.records import judged_rows
from entool.core.model import Model, check_trained
from entool.core.prediction import in_layout_of_y

__all__ = ["out_of_train"]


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
    judged = judged_rows(model, "out_of_train")
    record = model.info["training_rows"]
    outputs = np.full((record["count"], judged.y.shape[1]), np.nan)
    outputs[record["positions"][judged.rows]] = judged.outputs
    return in_layout_of_y(check_trained(model)[1], outputs)
