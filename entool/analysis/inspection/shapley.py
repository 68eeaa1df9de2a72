"""Why a model gave a row its output: Shapley values."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from entool.analysis.inspection.games import games_for
from entool.analysis.records import as_data, can_evaluate
from entool.core.data import Context
from entool.core.evaluation import coefficients_of, model_task
from entool.core.gate.new_rows import encode_inputs
from entool.core.model import Model, trained_parts
from entool.core.prediction import outputs_of
from entool.core.record import TrainingRows
from entool.core.schema import Schema
from entool.core.tasks.task import Readout
from entool.core.training import context_for
from entool.numerics.shapley import AllCoalitions
from entool.runtime import pool
from entool.runtime.checks import position_of
from entool.runtime.frames import DataFrame, frame
from entool.runtime.report import Report, Reported

__all__ = ["explain"]

PRINTED_ROWS = 20


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Reported):
    """What `explain` returns. Indexing by a feature's name gives its value for each row."""

    values: np.ndarray
    base: float
    names: tuple[str, ...]
    output: str
    exact: bool
    _inputs: np.ndarray  # of the rows explained: each number, or the number of each category
    _schema: Schema

    def __getitem__(self, name: str | int) -> np.ndarray:
        return self.values[:, position_of("input", name, self.names)]

    def to_frame(self) -> DataFrame:
        """A pandas table of the values, with a column for each input."""
        return frame(self.values, self.names)

    def _text_of(self, row: int, at: int) -> str:
        value, levels = self._inputs[row, at], self._schema.levels_of(at)
        return "missing" if np.isnan(value) else str(levels[int(value)]) if levels else f"{value:.4g}"

    def _on_a_scale(self, at: int) -> np.ndarray:
        """Which rows have a number, or a category that has an order."""
        return self._inputs[:, at] < (self._schema.n_ordered(at) if self._schema.levels_of(at) else np.inf)

    def _report(self) -> Report:
        sizes = np.abs(self.values).mean(axis=0)
        largest = np.argsort(-sizes, kind="stable")[:PRINTED_ROWS]
        notes = [f"{len(sizes) - len(largest):,} more features move it less."] if len(largest) < len(sizes) else []
        notes += [] if self.exact else ["They come from sampled orders of the features, so they vary a little by seed."]
        title = f"Shapley (SHAP) values for the {self.output}, from a base of {self.base:.4g}"
        if len(self.values) > 1:
            rows = [(self.names[at], sizes[at]) for at in largest]
            return Report(f"{title}, on {len(self.values):,} rows", ("feature", "mean absolute value"), rows, notes)
        own = [(self.names[at], self._text_of(0, at), self.values[0, at]) for at in largest]
        return Report(f"{title} to {self.base + self.values.sum():.4g}", ("feature", "is", "adds"), own, notes)


def explain(
    model: Model,
    X: Any,
    background: Any = None,
    *,
    positive: Any = None,
    output: str | int | None = None,
    time: float | None = None,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Explanation:
    """Shapley (SHAP) values: how much each feature moves each row's prediction away from the mean prediction.

    A feature that is left out takes the values of the background rows (interventional Shapley values). So this explains
    the model, and no cause. The values are exact for up to 8 features, and for a linear regression. Otherwise they are
    estimated from sampled orders of the features.

    Parameters
    ----------
    model : Model
        A trained model of any kind.
    X : array, table or recordings, (rows, features)
        The rows to explain. The time grows with their number.
    background : array, table or recordings, optional
        The reference rows, whose mean prediction is the base. They are used whole, so keep them to tens of rows. By
        default the training rows, or where those would take long, an evenly spread part of them. A model without the
        record of its rows (`strip`, ``keep_rows=False``) needs it.
    positive : label, optional
        The class whose probability is explained. Of two, by default that of `with_threshold`, or the second; more need
        it. Of grades, that grade or a higher one; by default the mean grade is explained.
    output : str or int, optional
        For a regression with several outputs, the name or position of the one to explain.
    time : float, optional
        For survival, use the probability of no event by this time in place of the restricted mean survival time.
    seed : int, optional
        Fixes the sampled orders. By default one is drawn, so estimated values vary a little from call to call.
    n_jobs : int, optional
        The number of threads; by default all the cores that the process is allowed.
    progress : bool, optional
        Whether to show a progress bar. By default long work shows one on a terminal or in a notebook.

    Returns
    -------
    Explanation
        Print it, or pass it to `plot_explanation`. It has:

        - ``values``, (rows, features) in the order of ``names``, with a text column as one feature. ``result[name]`` is
          one column, and ``to_frame()`` a table of all.
        - ``base``, the mean prediction on the background. A row's values sum to its prediction or probability less
          this.
        - ``output``, what is explained, and ``exact``, which is False if orders were sampled.

    References
    ----------
    - Strumbelj, E. and Kononenko, I. (2014). Explaining prediction models and individual predictions with feature
      contributions. *Knowledge and Information Systems* 41, 647-665.
    - Lundberg, S. M. and Lee, S.-I. (2017). A unified approach to interpreting model predictions. *Advances in Neural
      Information Processing Systems* 30, 4765-4774.

    Examples
    --------
    >>> X = np.array([[0, 0], [2, 0], [0, 2], [2, 2]])
    >>> result = et.explain(et.train(et.ridge(penalty=0), X, 3 * X[:, 0] + X[:, 1] + 0.5), [2, 0])
    >>> result.values.round(6), round(result.base, 6)
    (array([[ 3., -1.]]), 4.5)
    """
    schema, context = model_task(model).schema, context_for(seed)
    readout = model_task(model).at(time).readout(positive, output, model.core.decision)
    rows = encode_inputs(schema, X, n_jobs=n_jobs)
    given = None if background is None else encode_inputs(schema, background, n_jobs=n_jobs)
    if not len(rows) or (given is not None and not len(given)):
        raise ValueError(f"{'background' if len(rows) else 'X'} has no rows. Give at least one.")
    used = model.record.rows if given is None else given
    if used is None or (isinstance(used, TrainingRows) and not can_evaluate(model, used)):
        raise ValueError(
            f"This {model.kind} has no record of its training rows (strip, keep_rows=False, long recordings), which "
            "are the usual background. Pass background=, with rows of the kind that it is used on."
        )
    work = partial(_explanation, model, rows, used, readout, context)
    return pool.run(work, n_jobs=n_jobs, progress=progress, long=True)


def _explanation(
    model: Model, rows: np.ndarray, background: np.ndarray | TrainingRows, readout: Readout, context: Context
) -> Explanation:
    schema = model_task(model).schema
    if isinstance(background, TrainingRows):
        background = background._replace(X=as_data(model, background).X)
    outputs_of(model, rows)  # it names a row that has no finite output
    if (of_a_plane := _of_a_plane(model, rows, background, readout)) is not None:
        (values, base), exact = of_a_plane, True
    else:
        games = games_for(model, readout, background, context)

        def of_row(row: np.ndarray) -> np.ndarray:
            return np.sum(pool.parallel_map(lambda game: game.values(row), games), axis=0)

        values = np.array(pool.parallel_map(of_row, np.ascontiguousarray(rows), "explain"))
        base, exact = sum(game.base for game in games), isinstance(games[0].scheme, AllCoalitions)
    if not np.isfinite(values).all():
        row = np.argwhere(~np.isfinite(values))[0, 0]
        raise ValueError(f"The model has no finite output for mixtures of row {row}. Check it for outliers.")
    inputs = np.column_stack([schema.values_of(at, rows) for at in range(schema.n_inputs)])
    return Explanation(values, base, schema.input_names, readout.name, exact, inputs, schema)


def _of_a_plane(
    model: Model, rows: np.ndarray, background: np.ndarray | TrainingRows, readout: Readout
) -> tuple[np.ndarray, float] | None:
    """The values slope (x - mean x) and the base, if the model is a plane on all of these rows."""
    task = model_task(model)
    X, weights = (
        (background, None)
        if isinstance(background, np.ndarray)
        else (background.X, background.weights[background.sample])
    )
    if not task.quantities or task.log_link or (table := coefficients_of(model, rows.shape[1])) is None:
        return None
    slopes, mean, schema = table[:-1] @ readout.weights, np.average(X, axis=0, weights=weights), task.schema
    # Blanks, limits and floors bend it. A floor could do so for a mixture of rows alone.
    if (
        schema.with_blanks
        or schema.nominal_numbers
        or np.isnan(rows).any()
        or np.isnan(mean).any()
        or _has_floor(model)
    ):
        return None
    values = np.add.reduceat(slopes * (rows - mean), schema.first_columns, axis=1)
    return values, float(readout.of(outputs_of(model, mean[None]))[0])


def _has_floor(model: Model) -> bool:
    return model.core.floor is not None or any(map(_has_floor, trained_parts(model)))
