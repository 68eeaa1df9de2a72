import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import entool as et


def test_selecting_15_of_1500_noise_inputs_is_no_skill():
    rng = np.random.default_rng(0)
    X, y, model = rng.normal(size=(80, 1500)), rng.normal(size=80), et.pipeline(et.select_inputs(15), et.ridge())
    assert et.crossvalidate(model, X, y, seed=0).metrics["q2"] < 0.05
    assert et.generalization_error(et.crosstrain(X, y, [model], seed=0)).metrics["q2"] < 0.05
    with pytest.raises(ValueError, match="held out"):
        et.generalization_error(et.train(model, X, y))


def test_selection_finds_a_curved_input():
    X = np.random.default_rng(0).normal(size=(100, 500))
    assert et.train(et.pipeline(et.select_inputs(2), et.knn()), X, X[:, 7] ** 2 + X[:, 99]).info[
        "columns"
    ].tolist() == [7, 99]


def test_pca_matches_scikit_learn():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40, 6)) @ rng.normal(size=(6, 6)), rng.normal(size=40)
    expected = make_pipeline(StandardScaler(), PCA(3), LinearRegression()).fit(X, y).predict(X + 1)
    assert_allclose(et.predict(et.train(et.pipeline(et.pca(3), et.ridge(0)), X, y), X + 1), expected, atol=1e-9)


def test_snv_removes_each_rows_gain_and_offset():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 10))
    model = et.train(et.pipeline(et.snv(), et.pls(2)), X, X[:, 0] - X[:, 1])
    assert_allclose(et.predict(model, X * rng.uniform(1, 5, (40, 1)) + rng.normal(size=(40, 1))), et.predict(model, X))


@pytest.mark.parametrize("sign", [1, -1])
def test_unskewed_estimates_the_mean_and_not_the_median(sign):
    rng = np.random.default_rng(0)
    x = rng.normal(size=4000)
    model = et.train(et.unskewed(et.ridge()), x, sign * np.exp(0.5 * x + 0.6 * rng.normal(size=4000)))
    assert_allclose(et.predict(model, [-1, 0, 1]), sign * np.exp(np.array([-0.5, 0, 0.5]) + 0.18), rtol=0.06)
    with pytest.warns(et.EntoolWarning, match="far outside"):
        assert abs(et.predict(model, [1e6])[0]) < 1e9
    with pytest.raises(ValueError, match="not linear"):
        et.coefficients(model)
