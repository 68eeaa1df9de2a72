import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit, softmax
from sklearn.linear_model import LogisticRegression

import entool as et


def site(count, seed, intercept=-1.0, slope=1.5):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(count, 3))
    return X, rng.random(count) < expit(intercept + slope * X[:, 0])


(X, Y), (X_SITE, Y_SITE), (X_LATER, Y_LATER) = site(300, 0), site(1500, 1, 0.5, 0.8), site(20_000, 2, 0.5, 0.8)
PAIR = [et.lda(), et.extra_trees(16)]


def test_one_model_gets_the_logistic_regression_on_its_log_odds():
    model = et.train(et.logistic(), X, Y, seed=0)
    odds, local = logit(et.predict_proba(model, X_SITE)[:, 1:]), et.recalibrate(model, X_SITE, Y_SITE)
    risks = et.predict_proba(local, X_SITE)
    assert_allclose(risks, LogisticRegression(C=1e9, tol=1e-9).fit(odds, Y_SITE).predict_proba(odds), atol=2e-4)
    terms = et.coefficients(local)
    assert_allclose(expit(X_SITE @ terms.values + terms.intercept), risks[:, 1])
    shifted = et.predict_proba(et.recalibrate(model, X_SITE, Y_SITE, slope=False), X_SITE)[:, 1]
    assert np.ptp(logit(shifted) - odds[:, 0]) < 1e-9 and shifted.mean() == pytest.approx(Y_SITE.mean(), abs=1e-4)


@pytest.mark.parametrize("keep_rows", [True, False])
def test_an_ensemble_stays_the_mean_of_its_members_and_is_saved(keep_rows, tmp_path):
    model = et.with_threshold(et.crosstrain(X, Y, PAIR, keep_rows=keep_rows, seed=0), 0.4)
    et.save(et.recalibrate(model, X_SITE, Y_SITE), tmp_path / "local")
    local = et.load(tmp_path / "local")
    before, after = (et.validate(one, X_LATER, Y_LATER).metrics for one in (model, local))
    assert before["calibration_intercept"] > 1 and abs(after["calibration_intercept"]) < 0.15
    assert after["calibration_slope"] == pytest.approx(1, abs=0.15)
    E, E_bar, A_bar = et.ens_decompose(local, X_LATER, Y_LATER)
    assert_allclose([E, E_bar - A_bar], 2 * after["brier"])
    estimate = et.generalization_error(local)
    assert estimate.value == pytest.approx(after["log_loss"], abs=0.02) and "1,500 rows" in str(estimate)
    assert "threshold 0.4" in str(local) and et.stored_rows(local) == (1800 if keep_rows else 0)


def test_many_classes():
    rng = np.random.default_rng(0)

    def drawn(inputs, offsets):
        return (rng.random((len(inputs), 1)) > softmax(inputs + offsets, axis=1).cumsum(axis=1)).sum(axis=1).astype(str)

    local = et.recalibrate(et.train(et.logistic(), X, drawn(X, 0), seed=0), X_SITE, drawn(X_SITE, [2, 0, -1]))
    assert np.abs(et.predict_proba(local, X_LATER) - softmax(X_LATER + np.array([2, 0, -1]), axis=1)).mean() < 0.03


def test_values_get_a_line_and_the_intervals_of_the_site():
    rng = np.random.default_rng(0)
    model = et.crosstrain(X, X[:, 0] + 0.1 * rng.normal(size=300), [et.ridge(), et.knn()], seed=0)
    y, later = (5 + 2 * inputs[:, 0] + rng.normal(size=len(inputs)) for inputs in (X_SITE, X_LATER[:3000]))
    local, z = et.recalibrate(model, X_SITE, y), et.predict(model, X_SITE)
    assert_allclose(et.predict(local, X_SITE), np.polyval(np.polyfit(z, y, 1), z))
    assert_allclose(et.predict(et.recalibrate(model, X_SITE, 1e-6 * y), X_SITE), 1e-6 * et.predict(local, X_SITE))
    low, high = et.predict_interval(local, X_LATER[:3000])
    assert np.mean((low <= later) & (later <= high)) == pytest.approx(0.9, abs=0.025)


def test_what_cannot_recalibrate_says_so():
    model = et.train(et.lda(), X, Y, seed=0)
    with pytest.raises(ValueError, match="every class"):
        et.recalibrate(model, X_SITE[Y_SITE], Y_SITE[Y_SITE])
    for rows, y, said in (X_SITE[:12], Y_SITE[:12], "slope=False"), (X_SITE, ~Y_SITE, "coding"), (X, Y, "trained on"):
        with pytest.warns(et.EntoolWarning, match=said):
            et.recalibrate(model, rows, y)
    with pytest.warns(et.EntoolWarning, match="recalibrated on"):
        et.validate(et.recalibrate(model, X_SITE, Y_SITE), X_SITE, Y_SITE)
