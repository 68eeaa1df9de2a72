"""The gate of a trained forecaster: histories and known futures, on its grid and without typing errors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from entool.core.model import Fields, check_model, check_trained
from entool.runtime.messages import listing
from entool.runtime.warnings import warn
from entool.series.dates.clock import Clock
from entool.series.dates.grid import read_on_grid
from entool.series.forecast.dropouts import gap_lengths, longest_dropout
from entool.series.forecast.layout import Layout
from entool.series.forecast.members import rows_needed
from entool.series.forecast.outlooks import reach, too_gappy, unplanned
from entool.series.forecast.typos import without_typos
from entool.series.recordings import Recording


@dataclass(frozen=True)
class History:
    window: np.ndarray  # (reach, channels), with NaN before the first row
    rows: int | None  # how many the caller gave
    clock: Clock  # whose row 0 is the first step of the forecast
    label: Any = None
    recent: np.ndarray | None = None  # the recent errors, if the window does not hold all their rows


def check_forecaster(model: Any) -> tuple[Fields, Layout]:
    if check_model(model).kind not in ("forecaster", "stepper", "smoother"):
        raise ValueError(f"This {model.kind} is no forecaster. Make one with train_forecaster(series, horizon).")
    state = check_trained(model)[0]
    return state, Layout(**state["layout"])


def fewest_rows(state: Fields) -> int:
    """Of a history. A season cannot be read from less than one cycle."""
    return int(state.get("fewest", rows_needed(state)))


def read_like(state: Fields, series: Any, name: str) -> list[Recording]:
    """Recordings with the channels and the step of the training series."""
    layout = Layout(**state["layout"])
    like = Clock(**state["clock"]) if "clock" in state else None
    return labelled(read_on_grid(series, name, names=layout.names, count=layout.channels, like=like))


def labelled(recordings: Sequence[Recording]) -> list[Recording]:
    """Those without a key from the index go by their number."""
    return [replace(one, label=number) if one.label is None else one for number, one in enumerate(recordings)]


def read_histories(state: Fields, history: Any) -> list[History]:
    """One for each recording, or the end of the training series."""
    if history is None:
        if "recent" not in state:
            raise ValueError("This model does not hold the end of its training series. Pass the series as history.")
        clock = Clock(**state["clock"]) if "clock" in state else Clock().shifted(state["openings"][-1][1])
        window = _window(state, state["recent"], "The training series", clock)
        return [History(window, None, clock, recent=state.get("recent_errors"))]
    recordings = read_like(state, history, "history")
    histories = []
    cleaned = without_typos(recordings, Layout(**state["layout"]), "history", state.get("usual"), reach(state))
    for recording, values in zip(recordings, cleaned, strict=True):
        clock, label = recording.clock.shifted(len(values)), recording.label
        name = "history" if len(recordings) == 1 else f"Recording {label!r} of history"
        histories.append(History(_window(state, values, name, clock), len(values), clock, label))
    return histories


def read_history(state: Fields, history: Any) -> History:
    first, *others = read_histories(state, history)
    if others:
        raise ValueError(
            f"history must be one recording, not {1 + len(others)}. Make one call for each, or use forecast_frame."
        )
    return first


def _window(state: Fields, values: np.ndarray, name: str, clock: Clock) -> np.ndarray:
    layout, fewest, needed = Layout(**state["layout"]), fewest_rows(state), rows_needed(state)
    if len(values) < fewest:
        remedy = "period=1" if fewest > needed else "a smaller dim"
        raise ValueError(
            f"{name} is too short: this forecaster needs the last {fewest} values, and there are {len(values)}. "
            f"Pass a longer history, or train with {remedy}."
        )
    window = np.full((reach(state), layout.channels), np.nan)
    window[-len(values) :] = values[-len(window) :]
    if (blank := unplanned(layout, window[-needed:])).any():
        raise ValueError(
            f"{name} has a NaN in a known channel at {clock.label(int(blank.argmax()) - needed)}, beside a target that "
            "was observed. Write 0 for no dose."
        )
    if too_gappy(state, window[None])[0]:
        lengths = gap_lengths(np.isnan(window[None, -len(values) :]))[0, -needed:].max(axis=1)
        raise ValueError(
            f"{name} has a gap of {lengths.max()} or more NaN near its end, at {clock.label(lengths.argmax() - needed)}"
            f". This forecaster needs the last {needed} values, and bridges up to {longest_dropout(layout.horizon)} in "
            "a row. Cut off empty rows at the end, wait for more values, or pass fill_gaps(series) as history."
        )
    return window


def read_futures(state: Fields, future: Any, steps: int, histories: Sequence[History]) -> np.ndarray:
    """The (histories, steps, known) values that follow each history."""
    layout = Layout(**state["layout"])
    labels = [layout.labels[at] for at in layout.known]
    if not labels:
        if future is not None:
            raise ValueError("future is given, but no channel is known. Name its channels in train_forecaster(known=).")
        return np.empty((len(histories), steps, 0))
    needed = f"future must hold the next {steps} values of the known channels {listing(labels)}"
    if future is None:
        raise ValueError(f"{needed}, and it is missing. Pass future=, with the shape ({steps}, {len(labels)}).")
    names = labels if layout.names else None
    plans = read_on_grid(future, "future", names=names, count=len(labels), like=histories[0].clock)
    by_label = {plan.label: plan for plan in labelled(plans)}
    if len(plans) == 1 == len(histories) and (plans[0].label is None or histories[0].label in (None, 0)):
        by_label = {histories[0].label: plans[0]}
    if absent := [history.label for history in histories if history.label not in by_label]:
        raise ValueError(
            f"future has the recordings {listing(by_label)}, and none for {listing(absent)}. Give one for each history."
        )
    return np.array([_planned(by_label[history.label], history, steps, needed) for history in histories])


def _planned(plan: Recording, history: History, steps: int, needed: str) -> np.ndarray:
    offset = history.clock.offset_of(plan.clock, "future", near=0)
    if offset is None and history.rows and len(plan.values) == history.rows + steps:
        warn(
            "future has as many rows as history and the forecast together, and no dates to place it, so it is read "
            f"from its first row. If it is the whole plan, pass its last {steps} rows."
        )
    if offset and offset > 0:
        raise ValueError(
            f"{needed} from {history.clock.label(0)} on, where the history ends, and its time index starts at "
            f"{plan.clock.label(0)}. Add the rows before that."
        )
    plan = replace(plan, values=plan.values[-(offset or 0) :], clock=plan.clock.shifted(-(offset or 0)))
    if len(plan.values) < steps:
        since = "" if offset is None else f" from {history.clock.label(0)} on, where the history ends"
        raise ValueError(f"{needed}, and it has {len(plan.values)} rows{since}.")
    if (blank := np.isnan(plan.values[:steps]).any(axis=1)).any():
        raise ValueError(f"{needed}, and {plan.clock.label(int(blank.argmax()))} has a NaN. Write 0 for no dose.")
    return plan.values[:steps]
