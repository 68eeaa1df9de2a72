"""A model's outputs for the same rows, again and again, each time with a few columns replaced.

Evaluating anew would read all columns for each change, so shuffling every input would take time quadratic in their
number. A kind that can do better says how in `Kind.changed`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice

import numpy as np

from entool.core.encoding import encoded, encoded_change
from entool.core.evaluation import combine_outputs, finished, kind_outputs
from entool.core.model import Model
from entool.core.registry import Change, kind_of
from entool.runtime import pool
from entool.runtime.deadlines import checkpoint

STACKED_CELLS = 100_000  # so many values of X are evaluated in one call, which pays for the call


def changed_outputs(model: Model, X: np.ndarray, changes: Iterable[Change]) -> Iterator[np.ndarray]:
    """What `evaluate_model` would give after each of the changes alone."""
    core, kind = model.core, kind_of(model)
    if core.combination is not None:
        changes = list(changes)
        # The rule acts on each row alone, so the changes can be laid end to end.
        of_members = (np.concatenate(list(changed_outputs(member, X, changes))) for member in core.combination.members)
        return iter(np.split(finished(model, combine_outputs(core.combination, of_members)), len(changes)))
    X = encoded(core, X)
    changes = (Change(*encoded_change(core, *change)) for change in changes)
    if kind.constant:
        same = kind_outputs(kind, model.state, core, X)
        outputs: Iterator[np.ndarray] = (same for _ in changes)
    elif kind.changed is None:
        outputs = by_evaluation(partial(kind_outputs, kind, model.state, core), X, changes)
    elif core.copies:
        changes = list(changes)
        outputs = map(np.hstack, zip(*(list(kind.changed(copy, X, changes)) for copy in core.copies), strict=True))
    else:
        outputs = kind.changed(model.state, X, changes)
    return _finished_each(model, outputs)


def _finished_each(model: Model, outputs: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """A kind yields one and the same array for all changes that it does not notice."""
    last = result = np.empty(0)
    for raw in outputs:
        if raw is not last:
            last, result = raw, finished(model, raw)
        yield result


def only_in(used: np.ndarray, n_columns: int, changes: Iterable[Change]) -> Iterator[Change]:
    """Without the columns that a model never reads. `used` lists the others."""
    read = np.zeros(n_columns, dtype=bool)
    read[used] = True
    for columns, values in changes:
        yield Change(columns[read[columns]], values[:, read[columns]])


def by_evaluation(
    evaluate: Callable[[np.ndarray], np.ndarray], X: np.ndarray, changes: Iterable[Change]
) -> Iterator[np.ndarray]:
    """X is copied once, and each change is made and undone in that copy. It keeps the order of X's axes in memory."""
    count, waiting = max(1, STACKED_CELLS // X.size), iter(changes)
    unchanged, stack = evaluate(X), np.array(X) if count == 1 else np.tile(X, (count, 1))
    places = pool.chunks(len(stack), len(X))
    while batch := list(islice(waiting, count)):
        checkpoint()
        real = [change for change in batch if len(change.columns)]
        for rows, (columns, values) in zip(places, real, strict=False):
            stack[rows, columns] = values
        # A copy, in case the outputs are a view of the inputs.
        outputs = iter(np.split(np.array(evaluate(stack[: len(real) * len(X)])), len(real)) if real else ())
        for rows, (columns, _) in zip(places, real, strict=False):
            stack[rows, columns] = X[:, columns]
        yield from (next(outputs) if len(change.columns) else unchanged for change in batch)
