import numpy as np
import pytest

import entool as et

WALK = np.random.default_rng(0).normal(size=6000).cumsum()


@pytest.fixture(scope="module")
def model():
    return et.train_forecaster(WALK[:300], 4, models=et.ridge(), dim=5, seed=0)


def test_backtest_equals_single_forecasts(model):
    result = et.backtest(model, WALK[:340], 6)
    assert result.origins.tolist() == list(range(300, 335))
    for at, origin in enumerate(result.origins):
        truth = WALK[origin : origin + 6]
        np.testing.assert_allclose(result.errors[at], et.forecast(model, 6, WALK[:origin]) - truth, atol=1e-10)
        np.testing.assert_array_equal(result.naive_errors[at], WALK[origin - 1] - truth)
    assert "naive" in str(result)


@pytest.mark.parametrize("refit, origin", [(False, 320), (True, 150)])
def test_nothing_looks_ahead(model, refit, origin):
    changed = np.where(np.arange(400) >= origin, 1e4, WALK[:400])
    before, after = (et.backtest(model, x, 8, [origin - 9, origin], refit=refit) for x in (WALK[:400], changed))
    assert np.array_equal(before.forecasts, after.forecasts)


def test_refit_trains_on_the_past_alone(model):
    fresh = et.train_forecaster(WALK[:150], 4, models=et.ridge(), dim=5, seed=0)
    np.testing.assert_allclose(et.backtest(model, WALK, 4, [150], refit=True).forecasts[0], et.forecast(fresh, 4))


def test_training_data_are_recognized(model):
    with pytest.raises(ValueError, match="refit=True"):
        et.backtest(model, WALK, 4, [299])
    with pytest.raises(ValueError, match="too short"):
        et.backtest(model, WALK[:300], 4)
    assert et.backtest(model, WALK[100:400], 4).origins[0] == 200
    assert et.backtest(model, WALK[1000:1100], 4).origins[0] == model.info["span"]


def test_origins_avoid_nan(model):
    holed = np.where(np.arange(340) == 320, np.nan, WALK[:340])
    assert set(range(300, 337)) - set(et.backtest(model, holed, 4).origins) == set(range(317, 326))
    with pytest.raises(ValueError, match="Origin 322"):
        et.backtest(model, holed, 4, [322])


def test_known_channels_come_from_the_series():
    dose = np.random.default_rng(1).normal(size=200)
    table = np.column_stack([dose, 2 * dose])
    result = et.backtest(et.train_forecaster(table[:150], 2, known=0, models=et.ridge()), table, 5, 4)
    assert result.errors.shape == (4, 5, 1)
    assert np.abs(result.errors).max() < 1e-3


@pytest.mark.parametrize("level", [0.5, 0.9, 0.9999])
def test_intervals_of_a_random_walk_follow_the_square_root(level):
    from scipy.stats import norm

    low, high = et.forecast_interval(et.train_forecaster(WALK, 5, models=et.ridge(), dim=2, seed=0), 100, level=level)
    np.testing.assert_allclose((high - low) / 2, norm.ppf(0.5 + level / 2) * np.sqrt(np.arange(1, 101)), rtol=0.3)


def test_intervals_cover_a_noisy_rhythm_also_past_the_horizon():
    series = np.sin(np.arange(2000) / 2) + 0.3 * np.diff(WALK[:2001])
    model = et.train_forecaster(series[:1000], 5, models=et.ridge(), seed=0)
    low, high = et.forecast_interval(model, 30)
    np.testing.assert_allclose((low + high) / 2, et.forecast(model, 30))
    covered = np.abs(et.backtest(model, series, 30).errors) <= (high - low) / 2
    assert 0.85 < covered[:, :5].mean() < 0.95
    assert 0.85 < covered[:, 5:].mean() < 0.95
