"""The slopes and intercept of a linear model, in the units of X."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from entool.analysis.validation.estimate import position_of
from entool.core.evaluation import coefficients_of, evaluate_model, model_task
from entool.core.model import Model, trained_parts
from entool.core.prediction import outputs_of
from entool.core.registry import Change
from entool.core.schema import Schema
from entool.runtime import pool
from entool.runtime.report import Report, Reported

__all__ = ["coefficients"]

PRINTED_ROWS = 30


@dataclass(frozen=True, eq=False, repr=False)
class Coefficients(Reported):
    """What `coefficients` returns. Indexing by a name gives its slope."""

    names: tuple[str, ...]
    values: np.ndarray
    intercept: Any
    output_names: tuple[str, ...]
    blanks: Mapping[str, Any] = field(default_factory=dict)

    def __getitem__(self, name: str | int) -> Any:
        return self.values[position_of("input", name, self.names)]

    def _report(self) -> Report:
        slopes = self.values.reshape(len(self.names), -1)
        listed = np.arange(len(slopes)) if len(slopes) <= PRINTED_ROWS else np.flatnonzero(slopes.any(axis=1))
        rows = [
            ("(intercept)", *np.ravel(self.intercept)),
            *((self.names[at], *slopes[at]) for at in listed[:PRINTED_ROWS]),
        ]
        hidden = len(slopes) - len(rows) + 1
        notes = [f"{hidden:,} more, of which {len(slopes) - len(listed):,} are 0, are in .values."] if hidden else []
        if self.blanks:
            rows += [(f"{name} is blank", *np.ravel(term)) for name, term in list(self.blanks.items())[:PRINTED_ROWS]]
            notes.append("Where an input is blank, that line stands in for its slope times its value.")
        return Report("Coefficients, in the units of X", ("input", *self.output_names), rows, notes)


def coefficients(model: Model) -> Coefficients:
    """The slopes and the intercept of a linear model, in the units of X.

    Parameters
    ----------
    model : Model
        A trained linear kind such as `ridge`, `lasso`, `pls`, `logistic` or `lda`; a `pipeline` of one with linear
        steps; or, for regression, a mean or a sum of such models. The wrappers of `varied` and of `entool.matlab`
        count as what they hold.

    Returns
    -------
    Coefficients
        ``X @ values + intercept`` is the prediction, in the layout of y. For two classes it is the log odds of the
        second; for more, scores whose softmax is the probabilities. ``names`` has one entry for each row of
        ``values``, and a text column has one for each category, such as "island=Dream". ``blanks`` maps each input
        that some training rows lacked to what a blank adds, in the place of that input's terms.

    Examples
    --------
    >>> result = et.coefficients(et.train(et.ridge(penalty=0), [1, 2, 3], [2.5, 4.5, 6.5]))
    >>> result.values.round(6), round(result.intercept, 6)
    (array([2.]), 0.5)
    """
    task = model_task(model)
    table = coefficients_of(model, len(task.schema.input_of_column))
    if table is None:
        raise ValueError(_why_none(model))
    schema = task.schema
    slopes, intercept, blanks = pool.run(lambda: _terms(model, schema, table))
    shown, names = task.shown_coefficients(np.vstack([slopes, intercept, blanks]))
    values, others = np.split(shown, [len(slopes)])
    constant, *terms = (row if row.ndim else float(row) for row in others)
    of_blanks = dict(zip([schema.input_names[at] for at in schema.with_blanks], terms, strict=True))
    return Coefficients(_column_names(schema), values, constant, names, of_blanks)


def _terms(model: Model, schema: Schema, table: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A row for each number and each category, the intercept, and a row for each input with blanks.

    What the members have learned about blanks and numbered categories is read off their outputs, at a central row.
    """
    slopes, intercept, task = table[:-1], table[-1], model_task(model)
    if not (schema.categories or schema.with_blanks):
        return slopes, intercept, slopes[:0]
    center = _central_row(model, len(slopes))
    center[schema.first_columns[list(schema.nominal_numbers)]] = 0  # so the first category is the reference
    at_center = task.linear_scale(evaluate_model(model, center[None]))[0]

    def term(at: int, settings: np.ndarray) -> np.ndarray:
        columns = schema.columns_of(at)
        change = Change(columns, settings)
        outputs = outputs_of(model, change.applied_to(np.tile(center, (len(settings), 1))))
        return task.linear_scale(outputs) - at_center + center[columns] @ slopes[columns]

    def rows_of(at: int) -> np.ndarray:
        if at in schema.nominal_numbers:
            return term(at, schema.columns_of_categories(at))
        own = slopes[schema.columns_of(at)]
        return schema.columns_of_categories(at) @ own if schema.levels_of(at) else own

    blanks = [term(at, np.full((1, schema.widths[at]), np.nan)) for at in schema.with_blanks]
    if schema.nominal_numbers:
        intercept = at_center - center @ slopes
    return np.vstack([rows_of(at) for at in range(schema.n_inputs)]), intercept, np.vstack([slopes[:0], *blanks])


def _central_row(model: Model, n_columns: int) -> np.ndarray:
    """Where no probability is so near 0 that its logarithm loses digits."""
    if model.core.fill is not None and len(model.core.fill) == n_columns:
        return model.core.fill.copy()
    return next((_central_row(part, n_columns) for part in trained_parts(model)), np.zeros(n_columns))


def _why_none(model: Model) -> str:
    part = _first_without(model)
    name = f"This {model.kind}" if part is model else f"The {part.kind} in this {model.kind}"
    if combination := part.core.combination:
        what = "values" if model_task(part).quantities else "probabilities"
        return (
            f"{name} is a {combination.rule} of {what}, which is not linear though its members are. "
            "Ask for the coefficients of each of model.members, or train one of them alone."
        )
    return (
        f"{name} is not linear, so it has no coefficients. Use importance and partial_dependence, "
        "or a linear kind such as ridge, lasso, pls, logistic or lda."
    )


def _first_without(model: Model) -> Model:
    """The innermost part that has no coefficients."""
    for part in trained_parts(model):
        if coefficients_of(part, len(model_task(part).schema.input_of_column)) is None:
            return _first_without(part)
    return model


def _column_names(schema: Schema) -> tuple[str, ...]:
    names: list[str] = []
    for name, levels in zip(schema.input_names, schema.categories or [None] * schema.n_inputs, strict=True):
        names += [name] if levels is None else [f"{name}={level}" for level in levels]
    return tuple(names)
