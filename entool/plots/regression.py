"""Predicted against true values."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.analysis.uncertainty.intervals import predict_interval
from entool.analysis.validation.estimate import Estimate
from entool.analysis.validation.held_out import has_held_out
from entool.core.model import Model
from entool.plots.canvas import BLUE, GREY, SKY, Axes, axes, finish
from entool.plots.judged import rows_to_plot
from entool.runtime.checks import position_of

__all__ = ["plot_predictions"]


def plot_predictions(
    model: Model | Estimate,
    X: Any = None,
    y: Any = None,
    level: float | None = 0.9,
    *,
    output: str | int = 0,
    ax: Any = None,
) -> Axes:
    """Predicted against true values (a parity plot), with prediction intervals where the model has them.

    Parameters
    ----------
    model : Model, or what `validate` or `crossvalidate` returns
        A trained model, or an estimate, which brings its own rows.
    X, y : array or table, optional
        Test rows that the model has not seen, and their outcomes. By default, and for its training rows, the plot shows
        its out-of-fold predictions (`out_of_train`). Those get no intervals.
    level : float or None, default 0.9
        The share of the true values that the intervals should hold. None draws no intervals.
    output : str or int, default 0
        The name or position of the column of y to draw.
    ax : matplotlib Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib Axes
        Those that were drawn on. ``ax.figure.savefig(path)`` saves the plot.

    Examples
    --------
    >>> x = np.linspace(0, 6, 50)
    >>> et.plot_predictions(et.train(et.knn(), x, np.sin(x)), x + 0.05, np.sin(x + 0.05)).get_xlabel()
    'true y'
    """
    task, judged, *_ = rows_to_plot(model, X, y, None, "plot_predictions")
    outputs, truth, names = judged.outputs, judged.y, task.output_names
    at, legend = position_of("output", output, names), []
    held_out, bounds = judged.overlap > 0, None
    if isinstance(model, Model) and level and not held_out and has_held_out(model):
        bounds = predict_interval(model, X, level)
    ax = axes(ax)
    if bounds:
        low, high = (bound.reshape(outputs.shape)[:, at] for bound in bounds)
        bars = ax.vlines(truth[:, at], low, high, color=SKY, linewidth=0.8, alpha=0.6)
        legend.append((bars, f"{level:.0%} interval"))
    points = ax.scatter(truth[:, at], outputs[:, at], s=12, color=BLUE, zorder=3)
    ends = np.array([truth[:, at].min(), truth[:, at].max()])
    legend += [(points, "held out" if held_out else "prediction"), (ax.plot(ends, ends, "--", color=GREY)[0], "exact")]
    return finish(ax, f"true {names[at]}", f"predicted {names[at]}", legend, on_top=True)
