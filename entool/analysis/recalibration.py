"""Fitting a frozen model's outputs to a new site."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.analysis.records import labelled_rows
from entool.analysis.seen_rows import warn_if_seen
from entool.core.data import Context, Data
from entool.core.evaluation import floor_of, is_plain_mean, model_task, without_floor
from entool.core.gate.tables import index_checksum
from entool.core.judged import judged_in
from entool.core.measurements import summary_of
from entool.core.model import Fields, Model, with_core, with_info, with_record
from entool.core.prediction import member_outputs_of, outputs_of
from entool.core.record import Partitions, Record, Site
from entool.core.training import rows_to_keep
from entool.numerics.recalibration import with_the_mean_kept
from entool.numerics.splits import Split, as_columns
from entool.runtime import pool
from entool.runtime.checks import check_flag, check_memory
from entool.runtime.warnings import warn

__all__ = ["recalibrate"]

JUDGING_SPLITS = 5


def recalibrate(
    model: Model,
    X: Any,
    y: Any,
    *,
    slope: bool = True,
    weights: Any = None,
    groups: Any = None,
    n_jobs: int | None = None,
) -> Model:
    """Recalibrate a trained model for a new site, by fitting an intercept and a slope. Nothing is retrained.

    For classes this is logistic recalibration of the log odds, and for values a straight line. Counts, grades and
    survival get their own regression, with new intercepts or a new baseline hazard. In an ensemble that averages it
    acts inside each member, so that the identity of `ens_decompose` still holds.

    Parameters
    ----------
    model : Model
        A trained model, with or without the record of its rows. A decision threshold stays as it is.
    X : array, table or recordings, (rows, features)
        Rows of the new site, which the model did not train on.
    y : array or table
        The observed outcome of each row of X, in the form that training had.
    slope : bool, default True
        False fits only the intercept (calibration in the large), which needs fewer rows.
    weights : array of numbers, (rows,), optional
        Sample weights for the rows of X; by default equal. Only their ratios matter.
    groups : array of labels, (rows,), optional
        The patient or centre of each row. The new error estimate keeps each group within one fold.
    n_jobs : int, optional
        The number of threads; by default all the cores that the process is allowed.

    Returns
    -------
    Model
        A new model, which can be saved. ``info["recalibration"]`` has the "slope", the "offsets" and the number of
        "rows". `generalization_error`, `out_of_train` and `predict_interval` are now about the site's rows, by 5-fold
        cross-validation of the recalibration. If the model had no record of rows, it gets only a summary of that
        estimate.

    References
    ----------
    - Cox, D. R. (1958). Two further applications of a model for binary regression. *Biometrika* 45, 562-565.
    - Steyerberg, E. W. et al. (2004). Validation and updating of predictive logistic regression models: a study on
      sample size and shrinkage. *Statistics in Medicine* 23, 2567-2586.

    Examples
    --------
    >>> x = np.arange(20.0)
    >>> model = et.recalibrate(et.train(et.ridge(penalty=0), x, x + 0.5), x + 0.25, 2 * x + 10.5)
    >>> et.predict(model, [4.0]).round(6)
    array([18.])
    """
    task, slope = model_task(model), check_flag("slope", slope)
    if model.kind == "forecaster":
        raise ValueError("A forecaster cannot be recalibrated. Train it on the new series with train_forecaster.")
    data = labelled_rows(model, X, y, weights, groups, n_jobs=n_jobs)
    if len(data) < 2:
        raise ValueError("recalibrate needs at least 2 rows of the new site, and far more are better. Add rows.")
    n_bytes = 48 * len(data) * max(1, len(model.members)) * data.n_outputs
    check_memory(n_bytes, f"Recalibrating on {len(data):,} rows", "Give a sample of them.")
    task.check_site(data.y, slope)
    warn_if_seen(model, data, "Its errors on those are too small, so it would become overconfident.")
    floor = floor_of(model)
    if floor is not None and (data.y < floor).any():  # the site shows that there is no such bound
        model = without_floor(model)
    return pool.run(lambda: _recalibrated(model, data, slope, index_checksum(X)), n_jobs=n_jobs)


def _recalibrated(model: Model, data: Data, slope: bool, index: int | None) -> Model:
    task, inside = data.task, is_plain_mean(model)
    parts, shares = (model.members, model.weights) if inside else ((model,), np.ones(1))
    outputs = member_outputs_of(model, data.X) if inside else outputs_of(model, data.X)[:, None]
    floors = [floor_of(part) for part in parts]
    lowest = np.array([np.full(data.n_outputs, -np.inf) if floor is None else floor for floor in floors])

    def fitted(rows: np.ndarray) -> Fields:
        found = task.fit_site(outputs[rows], shares, data.y[rows], data.weights[rows], slope)
        if np.isfinite(lowest).any():
            return with_the_mean_kept(found, outputs[rows], shares, lowest, data.y[rows], data.weights[rows])
        return found

    held_out = np.full((len(data), data.n_outputs), np.nan)
    splits = data.splits(JUDGING_SPLITS, Context(0).rng)
    for training, test in splits:
        held_out[test] = shares @ np.maximum(task.recalibrated(fitted(training), outputs[test]), lowest)

    found = fitted(np.arange(len(data)))
    if np.min(found["slope"]) <= 0:
        warn(
            "At this site the model's outputs do not rise with y, so the recalibrated model is a constant. "
            "Check the units and the coding of X and y there."
        )
    parts = tuple(
        with_core(part, floor=floor, recalibrations=(*part.core.recalibrations, found))
        for part, floor in zip(parts, floors, strict=True)
    )
    combination = model.core.combination
    new = with_core(model, combination=combination._replace(members=parts)) if inside and combination else parts[0]
    return with_info(_with_site(new, data, held_out, splits, index), recalibration={**found, "rows": len(data)})


def _with_site(model: Model, data: Data, held_out: np.ndarray, splits: list[Split], index: int | None) -> Model:
    """The training rows' held-out outputs are those of another model now, so they go."""
    sides = ([data.rows[split[side]] for split in splits] for side in (0, 1))
    site = Site(rows_to_keep(data), held_out, Partitions(*(as_columns(rows, data.n_given) for rows in sides)))
    if model.record.rows is None:
        summary = summary_of(data.task, judged_in(model, *site), model.core.decision, ()) if splits else None
        return with_record(model, Record(summary=summary))
    record = model.record._replace(
        held_out=None, left_out=None, tuned=False, site=site if splits else None, index_checksum=index
    )
    return with_record(model, record)
