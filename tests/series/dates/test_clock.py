import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from entool.series.dates.clock import Clock
from entool.series.dates.grid import read_on_grid

CALENDARS = [
    ("5min", "5 minutes", (288, 2016)),
    ("h", "1 hour", (24, 168)),
    ("6h", "6 hours", (4, 28)),
    ("D", "1 day", (7, 365)),
    ("B", "1 working day", (5, 261)),
    ("W", "1 week", (52,)),
    ("4W", "4 weeks", (13,)),
    ("30D", "30 days", (12,)),
    ("MS", "1 month", (12,)),
    ("ME", "1 month", (12,)),
    ("BMS", "1 month", (12,)),
    ("BME", "1 month", (12,)),
    ("QS", "3 months", (4,)),
    ("QE", "3 months", (4,)),
    ("YS", "1 year", ()),
    ("YE", "1 year", ()),
    ("10s", "10 seconds", ()),
    ("4ms", "4 milliseconds", ()),
]


def clock_of(index, **options):
    (recording,) = read_on_grid(pd.Series(np.arange(len(index), dtype=float), index), **options)
    return recording.clock


def bare(index):
    """As read from a file, without a frequency."""
    return type(index)(index, freq=None)


@pytest.mark.parametrize("zone", [None, "Europe/Warsaw", "America/New_York", "Australia/Lord_Howe"])
@pytest.mark.parametrize("freq, name, seasons", CALENDARS)
def test_a_clock_continues_the_calendar(freq, name, seasons, zone):
    truth = pd.date_range("2021-03-27", periods=90, freq=freq, tz=zone, name="when")
    for index in truth[5:45], bare(truth[5:45]), truth[5:45].delete([3, 4, 17]), truth[5:6]:
        clock = Clock(**vars(clock_of(index)))
        assert (clock.dated, clock.step_name, clock.seasons) == (True, name, seasons)
        pd.testing.assert_index_equal(clock.times(np.arange(-5, 85)), bare(truth))
        assert clock.positions(truth, "times").tolist() == list(range(-5, 85))
        assert clock.shifted(40).times([0])[0] == truth[45]
        assert clock.offset_of(clock_of(bare(truth[60:61]), like=clock), "future") == 55
        assert json.dumps(asdict(clock))


@pytest.mark.parametrize(
    "truth",
    [
        *(pd.period_range("1500-01", periods=60, freq=freq, name="p") for freq in ("M", "Q-NOV", "Y", "W", "D", "2h")),
        *(pd.date_range("2024-01-01", periods=60, freq="min", unit=unit) for unit in ("s", "ms", "ns")),
        pd.date_range("2024-01-01", periods=60, freq="2777778ns"),
        pd.DatetimeIndex([pd.Timestamp("2024-01-30") + pd.DateOffset(months=at) for at in range(60)]),
        pd.date_range("2024-03-20", periods=60, freq="6h").tz_localize("Europe/Warsaw"),
        pd.date_range("2024-03-20", periods=60, freq="24h", tz="Europe/Warsaw"),
        pd.date_range("2024-03-20", periods=60, tz="+05:30"),
        pd.timedelta_range("-1h", periods=60, freq="15min", name="since dose"),
        pd.Index(pd.date_range("2024-01-31", periods=60, freq="ME").date),
        pd.Index(pd.date_range("2024-01-01 22:00", periods=60, freq="5min").time),
        pd.Index(np.arange(1960, 2020), name="year"),
        pd.Index(np.arange(60) * 5, name="minute"),
        pd.Index(np.arange(60) / 360 + 7),
    ],
    ids=lambda index: f"{index.dtype}-{index[1]}",
)
def test_times_have_the_users_type(truth):
    index = truth[:50].delete([7, 20, 21])
    clock = clock_of(index)
    pd.testing.assert_index_equal(clock.times(np.arange(60)), truth.append(truth)[:60], check_exact=False, rtol=1e-12)
    assert clock.positions(truth, "times").tolist() == list(range(60))


@pytest.mark.parametrize("zone", ["dateutil/Europe/London", "UTC"])
def test_zones_of_other_libraries(zone):
    truth = pd.date_range("2024-03-01", periods=60, tz=zone)
    assert clock_of(truth[:10]).times(np.arange(60)).tolist() == truth.tolist()


def test_arrays_and_row_numbers_count_rows():
    for series in np.arange(5.0), pd.Series(np.arange(5.0)), pd.Series(np.arange(5.0), list("abcde")):
        assert read_on_grid(series)[0].clock == Clock()
    clock = Clock().shifted(5)
    assert (clock.dated, clock.seasons, clock.step_name, clock.label(1)) == (False, (), "1 row", "row 6")
    assert clock.times([0, 1]).tolist() == [5, 6]
    assert clock.offset_of(clock_of(pd.date_range("2024", periods=3)), "future") is None


def test_frequencies_that_cannot_be_described_count_rows():
    holidays = pd.offsets.CustomBusinessDay(holidays=["2024-01-15", "2024-02-19"])
    daily = clock_of(pd.date_range("2024", periods=9))
    for freq in holidays, "bh", "SMS":
        (recording,) = read_on_grid(pd.Series(1.0, pd.date_range("2024", periods=60, freq=freq)), like=daily)
        assert (len(recording.values), recording.clock) == (60, Clock())
    assert clock_of(pd.date_range("2024-01-15", periods=9, freq=pd.DateOffset(months=1))).step_name == "1 month"


def test_labels():
    assert clock_of(pd.date_range("2024-03-31", periods=3, freq="h", tz="Europe/Warsaw")).label(2) == "2024-03-31 03:00"
    assert clock_of(pd.date_range("2024-01-31", periods=3, freq="ME")).label(13) == "2025-02-28"
    assert clock_of(pd.timedelta_range(0, periods=3, freq="90s")).label(961) == "1 day 00:01:30"
    assert clock_of(pd.Index(["23:50", "23:55"])).label(2) == "00:00"
    assert clock_of(pd.Index([1999, 2000], name="year")).label(2) == "2001"


def test_positions_take_text_and_name_what_is_off_the_grid():
    clock = clock_of(pd.date_range("2024-03-31", periods=30, freq="h", tz="Europe/Warsaw"))
    assert clock.positions(["2024-03-31", "2024-03-31 03:00"], "origins").tolist() == [0, 2]
    assert clock.positions("2024-03-31T03:00Z", "origins").tolist() == [4]
    assert clock.positions([pd.Timestamp("2024-03-31 03:00")], "origins").tolist() == [2]
    for times, message in [
        ("2024-03-31 03:20", "origins holds 2024-03-31 03:20, which is off.*1 hour"),
        ("31/03/2024", "pd.to_datetime"),
        ([3], "holds numbers"),
        ([pd.NaT], "missing"),
    ]:
        with pytest.raises(ValueError, match=message):
            clock.positions(times, "origins")
    with pytest.raises(ValueError, match="nearest row is at 2024-02-29"):
        clock_of(pd.date_range("2024", periods=9, freq="ME")).positions("2024-03", "origins")


def test_offsets_between_clocks():
    hours = pd.date_range("2024-01-01", periods=30, freq="h", tz="Europe/Warsaw")
    assert clock_of(hours).offset_of(clock_of(hours[7:].tz_convert("Asia/Tokyo")), "future") == 7
    with pytest.raises(ValueError, match="future has no time zone"):
        clock_of(hours).offset_of(clock_of(hours.tz_localize(None)), "future")
    with pytest.raises(ValueError, match="future has a step of 2 hours.*1 hour"):
        clock_of(hours).offset_of(clock_of(hours[::2]), "future")
    for end, period in ("ME", "M"), ("QE", "Q"):
        ends = pd.date_range("2020", periods=20, freq=end)
        assert clock_of(ends).offset_of(clock_of(ends[9:].to_period(period)), "future") == 9


def test_a_time_of_day_comes_back_daily():
    times = pd.Index(pd.date_range("2024-01-01 22:00", periods=40, freq="h").time)
    clock, later = clock_of(times), clock_of(times[30:])
    assert clock.offset_of(later, "future") == 6
    assert clock.offset_of(later, "future", near=40) == 30
