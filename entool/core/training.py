"""train: through the gate, into the pool."""

from __future__ import annotations

import secrets
import time
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.fitting import fit_model
from entool.core.frozen import handed_over
from entool.core.gate.admission import admit
from entool.core.gate.tables import index_checksum
from entool.core.model import Model, check_model, evolved
from entool.core.record import Partitions, TrainingRows
from entool.core.registry import kind_of, refusal, with_params
from entool.core.stripping import as_asked, forgoes_rows
from entool.core.wanted_views import viewed_for
from entool.runtime import deadlines, pool
from entool.runtime.checks import check_count
from entool.runtime.warnings import noted

__all__ = ["train"]

# Up to these sizes no library call lasts a second, so Ctrl-C is noticed without a waiting thread.
SHORT_ROWS, SHORT_CELLS = 1500, 100_000
# The sample of X that `novelty` and `importance` compare new rows with.
KEPT_ROWS, KEPT_CELLS = 5000, 250_000
# Of recordings the samples are kept too, if those of at least so many rows fit.
KEPT_SAMPLES, FEWEST_RECORDINGS = 4_000_000, 100


def train(
    model: Model,
    X: Any,
    y: Any,
    sampleclass: Any = None,
    trainparams: dict[str, Any] | None = None,
    eps: float = 0.0,
    weights: Any = None,
    *,
    groups: Any = None,
    task: str | None = None,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Model:
    """Train (fit) a model of any kind, and return it as a new Model.

    Hyperparameters that the constructor left open are tuned on these rows. The model that was passed in stays as it
    was.

    Parameters
    ----------
    model : Model
        What to train, from a constructor such as `ridge` or `crosstraining`. A trained one starts afresh.
    X : array, table or recordings, (rows, features)
        The features (inputs, predictors): an array, a list of rows, a dict of columns, or a pandas or polars frame. A
        1-D X is one feature. Text, categories, ranges such as "30-59" and missing values need no encoding, scaling or
        imputation. Outliers and missing-value codes such as -999 warn. For signals, pass ``recordings(signals, fs)``.
    y : array or table, (rows,) or (rows, outputs)
        The outcome (target): numbers, or class labels of any type. For survival two columns: the time, and then the
        event (1 or True; 0 or False is censored).
    sampleclass : array of int, (rows,), optional
        Keeps rows out without cutting the table: 0 trains, and a row with any other number has no influence at all. By
        default all rows train.
    trainparams : dict, optional
        Hyperparameters that override the model's own, by the names that its constructor takes, as in
        ``{"penalty": 1.0}`` for `ridge`.
    eps : float, default 0
        For regression, errors smaller than this, in the units of y, cost nothing in training (an epsilon-insensitive
        loss). Set it to a tolerance below which errors do not matter. A kind that cannot honour it raises an error.
    weights : array of numbers, (rows,), optional
        Sample weights; by default equal. Only their ratios matter, and a row of weight 0 has no influence at all. For a
        rate (``task="count"``), give the exposures.
    groups : array of labels, (rows,), optional
        The patient, batch or site of each row. A group stays on one side of every split, and confidence intervals go by
        group. Set it whenever rows are not independent, or the error estimate is too optimistic.
    task : {"regression", "classification", "survival", "count", "ordinal"}, optional
        By default text, boolean or categorical y, and y of exactly {0, 1} or {-1, 1}, is classification; a structured
        array of one boolean and one number is survival; and the rest is regression. Set it for counts, grades
        (ordinal), survival in two plain columns, and classes that are coded as other numbers.
    seed : int, optional
        Makes the result reproducible, for any `n_jobs`. By default one is drawn, and kept in ``model.info["seed"]``.
    n_jobs : int, optional
        The number of threads. None or -1 uses all the cores that the process is allowed, and -2 all but one.
    progress : bool, optional
        Whether to show a progress bar. By default long work shows one on a terminal or in a notebook.

    Returns
    -------
    Model
        The trained model, for `predict`, `generalization_error` and `save`. Its ``info`` holds what training chose,
        such as tuned hyperparameters. It keeps a record of its training rows, which `strip` removes.

    Examples
    --------
    >>> model = et.train(et.baseline(), [1, 2, 3], [1.5, 3.5, 99.0], sampleclass=[0, 0, 1])
    >>> et.predict(model, [4])
    array([2.5])
    """
    model = with_params(check_model(model), {} if trainparams is None else trainparams)
    context = context_for(seed)
    with noted() as warnings:
        started = time.monotonic()
        data = admit(X, y, sampleclass, eps, weights, groups, task)
        seconds = _seconds_for_views_and_fit(model, data)
        data = deadlines.within(seconds, partial(viewed_for, [model], data, n_jobs))
        if forgoes_rows(model):
            data = replace(data, schema=data.task.without_rows())
        if reason := refusal(model, data):
            raise ValueError(reason)
        long = len(data) > SHORT_ROWS or data.X.size > SHORT_CELLS
        left = seconds and seconds - (time.monotonic() - started)
        fit = partial(deadlines.within, left, partial(fit_model, model, data, context))
        trained = pool.run(fit, n_jobs=n_jobs, progress=progress, long=long)
    return as_asked(_with_training_rows(trained, data, context, tuple(warnings), index_checksum(X)), n_jobs)


def _seconds_for_views_and_fit(model: Model, data: Data) -> float | None:
    """A kind watches its own time limit, but the gate's work on recordings counts against it too."""
    seconds = kind_of(model).seconds
    return seconds(model.params) if seconds and data.signals is not None else None


def context_for(seed: int | None) -> Context:
    return Context(secrets.randbits(32) if seed is None else check_count("seed", seed, 0))


def _with_training_rows(
    model: Model, data: Data, context: Context, warnings: tuple[str, ...], index: int | None
) -> Model:
    """Add what judging the model later needs, and lay the partitions out over all of the user's rows."""
    partitions = model.record.partitions
    if partitions is not None:
        on_all_rows = np.zeros((2, data.n_given, partitions.test.shape[1]), dtype=bool)
        on_all_rows[:, data.rows] = partitions
        partitions = Partitions(*on_all_rows)
    # What a user's kind holds out is its own affair, unless the core has fitted a link to it.
    ours = kind_of(model).built_in or model.core.link is not None
    tuned = data.task.tuned_alone and ours and partitions is None and model.record.held_out is not None
    record = model.record._replace(
        rows=rows_to_keep(data), partitions=partitions, tuned=tuned, index_checksum=index, warnings=warnings
    )
    return evolved(model, info={**model.info, "seed": context.seed}, record=record)


def rows_to_keep(data: Data, every_row: bool = False) -> TrainingRows:
    width = data.schema.n_kept_columns
    count = len(data) if every_row else min(len(data), KEPT_ROWS, max(500, KEPT_CELLS // width))
    signals = data.signals or ()
    fitting = KEPT_SAMPLES * len(signals) // max(1, sum(signal.size for signal in signals))
    with_signals = fitting >= min(count, FEWEST_RECORDINGS)
    count = min(count, fitting) if with_signals else count
    sample = np.arange(count) if count == len(data) else np.arange(count) * len(data) // count
    about_rows = data.rows, data.y, data.weights, data.groups
    kept = TrainingRows(data.n_given, *about_rows, handed_over(sample), handed_over(data.X[sample, :width]))
    if not with_signals:
        return kept
    own = [signals[at] for at in sample.tolist()]
    return kept._replace(signals=handed_over(np.hstack(own)), lengths=np.array([one.shape[1] for one in own]))
