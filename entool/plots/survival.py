"""Survival curves: single rows', or those of risk groups against Kaplan-Meier."""

from __future__ import annotations

from typing import Any, cast

import numpy as np

from entool.analysis.validation.estimate import Estimate
from entool.core.gate.new_rows import encode_inputs
from entool.core.judged import Judged
from entool.core.model import Model
from entool.core.prediction import outputs_of
from entool.core.tasks.survival import Survival
from entool.core.tasks.survival_metrics import sets_to_rank
from entool.numerics.risk_sets import RiskSets
from entool.plots.canvas import BLUE, GREY, Axes, axes, finish, line_style
from entool.plots.judged import rows_to_plot, task_to_plot
from entool.runtime.checks import check_count

__all__ = ["plot_survival"]

POINTS = 400
MOST_NAMED, MOST_CURVES, MOST_GROUPS = 10, 1000, 6
LINE = 13  # points, from one line of the numbers at risk to the next


def plot_survival(
    model: Model | Estimate, X: Any = None, y: Any = None, *, risk_groups: int = 3, ax: Any = None
) -> Axes:
    """Predicted survival curves of some rows; or risk groups against Kaplan-Meier, with the numbers at risk.

    Parameters
    ----------
    model : Model, or what `validate` or `crossvalidate` returns
        A trained model, or an estimate, which brings its own rows.
    X, y : array or table, optional
        X alone draws the curve of each row, of up to 1,000. With y, these are new rows to put into risk groups. With
        neither, the groups are of the training rows, by their out-of-fold curves.
    risk_groups : int, default 3
        So many equally large groups, up to 6, by the predicted mean time. Each gets its mean predicted curve, and its
        Kaplan-Meier estimate with a pointwise 95% band from Greenwood's formula, which takes the rows as independent.
    ax : matplotlib Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib Axes
        Those that were drawn on. ``ax.figure.savefig(path)`` saves the plot.

    References
    ----------
    - Kaplan, E. L. and Meier, P. (1958). Nonparametric estimation from incomplete observations. *Journal of the
      American Statistical Association* 53, 457-481.

    Examples
    --------
    >>> x = np.linspace(0, 3, 60)
    >>> time = np.random.default_rng(0).exponential(np.exp(-x))
    >>> model = et.train(et.cox(), x, np.c_[np.minimum(time, 1), time < 1], task="survival", seed=0)
    >>> et.plot_survival(model).get_legend().get_texts()[0].get_text()
    'low risk'
    """
    task = cast(Survival, task_to_plot(model, "plot_survival"))
    count = check_count("risk_groups", risk_groups, 1, MOST_GROUPS)
    if isinstance(model, Model) and X is not None and y is None:
        ax, legend = _of_rows(task, model, X, ax)
    else:
        ax, legend = _of_groups(task, rows_to_plot(model, X, y, None, "plot_survival").judged.first_tests(), count, ax)
    ax.set_ylim(0, 1.02)
    return finish(ax, (task.schema.output_names or ["time"])[0], "chance of no event yet", legend)


def _of_rows(task: Survival, model: Model, X: Any, ax: Any) -> tuple[Axes, list[tuple[Any, str]]]:
    rows = encode_inputs(task.schema, X)
    if not 0 < len(rows) <= MOST_CURVES:
        raise ValueError(f"plot_survival draws 1 to {MOST_CURVES:,} curves, not {len(rows):,}. For risk groups, add y.")
    ax, times = axes(ax), np.linspace(0, task.grid.horizon, POINTS)
    curves = task.grid.curves_at(outputs_of(model, rows), times)
    ax.set_xlim(0, times[-1])
    if len(rows) > MOST_NAMED:
        ax.plot(times, curves.T, color=BLUE, alpha=max(0.05, 3 / len(rows) ** 0.8), drawstyle="steps-post")
        return ax, []
    lines = [ax.plot(times, curve, drawstyle="steps-post", **line_style(at))[0] for at, curve in enumerate(curves)]
    return ax, [(line, f"row {at}") for at, line in enumerate(lines)]


def _risk_groups(task: Survival, judged: Judged, count: int) -> np.ndarray:
    """From 0, the lowest risk first. Rows are ranked among those of their own fit, and equal ones stay together."""
    risk = task.risk(judged.outputs)
    sets, groups = sets_to_rank(judged, risk), np.empty(len(risk), dtype=np.intp)
    for own in (sets == number for number in np.unique(sets)):
        groups[own] = np.searchsorted(np.sort(risk[own]), risk[own]) * count // own.sum()
    return np.unique(groups, return_inverse=True)[1]


def _of_groups(task: Survival, judged: Judged, count: int, ax: Any) -> tuple[Axes, list[tuple[Any, str]]]:
    groups = _risk_groups(task, judged, count)
    names = _names(groups.max() + 1)
    ax, times = axes(ax), np.linspace(0, task.grid.horizon, POINTS)
    ax.set_xlim(0, times[-1])
    ticks = np.array([tick for tick in ax.get_xticks() if 0 <= tick <= times[-1]])
    ax.set_xticks(ticks)
    legend = []
    _write_line(ax, 0, "at risk", {}, "black")
    for at, name in enumerate(names):
        own, colour = judged.take(groups == at), line_style(at)["color"]
        steps, observed, low, high = _kaplan_meier(own)
        legend.append((ax.plot(steps, observed, color=colour, drawstyle="steps-post")[0], name))
        ax.fill_between(steps, low, high, step="post", color=colour, alpha=0.15, linewidth=0)
        mean = task.grid.curves_at(np.average(own.outputs, axis=0, weights=own.weights), times)
        ax.plot(times, mean, "--", color=colour, linewidth=1, drawstyle="steps-post")
        _write_line(ax, 1 + at, name, {tick: f"{np.count_nonzero(own.y[:, 0] >= tick):,}" for tick in ticks}, colour)
    styles = ("-", "Kaplan-Meier"), ("--", "predicted")
    return ax, [*legend, *((ax.plot([], [], dash, color=GREY)[0], name) for dash, name in styles)]


def _names(count: int) -> list[str]:
    if count <= 3:
        return [["all rows"], ["low risk", "high risk"], ["low risk", "middle risk", "high risk"]][count - 1]
    return ["lowest risk", *(f"group {at}" for at in range(2, count)), "highest risk"]


def _kaplan_meier(judged: Judged) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The times from 0, the estimate, and its band on the scale of log(-log S). Weights count by their squares."""
    sets, weights = RiskSets(*judged.y.T), judged.weights
    hazards, rows = sets.hazards(weights), np.square(sets.at_risk(weights)) / sets.at_risk(np.square(weights))
    curve = np.cumprod(1 - hazards)
    with np.errstate(all="ignore"):
        reach = np.exp(1.96 * np.sqrt(np.cumsum(hazards / (rows * (1 - hazards)))) / -np.log(curve))
        low, high = (np.where((curve > 0) & (curve < 1), curve**power, curve) for power in (reach, 1 / reach))
    return np.r_[0, sets.times], np.r_[1, curve], np.r_[1, low], np.r_[1, high]


def _write_line(ax: Axes, line: int, name: str, numbers: dict[float, str], colour: str) -> None:
    style: dict[str, Any] = {"textcoords": "offset points", "va": "top", "fontsize": "small", "color": colour}
    below = -38 - LINE * line
    ax.annotate(name, (0, 0), (-20, below), xycoords="axes fraction", ha="right", **style)
    for tick, number in numbers.items():
        ax.annotate(number, (tick, 0), (0, below), xycoords=("data", "axes fraction"), ha="center", **style)
