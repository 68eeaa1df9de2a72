"""Several models on the same partitions."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np

from entool.analysis.records import labelled_rows
from entool.analysis.seen_rows import warn_if_seen
from entool.analysis.validation.estimate import Estimate
from entool.analysis.validation.external import as_it_is
from entool.analysis.validation.folds import checked_scheme, decision_for, held_out_by, warn_of_drift
from entool.core.data import Data
from entool.core.gate.admission import admit
from entool.core.judged import Judged
from entool.core.measurements import OfRows
from entool.core.model import Decision, Model, check_models
from entool.core.summary import name_of
from entool.core.tasks.task import Task
from entool.core.training import context_for
from entool.core.wanted_views import viewed_for
from entool.numerics.confidence import Metric, value_of
from entool.numerics.statistics import mean_and_stderr
from entool.runtime import pool
from entool.runtime.checks import check_flag, check_number
from entool.runtime.frames import DataFrame, frame
from entool.runtime.messages import suggestion
from entool.runtime.report import Report, Reported
from entool.runtime.warnings import warn

__all__ = ["compare"]


class Difference(NamedTuple):
    value: float
    stderr: float

    def to_frame(self) -> DataFrame:
        """A pandas table of one row."""
        return frame([tuple(self)], self._fields)


class Comparison(Reported, Mapping[str, Estimate]):
    """What `compare` returns: each model's Estimate under its name."""

    def __init__(self, estimates: dict[str, Estimate]) -> None:
        self._estimates = estimates
        self.names = tuple(estimates)
        self.best = min(estimates, key=lambda name: estimates[name].value)
        self.differences = {name: self.difference(name, self.best) for name in estimates}

    def __getitem__(self, name: str) -> Estimate:
        if name not in self._estimates:
            raise KeyError(f"No model is named {name!r}. {suggestion(name, map(str, self))}")
        return self._estimates[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._estimates)

    def __len__(self) -> int:
        return len(self._estimates)

    def difference(self, first: str, second: str) -> Difference:
        """The first model's error minus the second's, with the standard error of the row-by-row differences."""
        ours, theirs = self._rows(first), self._rows(second)
        value, stderr = mean_and_stderr(ours.losses - theirs.losses, ours.judged.weights, ours.judged.units)
        return Difference(value, _overlap_factor(ours.judged) * stderr)

    def interval(
        self, first: str, second: str, metric: str, level: float = 0.95, *, output: str | int | None = None
    ) -> tuple[float, float]:
        """A confidence interval for the first model's metric less the second's, paired row by row."""
        ours, theirs = self._rows(first), self._rows(second)
        self[first].metrics[metric]
        level, column = check_number("level", level, 0, 1, strict=True), self[first]._column(output)
        own, other = (rows.metrics(column)[metric].score for rows in (ours, theirs))
        sampling = replace(ours.judged.sampling, inflation=_overlap_factor(ours.judged))
        paired = pool.run(lambda: Metric(lambda weights: own(weights) - other(weights)).interval(sampling))
        same = ours.decision == theirs.decision and np.array_equal(ours.judged.outputs, theirs.judged.outputs)
        if paired.stderr > 1e-12 * abs(value_of(own, sampling.weights)) or same or math.isnan(paired.stderr):
            return paired.bounds(level)
        # No row tells the two apart, as when both are always right. Either may still be at the end of its own interval.
        alone = (rows.interval(metric, column) for rows in (ours, theirs))
        a, b = (np.subtract(one.bounds(level), one.value) for one in alone)
        return paired.value - math.hypot(a[0], b[1]), paired.value + math.hypot(a[1], b[0])

    def to_frame(self) -> DataFrame:
        """A pandas table with a row for each model: its error, how far that is above the best, and its metrics."""
        metrics = list(self[self.best].metrics)
        rows = [
            (
                name,
                estimate.value,
                estimate.stderr,
                *self.differences[name],
                *(estimate.metrics[key] for key in metrics),
            )
            for name, estimate in self.items()
        ]
        return frame(rows, ["model", "value", "stderr", "above_best", "paired_stderr", *metrics], 1)

    def _rows(self, name: str) -> OfRows:
        return cast(OfRows, self[name]._measurements)

    def _report(self) -> Report:
        best = self[self.best]
        second = best._task.second_metric
        rows = [
            (name, estimate.metrics[second], estimate.value, estimate.stderr, *self.differences[name])
            for name, estimate in sorted(self.items(), key=lambda pair: pair[1].value)
        ]
        header = ("model", second, best.measure, "std. error", "above best", "paired std. error")
        note = "A difference of less than twice its paired standard error may be chance."
        return Report(f"Comparison on the same {best._scope()}", header, rows, [note])


def _overlap_factor(judged: Judged) -> float:
    """sqrt(1 + rows tested / rows trained on), for training sets that overlap. It is 1.5 for five partitions.

    Nadeau and Bengio (2003), Machine Learning 52, 239.
    """
    return math.sqrt(1 + judged.overlap)


def compare(
    models: Mapping[str, Model] | Sequence[Model],
    X: Any,
    y: Any,
    *,
    partitions: Any = None,
    repeats: int = 1,
    ordered: bool = False,
    gap: int = 0,
    positive: Any = None,
    time: float | None = None,
    retrain: bool = True,
    sampleclass: Any = None,
    eps: float = 0.0,
    weights: Any = None,
    groups: Any = None,
    task: str | None = None,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Comparison:
    """Compare models by cross-validation on the same folds, with their errors paired row by row.

    The standard errors of the differences allow for the overlap of the training sets, after Nadeau and Bengio.

    Parameters
    ----------
    models : dict of str to Model, or list of Models
        The models to compare. Those of a list are named after their constructors' calls.
    X : array, table or recordings, (rows, features)
        The features, in any form that `train` takes: text, categories and missing values need no preparation.
    y : array or table, (rows,) or (rows, outputs)
        The outcome: numbers, class labels, or for survival the time and then the event.
    partitions : int, matrix (rows, partitions) or scikit-learn splitter, optional
        The cross-validation folds; by default 5. A count gives disjoint test sets, stratified by class or event. In a
        matrix each column is one split, in which 0 trains, 1 tests, and any other number leaves the row out.
    repeats : int, default 1
        How often the folds are drawn anew. More repeats steady the result on few rows.
    ordered : bool, default False
        True says that the rows are in order of time, so that each fold is a contiguous block. A model that is itself
        `ordered` implies it.
    gap : int, default 0
        With `ordered`, how many rows on each side of a test block are kept out of training.
    positive : label, optional
        The class that "sensitivity", "auc" and the like are about; of grades, that grade or a higher one. By default
        that of `with_threshold`, or the larger of two numbers or booleans. Labels in text need it for the metrics of
        one class.
    time : float, optional
        For survival, the time at which the AUC and the calibration are measured. By default half of the horizon.
    retrain : bool, default True
        False compares trained models as they are on new rows, as an external validation. Nothing is then split or
        trained, so `partitions`, `repeats`, `ordered`, `gap`, `sampleclass`, `eps` and `task` are refused.
    sampleclass : array of int, (rows,), optional
        Rows with 0 are used, and rows with any other number are neither trained on nor tested. By default all are used.
    eps : float, default 0
        For regression, errors smaller than this, in the units of y, cost nothing in training.
    weights : array of numbers, (rows,), optional
        Sample weights, for training and for the metrics; by default equal. Only their ratios matter.
    groups : array of labels, (rows,), optional
        The patient, batch or site of each row. A group stays within one fold, and standard errors go by group. Set it
        whenever rows are not independent.
    task : {"regression", "classification", "survival", "count", "ordinal"}, optional
        By default text, boolean, categorical, {0, 1} and {-1, 1} outcomes are classified, and other numbers are
        regressed. Set it for survival, counts and grades.
    seed : int, optional
        Fixes the folds and the training. By default one is drawn, so results vary from call to call.
    n_jobs : int, optional
        The number of threads; by default all the cores that the process is allowed.
    progress : bool, optional
        Whether to show a progress bar. By default long work shows one on a terminal or in a notebook.

    Returns
    -------
    Comparison
        Print it for a ranking. It has:

        - ``result[name]``, the Estimate that `crossvalidate` gives for that model and seed, with its ``metrics``.
        - ``names``, and ``best``, the name of the model with the least loss.
        - ``difference(first, second)``, the first's loss less the second's, as a ``value`` and a paired ``stderr``.
          ``differences`` holds each model's difference from the best.
        - ``interval(first, second, metric, level=0.95)``, a confidence interval for the first's metric less the
          second's.
        - ``to_frame()``, a table with a row for each model.

    References
    ----------
    - Nadeau, C. and Bengio, Y. (2003). Inference for the generalization error. *Machine Learning* 52, 239-281.

    Examples
    --------
    >>> X = np.linspace(0, 1, 40)
    >>> et.compare({"constant": et.baseline(), "line": et.ridge()}, X, 3 * X + np.cos(99 * X), seed=0).best
    'line'
    """
    checked = check_models(list(models.values()) if isinstance(models, Mapping) else models)
    names = list(models) if isinstance(models, Mapping) else [name_of(model) for model in checked]
    if len(set(names)) < len(names):
        raise ValueError(f"Two of the models are both {max(names, key=names.count)}. Name them: {{name: model}}.")
    if not check_flag("retrain", retrain):
        if any(given is not None for given in (partitions, sampleclass, task)) or repeats != 1 or ordered or gap or eps:
            raise ValueError(
                "With retrain=False nothing is split or trained. Pass only positive, time, weights and groups."
            )
        data, judged = _as_they_are(checked, X, y, weights, groups, n_jobs)
        decisions = [model.core.decision for model in checked]
        return _comparison(
            "Validation", names, data.task.at(time), judged, _positive(data, positive, decisions), decisions
        )
    context = context_for(seed)
    data = viewed_for(checked, admit(X, y, sampleclass, eps, weights, groups, task), n_jobs)
    scheme = checked_scheme(checked, data, partitions, repeats, ordered, gap)
    decisions = [decision_for(model, data) for model in checked]
    judging, column = data.task.at(time), _positive(data, positive, decisions)
    if any(model.trained for model in checked):
        warn(
            "compare retrains these models on parts of X, so it does not judge the trained ones. For that, pass "
            "retrain=False and new rows, as for validate. To compare the methods, pass them untrained."
        )
    judged = pool.run(lambda: held_out_by(scheme, context, "compare"), n_jobs=n_jobs, progress=progress, long=True)
    result = _comparison("Cross-validation", names, judging, judged, column, decisions)
    warn_of_drift(scheme, judged[names.index(result.best)])
    return result


def _positive(data: Data, positive: Any, decisions: list[Decision | None]) -> int | None:
    return data.task.positive_column(positive, next(filter(None, decisions), None))


def _comparison(
    title: str, names: list[str], task: Task, judged: list[Judged], column: int | None, decisions: list[Decision | None]
) -> Comparison:
    parts = zip(names, judged, decisions, strict=True)
    return Comparison({name: Estimate.of(f"{title} of {name}", task, own, column, rule) for name, own, rule in parts})


def _as_they_are(
    models: Sequence[Model], X: Any, y: Any, weights: Any, groups: Any, n_jobs: int | None
) -> tuple[Data, list[Judged]]:
    """Each model reads its own columns of X."""
    tables = [labelled_rows(model, X, y, weights, groups, n_jobs=n_jobs) for model in models]
    for model, data in zip(models, tables, strict=True):
        if not data.task.has_the_y_of(tables[0].task) or not np.array_equal(data.y, tables[0].y):
            raise ValueError("These models differ in their task, classes or outputs. Compare models of the same y.")
        warn_if_seen(model, data, "To compare on those rows, pass the models untrained, with retrain=True.")
    judged = [as_it_is(model, data, n_jobs) for model, data in zip(models, tables, strict=True)]
    coarsest = min((own.units for own in judged), key=np.max)  # blocks of time, if any model is ordered
    common = int(np.argmin([model.horizon or 0 for model in models]))
    outputs = [
        tables[common].task.outputs_from(data.task, own.outputs) for data, own in zip(tables, judged, strict=True)
    ]
    return tables[common], [
        replace(own, outputs=alike, units=coarsest) for own, alike in zip(judged, outputs, strict=True)
    ]
