"""An error estimate with its uncertainty: what `generalization_error`, `crossvalidate` and `validate` return."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from entool.core.judged import Judged
from entool.core.measurements import Measurements, OfRows
from entool.core.model import Decision
from entool.core.tasks.task import Task
from entool.numerics.scores import net_benefit
from entool.runtime.checks import check_number, check_values, position_of
from entool.runtime.frames import DataFrame, frame
from entool.runtime.messages import listing, suggestion
from entool.runtime.report import Report, Reported

PRINTED_CELLS = 20_000  # beyond this many values of y, the intervals take too long to be part of a print


class Metrics(dict[str, float]):
    """`absent` says why a metric that the task has is not here."""

    def __init__(self, values: Mapping[str, float], absent: Mapping[str, str]) -> None:
        super().__init__(values)
        self._absent = absent

    def __missing__(self, name: str) -> NoReturn:
        if name in self._absent:
            raise ValueError(f"{name} {self._absent[name]}")
        raise KeyError(f"There is no metric {name!r}. {suggestion(name, self)}")


def check_thresholds(thresholds: Any) -> np.ndarray:
    values = np.atleast_1d(check_values("thresholds", thresholds, 0))
    if values.ndim > 1 or (values >= 1).any():
        raise ValueError("thresholds must be a flat list of risks from 0 to below 1, such as [0.1, 0.2], not percent.")
    return values


def risks_of(
    task: Task, judged: Judged, positive: int | None, purpose: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's probability of an event, 1 where it happened, and its weight."""
    task, judged, positive = task.on(judged.y, judged.weights).as_classes(judged, positive)
    if positive is None:
        classes = listing(np.asarray(task.schema.classes).tolist())
        raise ValueError(f"{purpose} is about one class. Name it with positive=: {classes}.")
    return judged.outputs[:, positive], judged.y[:, positive], judged.weights


class Estimate(Reported):
    """The performance of predictions for rows that a model did not train on.

    Attributes
    ----------
    value, stderr : float
        The mean loss that `measure` names, such as the squared error or the log loss, and its standard error.
    outputs : ndarray or None
        The prediction or the probabilities for each row of X. None for a model with ``keep_rows=False``.
    metrics : dict
        "rmse", "mae" and "q2". For classes "accuracy", "log_loss", "brier", "auc" and "calibration_slope", and for a
        positive class also "average_precision", "sensitivity", "specificity", "ppv", "npv", "calibration_intercept"
        and "observed_expected". One that these rows do not define, such as the AUC of one class alone, is NaN.
        docs/survival.md lists those of survival, counts and grades.
    output_metrics : dict
        For a regression, the metrics of each output under its name.
    horizon : float or None
        For survival, the time up to which the Brier score goes: the model's, unless these rows' follow-up ends before.
    subgroups : dict
        With ``by=``, an Estimate for each level.
    """

    def __init__(
        self, title: str, task: Task, measurements: Measurements, positive: int | None, decision: Decision | None
    ) -> None:
        self._title, self._task, self._measurements = title, task, measurements
        self._positive, self._decision = positive, decision
        self._judged = measurements.judged if isinstance(measurements, OfRows) else None
        self.measure = task.measure
        self.horizon = measurements.totals.get("horizon")
        self.value, self.stderr = measurements.totals["value"], measurements.totals["stderr"]
        self.subgroups: dict[Any, Estimate] = {}

    @classmethod
    def of(cls, title: str, task: Task, judged: Judged, positive: int | None, decision: Decision | None) -> Estimate:
        return cls(title, task, OfRows(task, judged, positive, decision), positive, decision)

    @cached_property
    def outputs(self) -> np.ndarray | None:
        return None if self._judged is None else self._task.in_layout(self._judged.on_all_rows())

    @cached_property
    def metrics(self) -> Metrics:
        return self._metrics_of(None)

    @cached_property
    def output_metrics(self) -> dict[str, Metrics]:
        names = self._task.output_names if self._task.quantities else ()
        return {name: self._metrics_of(at) for at, name in enumerate(names)}

    def interval(self, name: str, level: float = 0.95, *, output: str | int | None = None) -> tuple[float, float]:
        """A confidence interval for a metric, which goes by the rows, the groups or the blocks of time.

        `name` is a key of ``metrics``, and `level` the confidence level. With several outputs, `output` names one. The
        same call always gives the same (low, high).
        """
        self.metrics[name]
        level = check_number("level", level, 0, 1, strict=True)
        return self._measurements.interval(name, self._column(output)).bounds(level)

    def net_benefit(self, thresholds: Any) -> np.ndarray:
        """The decision curve: for each threshold t, the net benefit of acting where the risk reaches t.

        That is the share of true positives, less t / (1 - t) times the share of false ones.
        """
        if self._judged is None:
            raise ValueError(
                "net_benefit needs the rows' risks, which keep_rows=False drops. Use validate on new rows."
            )
        return net_benefit(
            *risks_of(self._task, self._judged, self._positive, "net_benefit"), check_thresholds(thresholds)
        )

    def to_frame(self, level: float = 0.95) -> DataFrame:
        """A pandas table with the value, and the interval's low and high, of each metric.

        With subgroups, its index has the level first, with "(all)" for all rows and "(blank)" for None.
        """
        if not self.subgroups:
            return frame(self._table(level), ["metric", "value", "low", "high"], 1)
        parts = [("(all)", self), *(("(blank)" if name is None else name, own) for name, own in self.subgroups.items())]
        rows = [(name, *row) for name, estimate in parts for row in estimate._table(level)]
        return frame(rows, ["subgroup", "metric", "value", "low", "high"], 2)

    def _column(self, output: str | int | None) -> int | None:
        names = self._task.output_names if self._task.quantities else ()
        return None if output is None else position_of("output", output, names)

    def _metrics_of(self, output: int | None) -> Metrics:
        absent: dict[str, str] = {}
        if self._judged is None:
            cause = "at this threshold needs the rows, which keep_rows=False drops. Use validate on new rows."
            absent |= dict.fromkeys(self._task.metrics_of_a_decision, cause)
        if self._positive is None:
            cause = "depends on which class is the positive one. Name it with positive=."
            absent |= dict.fromkeys(self._task.metrics_of_a_class, cause)
        return Metrics(self._measurements.values(output), absent)

    def _scope(self) -> str:
        rows, units = self._measurements.totals["rows"], self._measurements.totals["units"]
        return f"{rows:,} rows" + (f" in {units:,} groups or blocks" if units < rows else "")

    def _table(self, level: float | None) -> list[tuple[Any, ...]]:
        several = self._task.quantities and 1 < len(self._task.output_names) <= self._measurements.most_outputs
        tables: dict[Any, Metrics] = dict(self.output_metrics) if several else {None: self.metrics}
        return [
            (
                f"{name} of {output}" if several else name,
                value,
                *(() if level is None else self.interval(name, level, output=output)),
            )
            for output, metrics in tables.items()
            for name, value in metrics.items()
        ]

    def _notes(self) -> list[str]:
        return [*self._task.metric_notes(self._positive, self._decision), *self._measurements.notes()]

    def _report(self) -> Report:
        quick = self._judged is None or self._judged.y.size <= PRINTED_CELLS
        notes = self._notes()
        if self.subgroups:
            notes.append(f"There are {len(self.subgroups):,} subgroups in .subgroups, and to_frame() lists them.")
        title = f"{self._title} on {self._scope()}: {self.measure} {self.value:.4g} (std. error {self.stderr:.2g})"
        header = ("metric", "value", "95% CI from", "to") if quick else ("metric", "value")
        return Report(title, header, self._table(0.95 if quick else None), notes)
