import numpy as np
import pandas as pd
import pytest

import entool as et
from entool.series.forecast.seasonal import structural
from entool.series.forecast.seasonal.decomposition import Adjustment, seasonal_naive
from entool.series.forecast.seasonal.exponential_smoothing import smoothed_paths
from entool.series.forecast.seasonal.periods import find_season

TIME = np.arange(72)
EXPECTED = (60 + 0.5 * TIME) * (1 + 0.4 * np.cos(np.pi * TIME / 6))
COUNTS = np.random.default_rng(0).poisson(EXPECTED).astype(float)
PATTERN = np.array([5.0, 1, 2, 9, 3, 3, 7, 0, 4, 8, 6, 2])


def rmse(errors):
    return np.sqrt(np.mean(np.square(errors)))


@pytest.fixture(scope="module")
def model():
    return et.train_forecaster(COUNTS[:48], 12, seed=0)


def test_monthly_counts_are_forecast_near_their_expectation(model):
    assert model.info["period"] == 12
    assert rmse(et.forecast(model, 12) - EXPECTED[48:60]) < 0.6 * rmse(COUNTS[36:48] - EXPECTED[48:60])


def test_weights_are_near_equal_among_good_members(model):
    names = " | ".join(entry["name"] for entry in model.info["leaderboard"])
    forms = "smoothing, additive", "smoothing, multiplicative", "multiplicative season"
    for word in "seasonal naive", "structural", *forms:
        assert word in names
    assert "cross-validated from a rolling origin" in str(model)
    assert len(model.members) >= 6
    assert model.weights.max() < 0.35


def test_seasonal_members_decompose_and_agree_with_the_backtest(model, tmp_path):
    X, y = et.forecast_windows(model, COUNTS)
    np.testing.assert_allclose(et.predict(model, X), et.backtest(model, COUNTS, 12).forecasts, atol=1e-8)
    E, E_bar, A_bar = et.ens_decompose(model, X, y)
    assert pytest.approx(E_bar - A_bar) == E
    paths = [et.forecast(member, 30, COUNTS) for member in model.members]
    np.testing.assert_allclose(model.weights @ paths, et.forecast(model, 30, COUNTS))
    et.save(model, tmp_path / "model.entool")
    assert np.array_equal(et.forecast_interval(et.load(tmp_path / "model.entool"), 30), et.forecast_interval(model, 30))


def test_backtest_shows_last_years_error(model):
    result = et.backtest(model, COUNTS, 14)
    for errors, origin in zip(result.seasonal_naive_errors, result.origins, strict=True):
        assert np.array_equal(errors, np.tile(COUNTS[origin - 12 : origin], 2)[:14] - COUNTS[origin : origin + 14])
    assert "seasonal naive" in str(result)


def test_a_rolling_origin_trains_only_on_earlier_rows(model):
    for test, training in zip(model.info["test"].T, model.info["training"].T, strict=True):
        assert np.flatnonzero(training).max() < np.flatnonzero(test).min()


@pytest.mark.parametrize("period, horizon", [(12, 12), (12, 30), (7, 14), (4, 4)])
def test_two_cycles_are_enough(period, horizon):
    truth = 20 + np.resize(PATTERN[:period], 2 * period + horizon)
    model = et.train_forecaster(truth[: 2 * period], horizon, period=period, seed=0)
    np.testing.assert_allclose(et.forecast(model, horizon), truth[2 * period :], atol=0.05)


def test_a_multiplied_season_grows_with_the_level():
    truth = (20 + 2 * TIME) * (1 + PATTERN[TIME % 12] / 10)
    np.testing.assert_allclose(et.forecast(et.train_forecaster(truth[:60], 12, seed=0), 12), truth[60:], rtol=0.03)


def test_a_missing_peak_is_taken_from_other_years():
    truth = 50 + 40 * (TIME % 12 == 11) + np.random.default_rng(0).normal(size=72)
    holed = np.where(TIME == 47, np.nan, truth)[: 60 - 1]
    assert et.forecast(et.train_forecaster(holed, 6, period=12, seed=0), 1)[0] == pytest.approx(90, abs=4)


def test_a_long_series_of_hours_gets_its_day_and_week():
    hours = pd.date_range("2024-01-01", periods=24 * 37, freq="h")
    truth = 10 + 3 * np.sin(hours.hour.to_numpy() / 24 * 2 * np.pi) - 4 * (hours.day_of_week >= 5)
    series = pd.Series(truth + np.random.default_rng(0).normal(0, 0.3, len(hours)), hours)
    model = et.train_forecaster(series[: 24 * 33], 24, seed=0)  # up to a Friday night
    assert rmse(et.forecast(model, 48) - truth[24 * 33 : 24 * 35]) < 1


def test_each_recording_keeps_its_own_season():
    rng = np.random.default_rng(0)
    wards = [100 * (1 + shift) + 8 * np.roll(PATTERN, shift)[TIME % 12] for shift in range(4)]
    model = et.train_forecaster([ward[:48] + rng.normal(size=48) for ward in wards[:3]], 12, period=12, seed=0)
    assert rmse(et.forecast(model, 12, wards[3][:41]) - wards[3][41:53]) < 3


def test_periods_that_cannot_be_used(model):
    assert et.train_forecaster(COUNTS, 3, period=1, seed=0).info["period"] == 1
    with pytest.raises(ValueError, match="two full cycles are 24"):
        et.train_forecaster(COUNTS[:23], 3, period=12)
    with pytest.raises(ValueError, match="period"):
        et.train_forecaster(COUNTS, 3, period=0)
    with pytest.warns(et.EntoolWarning, match="two cycles, which are 24"):
        et.forecast(model, 3, COUNTS[:23])


@pytest.mark.parametrize("length, period", [(36, 12), (60, 12), (28, 7), (100, 9), (208, 52)])
def test_the_period_is_found_from_the_values(length, period):
    wave = 100 + 40 * np.cos(2 * np.pi * np.arange(length) / period) + np.arange(length) / 4
    series = [np.random.default_rng(seed).poisson(wave)[:, None].astype(float) for seed in range(10)]
    assert [find_season([one], None, ()).period for one in series].count(period) >= 8


def test_noise_and_walks_rarely_get_a_period():
    noise = np.random.default_rng(0).normal(size=(50, 100, 1))
    assert sum(find_season([one], None, ()).period > 1 for one in [*noise, *noise.cumsum(axis=1)]) <= 6


def test_decomposition_recovers_a_season_on_a_line_with_gaps():
    series = (PATTERN[TIME % 12] + 0.7 * TIME)[None, :55].copy()
    series[0, [3, 20, 21, 50]] = np.nan
    adjustment = Adjustment.of(series, 12, False)
    np.testing.assert_allclose(adjustment.season[0], np.roll(PATTERN - PATTERN.mean(), -55), atol=1e-9)
    np.testing.assert_allclose(adjustment.restored(np.zeros((1, 2)))[0], PATTERN[7:9] - PATTERN.mean())


def test_seasonal_naive_reaches_back_over_gaps():
    window = np.array([[1, 2, np.nan, 4, np.nan, np.nan]])
    assert seasonal_naive(window, 3, 4).tolist() == [[4, 2, 4, 4]]


def test_smoothing_follows_its_recursion():
    alpha, beta, damping = 0.5, 0.2, 0.9
    level, slope = COUNTS[0], 0.0
    for value in COUNTS[1:]:
        error = value - level - damping * slope
        level, slope = level + damping * slope + alpha * error, damping * slope + alpha * beta * error
    paths = smoothed_paths(COUNTS[None], 3, np.array([[alpha, beta, damping, 0]]), np.ones(1))
    np.testing.assert_allclose(paths[0], level + slope * np.cumsum([0.9, 0.81, 0.729]))


def test_kriging_equals_the_gaussian_conditional_mean(monkeypatch):
    """The covariance is built from the parts' definitions, with a very wide prior for the level."""
    monkeypatch.setattr(structural, "OUTLYING", 1e9)
    sizes = dict.fromkeys(structural.SIZES, 0.0) | {"noise": 1, "level": 0.3, "slope": 0.01, "drift": 0.02, "swing": 2}
    sizes |= {"season": 5, "damping": 0.9, "persistence": 0.6, "lifetime": 1, "smoothness": 1, "amounts": 1}
    time = np.arange(45)
    lag, sums = np.abs(time[:, None] - time), np.tril(np.ones((45, 45)))
    season = (np.cos(np.pi * lag / 2) + np.cos(np.pi * lag) / 2) / 1.5 * np.exp(-lag / 40)
    covariance = np.eye(45) + sums @ (0.3 * np.eye(45) + 0.01 * 0.9**lag / 0.19 + 0.02) @ sums.T + 2 * 0.6**lag
    covariance += 5 * season + 1e7
    window = np.where((time[:40] < 11) | np.isin(time[:40], [17, 30, 31]), np.nan, COUNTS[:40])
    known = np.flatnonzero(~np.isnan(window))
    expected = covariance[40:, known] @ np.linalg.solve(covariance[np.ix_(known, known)], window[known])
    fitted = {"added": {"share": 1.0, "settings": {name: np.array([size], float) for name, size in sizes.items()}}}
    np.testing.assert_allclose(structural.structural_paths(window[None], 5, fitted, (4,))[0], expected, rtol=1e-5)


def test_working_days_vary_at_the_stated_frequencies():
    months = np.arange("2000-01", "2400-02", dtype="datetime64[M]").astype("datetime64[D]")
    counts = np.busday_count(months[:-1], months[1:]).reshape(-1, 12)
    power = np.abs(np.fft.rfft((counts - counts.mean(axis=0)).ravel()))
    strongest = np.fft.rfftfreq(counts.size)[np.argsort(-power)[:2]]
    np.testing.assert_allclose(strongest, list(structural.WORKING_DAYS), atol=1e-4)


@pytest.mark.parametrize("factor", [0.1, 10])
def test_a_ward_of_another_size_gets_its_own_level_and_width(factor):
    rng, season = np.random.default_rng(0), 200 + 60 * np.cos(np.pi * np.arange(120) / 6)
    model = et.train_forecaster(rng.poisson(season[:48]), 6, period=12, seed=0)
    result = et.backtest(model, rng.poisson(factor * season), 6)
    assert result.rmse.mean() < 1.1 * result.seasonal_naive_rmse.mean()
    assert result.coverage.mean() > 0.8
    assert (result.high - result.low).mean() < 10 * result.rmse.mean()


def test_few_horizons_give_no_estimate_but_a_remedy(model):
    with pytest.raises(ValueError, match="too few whole horizons.*backtest"):
        et.generalization_error(model)
