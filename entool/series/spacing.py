"""Refusing a time index whose steps are uneven."""

from __future__ import annotations

from typing import Any

import numpy as np

JITTER = 0.02  # of a step: time stamps that were rounded, as those of 360 Hz are, still count as even
REMEDY = (
    "Put the series on an even grid first, with NaN where a value is missing (in pandas: asfreq, resample or reindex), "
    "or pass its values alone if the spacing does not matter."
)


def check_index(index: Any, name: str) -> None:
    """A pandas index of times or numbers. Labels of other types say nothing about time."""
    what = f"The time index of {name}"
    if index.dtype.kind in "iufmM":
        # A frequency may skip holidays, and pandas drops it as soon as a row is removed.
        if getattr(index, "freq", None) is None or not index.is_monotonic_increasing:
            check_times(np.asarray(index.values), what)
    elif index.inferred_type == "period":
        check_times(index.asi8, what)
    elif index.inferred_type in ("date", "datetime"):
        check_times(np.array(index, dtype="datetime64[us]"), what)


def check_times(times: np.ndarray, what: str) -> None:
    """Numbers or datetime64 must rise in equal steps, which may be months or working days."""
    if len(times) < 2:
        return
    steps = np.diff(times.astype(np.int64) if times.dtype.kind == "u" else times)
    steps = steps / np.timedelta64(1, "s") if steps.dtype.kind == "m" else steps.astype(float)
    if not (steps > 0).all():
        row = np.argmin(steps > 0) + 1
        raise ValueError(
            f"{what} is uneven: it does not rise at row {row}. Sort the series by time, remove repeated or missing "
            "times, and pass separate recordings as a list."
        )
    usual = np.median(steps)
    odd = np.abs(steps - usual) > JITTER * usual
    if odd.any() and not (times.dtype.kind == "M" and _even_by_calendar(times, usual / 86_400)):
        row = odd.argmax()
        raise ValueError(
            f"{what} is uneven: the step to row {row + 1} is {steps[row] / usual:.3g} times the usual one. {REMEDY}"
        )


def _even_by_calendar(times: np.ndarray, usual_days: float) -> bool:
    if usual_days >= 28:
        return bool(np.ptp(np.diff(times.astype("datetime64[M]").astype(np.int64))) == 0)
    days, hours = times.astype("datetime64[D]"), np.diff(times) / np.timedelta64(1, "h")
    clock_changes = np.isin(hours, (23, 24, 25)).all()
    return usual_days == 1 and bool(clock_changes or (np.busday_count(days[:-1], days[1:]) == 1).all())
