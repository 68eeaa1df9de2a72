"""The outputs that a plot compares with the truth: on the user's rows, or else on the held-out training rows."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from entool.analysis.records import labelled_rows, rows_of_the_estimate
from entool.analysis.seen_rows import find_rows, warn_if_seen
from entool.analysis.validation.estimate import Estimate
from entool.analysis.validation.external import as_it_is
from entool.analysis.validation.held_out import has_held_out, judged_rows
from entool.core.evaluation import model_task
from entool.core.judged import Judged
from entool.core.model import Decision, Model
from entool.core.tasks.task import Task


class Plotted(NamedTuple):
    task: Task
    judged: Judged
    decision: Decision | None
    positive: int | None


PLOTS = {
    "regression": ("plot_predictions",),
    "count": ("plot_predictions",),
    "classification": ("plot_roc", "plot_calibration", "plot_confusion", "plot_decision_curve"),
    "ordinal": ("plot_roc", "plot_calibration", "plot_confusion", "plot_decision_curve"),
    "survival": ("plot_survival", "plot_roc", "plot_calibration", "plot_decision_curve"),
}


def task_to_plot(model: Model | Estimate, purpose: str) -> Task:
    task = model._task if isinstance(model, Estimate) else model_task(model)
    if purpose not in (own := PLOTS.get(task.name, ())):
        tasks = ", ".join(name for name, plots in PLOTS.items() if purpose in plots)
        raise ValueError(f"{purpose} is for {tasks}. For this model, use {' or '.join(own) or 'another plot'}.")
    return task


def risks_to_plot(model: Model | Estimate, X: Any, y: Any, positive: Any, time: Any, purpose: str) -> Plotted:
    """As a classification: for survival that of an event by the time, and for grades that of reaching one."""
    task, judged, decision, column = rows_to_plot(model, X, y, positive, purpose)
    task, judged, column = task.at(time).on(judged.y, judged.weights).as_classes(judged, column)
    return Plotted(task, judged, decision, column)


def rows_to_plot(model: Model | Estimate, X: Any, y: Any, positive: Any, purpose: str) -> Plotted:
    task = task_to_plot(model, purpose)
    if not isinstance(model, Estimate):
        column = task.positive_column(positive, model.core.decision)
        return Plotted(task, _judged(model, X, y, purpose), model.core.decision, column)
    if X is not None or y is not None:
        raise ValueError("An estimate has its own rows. Leave X and y out, or pass the model.")
    if model._judged is None:
        raise ValueError(f"{purpose} needs the rows' outputs, which keep_rows=False drops. Give the model new rows.")
    column = model._positive if positive is None else task.positive_column(positive)
    return Plotted(task, model._judged, model._decision, column)


def _judged(model: Model, X: Any, y: Any, purpose: str) -> Judged:
    if (X is None) != (y is None):
        raise ValueError("Give both X and y, or neither for the held-out training rows.")
    if X is None:
        return judged_rows(model, purpose)
    data = labelled_rows(model, X, y)
    if has_held_out(model):
        seen = find_rows(rows_of_the_estimate(model, purpose), data)
        if seen.share and (seen.numbers >= 0).all():
            judged = judged_rows(model, purpose)
            if (given := np.isin(judged.rows, seen.numbers)).any():
                return judged.take(given)
    warn_if_seen(model, data, "Without X and y, the plot shows outputs that were held out.")
    return as_it_is(model, data)
