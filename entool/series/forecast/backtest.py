"""Forecasts from many origins of a series, beside what happened."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from entool.core.model import Model, check_trained
from entool.core.training import context_for
from entool.runtime import pool
from entool.runtime.checks import check_count, check_flag, check_memory
from entool.runtime.frames import DataFrame, frame
from entool.runtime.masks import unmasked
from entool.runtime.report import Report, Reported
from entool.series.forecast.forecaster import fingerprint, fit_forecaster
from entool.series.forecast.forecasting import check_forecaster, mean_trajectories
from entool.series.forecast.layout import Layout, as_rows
from entool.series.recordings import read_channels
from entool.series.timeline import Timeline

__all__ = ["backtest", "forecast_windows"]

CHUNK_ORIGINS, CHUNK_CELLS = 256, 500_000


@dataclass(frozen=True, eq=False, repr=False)
class Backtest(Reported):
    """What `backtest` returns. Its arrays have a last axis for the targets, unless the series is 1-D."""

    origins: np.ndarray
    forecasts: np.ndarray
    truth: np.ndarray
    errors: np.ndarray
    naive_errors: np.ndarray
    series: np.ndarray
    names: tuple[str, ...]

    @property
    def rmse(self) -> np.ndarray:
        """At each step."""
        return np.sqrt(np.square(self.errors).mean(axis=0))

    @property
    def naive_rmse(self) -> np.ndarray:
        return np.sqrt(np.square(self.naive_errors).mean(axis=0))

    def to_frame(self) -> DataFrame:
        """A pandas table with a row for each origin, step (from 1) and target."""
        shape = (*self.errors.shape[:2], len(self.names))
        origin, step, target = np.indices(shape).reshape(3, -1)
        labels = [self.origins[origin], step + 1, np.array(self.names)[target]]
        values = [part.ravel() for part in (self.forecasts, self.truth, self.errors, self.naive_errors)]
        names = ["origin", "step", "target", "forecast", "truth", "error", "naive_error"]
        return frame(dict(enumerate([*labels, *values])), names, 3)

    def _report(self) -> Report:
        steps = self.errors.shape[1]
        squares = np.square([self.rmse, self.naive_rmse]).reshape(2, steps, -1)
        rows = []
        for at, name in enumerate(self.names):
            prefix = f"{name}, " if len(self.names) > 1 else ""
            for step in sorted({1, (steps + 1) // 2, steps}):
                rows.append((f"{prefix}step {step}", *np.sqrt(squares[:, step - 1, at])))
            rows.append((f"{prefix}all steps", *np.sqrt(squares[:, :, at].mean(axis=1))))
        first, last = self.origins.min(), self.origins.max()
        title = f"Backtest of {steps} steps from {len(self.origins):,} origins, {first} to {last}"
        return Report(title, ("", "RMSE", "naive RMSE"), rows)


def backtest(
    model: Model,
    series: Any,
    steps: int,
    origins: Any = None,
    *,
    refit: bool = False,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Backtest:
    """Forecast from many origins of a series, and compare with what happened and with repeating the last value.

    Parameters
    ----------
    model : Model
        From `train_forecaster`.
    series : array or frame
        One recording: the training series with its continuation, or a new one. It supplies the known channels' future.
    steps : int
    origins : int or list of positions, optional
        Origin t sees ``series[:t]``. By default all after the training data that have no NaN nearby; a count spreads
        that many evenly over those. Positions inside the training data need `refit`.
    refit : bool
        Train a new forecaster on ``series[:t]`` for each origin, with the model's settings and seed.
    n_jobs, progress
        As in `train`.

    Returns
    -------
    Backtest
        ``origins``, and the (origins, steps) arrays ``forecasts``, ``truth``, ``errors`` (forecasts minus truth) and
        ``naive_errors``. ``rmse`` and ``naive_rmse`` have one value for each step. ``series`` holds the targets' values
        and ``names`` their names. Unless the series is 1-D, the arrays have a last axis for the targets.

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
    recording = read_channels(series, "series", layout.names, layout.channels)
    timeline, trained = Timeline([recording.values]), _training_length(model, recording.values)
    origins = _origins(timeline, origins, state["span"], steps, trained)
    if not refit and origins.min() < trained:
        raise ValueError(
            f"Origin {origins.min()} lies inside the training data, which end at {trained}, so the model has seen what "
            f"follows it. Pass refit=True, or origins from {trained} on."
        )
    check_memory(40 * len(origins) * steps * layout.channels, "This backtest", "Ask for fewer origins or steps.")

    def from_origins(chunk: slice) -> np.ndarray:
        at = origins[chunk]
        used = _refitted(model, layout, recording.values[: at[0]]) if refit else model
        return mean_trajectories(used, timeline.past(at, used.info["span"]), timeline.future(at, steps, layout.known))

    size = 1 if refit else max(1, min(CHUNK_ORIGINS, CHUNK_CELLS // ((state["span"] + steps) * layout.channels)))
    chunks = pool.chunks(len(origins), size)
    parts = pool.run(
        lambda: pool.parallel_map(from_origins, chunks, "backtest"), n_jobs=n_jobs, progress=progress, long=refit
    )
    targets = recording.values[:, layout.target]
    forecasts, truth = np.concatenate(parts), timeline.future(origins, steps, layout.target)
    arrays = forecasts, truth, forecasts - truth, targets[origins - 1, None] - truth, targets
    names = tuple(layout.labels[at] for at in layout.target) if layout.names or not layout.flat else ("series",)
    return Backtest(origins, *map(layout.shaped, arrays), names)  # type: ignore[call-arg, arg-type]


def forecast_windows(model: Model, series: Any, origins: Any = None) -> tuple[np.ndarray, np.ndarray]:
    """A series as the X and y of a forecaster, for `predict`, `predict_members`, `ens_decompose` and `disagreement`.

    Parameters
    ----------
    model, series, origins
        As in `backtest`, but positions may lie inside the training data.

    Returns
    -------
    X : ndarray, (origins, inputs)
        The last ``model.info["span"]`` rows before each origin, oldest first, and then the known channels' future.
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
    layout = check_forecaster(model)[1]
    span = (check_trained(model)[1].n_inputs - layout.schema(0).n_inputs) // layout.channels
    values = read_channels(series, "series", layout.names, layout.channels).values
    timeline = Timeline([values])
    origins = _origins(timeline, origins, span, layout.horizon, _training_length(model, values))
    check_memory(24 * len(origins) * (span + layout.horizon) * layout.channels, "These windows", "Give fewer origins.")
    X = layout.pack(timeline.past(origins, span), timeline.future(origins, layout.horizon, layout.known))
    return X, as_rows(timeline.future(origins, layout.horizon, layout.target))


def _refitted(model: Model, layout: Layout, past: np.ndarray) -> Model:
    choices = {name: model.params[name] for name in ("models", "dim", "delay")}
    timeline = Timeline([past])
    try:
        refitted = fit_forecaster(timeline, layout, choices, context_for(model.info.get("seed")))
    except ValueError as error:
        raise ValueError(f"No forecaster can be trained for origin {len(past)}. {error}") from None
    if timeline.last_stretch < refitted.info["span"]:
        raise ValueError(f"Origin {len(past)} needs {refitted.info['span']} values before it without a NaN.")
    return refitted


def _training_length(model: Model, values: np.ndarray) -> int:
    """Where the training data end in this recording, which may share their first or their last rows. Otherwise 0."""
    state, opening = check_trained(model)[0], fingerprint(values)
    if lengths := [length for known, length in state.get("openings", ()) if known == opening]:
        return max(lengths)
    if "recent" not in state:
        return 0
    ends = np.arange(len(state["recent"]), len(values) + 1)
    for age, row in enumerate(state["recent"][::-1], 1):
        ends = ends[np.isclose(values[ends - age], row, rtol=1e-9, atol=0, equal_nan=True).all(axis=1)]
    return int(ends[0]) if len(ends) else 0


def _origins(timeline: Timeline, given: Any, span: int, steps: int, trained: int) -> np.ndarray:
    possible = timeline.origins(span, steps)
    if given is None or isinstance(given, Real):
        count = None if given is None else check_count("origins", given)
        later = possible[possible >= trained]
        if not len(later):
            reason = f"the {trained} that the model trained on" if trained else f"a history of {span}"
            raise ValueError(
                f"series is too short: it has {len(timeline)} values, and {steps} without NaN are needed after "
                f"{reason}. Give a longer series, or positions as origins (with refit=True inside the training data)."
            )
        return later[np.linspace(0, len(later) - 1, min(count or len(later), len(later))).astype(int)]
    positions = np.asarray(unmasked(given))
    if positions.ndim != 1 or not len(positions) or positions.dtype.kind not in "iu":
        raise TypeError("origins must be a count, or a list of whole numbers that are positions in the series.")
    if (unusable := ~np.isin(positions, possible)).any():
        raise ValueError(
            f"Origin {positions[unusable][0]} needs {span} values before it and {steps} from it on, all without NaN. "
            f"The series has {len(timeline)} values."
        )
    return positions.astype(np.intp)
