"""Permutation importance."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from entool.analysis.inspection.recording_parts import USUAL_STRETCHES, Part, joined, parts_of, with_part_from
from entool.analysis.inspection.unseen_rows import Scorers, scorers_for, training_numbers, with_training_groups
from entool.analysis.records import labelled_rows
from entool.core.changed_inputs import changed_outputs
from entool.core.data import Context, Data
from entool.core.evaluation import evaluate_model
from entool.core.model import Model
from entool.core.prediction import row_chunks
from entool.core.registry import Change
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
MOST_STRETCHES = 100
SHUFFLED_RECORDINGS, MOST_RECORDINGS = 300, 1000  # for each part: the aim, and the limit of those that are scored


@dataclass(frozen=True, eq=False, repr=False)
class Importance(Reported):
    """What `importance` returns. Indexing by a feature's name gives its value."""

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
        more = f"{len(self.names) - len(rows):,} more features matter less." if len(rows) < len(self.names) else ""
        title = f"Permutation importance: rise of the {self.measure} from {self.error:.4g} when a feature is shuffled"
        return Report(title, ("feature", "importance", "std. error"), rows, list(filter(None, [more, self.note])))


def importance(
    model: Model,
    X: Any,
    y: Any,
    *,
    sets: Mapping[str, Any] | None = None,
    repeats: int = 5,
    stretches: int = USUAL_STRETCHES,
    weights: Any = None,
    groups: Any = None,
    seed: int | None = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Importance:
    """Permutation feature importance: how much the error rises when one feature is shuffled among the rows.

    A training row is scored only by members that did not train on it. A model that has no such members, and is given
    its training data, is refitted on five cross-validation folds. Features that carry the same information share their
    importance, unless they are in one of the `sets`.

    Of `recordings` it shuffles each covariate, the whole recording, each channel, and each stretch of time. Every
    shuffle transforms the recordings anew, so there are only as many `repeats` as give about 300 of them.

    Parameters
    ----------
    model : Model
        A trained model of any kind.
    X : array, table or recordings, (rows, features)
        The training data, or new rows. A model without the record of its rows (`strip`, ``keep_rows=False``) needs new
        ones.
    y : array or table
        The observed outcome of each row of X, in the form that training had.
    sets : dict, optional
        Named sets of features, each of which is shuffled as a whole (grouped importance); only these are then scored.
        Features are names or positions, in a list, a range or a slice of positions: ``{"water band": range(40, 55)}``.
        Sets may overlap. By default each feature is scored alone.
    repeats : int, default 5
        How often each feature is shuffled. More give steadier values, and take longer.
    stretches : int, default 8
        For recordings, into how many equal stretches of time they are cut. A stretch from another recording is moved to
        its new baseline, and faded in.
    weights : array of numbers, (rows,), optional
        Sample weights for the rows of X; by default equal. Only their ratios matter.
    groups : array of labels, (rows,), optional
        The patient or batch of each row, by which the standard errors then go. Training rows keep the groups and the
        order that they were trained with.
    seed : int or None, default 0
        Fixes the shuffles and any refits. None draws a new seed.
    n_jobs : int, optional
        The number of threads; by default all the cores that the process is allowed.
    progress : bool, optional
        Whether to show a progress bar. By default long work shows one on a terminal or in a notebook.

    Returns
    -------
    Importance
        Print it for a ranking. It has:

        - ``names``, ``values`` and ``stderr``, in the order of the training X's columns, or of `sets`. A text column is
          one feature. ``result[name]`` is one value, and ``to_frame()`` a table of all.
        - ``error``, the loss with nothing shuffled, above which the values are rises, and ``measure``, its name, such
          as the squared error or the log loss.

    References
    ----------
    - Breiman, L. (2001). Random forests. *Machine Learning* 45, 5-32.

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
    stretches = check_count("stretches", stretches, 1, MOST_STRETCHES)
    data = labelled_rows(model, X, y, weights, groups, n_jobs=n_jobs)
    if len(data) < 2:
        raise ValueError("importance shuffles an input among the rows, so it needs at least 2. Give more rows.")
    work = partial(importance_on, model, data, sets, repeats, context, stretches)
    return pool.run(work, n_jobs=n_jobs, progress=progress, long=True)


def _check_sets(sets: Any, names: Sequence[str]) -> dict[str, list[int]]:
    """The positions of each one's inputs. By default each input is a set."""
    if sets is None:
        return {name: [at] for at, name in enumerate(names)}
    if not isinstance(sets, Mapping) or not sets:
        raise TypeError("sets must be a dict of names and their inputs, such as {'lipids': ['ldl', 'hdl']}.")
    found = {}
    for name, inputs in sets.items():
        if isinstance(inputs, slice):
            if not all(end is None or isinstance(end, Integral) for end in (inputs.start, inputs.stop, inputs.step)):
                raise TypeError(f"The slice of the set {name!r} must be of positions. For names, give a list.")
            inputs = range(len(names))[inputs]
        listed = list(inputs) if isinstance(inputs, Iterable) and not isinstance(inputs, str) else [inputs]
        if not listed:
            raise ValueError(f"The set {name!r} has no inputs. Give it at least one, or leave it out.")
        positions = [position_of("input", one, names) for one in listed]
        for one, at in zip(listed, positions, strict=True):
            if not isinstance(one, str) and str(one) in names and names[at] != str(one):
                raise ValueError(
                    f"In the set {name!r}, {one} is both a position and an input's name. Give names, as text."
                )
        found[str(name)] = positions
    return found


def importance_on(
    model: Model, data: Data, sets: Any, repeats: int, context: Context, stretches: int = USUAL_STRETCHES
) -> Importance:
    parts = parts_of(data.schema, stretches) if data.schema.recordings else []
    chosen = _check_sets(sets, [part.name for part in parts] or data.schema.input_names)
    numbers, complete = training_numbers(model, data)
    data = with_training_groups(model, data, numbers)
    scorers = scorers_for(model, data, numbers, complete, context.child(0))
    scored = np.flatnonzero(scorers.shares.any(axis=1))
    if parts:
        shuffled = [joined(name, [parts[at] for at in own]) for name, own in chosen.items()]
        found = _rises_of_parts(scorers, data, scored, shuffled, repeats, context)
    else:
        columns = [np.concatenate(list(map(data.schema.columns_of, sorted(set(own))))) for own in chosen.values()]
        found = _rises_of_columns(scorers, data, scored, columns, repeats, context)
    values, stderr = np.array(found).T
    error = float(np.average(_losses(scorers, data, scored, [], [])[0], weights=data.weights[scored]))
    return Importance(tuple(chosen), values, stderr, error, data.task.measure, scorers.note)


def _rises_of_columns(
    scorers: Scorers, data: Data, scored: np.ndarray, columns: list[np.ndarray], repeats: int, context: Context
) -> list[tuple[float, float]]:
    """The mean rise for each set of columns, and its standard error."""
    weights, units = data.weights[scored], data.units[scored]
    n_inputs, cells = len(columns), len(scored) * data.n_outputs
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
    return [pair for part in pool.parallel_map(rises, pool.chunks(n_inputs, size), "importance") for pair in part]


def _rises_of_parts(
    scorers: Scorers, data: Data, scored: np.ndarray, parts: list[Part], repeats: int, context: Context
) -> list[tuple[float, float]]:
    """The same for recordings, whose features all change together."""
    scored = scored[:: 1 + len(scored) // MOST_RECORDINGS]
    repeats = min(repeats, max(1, round(SHUFFLED_RECORDINGS / len(scored))))
    shares = scorers.shares[scored] / scorers.shares[scored].sum(axis=1, keepdims=True)
    patterns, pattern_of_model = np.unique(shares.T > 0, axis=0, return_inverse=True)

    def losses(X: np.ndarray) -> np.ndarray:
        outputs = np.zeros((len(X), data.n_outputs))
        for number, judging in enumerate(map(np.flatnonzero, patterns)):
            for rows in (judging[block] for block in row_chunks(len(judging), X.shape[1])):
                own = X[rows]
                for at in np.flatnonzero(pattern_of_model == number).tolist():
                    outputs[rows] += shares[rows, at, None] * evaluate_model(scorers.models[at], own)
        return data.task.row_losses(outputs, data.y[scored])

    before = losses(data.X[scored])

    def rise(at: int) -> tuple[float, float]:
        rng = context.child(1, at).rng
        shuffled = (with_part_from(data, parts[at], scored, rng.permutation(len(data))[scored]) for _ in range(repeats))
        return mean_and_stderr(sum(map(losses, shuffled)) / repeats - before, data.weights[scored], data.units[scored])

    return pool.parallel_map(rise, range(len(parts)), "importance")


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
        raise ValueError(f"The model has no finite output for row {row}. Check that row of X for outliers.")
    outputs /= scorers.shares.sum(axis=1)[rows, None]
    return data.task.row_losses(outputs.transpose(1, 0, 2), data.y[rows, None]).T
