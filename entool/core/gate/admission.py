"""The gate that training data cross once: it checks, encodes, and fixes the task and the classes."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from entool.core.data import Data
from entool.core.gate import leaks, misreading
from entool.core.gate.columns import Column, Labels, as_labels, as_numbers, in_one_form
from entool.core.gate.new_rows import refuse_non_numbers
from entool.core.gate.recordings import Recordings, layout_of
from entool.core.gate.tables import open_table, open_vector, warn_if_misaligned
from entool.core.gate.targets import Targets
from entool.core.gate.training_inputs import TrainingInputs, learn_inputs, spread_out
from entool.core.schema import Schema
from entool.core.tasks.regression import Regression
from entool.core.tasks.task import TASKS, Task, task_of
from entool.runtime.checks import check_choice, check_number

SAMPLE_CLASSES = "0 trains, and any other whole number leaves the row out"


def admit(
    X: Any,
    y: Any,
    sampleclass: Any = None,
    eps: float = 0.0,
    weights: Any = None,
    groups: Any = None,
    task: str | None = None,
) -> Data:
    """The rows that may have an influence. What the others hold is not even checked.

    Of recordings, X holds only the covariates until `viewed_for` adds the views.
    """
    eps = check_number("eps", eps, 0)
    task = None if task is None else check_choice("task", task, TASKS)
    opened = X if isinstance(X, Recordings) else open_table(X, "X")
    if 0 in opened.shape:
        raise ValueError(f"X has the shape {opened.shape}. Training needs at least one row and one column.")
    n_rows = opened.shape[0]
    rows, row_weights = _rows_in_use(n_rows, sampleclass, weights)
    table = opened.opened_covariates() if isinstance(opened, Recordings) else opened
    inputs = TrainingInputs(np.empty((len(rows), 0))) if table is None else learn_inputs(table, rows)
    given = Targets(y, n_rows, rows, row_weights, declared=task is not None)
    chosen = TASKS[task] if task else _task_meant_by(given)
    targets, about_y = chosen.learn(given)
    codes = None if groups is None else check_groups(groups, n_rows, rows)
    about_y = {"output_shape": given.shape[1:], "output_names": given.names, **about_y}
    schema = Schema(task=chosen.name, **inputs.schema_fields(), **about_y)
    if eps and chosen is not Regression:
        raise ValueError(
            f"eps is a tolerance for regression, and this task is {chosen.name}. Use eps=0, or task='regression'."
        )
    warn_if_misaligned(X=X, y=y, sampleclass=sampleclass, weights=weights, groups=groups)
    if table is not None:
        leaks.warn_of_copies(inputs, partial(chosen(schema).copies_of, targets))
    if codes is None:
        leaks.warn_of_windows(X, rows)
    elif table is not None:
        leaks.warn_of_group_names(inputs, codes)
    wild = chosen(schema).wild_rows(targets, given.title, rows)
    matrix = spread_out(inputs.values, schema)
    data = Data(matrix, targets, row_weights, rows, n_rows, schema, groups=codes, eps=eps, wild=wild)
    if not isinstance(opened, Recordings):
        return data
    training = opened[rows]
    schema = replace(schema, n_inputs=schema.n_inputs + 1, recordings=layout_of(training))
    return replace(data, schema=schema, signals=training.signals)


def _task_meant_by(y: Targets) -> type[Task]:
    """A later task is the more particular one, so it is asked first."""
    return next((task for task in reversed(TASKS.values()) if task.recognizes(y)), Regression)


def encode_targets(schema: Schema, y: Any, n_rows: int, rows: np.ndarray | None = None) -> np.ndarray:
    """A y to judge a model by: all of it, or these rows."""
    return task_of(schema).encode(Targets(y, n_rows, rows))


def check_weights(weights: Any, n_rows: int) -> np.ndarray:
    """One weight from 0 to 1 for each row."""
    return np.ones(n_rows) if weights is None else _relative_weights(open_vector(weights, "weights", n_rows))


def _rows_in_use(n_rows: int, sampleclass: Any, weights: Any) -> tuple[np.ndarray, np.ndarray]:
    """Their numbers, and their weights with mean 1."""
    rows = np.arange(n_rows) if sampleclass is None else _training_rows(open_vector(sampleclass, "sampleclass", n_rows))
    if weights is None:
        return rows, np.ones(len(rows))
    relative = _relative_weights(open_vector(weights, "weights", n_rows).take(rows))
    if not relative.any():
        raise ValueError("The weights of all training rows are zero. Give at least one row a weight above 0.")
    positive = relative[relative > 0]
    return rows[relative > 0], positive / positive.mean()


def _training_rows(column: Column) -> np.ndarray:
    if isinstance(column.values[0], bool | np.bool_):
        raise TypeError(
            f"A boolean sampleclass reads both ways. Use whole numbers: {SAMPLE_CLASSES}. "
            "For a mask of the training rows, that is np.where(mask, 0, 1)."
        )
    classes = _numbers(column, f"In sampleclass, {SAMPLE_CLASSES}.")
    if (bad := ~np.isfinite(classes) | (classes != np.round(classes))).any():
        raise ValueError(f"sampleclass has {classes[bad][0]} in {column.first_row(bad)}. In it, {SAMPLE_CLASSES}.")
    if classes.all():
        raise ValueError(f"No row has sampleclass 0, so none is left to train on: {SAMPLE_CLASSES}.")
    return np.flatnonzero(classes == 0)


def _relative_weights(column: Column) -> np.ndarray:
    weights = _numbers(column, "Give each row a number of at least 0.")
    if (bad := ~np.isfinite(weights) | (weights < 0)).any():
        raise ValueError(
            f"weights must be finite and not negative, and that of {column.first_row(bad)} is {weights[bad][0]}. "
            "Weight 0 leaves a row out."
        )
    return weights / weights.max() if weights.any() else weights


def _numbers(column: Column, remedy: str) -> np.ndarray:
    read = as_numbers(column)
    if isinstance(read, Labels):
        refuse_non_numbers(column, read, remedy)
    return read.astype(float)


def check_groups(groups: Any, n_rows: int, rows: np.ndarray) -> np.ndarray:
    """An integer code for each of these rows."""
    column = open_vector(groups, "groups", n_rows).take(rows)
    labels = in_one_form(as_labels(column))
    if (missing := labels.codes < 0).any():
        raise ValueError(f"groups is missing in {column.first_row(missing)}. Give that row a group, or drop it.")
    if labels.levels.dtype == object:
        misreading.warn_of_spellings(column, labels.levels)
    return labels.codes
