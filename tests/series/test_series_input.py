import numpy as np
import pandas as pd
import pytest

import entool as et

pl = pytest.importorskip("polars")

WAVE = np.sin(np.arange(80) / 2)
PAIR = np.column_stack([WAVE, WAVE[::-1]])
DAYS = pd.date_range("2024-01-01", periods=81)


def quick(series, horizon=3, **options):
    return et.train_forecaster(series, horizon, **{"models": et.ridge(), "dim": 4, "seed": 0, **options})


@pytest.mark.parametrize(
    "index",
    [
        *(pd.date_range("2024-03-01", periods=80, freq=freq) for freq in ("D", "MS", "ME", "B", "QS", "5min")),
        pd.date_range("2024-03-01", periods=80, tz="Europe/Berlin"),
        pd.period_range("2024-01", periods=80, freq="M"),
        pd.to_timedelta(np.arange(80) / 360, unit="s"),
        np.arange(80) * 0.1,
    ],
)
def test_even_indexes_are_accepted(index):
    assert np.array_equal(et.forecast(quick(pd.Series(WAVE, index)), 3), et.forecast(quick(WAVE), 3))


@pytest.mark.parametrize(
    "series",
    [
        pd.Series(WAVE, DAYS.delete(40)),
        pd.Series(WAVE, DAYS[:80][::-1]),
        pd.Series(WAVE, DAYS.delete(40).date),
        pd.Series(WAVE, np.arange(80) ** 1.5),
        pd.DataFrame({"x": WAVE}).drop(index=7),
        pd.DataFrame({"when": DAYS.delete(40), "x": WAVE}),
        pl.DataFrame({"when": DAYS.delete(40).to_numpy(), "x": WAVE}),
    ],
)
def test_readers_of_given_rows_refuse_uneven_indexes(series):
    for call in lambda: et.window_features(series, 1, 20), lambda: et.anomaly_score(series, 8):
        with pytest.raises(ValueError, match="uneven"):
            call()


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_match_by_name(frame):
    months = pd.date_range("2020", periods=80, freq="MS").to_numpy()
    model = quick(frame({"when": months, "a": PAIR[:, 0], "b": PAIR[:, 1]}), target="b")
    history = frame({"b": PAIR[:, 1], "note": ["x"] * 80, "a": PAIR[:, 0]})
    assert np.array_equal(et.forecast(model, 5, history), et.forecast(quick(PAIR, target=1), 5))
    with pytest.raises(ValueError, match="lacks the channels 'a'"):
        et.forecast(model, 5, frame({"b": WAVE}))


def test_shapes():
    assert et.forecast(quick(list(WAVE)), 5).shape == (5,)
    assert et.forecast(quick([WAVE, WAVE[:50]]), 5).shape == (5,)
    assert et.forecast(quick(WAVE[:, None]), 5).shape == (5, 1)
    assert et.forecast_interval(quick(PAIR.tolist()), 5)[0].shape == (5, 2)


@pytest.mark.parametrize(
    "series, options, message",
    [
        (WAVE[:10], {}, "at least 18 values"),
        (WAVE, {"horizon": 100}, "too short"),
        (WAVE, {"dim": 40}, "at least 109"),
        (np.where(np.arange(80) % 12 < 7, np.nan, WAVE), {}, "fill_gaps"),
        (np.column_stack([WAVE, WAVE * np.nan]), {}, "no value at all in 'channel 1'"),
        (np.append(WAVE, np.inf), {}, "row 80"),
        ([], {}, "empty"),
        (np.zeros((9, 9, 9)), {}, "list"),
        (["a", "b"], {}, "numbers"),
        (WAVE * 1j, {}, "real numbers"),
        (None, {}, "None"),
        (pd.DataFrame({"x": WAVE, "who": "me"}), {}, "'who'"),
        ([WAVE, PAIR], {}, "recording 1 has 2 channels"),
        (pd.DataFrame({"glucose": WAVE}), {"target": "glucos"}, "Did you mean 'glucose'"),
        (PAIR, {"target": 2}, "0 to 1"),
        (PAIR, {"target": [0, 0]}, "twice"),
        (PAIR, {"target": 0, "known": 0}, "both"),
        (WAVE, {"known": 0}, "nothing to forecast"),
        (WAVE, {"horizon": 0}, "horizon"),
        (WAVE, {"delay": 1.5}, "delay"),
        (WAVE, {"models": et.ridge}, "Call the constructor"),
    ],
)
def test_bad_training_input(series, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        quick(series, **options)


def test_bad_forecast_input():
    model, dosed = quick(WAVE), quick(PAIR, known=1)
    for call, message in [
        (lambda: et.forecast(model, 3, WAVE[:3]), "needs the last 4 values"),
        (lambda: et.forecast(model, 3, np.append(WAVE, [np.nan] * 7)), "fill_gaps"),
        (lambda: et.forecast(model, 3, PAIR), "2 channels"),
        (lambda: et.forecast(model, 3, [WAVE, WAVE]), "one recording"),
        (lambda: et.forecast(model, 3, future=WAVE), "no channel is known"),
        (lambda: et.forecast(model, 10**12), "memory"),
        (lambda: et.forecast(dosed, 3), "future.*missing"),
        (lambda: et.forecast(dosed, 3, future=[0, 0]), "2 rows"),
        (lambda: et.forecast(dosed, 3, future=[0, np.nan, 0]), "row 1"),
        (lambda: et.forecast(et.ridge(), 3), "train_forecaster"),
        (lambda: et.forecast_interval(model, 3, level=90), "level"),
        (lambda: et.backtest(model, WAVE, 3, [1.5]), "whole numbers"),
        (lambda: et.train(model, WAVE, WAVE), "train_forecaster"),
        (lambda: et.predict(model, [0, 0, 0, np.nan]), "NaN"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            call()


def test_a_record_batch_matches_by_name():
    pa = pytest.importorskip("pyarrow")
    wave = np.sin(np.arange(150) / 3)
    columns = {"a": wave, "b": 100 + wave**2}
    model = et.train_forecaster(pa.record_batch(columns), 2, models=[et.ridge()], target="a", dim=4, delay=1, seed=0)
    swapped = pa.record_batch(dict(reversed(columns.items())))
    assert np.array_equal(et.forecast(model, 2, swapped), et.forecast(model, 2, pd.DataFrame(columns)))
