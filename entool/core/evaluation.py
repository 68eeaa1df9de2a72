"""A trained Model's outputs for encoded rows: the core's state, applied around the kind's own function."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from entool.core.encoding import encoded
from entool.core.model import Combination, CoreState, Encoding, Fields, Model, check_trained, states_of
from entool.core.registry import Kind, kind_of
from entool.core.tasks.task import Task, task_of
from entool.numerics.probabilities import log_of, softmax
from entool.numerics.statistics import weighted_median


def evaluate_model(model: Model, X: np.ndarray) -> np.ndarray:
    """(rows, outputs) for contiguous encoded rows."""
    core = model.core
    if core.combination is None:
        return finished(model, kind_outputs(kind_of(model), model.state, core, encoded(core, X)))
    return finished(model, combine_outputs(core.combination, (evaluate_model(m, X) for m in core.combination.members)))


def kind_outputs(kind: Kind[Any], state: Fields | None, core: CoreState, X: np.ndarray) -> np.ndarray:
    if kind.evaluate is None:
        raise ValueError("This ensemble has no members. Train it first.")
    return np.hstack([kind.evaluate(copy, X) for copy in core.copies]) if core.copies else kind.evaluate(state, X)


def finished(model: Model, outputs: np.ndarray) -> np.ndarray:
    """After the link and the temperature."""
    link, temperature = model.core.link, model.core.temperature
    if link is None and temperature is None:
        return outputs
    task = model_task(model)
    if link is not None:
        outputs = task.linked(link, outputs)
    return outputs if temperature is None else task.tempered(outputs, temperature)


def combine_outputs(combination: Combination, outputs: Iterable[np.ndarray]) -> np.ndarray:
    """The ensemble's (rows, outputs) from those of each member."""
    members, weights, rule = combination
    if rule == "median":
        return model_task(members[0]).normalized(weighted_median(np.stack(list(outputs)), weights[:, None, None]))
    total = np.asarray(sum(map(np.multiply, weights, map(log_of, outputs) if rule == "product" else outputs)))
    return softmax(total) if rule == "product" else total


def model_task(model: Model) -> Task:
    return task_of(check_trained(model)[1])


def coefficients_of(model: Model, n_columns: int) -> np.ndarray | None:
    """(columns + 1, outputs) slopes above the intercepts, or None. For classes they are of the log probabilities.

    They hold for rows without blanks, and leave out what `core.encoding` has learned about numbered categories.
    """
    task, kind = model_task(model), kind_of(model)
    combination = model.core.combination
    if kind.constant:
        intercepts = task.linear_scale(evaluate_model(model, np.zeros((1, n_columns))))
        return np.vstack([np.zeros((n_columns, intercepts.shape[1])), intercepts])
    if combination is None:
        tables = [_own_coefficients(kind, state, model.core.encoding, n_columns) for state in states_of(model)]
    elif len(combination.members) == 1 or combination.rule in task.linear_rules:
        tables = [coefficients_of(member, n_columns) for member in combination.members]
    else:
        return None
    linear = [table for table in tables if table is not None]
    if len(linear) < len(tables):
        return None
    table = np.hstack(linear) if combination is None else np.tensordot(combination.weights, linear, 1)
    return task.linked_coefficients(model.core.link, model.core.temperature, table)


def _own_coefficients(kind: Kind[Any], state: Fields, encoding: Encoding | None, n_columns: int) -> np.ndarray | None:
    further = 0 if encoding is None else len(encoding.sources)
    table = kind.coefficients(state, n_columns + further) if kind.coefficients else None
    if table is None or encoding is None:
        return table
    table = np.delete(table, np.s_[n_columns:-1], axis=0)
    table[[column for column, _ in encoding.effects]] = 0
    return table
