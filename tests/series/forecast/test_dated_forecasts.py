import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import entool as et

QUICK = {"models": et.ridge(), "seed": 0}


def glucose(count, seed=0, start="2024-03-01"):
    values = 130 + lfilter([1], [1, -1.6, 0.63], np.random.default_rng(seed).normal(0, 2, count))
    return pd.Series(values, pd.date_range(start, periods=count, freq="5min", name="time"))


@pytest.fixture(scope="module")
def model():
    return et.train_forecaster(glucose(500), 6, **QUICK)


@pytest.fixture(scope="module")
def dosing():
    rng = np.random.default_rng(0)
    dose = np.append(10.0 * (rng.random(200) < 0.3), np.full(6, 10.0))
    level = lfilter([1], [1, -0.7], dose + rng.normal(0, 0.1, 206))
    table = pd.DataFrame({"level": level, "dose": dose}, pd.date_range("2024-01-01", periods=206))
    return table, et.train_forecaster(table[:200], 6, known="dose", **QUICK)


@pytest.mark.parametrize(
    "start, freq, tz",
    [
        ("2015-01-31", "ME", None),
        ("2015-01-01", "BME", None),
        ("2000-01-01", "QS", None),
        ("2024-01-17", "D", "Europe/Warsaw"),
        ("2024-10-24", "h", "Europe/Warsaw"),
        ("2024-01-07", "W", "Europe/Warsaw"),
        ("2024-03-01", "B", "Europe/Warsaw"),
        ("2015-01-01", "MS", "Europe/London"),
    ],
)
def test_the_frame_continues_the_calendar(start, freq, tz, tmp_path):
    times = pd.DatetimeIndex(list(pd.date_range(start, periods=80, freq=freq, tz=tz)))
    wave = pd.Series(np.sin(np.arange(80) * np.pi / 3), times)
    et.save(et.train_forecaster(wave[:72], 3, **QUICK), tmp_path / "model.entool")
    table = et.forecast_frame(et.load(tmp_path / "model.entool"), 8)
    assert table.index.equals(times[72:])
    np.testing.assert_allclose(table["forecast"], wave[72:], atol=0.05)


def test_the_frame_holds_the_arrays(model):
    history = glucose(200, 1, "2025-01-01")
    table = et.forecast_frame(model, 9, history, level=0.7)
    assert list(table) == ["forecast", "low", "high"]
    assert table.index[0] == history.index[-1] + pd.Timedelta("5min")
    assert np.array_equal(table.T, [et.forecast(model, 9, history), *et.forecast_interval(model, 9, history, 0.7)])
    assert et.forecast_frame(model, 2, history.to_numpy()).index.tolist() == [200, 201]


def test_several_targets_have_their_own_columns():
    table = pd.DataFrame({"a": glucose(100), "b": 3 * glucose(100, 1)})
    model = et.train_forecaster(table, 2, **QUICK)
    frame = et.forecast_frame(model, 2)
    assert np.array_equal(frame["b", "forecast"], et.forecast(model, 2)[:, 1])
    assert np.array_equal(frame["a", "high"], et.forecast_interval(model, 2)[1][:, 0])


def test_an_export_as_devices_write_it_gives_the_clean_result(model):
    clean, rng = glucose(500), np.random.default_rng(0)
    export = clean.set_axis(clean.index + pd.to_timedelta(rng.integers(-4, 5, 500), "s"))[::-1]
    for series in export, export.set_axis(export.index.astype(str)):
        assert np.array_equal(et.forecast(et.train_forecaster(series, 6, **QUICK), 6), et.forecast(model, 6))
    absent = clean.index[[490, 496, 497]]
    holed = clean.mask(clean.index.isin(absent))
    assert np.array_equal(et.forecast(model, 6, clean.drop(absent)), et.forecast(model, 6, holed.to_numpy()))


def test_text_dates_in_even_order_are_counted_as_rows():
    wave = pd.Series(np.sin(np.arange(60) / 2), pd.date_range("2019-01-01", periods=60, freq="MS").strftime("%d/%m/%Y"))
    assert np.array_equal(*(et.forecast(et.train_forecaster(x, 3, **QUICK), 3) for x in (wave, wave.to_numpy())))
    with pytest.raises(ValueError, match="pd.to_datetime"):
        et.train_forecaster(wave[::-1], 3, **QUICK)


def test_history_at_another_step_is_refused(model):
    for call in lambda: et.forecast(model, 6, glucose(500)[::3]), lambda: et.backtest(model, glucose(900)[::3], 6):
        with pytest.raises(ValueError, match="15 minutes.*5 minutes"):
            call()


def test_a_patient_index_is_several_recordings():
    patients = {name: glucose(200, at) + 80 * at for at, name in enumerate("abc")}
    long = pd.concat(patients, names=["patient"])
    model = et.train_forecaster(long.groupby("patient").head(150), 4, **QUICK)
    apart = et.train_forecaster([one[:150] for one in patients.values()], 4, **QUICK)
    assert np.array_equal(et.forecast(model, 4), et.forecast(apart, 4))
    frame = et.forecast_frame(model, 4, long)
    assert frame.index.names == ["patient", "time"]
    np.testing.assert_allclose(frame.loc["b", "forecast"], et.forecast(model, 4, patients["b"]))
    table = et.backtest(model, long, 4).to_frame().reset_index()
    assert table["origin"].min() == 150
    assert np.array_equal(table["truth"], long[list(zip(table["recording"], table["time"], strict=True))])


def test_origins_may_be_times(model):
    series = glucose(600)
    assert et.backtest(model, series, 6, series.index[[510, 550]]).origins.tolist() == [510, 550]


def test_a_dated_plan_is_read_by_date(dosing):
    table, model = dosing
    for history in None, table[:200]:
        np.testing.assert_allclose(
            et.forecast(model, 6, history, future=table[["dose"]])[:, 0], table["level"][200:], atol=1
        )


def test_a_plan_that_misses_the_first_steps_is_refused(dosing):
    table, model = dosing
    with pytest.raises(ValueError, match="from 2024-07-19 on.*starts at 2024-07-21"):
        et.forecast(model, 3, future=table[202:])
    with pytest.raises(ValueError, match="0 rows from 2024-07-19"):
        et.forecast(model, 3, future=table[:100])
    with pytest.warns(et.EntoolWarning, match="206 rows.*first row"):
        et.forecast(model, 6, table[:200].to_numpy(), future=table["dose"].to_numpy())


def test_a_plan_is_placed_by_numbers_too(dosing):
    table, model = dosing
    hours = table.set_axis(pd.Index(24.0 * np.arange(206), name="hours"))
    assert np.array_equal(et.forecast(model, 6, hours.iloc[:200], future=hours), et.forecast(model, 6, future=table))


def test_doses_in_absent_rows_come_from_the_plan(dosing):
    table, model = dosing
    absent = table[:203].drop(table.index[[199, 201]])
    present = table[:203].assign(level=absent["level"])
    assert np.array_equal(*(et.forecast(model, 3, history, future=table) for history in (absent, present)))
    with pytest.warns(et.EntoolWarning, match="any dose given then is lost"):
        et.forecast(model, 3, absent, future=table[203:])


def test_a_time_column_is_one_recording(model):
    assert et.forecast_frame(model, 2, glucose(100).reset_index()).index.equals(glucose(102).index[100:])


def test_sparse_counts_are_recognized_by_their_dates():
    counts = pd.Series(np.random.default_rng(0).poisson(0.3, 72), pd.date_range("2019", periods=72, freq="MS"))
    model = et.train_forecaster(counts[:48], 3, **QUICK)
    assert et.backtest(model, counts[30:], 3).to_frame()["time"].min() == counts.index[48]


def test_revised_values_are_recognized_by_key_or_named():
    rng = np.random.default_rng(0)
    counts = pd.Series(rng.poisson(200, 72), pd.date_range("2019", periods=72, freq="MS", name="month"))
    wards = pd.concat({"a": counts, "b": counts + rng.poisson(200, 72)}, names=["ward"])
    model = et.train_forecaster(wards.groupby("ward").head(48), 3, **QUICK)
    assert et.backtest(model, 1.1 * wards, 3).origins.min() == 48
    with pytest.warns(et.EntoolWarning, match="nearly the same.*2023-01-01"):
        et.backtest(et.train_forecaster(counts[:48], 3, period=12, seed=0), counts + 1, 3)
