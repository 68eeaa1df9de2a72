"""predict, predict_proba and predict_members."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from entool.core.evaluation import evaluate_model, model_task
from entool.core.gate.new_rows import LazyRows, open_rows
from entool.core.model import Model, check_trained
from entool.runtime import pool

__all__ = ["predict", "predict_members", "predict_proba"]

CHUNK_ROWS, CHUNK_CELLS = 2048, 500_000


def predict(model: Model, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
    """Values, or labels as they were given.

    Parameters
    ----------
    model : Model
        A trained model.
    X : array or table, (rows, inputs)
        A table's columns match by name. A 1-D X is one row, unless the model has one input.
    n_jobs : int, optional
        Threads. By default, the cores that the process is allowed.

    Returns
    -------
    ndarray
        In the layout of the training y: (rows,) or (rows, outputs).

    Examples
    --------
    >>> model = et.train(et.baseline(), [1, 2, 3], ["ill", "well", "well"])
    >>> et.predict(model, [4, 5]).tolist()
    ['well', 'well']
    """
    task = model_task(model)
    return task.predictions(outputs_of(model, open_rows(task.schema, X), n_jobs), model.core.decision)


def predict_proba(model: Model, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
    """Class probabilities.

    Parameters
    ----------
    model, X, n_jobs
        As in `predict`.

    Returns
    -------
    ndarray, (rows, classes)
        The columns are in the order of ``model.classes``.

    Examples
    --------
    >>> model = et.train(et.baseline(), [1, 2, 3, 4], ["ill", "well", "ill", "well"])
    >>> et.predict_proba(model, [5])
    array([[0.5, 0.5]])
    """
    schema = check_trained(model)[1]
    if schema.classes is None:
        raise ValueError(f"This model does {schema.task}. Use predict, or train it with task='classification'.")
    return outputs_of(model, open_rows(schema, X), n_jobs)


def predict_members(model: Model, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
    """The output of each member of an ensemble. A single model counts as its only member.

    Parameters
    ----------
    model, X, n_jobs
        As in `predict`.

    Returns
    -------
    ndarray, (rows, members)
        With a last axis for the classes' probabilities, or for the outputs if y had two dimensions.

    Examples
    --------
    >>> model = et.train(et.ensemble([et.baseline(), et.baseline()]), [1, 2], [1.5, 2.5])
    >>> et.predict_members(model, [3])
    array([[2., 2.]])
    """
    task = model_task(model)
    return task.in_layout(member_outputs_of(model, open_rows(task.schema, X), n_jobs))


def outputs_of(model: Model, matrix: np.ndarray | LazyRows, n_jobs: int | None = None) -> np.ndarray:
    """(rows, outputs) for encoded rows."""
    shape = (check_trained(model)[1].n_outputs,)
    return _in_chunks(lambda part: evaluate_model(model, part), matrix, shape, n_jobs)


def member_outputs_of(model: Model, matrix: np.ndarray | LazyRows, n_jobs: int | None = None) -> np.ndarray:
    """(rows, members, outputs) for encoded rows."""
    members = model.members or (model,)
    shape = (len(members), check_trained(model)[1].n_outputs)
    return _in_chunks(lambda part: np.stack([evaluate_model(m, part) for m in members], axis=1), matrix, shape, n_jobs)


def row_chunks(n_rows: int, n_columns: int) -> list[slice]:
    """As many rows as are worth evaluating at once."""
    return pool.chunks(n_rows, max(1, min(CHUNK_ROWS, CHUNK_CELLS // n_columns)))


def _in_chunks(
    evaluate: Callable[[np.ndarray], np.ndarray],
    matrix: np.ndarray | LazyRows,
    shape: tuple[int, ...],
    n_jobs: int | None,
) -> np.ndarray:
    def one_chunk(rows: slice) -> None:
        part = evaluate(np.ascontiguousarray(matrix[rows], dtype=float))
        if part.shape[1:] != shape:
            raise ValueError(f"The model gave outputs of shape {part.shape[1:]} for each row, and {shape} is needed.")
        if not np.isfinite(part).all():
            row = rows.start + np.argwhere(~np.isfinite(part))[0, 0]
            raise ValueError(f"The model has no finite output for row {row}. Check that row of X for wild values.")
        outputs[rows] = part

    outputs = np.empty((len(matrix), *shape))
    chunks = row_chunks(*matrix.shape)
    pool.run(lambda: pool.parallel_map(one_chunk, chunks), n_jobs=n_jobs)
    return outputs
