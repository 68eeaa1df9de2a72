"""A member of a forecaster that reads each target's level, trend and season off a long window, and continues them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np

from entool.core.model import Fields, Model
from entool.series.forecast.seasonal import structural
from entool.series.forecast.seasonal.decomposition import Adjustment, seasonal_naive
from entool.series.forecast.seasonal.exponential_smoothing import DAMPED, THETA, fit_smoothing, smoothed_paths
from entool.series.forecast.training_series import TrainingSeries
from entool.series.forecast.trend_and_period import allowed_range, floor_of

SEASONAL_NAIVE, SMOOTHING, THETA_METHOD, STRUCTURAL = "seasonal naive", "exponential smoothing", "theta", "structural"
MOST_ROWS = 1500  # from which a member's few settings are learned
FEWEST_VALUES = 3  # of a piece


@dataclass(frozen=True)
class SmoothingModel:
    method: str
    multiplied: bool = False  # the structural model decides that itself, and this only allows it
    period: int = 1

    @property
    def name(self) -> str:
        if self.period == 1:
            return self.method
        form = ", multiplicative" if self.multiplied else ", additive"
        return f"{self.method}{form if self.method in (SMOOTHING, THETA_METHOD) else ''}, period {self.period}"


class SmootherState(TypedDict):
    layout: Fields  # the fields of a Layout
    limits: Mapping[str, np.ndarray]
    span: int  # the most rows that it reads. Any but the last may be NaN
    method: str
    multiplied: bool
    periods: Sequence[float]
    parts: Sequence[Fields]  # what was learned for each target


def structural_periods(periods: Sequence[float]) -> tuple[float, ...]:
    """Those of which its longest window holds two cycles."""
    return tuple(period for period in periods if 2 * period <= structural.LONGEST)


def train_smoother(training: TrainingSeries, candidate: SmoothingModel) -> Model:
    span, periods = training.season.span, training.season.periods
    if candidate.method == STRUCTURAL:
        span, periods = min(span, structural.LONGEST), structural_periods(periods)
    pieces = sorted((piece[-span:] for _, piece in training.pieces()), key=len)[::-1]
    state = SmootherState(
        layout=vars(training.layout),
        limits=training.traits.limits,
        span=span,
        method=candidate.method,
        multiplied=candidate.multiplied,
        periods=periods,
        parts=[_learned(candidate, periods, [piece[:, at] for piece in pieces]) for at in training.layout.target],
    )
    info = {"name": candidate.name, "rows": sum(map(len, pieces))}
    return Model("smoother", vars(candidate), state, training.layout.schema(span), info)


def _learned(candidate: SmoothingModel, periods: Sequence[float], pieces: Sequence[np.ndarray]) -> dict[str, Any]:
    if candidate.method == SEASONAL_NAIVE:
        return {}
    windows = [piece for piece in pieces if np.count_nonzero(~np.isnan(piece)) >= FEWEST_VALUES]
    if not windows:
        raise ValueError(f"it needs {FEWEST_VALUES} known values in one stretch")
    windows = windows[: max(1, MOST_ROWS // len(windows[0]))]
    if candidate.method == STRUCTURAL:
        return structural.fit_structure(windows, periods, candidate.multiplied)
    adjusted = [Adjustment.of(x[None], candidate.period, candidate.multiplied).removed(x[None])[0] for x in windows]
    return fit_smoothing(adjusted, DAMPED if candidate.method == SMOOTHING else THETA)


def smoother_trajectories(state: Fields, past: np.ndarray, steps: int) -> np.ndarray:
    """(rows, steps, targets) that follow the (rows, time, channels) past."""
    past, limits, target = past[:, -state["span"] :], state["limits"], list(state["layout"]["target"])
    paths = [_paths(state, part, past[:, :, at], steps) for at, part in zip(target, state["parts"], strict=True)]
    low, high = (bound[:, None] for bound in allowed_range(limits, past))
    allowance = np.arange(1, steps + 1)[:, None] * limits["slope"]
    low = np.maximum(low - allowance, floor_of(limits, past))
    return np.clip(np.stack(paths, axis=2), low[:, :, target], (high + allowance)[:, :, target])


def _paths(state: Fields, part: Fields, windows: np.ndarray, steps: int) -> np.ndarray:
    if state["method"] == STRUCTURAL:
        return structural.structural_paths(windows, steps, part, state["periods"])
    period = round(state["periods"][0]) if state["periods"] else 1
    if state["method"] == SEASONAL_NAIVE:
        return seasonal_naive(windows, period, steps)
    adjustment = Adjustment.of(windows, period, state["multiplied"])
    return adjustment.restored(smoothed_paths(adjustment.removed(windows), steps, part["settings"], part["weights"]))
