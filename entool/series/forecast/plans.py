"""The `future` of a forecast: the known channels' values, placed by their times where they have any."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from entool.core.model import Fields
from entool.runtime.messages import listing
from entool.runtime.warnings import warn
from entool.series.dates.grid import read_on_grid
from entool.series.forecast.histories import History
from entool.series.forecast.layout import Layout
from entool.series.forecast.members import rows_needed
from entool.series.recordings import Recording, labelled

ON_THE_GRID = "future needs a row for every step: reindex a log of doses with fill_value=0."


def read_plans(state: Fields, future: Any, steps: int, histories: Sequence[History]) -> tuple[np.ndarray, np.ndarray]:
    """The histories' windows, with the known values that they lack and the plan has, and the (steps, known) after."""
    layout, windows = Layout(**state["layout"]), np.array([history.window for history in histories])
    labels = [layout.labels[at] for at in layout.known]
    if not labels:
        if future is not None:
            raise ValueError("future is given, but no channel is known. Name its channels in train_forecaster(known=).")
        return windows, np.empty((len(histories), steps, 0))
    needed = f"future must hold the next {steps} values of the known channels {listing(labels)}"
    if future is None:
        raise ValueError(f"{needed}, and it is missing. Pass future=, with the shape ({steps}, {len(labels)}).")
    coming = []
    for window, history, plan in zip(windows, histories, _matched(future, layout, histories), strict=True):
        start = _first_step(plan, history, max(steps, layout.horizon), needed)
        coming.append(_coming(plan, start, history, steps, needed))
        earlier = plan.values[: start or 0][-len(window) :]
        own = window[len(window) - len(earlier) :]
        own[:, layout.known] = np.where(np.isnan(own[:, layout.known]), earlier, own[:, layout.known])
    warn_of_guessed_doses(layout, windows[:, -rows_needed(state) :], "The end of the history")
    return windows, np.array(coming)


def warn_of_guessed_doses(layout: Layout, values: np.ndarray, name: str) -> None:
    """Of (..., channels) rows that a dropout took whole."""
    missing = np.isnan(values)
    if count := np.count_nonzero(missing[..., layout.known].any(axis=-1) & missing[..., layout.target].all(axis=-1)):
        warn(
            f"{name} lacks the known channels in {count:,} rows without a reading, so any dose given then is lost. "
            "Keep those rows, with NaN for the reading and the dose or 0 beside it."
        )


def _matched(future: Any, layout: Layout, histories: Sequence[History]) -> list[Recording]:
    """The plan of each history."""
    names = [layout.labels[at] for at in layout.known] if layout.names else None
    try:
        plans = read_on_grid(future, "future", names=names, count=len(layout.known), like=histories[0].clock)
    except ValueError as error:
        raise ValueError(f"{error} {ON_THE_GRID}") from None
    if len(plans) == 1 == len(histories) and None in (plans[0].label, histories[0].label):
        return plans
    by_label = {plan.label: plan for plan in labelled(plans)}
    if absent := [history.label for history in histories if history.label not in by_label]:
        raise ValueError(f"future has no recording {listing(absent)}. Give one for each history, under the same keys.")
    return [by_label[history.label] for history in histories]


def _first_step(plan: Recording, history: History, usual_rows: int, needed: str) -> int | None:
    """The plan's row for the first step of the forecast, or None if nothing says."""
    offset = history.clock.offset_of(plan.clock, "future", near=0)
    if offset is not None and offset > 0:
        raise ValueError(
            f"{needed} from {history.clock.label(0)} on, where the history ends, and its time index starts at "
            f"{plan.clock.label(0)}. Add the rows before that."
        )
    if offset is not None:
        return -offset
    if not any(clock.dated or clock.counts_rows for clock in (plan.clock, history.clock)):
        row = round(float(history.clock.ticks(0)[0] - plan.clock.ticks(0)[0]) / plan.clock.step)
        if 0 <= row < len(plan.values):  # otherwise it counts from now
            return row
    reaches_back = len(plan.values) > history.rows > 2 * usual_rows
    if reaches_back or (plan.clock.dated and len(plan.values) > usual_rows):
        warn(
            f"future has {len(plan.values):,} rows, and no times that place them after the history, so it is read from "
            "its first row. Give both the same kind of timestamps, or pass only the rows that follow the history."
        )
    return None


def _coming(plan: Recording, start: int | None, history: History, steps: int, needed: str) -> np.ndarray:
    values = plan.values[start:][:steps]
    if len(values) < steps:
        since = "" if start is None else f" from {history.clock.label(0)} on, where the history ends"
        raise ValueError(f"{needed}, and it has {len(values)} rows{since}.")
    if (blank := np.isnan(values).any(axis=1)).any():
        label = plan.clock.label((start or 0) + int(blank.argmax()))
        raise ValueError(f"{needed}, and {label} has a NaN or is absent. Write 0 for no dose. {ON_THE_GRID}")
    return values
