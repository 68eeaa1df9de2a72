import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Lasso, LogisticRegression
from sklearn.preprocessing import scale

import entool as et


def table(n, d, seed=0):
    rng = np.random.default_rng(seed)
    X = scale(rng.normal(size=(n, d)) + rng.normal(size=(n, 1)))
    return X, X[:, :3].sum(axis=1) + rng.normal(size=n)


def direct(X, y, penalty, weights):
    F = np.column_stack([np.ones(len(X)), X])
    return np.linalg.solve(
        F.T @ (weights[:, None] * F) + penalty * np.diag(np.r_[0, np.ones(X.shape[1])]), F.T @ (weights * y)
    )


@pytest.mark.parametrize("seed", range(8))
def test_ridge_is_a_direct_solve_and_literal_leave_one_out(seed, vector_level):
    rng = np.random.default_rng(seed)
    X, y = table(int(rng.integers(8, 40)), int(rng.integers(3, 50)), seed)
    X = np.column_stack([X, X[:, 0], np.zeros(len(X))]).astype([np.float64, np.float32][seed % 2])
    weights, penalties = rng.uniform(0.5, 2, len(X)), np.geomspace(0.01, 1000, 11)
    weights /= weights.mean()
    strided = np.asfortranarray(np.repeat(X, 2, axis=0))[::2]
    model = et.train(et.ridge(penalties, scaling="none"), strided, y, weights=weights)
    X = X.astype(float)

    def left_out(penalty):
        return np.array(
            [np.r_[1, X[i]] @ direct(X, y, penalty, weights * (np.arange(len(X)) != i)) for i in range(len(X))]
        )

    best = min(penalties, key=lambda penalty: weights @ (left_out(penalty) - y) ** 2)
    assert model.info["penalty"] == pytest.approx(best)
    assert_allclose(et.out_of_train(model), left_out(best), atol=1e-7)
    found = et.coefficients(model)
    assert_allclose(np.r_[found.intercept, found.values], direct(X, y, best, weights), atol=1e-8)


@pytest.mark.parametrize("criterion", ["gcv", "aic", "bic"])
def test_ridge_minimizes_its_criterion(criterion):
    (X, y), penalties = table(60, 20), np.geomspace(0.1, 1000, 30)
    hats = [X @ np.linalg.solve(X.T @ X + penalty * np.eye(20), X.T) + 1 / 60 for penalty in penalties]
    mse, dof = np.array([(np.mean((hat @ y - y) ** 2), np.trace(hat)) for hat in hats]).T
    scores = {
        "gcv": mse / (1 - dof / 60) ** 2,
        "aic": 60 * np.log(mse) + 2 * dof,
        "bic": 60 * np.log(mse) + np.log(60) * dof,
    }
    assert et.train(et.ridge(penalties, criterion), X, y).info["penalty"] == pytest.approx(
        penalties[scores[criterion].argmin()]
    )


@pytest.mark.parametrize("kind", [et.ridge, et.mlp, et.mars, et.polynomial, et.boosted_trees])
def test_gross_outliers_leave_a_huber_fit_nearly_unchanged(kind):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, size=(300, 3))
    truth = X @ [2, -1, 0]
    y = truth + 0.1 * rng.normal(size=300) + 500 * (np.arange(300) % 30 == 0)
    huber, squared = (et.predict(et.train(kind(loss=loss), X, y, seed=0), X) - truth for loss in ("huber", "squared"))
    assert np.sqrt(np.mean(huber**2)) < 0.2 < 5 < np.sqrt(np.mean(squared**2))


def test_lasso_and_pls_match_scikit_learn():
    X, y = table(50, 12)
    assert_allclose(
        et.predict(et.train(et.lasso(0.1, relax=False), X, y), X), Lasso(0.1, tol=1e-12).fit(X, y).predict(X), atol=2e-3
    )
    assert_allclose(et.predict(et.train(et.pls(3), X, y), X), PLSRegression(3).fit(X, y).predict(X).ravel(), atol=1e-8)


@pytest.mark.parametrize("edges", [[0], [-1, 1]])
def test_logistic_and_lda_match_scikit_learn(edges):
    X, y = table(200, 5)
    labels = np.digitize(y, edges)
    ours = et.predict_proba(et.train(et.logistic(2.0), X, labels, task="classification"), X)
    assert_allclose(ours, LogisticRegression(C=0.5, tol=1e-10).fit(X, labels).predict_proba(X), atol=1e-4)
    ours = et.predict_proba(et.train(et.lda(0, calibrate=False), X, labels, task="classification"), X)
    assert_allclose(ours, LinearDiscriminantAnalysis(solver="lsqr").fit(X, labels).predict_proba(X), atol=0.01)
