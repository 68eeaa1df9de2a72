"""What a forecaster keeps beside its members."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NotRequired, TypedDict

import numpy as np

from entool.core.model import Fields, Model
from entool.core.stripping import stored_rows
from entool.series.dates.clock import Clock
from entool.series.forecast.intervals import learn_widths
from entool.series.forecast.members import rows_needed, rows_read
from entool.series.forecast.outlooks import reach, silent_rows
from entool.series.forecast.seen import fingerprint, marks_of
from entool.series.forecast.situations import learn_situations, recent_errors
from entool.series.forecast.validation import Validation

LEAST_HISTORY = 8
SEASONAL_WEIGHT = 0.25  # with more than this on members that read a season, a history should hold two cycles
USUAL_LEVELS = (0.05, 0.95)


class ForecasterState(TypedDict):
    layout: Fields  # the fields of a Layout
    span: int  # the most rows that a member reads
    recent: np.ndarray  # the end of the series, which `forecast` continues
    widths: Fields
    openings: Sequence[tuple[str, int]]  # each recording's fingerprint and length
    exposed: int  # the time points that can be read back
    needed: NotRequired[int]  # the last rows that must be observed or bridged. Without it, the span
    fewest: NotRequired[int]  # the rows of the shortest history that shows the season
    situations: NotRequired[Fields]  # without them, every history has the same widths
    recent_errors: NotRequired[np.ndarray]  # those at the end of the series
    levels: NotRequired[np.ndarray]  # the targets' usual range, if most of the weight is on models of levels
    bridge: NotRequired[np.ndarray]
    clock: NotRequired[Fields]  # those of a Clock whose row 0 follows the series
    usual: NotRequired[Mapping[str, np.ndarray]]  # without it, no value is taken for a typing error
    marks: NotRequired[Mapping[str, np.ndarray]]  # by which `backtest` recognizes the training data
    spans: NotRequired[Mapping[str, tuple[int, int]]]  # and their dates


def forecaster_state(
    validation: Validation, members: Sequence[Model], weights: np.ndarray, errors: np.ndarray, clock: Clock
) -> ForecasterState:
    training, states = validation.training, [member.state or {} for member in members]
    timeline, last = training.timeline, training.timeline.as_observed[-1]
    needed = max(validation.least, min(LEAST_HISTORY, validation.span), *map(rows_needed, states))
    span = max(needed, *map(rows_read, states))
    shares = weights[weights > 0]
    of_seasons = shares[[rows_read(state) > rows_needed(state) for state in states]].sum()
    of_levels = shares[
        [member.params.get("anchor") == "level" and bool(member.params["model"]) for member in members]
    ].sum()
    cycles = 2 * training.season.period if training.season.evident and of_seasons > SEASONAL_WEIGHT else 1
    situations, factors = learn_situations(validation, errors, weights, needed)
    state: ForecasterState = {
        "layout": vars(training.layout),
        "span": span,
        "needed": needed,
        "fewest": max(needed, cycles),
        "recent": last[-span:],
        "widths": learn_widths(validation, errors / factors, weights),
        "situations": situations,
        "bridge": training.bridge,
        "clock": vars(clock.shifted(len(last))),
        "openings": [(fingerprint(recording), len(recording)) for recording in timeline.as_observed],
        "marks": marks_of(timeline.as_observed),
        "exposed": len(timeline),
    }
    if of_levels > 0.5:
        state["levels"] = np.nanquantile(timeline.observed[:, training.layout.target], USUAL_LEVELS, axis=0)
    window = last[None, -reach(state) :]
    heard = window[:, : max(1, window.shape[1] - silent_rows(window, training.layout)[0])]
    state["recent_errors"] = recent_errors(heard, situations)
    if np.isnan(last[-needed:]).any():
        state["recent"] = last[-reach(state) :]
    # One window holds many time points, so a member with any windows gives the whole series away.
    if not any(map(stored_rows, members)):
        state["exposed"] = len(state["recent"])
    return state
