"""What a model remembers of its training rows, and the rows that a user gives to judge it by."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from entool.core.gate import check_weights
from entool.core.inputs import encode_inputs
from entool.core.model import Fields, Model, check_trained
from entool.core.tables import warn_if_misaligned
from entool.core.targets import encode_targets
from entool.tools import pool


@dataclass(frozen=True)
class Judged:
    """Training rows that have an output from what never saw them."""

    rows: np.ndarray  # their numbers among the rows used
    outputs: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    groups: np.ndarray | None


def training_rows(model: Model, purpose: str) -> Fields:
    """The record that `train` keeps. `purpose` names the function that asks."""
    check_trained(model)
    if "training_rows" not in model.info:
        raise ValueError(
            f"{purpose} needs the record of the training rows, and this {model.kind} has none: it was stripped "
            "(strip, keep_rows=False), is a member of an ensemble, or joins models with different training rows. "
            "Use the model as train or crosstrain returned it, or judge it with crossvalidate(model, X, y)."
        )
    return model.info["training_rows"]


def judged_rows(model: Model, purpose: str) -> Judged:
    record = training_rows(model, purpose)
    if "held_out" not in model.info:
        raise ValueError(
            f"{purpose} needs outputs for rows that were held out of training, and this {model.kind} has none. "
            "Train it inside cv_ensemble(model) or crosstrain(X, y, [model]), or use crossvalidate(model, X, y)."
        )
    if "select" in model.params and "test" in model.info and model.info["test"].shape[1] == 1:
        pool.warn(
            "With a single partition the same rows choose the members and judge them, so the estimate is "
            "optimistic. Train with two or more partitions."
        )
    rows = np.flatnonzero(np.isfinite(model.info["held_out"]).all(axis=1))
    groups = None if record["groups"] is None else record["groups"][rows]
    return Judged(rows, model.info["held_out"][rows], record["y"][rows], record["weights"][rows], groups)


def labelled_rows(model: Model, X: Any, y: Any, weights: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """X and y encoded for this model, and weights that sum to 1."""
    schema = check_trained(model)[1]
    warn_if_misaligned(X=X, y=y, weights=weights)
    matrix = encode_inputs(schema, X)
    targets = encode_targets(schema, y, len(matrix))
    row_weights = check_weights(weights, len(matrix))
    if not row_weights.any():
        raise ValueError("There is no row to judge the model by. Give at least one, with a weight above 0.")
    return matrix, targets, row_weights / row_weights.sum()
