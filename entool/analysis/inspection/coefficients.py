"""The slopes and intercept of a linear model, in the units of X."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from entool.analysis.validation.estimate import position_of
from entool.core.evaluation import coefficients_of, model_task
from entool.core.model import Model, trained_parts
from entool.core.schema import Schema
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
        ``values``, and a text column has one for each category, such as "island=Dream".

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
    table, names = task.shown_coefficients(table)
    return Coefficients(
        _column_names(task.schema), table[:-1], table[-1] if table.ndim > 1 else float(table[-1]), names
    )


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
