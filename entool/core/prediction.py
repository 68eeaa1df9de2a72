"""predict, predict_proba, predict_survival and predict_members."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from entool.core.evaluation import evaluate_model, model_task
from entool.core.gate.new_rows import LazyRecordings, OpenRows, open_rows
from entool.core.model import Model, check_trained
from entool.core.tasks.survival import Survival
from entool.numerics.signals.batch import batches_of
from entool.runtime import pool
from entool.runtime.checks import check_memory, check_values
from entool.runtime.warnings import warn

__all__ = ["predict", "predict_members", "predict_proba", "predict_survival"]

CHUNK_ROWS, CHUNK_CELLS = 2048, 500_000


def predict(model: Model, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
    """Predict the outcome of new rows: a value, or a class label.

    Parameters
    ----------
    model : Model
        A trained model.
    X : array, table or recordings, (rows, features)
        The rows to predict for. A table's columns are matched by name, and extra ones are ignored. A 1-D X is one row,
        unless the model has a single feature.
    n_jobs : int, optional
        The number of threads; by default all the cores that the process is allowed.

    Returns
    -------
    ndarray, (rows,) or (rows, outputs)
        In the shape that y had in training. For classes it is the likeliest label, unless `with_threshold` set another
        rule; for grades the median grade; for counts the mean; and for survival the restricted mean survival time up to
        ``model.horizon``, as (rows,).

    Examples
    --------
    >>> model = et.train(et.baseline(), [1, 2, 3], ["ill", "well", "well"])
    >>> et.predict(model, [4, 5]).tolist()
    ['well', 'well']
    """
    task = model_task(model)
    return task.predictions(outputs_of(model, open_rows(task.schema, X), n_jobs), model.core.decision)


def predict_proba(model: Model, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
    """Predict the probability of each class or grade.

    Parameters
    ----------
    model : Model
        A trained classifier, or a model of grades (``task="ordinal"``).
    X : array, table or recordings, (rows, features)
        The rows to predict for. A table's columns are matched by name, and extra ones are ignored. A 1-D X is one row,
        unless the model has a single feature.
    n_jobs : int, optional
        The number of threads; by default all the cores that the process is allowed.

    Returns
    -------
    ndarray, (rows, classes)
        Each row sums to 1. The columns are in the order of ``model.classes``.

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


def predict_survival(model: Model, X: Any, times: Any, *, n_jobs: int | None = None) -> np.ndarray:
    """Predict survival curves: each row's probability of no event yet, at each of the given times.

    Parameters
    ----------
    model : Model
        A model that was trained with ``task="survival"``.
    X : array, table or recordings, (rows, features)
        The rows to predict for. A table's columns are matched by name, and extra ones are ignored. A 1-D X is one row,
        unless the model has a single feature.
    times : float or list of floats
        In the units of the training times, in any order. Beyond the training rows' follow-up a curve stays at its last
        value, with a warning.
    n_jobs : int, optional
        The number of threads; by default all the cores that the process is allowed.

    Returns
    -------
    ndarray, (rows, times)
        Survival probabilities, which are 1 at time 0 and never rise with time. The risk of an event is 1 minus these.

    Examples
    --------
    >>> model = et.train(et.baseline(), [1, 2, 3, 4], [[10, 1], [20, 0], [30, 1], [40, 0]], task="survival")
    >>> et.predict_survival(model, [5], [0, 15, 35])
    array([[1.   , 0.75 , 0.375]])
    """
    task = model_task(model)
    if not isinstance(task, Survival):
        raise ValueError(f"This model does {task.name}. Use predict, or train it with task='survival'.")
    times, rows = np.atleast_1d(check_values("times", times, 0)), open_rows(task.schema, X)
    if times.ndim > 1:
        raise ValueError(f"times must be a flat list, the same for all rows, and has the shape {times.shape}.")
    check_memory(8.0 * len(rows) * len(times), f"{len(rows):,} curves of {len(times):,} times", "Ask for fewer.")
    if (late := times > task.grid.knots[-1]).any():
        warn(
            f"The training rows' follow-up ends by {task.grid.knots[-1]:.4g}, so nothing is known of the time "
            f"{times[late][0]:g}. The curves keep their last values, which is too hopeful. Check the units of times."
        )

    def curves(part: np.ndarray) -> np.ndarray:
        return task.grid.curves_at(task.normalized(np.minimum(evaluate_model(model, part), 1)), times)

    return _in_chunks(curves, rows, (len(times),), n_jobs)


def predict_members(model: Model, X: Any, *, time: float | None = None, n_jobs: int | None = None) -> np.ndarray:
    """The prediction of each member of an ensemble, before they are combined.

    Parameters
    ----------
    model : Model
        A trained ensemble. A single model counts as its only member.
    X : array, table or recordings, (rows, features)
        The rows to predict for. A table's columns are matched by name, and extra ones are ignored. A 1-D X is one row,
        unless the model has a single feature.
    time : float, optional
        For survival, use the probability of no event by this time in place of the restricted mean survival time.
    n_jobs : int, optional
        The number of threads; by default all the cores that the process is allowed.

    Returns
    -------
    ndarray, (rows, members)
        In the order of ``model.members``. There is a last axis for the classes' probabilities, or for the outputs if y
        had two dimensions.

    Examples
    --------
    >>> model = et.train(et.ensemble([et.baseline(), et.baseline()]), [1, 2], [1.5, 2.5])
    >>> et.predict_members(model, [3])
    array([[2., 2.]])
    """
    task = model_task(model).at(time)
    return task.in_layout(member_outputs_of(model, open_rows(task.schema, X), n_jobs))


def outputs_of(model: Model, matrix: OpenRows, n_jobs: int | None = None) -> np.ndarray:
    """(rows, outputs) for encoded rows."""
    shape = (check_trained(model)[1].n_outputs,)
    return _in_chunks(lambda part: evaluate_model(model, part), matrix, shape, n_jobs)


def member_outputs_of(model: Model, matrix: OpenRows, n_jobs: int | None = None) -> np.ndarray:
    """(rows, members, outputs) for encoded rows."""
    members = model.members or (model,)
    shape = (len(members), check_trained(model)[1].n_outputs)
    return _in_chunks(lambda part: np.stack([evaluate_model(m, part) for m in members], axis=1), matrix, shape, n_jobs)


def row_chunks(n_rows: int, n_columns: int) -> list[slice]:
    """As many rows as are worth evaluating at once."""
    return pool.chunks(n_rows, max(1, min(CHUNK_ROWS, CHUNK_CELLS // n_columns)))


def _in_chunks(
    evaluate: Callable[[np.ndarray], np.ndarray],
    matrix: OpenRows,
    shape: tuple[int, ...],
    n_jobs: int | None,
) -> np.ndarray:
    def one_chunk(rows: slice) -> None:
        encoded = np.ascontiguousarray(matrix[rows], dtype=float)
        part = np.concatenate([evaluate(encoded[own]) for own in row_chunks(*encoded.shape)])
        if part.shape[1:] != shape:
            raise ValueError(f"The model gave outputs of shape {part.shape[1:]} for each row, and {shape} is needed.")
        if not np.isfinite(part).all():
            row = rows.start + np.argwhere(~np.isfinite(part))[0, 0]
            raise ValueError(f"The model has no finite output for row {row}. Check that row of X for outliers.")
        outputs[rows] = part

    outputs = np.empty((len(matrix), *shape))
    chunks = batches_of(matrix.signals) if isinstance(matrix, LazyRecordings) else row_chunks(*matrix.shape)
    pool.run(lambda: pool.parallel_map(one_chunk, chunks), n_jobs=n_jobs)
    return outputs
