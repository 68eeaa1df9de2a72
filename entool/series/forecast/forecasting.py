"""forecast and forecast_interval."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.analysis.inspection.decomposition import member_shares
from entool.core.model import Fields, Model, check_model, check_trained
from entool.runtime import pool
from entool.runtime.checks import check_count, check_memory, check_number
from entool.runtime.messages import listing
from entool.series.forecast.intervals import half_widths
from entool.series.forecast.layout import Layout
from entool.series.forecast.stepper import trajectories
from entool.series.recordings import read_channels
from entool.series.timeline import Timeline

__all__ = ["forecast", "forecast_interval"]


def forecast(model: Model, steps: int, history: Any = None, *, future: Any = None) -> np.ndarray:
    """Continue a series. Each member follows its own trajectory, and the result is their weighted mean.

    Parameters
    ----------
    model : Model
        From `train_forecaster`, or one of its members.
    steps : int
        It may exceed the model's horizon.
    history : array or frame, optional
        The series to continue, with all the channels of the training series. Its last ``model.info["span"]`` rows are
        read. By default the training series, or the last of its recordings.
    future : array or frame, (steps, known channels), optional
        The coming values of the channels that were named as `known`, in that order or by name.

    Returns
    -------
    ndarray
        (steps,) if the training series was 1-D, and otherwise (steps, targets).

    Examples
    --------
    >>> model = et.train_forecaster(np.arange(60.0), 3, seed=0)
    >>> et.forecast(model, 3).round(2)
    array([60., 61., 62.])
    >>> et.forecast(model, 2, np.arange(100.0)).round(2)
    array([100., 101.])
    """
    state, layout = check_forecaster(model)
    steps = check_count("steps", steps)
    check_memory(32 * steps * layout.channels, f"A forecast of {steps:,} steps", "Ask for fewer steps.")
    past, known = _past(state, layout, history)[None], _known_future(layout, steps, future)[None]
    return layout.shaped(pool.run(lambda: mean_trajectories(model, past, known))[0])


def forecast_interval(
    model: Model, steps: int, history: Any = None, level: float = 0.9, *, future: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """Bounds around `forecast` that hold the true value at each step with the chance `level`.

    Each step's width is a quantile of that step's errors on held-out stretches of the training series. Past the horizon
    it grows as the errors of longer held-out forecasts did.

    Parameters
    ----------
    model, steps, history, future
        As in `forecast`.
    level : float
        Between 0 and 1.

    Returns
    -------
    low, high : ndarray
        Each in the shape of the forecast.

    Examples
    --------
    >>> walk = np.random.default_rng(0).normal(size=300).cumsum()
    >>> low, high = et.forecast_interval(et.train_forecaster(walk, 8, models=et.ridge(), seed=0), 8)
    >>> bool(high[7] - low[7] > high[0] - low[0])
    True
    """
    state, layout = check_forecaster(model)
    level = check_number("level", level, 0, 1, strict=True)
    if "widths" not in state:
        raise ValueError("A single member has no intervals. Pass the forecaster that train_forecaster returned.")
    middle = forecast(model, steps, history, future=future)
    half = layout.shaped(half_widths(state["widths"], len(middle), level))
    return middle - half, middle + half


def check_forecaster(model: Any) -> tuple[Fields, Layout]:
    if check_model(model).kind not in ("forecaster", "stepper"):
        raise ValueError(f"This {model.kind} is no forecaster. Make one with train_forecaster(series, horizon).")
    state = check_trained(model)[0]
    return state, Layout(**state["layout"])


def member_trajectories(model: Model, past: np.ndarray, future: np.ndarray) -> np.ndarray:
    """(rows, members, steps, targets)"""
    paths = np.stack([trajectories(check_trained(m)[0], past, future) for m in model.members or (model,)], axis=1)
    if not np.isfinite(paths).all():
        raise ValueError("A member has no finite forecast from this history. Check its last rows for wild values.")
    return paths


def mean_trajectories(model: Model, past: np.ndarray, future: np.ndarray) -> np.ndarray:
    """(rows, steps, targets)"""
    return (member_trajectories(model, past, future) * member_shares(model)[:, None, None]).sum(axis=1)


def _past(state: Fields, layout: Layout, history: Any) -> np.ndarray:
    span, name = state["span"], "The training series" if history is None else "history"
    if history is None and "recent" not in state:
        raise ValueError("This model does not hold the end of its training series. Pass the series as history.")
    values = state["recent"] if history is None else read_channels(history, name, layout.names, layout.channels).values
    if len(values) < span:
        raise ValueError(
            f"{name} is too short: this forecaster needs the last {span} values, and there are {len(values)}. "
            "Pass a longer history, or train with a smaller dim."
        )
    if np.isnan(values[-span:]).any():
        raise ValueError(
            f"{name} has a NaN near its end: this forecaster needs the last {span} values, and only the last "
            f"{Timeline([values[-span:]]).last_stretch} are complete. Pass fill_gaps(series) as history."
        )
    return values[-span:]


def _known_future(layout: Layout, steps: int, future: Any) -> np.ndarray:
    labels = [layout.labels[at] for at in layout.known]
    if not labels:
        if future is not None:
            raise ValueError("future is given, but no channel is known. Name its channels in train_forecaster(known=).")
        return np.empty((steps, 0))
    needed = f"future must hold the next {steps} values of the known channels {listing(labels)}"
    if future is None:
        raise ValueError(f"{needed}, and it is missing. Pass future=, with the shape ({steps}, {len(labels)}).")
    values = read_channels(future, "future", labels if layout.names else None, len(labels)).values
    if len(values) < steps:
        raise ValueError(f"{needed}, and it has {len(values)} rows.")
    if np.isnan(values[:steps]).any():
        raise ValueError(f"{needed}, and row {np.argwhere(np.isnan(values))[0, 0]} has a NaN. Write 0 for no dose.")
    return values[:steps]
