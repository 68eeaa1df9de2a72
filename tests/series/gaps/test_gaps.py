import numpy as np
import pandas as pd
import pytest

import entool as et
from entool.series.gaps.autoregression import autoregressive_fill
from entool.series.gaps.signal import Signal

pl = pytest.importorskip("polars")


def holed(values, *gaps):
    values = values.copy()
    for gap in gaps:
        values[gap] = np.nan
    return values


def rmse(errors):
    return np.sqrt(np.mean(np.square(errors)))


@pytest.mark.parametrize("order", [1, 6])
def test_autoregressive_fill_is_the_gaussian_conditional_mean(order):
    from scipy.signal import lfilter

    series = lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=20_000))
    values = holed(series, slice(0, 3), slice(5, 9), slice(12, 13))
    signal = Signal(values[:, None], np.array([0, len(values)]))
    absent, covariance = np.isnan(values[:40]), 0.8 ** np.abs(np.subtract.outer(np.arange(40), np.arange(40)))
    truth = covariance[absent][:, ~absent] @ np.linalg.solve(covariance[~absent][:, ~absent], values[:40][~absent])
    np.testing.assert_allclose(
        autoregressive_fill(signal, signal.lines, order, False)[:40, 0][absent], truth, atol=0.15
    )


def test_ends_and_middle_of_a_trend_with_a_season():
    truth = 0.05 * np.arange(300) + np.sin(np.arange(300) / 2)
    values = holed(truth, slice(0, 10), slice(100, 130), 200, slice(290, None))
    before = values.copy()
    filled = et.fill_gaps(values, seed=0)
    np.testing.assert_allclose(filled, truth, atol=0.05)
    assert np.array_equal(filled[~np.isnan(values)], truth[~np.isnan(values)])
    assert np.array_equal(values, before, equal_nan=True)


def test_irregular_beats_are_filled_far_better_than_by_lines():
    rng, time = np.random.default_rng(0), np.arange(2000)
    since = time[:, None] - np.cumsum(rng.uniform(50, 70, 40))
    waves = [
        height * np.exp(-(((since - at) / width) ** 2)) for height, at, width in ((0.2, -9, 3), (1, 0, 2), (0.3, 12, 4))
    ]
    truth = sum(waves).sum(axis=1) + rng.normal(0, 0.005, 2000)
    absent = (time + 60) % 131 < 15
    lines = np.interp(time, time[~absent], truth[~absent])
    assert rmse(et.fill_gaps(holed(truth, absent), seed=0) - truth) < 0.25 * rmse(lines - truth)


def test_a_random_walk_is_bridged_about_straight():
    walk, time = np.random.default_rng(1).normal(size=1000).cumsum(), np.arange(1000)
    absent = (time + 30) % 100 < 10
    lines = np.interp(time, time[~absent], walk[~absent])
    assert rmse(et.fill_gaps(holed(walk, absent), seed=0) - walk) < 1.1 * rmse(lines - walk)


def test_a_channel_that_is_known_inside_the_gap_is_used():
    noise = np.random.default_rng(0).normal(size=300)
    truth = np.column_stack([noise, 1000 + 50 * noise, np.full(300, 0.1)])
    filled = et.fill_gaps(holed(truth, np.s_[50:60, 0], np.s_[200:210, 1:]), seed=0)
    np.testing.assert_allclose(filled / [1, 50, 1], truth / [1, 50, 1], atol=0.05)


def test_scattered_gaps():
    truth = np.sin(np.arange(400) / 1.5)
    absent = np.random.default_rng(0).random(400) < 0.25
    assert rmse((et.fill_gaps(holed(truth, absent), seed=0) - truth)[absent]) < 0.05


def test_recordings_do_not_disturb_each_other():
    wave = np.sin(np.arange(150) / 2)
    first, second = et.fill_gaps([holed(wave, slice(144, None)), holed(500 - wave, slice(0, 6))], seed=0)
    np.testing.assert_allclose([first, second], [wave, 500 - wave], atol=0.05)


def test_seed_gives_the_same_values_for_any_n_jobs():
    values = holed(np.random.default_rng(0).normal(size=200).cumsum(), slice(50, 58))
    assert np.array_equal(et.fill_gaps(values, 3, n_jobs=1), et.fill_gaps(values, 3, n_jobs=2))


@pytest.mark.parametrize(
    "values, expected",
    [
        ([1, np.nan, 3], [1, 2, 3]),
        ([np.nan, 4, np.nan], [4, 4, 4]),
        ([7], [7]),
        (holed(np.full(60, 0.3), slice(20, 30)), np.full(60, 0.3)),
        (np.ma.masked_array([1, 99, 3], [0, 1, 0]), [1, 2, 3]),
    ],
)
def test_smallest_cases(values, expected):
    assert np.array_equal(et.fill_gaps(values), expected)


def test_frames_come_back_as_frames():
    days = pd.date_range("2024-01-01", periods=3)
    table = pd.DataFrame({"a": [1, np.nan, 3], 5: [2, 2, 2]}, index=days)
    expected = pd.DataFrame({"a": [1.0, 2, 3], 5: 2.0}, index=days)
    pd.testing.assert_frame_equal(et.fill_gaps(table), expected)
    pd.testing.assert_series_equal(et.fill_gaps(table["a"]), expected["a"])
    assert table["a"].isna().any()
    filled = et.fill_gaps(pl.DataFrame({"when": days.to_numpy(), "a": [1, None, 3]}))
    assert filled.columns == ["when", "a"]
    assert filled["a"].to_list() == [1, 2, 3]


def test_an_empty_channel_is_refused():
    with pytest.raises(ValueError, match="no known value in channel 'b'"):
        et.fill_gaps(pd.DataFrame({"a": [1.0, 2.0], "b": np.nan}))
