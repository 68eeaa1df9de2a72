"""Finding the clock of rising stamps, and the row of each."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from entool.series.dates import scales
from entool.series.dates.clock import SAME_STEP, Clock, other_step
from entool.series.dates.phases import with_phases
from entool.series.dates.scales import DAY, FIRST_WORKING, LAST_WORKING, MONTH, TICKS, Anchor
from entool.series.dates.snapping import JITTER, SINGLE_SHARE, USUAL_JITTER, Snap, find_step, snap_to
from entool.series.dates.stamps import CALENDAR_KINDS, Stamps

SHORTEST_MONTH = 28 * DAY
# The pandas offsets whose steps are months: how many, and on which day.
MONTHLY: dict[str, tuple[int, Anchor]] = {
    f"{prefix}{period}{side}": (months, anchor)
    for period, months in {"Month": 1, "Quarter": 3, "HalfYear": 6, "Year": 12}.items()
    for prefix in ("", "Business" if period == "Month" else "B")
    for side, anchor in ((("Begin", FIRST_WORKING), ("End", LAST_WORKING)) if prefix else (("Begin", 1), ("End", 31)))
}


@dataclass(frozen=True)
class Expected:
    clock: Clock
    whose: str


@dataclass(frozen=True)
class Fit:
    scale: str
    anchor: Anchor
    places: np.ndarray
    snap: Snap
    slack: float = 0


def find_clock(stamps: Stamps, what: str, expected: Expected | None = None) -> tuple[Clock, np.ndarray] | None:
    """The clock, and each stamp's row as a float, which cannot overflow. None if the stamps lie on no grid."""
    like = expected.clock if expected and expected.clock.dated == (stamps.kind != "number") else None
    if like and not like.dated and _only_one_numbers_rows(like, stamps):
        like = None
    if stamps.freq is not None and stamps.kind != "period" and not _describable(stamps):
        return Clock(), np.arange(len(stamps), dtype=float)
    fitted = _fit_to(stamps, like) if like else None
    if fitted and (len(stamps) <= 2 or fitted.snap.single_share >= SINGLE_SHARE):
        return _clock_of(stamps, fitted)
    own = _own_fit(stamps)
    # Rows that are 3 and 4 steps apart fit the expected step better than one of their own.
    if fitted and (own is None or _miss(own) > _miss(fitted) + USUAL_JITTER * fitted.snap.step):
        return _clock_of(stamps, fitted)
    if own is None and len(stamps) == 1 and expected and like and like.dated:
        raise ValueError(
            f"{what} holds {stamps.label(0)}, which is not on the calendar of {expected.whose}, whose step is "
            f"{like.step_name}. Give the time of a step."
        )
    if own is None:
        return (Clock(), np.zeros(1)) if len(stamps) == 1 else None
    clock, rows = _clock_of(stamps, own)
    if expected and like and not (clock.counts_rows or like.counts_rows or like.same_step(clock)):
        raise ValueError(other_step(what, clock, like, expected.whose))
    return clock, rows


def _only_one_numbers_rows(like: Clock, stamps: Stamps) -> bool:
    return like.unit != "int64" if stamps.may_number_rows else like.counts_rows


def _miss(fit: Fit) -> float:
    return fit.snap.usual_miss * fit.snap.step


def _clock_of(stamps: Stamps, fit: Fit) -> tuple[Clock, np.ndarray]:
    rows = np.append(0, np.cumsum(fit.snap.moves))
    form = stamps.kind, stamps.unit, stamps.tick, stamps.zone, stamps.name
    clock = Clock(*form, fit.scale, fit.anchor, origin=fit.places[0].item(), step=float(fit.snap.step), slack=fit.slack)
    return clock if fit.snap.exact else with_phases(clock, fit.places, rows, fit.snap), rows


def _fit_to(stamps: Stamps, like: Clock) -> Fit | None:
    step = like.step * stamps.second / TICKS[like.tick]
    if like.scale in ("month", "working"):
        tried = [like.scale] if stamps.kind in CALENDAR_KINDS else []
    else:
        tried = _plain_scales(stamps, step)
    fits = []
    for scale in tried:
        if placed := _placed(stamps, scale, like.anchor):
            snap = snap_to(np.diff(placed[1]).astype(float), step)
            # Whole numbers of rows have no jitter.
            if snap and (snap.exact or not like.counts_rows):
                fits.append(Fit(scale, *placed, snap))
    return _best(fits)


def _own_fit(stamps: Stamps) -> Fit | None:
    fit = _fit_to(stamps, declared) if (declared := _declared(stamps)) else None
    if fit and fit.snap.single_share >= SINGLE_SHARE:
        return fit
    if len(stamps) == 1:
        whole = stamps.kind == "number" and stamps.ticks.dtype.kind == "i"
        return _fit_to(stamps, Clock()) if whole else None
    intervals = np.diff(stamps.ticks).astype(float)
    usual = float(np.median(intervals))
    if stamps.may_number_rows and usual * SAME_STEP < 1:
        fit = _fit_to(stamps, Clock(step=int(np.gcd.reduce(np.diff(stamps.ticks)))))
        return fit if fit and fit.snap.single_share >= SINGLE_SHARE else None
    second = stamps.second
    tried = _plain_scales(stamps, usual)
    if stamps.kind in CALENDAR_KINDS and usual >= (1 - JITTER) * DAY * second:
        tried.append("working")
        if usual >= (1 - JITTER) * SHORTEST_MONTH * second:
            tried.insert(0, "month")
    units = [] if stamps.kind == "number" else [size * second for size in scales.UNITS.values()]
    wholes = {"month": MONTH * second, "working": DAY * second}
    fits = []
    for scale in tried:
        if not (placed := _placed(stamps, scale, 1)):
            continue
        if snap := find_step(np.diff(placed[1]).astype(float), units, wholes.get(scale)):
            fits.append(Fit(scale, *placed, snap))
            if snap.exact and not snap.absent:
                break
    return _best(fits) or (_one_a_month(stamps) if "month" in tried else None)


def _best(fits: list[Fit]) -> Fit | None:
    return min(fits, key=lambda fit: (fit.snap.absent, not fit.snap.exact), default=None)


def _plain_scales(stamps: Stamps, step: float) -> list[str]:
    """Until the clocks change both fit. Days are then taken to follow the wall clock, and hours not to."""
    if stamps.zone is None:
        return ["elapsed"]
    if step <= scales.UNITS["hour"] * stamps.second:
        return ["elapsed"]
    return ["wall", "elapsed"] if step >= (1 - JITTER) * DAY * stamps.second else ["elapsed", "wall"]


def _placed(stamps: Stamps, scale: str, expected: Anchor) -> tuple[Anchor, np.ndarray] | None:
    """The anchor, and the stamps on the scale."""
    if scale == "working" and not np.is_busday(scales.dates_of(stamps.wall, stamps.second)).all():
        return None
    anchor = scales.find_anchor(stamps.wall, stamps.second, expected) if scale == "month" else 1
    return anchor, scales.to_scale(stamps.ticks if scale == "elapsed" else stamps.wall, scale, anchor, stamps.second)


def _one_a_month(stamps: Stamps) -> Fit | None:
    """Stamps on any day of evenly spaced months stand for those months."""
    months = scales.months_of(stamps.wall, stamps.second)
    apart = np.diff(months)
    if apart.min() < 1 or apart.min() != apart.max():
        return None
    month = MONTH * stamps.second
    snap = Snap(float(apart[0] * month), np.ones(len(apart)), np.zeros(len(apart)))
    return Fit("month", scales.find_anchor(stamps.wall, stamps.second, 1), months * month, snap, JITTER * month)


def _declared(stamps: Stamps) -> Clock | None:
    """The step of a pandas frequency, which a few rows alone might not show."""
    if stamps.freq is None:
        return None
    import pandas as pd

    name, count = type(stamps.freq).__name__, abs(stamps.freq.n)
    clock = Clock(stamps.kind, tick="ns")
    second = TICKS["ns"]
    if name in MONTHLY:
        months, anchor = MONTHLY[name]
        return replace(clock, scale="month", anchor=anchor, step=count * months * MONTH * second)
    if name == "BusinessDay":
        return replace(clock, scale="working", step=count * DAY * second)
    if name in ("Day", "Week"):
        return replace(clock, step=count * (7 if name == "Week" else 1) * DAY * second)
    return replace(clock, step=abs(stamps.freq.nanos)) if isinstance(stamps.freq, pd.offsets.Tick) else None


def _describable(stamps: Stamps) -> bool:
    """Holidays, office hours and the like are not. Their rows are even by the user's word, and are only counted."""
    if type(stamps.freq).__name__ == "DateOffset":
        fit = _own_fit(stamps)
        return fit is not None and not fit.snap.absent
    return _declared(stamps) is not None
