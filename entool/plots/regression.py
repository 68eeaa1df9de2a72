"""Predicted against true values."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.analysis.uncertainty.intervals import predict_interval
from entool.analysis.validation.estimate import position_of
from entool.core.evaluation import model_task
from entool.core.model import Model
from entool.plots.canvas import BLUE, GREY, SKY, Axes, axes, finish
from entool.plots.judged import outputs_and_truth

__all__ = ["plot_predictions"]


def plot_predictions(
    model: Model, X: Any = None, y: Any = None, level: float | None = 0.9, *, output: str | int = 0, ax: Any = None
) -> Axes:
    """Predicted against true values, with intervals where the model has them.

    Parameters
    ----------
    model : Model
    X, y : optional
        Rows that the model has not seen. By default its `out_of_train` outputs, which get no intervals.
    level : float or None
        Of the intervals.
    output : name or position
    ax : matplotlib Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> x = np.linspace(0, 6, 50)
    >>> et.plot_predictions(et.train(et.knn(), x, np.sin(x)), x + 0.05, np.sin(x + 0.05)).get_xlabel()
    'true y'
    """
    outputs, truth, _ = outputs_and_truth(model, X, y, "regression", "plot_predictions")
    names = model_task(model).output_names
    at, legend = position_of("output", output, names), []
    bounds = predict_interval(model, X, level) if X is not None and level and model.record.held_out is not None else ()
    ax = axes(ax)
    if bounds:
        low, high = (bound.reshape(outputs.shape)[:, at] for bound in bounds)
        bars = ax.vlines(truth[:, at], low, high, color=SKY, linewidth=0.8, alpha=0.6)
        legend.append((bars, f"{level:.0%} interval"))
    points = ax.scatter(truth[:, at], outputs[:, at], s=12, color=BLUE, zorder=3)
    ends = np.array([truth[:, at].min(), truth[:, at].max()])
    legend += [(points, "held out" if X is None else "prediction"), (ax.plot(ends, ends, "--", color=GREY)[0], "exact")]
    return finish(ax, f"true {names[at]}", f"predicted {names[at]}", legend)
