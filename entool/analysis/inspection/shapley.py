"""Why a model gave a row its output: Shapley values."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from entool.analysis.records import training_rows
from entool.analysis.validation.estimate import position_of
from entool.core.evaluation import coefficients_of, evaluate_model, model_task
from entool.core.gate.new_rows import encode_inputs
from entool.core.model import Model
from entool.core.prediction import outputs_of
from entool.core.schema import Schema
from entool.core.training import context_for
from entool.numerics.shapley import AllCoalitions, SampledOrders
from entool.runtime import pool
from entool.runtime.checks import check_memory
from entool.runtime.frames import DataFrame, frame
from entool.runtime.messages import listing
from entool.runtime.report import Report, Reported

__all__ = ["explain"]

EXACT_INPUTS = 8
# For one row. A default ensemble on 30 inputs then takes well under a second, and a linear model can afford more.
EVALUATIONS, LINEAR_EVALUATIONS = 16_000, 250_000
FEWEST_ROWS, FEWEST_WALKS = 64, 256  # of a thinned background; and in all, where the evaluations allow
CHUNK_ROWS, CHUNK_CELLS = 2048, 500_000
PRINTED_ROWS = 20


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Reported):
    """What `explain` returns. Indexing by an input's name gives its value for each row."""

    values: np.ndarray
    base: float
    names: tuple[str, ...]
    output: str
    exact: bool
    inputs: np.ndarray  # of the rows explained: each number, or the number of each category
    _schema: Schema

    def __getitem__(self, name: str | int) -> np.ndarray:
        return self.values[:, position_of("input", name, self.names)]

    def to_frame(self) -> DataFrame:
        """A pandas table of the values, with a column for each input."""
        return frame(self.values, self.names)

    def _text_of(self, row: int, at: int) -> str:
        value, levels = self.inputs[row, at], self._schema.levels_of(at)
        return "blank" if np.isnan(value) else str(levels[int(value)]) if levels else f"{value:.4g}"

    def _on_a_scale(self, at: int) -> np.ndarray:
        """Which rows have a number, or a category that has an order."""
        return self.inputs[:, at] < (self._schema.n_ordered(at) if self._schema.levels_of(at) else np.inf)

    def _report(self) -> Report:
        sizes = np.abs(self.values).mean(axis=0)
        largest = np.argsort(-sizes, kind="stable")[:PRINTED_ROWS]
        notes = [f"{len(sizes) - len(largest):,} more inputs move it less."] if len(largest) < len(sizes) else []
        notes += [] if self.exact else ["They come from sampled orders of the inputs, so they vary a little by seed."]
        title = f"Shapley values for the {self.output}, from a base of {self.base:.4g}"
        if len(self.values) > 1:
            rows = [(self.names[at], sizes[at]) for at in largest]
            return Report(f"{title}, on {len(self.values):,} rows", ("input", "mean size"), rows, notes)
        own = [(self.names[at], self._text_of(0, at), self.values[0, at]) for at in largest]
        return Report(f"{title} to {self.base + self.values.sum():.4g}", ("input", "is", "adds"), own, notes)


def explain(
    model: Model,
    X: Any,
    background: Any = None,
    *,
    positive: Any = None,
    output: str | int | None = None,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Explanation:
    """How much each input moves each row's output from the mean output on a background: its Shapley value.

    An input that is left out takes the values of the background rows. So this explains the model, and no cause. The
    values are exact for up to 8 inputs, and otherwise come from sampled orders, which are exact for an additive model.

    Parameters
    ----------
    model : Model
        A trained model of any kind.
    X : array or table
        The rows to explain. The time grows with their number.
    background : array or table, optional
        It is used whole, and the time grows with it too. By default the training rows. Where those would take more
        than about 16,000 predictions for each row, a part stands for them that is spread evenly over their outputs.
    positive : label, optional
        The class whose probability is explained. Of two, by default that of `with_threshold`, or the second.
    output : name or position, optional
        For a regression with several.
    seed, n_jobs, progress
        As in `train`. The seed draws the orders.

    Returns
    -------
    Explanation
        ``values`` is (rows, inputs), in the order of ``names``, with a text column as one input. Each row of it sums to
        that row's prediction or probability less ``base``. ``exact`` says whether every coalition was evaluated.

    Examples
    --------
    >>> X = np.array([[0, 0], [2, 0], [0, 2], [2, 2]])
    >>> result = et.explain(et.train(et.ridge(penalty=0), X, 3 * X[:, 0] + X[:, 1] + 0.5), [2, 0])
    >>> result.values.round(6), round(result.base, 6)
    (array([[ 3., -1.]]), 4.5)
    """
    schema, context = model_task(model).schema, context_for(seed)
    column, name = _explained_output(model, positive, output)
    rows = encode_inputs(schema, X)
    given = None if background is None else encode_inputs(schema, background)
    if not len(rows) or (given is not None and not len(given)):
        raise ValueError(f"{'background' if len(rows) else 'X'} has no rows. Give at least one.")
    if given is None and model.record.rows is None:
        raise ValueError(
            f"This {model.kind} has no record of its training rows (strip, keep_rows=False), which are the usual "
            "background. Pass background=, with rows of the kind that it is used on."
        )
    work = partial(_explanation, model, rows, given, column, name, context.rng)
    return pool.run(work, n_jobs=n_jobs, progress=progress, long=True)


def _explained_output(model: Model, positive: Any, output: str | int | None) -> tuple[int, str]:
    task = model_task(model)
    names, column = task.output_names, task.positive_column(positive, model.core.decision)
    has_classes = len(task.positive_columns) > 1
    if output is not None:
        if has_classes:
            raise ValueError("output is for a regression. Name the class with positive=.")
        column = position_of("output", output, names)
    if column is None:
        if len(names) > 1 and not task.log_odds:
            argument = "positive" if has_classes else "output"
            raise ValueError(f"explain is about one output. Name it with {argument}=: {listing(names)}.")
        column = len(names) - 1
    return column, f"probability of {names[column]}" if has_classes else f"predicted {names[column]}"


def _explanation(
    model: Model, rows: np.ndarray, given: np.ndarray | None, column: int, name: str, rng: np.random.Generator
) -> Explanation:
    schema = model_task(model).schema
    n_inputs = schema.n_inputs
    linear = len(model.members) < 2 and coefficients_of(model, rows.shape[1]) is not None
    budget = (
        min(LINEAR_EVALUATIONS, max(EVALUATIONS, 30 * LINEAR_EVALUATIONS // rows.shape[1])) if linear else EVALUATIONS
    )
    of_a_row = 2**n_inputs if n_inputs <= EXACT_INPUTS else n_inputs
    if given is None:
        background, weights = _thinned(model, column, max(FEWEST_ROWS, budget // of_a_row))
    else:
        background, weights = given, np.ones(len(given))
    of_background, of_rows = (outputs_of(model, part)[:, column] for part in (background, rows))

    scheme: AllCoalitions | SampledOrders
    walks = max(1, min(FEWEST_WALKS, budget // n_inputs) / len(background))
    walks_each = 1 if 2 * len(background) * n_inputs > budget else 2 * math.ceil(walks / 2)
    exact = n_inputs <= EXACT_INPUTS or 2**n_inputs * len(background) <= EVALUATIONS
    n_evaluations = len(background) * (2**n_inputs if exact else 4 * walks_each * n_inputs)
    check_memory(16 * n_evaluations, f"A background of {len(background):,} rows", "Give a sample of them.")
    scheme = AllCoalitions(n_inputs, weights) if exact else SampledOrders(n_inputs, weights, walks_each, rng)
    parts = pool.chunks(scheme.count, max(1, min(CHUNK_ROWS, CHUNK_CELLS // rows.shape[1])))

    def of_row(at: int) -> np.ndarray:
        def outputs(part: slice) -> np.ndarray:
            inside, donors = scheme.coalitions(part)
            mixed = np.where(inside[:, schema.input_of_column], rows[at], background[donors])
            return evaluate_model(model, mixed)[:, column]

        found = np.concatenate([np.empty(0), *pool.parallel_map(outputs, parts)])
        if not np.isfinite(found).all():
            raise ValueError(f"The model has no finite output for mixtures of row {at}. Check it for wild values.")
        return scheme.values(found, of_background, of_rows[at])

    values = np.array(pool.parallel_map(of_row, range(len(rows)), "explain"))
    inputs = np.column_stack([schema.values_of(at, rows) for at in range(n_inputs)])
    base = float(np.average(of_background, weights=weights))
    return Explanation(values, base, schema.input_names, name, exact, inputs, schema)


def _thinned(model: Model, column: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The training rows with their weights, or those at so many even quantiles of their outputs."""
    kept = training_rows(model, "explain")
    weights = kept.weights[kept.sample]
    if len(weights) <= count:
        return kept.X, weights
    order = np.argsort(outputs_of(model, kept.X)[:, column], kind="stable")
    levels = (np.arange(count) + 0.5) / count * weights.sum()
    return kept.X[order[np.searchsorted(np.cumsum(weights[order]), levels)]], np.ones(count)
