"""The gate of a trained forecaster: histories on its grid, without typing errors."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from entool.core.model import Fields, check_model, check_trained
from entool.runtime.warnings import warn
from entool.series.dates.clock import Clock
from entool.series.dates.grid import read_on_grid
from entool.series.forecast.dropouts import gap_lengths, longest_dropout
from entool.series.forecast.layout import Layout
from entool.series.forecast.members import rows_needed
from entool.series.forecast.outlooks import reach, too_gappy, unplanned
from entool.series.recordings import Recording, labelled
from entool.series.typo_warnings import without_typos

LEVEL_ROWS = 200  # a shorter history may be one excursion


@dataclass(frozen=True)
class History:
    window: np.ndarray  # (reach, channels), with NaN before the first row
    rows: int  # of the whole recording
    clock: Clock  # whose row 0 is the first step of the forecast
    label: Any = None
    recent: np.ndarray | None = None  # the recent errors, if the window does not hold all their rows


def check_forecaster(model: Any) -> tuple[Fields, Layout]:
    if check_model(model).kind not in ("forecaster", "stepper", "smoother"):
        raise ValueError(f"This {model.kind} is no forecaster. Make one with train_forecaster(series, horizon).")
    state = check_trained(model)[0]
    return state, Layout(**state["layout"])


def fewest_rows(state: Fields) -> int:
    """Of a history that is good enough. A season takes two cycles to tell from trend and noise."""
    return int(state.get("fewest", rows_needed(state)))


def read_like(state: Fields, series: Any, name: str) -> list[Recording]:
    """Recordings with the channels and the step of the training series."""
    layout = Layout(**state["layout"])
    like = Clock(**state["clock"]) if "clock" in state else None
    return read_on_grid(series, name, names=layout.names, count=layout.channels, like=like)


def read_histories(state: Fields, history: Any) -> list[History]:
    """One for each recording, or the end of the training series."""
    if history is None:
        if "recent" not in state:
            raise ValueError("This model does not hold the end of its training series. Pass the series as history.")
        rows = state["openings"][-1][1]
        clock = Clock(**state["clock"]) if "clock" in state else Clock().shifted(rows)
        window = _window(state, state["recent"], "The training series", clock)
        return [History(window, rows, clock, recent=state.get("recent_errors"))]
    recordings = labelled(read_like(state, history, "history"))
    histories = []
    cleaned = without_typos(recordings, "history", state.get("usual"), state["layout"]["known"], reach(state))
    for recording, values in zip(recordings, cleaned, strict=True):
        clock, label = recording.clock.shifted(len(values)), recording.label
        name = "history" if len(recordings) == 1 else f"Recording {label!r} of history"
        histories.append(History(_window(state, values, name, clock), len(values), clock, label))
        _warn_of_another_level(state, values, name)
    return histories


def read_history(state: Fields, history: Any) -> History:
    first, *others = read_histories(state, history)
    if others:
        raise ValueError(
            f"history must be one recording, not {1 + len(others)}. Make one call for each, or use forecast_frame."
        )
    return first


def _warn_of_another_level(state: Fields, values: np.ndarray, name: str) -> None:
    """A window cannot tell a higher baseline from an excursion, which models of levels expect to end."""
    if "levels" not in state or len(values) < LEVEL_ROWS:
        return
    layout = Layout(**state["layout"])
    for at, (low, high) in zip(layout.target, state["levels"].T, strict=True):
        known = values[~np.isnan(values[:, at]), at]
        if len(known) and not low <= (level := np.median(known)) <= high:
            channel = "" if layout.flat else f" in {layout.labels[at]!r}"
            warn(
                f"{name} lies around {level:.4g}{channel}, and the training series mostly between {low:.4g} and "
                f"{high:.4g}. Forecasts may be drawn towards that. Train on series at this level too, or check them "
                "with backtest."
            )


def _window(state: Fields, values: np.ndarray, name: str, clock: Clock) -> np.ndarray:
    layout, fewest, needed = Layout(**state["layout"]), fewest_rows(state), rows_needed(state)
    if len(values) < needed:
        raise ValueError(
            f"{name} is too short: this forecaster needs the last {needed} values, and there are {len(values)}. "
            "Pass a longer history, or train with a smaller dim."
        )
    if len(values) < fewest:
        warn(
            f"{name} has {len(values)} values, and its season is read from two cycles, which are {fewest}. The "
            "forecast may miss the season, and its interval be too narrow. Pass a longer history, or train with "
            "period=1."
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
