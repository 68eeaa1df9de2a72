"""Partial dependence."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from entool.core.gate.admission import check_weights
from entool.core.gate.new_rows import encode_inputs
from entool.core.model import Model, check_trained
from entool.core.prediction import outputs_of
from entool.core.schema import Schema
from entool.core.tasks.task import task_of
from entool.runtime import pool
from entool.runtime.checks import check_count, check_values, position_of
from entool.runtime.frames import DataFrame, frame
from entool.runtime.messages import listing
from entool.runtime.report import Report, Reported

__all__ = ["partial_dependence"]

USUAL_POINTS, MOST_POINTS = 20, 10_000
CENTRAL = (0.025, 0.975)  # the quantiles that a grid spans, so that one outlier does not stretch it
PRINTED_ROWS = 20


@dataclass(frozen=True, eq=False, repr=False)
class Dependence(Reported):
    """What `partial_dependence` returns. It unpacks as grid, values."""

    name: str
    grid: np.ndarray
    values: np.ndarray
    output_names: tuple[str, ...]
    _of_quantities: bool = True  # the names are y's own. Others say by themselves what is predicted
    _positive: int | None = None  # of two classes, the one that has a threshold

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter((self.grid, self.values))

    def to_frame(self) -> DataFrame:
        """A pandas table with a column for each output or class, indexed by the grid."""
        rows = [(at, *np.ravel(values)) for at, values in zip(self.grid.tolist(), self.values, strict=True)]
        return frame(rows, [self.name, *self.output_names], 1)

    def _report(self) -> Report:
        rows = [(at, *np.ravel(values)) for at, values in zip(self.grid, self.values, strict=True)]
        shown = rows[:: 1 + (len(rows) - 1) // PRINTED_ROWS]
        return Report(f"Partial dependence on {self.name}", (self.name, *self.output_names), shown)


def partial_dependence(
    model: Model,
    X: Any,
    column: str | int,
    grid: Any = None,
    *,
    weights: Any = None,
    time: float | None = None,
    n_jobs: int | None = None,
) -> Dependence:
    """Partial dependence: the mean prediction over the rows of X, with one feature set to each of some values.

    It describes the model, and is no causal effect.

    Parameters
    ----------
    model : Model
        A trained model.
    X : array, table or recordings, (rows, features)
        The rows to average over, such as the training data.
    column : str or int
        The feature to vary: its name, or its position in the training X.
    grid : int or list of values, optional
        The values to try. A count spreads that many over the central 95% of the feature; by default 20. A feature with
        no more distinct values than that gets those, and a text column its categories, with None for missing ones. In a
        list, None or NaN asks for a missing value. A column that is either one number or missing gets both.
    weights : array of numbers, (rows,), optional
        Sample weights for the rows of X; by default equal. Only their ratios matter.
    time : float, optional
        For survival, use the probability of no event by this time in place of the restricted mean survival time.
    n_jobs : int, optional
        The number of threads; by default all the cores that the process is allowed.

    Returns
    -------
    Dependence
        It unpacks as ``grid, values``, and has those, ``name`` and ``to_frame()``. ``values`` has a row for each point
        of the grid; for classes it is (points, classes) probabilities.

    References
    ----------
    - Friedman, J. H. (2001). Greedy function approximation: a gradient boosting machine. *Annals of Statistics* 29,
      1189-1232.

    Examples
    --------
    >>> X = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])
    >>> model = et.train(et.ridge(penalty=0), X, 3 * X[:, 0] + X[:, 1] + 0.5)
    >>> et.partial_dependence(model, X, 0).values.round(6)
    array([1., 4.])
    """
    schema = check_trained(model)[1]
    task = task_of(schema).at(time)
    at = position_of("input", column, schema.input_names)
    if at == schema.of_covariates.n_inputs:
        raise ValueError("A recording is no single value that could be varied. Name a covariate, or use importance.")
    matrix, name = encode_inputs(schema, X, n_jobs=n_jobs), schema.input_names[at]
    row_weights = check_weights(weights, len(matrix))
    if not row_weights.any():
        raise ValueError("There is no row to average over. Give at least one, with a weight above 0.")
    matrix, row_weights = matrix[row_weights > 0], row_weights[row_weights > 0]
    columns = schema.columns_of(at)
    if schema.levels_of(at):
        points, settings = _grid_of_categories(schema, at, grid)
    else:
        points = settings = _grid_of_numbers(name, matrix[:, columns[0]], grid)

    def mean_output(setting: np.ndarray) -> np.ndarray:
        changed = matrix.copy()
        changed[:, columns] = setting
        return row_weights @ outputs_of(model, changed) / row_weights.sum()

    values = np.array(pool.run(lambda: pool.parallel_map(mean_output, settings), n_jobs=n_jobs))
    positive = task.positive_column(None, model.core.decision) if task.two_classes else None
    return Dependence(name, points, task.in_layout(values), task.output_names, task.quantities, positive)


def _grid_of_categories(schema: Schema, at: int, grid: Any) -> tuple[np.ndarray, np.ndarray]:
    levels, settings = schema.levels_of(at), schema.columns_of_categories(at)
    if at in schema.with_blanks:
        levels, settings = (*levels, None), np.vstack([settings, np.full(settings.shape[1], np.nan)])
    chosen = levels if grid is None else list(grid) if np.ndim(grid) == 1 else []
    if not chosen or any(level not in levels for level in chosen):
        name = schema.input_names[at]
        raise ValueError(f"The grid for {name!r} must be a list of its categories: {listing(levels)}.")
    return np.array(chosen), settings[[levels.index(level) for level in chosen]]


def _grid_of_numbers(name: str, values: np.ndarray, grid: Any) -> np.ndarray:
    if np.ndim(grid):
        points = check_values("grid", grid, blanks=True)
        if points.ndim > 1 or not 0 < len(points) <= MOST_POINTS:
            raise ValueError(f"grid must be a count, or a flat list of 1 to {MOST_POINTS:,} values.")
        return points.copy()
    count = USUAL_POINTS if grid is None else check_count("grid", grid, 2, MOST_POINTS)
    blank = np.isnan(values)
    values = values[~blank]
    if not len(values):
        raise ValueError(f"{name!r} is missing in every row of X. Give the values to try as grid=[...].")
    distinct, (low, high) = np.unique(values), np.quantile(values, CENTRAL)
    if len(distinct) == 1 and blank.any():
        return np.r_[distinct, np.nan]
    if len(distinct) <= count:
        return distinct
    return np.linspace(low, high, count) if low < high else np.linspace(distinct[0], distinct[-1], count)
