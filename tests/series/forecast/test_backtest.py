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
    changed = np.where(np.arange(400) >= origin, 2 * WALK[:400] - WALK[origin - 1] + 3, WALK[:400])
    before, after = (et.backtest(model, x, 8, [origin - 9, origin], refit=refit) for x in (WALK[:400], changed))
    for part in "forecasts", "low", "high":
        assert np.array_equal(getattr(before, part), getattr(after, part))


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


def test_origins_avoid_long_gaps(model):
    holed = WALK[:400].copy()
    holed[320:330] = np.nan
    result = et.backtest(model, holed, 4)
    assert set(range(300, 397)) - set(result.origins) == set(range(320, 335))
    assert result.skipped == 8  # the seven before them have no known value to be scored on
    with pytest.raises(ValueError, match="Origin 332"):
        et.backtest(model, holed, 4, [332])


def test_backtest_starts_after_every_trained_piece():
    model = et.train_forecaster([WALK[400:800], WALK[:400]], 4, models=et.ridge(), seed=0)
    assert et.backtest(model, WALK[:1000], 4).origins[0] == 800


def test_several_recordings_are_each_tested_as_if_alone(model):
    recordings = [WALK[:350], WALK[1000:1040], WALK[2000:2003]]
    result = et.backtest(model, recordings, 4)
    assert set(result.recording) == {0, 1}
    for number in 0, 1:
        alone, own = et.backtest(model, recordings[number], 4), result.recording == number
        assert np.array_equal(result.origins[own], alone.origins)
        np.testing.assert_allclose(result.errors[own], alone.errors, atol=1e-10)
        np.testing.assert_allclose(result.high[own], alone.high, atol=1e-10)
    assert "2 of 3 recordings" in str(result)


def test_coverage_counts_single_intervals(model):
    result = et.backtest(model, WALK[:360], 3, level=0.6)
    low, high = np.transpose([et.forecast_interval(model, 3, WALK[:at], 0.6) for at in result.origins], (1, 0, 2))
    np.testing.assert_allclose(result.coverage, ((low <= result.truth) & (result.truth <= high)).mean(axis=0))
    assert "60% interval" in str(result)


def test_known_channels_come_from_the_series():
    dose = np.random.default_rng(1).normal(size=200)
    table = np.column_stack([dose, 2 * dose])
    result = et.backtest(et.train_forecaster(table[:150], 2, known=0, models=et.ridge()), table, 5, 4)
    assert result.errors.shape == (4, 5, 1)
    assert np.abs(result.errors).max() < 1e-3
