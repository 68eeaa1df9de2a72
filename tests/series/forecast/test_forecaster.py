import pickle

import numpy as np
import pytest

import entool as et
from entool.series.timeline import Timeline


def autoregression(length, slopes=(1.5, -0.8), seed=0):
    values = np.random.default_rng(seed).normal(size=length + 100)
    for at in range(len(slopes), len(values)):
        values[at] += np.dot(slopes, values[at - len(slopes) : at][::-1])
    return values[100:]


def rmse(errors):
    return np.sqrt(np.mean(np.square(errors)))


@pytest.fixture(scope="module")
def series():
    return autoregression(900)


@pytest.fixture(scope="module")
def model(series):
    return et.train_forecaster(series[:500], 6, seed=0)


def test_forecast_is_near_the_true_conditional_mean(model, series):
    result = et.backtest(model, series, 6)
    path = [series[result.origins - 2], series[result.origins - 1]]
    for _ in range(6):
        path.append(1.5 * path[-1] - 0.8 * path[-2])
    assert rmse(result.errors) < 1.06 * rmse(np.array(path[2:]).T - result.truth)


def test_default_population_is_mixed(model):
    names = " | ".join(entry["name"] for entry in model.info["leaderboard"])
    for word in ("persistence", "ridge", "knn", "rbf", "mlp", "iterated", "direct", "minus last value"):
        assert word in names
    assert "persistence" in str(model)
    assert "cross-validated in blocks of time" in str(model)
    assert "500 rows" in str(model)


def test_history_defaults_to_the_training_series(model, series):
    assert np.array_equal(et.forecast(model, 9), et.forecast(model, 9, series[:500]))
    assert np.array_equal(et.forecast(model, 9), et.forecast(model, 9, list(series[500 - model.info["span"] : 500])))
    np.testing.assert_allclose(et.forecast(model, 40)[:3], et.forecast(model, 3), rtol=1e-12)


def test_members_iterate_separately_and_decompose(model, series):
    paths = np.array([et.forecast(member, 30, series) for member in model.members])
    np.testing.assert_allclose(model.weights @ paths, et.forecast(model, 30, series), atol=1e-12)
    X, y = et.forecast_windows(model, series)
    np.testing.assert_allclose(et.predict(model, X), et.backtest(model, series, 6).forecasts, atol=1e-9)
    assert et.predict_members(model, X).shape == (len(X), len(model.members), 6)
    E, E_bar, A_bar = et.ens_decompose(model, X, y)
    assert pytest.approx(E_bar - A_bar) == E
    assert A_bar > 0


def test_saves_loads_and_pickles(model, tmp_path):
    et.save(model, tmp_path / "forecaster.zip")
    for copy in et.load(tmp_path / "forecaster.zip"), pickle.loads(pickle.dumps(model)):
        assert np.array_equal(et.forecast_interval(copy, 50), et.forecast_interval(model, 50))
        assert str(copy) == str(model)


def test_stored_rows(series):
    linear, local = (et.train_forecaster(series[:200], 3, models=kind, dim=4) for kind in (et.ridge(), et.knn()))
    assert et.stored_rows(et.strip(linear)) == linear.info["span"]
    assert et.stored_rows(et.strip(local)) == 200
    assert np.array_equal(et.forecast(et.strip(linear), 4, series), et.forecast(linear, 4, series))


def test_partitions_are_ordered_with_a_gap(series):
    info = et.train_forecaster(series[:300], 5, models=et.ridge(), dim=4, delay=2).info
    assert info["gap"] == 7 + 5
    for test, training in zip(info["test"].T, info["training"].T, strict=True):
        assert (np.diff(np.flatnonzero(test)) == 1).all()
        assert np.abs(np.flatnonzero(test)[:, None] - np.flatnonzero(training)).min() > 12


def test_held_out_outputs_estimate_the_error(model, series):
    held_out = et.out_of_train(model)
    assert held_out.shape == (500, 6)
    assert et.generalization_error(model).value == pytest.approx(
        rmse(et.backtest(model, series, 6).errors) ** 2, rel=0.35
    )


def test_seed_gives_the_same_model_for_any_n_jobs(series):
    one, two = (et.train_forecaster(series[:120], 3, seed=5, n_jobs=n_jobs) for n_jobs in (1, 2))
    assert np.array_equal(et.forecast_interval(one, 20), et.forecast_interval(two, 20))


def test_units_do_not_matter(series):
    plain, scaled = (et.train_forecaster(x, 4, models=et.ridge(), seed=0) for x in (series, 1e-6 * series + 3))
    np.testing.assert_allclose((et.forecast(scaled, 8) - 3) * 1e6, et.forecast(plain, 8), atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_random_walk_is_within_a_tenth_of_naive(seed):
    walk = np.random.default_rng(seed).normal(size=1500).cumsum()
    result = et.backtest(et.train_forecaster(walk[:500], 10, seed=0), walk, 10)
    assert rmse(result.errors) < 1.1 * rmse(result.naive_errors)


@pytest.mark.parametrize("slope", [0.01, 0.5])
def test_trend_and_season_are_continued(slope):
    time = np.arange(360)
    truth = slope * time + 3 * np.sin(2 * np.pi * time / 12)
    noisy = truth[:300] + np.random.default_rng(0).normal(0, 0.1, 300)
    assert np.abs(et.forecast(et.train_forecaster(noisy, 12, seed=0), 60) - truth[300:]).max() < 0.5


def test_chaos_is_forecast_far_better_than_by_a_linear_model():
    x = [0.1, 0.2]
    for _ in range(700):
        x.append(1 - 1.4 * x[-1] ** 2 + 0.3 * x[-2])
    henon = np.array(x[100:])
    assert rmse(et.backtest(et.train_forecaster(henon[:500], 3, seed=0), henon, 3).errors) < 0.05 * henon.std()


def test_thousands_of_steps_stay_near_the_data(model, series):
    explosive = et.register_kind("explosive", fit=lambda *_: ({}, {}), evaluate=lambda state, X: 1 + 5 * X.sum(axis=1))
    for forecaster in model, et.train_forecaster(series[:200], 2, models=explosive(), dim=3):
        path = et.forecast(forecaster, 3000)
        assert np.abs(path).max() < 1.6 * np.abs(series).max()
        assert np.isfinite(et.forecast_interval(forecaster, 300)).all()


def test_constant_series():
    model = et.train_forecaster(np.full(80, 0.3), 5, seed=0)
    for values in et.forecast(model, 30), *et.forecast_interval(model, 30):
        assert (values == 0.3).all()


@pytest.mark.parametrize("length, horizon", [(14, 1), (25, 10), (40, 3)])
def test_short_series(length, horizon):
    model = et.train_forecaster(np.arange(float(length)), horizon, seed=0)
    np.testing.assert_allclose(et.forecast(model, horizon), length + np.arange(horizon), atol=1e-3)
    assert np.isfinite(et.forecast_interval(model, 40)).all()


def test_windows_avoid_borders_and_nan():
    rng = np.random.default_rng(0)
    recordings = [np.where(rng.random((n, 2)) < 0.04, np.nan, at) for at, n in enumerate((60, 1, 35, 80))]
    timeline = Timeline(recordings)
    values = timeline.values
    clean = [t for t in range(4, len(values) - 2) if (values[t - 4 : t + 3] == values[t, 0]).all()]
    assert timeline.origins(4, 3).tolist() == clean


def test_no_member_trains_across_a_border_or_a_nan():
    largest = []

    def fit(params, data, context):
        largest.append(np.abs(np.diff(np.hstack([data.X, data.y]))).max())
        return {"outputs": data.y.shape[1]}, {}

    spy = et.register_kind("spy", fit=fit, evaluate=lambda state, X: np.zeros((len(X), state["outputs"])), outputs=True)
    first = np.concatenate([np.arange(50.0), [np.nan], 500 + np.arange(50.0)])
    et.train_forecaster([first, np.arange(60.0) - 1000], 3, models=spy(), dim=4)
    assert 0 < max(largest) < 0.01  # a step of 1 in units of the spread; the jumps are hundreds of times that


def test_recordings_at_different_levels():
    wave = np.sin(np.arange(160) / 2)
    noise = np.random.default_rng(0).normal(0, 0.05, (3, 150))
    model = et.train_forecaster(list(wave[:150] + noise + [[0], [1000], [-40]]), 5, seed=0)
    np.testing.assert_allclose(et.forecast(model, 10), wave[150:] - 40, atol=0.15)
    np.testing.assert_allclose(et.forecast(model, 10, wave[:150] + 7000), wave[150:] + 7000, atol=0.15)


def test_a_leading_channel_is_used():
    lead = np.random.default_rng(0).normal(size=404)
    table = np.column_stack([lead[4:], 100 * lead[:-4]])
    model = et.train_forecaster(table, 3, target=1, models=et.ridge(), seed=0)
    assert et.forecast(model, 10).shape == (10, 1)
    np.testing.assert_allclose(et.forecast(model, 3)[:, 0], 100 * lead[-4:-1], atol=1)


def test_targets_come_in_the_order_asked_for():
    time = np.arange(150)
    table = np.column_stack([np.sin(time / 2), 50 + np.cos(time / 3), time * 1.0])
    model = et.train_forecaster(table[:140], 4, target=[2, 0], seed=0)
    np.testing.assert_allclose(et.forecast(model, 10), table[140:, [2, 0]], atol=0.02)


def test_a_meal_moves_the_forecast_by_its_true_response():
    pd = pytest.importorskip("pandas")
    rng = np.random.default_rng(0)
    meals = (rng.random(700) < 0.04) * rng.uniform(20, 80, 700)
    age = np.arange(60)
    response = 0.5 * age * np.exp(-age / 4)
    glucose = 100 + np.convolve(meals, response)[:700] + autoregression(700, (0.8,))
    table = pd.DataFrame({"meal": meals, "glucose": glucose})
    model = et.train_forecaster(table, 12, known="meal", seed=0)
    meal = np.where(np.arange(24) == 3, 60.0, 0)
    fed = et.forecast(model, 24, table[["glucose", "meal"]], future=pd.DataFrame({"note": "x", "meal": meal}))
    effect = (fed - et.forecast(model, 24, future=np.zeros(24)))[:, 0]
    assert (effect[:3] == 0).all()
    np.testing.assert_allclose(effect[3:], 60 * response[:21], atol=0.08 * 60 * response.max())


def test_a_failing_model_is_dropped_with_a_warning(series):
    broken = et.register_kind("broken", fit=lambda *_: 1 / 0, evaluate=lambda state, X: X)
    with pytest.warns(et.EntoolWarning, match="broken.*ZeroDivisionError"):
        model = et.train_forecaster(series[:100], 2, models=[broken(), et.ridge()])
    assert {member.params["model"].kind for member in model.members} == {"ridge"}
    with pytest.raises(ValueError, match="Every member failed"):
        et.train_forecaster(series[:100], 2, models=broken())
