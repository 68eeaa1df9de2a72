"""The metrics of judged rows, and the summary of them that a model keeps in place of those rows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from entool.core.judged import Judged
from entool.core.model import Decision, Fields
from entool.core.tasks.task import Task
from entool.numerics.confidence import Interval, Metric, interval_from, value_of
from entool.numerics.statistics import mean_and_stderr
from entool.runtime import pool
from entool.runtime.warnings import overhear

MOST_SUMMARIZED = 10  # classes or outputs. Of more, a summary has only the metrics of all together


class Measurements(Protocol):
    """`output` is a column of a regression, or None for all."""

    @property
    def totals(self) -> Fields:
        """The loss's "value" and "stderr", the numbers of "rows" and of "units", and any "horizon"."""

    @property
    def most_outputs(self) -> float:
        """Of more, it has only the metrics of all together."""

    def notes(self) -> list[str]: ...

    def values(self, output: int | None) -> dict[str, float]: ...

    def interval(self, name: str, output: int | None) -> Interval: ...


class OfRows:
    most_outputs = math.inf

    def __init__(self, task: Task, judged: Judged, positive: int | None, decision: Decision | None) -> None:
        self.task, self.judged, self.positive, self.decision = (
            task.on(judged.y, judged.weights),
            judged,
            positive,
            decision,
        )
        self.losses = self.task.row_losses(judged.outputs, judged.y)
        self._metrics: dict[int | None, dict[str, Metric]] = {}
        self._intervals: dict[tuple[str, int | None], Interval] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_metrics": {}}  # closures

    @cached_property
    def totals(self) -> Fields:
        value, stderr = mean_and_stderr(self.losses, self.judged.weights, self.judged.units)
        rows, units = (len(np.unique(numbers)) for numbers in (self.judged.rows, self.judged.units))
        return {"value": value, "stderr": stderr, "rows": rows, "units": units, "horizon": self.task.judged_up_to()}

    def notes(self) -> list[str]:
        return self.task.method_notes(self.judged, self.positive)

    def metrics(self, output: int | None) -> dict[str, Metric]:
        if output not in self._metrics:
            judged = self.judged if output is None else self.judged.of_output(output)
            self._metrics[output] = self.task.metrics(judged, self.positive, self.decision)
        return self._metrics[output]

    def values(self, output: int | None) -> dict[str, float]:
        metrics = self.metrics(output).items()
        return pool.run(lambda: {name: value_of(metric.score, self.judged.weights) for name, metric in metrics})

    def interval(self, name: str, output: int | None) -> Interval:
        if (name, output) not in self._intervals:
            self._intervals[name, output] = pool.run(lambda: self.metrics(output)[name].interval(self.judged.sampling))
        return self._intervals[name, output]


class OfSummary:
    """What depends on the decision is there only for the one that the summary was made with."""

    most_outputs = MOST_SUMMARIZED

    def __init__(self, task: Task, summary: Fields, positive: int | None, decision: Decision | None) -> None:
        self.totals, self._tables, self._positive = summary["totals"], summary["tables"], positive
        self._outdated = () if summary["decision"] == (decision and tuple(decision)) else task.metrics_of_a_decision

    def _table(self, output: int | None) -> Fields:
        for table in self._tables:
            if (table["positive"], table["output"]) == (self._positive, output):
                return table
        raise ValueError(
            f"A model without its rows keeps the metrics of up to {MOST_SUMMARIZED} single classes or outputs. "
            "Ask for those of all together, or train with keep_rows=True."
        )

    def values(self, output: int | None) -> dict[str, float]:
        intervals = self._table(output)["intervals"]
        return {name: plain["value"] for name, plain in intervals.items() if name not in self._outdated}

    def notes(self) -> list[str]:
        return list(self._table(None)["notes"])

    def interval(self, name: str, output: int | None) -> Interval:
        return interval_from(self._table(output)["intervals"][name])


def summary_of(task: Task, judged: Judged, decision: Decision | None, doubts: Sequence[str]) -> Fields | None:
    """Plain data for `OfSummary`, with the warnings that go with it. One row's metrics would be that row's own."""
    if len(np.unique(judged.units)) < 2:
        return None
    views: list[tuple[int | None, int | None]] = [(None, None)]
    if task.schema.n_outputs <= MOST_SUMMARIZED:
        views = [(positive, None) for positive in task.positive_columns]
        views += [(None, output) for output in range(task.schema.n_outputs) if task.quantities]

    known: dict[tuple[Any, ...], Fields] = {}

    def table(positive: int | None, output: int | None) -> Fields:
        measured = OfRows(task, judged, positive, decision)
        intervals = {}
        for name in measured.metrics(output):
            of_either_class = task.two_classes and name not in task.metrics_of_a_class
            if (key := (name, output, None if of_either_class else positive)) not in known:
                known[key] = measured.interval(name, output).plain()
            intervals[name] = known[key]
        return {"positive": positive, "output": output, "intervals": intervals, "notes": measured.notes()}

    tables, heard = overhear(lambda: [table(*view) for view in views])
    totals, warnings = OfRows(task, judged, None, decision).totals, list(dict.fromkeys([*doubts, *heard]))
    return {"totals": totals, "decision": decision and tuple(decision), "tables": tables, "warnings": warnings}
