"""Forecasts and backtests."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.core.model import Model
from entool.plots.canvas import BLUE, GREY, RED, SKY, Axes, axes, finish
from entool.plots.series import time_axis
from entool.runtime.checks import position_of
from entool.series.forecast.backtest_result import Backtest
from entool.series.forecast.forecasting import check_level, continue_histories
from entool.series.forecast.histories import check_forecaster, read_history
from entool.series.recordings import read_channels

__all__ = ["plot_backtest", "plot_forecast"]


def plot_forecast(
    model: Model,
    steps: int,
    history: Any = None,
    level: float = 0.9,
    *,
    future: Any = None,
    truth: Any = None,
    target: str | int = 0,
    ax: Any = None,
) -> Axes:
    """The end of a time series, and its forecast with a prediction interval.

    The band holds for each step by itself, on average over histories. A whole path leaves it more often.

    Parameters
    ----------
    model : Model
        From `train_forecaster`.
    steps : int
        How far to forecast.
    history : array or table, optional
        The series to continue. By default the training series.
    level : float, default 0.9
        The share of the true values that the band should hold.
    future : array or table, optional
        The coming values of the ``known`` channels (exogenous inputs), as in `forecast_interval`.
    truth : (steps,) array, optional
        What really followed, in the plotted channel.
    target : str or int, default 0
        The channel to draw: its name, or its position among the targets.
    ax : matplotlib Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib Axes
        Those that were drawn on. ``ax.figure.savefig(path)`` saves the plot.

    Examples
    --------
    >>> model = et.train_forecaster(np.sin(np.arange(100) / 2), 5, models=et.ridge(), seed=0)
    >>> et.plot_forecast(model, 10).get_xlabel()
    'steps ahead'
    """
    state, layout = check_forecaster(model)
    at = position_of("target", target, [layout.labels[channel] for channel in layout.target])
    level, start = check_level(state, level), read_history(state, history)
    middle, low, high = continue_histories(model, steps, [start], future, level)[:, 0, :, at]
    past = start.window[
        -min(len(state["recent"]) if history is None else start.rows, max(60, 3 * len(middle))) :, layout.target[at]
    ]
    real = None if truth is None else read_channels(truth, "truth", None, 1).values[: len(middle), 0]
    ax, rows = axes(ax), np.arange(-len(past), len(middle))
    times, label = time_axis(ax, start.clock, rows) or (rows + 1, "steps ahead")
    before, ahead = np.split(times, [len(past)])
    legend: list[tuple[Any, str]] = [
        (ax.plot(before, past, color="black", linewidth=1)[0], "history"),
        (ax.plot(ahead, middle, color=BLUE)[0], "forecast"),
        (ax.fill_between(ahead, low, high, color=SKY, alpha=0.4, linewidth=0), f"{level:.0%} interval"),
    ]
    if real is not None:
        legend.append((ax.plot(ahead[: len(real)], real, "--", color=RED, linewidth=1)[0], "truth"))
    name = layout.labels[layout.target[at]] if layout.names or not layout.flat else "value"
    return finish(ax, label, name, legend, on_top=True)


def plot_backtest(result: Backtest, *, target: str | int = 0, ax: Any = None) -> Axes:
    """A backtest's error at each step ahead, beside that of the naive and the seasonal naive forecast.

    Those repeat the last value and the last season. The errors are RMSEs over the rolling origins.

    Parameters
    ----------
    result : Backtest
        What `backtest` returns.
    target : str or int, default 0
        The channel to draw: its name, or its position among the targets.
    ax : matplotlib Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib Axes
        Those that were drawn on. ``ax.figure.savefig(path)`` saves the plot.

    Examples
    --------
    >>> series = np.sin(np.arange(150) / 2)
    >>> model = et.train_forecaster(series[:100], 5, models=et.ridge(), seed=0)
    >>> et.plot_backtest(et.backtest(model, series, 5)).get_ylabel()
    'RMSE of series'
    """
    if not isinstance(result, Backtest):
        raise TypeError("plot_backtest draws what backtest(model, series, steps) returns.")
    at, ax = position_of("target", target, result.names), axes(ax)
    own, naive = (errors.reshape(len(errors), -1)[:, at] for errors in (result.rmse, result.naive_rmse))
    ahead = 1 + np.arange(len(own))
    legend = [
        (ax.plot(ahead, own, color=BLUE, marker=".")[0], "forecast"),
        (ax.plot(ahead, naive, "--", color=GREY, marker=".")[0], "last value"),
    ]
    if result.period > 1:
        seasonal = result.seasonal_naive_rmse.reshape(len(own), -1)[:, at]
        legend.append((ax.plot(ahead, seasonal, ":", color=RED, marker=".")[0], "last season"))
    ax.set_ylim(bottom=0)
    ax.xaxis.get_major_locator().set_params(integer=True)
    return finish(ax, "steps ahead", f"RMSE of {result.names[at]}", legend, on_top=True)
