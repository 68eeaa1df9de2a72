"""Forecasts from many origins of a series, beside what happened."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.core.model import Model, check_trained
from entool.core.training import context_for
from entool.runtime import pool
from entool.runtime.checks import check_count, check_flag, check_memory
from entool.runtime.warnings import warn
from entool.series.forecast.backtest_result import Backtest
from entool.series.forecast.dropouts import longest_dropout
from entool.series.forecast.forecaster import CHOICES, fit_forecaster
from entool.series.forecast.forecasting import check_level
from entool.series.forecast.histories import check_forecaster
from entool.series.forecast.layout import Layout, as_rows
from entool.series.forecast.members import rows_needed
from entool.series.forecast.origins import TestedSeries
from entool.series.forecast.outlooks import continued, reach, too_gappy
from entool.series.forecast.seasonal.decomposition import seasonal_naive

__all__ = ["backtest", "forecast_windows"]

CHUNK_ORIGINS, CHUNK_CELLS = 256, 500_000
MANY_SKIPPED = 0.25
NAIVE_CYCLES = 3  # how far back seasonal naive looks for a known value


def backtest(
    model: Model,
    series: Any,
    steps: int,
    origins: Any = None,
    *,
    refit: bool = False,
    level: float = 0.9,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Backtest:
    """Rolling-origin evaluation (walk-forward validation): forecast from many points of a series, and score the result.

    The errors stand beside those of the naive forecast, which repeats the last value, and of the seasonal naive one.

    Parameters
    ----------
    model : Model
        From `train_forecaster`.
    series : array or frame, or a list of them
        The training series with its continuation, or new recordings. It also supplies the future of the `known`
        covariates.
    steps : int
        How many time steps to forecast from each origin. It may exceed the model's horizon.
    origins : int, or list of positions or times, optional
        Where forecasts start. Origin t sees ``series[:t]``, with absent times counted as rows. By default all after the
        training data that have no long gap just before them; a count spreads that many evenly over those. A list holds
        for each recording. Origins inside the training data need `refit`.
    refit : bool, default False
        For each origin, train anew on its own recording's ``series[:t]`` (an expanding window), with the model's
        arguments and seed. That is one training for each origin, so give few. False uses the model as it is.
    level : float, default 0.9
        The nominal coverage of the prediction intervals, between 0 and 1.
    n_jobs : int, optional
        The number of threads. None or -1 uses all the cores that the process is allowed, and -2 all but one.
    progress : bool, optional
        Whether to show a progress bar. By default long work shows one on a terminal or in a notebook.

    Returns
    -------
    Backtest
        Print it for a summary; ``to_frame()`` lists every forecast. Unless the series is 1-D, the arrays of values have
        a last axis for the targets. It holds:

        - ``rmse``, ``naive_rmse``, ``seasonal_naive_rmse`` and the intervals' ``coverage``: one value for each step,
          over the ``scored`` origins.
        - ``forecasts``, ``low``, ``high``, ``truth``, ``errors`` (forecasts minus truth), ``naive_errors`` and
          ``seasonal_naive_errors``, which are the naive ones if ``period`` is 1: (origins, steps) arrays. Errors are
          NaN where the truth is missing.
        - ``origins``, the number of each one's ``recording``, and the count of those ``skipped`` for gaps.
        - ``series``, the targets' values, recording after recording, and their ``names``.

    References
    ----------
    - Tashman, L. J. (2000). Out-of-sample tests of forecasting accuracy: an analysis and review. *International Journal
      of Forecasting* 16, 437-450.

    Examples
    --------
    >>> series = np.sin(np.arange(300) / 3)
    >>> model = et.train_forecaster(series[:200], 5, models=et.ridge(), seed=0)
    >>> result = et.backtest(model, series, 5, origins=3)
    >>> result.origins, result.errors.shape
    (array([200, 247, 295]), (3, 5))
    """
    state, layout = check_forecaster(model)
    steps, refit = check_count("steps", steps), check_flag("refit", refit)
    if model.kind != "forecaster":
        raise ValueError("A single member does not know its training data. Pass what train_forecaster returned.")
    level = check_level(state, level)
    period = model.info.get("period", 1)
    test = TestedSeries.read(state, series)
    timeline = test.timeline
    origins, usable, skipped = test.origins(origins, steps)
    if not refit and (seen := test.seen(origins)).any():
        trained = test.trained[test.recording_of(origins[seen][0])]
        raise ValueError(
            f"{test.name(origins[seen][0])} lies inside the training data, which end at {trained}, so the model has "
            f"seen what follows it. Pass refit=True, or origins from {trained} on."
        )
    check_memory(100 * len(origins) * steps * layout.channels, "This backtest", "Ask for fewer origins or steps.")

    def from_origins(chunk: slice) -> np.ndarray:
        at = origins[chunk]
        used = _refitted(model, test, at[0]) if refit else model
        windows = timeline.windows(at, reach(check_trained(used)[0]))
        bounded = continued(used, windows, timeline.future(at, steps, layout.known), level)
        naive = _naive(test, at, steps, 1)
        return np.array([*bounded, naive, _naive(test, at, steps, period) if period > 1 else naive])

    cells = (max(reach(state), NAIVE_CYCLES * period) + steps) * layout.channels
    chunks = pool.chunks(len(origins), 1 if refit else max(1, min(CHUNK_ORIGINS, CHUNK_CELLS // cells)))
    parts = pool.run(
        lambda: pool.parallel_map(from_origins, chunks, "backtest"), n_jobs=n_jobs, progress=progress, long=refit
    )
    if skipped > MANY_SKIPPED * (skipped + usable):
        warn(
            f"{skipped:,} origins are left out and {usable:,} remain, as the others' history or known channels "
            "have too long a gap. Write 0 for no dose, or train with a smaller dim."
        )
    forecasts, low, high, naive, seasonal = layout.shaped(np.concatenate(parts, axis=1))
    truth = layout.shaped(timeline.truth(origins, steps, layout.target))
    return Backtest(
        origins=timeline.age[origins],
        forecasts=forecasts,
        truth=truth,
        errors=forecasts - truth,
        naive_errors=naive - truth,
        series=layout.shaped(timeline.observed[:, layout.target]),
        names=tuple(layout.labels[at] for at in layout.target) if layout.names or not layout.flat else ("series",),
        seasonal_naive_errors=seasonal - truth,
        period=period,
        low=low,
        high=high,
        level=level,
        recording=test.recording_of(origins),
        skipped=skipped,
        _labels=[recording.label for recording in test.recordings],
        _clocks=[recording.clock for recording in test.recordings],
    )


def forecast_windows(model: Model, series: Any, origins: Any = None) -> tuple[np.ndarray, np.ndarray]:
    """A series as sliding windows: the lagged X and the y of a forecaster.

    They serve `predict`, `predict_members`, `ens_decompose` and `disagreement`.

    Parameters
    ----------
    model : Model
        From `train_forecaster`, or one of its members, which takes the whole series for new.
    series : array or frame, or a list of them
        The training series with its continuation, or new recordings.
    origins : int, or list of positions or times, optional
        Origin t gives one row, whose X ends before ``series[t]`` and whose y starts there. By default all after the
        training data that have no NaN just before or after them; a count spreads that many evenly over those. Listed
        ones may lie inside the training data.

    Returns
    -------
    X : ndarray, (origins, features)
        The last ``model.info["span"]`` rows before each origin, oldest first, and then the future of the `known`
        covariates. Rows before the start of the series are NaN.
    y : ndarray, (origins, horizon * targets)
        The values that follow, step by step.

    Examples
    --------
    >>> series = np.sin(np.arange(300) / 3) + np.random.default_rng(0).normal(0, 0.1, 300)
    >>> model = et.train_forecaster(series[:200], 5, models=et.ridge(), seed=0)
    >>> E, E_bar, A_bar = et.ens_decompose(model, *et.forecast_windows(model, series))
    >>> bool(np.isclose(E, E_bar - A_bar))
    True
    """
    state, layout = check_forecaster(model)
    span = (check_trained(model)[1].n_inputs - layout.schema(0).n_inputs) // layout.channels
    test = TestedSeries.read(state, series)
    timeline, origins = test.timeline, test.origins(origins, layout.horizon, whole=True)[0]
    check_memory(24 * len(origins) * (span + layout.horizon) * layout.channels, "These windows", "Give fewer origins.")
    X = layout.pack(timeline.windows(origins, span), timeline.future(origins, layout.horizon, layout.known))
    return X, as_rows(timeline.truth(origins, layout.horizon, layout.target))


def _refitted(model: Model, test: TestedSeries, origin: int) -> Model:
    timeline, layout = test.timeline, Layout(**test.state["layout"])
    choices = {name: model.params.get(name, default) for name, default in CHOICES.items()}
    past = timeline.observed[origin - timeline.age[origin] : origin]
    clock = test.recordings[int(test.recording_of(origin))].clock
    try:
        refitted = fit_forecaster([past], clock, layout, choices, context_for(model.info.get("seed")))
    except ValueError as error:
        raise ValueError(f"{test.name(origin)} allows no forecaster to be trained. {error}") from None
    state = check_trained(refitted)[0]
    if too_gappy(state, timeline.windows(np.array([origin]), reach(state)))[0]:
        raise ValueError(f"{test.name(origin)} needs {rows_needed(state)} values before it without long gaps.")
    return refitted


def _naive(test: TestedSeries, origins: np.ndarray, steps: int, period: int) -> np.ndarray:
    """(origins, steps, targets): the latest known values at each step's phase."""
    windows = test.timeline.windows(origins, NAIVE_CYCLES * period + longest_dropout(test.state["layout"]["horizon"]))
    return np.stack([seasonal_naive(windows[:, :, at], period, steps) for at in test.state["layout"]["target"]], axis=2)
