"""train_forecaster, and the kind of Model that it returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from entool.core.data import Context
from entool.core.model import Fields, Model, check_models
from entool.core.registry import KINDS, Kind
from entool.core.stripping import as_asked
from entool.core.training import context_for
from entool.ensembles.combination import combined
from entool.ensembles.member_fits import report_failures
from entool.runtime import pool
from entool.runtime.checks import check_count, check_flag, check_number
from entool.series.dates.clock import Clock
from entool.series.dates.grid import read_on_grid
from entool.series.forecast.layout import Layout, layout_of
from entool.series.forecast.members import NOT_FROM_TABLES, refuse_tables, train_member
from entool.series.forecast.overlap import spans_by_key
from entool.series.forecast.plans import warn_of_guessed_doses
from entool.series.forecast.seasonal.periods import Season, find_season
from entool.series.forecast.selection import searched
from entool.series.forecast.state import ForecasterState, forecaster_state
from entool.series.forecast.summary import record_of, report, results
from entool.series.forecast.training_series import TrainingSeries
from entool.series.recordings import labelled
from entool.series.typing_errors import usual_values
from entool.series.typo_warnings import without_typos

__all__ = ["train_forecaster"]

CHOICES = {"models": None, "dim": None, "delay": None, "period": None, "resist_typos": False}  # as in the oldest files


def train_forecaster(
    series: Any,
    horizon: int,
    *,
    period: float | None = None,
    target: Any = None,
    known: Any = (),
    models: Any = None,
    dim: int | None = None,
    delay: int | None = None,
    resist_typos: bool = True,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Model:
    """Train an ensemble for multi-step forecasting of a time series, univariate or multivariate.

    Autoregressive models of several kinds, on windows of several lengths, iterated (recursive) or direct, are compared
    by time-series cross-validation: in blocks with a gap for a long series, and from a rolling origin for a short one.
    Their out-of-fold errors over all the steps give the weights of the forecast combination, by stacking. For a short
    series the weights stay near equal among the good models. Those with a weight are trained again on the whole series.

    Parameters
    ----------
    series : array or frame, (time,) or (time, channels), or a list of them
        Values in time order, or with timestamps. NaN and absent times are missing values. A list, or a (patient, time)
        index, is several recordings (panel data), which share one model. No window spans two of them.
    horizon : int
        The forecast horizon: the number of time steps to be good at. `forecast` can go further.
    period : float, optional
        The seasonal period in steps, such as 12 for months, or 1 for no seasonality. By default it is found from the
        dates or the values, unless you give `dim`. Two full cycles are needed. Give it if you know it.
    target : name or number of a channel, or a list of them, optional
        The channels (columns) to forecast. By default all that are not `known`. The rest are past covariates.
    known : name or number of a channel, or a list of them, optional
        Future covariates (exogenous variables), such as meals or doses: channels whose coming values you will pass to
        `forecast` as `future`. By default none.
    models : Model or list of Models, optional
        The candidate models that learn from windows, of any kinds. By default ridge regression, k-nearest neighbours,
        Gaussian processes, neural networks and trees, and persistence (the naive forecast). A short or seasonal series
        then also gets exponential smoothing, the theta method, a structural model and seasonal naive.
    dim : int, optional
        The number of lags (the embedding dimension) that the autoregressive models read. By default each finds its own
        window.
    delay : int, optional
        The steps between those lags. By default 1. Set it higher for a finely sampled signal.
    resist_typos : bool, default True
        Warn of outliers that look like typing errors or missing-value codes, such as 370 for 37.0 or 999, and treat
        them as missing, here and in later histories. False takes every value as real.
    seed : int, optional
        Makes the result reproducible, for any `n_jobs`. By default one is drawn, and kept in ``info["seed"]``.
    n_jobs : int, optional
        The number of threads. None or -1 uses all the cores that the process is allowed, and -2 all but one.
    progress : bool, optional
        Whether to show a progress bar. By default long work shows one on a terminal or in a notebook.

    Returns
    -------
    Model
        Trained, for `forecast`, `forecast_interval`, `forecast_frame` and `backtest`. ``info["span"]`` is the length of
        history that it reads, ``info["period"]`` the seasonal period or 1, and ``info["leaderboard"]`` lists the
        candidate models with their errors and weights, as printing it does.

    References
    ----------
    - Bates, J. M. and Granger, C. W. J. (1969). The combination of forecasts. *Operational Research Quarterly* 20,
      451-468. Here the weights are never negative.
    - Gardner, E. S. and McKenzie, E. (1985). Forecasting trends in time series. *Management Science* 31, 1237-1246. The
      damped trend of the exponential smoothing.
    - Assimakopoulos, V. and Nikolopoulos, K. (2000). The theta model: a decomposition approach to forecasting.
      *International Journal of Forecasting* 16, 521-530.
    - Harvey, A. C. (1989). *Forecasting, Structural Time Series Models and the Kalman Filter*. Cambridge University
      Press. Here the structural model is a Gaussian process, averaged over its hyperparameters, without a Kalman
      filter.

    Examples
    --------
    >>> series = np.sin(np.arange(200) * np.pi / 6)
    >>> model = et.train_forecaster(series, 6, seed=0)
    >>> et.forecast(model, 3).round(2)
    array([-0.87, -1.  , -0.87])
    """
    recordings = read_on_grid(series)
    layout = layout_of(recordings[0], target, known, check_count("horizon", horizon))
    choices = {
        "models": None if models is None else check_models(models),
        "dim": None if dim is None else check_count("dim", dim),
        "delay": None if delay is None else check_count("delay", delay),
        "period": None if period is None else check_number("period", period, 1),
        "resist_typos": check_flag("resist_typos", resist_typos),
    }
    values = without_typos(labelled(recordings), "series", "own" if resist_typos else None, layout.known)
    warn_of_guessed_doses(layout, np.concatenate([one.values for one in recordings]), "series")
    clock, context = recordings[-1].clock, context_for(seed)
    trained = pool.run(
        lambda: fit_forecaster(values, clock, layout, choices, context), n_jobs=n_jobs, progress=progress, long=True
    )
    return as_asked(replace(trained, state={**(trained.state or {}), "spans": spans_by_key(recordings)}))


def fit_forecaster(
    recordings: Sequence[np.ndarray], clock: Clock, layout: Layout, choices: Fields, context: Context
) -> Model:
    """Below the gate. `clock` is the last recording's, and `choices` holds the CHOICES."""
    if (empty := np.all([np.isnan(recording).all(axis=0) for recording in recordings], axis=0)).any():
        raise ValueError(
            f"The series has no value at all in {layout.labels[empty.argmax()]!r}. Leave that channel out."
        )
    season = Season()  # whoever fixes the window gets no longer one unasked
    if choices["period"] or not choices["dim"]:
        season = find_season([one[:, layout.target] for one in recordings], choices["period"], clock.seasons)
    training = TrainingSeries.of(recordings, layout, season)
    validation = searched(training, choices, context.child(0))
    dropped = report_failures(validation.outcomes)

    weights = validation.weights()
    candidates = [entry.candidate for entry, weight in zip(validation.entries, weights, strict=True) if weight > 0]
    members = pool.parallel_map(
        lambda at: train_member(training, candidates[at], context.child(1, at)), range(len(candidates)), "forecaster"
    )
    errors = validation.held_out_errors()
    state = forecaster_state(validation, members, weights, errors, clock)
    if choices["resist_typos"]:
        state["usual"] = usual_values(recordings)
    schema = layout.schema(state["span"])
    info = {
        "rows": len(training.timeline),
        "span": state["span"],
        "period": season.period if season.named or state["span"] > state["needed"] else 1,
        "seed": context.seed,
        "dropped": dropped,
        **results(validation, weights, errors),
    }
    params = {"horizon": layout.horizon, "target": layout.target, "known": layout.known, **choices}
    core = combined([replace(member, schema=schema) for member in members], weights[weights > 0])
    return Model("forecaster", params, state, schema, info, core, record_of(validation, errors, state["span"]))


KINDS["forecaster"] = Kind(
    refuse_tables,
    refuse_tables,
    None,
    ForecasterState,
    blanks="passed",
    refusal=lambda *_: NOT_FROM_TABLES,
    stored_rows=lambda state: state["exposed"],
    report=report,
)
