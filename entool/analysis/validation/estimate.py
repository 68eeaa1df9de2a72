"""An error estimate with its uncertainty: what `generalization_error` and `crossvalidate` return."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from entool.analysis.records import Judged
from entool.core.schema import Schema
from entool.core.tasks.task import task_of
from entool.numerics.statistics import mean_and_stderr
from entool.runtime import pool
from entool.runtime.checks import check_count, check_number
from entool.runtime.messages import suggestion
from entool.runtime.report import Report, Reported

RESAMPLES = 1000
CHUNK_CELLS = 250_000
PRINTED_CELLS = 10_000  # beyond this many held-out outputs, the intervals take too long to be part of a print


class Metrics(dict[str, float]):
    def __missing__(self, name: str) -> NoReturn:
        if name == "average_precision" and "auc" in self:
            raise ValueError("average_precision depends on which class is the positive one. Name it with positive=.")
        raise KeyError(f"There is no metric {name!r}. {suggestion(name, self)}")


def position_of(what: str, wanted: Any, names: Sequence[str]) -> int:
    """From a name, or from a position."""
    if not isinstance(wanted, str):
        return check_count(f"The position of the {what}", wanted, 0, len(names) - 1)
    if wanted not in names:
        raise ValueError(f"There is no {what} {wanted!r}. {suggestion(wanted, names)}")
    return names.index(wanted)


class Estimate(Reported):
    """The error of held-out outputs.

    Attributes
    ----------
    value, stderr : float
        The mean squared error or the log loss, as `measure` says, and its standard error.
    outputs : ndarray
        The held-out outputs for each row of X, as in `out_of_train`.
    metrics : dict
        "rmse", "mae" and "q2"; or "accuracy", "log_loss", "brier", "auc", "average_precision" and "calibration_slope".
    output_metrics : dict
        For a regression, the metrics of each output under its name.
    """

    def __init__(self, title: str, schema: Schema, judged: Judged, positive: int | None) -> None:
        self._title, self._task, self._judged, self._positive = title, task_of(schema), judged, positive
        self._losses = self._task.row_losses(judged.outputs, judged.y)
        self.measure = self._task.measure
        self.value, self.stderr = mean_and_stderr(self._losses, judged.weights, judged.units)
        self.outputs = self._task.in_layout(judged.on_all_rows())

    @cached_property
    def metrics(self) -> Metrics:
        return self._metrics_of(None)

    @cached_property
    def output_metrics(self) -> dict[str, Metrics]:
        names = self._task.output_names if self._task.quantities else ()
        return {name: self._metrics_of(at) for at, name in enumerate(names)}

    def interval(self, name: str, level: float = 0.95, *, output: str | int | None = None) -> tuple[float, float]:
        """A confidence interval for a metric, from a bootstrap of the rows, the groups or the blocks of time.

        With several outputs, `output` names one. The same call always gives the same interval.
        """
        self.metrics[name]
        tail = (1 - check_number("level", level, 0, 1, strict=True)) / 2
        at = None if output is None else position_of("output", output, list(self.output_metrics))
        units = np.unique(self._judged.units, return_inverse=True)[1]
        count = units.max() + 1

        def resampled(part: slice) -> np.ndarray:
            size = part.stop - part.start
            drawn = np.random.default_rng(part.start).integers(count, size=(size, count))
            times = np.bincount((drawn + count * np.arange(size)[:, None]).ravel(), minlength=drawn.size)
            return self._measured(name, at, times.reshape(drawn.shape)[:, units] * self._judged.weights)

        parts = pool.chunks(RESAMPLES, max(1, CHUNK_CELLS // len(units)))
        values = np.concatenate(pool.parallel_map(resampled, parts))
        values = values[np.isfinite(values)]
        if count < 2 or len(values) < RESAMPLES / 2:
            return np.nan, np.nan
        return float(np.quantile(values, tail)), float(np.quantile(values, 1 - tail))

    def _metrics_of(self, output: int | None) -> Metrics:
        names = self._task.metrics(self._positive)
        return Metrics({name: float(self._measured(name, output, self._judged.weights[None])[0]) for name in names})

    def _measured(self, name: str, column: int | None, weights: np.ndarray) -> np.ndarray:
        columns = slice(None) if column is None else slice(column, column + 1)
        with np.errstate(all="ignore"):
            shares = weights / weights.sum(axis=1, keepdims=True)
            return self._task.metrics(self._positive)[name](
                self._judged.outputs[:, columns], self._judged.y[:, columns], shares
            )

    def _scope(self) -> str:
        rows, units = (len(np.unique(numbers)) for numbers in (self._judged.rows, self._judged.units))
        return f"{rows:,} rows" + (f" in {units:,} groups or blocks" if units < rows else "")

    def _report(self) -> Report:
        several = len(self.output_metrics) > 1
        tables: dict[Any, Metrics] = dict(self.output_metrics) if several else {None: self.metrics}
        quick = self._judged.outputs.size <= PRINTED_CELLS
        rows = [
            (f"{name} of {output}" if several else name, value, *(self.interval(name, output=output) if quick else ()))
            for output, metrics in tables.items()
            for name, value in metrics.items()
        ]
        notes = self._task.metric_notes(self._positive)
        title = f"{self._title} on {self._scope()}: {self.measure} {self.value:.4g} +- {self.stderr:.2g}"
        return Report(title, ("metric", "value", "95% from", "to")[: 4 if quick else 2], rows, notes)
