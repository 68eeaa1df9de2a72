"""fill_gaps returns what it would have been given, had no row been absent."""

import numpy as np
import pandas as pd
import pytest

import entool as et

pl = pytest.importorskip("polars")
pa = pytest.importorskip("pyarrow")

TIMES = pd.date_range("2024-03-30 20:00", periods=14, freq="h", name="time")
ABSENT = [3, 4, 9]
TABLE = pd.DataFrame({"time": TIMES, "x": np.arange(14.0)})
ZONED = TABLE.assign(time=pd.date_range("2024-03-25", periods=14, tz="Europe/Warsaw"))
SPLIT = pd.DataFrame({"date": TIMES.date, "time": TIMES.time, "x": np.arange(14.0)})
TABLES = {
    "naive": TABLE,
    "seconds": TABLE.astype({"time": "M8[s]"}),
    "nanoseconds": TABLE.astype({"time": "M8[ns]"}),
    "zoned": ZONED,
    "dates": TABLE.assign(time=pd.date_range("2024", periods=14, freq="ME").date),
    "durations": TABLE.assign(time=TIMES - TIMES[0]),
    "times of day": TABLE.assign(time=TIMES.time),
    "text": TABLE.assign(time=TIMES.strftime("%Y-%m-%dT%H:%M")),
    "text in UTC": TABLE.assign(time=TIMES.strftime("%Y-%m-%dT%H:%M:%S.000Z")),
    "text with an offset": TABLE.assign(time=TIMES.strftime("%Y-%m-%d %H:%M:%S-05:00")),
    "months as text": TABLE.assign(time=pd.date_range("2024", periods=14, freq="MS").strftime("%Y/%m")),
    "split": SPLIT,
    "split text": SPLIT.astype({"date": str, "time": str}),
}


def assert_filled(found, expected):
    pd.testing.assert_frame_equal(pd.DataFrame(found), pd.DataFrame(expected), check_freq=False, atol=0.5)


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("form", TABLES)
def test_absent_rows_are_inserted(form, way):
    whole, gappy = (table[::way].reset_index(drop=True) for table in (TABLES[form], TABLES[form].drop(ABSENT)))
    assert_filled(et.fill_gaps(gappy, seed=0), whole)
    levels = list(whole.columns[:-1])
    assert_filled(et.fill_gaps(gappy.set_index(levels)["x"], seed=0), whole.set_index(levels))
    for frame in pl.from_pandas, pa.Table.from_pandas:
        filled = et.fill_gaps(frame(gappy), seed=0)
        assert filled.schema == frame(whole).schema
        assert_filled(filled.to_pandas(), frame(whole).to_pandas())


@pytest.mark.parametrize(
    "index",
    [pd.RangeIndex(14), pd.Index(np.arange(14) / 4), pd.period_range("2024", periods=14, freq="Q")],
)
def test_other_indexes(index):
    whole = pd.Series(np.arange(14.0), index)
    assert_filled(et.fill_gaps(whole.drop(index[ABSENT]), seed=0), whole)


def test_known_stamps_and_values_are_untouched():
    rng = np.random.default_rng(0)
    given = pd.Series(rng.normal(size=14), TIMES + pd.to_timedelta(rng.integers(-9, 9, 14), "s")).iloc[np.r_[:3, 5:14]]
    filled = et.fill_gaps(given, seed=0)
    pd.testing.assert_series_equal(filled.iloc[np.r_[:3, 5:14]], given, check_exact=True)
    assert filled.index[3:5].equals(TIMES[3:5])


def test_the_order_is_kept_unless_rows_come_or_go():
    whole = TABLE.set_index("time")
    shuffled = whole.sample(frac=1, random_state=0)
    assert_filled(et.fill_gaps(shuffled.mask(shuffled == 5), seed=0), shuffled)
    assert_filled(et.fill_gaps(shuffled.drop(TIMES[5]), seed=0), whole)
    assert_filled(et.fill_gaps(pd.concat([whole, whole[:3]]), seed=0), whole)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_a_second_time_column_is_empty_in_inserted_rows(frame):
    given = TABLE.assign(reported=TIMES + pd.Timedelta("10min")).drop(ABSENT).reset_index(drop=True)
    filled = et.fill_gaps(frame(given), seed=0)
    assert np.flatnonzero(pd.isna(filled["reported"].to_numpy())).tolist() == ABSENT


def test_patients_keep_their_index():
    one = TABLE.set_index("time")
    whole = pd.concat({"b": one, "a": 100 + one}, names=["patient"])
    absent = [("b", TIMES[3]), ("a", TIMES[9]), ("a", TIMES[10])]
    assert_filled(et.fill_gaps(whole.drop(absent), seed=0), whole)

    def by_time(table):
        return table.swaplevel().sort_index(ascending=[True, False])

    assert_filled(et.fill_gaps(by_time(whole.drop(absent)), seed=0), by_time(whole))
    with pytest.raises(ValueError, match="Recording 'a' has no known value"):
        et.fill_gaps(whole.mask(whole >= 100))


def test_plot_gaps_takes_what_fill_gaps_took():
    whole = TABLE.set_index("time")["x"]
    gappy = whole.drop(TIMES[ABSENT])[::-1]
    known, filled, truth = et.plot_gaps(gappy, et.fill_gaps(gappy, seed=0), truth=whole).lines
    assert np.array_equal(known.get_xdata(), TIMES.to_numpy())
    assert np.flatnonzero(np.isnan(known.get_ydata())).tolist() == ABSENT
    assert np.allclose(filled.get_ydata()[ABSENT], truth.get_ydata()[ABSENT], atol=0.5)
    long = pd.concat({"a": gappy, "b": gappy + 100})
    known, filled = et.plot_gaps(long, et.fill_gaps(long, seed=0), recording="b").lines
    assert np.allclose(filled.get_ydata()[ABSENT], 100 + np.array(ABSENT), atol=0.5)
    with pytest.raises(ValueError, match="2 recordings.*recording="):
        et.plot_gaps(long, long)
