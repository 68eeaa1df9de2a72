import ast
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from entool.series.dates.clock import Clock
from entool.series.dates.grid import read_on_grid
from entool.series.recordings import read_recording, read_recordings

pl = pytest.importorskip("polars")
pa = pytest.importorskip("pyarrow")

TIMES = pd.date_range("2024-03-01 20:00", periods=400, freq="5min", name="time")
FULL = pd.Series(np.arange(400.0), TIMES, name="glucose")
GAPPY = FULL.drop(TIMES[[5, 50, 51, 52, 300]])
EXPECTED = GAPPY.reindex(TIMES).to_numpy()


def values_of(series, **options):
    (recording,) = read_on_grid(series, **options)
    return recording.values[:, 0]


def same(found, expected):
    return np.array_equal(found, expected, equal_nan=True)


def seconds(numbers):
    return pd.to_timedelta(np.rint(numbers).astype(int), "s")


@pytest.mark.parametrize("seed", range(60))
def test_jitter_drift_phases_and_dropouts(seed):
    rng = np.random.default_rng(seed)
    step, length = rng.choice([60, 300, 900, 3600]), rng.choice([60, 300, 3000])
    jitter, drift = rng.choice([0, 1, 4]), rng.choice([0, 1e-4, -1e-3])
    late = rng.uniform(-jitter, jitter, length) + drift * step * np.arange(length)
    late[rng.integers(10, length - 10) :] += rng.choice([0, 0.15, -0.3, 0.33]) * step
    truth = pd.Timestamp("2024-03-01 08:02:17") + seconds(step * np.arange(length) + late)
    kept = rng.random(length) >= rng.choice([0, 0.2, 0.5])
    kept[[0, -1]] = True
    (recording,) = read_on_grid(pd.Series(np.arange(length), truth)[kept])
    clock = Clock(**ast.literal_eval(repr(vars(recording.clock))))
    assert same(recording.values[:, 0], np.where(kept, np.arange(length), np.nan))
    assert clock.step == step * 10**6
    assert np.array_equal(clock.positions(truth[kept], "times"), np.flatnonzero(kept))
    misses = np.abs((clock.times(np.arange(length)) - truth).total_seconds().to_numpy())
    assert np.quantile(misses[kept], 0.95) <= 3 * jitter + 0.03 * step
    assert misses[-1] <= 3 * jitter + 0.03 * step


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("freq", ["D", "B", "W", "MS", "ME", "BME", "QS", "h"])
def test_calendars_with_dropouts_in_any_order(freq, seed):
    rng = np.random.default_rng(seed)
    start, zone = pd.Timestamp("2010") + pd.Timedelta(days=rng.integers(3000)), [None, "America/Chicago"][seed % 2]
    truth = pd.date_range(start, periods=70, freq=freq, tz=zone)
    kept = rng.permutation([0, 69, *(1 + np.flatnonzero(rng.random(68) < 0.7))])
    series = pd.Series(rng.normal(size=70), truth).iloc[kept]
    (recording,) = read_on_grid(series)
    assert same(recording.values[:, 0], series.reindex(truth))
    assert recording.clock.times(np.arange(70)).equals(truth)


@pytest.mark.parametrize("seed", range(30))
def test_irregular_visits_are_refused(seed):
    rng = np.random.default_rng(seed)
    days = np.cumsum(rng.integers(3, 90, rng.integers(12, 60)))
    with pytest.raises(ValueError, match="irregular.*resample"):
        read_on_grid(pd.Series(1.0, pd.Timestamp("2020") + pd.to_timedelta(days, "D")))


def test_scattered_stamps_mean_their_round_times():
    scattered = TIMES + seconds(np.random.default_rng(0).uniform(-4, 4, 400))
    assert read_on_grid(FULL.set_axis(scattered))[0].clock.times(np.arange(400)).equals(TIMES)


def test_any_day_of_each_month_stands_for_it():
    days = pd.to_timedelta(np.random.default_rng(0).integers(0, 28, 40), "D")
    (recording,) = read_on_grid(pd.Series(1.0, pd.date_range("2020", periods=40, freq="MS") + days))
    assert (len(recording.values), recording.clock.step_name) == (40, "1 month")


TABLE = GAPPY.reset_index()
SPLIT = pd.DataFrame({"date": GAPPY.index.date, "time": GAPPY.index.time, "glucose": GAPPY.to_numpy()})
FORMS = {
    "index": GAPPY,
    "newest first": GAPPY[::-1],
    "shuffled": GAPPY.sample(frac=1, random_state=0),
    "repeated rows": pd.concat([GAPPY[:100], GAPPY[80:]]),
    "an empty last row": pd.concat([GAPPY, pd.Series([np.nan], pd.DatetimeIndex([pd.NaT]))]),
    "row numbers": pd.Series(EXPECTED).dropna(),
    "seconds": GAPPY.set_axis(GAPPY.to_numpy() * 0.004),
    "durations": GAPPY.set_axis(GAPPY.index - TIMES[0]),
    "periods": GAPPY.to_period("min"),
    "times of day": GAPPY.set_axis(GAPPY.index.time),
    "times of day, newest first": GAPPY.set_axis(GAPPY.index.time)[::-1],
    "times of day as text": GAPPY.set_axis(GAPPY.index.strftime("%H:%M")),
    "text": GAPPY.set_axis(GAPPY.index.astype(str))[::-1],
    "text with slashes": GAPPY.set_axis(GAPPY.index.strftime("%Y/%m/%d %H:%M")),
    "text with offsets": GAPPY.set_axis(GAPPY.index.tz_localize("Asia/Kolkata").astype(str)),
    "one level": GAPPY.set_axis(pd.MultiIndex.from_arrays([GAPPY.index])),
    "categories": GAPPY.set_axis(pd.CategoricalIndex(GAPPY.index)),
    "column": TABLE,
    "column after sorting": TABLE.sample(frac=1, random_state=0).reset_index(drop=True).sort_values("time"),
    "text column": TABLE.astype({"time": str}),
    "arrow column": TABLE.convert_dtypes(dtype_backend="pyarrow"),
    "start and end": TABLE.assign(end=TABLE["time"] + pd.Timedelta("5min")),
    "date and time": SPLIT,
    "date and time as text": SPLIT.astype({"date": str, "time": str}),
    "date and time as levels": SPLIT.set_index(["date", "time"]),
    "date and duration": SPLIT.assign(time=GAPPY.index - GAPPY.index.normalize()),
    "polars": pl.from_pandas(TABLE),
    "polars text": pl.from_pandas(TABLE.astype({"time": str})),
    "polars date and time": pl.from_pandas(SPLIT),
    "pyarrow": pa.table(TABLE),
    "pyarrow date and time": pa.table(SPLIT),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_grid(form):
    assert same(values_of(FORMS[form]), EXPECTED)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.from_pandas, pa.table])
@pytest.mark.parametrize("freq", ["MS", "B", "D"])
def test_time_columns_are_judged_in_their_own_zone(frame, freq):
    truth = pd.date_range("2024-03-01", periods=50, freq=freq, tz="Europe/Warsaw", name="when")
    table = frame(pd.DataFrame({"when": truth[:40], "x": 1.0}))
    pd.testing.assert_index_equal(read_recording(table, "x").clock.times(range(50)), pd.DatetimeIndex(truth, freq=None))


def local(start):
    return FULL.set_axis(pd.date_range(start, periods=400, freq="5min", tz="Europe/Warsaw").tz_localize(None))


def test_local_times_without_a_zone_skip_an_hour_in_spring():
    assert np.flatnonzero(np.isnan(values_of(local("2024-03-31")))).tolist() == list(range(24, 36))


def stamped(row, stamp):
    return FULL.set_axis(TIMES.where(np.arange(400) != row, pd.Timestamp(stamp)))


LONG = pd.concat({"b": GAPPY, "a": 1000 + FULL[:90]}, names=["patient"])


@pytest.mark.parametrize(
    "series, message",
    [
        (local("2024-10-27"), "daylight saving.*tz_localize"),
        (stamped(9, "NaT"), "NaT.* row 9"),
        (stamped(9, TIMES[9] + pd.Timedelta("3min")), "irregular"),
        (stamped(9, "1970"), "1970-01-01 is a stray"),
        (stamped(9, "2204-03-01"), "2204-03-01 is a stray"),
        (stamped(9, TIMES[8]), "different values fall on 2024-03-01 20:40"),
        (pd.concat([FULL, pd.Series([7.0], [TIMES[8] + pd.Timedelta("2min")])]), "2024-03-01 20:4"),
        (pd.concat([FULL, pd.Series([7.0], [TIMES[8] + pd.Timedelta("9s")])]), "different values"),
        (pd.concat([FULL, FULL.shift(900, "D")]), "almost empty.*list"),
        (FULL.set_axis(TIMES[0] + seconds(np.cumsum([300] * 200 + [360] * 200))), "irregular"),
        (FULL.set_axis(TIMES.strftime("%d/%m/%Y %H:%M"))[::-1], "as text.*pd.to_datetime"),
        (GAPPY.set_axis(GAPPY.index.strftime("%b %d, %Y %H:%M")), "as text.*pd.to_datetime"),
        (FULL.set_axis([*TIMES[:-1].astype(str), "Total"]), "'Total' in row 399"),
        (FULL[:2].set_axis(["2024-02-28", "2024-02-30"]), "no real time"),
        (TABLE.assign(time=GAPPY.index.strftime("%d.%m.%Y %H:%M")), "column 'time'.*pd.to_datetime"),
        (FULL.set_axis(TIMES.time)[:200].sample(frac=1, random_state=0), "times of day in no order"),
        (FULL.reset_index(drop=True)[::-1], "does not rise.*reset_index"),
        (FULL[:3].set_axis([0.0, 1.0, 1e300]), "stray"),
        (FULL[:4].set_axis([0, 1, 2, 2**62]), "stray"),
        (LONG.reset_index(), r"set_index\(\['patient'"),
        (LONG.reset_index().assign(patient=[1] * 395 + [2] * 90), r"set_index\(\['patient'"),
        (LONG.droplevel(0), "set_index"),
        (FULL[:30].set_axis(pd.date_range("2024", periods=30, freq="MS").strftime("%Y%m").astype(int)), "digits"),
        (FULL[:90].set_axis(pd.date_range("2024", periods=90).strftime("%Y%m%d").astype(int)), "digits"),
        (FULL[:40].set_axis(pd.Index(TIMES[:40].strftime("%H%M").astype(int), name="time")), "digits"),
        (pd.concat({"a": FULL[::12].set_axis([TIMES[::12].normalize(), TIMES[::12].hour.rename("hour")])}), "'hour'"),
        ([FULL, FULL[::3]], "recording 1 has a step of 15 minutes, and recording 0 has a step of 5 minutes"),
    ],
)
def test_refusals_name_the_cause(series, message):
    with pytest.raises((ValueError, TypeError), match=message):
        read_on_grid(series)


@pytest.mark.parametrize(
    "series",
    [
        LONG,
        LONG.swaplevel(),
        LONG.swaplevel().sort_index(ascending=[True, False]),
        LONG.rename_axis([None, None]),
        LONG.rename_axis([1, 0]),
        LONG.reset_index("time"),
        pd.concat({"b": TABLE, "a": (1000 + FULL[:90]).reset_index()}),
        pd.concat({"b": pd.Series(EXPECTED).dropna(), "a": pd.Series(1000 + np.arange(90.0))}).swaplevel(),
    ],
)
def test_a_patient_and_time_index_is_several_recordings(series):
    b, a = read_on_grid(series)
    assert (b.label, a.label) == ("b", "a")
    assert same(b.values[:, 0], EXPECTED)
    assert same(a.values[:, 0], 1000 + np.arange(90))
    with pytest.raises(ValueError, match="index of series holds 2 recordings"):
        read_recordings(series)


def test_other_indexes_of_several_levels():
    sessions = pd.concat({(7, "left"): FULL, (7, "right"): FULL[:1], (3, "left"): FULL})
    assert [recording.label for recording in read_on_grid(sessions)] == [(7, "left"), (7, "right"), (3, "left")]
    visits = pd.Series(1.0, pd.MultiIndex.from_product([range(30), [101, 102]], names=["visit", "subject"]))
    assert [recording.label for recording in read_on_grid(visits)] == [101, 102]
    months = pd.Series(np.arange(60.0), pd.date_range("2020", periods=60, freq="MS"))
    grouped = months.groupby([months.index.year, months.index.month]).sum()
    for series in grouped, grouped.rename_axis(["year", "month"]):
        assert same(values_of(series), np.arange(60))
    with pytest.raises(ValueError, match="split into the levels"):
        read_on_grid(grouped.rename_axis(["year", "month"]).drop((2021, 5)))


@pytest.mark.parametrize("rows", [[9], [9, 10], [9, 12], [0, 3, 7], [0, 2, 5, 7, 11, 14, 16, 19, 24, 26, 29]])
def test_a_short_or_sparse_history_fits_the_models_step(rows):
    like = read_on_grid(FULL)[0].clock
    (recording,) = read_on_grid(FULL.iloc[rows], like=like)
    assert same(recording.values[:, 0], FULL.iloc[rows].reindex(TIMES[rows[0] : rows[-1] + 1]))
    assert like.offset_of(recording.clock, "history") == rows[0]


@pytest.mark.parametrize(
    "freq, name", [("15min", "15 minutes"), ("min", "1 minute"), ("6min", "6 minutes"), ("MS", "1 month")]
)
@pytest.mark.parametrize("length", [3, 50])
def test_history_at_another_step_is_refused(freq, name, length):
    history = pd.Series(1.0, pd.DatetimeIndex(pd.date_range("2024", periods=length, freq=freq), freq=None))
    with pytest.raises(ValueError, match=f"history has a step of {name}, and the model's series .* 5 minutes"):
        read_on_grid(history, "history", like=read_on_grid(FULL)[0].clock)


def test_one_row_must_lie_on_the_models_calendar():
    like = read_on_grid(pd.Series(1.0, pd.bdate_range("2024", periods=9)))[0].clock
    with pytest.raises(ValueError, match="2024-01-13.*1 working day"):
        read_on_grid(pd.Series(1.0, pd.DatetimeIndex(["2024-01-13"])), like=like)


def test_years_as_text_and_one_reading_a_day():
    assert same(values_of(pd.Series([4.0, 2, 1], ["2023", "2021", "2020"])), [1, 2, np.nan, 4])
    weights = pd.DataFrame({"date": ["2024-01-01", "2024-01-02", "2024-01-04"], "at": ["07:00", "21:30", "12:00"]})
    assert same(values_of(weights.assign(kg=[1, 2, 4])), [1, 2, np.nan, 4])


def test_row_numbers_fit_any_model():
    numbered = FULL.reset_index(drop=True)
    for model in FULL, numbered, numbered[::2], FULL.set_axis(np.arange(400) * 0.5):
        for history in numbered.to_numpy(), numbered[100:], numbered[:2], numbered[::3]:
            assert same(values_of(history, like=read_on_grid(model)[0].clock), history)


@pytest.mark.parametrize("form", ["newest first", "text", "times of day, newest first", "repeated rows"])
def test_readers_of_given_rows_do_not_read_backwards(form):
    with pytest.raises(ValueError, match="does not rise"):
        read_recording(FORMS[form], "signal")


@pytest.mark.parametrize(
    "labels", [["N1", "N2", "REM"], ["1-a", "2-b", "3-c"], ["may", "jan", "dec"], pd.Categorical([7, 3, 9])]
)
def test_labels_are_not_times(labels):
    assert same(values_of(pd.Series([1.0, 2, 3], labels)), [1, 2, 3])


def test_polars_frames_need_no_pandas():
    script = (
        "import sys, datetime as dt, polars as pl, entool;"
        "when = pl.Series([dt.datetime(2024, 3, day) for day in (28, 29, 31)]).dt.replace_time_zone('Europe/Warsaw');"
        "print(len(entool.fill_gaps(pl.DataFrame({'when': when, 'x': [1, 2, 4]}))), 'pandas' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["4", "False"]
