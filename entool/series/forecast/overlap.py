"""How far a recording repeats the training data, by its values and by its dates."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from entool.core.model import Fields
from entool.runtime.warnings import warn
from entool.series.dates.clock import Clock
from entool.series.forecast.seen import OPENING, end_of_seen, fingerprint
from entool.series.recordings import Recording

FEWEST_SHARED = 4  # values at the same dates
REVISED = 0.25  # of the mean step: values that differ by less are the same ones, corrected


def spans_by_key(recordings: Sequence[Recording]) -> dict[str, tuple[int, int]]:
    """For dated recordings with a key: its hash, and their first and end rows, counted from the last one's end."""
    end = recordings[-1].clock.shifted(len(recordings[-1].values))
    starts = [(one, _offset(end, one.clock)) for one in recordings if one.label is not None]
    return {_hashed(one.label): (start, start + len(one.values)) for one, start in starts if start is not None}


def end_of_training(state: Fields, recording: Recording) -> int:
    """The first row after all training data in it, or 0."""
    values, opening = recording.values, fingerprint(recording.values)
    ends = [length for known, length in state.get("openings", ()) if known == opening]
    if "marks" in state:
        ends.append(end_of_seen(state["marks"], values))
    start = _offset(Clock(**state.get("clock", {})), recording.clock)
    if start is not None and recording.label is not None:
        first, end = state.get("spans", {}).get(_hashed(recording.label), (start, start))
        ends.append(end - start if first < start + len(values) else 0)
    if "recent" in state and max(ends, default=0) <= 0:
        ends.append(_by_date(state["recent"], recording, start) or _by_last_rows(state["recent"], values))
    return max([0, *ends])


def _by_date(recent: np.ndarray, recording: Recording, start: int | None) -> int:
    """Sparse counts make no marks, but equal values at equal dates are no accident."""
    if start is None:
        return 0
    rows = np.arange(max(start, -len(recent)), min(start + len(recording.values), 0))
    apart = np.abs(recent[rows] - recording.values[rows - start])
    if np.count_nonzero(~np.isnan(apart)) < FEWEST_SHARED:
        return 0
    if not np.nanmax(apart):
        return -start
    steps = np.abs(np.diff(recent, axis=0))
    if np.nanmean(apart) * np.count_nonzero(~np.isnan(steps)) < REVISED * np.nansum(steps):
        warn(
            f"series is nearly the same as the training series before {recording.clock.label(-start)}. If it is that "
            "series, revised, the errors are flattered: give origins from then on."
        )
    return 0


def _by_last_rows(recent: np.ndarray, values: np.ndarray) -> int:
    """Where the last rows of the training series end, if the values hold them or start among them."""
    ends = np.arange(min(len(recent), OPENING), len(values) + 1)
    for age, row in enumerate(recent[::-1], 1):
        same = np.isclose(values[np.maximum(ends - age, 0)], row, rtol=1e-9, atol=0, equal_nan=True).all(axis=1)
        ends = ends[same | (ends < age)]
        if not len(ends):
            return 0
    return int(ends[ends <= len(recent)].max(initial=0) or ends[0])


def _offset(clock: Clock, other: Clock) -> int | None:
    """Times of day and durations start anew in each recording, and a zone cannot be held against none."""
    absolute = not {clock.kind, other.kind} & {"duration", "time"} and (clock.zone is None) == (other.zone is None)
    return clock.offset_of(other, "series") if absolute else None


def _hashed(key: Any) -> str:
    return hashlib.sha256(str(key).encode("utf-8", "replace")).hexdigest()[:16]
