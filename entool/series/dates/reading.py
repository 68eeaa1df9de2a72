"""From pandas indexes, columns of any frame, and Python's or NumPy's times to Stamps."""

from __future__ import annotations

from dataclasses import replace
from datetime import date, datetime, time, timedelta
from typing import Any

import numpy as np

from entool.series.dates import text
from entool.series.dates.stamps import NAT, Stamps, of_numbers, of_times
from entool.series.dates.zones import EPOCH, zone_name

SAMPLE = 25  # labels that decide whether text is meant as time
LONGEST_MONTH = 31.1 / 28  # over the shortest
MICROSECOND = timedelta(microseconds=1)


def stamps_of_index(index: Any, what: str) -> Stamps | None:
    """None for labels, which say nothing about time."""
    stamps = _of_index(index, what)
    if stamps is None:
        return None
    name = index.name if index.name is None or type(index.name) is int else str(index.name)
    return replace(stamps, name=name, freq=getattr(index, "freq", None))


def stamps_of_column(column: Any, what: str) -> Stamps | None:
    """From a narwhals column. None unless it holds times."""
    import narwhals as nw

    dtype = column.dtype
    if dtype.is_numeric() or dtype == nw.Boolean:
        return None
    if column.implementation.is_pandas():
        return stamps_of_index(nw.get_native_namespace(column).Index(column.to_native()), what)
    stamps = None
    if isinstance(dtype, nw.Datetime):
        wall = column.dt.replace_time_zone(None).to_numpy() if dtype.time_zone else None
        stamps = of_times("datetime", column.to_numpy(), wall, dtype.time_zone)
    elif dtype == nw.Date:
        stamps = of_times("date", column.cast(nw.Datetime("us")).to_numpy())
    elif dtype == nw.Duration:
        stamps = of_times("duration", column.to_numpy())
    elif dtype == nw.Time:
        stamps = _of_objects(column.to_list(), what)
    elif text.look_like_times(column.drop_nulls().head(SAMPLE).to_list()):
        stamps = text.parse(column.to_list(), what)
    return None if stamps is None else replace(stamps, name=column.name)


def stamps_of_any(times: Any, what: str) -> Stamps:
    """One time or several, in whatever form."""
    import narwhals as nw

    pandas = nw.dependencies.get_pandas()
    column = nw.from_native(times, allow_series=True, pass_through=True)
    stamps = None
    if pandas and isinstance(times, pandas.Index | pandas.Series):
        stamps = stamps_of_index(pandas.Index(times), what)
    elif isinstance(column, nw.Series):
        stamps = stamps_of_column(column, what) or stamps_of_any(column.to_numpy(), what)
    elif (array := np.ravel(times)).dtype.kind in "iuf":
        stamps = of_numbers(array)
    elif array.dtype.kind in "mM":
        stamps = of_times("datetime" if array.dtype.kind == "M" else "duration", array)
    elif all(isinstance(item, str) for item in array):
        stamps = text.parse(array.tolist(), what)
    elif pandas:
        stamps = stamps_of_index(pandas.Index(array.tolist()), what)
    else:
        stamps = _of_objects(array.tolist(), what)
    if stamps is None:
        raise TypeError(f"{what} must be timestamps of one type, or their text in ISO form such as 2024-03-01 08:00.")
    return stamps


def _of_index(index: Any, what: str) -> Stamps | None:
    import pandas as pd

    if isinstance(index, pd.CategoricalIndex):
        return None if index.categories.dtype.kind in "iuf" else _of_index(pd.Index(np.asarray(index)), what)
    if isinstance(index, pd.PeriodIndex):
        tick = "ns" if index.freqstr.endswith("ns") else "us"
        starts = index.asfreq(tick, how="start").asi8.view(f"M8[{tick}]")
        return replace(of_times("period", starts), unit=index.freqstr)
    if index.dtype.kind == "M":
        kind = "date" if index.inferred_type == "date" else "datetime"
        index = pd.DatetimeIndex(index)
        if index.tz is None or index.isna().all():
            return of_times(kind, index.tz_localize(None).to_numpy())
        utc, wall = index.tz_convert(None).to_numpy(), index.tz_localize(None).to_numpy()
        return of_times(kind, utc, wall, zone_name(index.max()))
    if index.dtype.kind == "m":
        return of_times("duration", pd.TimedeltaIndex(index).to_numpy())
    if index.dtype.kind in "iuf":
        return of_numbers(index.to_numpy(float, na_value=np.nan) if index.hasnans else index.to_numpy())
    sample = index[:SAMPLE].dropna().tolist() or index.dropna()[:SAMPLE].tolist()
    if text.look_like_times(sample) and all(isinstance(item, str) for item in sample):
        items = index.to_numpy(object, na_value=None).tolist()
        if not text.is_iso(sample[0]) and _evenly_rising(index):
            return None
        return text.parse([item if item is None else str(item) for item in items], what)
    if any(isinstance(item, date | time | timedelta) for item in sample):
        return _of_objects(index.to_numpy(object, na_value=None).tolist(), what)
    return None


def _evenly_rising(labels: Any) -> bool:
    """Whether text such as 01/02/2024 is so in either reading. Its rows are then right, whatever its dates are."""
    import pandas as pd

    for dayfirst in False, True:
        times = pd.to_datetime(labels, errors="coerce", dayfirst=dayfirst, format="mixed", utc=True)
        steps = np.diff(times.asi8)
        if not times.hasnans and (steps > 0).all() and (steps <= LONGEST_MONTH * steps.min(initial=2**62)).all():
            return True
    return False


def _of_objects(items: list[Any], what: str) -> Stamps | None:
    """Python's dates and times, with None for a missing one."""
    examples = {(type(item), getattr(item, "tzinfo", None) is None): item for item in items if item is not None}
    forms = set(map(_form, examples.values()))
    if len(forms) > 1:
        raise ValueError(f"{what} mixes {' and '.join(sorted(forms))}. Convert them with pd.to_datetime.")
    if not forms or forms == {"other values"}:
        return None
    form = forms.pop()
    wall = np.array([NAT if item is None else _microseconds(item) for item in items])
    if form != "zoned datetimes":
        return of_times(form.removesuffix("s"), wall.view("m8[us]"))
    offsets = np.array([0 if item is None else item.utcoffset() // MICROSECOND for item in items])
    latest = max(item for item in items if item is not None)
    return of_times("datetime", (wall - offsets).view("M8[us]"), wall.view("M8[us]"), zone_name(latest))


def _form(item: Any) -> str:
    if isinstance(item, datetime):
        return "datetimes" if item.tzinfo is None else "zoned datetimes"
    forms = (date, "dates"), (time, "times"), (timedelta, "durations")
    return next((name for form, name in forms if isinstance(item, form)), "other values")


def _microseconds(item: Any) -> int:
    """Since 1970 on the local clock, or since midnight."""
    if isinstance(item, time):
        return ((item.hour * 60 + item.minute) * 60 + item.second) * 10**6 + item.microsecond
    if isinstance(item, datetime):
        item = item.replace(tzinfo=None) - EPOCH
    elif isinstance(item, date):
        item = item - EPOCH.date()
    return item // MICROSECOND
