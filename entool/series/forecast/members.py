"""The two kinds of member, steppers and smoothers, behind one way to train them and one to continue a window."""

from __future__ import annotations

from typing import Any, NoReturn

import numpy as np

from entool.core.data import Context
from entool.core.model import Fields, Model
from entool.core.registry import KINDS, Kind
from entool.series.forecast.layout import Layout, as_rows
from entool.series.forecast.smoother import SmootherState, SmoothingModel, smoother_trajectories, train_smoother
from entool.series.forecast.stepper import StepperState, stepper_trajectories, train_stepper
from entool.series.forecast.training_series import TrainingSeries
from entool.series.forecast.windows import WindowedModel

NOT_FROM_TABLES = "A forecaster learns from a series, not from X and y. Use train_forecaster, and backtest to judge it."

Candidate = WindowedModel | SmoothingModel


def train_member(training: TrainingSeries, candidate: Candidate, context: Context) -> Model:
    if isinstance(candidate, SmoothingModel):
        return train_smoother(training, candidate)
    return train_stepper(training, candidate, context)


def trajectories(state: Fields, past: np.ndarray, future: np.ndarray) -> np.ndarray:
    """(rows, steps, targets) that follow the (rows, time, channels) past, given the (rows, steps, known) future."""
    if "method" in state:
        return smoother_trajectories(state, past, future.shape[1])
    return stepper_trajectories(state, past, future)


def rows_read(state: Fields) -> int:
    """The most rows of a history that a member or a forecaster makes use of."""
    return int(max(state["span"], state["season"]["span"] if "season" in state else 0))


def rows_needed(state: Fields) -> int:
    """The last rows of a history that it cannot do without, bridged or observed."""
    return 1 if "method" in state else int(state.get("needed", state["span"]))


def _evaluate(state: Fields, X: np.ndarray) -> np.ndarray:
    layout = Layout(**state["layout"])
    past, future = layout.unpack(X)
    if np.isnan(past[:, -1]).any() or np.isnan(future).any():
        raise ValueError("A forecaster's windows cannot end in NaN. Use forecast, or fill_gaps on the series first.")
    return as_rows(trajectories(state, past, future))


def refuse_tables(*arguments: Any, **params: Any) -> NoReturn:
    """Stands in for the constructor and the fit of the kinds that only `train_forecaster` makes."""
    raise ValueError(NOT_FROM_TABLES)


for _kind, _state in ("stepper", StepperState), ("smoother", SmootherState):
    KINDS[_kind] = Kind(
        refuse_tables, refuse_tables, _evaluate, _state, blanks="passed", refusal=lambda *_: NOT_FROM_TABLES
    )
