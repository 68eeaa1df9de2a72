"""forecast, forecast_interval and forecast_frame."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from entool.core.model import Fields, Model
from entool.runtime import pool
from entool.runtime.checks import check_count, check_memory, check_number
from entool.runtime.frames import DataFrame, pandas_for
from entool.series.forecast.histories import History, check_forecaster, read_histories, read_history
from entool.series.forecast.outlooks import continued
from entool.series.forecast.plans import read_plans
from entool.series.recordings import is_several

__all__ = ["forecast", "forecast_frame", "forecast_interval"]


def forecast(model: Model, steps: int, history: Any = None, *, future: Any = None) -> np.ndarray:
    """Point forecasts of the next steps of a time series.

    Each member follows its own trajectory, and the result is their weighted mean.

    Parameters
    ----------
    model : Model
        From `train_forecaster`. One of its members works too, with a `history`.
    steps : int
        How many time steps ahead to forecast. It may exceed the model's horizon.
    history : array or frame, (time,) or (time, channels), optional
        The series to continue, with all the channels of the training series and at its time step. Its last
        ``model.info["span"]`` rows are read, and short runs of missing values in them are imputed. The forecast follows
        its last row, even if that is NaN. By default the training series, or the last of its recordings.
    future : array or frame, (steps, known channels), optional
        The coming values of the covariates that were named as `known` in training, in that order or by name. It is
        needed if there are any. If it and the history have dates, its rows are taken by date.

    Returns
    -------
    ndarray
        The forecasts, in the units of the series: (steps,) if the training series was 1-D, and otherwise (steps,
        targets).

    Examples
    --------
    >>> model = et.train_forecaster(np.arange(60.0), 3, seed=0)
    >>> et.forecast(model, 3).round(2)
    array([60., 61., 62.])
    >>> et.forecast(model, 2, np.arange(100.0)).round(2)
    array([100., 101.])
    """
    state, layout = check_forecaster(model)
    return layout.shaped(continue_histories(model, steps, [read_history(state, history)], future)[0, 0])


def forecast_interval(
    model: Model, steps: int, history: Any = None, level: float = 0.9, *, future: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """Prediction intervals: bounds around `forecast` that hold the true value at each step with the chance `level`.

    Each step's width is a quantile of that step's out-of-fold errors on the training series, times a factor for this
    history: its recent errors, those after similar histories, and the members' spread. A short series has too few
    errors, and pools them as Student's t. If the series was never negative, neither is the lower bound.

    Parameters
    ----------
    model : Model
        From `train_forecaster`.
    steps : int
        How many time steps ahead to forecast. It may exceed the model's horizon.
    history : array or frame, (time,) or (time, channels), optional
        The series to continue, with all the channels of the training series and at its time step. Its last
        ``model.info["span"]`` rows are read, and short runs of missing values in them are imputed. The forecast follows
        its last row, even if that is NaN. By default the training series, or the last of its recordings.
    level : float, default 0.9
        The nominal coverage, between 0 and 1. It holds for each step by itself, on average over histories like those of
        training.
    future : array or frame, (steps, known channels), optional
        The coming values of the covariates that were named as `known` in training, in that order or by name. It is
        needed if there are any. If it and the history have dates, its rows are taken by date.

    Returns
    -------
    low, high : ndarray
        The lower and upper bounds, each in the shape of the forecast.

    References
    ----------
    - Lei, J. et al. (2018). Distribution-free predictive inference for regression. *Journal of the American Statistical
      Association* 113, 1094-1111. The widths resemble their locally weighted conformal intervals, but the errors of a
      series are dependent, so the coverage is not guaranteed.

    Examples
    --------
    >>> walk = np.random.default_rng(0).normal(size=300).cumsum()
    >>> low, high = et.forecast_interval(et.train_forecaster(walk, 8, models=et.ridge(), seed=0), 8)
    >>> bool(high[7] - low[7] > high[0] - low[0])
    True
    """
    state, layout = check_forecaster(model)
    _, low, high = continue_histories(model, steps, [read_history(state, history)], future, check_level(state, level))
    return layout.shaped(low[0]), layout.shaped(high[0])


def forecast_frame(
    model: Model, steps: int, history: Any = None, *, level: float = 0.9, future: Any = None
) -> DataFrame:
    """The point forecasts and their prediction intervals, as a pandas table that is indexed by time.

    Parameters
    ----------
    model : Model
        From `train_forecaster`.
    steps : int
        How many time steps ahead to forecast. It may exceed the model's horizon.
    history : array or frame, (time,) or (time, channels), or a list of them, optional
        The series to continue, with all the channels of the training series and at its time step. A list, or a table
        with a (patient, time) index, is several recordings, and each is continued. By default the training series, or
        the last of its recordings.
    level : float, default 0.9
        The nominal coverage of the prediction intervals, between 0 and 1.
    future : array or frame, (steps, known channels), or a list of them, optional
        The coming values of the covariates that were named as `known` in training, in that order or by name. It is
        needed if there are any. If it and the history have dates, its rows are taken by date. For several histories
        give one each, in a list or under the same keys.

    Returns
    -------
    pandas.DataFrame
        The columns are ``forecast``, ``low`` and ``high``, under each target's name if there are several targets. The
        index continues the history's, or counts on from its rows. For several recordings it is (recording, time).

    Examples
    --------
    >>> import pandas as pd
    >>> months = pd.date_range("2020-01-01", periods=36, freq="MS")
    >>> visits = pd.Series(np.where(months.month == 2, 80.0, 50.0), months)
    >>> table = et.forecast_frame(et.train_forecaster(visits, 3, seed=0), 3)
    >>> list(table), table["forecast"].round().tolist(), str(table.index[1].date())
    (['forecast', 'low', 'high'], [50.0, 80.0, 50.0], '2023-02-01')
    """
    state, layout = check_forecaster(model)
    pandas, level = pandas_for("forecast_frame"), check_level(state, level)
    histories = read_histories(state, history)
    results = continue_histories(model, steps, histories, future, level)
    columns = ["forecast", "low", "high"]
    if len(layout.target) > 1:
        columns = pandas.MultiIndex.from_product([[layout.labels[at] for at in layout.target], columns])
    tables = [
        pandas.DataFrame(own.reshape(len(own), -1), one.clock.times(np.arange(len(own))), columns)
        for one, own in zip(histories, np.moveaxis(results, 0, -1), strict=True)
    ]
    if not is_several(history) and histories[0].label is None:
        return tables[0]
    keys = [0] if histories[0].label is None else [one.label for one in histories]
    levels = [name for name in getattr(getattr(history, "index", None), "names", ()) if name != tables[0].index.name]
    return pandas.concat(tables, keys=keys, names=levels if len(levels) == np.size(keys[0]) else None)


def check_level(state: Fields, level: Any) -> float:
    if "widths" not in state:
        raise ValueError("A single member has no intervals. Pass the forecaster that train_forecaster returned.")
    return check_number("level", level, 0, 1, strict=True)


def continue_histories(
    model: Model, steps: Any, histories: Sequence[History], future: Any, level: float | None = None
) -> np.ndarray:
    """(histories, steps, targets) forecasts, and with a level their low and high bounds, along a first axis."""
    state, layout = check_forecaster(model)
    steps = check_count("steps", steps)
    cells = steps * len(histories) * layout.channels * (len(model.members) + 10)
    check_memory(32 * cells, f"A forecast of {steps:,} steps", "Ask for fewer steps.")
    windows, known = read_plans(state, future, steps, histories)
    return pool.run(lambda: continued(model, windows, known, level, histories[0].recent))
