"""What a model remembers of its training rows, and the rows that a user gives to judge it by."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from entool.core.gate.admission import check_weights, encode_targets
from entool.core.gate.new_rows import encode_inputs
from entool.core.gate.tables import warn_if_misaligned
from entool.core.model import Model, check_trained, models_in
from entool.core.record import TrainingRows
from entool.ensembles.bootstrap import sampling_units
from entool.runtime.warnings import warn


@dataclass(frozen=True)
class Judged:
    """Training rows that have an output from what never saw them. A row that was tested twice is here twice."""

    rows: np.ndarray  # their numbers among the rows used
    positions: np.ndarray  # and in the user's X
    n_given: int
    outputs: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    units: np.ndarray  # rows with different numbers count as independent

    def on_all_rows(self) -> np.ndarray:
        """The mean output for each row of the user's X, or NaN."""
        sums = np.column_stack([np.bincount(self.positions, column, self.n_given) for column in self.outputs.T])
        counts = np.bincount(self.positions, minlength=self.n_given)
        return sums / np.where(counts > 0, counts, np.nan)[:, None]


def order_of(*models: Model) -> tuple[bool, int]:
    """`ordered` and `gap`, as these models or any inside them declare them."""
    found = [order_of(*models_in(model.params)) for model in models]
    found += [(True, model.params.get("gap", 0)) for model in models if model.params.get("ordered") is True]
    return max(found, default=(False, 0))


def training_units(model: Model, rows: TrainingRows) -> np.ndarray:
    return sampling_units(len(rows.y), rows.groups, *order_of(model))


def training_rows(model: Model, purpose: str) -> TrainingRows:
    """The record that `train` keeps. `purpose` names the function that asks."""
    check_trained(model)
    if model.record.rows is None:
        raise ValueError(
            f"{purpose} needs the record of the training rows, and this {model.kind} has none: it was stripped "
            "(strip, keep_rows=False), is a member of an ensemble, or joins models with different training rows. "
            "Train it with keep_rows=True and ask before strip, or judge it with crossvalidate(model, X, y)."
        )
    return model.record.rows


def judged_rows(model: Model, purpose: str) -> Judged:
    kept, held_out, partitions = training_rows(model, purpose), model.record.held_out, model.record.partitions
    if held_out is None:
        raise ValueError(
            f"{purpose} needs outputs for rows that were held out of training, and this {model.kind} has none. "
            "Train it inside cv_ensemble(model) or crosstrain(X, y, [model]), or use crossvalidate(model, X, y)."
        )
    if "select" in model.params and partitions is not None and partitions.test.any(axis=0).sum() == 1:
        warn(
            "With a single partition the same rows choose the members and judge them, so the estimate is "
            "optimistic. Train with two or more partitions."
        )
    rows = np.flatnonzero(np.isfinite(held_out).all(axis=1))
    about_rows = held_out, kept.y, kept.weights, training_units(model, kept)
    return Judged(rows, kept.positions[rows], kept.n_given, *(part[rows] for part in about_rows))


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
