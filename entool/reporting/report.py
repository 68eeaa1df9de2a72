"""write_report."""

from __future__ import annotations

import math
import os
import platform
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np

from entool.analysis.inspection.coefficients import coefficients
from entool.analysis.inspection.importance import importance_on
from entool.analysis.records import as_data, can_evaluate, labelled_rows, rows_of_the_estimate
from entool.analysis.seen_rows import seen_before
from entool.analysis.validation.estimate import Estimate
from entool.analysis.validation.external import validate
from entool.analysis.validation.generalization import generalization_error
from entool.analysis.validation.held_out import has_held_out
from entool.core.data import Context, Data
from entool.core.evaluation import coefficients_of, model_task
from entool.core.judged import Judged
from entool.core.model import Model
from entool.core.summary import changed_params
from entool.plots.classification import plot_calibration, plot_confusion, plot_decision_curve, plot_roc
from entool.plots.explanation import plot_importance
from entool.plots.judged import PLOTS
from entool.plots.regression import plot_predictions
from entool.plots.survival import plot_survival
from entool.reporting.cohorts import FEWEST_ROWS, Cohort, cohort_table, rare_categories
from entool.reporting.method import method_paragraph
from entool.reporting.page import Page
from entool.reporting.references import cited_in
from entool.runtime import pool
from entool.runtime.report import Report, report_of
from entool.runtime.version import VERSION
from entool.runtime.warnings import noted, overhear
from entool.storage.files import name_of_file, replacing

__all__ = ["write_report"]

LIBRARIES = ("numpy", "scipy", "scikit-learn", "lightgbm", "matplotlib")
SHUFFLES, MOST_PLOTTED_OUTPUTS, PLOTTED_INPUTS = 5, 6, 15


def write_report(
    model: Model,
    path: str | os.PathLike[str],
    X: Any = None,
    y: Any = None,
    *,
    groups: Any = None,
    weights: Any = None,
    by: Any = None,
    positive: Any = None,
    time: float | None = None,
    title: str = "Report of a prediction model",
    n_jobs: int | None = None,
) -> None:
    """Write up a model and its validation as one self-contained HTML file.

    It holds a table of the data's characteristics, a methods paragraph with its references to paste into a paper, the
    members, the metrics with confidence intervals, the plots, the permutation importance, the warnings, the seed and
    the versions. It has no table of rows, though a regression's plot shows a dot for each.

    Parameters
    ----------
    model : Model
        A trained model. One without the record of its rows (`strip`, ``keep_rows=False``) has less to show.
    path : str or Path
        The file to write, in a folder that exists. An old file stays whole until the new one is complete.
    X : array, table or recordings, optional
        New rows, which add an external validation. Without them the report has only the internal one.
    y : array or table, optional
        The observed outcome of those rows.
    groups : array of labels, (rows,), optional
        The patient or centre of each row of X. The external validation's confidence intervals then go by group.
    weights : array of numbers, (rows,), optional
        Sample weights for the rows of X; by default equal. Only their ratios matter.
    by : array of labels, (rows,), optional
        A variable for a subgroup analysis, such as sex or site: for the rows of X, or without X for the training rows.
        A column of a frame lends its name to the tables. Subgroups of fewer than five rows are left out.
    positive : label, optional
        The class that "sensitivity", "auc" and the like are about; of grades, that grade or a higher one. By default
        that of `with_threshold`, or the larger of two numbers or booleans. Labels in text need it for the metrics of
        one class and the decision curve.
    time : float, optional
        For survival, the time at which the AUC and the calibration are measured. By default half of the horizon.
    title : str, default "Report of a prediction model"
        The heading of the page.
    n_jobs : int, optional
        The number of threads; by default all the cores that the process is allowed.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> X = np.random.default_rng(0).normal(size=(80, 2))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     et.write_report(et.train(et.lda(), X, X[:, 0] > 0, seed=0), f"{folder}/report.html")
    ...     "sensitivity" in pathlib.Path(folder, "report.html").read_text("utf-8")
    True
    """
    task, name = model_task(model), name_of_file(path)
    if model.kind == "forecaster":
        raise ValueError("write_report is for models of tables. Judge a forecaster with backtest and plot_backtest.")
    if (X is None) != (y is None) or (X is None and not (groups is None and weights is None)):
        raise ValueError(
            "An external validation needs both X and y, and groups and weights belong to those. Give both."
        )
    task.at(time).positive_column(positive)
    if not os.path.isdir(os.path.dirname(name) or "."):
        raise FileNotFoundError(f"The folder of {name} does not exist. Create it first.")

    def write_up() -> Page:
        external = (
            None
            if X is None
            else validate(model, X, y, groups=groups, weights=weights, by=by, positive=positive, time=time)
        )
        new = None if X is None else overhear(lambda: labelled_rows(model, X, y, weights, groups))[0]
        internal = None
        if has_held_out(model) or model.record.summary or (X is None and by is not None):
            kept_time = time if X is None or has_held_out(model) else None  # a summary has only its own
            internal = generalization_error(model, positive=positive, by=by if X is None else None, time=kept_time)
        return _page(model, str(title), positive, internal, external, new)

    with noted() as warnings:
        page = pool.run(write_up, n_jobs=n_jobs)
    _add_references(page)
    _add_provenance(page, model, [*model.record.warnings, *warnings])
    with replacing(name) as file:
        file.write(page.html().encode("utf-8", "replace"))


def _page(
    model: Model, title: str, positive: Any, internal: Estimate | None, external: Estimate | None, new: Data | None
) -> Page:
    page, record = Page(title), model.record
    seen = [] if new is None else seen_before(model, new)
    cohorts = {"development": record.rows, "recalibration": record.site and record.site.rows, "validation": new}
    page.heading("Data")
    if known := {name: Cohort.of(rows) for name, rows in cohorts.items() if rows}:
        page.table(cohort_table(model_task(model), known))
    if record.rows is None:
        page.paragraph("This model keeps no record of its training rows, so they cannot be summarized here.")
    page.heading("Method")
    page.paragraph(method_paragraph(model, internal, external, seen))
    page.heading("Model and members" if model.members else "Model")
    page.table(report_of(model))
    if coefficients_of(model, len(model_task(model).schema.input_of_column)) is not None:
        page.table(_coefficient_table(model, positive))
    page.heading("Internal validation")
    if internal is None:
        page.paragraph("This model has no out-of-fold predictions. Validate its method with crossvalidate.")
    else:
        _add_estimate(page, internal)
    if external is not None:
        page.heading("Validation on rows that are not new" if seen else "External validation")
        _add_estimate(page, external)
    kept = record.rows and rows_of_the_estimate(model, "")
    _add_importance(page, model, as_data(model, kept) if kept and can_evaluate(model, kept) else new)
    return page


def _coefficient_table(model: Model, positive: Any) -> Report:
    task, kept = model_task(model), model.record.rows
    column = task.positive_column(positive, model.core.decision) if task.two_classes else None  # as in the metrics
    table = report_of(coefficients(model, positive=None if column is None else np.asarray(model.classes)[column]))
    rare = set() if kept is None else rare_categories(task.schema, kept.X)
    rows = [row for row in table.rows if row[0] not in rare]
    left_out = [f"Categories of fewer than {FEWEST_ROWS} rows are not listed."] if len(rows) < len(table.rows) else []
    return replace(table, rows=rows, notes=[*table.notes, *left_out])


def _add_estimate(page: Page, estimate: Estimate) -> None:
    page.table(_with_intervals(estimate))
    if estimate._judged is not None:
        _add_figures(page, estimate, estimate._judged)
    for subgroup in estimate.subgroups.values():
        if subgroup._measurements.totals["rows"] >= FEWEST_ROWS:
            page.table(replace(_with_intervals(subgroup), notes=_own_notes(subgroup, estimate)))


def _own_notes(subgroup: Estimate, whole: Estimate) -> list[str]:
    return [] if subgroup.horizon == whole.horizon else subgroup._measurements.notes()


def _add_figures(page: Page, estimate: Estimate, judged: Judged) -> None:
    task = estimate._task
    plots = PLOTS.get(task.name, ())
    if "plot_predictions" in plots:
        for at, name in enumerate(task.output_names[:MOST_PLOTTED_OUTPUTS]):
            page.figure(partial(plot_predictions, estimate, output=at), f"Predicted against true {name}.")
    if "plot_survival" in plots:
        page.figure(partial(plot_survival, estimate), "Risk groups: predicted curves against Kaplan-Meier.")
        if math.isnan(estimate.metrics["brier_at_time"]):
            return
    if "plot_roc" in plots:
        _, as_classes, positive = task.on(judged.y, judged.weights).as_classes(judged, estimate._positive)
        if np.ptp(as_classes.y if positive is None else as_classes.y[:, [positive]], axis=0).any():
            page.figure(partial(plot_roc, estimate), "ROC curve.")
        page.figure(
            partial(plot_calibration, estimate), "Calibration: a smooth curve, and equally large groups of rows."
        )
        if positive is not None:
            page.figure(partial(plot_decision_curve, estimate), "Decision curve (Vickers and Elkin 2006).")
    if "plot_confusion" in plots:
        page.figure(
            partial(plot_confusion, estimate), "Confusion matrix: numbers of rows, by true and predicted class."
        )


def _with_intervals(estimate: Estimate) -> Report:
    """A print leaves them out where they take long."""
    rows = [
        (name, *(value if estimate._task.quantities else f"{value:.3f}" for value in values))
        for name, *values in estimate._table(0.95)
    ]
    return Report(
        f"{estimate._title} on {estimate._scope()}", ("metric", "value", "95% CI from", "to"), rows, estimate._notes()
    )


def _add_importance(page: Page, model: Model, data: Data | None) -> None:
    page.heading("Feature importance")
    if data is None or len(data) < 2:
        page.paragraph("That needs rows: the model's record of its own, or X and y.")
        return
    result = importance_on(model, data, None, 1 if data.schema.recordings else SHUFFLES, Context(0))
    page.table(report_of(result))
    page.figure(
        partial(plot_importance, result, PLOTTED_INPUTS), "Permutation importance (Breiman 2001), with standard errors."
    )


def _add_references(page: Page) -> None:
    if cited := cited_in(" ".join(page.prose)):
        page.heading("References")
        page.bullets(cited)


def _add_provenance(page: Page, model: Model, warnings: list[str]) -> None:
    page.heading("Warnings")
    if warnings:
        page.bullets(dict.fromkeys(warnings))
    if model.record.rows is None:
        page.paragraph("Any warnings of training went with the record of the rows.")
    elif not warnings:
        page.paragraph("None is recorded from training, and none arose here.")
    page.heading("Seed and versions")
    rows = [("seed", str(model.info.get("seed", "not recorded"))), *changed_params(model).items()]
    rows += [("entool", VERSION), ("Python", platform.python_version()), *((name, version(name)) for name in LIBRARIES)]
    page.table(Report("", rows=rows, notes=["The versions are those that wrote this report."]))
