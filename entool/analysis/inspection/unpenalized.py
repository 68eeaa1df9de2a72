"""The plain regression on a linear model's training rows, which gives its coefficients their intervals."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from entool.analysis.records import as_data, labelled_rows
from entool.analysis.seen_rows import find_rows
from entool.core.data import Data
from entool.core.encoding import encoding_of_blanks
from entool.core.evaluation import model_task
from entool.core.model import Model
from entool.core.record import TrainingRows
from entool.core.schema import Schema
from entool.numerics.confidence import Sampling, student
from entool.runtime.checks import check_number
from entool_ext.scaling import moments

MOST_TERMS = 500


@dataclass(frozen=True)
class Unpenalized:
    """(terms, outputs): the intercept, each number and category, and each blank."""

    values: np.ndarray
    stderr: np.ndarray
    freedom: float
    remedy: str  # the kind that is this fit

    def bounds(self, level: float) -> tuple[np.ndarray, np.ndarray]:
        half = student(self.freedom, check_number("level", level, 0, 1, strict=True)) * self.stderr
        return self.values - half, self.values + half

    def notes(self, own: np.ndarray, shown: slice) -> list[str]:
        """Beside the model's own terms."""
        notes = []
        if (np.abs(own - self.values) > 0.05 * self.stderr + 1e-9 * np.abs(own)).any():
            notes.append(
                f"The intervals are those of the fit without a penalty, {self.remedy}, which this model is not. For a "
                "table of effects, train that."
            )
        if np.isnan(self.stderr[shown]).any():
            notes.append("nan: it is collinear with other features, separates the classes, or is in one group only.")
        return notes


def unpenalized(model: Model, X: Any, y: Any, references: np.ndarray, sign: float) -> Unpenalized | str:
    """Or why there is none. `references` has the number of a category for each input."""
    if (X is None) != (y is None):
        raise ValueError("Give both X and y, or neither.")
    kept, schema = model.record.rows, model_task(model).schema
    if kept is None or "recalibration" in model.info:
        cause = "has no record of its training rows" if kept is None else "was recalibrated"
        return f"There are no intervals, since this model {cause}."
    used = _inputs_used(model)
    n_terms = 1 + sum(max(1, len(schema.levels_of(at)) - 1) + (at in schema.with_blanks) for at in used)
    if n_terms > min(MOST_TERMS, len(kept.y) - 1):
        return f"There are no intervals for {n_terms:,} terms: the limit is {MOST_TERMS}, and fewer than the rows."
    if X is None and len(kept.sample) < len(kept.y):
        return "The model keeps only a sample of its rows. For intervals, use coefficients(model, X, y)."
    data = as_data(model, kept) if X is None else _training_data(model, kept, X, y)
    imputed = _imputed(data, used)
    design, places, zeros, count = _design(data, used, references, imputed)
    fits = data.task.unpenalized_fit(design, data.y, Sampling(data.weights, data.units, np.arange(len(data))))
    if not fits:
        return "There are no intervals for more than two classes."
    values, stderr = np.full((2, count, len(fits)), np.nan)
    values[zeros] = stderr[zeros] = 0
    values[places], stderr[places] = (np.transpose([fit[part] for fit in fits]) for part in (0, 1))
    starts = _places(schema)
    for at, fill in imputed.items():  # such a blank stands for the slope times the fill
        blank, slope = _place_of_blank(schema, at), starts[at]
        values[blank], stderr[blank] = fill * values[slope], abs(fill) * stderr[slope]
    return Unpenalized(sign * values + 0.0, stderr, fits[0].freedom, f"{data.task.plain_kind}(penalty=0)")


def _inputs_used(model: Model) -> list[int]:
    """All, unless the user chose some. Those that a model chose by looking at y would bias their own intervals."""
    schema = model_task(model).schema
    if model.kind != "pipeline" or any(step["step"] != "take_columns" for step in model.params["steps"]):
        return list(range(schema.n_inputs))
    input_of_position = np.repeat(np.arange(schema.n_inputs), schema.positions)
    return np.unique(input_of_position[model.info.get("columns", slice(None))]).tolist()


def _training_data(model: Model, kept: TrainingRows, X: Any, y: Any) -> Data:
    """With the weights and the groups of the record."""
    data = labelled_rows(model, X, y)
    numbers = find_rows(kept, data).numbers
    rows = np.flatnonzero(numbers >= 0)
    if not np.array_equal(np.sort(numbers[rows]), np.arange(len(kept.y))):
        raise ValueError("X and y must be the data that this model was trained on, in the same order.")
    groups = None if kept.groups is None else kept.groups[numbers[rows]]
    return replace(data.take(rows, kept.weights[numbers[rows]]), groups=groups)


def _imputed(data: Data, used: list[int]) -> dict[int, float]:
    """The numeric inputs whose blanks a linear kind fills without an indicator, and with what."""
    schema, fill = data.schema, moments(data.X, data.weights)[0]
    marked = encoding_of_blanks("marked", data, fill).columns
    columns = {at: schema.first_columns[at] for at in schema.with_blanks if at in used and not schema.levels_of(at)}
    return {at: float(fill[column]) for at, column in columns.items() if column not in marked}


def _places(schema: Schema) -> list[int]:
    """Of each input's first term, after the intercept."""
    return (1 + np.cumsum(schema.positions) - schema.positions).tolist()


def _place_of_blank(schema: Schema, at: int) -> int:
    return 1 + int(schema.positions.sum()) + schema.with_blanks.index(at)


def _design(
    data: Data, used: list[int], references: np.ndarray, imputed: dict[int, float]
) -> tuple[np.ndarray, list[int], list[int], int]:
    """Its columns; their places among all terms; those of the reference categories; and the number of terms."""
    schema = data.schema
    starts = _places(schema)
    columns = {0: np.ones(len(data))}
    zeros = []
    for at in used:
        values = schema.values_of(at, data.X)
        if levels := schema.levels_of(at):
            zeros.append(starts[at] + references[at])
            columns |= {starts[at] + level: values == level for level in range(len(levels)) if level != references[at]}
        else:
            columns[starts[at]] = np.nan_to_num(values, nan=imputed.get(at, 0.0))
        if at in schema.with_blanks and at not in imputed:
            columns[_place_of_blank(schema, at)] = np.isnan(values)
    count = 1 + int(schema.positions.sum()) + len(schema.with_blanks)
    return np.column_stack(list(columns.values())), list(columns), zeros, count
