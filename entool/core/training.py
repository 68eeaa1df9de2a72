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
    """Train a model of any kind, and return it as a new Model.

    Parameters
    ----------
    model : Model
        From a constructor such as `ridge`. A trained one starts afresh.
    X : array or table, (rows, inputs), or `recordings`
        A 1-D X is one input. Text, categories, ranges such as "30-59" and blanks are taken as they are, and a blank may
        be information. A wild value, such as a code of -999, warns.
    y : array or table, (rows,) or (rows, outputs)
        Values, or labels of any type. For survival two columns: the time, and then the event (1 or True; 0 or False
        is censored).
    sampleclass : (rows,) integers, optional
        0 trains. Rows with any other number have no influence at all.
    trainparams : dict, optional
        Changes to the model's parameters.
    eps : float
        The half width of the regression loss's dead zone, in the units of y.
    weights : (rows,) numbers, optional
        Only their ratios matter. Rows with weight 0 have no influence at all. For a rate, they are its exposures.
    groups : (rows,) labels, optional
        Rows of one group, such as one patient's visits, stay together in every split.
    task : "regression", "classification", "survival", "count" or "ordinal", optional
        By default text, boolean or categorical y, and y of exactly {0, 1} or {-1, 1}, is classification. A structured
        array of one boolean and one number is survival.
    seed : int, optional
        The same seed gives the same model for any `n_jobs`. A drawn one is kept in ``info["seed"]``.
    n_jobs : int, optional
        Threads. By default, the cores that the process is allowed.
    progress : bool, optional
        By default a bar shows on a terminal or in a notebook, for work that takes a while.

    Returns
    -------
    Model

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
