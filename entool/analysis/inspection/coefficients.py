"""The slopes and intercept of a linear model, in the units of X."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from entool.analysis.records import output_names
from entool.analysis.validation.estimate import position_of
from entool.core.model import Fields, Model, check_trained
from entool.core.registry import KINDS, kind_of
from entool.core.schema import Schema
from entool.learners.compose.pipeline import LOGS_PER_SCORE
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
        steps; or, for regression, a mean or a sum of such models.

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
    schema = check_trained(model)[1]
    table, names, shape = _affine(model), output_names(schema), schema.output_shape
    if schema.classes is not None and len(names) == 2:
        table, names, shape = table[:, 1] - table[:, 0], (f"log odds of {names[1]}",), ()
    elif schema.classes is not None:
        table, shape = table - table.mean(axis=1, keepdims=True), (len(names),)
    table = table.reshape(len(table), *shape)
    return Coefficients(_column_names(schema), table[:-1], table[-1] if shape else float(table[-1]), names)


def _column_names(schema: Schema) -> tuple[str, ...]:
    names: list[str] = []
    for name, levels in zip(schema.input_names, schema.categories or [None] * schema.n_inputs, strict=True):
        names += [name] if levels is None else [f"{name}={level}" for level in levels]
    return tuple(names)


def _affine(model: Model) -> np.ndarray:
    """(columns + 1, outputs): the slopes, and below them the intercepts. For classes, of the log probabilities."""
    state, own = check_trained(model)[0], kind_of(model).coefficients
    if own:
        table = np.hstack([np.vstack(own(part)) for part in state.get("each", [state])])
    elif model.members and _adds_up(model, state):
        table = np.tensordot(model.weights, [_affine(member) for member in model.members], 1)
    elif "steps" in state and all("columns" in step or "axes" in step for step in state["steps"]):
        table = _through_steps(state, _affine(state["model"]))
    else:
        linear = ", ".join(name for name, kind in sorted(KINDS.items()) if kind.coefficients)
        raise ValueError(
            f"This {model.kind} is not linear, so it has no coefficients. Use importance and partial_dependence, "
            f"or a linear kind: {linear}."
        )
    if "link" in state:
        if table.shape[1] == 1:  # the core reads one output s as the scores (1 - s, s)
            table = np.hstack([-table, table])
            table[-1, 0] += 1
        table = state["link"]["slope"] * table
        table[-1] += state["link"]["offsets"]
    return table / state.get("temperature", 1.0)


def _adds_up(model: Model, state: Fields) -> bool:
    """A mean of probabilities is not linear in their logarithms."""
    return len(model.members) == 1 or state.get("combine") in (
        ("mean", "sum") if model.classes is None else ("product",)
    )


def _through_steps(state: Fields, table: np.ndarray) -> np.ndarray:
    """From the columns that a pipeline's steps give, back to those that they take."""
    steps = state["steps"]
    widths = [len(step["columns"]) if "columns" in step else step["axes"].shape[1] for step in steps]
    for at, step in reversed(list(enumerate(steps))):
        if "axes" in step:
            slopes = step["axes"] @ table[:-1]
            table = np.vstack([slopes, table[-1] - step["center"] @ slopes])
        else:
            narrow, table = table, np.zeros(((widths[at - 1] if at else len(state["fill"])) + 1, table.shape[1]))
            np.add.at(table, np.r_[step["columns"], -1], narrow)
    if "slope" in state:  # its calibration
        table = state["slope"] * table / LOGS_PER_SCORE
        table[-1] += state["offsets"]
    return table
