"""A paper's first table: who was studied, in numbers that single out nobody."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from entool.core.data import Data
from entool.core.record import TrainingRows
from entool.core.schema import Schema
from entool.core.tasks.task import Task
from entool.runtime.report import Report

MOST_INPUTS, MOST_LEVELS = 60, 10
FEWEST_ROWS = 5  # behind a quartile, or a category's name. A rarer one may be somebody's own


class Cohort(NamedTuple):
    X: np.ndarray  # it may be a sample
    y: np.ndarray
    groups: np.ndarray | None

    @staticmethod
    def of(rows: TrainingRows | Data) -> Cohort:
        return Cohort(rows.X, rows.y, rows.groups)


def cohort_table(task: Task, cohorts: Mapping[str, Cohort]) -> Report:
    schema, every = task.schema.of_covariates, list(cohorts.values())
    rows: list[Sequence[str]] = [("rows", *(f"{len(one.y):,}" for one in every))]
    if any(one.groups is not None for one in every):
        rows.append(("groups", *("" if one.groups is None else f"{len(np.unique(one.groups)):,}" for one in every)))
    outcomes = [task.outcomes(one.y) for one in every]
    for name in list(outcomes[0])[:MOST_INPUTS]:
        columns = [own[name] for own in outcomes]
        rows.append((f"outcome: {name}", *(_count(own) if own.dtype == bool else _quartiles(own) for own in columns)))
    for at, name in enumerate(schema.input_names[:MOST_INPUTS]):
        rows += _rows_of_input(name, schema.levels_of(at), [schema.values_of(at, one.X) for one in every])
    notes = [
        "Numbers are the median (first to third quartile), and categories the count (share). Weights are not used."
    ]
    if schema.n_inputs > MOST_INPUTS:
        notes.append(f"{schema.n_inputs - MOST_INPUTS:,} more features are not listed.")
    for name, one in cohorts.items():
        if len(one.X) < len(one.y):
            notes.append(f"For {name}, the features are those of an even sample of {len(one.X):,} rows.")
    return Report("", ("", *cohorts), rows, notes)


def rare_categories(schema: Schema, X: np.ndarray) -> set[str]:
    """Their names, as `coefficients` has them."""
    rare = set()
    for at, name in enumerate(schema.input_names):
        if levels := schema.levels_of(at):
            values = schema.values_of(at, X)
            counts = np.bincount(values[~np.isnan(values)].astype(np.intp), minlength=len(levels))
            rare |= {f"{name}={levels[level]}" for level in np.flatnonzero(counts < FEWEST_ROWS)}
    return rare


def _rows_of_input(name: str, levels: Sequence[object], columns: list[np.ndarray]) -> list[Sequence[str]]:
    together = np.concatenate(columns)
    known = together[~np.isnan(together)]
    rows: list[Sequence[str]]
    if levels:
        counts = np.bincount(known.astype(np.intp), minlength=len(levels))
        named = sorted(at for at in np.argsort(-counts, kind="stable")[:MOST_LEVELS] if counts[at] >= FEWEST_ROWS)
        rows = [(f"{name}: {levels[at]}", *(_count(own == at) for own in columns)) for at in named]
        if others := len(levels) - len(named):
            label = f"{name}: {others:,} rarer {'category' if others == 1 else 'categories'}"
            rows.append((label, *(_count(~np.isin(own, named) & ~np.isnan(own)) for own in columns)))
    elif np.isin(known, (0, 1)).all():
        rows = [(f"{name}: 1", *(_count(own == 1) for own in columns))]
    else:
        rows = [(name, *(_quartiles(own[~np.isnan(own)]) for own in columns))]
    if len(known) < len(together):
        rows.append((f"{name}: missing", *(_count(np.isnan(own)) for own in columns)))
    return rows


def _count(found: np.ndarray) -> str:
    return f"{found.sum():,} ({found.mean():.1%})"


def _quartiles(values: np.ndarray) -> str:
    if len(values) < FEWEST_ROWS:
        return "too few"
    low, median, high = (f"{float(f'{value:.3g}'):g}" for value in np.quantile(values, [0.25, 0.5, 0.75]))
    return f"{median} ({low} to {high})"
