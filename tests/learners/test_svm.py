import numpy as np
import pytest
from scipy.stats import median_abs_deviation
from sklearn.datasets import make_moons
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

import entool as et
from entool.learners import svm


def wave(rows, seed, noise=0.1):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (rows, 2))
    return X, np.sin(2 * X[:, 0]) + X[:, 1] / 2 + noise * rng.normal(size=rows)


@pytest.mark.parametrize("gram_rows", [0, 4000])
@pytest.mark.parametrize(("kernel", "gamma"), [("gaussian", 0.7), ("linear", None)])
def test_regression_predicts_what_the_library_predicts(kernel, gamma, gram_rows, monkeypatch):
    monkeypatch.setattr(svm, "GRAM_ROWS", gram_rows)
    (X, y), new = wave(101, 0), wave(30, 1)[0]
    model = et.train(et.svm(2.0, kernel, gamma), X, y, eps=0.15)
    scaler, spread = StandardScaler().fit(X), median_abs_deviation(y, scale="normal")
    theirs = SVR(C=2.0, kernel=svm.KERNELS[kernel], gamma=gamma or 1.0, epsilon=0.15 / spread)
    theirs.fit(scaler.transform(X), y / spread)
    np.testing.assert_allclose(et.predict(model, new), spread * theirs.predict(scaler.transform(new)), atol=5e-3)
    assert abs(et.stored_rows(et.strip(model)) - len(theirs.support_)) <= 2


def test_weighted_classes_score_as_in_the_library():
    X, y = make_moons(120, noise=0.25, random_state=0)
    weights = np.random.default_rng(0).uniform(0.2, 3, 120)
    model = et.train(et.svm(3.0, gamma=0.5), X, y, weights=weights, seed=0)
    Z = StandardScaler().fit(X, sample_weight=weights).transform(X)
    theirs = SVC(C=3.0, gamma=0.5).fit(Z, y, weights / weights.mean()).decision_function(Z)
    np.testing.assert_allclose(2 * svm.evaluate(model.state, X)[:, 0] - 1, theirs, atol=5e-3)
    assert (np.diff(et.predict_proba(model, X)[np.argsort(svm.evaluate(model.state, X)[:, 0]), 1]) >= 0).all()


def test_chooses_a_narrower_kernel_for_a_quicker_wave():
    x = np.linspace(-1, 1, 120)
    noise = np.random.default_rng(0).normal(0, 0.1, 120)
    slow, quick = (et.train(et.svm(), x, np.sin(rate * x) + noise, seed=0) for rate in (1, 12))
    assert quick.info["gamma"] > slow.info["gamma"]
    assert np.std(et.predict(quick, x) - np.sin(12 * x)) < 0.08


def test_three_classes_and_one_with_a_single_row():
    rng = np.random.default_rng(0)
    labels = np.r_[np.arange(90) % 3, 3]
    X = 5 * np.eye(4)[labels] + rng.normal(size=(91, 4))
    probabilities = et.predict_proba(et.train(et.svm(), X, np.array(list("abcd"))[labels], seed=0), 5 * np.eye(4))
    assert probabilities.shape == (4, 4)
    assert (np.diag(probabilities)[:3] > 0.8).all()


def test_a_tube_that_holds_every_row_leaves_a_constant():
    X, y = wave(40, 0)
    model = et.train(et.svm(), X, y, eps=100, seed=0)
    assert model.info["support_vectors"] == 0
    assert np.ptp(et.predict(model, X)) == 0


def test_leaves_the_global_generator_alone():
    before = np.random.get_state()[1:3]  # noqa: NPY002
    et.train(et.svm(1.0, gamma=1.0), *wave(20, 0))
    np.testing.assert_equal(np.random.get_state()[1:3], before)  # noqa: NPY002


def test_warns_when_the_solver_gives_up():
    with pytest.warns(et.EntoolWarning, match="smaller C"):
        et.train(et.svm(1e8, "linear"), *wave(60, 0))


def test_refusals():
    with pytest.raises(ValueError, match="too long on 30,001 rows"):
        et.train(et.svm(), *wave(30_001, 0))
    with pytest.raises(ValueError, match="no gamma"):
        et.svm(kernel="linear", gamma=1.0)
    with pytest.raises(ValueError, match="C must be"):
        et.svm(0)
