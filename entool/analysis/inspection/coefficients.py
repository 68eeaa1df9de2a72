"""The slopes and intercept of a linear model, in the units of X."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from entool.analysis.inspection.unpenalized import Unpenalized, unpenalized
from entool.core.evaluation import coefficients_of, evaluate_model, floor_of, model_task, without_floor
from entool.core.model import Model, trained_parts
from entool.core.prediction import outputs_of
from entool.core.registry import Change
from entool.core.schema import Schema
from entool.runtime import pool
from entool.runtime.checks import position_of
from entool.runtime.frames import DataFrame, frame
from entool.runtime.messages import listing
from entool.runtime.report import Report, Reported
from entool.runtime.warnings import warn

__all__ = ["coefficients"]

PRINTED_ROWS = 30


@dataclass(frozen=True, eq=False, repr=False)
class Coefficients(Reported):
    """What `coefficients` returns. Indexing by a name gives its slope."""

    names: tuple[str, ...]
    values: np.ndarray
    intercept: Any
    output_names: tuple[str, ...]
    blanks: Mapping[str, Any]
    intercepts: Mapping[str, float] | None  # where they are not one for each output, and have no intervals
    _fit: Unpenalized | str  # or why there is none
    _ratio: str | None
    _notes: tuple[str, ...]

    def __getitem__(self, name: str | int) -> Any:
        return self.values[position_of("input", name, self.names)]

    @property
    def odds_ratios(self) -> np.ndarray:
        """For two classes or grades, exp(values): what one unit of an input, or a category, does to the odds."""
        return self._ratios("odds ratio", "of two classes, or of grades, are log odds")

    @property
    def hazard_ratios(self) -> np.ndarray:
        """The same for the hazard of a survival model."""
        return self._ratios("hazard ratio", "of a survival model are log hazard ratios")

    @property
    def rate_ratios(self) -> np.ndarray:
        """The same for the mean of a count."""
        return self._ratios("rate ratio", "of a count are log rate ratios")

    def _ratios(self, name: str, which: str) -> np.ndarray:
        if self._ratio != name:
            raise ValueError(f"Only the coefficients {which}. For others, read .values.")
        with np.errstate(over="ignore"):
            return np.exp(self.values)

    def interval(self, name: str | int, level: float = 0.95) -> tuple[Any, Any]:
        """A confidence interval for a slope, from the fit without a penalty. Its exp is that of the ratio."""
        at = position_of("input", name, self.names)
        if isinstance(self._fit, str):
            raise ValueError(self._fit)
        low, high = (bound[1 + at].reshape(self.values.shape[1:]) for bound in self._fit.bounds(level))
        return (low, high) if low.ndim else (float(low), float(high))

    def to_frame(self, level: float = 0.95) -> DataFrame:
        """A pandas table with a row for each term, and for each output if there are several."""
        labels, terms = self._all_terms()
        columns = {"value": terms}
        if not isinstance(self._fit, str):
            low, high = self._fit.bounds(level)
            columns |= {"unpenalized": self._fit.values, "stderr": self._fit.stderr, "low": low, "high": high}
        if self._ratio:
            ratio = self._ratio.replace(" ", "_")
            of_ratios = {ratio: "value", f"{ratio}_low": "low", f"{ratio}_high": "high"}
            with np.errstate(over="ignore"):
                columns |= {name: np.exp(columns[source]) for name, source in of_ratios.items() if source in columns}
        if self.intercepts is not None:
            labels, columns = labels[1:], {name: values[1:] for name, values in columns.items()}
        index = {"input": np.repeat(labels, terms.shape[1])}
        if terms.shape[1] > 1:
            index["output"] = np.tile(self.output_names, len(labels))
        parts = [*index.values(), *(values.ravel() for values in columns.values())]
        return frame(dict(enumerate(parts)), [*index, *columns], len(index))

    def _all_terms(self, blank: str = "blank") -> tuple[list[str], np.ndarray]:
        """The intercept, the slopes and the blanks, as (terms, outputs)."""
        labels = ["(intercept)", *self.names, *(f"{name} is {blank}" for name in self.blanks)]
        others = (np.reshape(term, (1, -1)) for term in self.blanks.values())
        return labels, np.vstack([np.ravel(self.intercept), self.values.reshape(len(self.names), -1), *others])

    def _report(self) -> Report:
        (labels, terms), count = self._all_terms("missing"), len(self.names)
        slopes = 1 + np.arange(count)
        listed = slopes if count <= PRINTED_ROWS else slopes[terms[slopes].any(axis=1)]
        shown = [0] if self.intercepts is None else []
        shown += [*listed[:PRINTED_ROWS], *range(1 + count, len(labels))[:PRINTED_ROWS]]
        hidden = count - len(listed[:PRINTED_ROWS])
        notes = [f"{hidden:,} more, of which {count - len(listed):,} are 0, are in .values."] if hidden else []
        if self.intercepts:
            each = ", ".join(f"{value:.4g} for {name}" for name, value in self.intercepts.items())
            notes.append(f"The intercepts are {each}.")
        if self.blanks:
            notes.append("Where a feature is missing, that line stands in for its coefficient times its value.")
        header, table = list(self.output_names), terms
        if isinstance(self._fit, str):
            notes.append(self._fit)
        elif terms.shape[1] > 1:
            notes.append("to_frame() has their confidence intervals.")
        else:
            header, table = [*header, "95% CI from", "to"], np.hstack([terms, *self._fit.bounds(0.95)])
            notes += self._fit.notes(terms, slice(None) if self.intercepts is None else slice(1, None))
        if self._ratio:
            with np.errstate(over="ignore"):
                header, table = [*header, self._ratio, *header[1:]], np.hstack([table, np.exp(table)])
        rows = [(labels[at], *table[at]) for at in shown]
        return Report("Coefficients, in the units of X", ("feature", *header), rows, [*notes, *self._notes])


def coefficients(
    model: Model, X: Any = None, y: Any = None, *, positive: Any = None, reference: Mapping[str, Any] | None = None
) -> Coefficients:
    """A linear model's coefficients in the units of X, with confidence intervals and odds, hazard or rate ratios.

    A penalty biases a coefficient, so no interval about it could keep its level. The intervals are those of the same
    regression without one, on the training rows: t or Wald intervals, or robust ones with groups, weights or counts.
    For a table of effects, train with ``penalty=0``.

    Parameters
    ----------
    model : Model
        A trained linear kind such as `ridge`, `lasso`, `pls`, `logistic`, `lda`, `cox` or `proportional_odds`; a
        `pipeline` of one with linear steps; or, for regression, a mean or a sum of such models. The wrappers of
        `varied` and of `entool.matlab` count as what they hold.
    X : array or table, optional
        The training features again. The intervals need them only where a model keeps a mere sample: beyond 5,000 rows,
        or beyond 500 rows and 250,000 values.
    y : array or table, optional
        The training outcome again, if X is given.
    positive : label, optional
        Of two classes, the one whose log odds are given. By default the second, whatever the threshold is for.
    reference : dict, optional
        The reference category of some text columns, as in ``{"arm": "placebo"}``. By default the lowest of ordered
        categories, and otherwise the first in sorted order.

    Returns
    -------
    Coefficients
        Print it for a table. It has:

        - ``values`` and ``intercept``. ``X @ values + intercept`` is the prediction of a regression; for two classes
          the log odds; for more, scores whose softmax is the probabilities, with no intervals; for counts the log of
          the mean; for survival the log of the cumulative hazard at the horizon; and for grades the log odds of
          exceeding the lowest, with those of the other grades in ``intercepts``.
        - ``odds_ratios``, ``rate_ratios`` or ``hazard_ratios``, which are exp(values).
        - ``names``, one for each row of ``values``. A text column has one for each category, such as "island=Dream", of
          which the reference has 0. ``result[name]`` is one coefficient.
        - ``blanks``, for each feature that some training rows lacked, what a missing value adds in place of its terms.
        - ``interval(name, level=0.95)``, the confidence interval of one coefficient, and ``to_frame()``, a table of
          all.

    References
    ----------
    - Lin, D. Y. and Wei, L. J. (1989). The robust inference for the Cox proportional hazards model. *Journal of the
      American Statistical Association* 84, 1074-1078.

    Examples
    --------
    >>> result = et.coefficients(et.train(et.ridge(penalty=0), [1, 2, 3], [2.5, 4.5, 6.5]))
    >>> result.values.round(6), round(result.intercept, 6)
    (array([2.]), 0.5)
    """
    task, linear = model_task(model), without_floor(model)
    schema = task.schema
    references = _check_references(reference, schema)
    sign = -1.0 if task.reversed_for(positive) else 1.0
    table = coefficients_of(linear, len(schema.input_of_column))
    if table is None:
        raise ValueError(_why_none(model))
    slopes, intercept, blanks = _against_references(
        schema, references, *pool.run(lambda: _terms(linear, schema, table))
    )
    shown, names = task.shown_coefficients(np.vstack([slopes, intercept, blanks]))
    own = task.intercept_names()
    intercepts = None if own is None else {name: float(intercept[at]) for name, at in own.items()}
    values, others = np.split(sign * shown + 0.0, [len(slopes)])
    constant, *terms = (row if row.ndim else float(row) for row in others)
    of_blanks = dict(zip([schema.input_names[at] for at in schema.with_blanks], terms, strict=True))
    names = names if sign > 0 else (f"log odds of {task.output_names[0]}",)
    notes = () if floor_of(model) is None else ("Where they add up to less than 0, a member predicts 0.",)
    fit = pool.run(lambda: unpenalized(model, X, y, references, sign))
    result = Coefficients(_column_names(schema), values, constant, names, of_blanks, intercepts, fit, task.ratio, notes)
    if np.array_equal(model.params.get("penalty", ()), 0) and isinstance(fit, Unpenalized) and task.ratio:
        _warn_if_undetermined(result.names, fit)
    return result


def _warn_if_undetermined(names: tuple[str, ...], fit: Unpenalized) -> None:
    without_error = np.isnan(fit.stderr[1 : 1 + len(names)]).any(axis=1)
    if without_error.any():
        terms = listing(np.array(names)[without_error].tolist())
        warn(
            f"These rows do not determine the ratios of {terms}: they separate the outcomes, are collinear, or vary in "
            "one group only. Merge rare categories, drop a feature, or train with a penalty."
        )


def _check_references(reference: Any, schema: Schema) -> np.ndarray:
    """For each input, the number of its reference category."""
    if not isinstance(reference, Mapping | None):
        raise TypeError("reference must be a dict of text columns and their categories, such as {'arm': 'placebo'}.")
    numbers = np.zeros(schema.n_inputs, dtype=np.intp)
    for name, level in (reference or {}).items():
        at = position_of("input", name, schema.input_names)
        if level not in (levels := schema.levels_of(at)):
            known = f"Its categories are {listing(levels)}." if levels else "It is a number. Leave it out."
            raise ValueError(f"{level!r} cannot be the reference of {name!r}. {known}")
        numbers[at] = levels.index(level)
    return numbers


def _against_references(
    schema: Schema, numbers: np.ndarray, slopes: np.ndarray, intercept: np.ndarray, blanks: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The term of each text column's reference category moves into the intercept."""
    is_text = np.array([bool(schema.levels_of(at)) for at in range(schema.n_inputs)])
    references = np.where(is_text[:, None], slopes[np.cumsum(schema.positions) - schema.positions + numbers], 0.0)
    return (
        slopes - np.repeat(references, schema.positions, axis=0),
        intercept + references.sum(axis=0),
        blanks - references[list(schema.with_blanks)],
    )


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
    if model_task(model).schema.recordings:
        return "A model of recordings has no coefficients. Use importance, or train it on a table of window_features."
    part = _first_without(model)
    name = f"This {model.kind}" if part is model else f"The {part.kind} in this {model.kind}"
    if combination := part.core.combination:
        what = "values" if model_task(part).quantities else "probabilities"
        return (
            f"{name} is a {combination.rule} of {what}, which is not linear though its members are. "
            "Ask for the coefficients of each of model.members, or train one of them alone."
        )
    task = model_task(part)
    return (
        f"{name} is not linear{task.linear_in}, so it has no coefficients. Use importance and partial_dependence, "
        f"or a linear kind such as {task.linear_kinds}."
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
