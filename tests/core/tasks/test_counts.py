"""Counts, against scikit-learn and simulation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from outcomes import SLOPES, counts
from sklearn import metrics
from sklearn.linear_model import PoissonRegressor

import entool as et

(X, Y), (X_NEW, Y_NEW) = counts(400), counts(3000, 1)


@pytest.mark.parametrize("penalty", [0, 30])
def test_ridge_is_poisson_regression_with_exposures(penalty):
    exposure = np.random.default_rng(0).uniform(0.2, 3, 400)
    model = et.train(et.ridge(penalty), X, Y / exposure, weights=exposure, task="count")
    spread = np.sqrt(np.cov(X.T, aweights=exposure, ddof=0).diagonal())
    peer = PoissonRegressor(alpha=penalty * Y.sum() / exposure.sum() / 400, solver="newton-cholesky", tol=1e-12)
    peer.fit(X / spread, Y / exposure, sample_weight=exposure)
    found = et.coefficients(model)
    assert_allclose([*found.rate_ratios, found.intercept], [*np.exp(peer.coef_ / spread), peer.intercept_], rtol=1e-6)
    assert_allclose(et.predict(model, 2 * X), peer.predict(2 * X / spread), rtol=1e-6)


def test_the_intervals_of_rate_ratios_allow_for_the_variance():
    fits = [et.coefficients(et.train(et.ridge(0), *counts(200, seed), task="count")) for seed in range(100)]
    low, high = np.transpose([fit.interval(0) for fit in fits])
    assert 0.88 <= np.mean((low < SLOPES[0]) & (SLOPES[0] < high)) < 1


def test_the_metrics_are_scikit_learns():
    model, weights = et.train(et.knn(), X, Y, task="count"), np.arange(3000) % 3 + 1
    found, pair = et.validate(model, X_NEW, Y_NEW, weights=weights), (Y_NEW, et.predict(model, X_NEW))
    assert found.value == pytest.approx(metrics.mean_poisson_deviance(*pair, sample_weight=weights))
    assert found.metrics["d2"] == pytest.approx(metrics.d2_tweedie_score(*pair, sample_weight=weights, power=1))


@pytest.mark.parametrize("level", [0.8, 0.95])
def test_intervals_are_whole_and_hold_their_level(level):
    model = et.crosstrain(X, Y, [et.ridge(), et.knn()], task="count", seed=0)
    (low, high), means = et.predict_interval(model, X_NEW, level), et.predict(model, X_NEW)
    assert low.min() == 0 and not (np.r_[low, high] % 1).any() and ((low <= means) & (means <= high)).all()
    held = (low <= Y_NEW) & (high >= Y_NEW)
    assert level - 0.02 < held.mean() < 0.99 and held[means > np.quantile(means, 0.8)].mean() > level - 0.08
    low, high = et.predict_interval(et.train(et.ridge(), X, Y / 7, task="count"), X_NEW, level)
    assert low.min() >= 0 and (high % 1).any()


def test_an_outlying_input_does_not_explode_a_tuned_model():
    assert et.predict(et.train(et.ridge(), X, Y, task="count"), [30, 0, 0]) < 30 * Y.max()


def test_it_does_better_than_a_regression():
    as_count, as_number = (
        et.predict(et.crosstrain(X, Y, task=task, seed=0), X_NEW) for task in ("count", "regression")
    )
    assert metrics.mean_poisson_deviance(Y_NEW, as_count) < metrics.mean_poisson_deviance(
        Y_NEW, np.maximum(as_number, 0.05)
    )


@pytest.mark.parametrize(("y", "words"), [(Y - 1, "negative"), (0 * Y, "Every count"), (np.c_[Y, Y], "exposure")])
def test_a_wrong_y_says_what_to_change(y, words):
    with pytest.raises(ValueError, match=words):
        et.crosstrain(X, y, task="count")


def test_a_code_warns_and_a_long_tail_does_not():
    assert et.predict(et.train(et.baseline(), X, np.r_[347, Y[1:]], task="count"), X[0]) > Y.mean() + 0.8
    with pytest.warns(et.EntoolWarning, match="9999"):
        et.train(et.baseline(), X, np.r_[9999, Y[1:]], task="count")
