import numpy as np
import pytest
from scipy.signal import lfilter

import entool as et
from entool.series.forecast.dropouts import ORDER, bridged, fit_bridge

GLUCOSE = 130 + lfilter([1], [1, -1.6, 0.63], np.random.default_rng(0).normal(0, 2, 1700))
HOLED = np.where(np.random.default_rng(1).random(1700) < 0.2, np.nan, GLUCOSE)


@pytest.fixture(scope="module")
def model():
    return et.train_forecaster(GLUCOSE[:1200], 12, models=et.ridge(), seed=0)


def test_every_origin_is_kept_and_known_steps_are_scored(model):
    series = np.append(GLUCOSE[:1200], HOLED[1200:])
    result, whole = (et.backtest(model, one, 12) for one in (series, GLUCOSE))
    assert np.array_equal(result.origins, whole.origins)
    assert np.array_equal(np.isnan(result.errors), np.isnan(series[result.origins[:, None] + np.arange(12)]))
    np.testing.assert_allclose(result.rmse, np.sqrt(np.nanmean(result.errors**2, axis=0)))
    assert result.rmse[5] < 1.15 * whole.rmse[5]
    assert 0.83 < result.coverage.mean() < 0.96
    for at in range(0, 480, 13):
        history = series[: result.origins[at]]
        np.testing.assert_allclose(result.forecasts[at], et.forecast(model, 12, history), atol=1e-9)
        np.testing.assert_allclose(result.high[at], et.forecast_interval(model, 12, history)[1], atol=1e-9)


def test_a_history_that_ends_in_a_dropout_goes_on_from_its_last_value(model):
    late = np.append(GLUCOSE[:1500], [np.nan] * 3)
    np.testing.assert_allclose(et.forecast(model, 5, late), et.forecast(model, 8, late[:-3])[3:])
    np.testing.assert_allclose(
        et.forecast_interval(model, 5, late), np.array(et.forecast_interval(model, 8, late[:-3]))[:, 3:]
    )
    with pytest.raises(ValueError, match="gap of 13 or more NaN.*bridges up to 12"):
        et.forecast(model, 5, np.append(GLUCOSE, [np.nan] * 13))


def test_training_on_dropouts_loses_little(model):
    series = np.append(HOLED[:1198], [np.nan] * 2)
    gappy = et.train_forecaster(series, 12, models=et.ridge(), seed=0)
    origins = np.arange(1200, 1680)
    own, best = (et.backtest(one, GLUCOSE, 12, origins).rmse for one in (gappy, model))
    assert (own < 1.06 * best).all()
    np.testing.assert_allclose(et.forecast_interval(gappy, 12), et.forecast_interval(gappy, 12, series))


def test_a_bridge_is_the_conditional_mean():
    slopes = fit_bridge([lfilter([1], [1, -0.7], np.random.default_rng(0).normal(size=50_000)).cumsum()[:, None]])
    np.testing.assert_allclose(slopes[0], 0.7 * np.eye(ORDER)[0], atol=0.02)
    window = np.array([0, 1, 3, np.nan, np.nan, np.nan, 2, 50])
    time = np.arange(6)
    covariance = np.tril(np.ones((6, 6))) @ 0.7 ** np.abs(time[:, None] - time) @ np.triu(np.ones((6, 6)))
    known, gap = [0, 1, 5], [2, 3, 4]  # counted from the second value
    expected = covariance[np.ix_(gap, known)] @ np.linalg.solve(covariance[np.ix_(known, known)], [1, 3, 2])
    np.testing.assert_allclose(bridged(window[None, :, None], 0.7 * np.eye(ORDER)[:1])[0, 3:6, 0], expected)


def test_a_blank_dose_is_not_guessed():
    rng = np.random.default_rng(0)
    dose = 10.0 * (rng.random(400) < 0.3)
    table = np.column_stack([lfilter([1], [1, -0.7], dose + rng.normal(0, 0.1, 400)), dose])
    model = et.train_forecaster(table, 3, known=1, models=et.ridge(), seed=0)
    table[-2, 1] = np.nan
    with pytest.raises(ValueError, match="row 398.*Write 0"):
        et.forecast(model, 3, table, future=np.zeros(3))


@pytest.mark.parametrize("at", [120, 235, 239])
def test_a_typing_error_is_named_and_resisted(at):
    truth = 37 + 0.5 * np.sin(2 * np.pi * np.arange(264) / 24)
    clean = (truth + np.random.default_rng(0).normal(0, 0.05, 264))[:240]
    typed = np.where(np.arange(240) == at, 10 * clean, clean)
    with pytest.warns(et.EntoolWarning, match=f"row {at}"):
        model = et.train_forecaster(typed, 24, models=et.ridge(), seed=0)
    with pytest.warns(et.EntoolWarning, match=f"history holds 3.* row {at}"):
        continued = et.forecast(model, 24, typed)
    for path in et.forecast(model, 24), continued:
        np.testing.assert_allclose(path, truth[240:], atol=0.15)
    trusting = et.train_forecaster(typed, 24, models=et.ridge(), resist_typos=False, seed=0)
    assert et.backtest(trusting, np.append(typed, truth[240:]), 24).series[at] > 300


def test_a_history_outside_the_training_range_is_followed():
    steady = 130 + lfilter([1], [1, -0.5], np.random.default_rng(0).normal(0, 10, 1500))
    model = et.train_forecaster(steady, 3, models=et.knn(), dim=3, seed=0)
    falling = np.append(steady[:100], np.linspace(steady[100], 20, 30))
    assert et.forecast(model, 1, falling)[0] == pytest.approx(20, abs=15)
    with pytest.warns(et.EntoolWarning, match="history lies around 3"):
        assert et.forecast(model, 3, steady + 200)[2] == pytest.approx(330, abs=15)


def test_fill_gaps_resists_a_typing_error_and_stays_above_zero():
    rng = np.random.default_rng(0)
    table = np.column_stack([37 + rng.normal(0, 0.1, 300), 50.0 * (rng.random(300) < 0.05)])
    table[rng.random(300) < 0.2] = np.nan
    table[140:143, 0] = 370, np.nan, np.nan
    with pytest.warns(et.EntoolWarning, match="370 in row 140"):
        filled = et.fill_gaps(table, seed=0)
    np.testing.assert_allclose(filled[140:143, 0], [370, 37, 37], atol=0.3)
    assert filled[:, 1].min() == 0
