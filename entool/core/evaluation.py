"""A trained Model's outputs for encoded rows: the core's state, applied around the kind's own function."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from entool.core.encoding import encoded
from entool.core.model import (
    Combination,
    CoreState,
    Encoding,
    Fields,
    Model,
    check_trained,
    evolved,
    states_of,
    with_core,
)
from entool.core.registry import Kind, kind_of
from entool.core.tasks.task import Task, task_of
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
    """After the link, the temperature, the floor and any recalibration."""
    core = model.core
    if core.link is not None:
        outputs = model_task(model).linked(core.link, outputs)
    if core.temperature is not None:
        outputs = model_task(model).tempered(outputs, core.temperature)
    for recalibration in core.recalibrations:
        outputs = model_task(model).recalibrated(recalibration, floored(outputs, core.floor))
    return floored(outputs, core.floor)


def floored(outputs: np.ndarray, floor: np.ndarray | None) -> np.ndarray:
    return outputs if floor is None else np.maximum(outputs, floor)


def floor_of(model: Model) -> np.ndarray | None:
    """Its own, or what all of its members keep to."""
    combination = model.core.combination
    if model.core.floor is not None or combination is None or combination.rule not in ("mean", "median"):
        return model.core.floor
    floors = [floor for member in combination.members if (floor := floor_of(member)) is not None]
    return np.min(floors, axis=0) if len(floors) == len(combination.members) else None


def without_floor(model: Model) -> Model:
    combination = model.core.combination
    if combination is not None:
        return with_core(
            model, floor=None, combination=combination._replace(members=tuple(map(without_floor, combination.members)))
        )
    state = model.state or {}
    if model.core.floor is not None and isinstance(state.get("model"), Model):  # a wrapper
        model = evolved(model, state={**state, "model": without_floor(state["model"])})
    return with_core(model, floor=None)


def is_plain_mean(model: Model) -> bool:
    """Whether its output is exactly the weighted mean of its members'."""
    core = model.core
    if (
        core.combination is None
        or core.combination.rule != "mean"
        or core.temperature is not None
        or core.recalibrations
    ):
        return False
    return core.floor is None or all(floor_of(member) is not None for member in core.combination.members)


def combine_outputs(combination: Combination, outputs: Iterable[np.ndarray]) -> np.ndarray:
    """The ensemble's (rows, outputs) from those of each member."""
    members, weights, rule = combination
    if rule == "median":
        return model_task(members[0]).normalized(weighted_median(np.stack(list(outputs)), weights[:, None, None]))
    if rule == "product":
        task = model_task(members[0])
        return task.from_linear_scale(np.asarray(sum(map(np.multiply, weights, map(task.linear_scale, outputs)))))
    return np.asarray(sum(map(np.multiply, weights, outputs)))


def model_task(model: Model) -> Task:
    return task_of(check_trained(model)[1])


def coefficients_of(model: Model, n_columns: int) -> np.ndarray | None:
    """(columns + 1, outputs) slopes above the intercepts, or None. For classes they are of the log probabilities.

    They hold for rows without blanks, and leave out the floor and what `core.encoding` has learned about numbered
    categories.
    """
    task, kind = model_task(model), kind_of(model)
    combination = model.core.combination
    if task.schema.recordings:
        return None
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
    linked = task.linked_coefficients(model.core.link, model.core.temperature, table)
    for recalibration in model.core.recalibrations if linked is not None else ():
        linked = recalibration["slope"] * linked
        linked[-1] += recalibration["offsets"]
    return linked


def _own_coefficients(kind: Kind[Any], state: Fields, encoding: Encoding | None, n_columns: int) -> np.ndarray | None:
    further = 0 if encoding is None else len(encoding.sources)
    table = kind.coefficients(state, n_columns + further) if kind.coefficients else None
    if table is None or encoding is None:
        return table
    table = np.delete(table, np.s_[n_columns:-1], axis=0)
    table[[column for column, _ in encoding.effects]] = 0
    return table
