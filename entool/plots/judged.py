"""The outputs that a plot compares with the truth: on the user's rows, or else on the held-out training rows."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.analysis.records import judged_rows, labelled_rows
from entool.core.model import Model, check_trained
from entool.core.prediction import outputs_of


def outputs_and_truth(
    model: Model, X: Any, y: Any, task: str, purpose: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(rows, outputs) outputs and targets, and weights that sum to 1."""
    if check_trained(model)[1].task != task:
        other = "plot_predictions" if task == "classification" else "plot_roc, plot_calibration or plot_confusion"
        raise ValueError(f"{purpose} is for {task}. For this model, use {other}.")
    if (X is None) != (y is None):
        raise ValueError("Give both X and y, or neither for the held-out training rows.")
    if X is None:
        judged = judged_rows(model, purpose)
        return judged.outputs, judged.y, judged.weights / judged.weights.sum()
    matrix, targets, weights = labelled_rows(model, X, y, None)
    return outputs_of(model, matrix), targets, weights
