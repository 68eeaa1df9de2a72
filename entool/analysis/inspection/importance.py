"""Permutation importance."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from entool.analysis.inspection.unseen_rows import Scorers, scorers_for, training_numbers, with_training_groups
from entool.analysis.records import labelled_rows, order_of
from entool.analysis.validation.estimate import position_of
from entool.core.data import Context, Data
from entool.core.gate.admission import check_groups
from entool.core.model import Model, check_trained
from entool.core.prediction import outputs_of
from entool.core.training import context_for
from entool.ensembles.bootstrap import units_of
from entool.numerics.statistics import mean_and_stderr
from entool.runtime import pool
from entool.runtime.checks import check_count
from entool.runtime.report import Report, Reported

__all__ = ["importance"]

PRINTED_ROWS = 20
BATCH_CELLS = 1_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Importance(Reported):
    """What `importance` returns. Indexing by an input's name gives its value."""

    names: tuple[str, ...]
    values: np.ndarray
    stderr: np.ndarray
    error: float
    measure: str
    note: str

    def __getitem__(self, name: str | int) -> float:
        return float(self.values[position_of("input", name, self.names)])

    def _report(self) -> Report:
        largest = np.argsort(-self.values, kind="stable")[:PRINTED_ROWS]
        rows = [(self.names[at], self.values[at], self.stderr[at]) for at in largest]
        more = f"{len(self.names) - len(rows):,} more inputs matter less." if len(rows) < len(self.names) else ""
        title = f"Rise of the {self.measure} from {self.error:.4g} when an input is shuffled"
        return Report(title, ("input", "importance", "+-"), rows, list(filter(None, [more, self.note])))


def importance(
    model: Model,
    X: Any,
    y: Any,
    *,
    repeats: int = 5,
    weights: Any = None,
    groups: Any = None,
    seed: int | None = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Importance:
    """How much the error rises when one input is shuffled among the rows.

    A training row is scored only by members that did not train on it. A model that has no such members, and is given
    its training data, is refitted on five partitions. Inputs that carry the same information share their importance.

    Parameters
    ----------
    model : Model
        A trained model of any kind.
    X, y : arrays or tables
        The training data, or new rows.
    repeats : int
        Shuffles of each input.
    weights : (rows,) numbers, optional
    groups : (rows,) labels, optional
        The standard errors go by these. Training rows keep the groups and the order that they were trained with.
    seed, n_jobs, progress
        As in `train`.

    Returns
    -------
    Importance
        ``names``, ``values`` and ``stderr`` are in the order of the training X's columns, of which a text column is
        one. The values are rises of the mean squared error or the log loss above ``error``.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(100, 3))
    >>> model = et.train(et.ridge(), X, X[:, 1] + 0.1 * X[:, 2])
    >>> result = et.importance(model, X, X[:, 1] + 0.1 * X[:, 2])
    >>> result.names[result.values.argmax()]
    'x1'
    """
    repeats, context = check_count("repeats", repeats, 1, 10_000), context_for(seed)
    data = _rows_to_score(model, X, y, weights, groups)
    return pool.run(lambda: _importance(model, data, repeats, context), n_jobs=n_jobs, progress=progress, long=True)


def _rows_to_score(model: Model, X: Any, y: Any, weights: Any, groups: Any) -> Data:
    schema = check_trained(model)[1]
    matrix, targets, row_weights = labelled_rows(model, X, y, weights)
    rows = np.flatnonzero(row_weights)
    if len(rows) < 2:
        raise ValueError("importance shuffles an input among the rows, so it needs at least 2. Give more rows.")
    codes = None if groups is None else check_groups(groups, len(matrix), rows)
    ordered, gap = order_of(model)
    used = matrix[rows], targets[rows], row_weights[rows] * len(rows)
    return Data(*used, rows, len(matrix), schema, codes, ordered=ordered, gap=gap)


def _importance(model: Model, data: Data, repeats: int, context: Context) -> Importance:
    numbers, complete = training_numbers(model, data)
    data = with_training_groups(model, data, numbers)
    scorers = scorers_for(model, data, numbers, complete, context.child(0))
    scored = np.flatnonzero(scorers.shares.any(axis=1))
    weights, units, input_of_column = data.weights[scored], units_of(data)[scored], data.schema.input_of_column
    before = _losses(scorers, data, scored, data.X[scored])
    batches = pool.chunks(repeats, max(1, BATCH_CELLS // data.X.size))

    def rise(at: int) -> tuple[float, float]:
        columns, rng = np.flatnonzero(input_of_column == at), context.child(1, at).rng
        total = np.zeros(len(scored))
        for count in (batch.stop - batch.start for batch in batches):
            rows = np.tile(scored, count)
            donors = np.concatenate([rng.permutation(len(data))[scored] for _ in range(count)])
            shuffled = data.X[rows]
            shuffled[:, columns] = data.X[np.ix_(donors, columns)]
            total += (_losses(scorers, data, rows, shuffled).reshape(count, -1) - before).sum(axis=0)
        return mean_and_stderr(total / repeats, weights, units)

    values, stderr = np.array(pool.parallel_map(rise, range(data.schema.n_inputs), "importance")).T
    error, measure = float(np.average(before, weights=weights)), data.task.measure
    return Importance(data.schema.input_names, values, stderr, error, measure, scorers.note)


def _losses(scorers: Scorers, data: Data, rows: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Of these rows, with the inputs X in place of their own."""
    outputs = np.zeros((len(rows), data.n_outputs))
    for model, shares in zip(scorers.models, scorers.shares.T, strict=True):
        own = np.flatnonzero(shares[rows])
        outputs[own] += shares[rows[own], None] * outputs_of(model, X[own])
    return data.task.row_losses(outputs / scorers.shares.sum(axis=1)[rows, None], data.y[rows])
