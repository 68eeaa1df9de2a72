"""Permutation importance."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from entool.analysis.inspection.unseen_rows import Scorers, scorers_for, training_numbers, with_training_groups
from entool.analysis.records import labelled_rows
from entool.core.changed_inputs import changed_outputs
from entool.core.data import Context, Data
from entool.core.model import Model
from entool.core.registry import Change
from entool.core.schema import Schema
from entool.core.training import context_for
from entool.numerics.statistics import mean_and_stderr
from entool.runtime import pool
from entool.runtime.checks import check_count, position_of
from entool.runtime.frames import DataFrame, frame
from entool.runtime.report import Report, Reported

__all__ = ["importance"]

PRINTED_ROWS = 20
MOST_JOBS = 16  # each pays once for evaluating the models as they are
OUTPUT_CELLS, BLOCK_CELLS, BLOCK_ROWS = 2_000_000, 4_000_000, 8192  # what one job holds: of outputs, and of X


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

    def to_frame(self) -> DataFrame:
        """A pandas table with the importance and its standard error, for each input."""
        return frame(list(zip(self.names, self.values, self.stderr, strict=True)), ["input", "importance", "stderr"], 1)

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
    sets: Mapping[str, Any] | None = None,
    repeats: int = 5,
    weights: Any = None,
    groups: Any = None,
    seed: int | None = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Importance:
    """How much the error rises when one input is shuffled among the rows.

    A training row is scored only by members that did not train on it. A model that has no such members, and is given
    its training data, is refitted on five partitions. A model without the record of its rows (`strip`,
    ``keep_rows=False``) needs new rows. Inputs that carry the same information share their importance, unless they
    are in one of the `sets`.

    Parameters
    ----------
    model : Model
        A trained model of any kind.
    X, y : arrays or tables
        The training data, or new rows.
    sets : dict of a name and inputs, optional
        Each set is shuffled as a whole, and only these are scored. Inputs are names or positions, in a list, a range
        or a slice of positions: ``{"water band": range(40, 55)}``. Sets may overlap.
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
        one, or of `sets`. The values are rises of the mean squared error or the log loss above ``error``.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(100, 3))
    >>> model = et.train(et.ridge(), X, X[:, 1] + 0.1 * X[:, 2])
    >>> result = et.importance(model, X, X[:, 1] + 0.1 * X[:, 2])
    >>> result.names[result.values.argmax()]
    'x1'
    """
    repeats = check_count("repeats", repeats, 1, 10_000)
    context = context_for(seed)
    data = labelled_rows(model, X, y, weights, groups)
    if len(data) < 2:
        raise ValueError("importance shuffles an input among the rows, so it needs at least 2. Give more rows.")
    work = partial(
        importance_on, model, data, None if sets is None else _check_sets(sets, data.schema), repeats, context
    )
    return pool.run(work, n_jobs=n_jobs, progress=progress, long=True)


def _check_sets(sets: Any, schema: Schema) -> dict[str, np.ndarray]:
    """The columns of each."""
    if not isinstance(sets, Mapping) or not sets:
        raise TypeError("sets must be a dict of names and their inputs, such as {'lipids': ['ldl', 'hdl']}.")
    found = {}
    for name, inputs in sets.items():
        if isinstance(inputs, slice):
            if not all(end is None or isinstance(end, Integral) for end in (inputs.start, inputs.stop, inputs.step)):
                raise TypeError(f"The slice of the set {name!r} must be of positions. For names, give a list.")
            inputs = range(schema.n_inputs)[inputs]
        listed = list(inputs) if isinstance(inputs, Iterable) and not isinstance(inputs, str) else [inputs]
        if not listed:
            raise ValueError(f"The set {name!r} has no inputs. Give it at least one, or leave it out.")
        positions = [position_of("input", one, schema.input_names) for one in listed]
        for one, at in zip(listed, positions, strict=True):
            if not isinstance(one, str) and str(one) in schema.input_names and schema.input_names[at] != str(one):
                raise ValueError(
                    f"In the set {name!r}, {one} is both a position and an input's name. Give names, as text."
                )
        found[str(name)] = np.flatnonzero(np.isin(schema.input_of_column, positions))
    return found


def importance_on(
    model: Model, data: Data, sets: Mapping[str, np.ndarray] | None, repeats: int, context: Context
) -> Importance:
    numbers, complete = training_numbers(model, data)
    data = with_training_groups(model, data, numbers)
    scorers = scorers_for(model, data, numbers, complete, context.child(0))
    scored = np.flatnonzero(scorers.shares.any(axis=1))
    weights = data.weights[scored]
    units = data.units[scored]
    names = tuple(sets or data.schema.input_names)
    n_inputs = len(names)
    cells = len(scored) * data.n_outputs
    columns = list(sets.values() if sets else map(data.schema.columns_of, range(n_inputs)))
    batches = pool.chunks(repeats, max(1, OUTPUT_CELLS // cells))

    def rises(inputs: slice) -> list[tuple[float, float]]:
        rngs = [context.child(1, at).rng for at in range(n_inputs)[inputs]]
        totals = np.zeros((len(rngs), len(scored)))
        for count in (batch.stop - batch.start for batch in batches):
            donors = [np.concatenate([rng.permutation(len(data))[scored] for _ in range(count)]) for rng in rngs]
            before, *after = _losses(scorers, data, np.tile(scored, count), columns[inputs], donors)
            totals += (np.array(after) - before).reshape(len(rngs), count, -1).sum(axis=1)
        return [mean_and_stderr(total / repeats, weights, units) for total in totals]

    size = max(1, min(-(-n_inputs // MOST_JOBS), OUTPUT_CELLS // (cells * batches[0].stop)))
    values, stderr = np.concatenate(pool.parallel_map(rises, pool.chunks(n_inputs, size), "importance")).T
    error = float(np.average(_losses(scorers, data, scored, [], [])[0], weights=weights))
    return Importance(names, values, stderr, error, data.task.measure, scorers.note)


def _losses(
    scorers: Scorers, data: Data, rows: np.ndarray, columns: list[np.ndarray], donors: list[np.ndarray]
) -> np.ndarray:
    """(1 + inputs, rows): first of these rows as they are, and then with each input's columns from its donor rows."""
    outputs = np.zeros((1 + len(columns), len(rows), data.n_outputs))
    for model, shares in zip(scorers.models, scorers.shares.T, strict=True):
        judging = np.flatnonzero(shares[rows])
        for block in pool.chunks(len(judging), max(1, min(BLOCK_ROWS, BLOCK_CELLS // data.X.shape[1]))):
            own = judging[block]
            changes = [Change(np.empty(0, dtype=np.intp), np.empty((len(own), 0)))]
            changes += [Change(at, data.X[donor[own, None], at]) for at, donor in zip(columns, donors, strict=True)]
            outputs[:, own] += shares[rows[own], None] * np.array(
                list(changed_outputs(model, data.X[rows[own]], changes))
            )
    if not np.isfinite(outputs).all():
        row = data.rows[rows[np.argwhere(~np.isfinite(outputs))[0, 1]]]
        raise ValueError(f"The model has no finite output for row {row}. Check that row of X for wild values.")
    outputs /= scorers.shares.sum(axis=1)[rows, None]
    return data.task.row_losses(outputs.transpose(1, 0, 2), data.y[rows, None]).T
