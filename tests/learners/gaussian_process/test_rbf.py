import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

import entool as et
from entool.learners.gaussian_process.covariance import OFFSET
from entool.learners.gaussian_process.marginal_likelihood import Form, Posterior


def rows(count, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, size=(count, 3))
    return X, np.sin(2 * X[:, 0]) + 0.3 * X[:, 1] + 0.05 * rng.normal(size=count)


@pytest.mark.parametrize(
    "form", [Form("gaussian", "one"), Form(), Form("anova", warp=True), Form(widths="full", linear=False)]
)
def test_the_gradient_matches_finite_differences(form, vector_level):
    (X, y), rng = rows(42), np.random.default_rng(1)
    posterior = Posterior(form, X.reshape(2, 21, 3), y.reshape(2, 21, 1), rng.uniform(0.5, 2, (2, 21)))
    at = 0.3 * rng.normal(size=len(posterior.mean))
    differences = [(posterior(at + step)[0] - posterior(at - step)[0]) / 2e-4 for step in 1e-4 * np.eye(len(at))]
    assert_allclose(posterior(at)[1], differences, rtol=1e-3, atol=1e-3)


def test_it_is_the_gaussian_process_with_its_settings(vector_level):
    X, y = rows(50)
    model = et.train(et.rbf("gaussian", "all", linear=False), X, y, seed=0)
    K = np.exp(-cdist(*[X / model.info["length_scales"]] * 2, "sqeuclidean") / 2) + OFFSET
    C, centered = K + model.info["noise"] * np.eye(50), y - y.mean()
    assert_allclose(et.predict(model, X), y.mean() + K @ np.linalg.solve(C, centered), atol=1e-5)
    others = ~np.eye(50, dtype=bool)
    left_out = [K[i, keep] @ np.linalg.solve(C[np.ix_(keep, keep)], centered[keep]) for i, keep in enumerate(others)]
    assert_allclose(et.out_of_train(model), y.mean() + np.array(left_out), atol=1e-5)


@pytest.mark.parametrize("centers", ["all", 60, "forward"])
def test_each_choice_of_centers_finds_the_function_and_the_idle_input(centers):
    model, (X, y) = et.train(et.rbf(centers=centers), *rows(200), seed=0), rows(500, 1)
    assert np.mean((et.predict(model, X) - y) ** 2) < 0.005
    assert model.info["length_scales"][2] > 5 * model.info["length_scales"][0]
    assert (et.stored_rows(et.strip(model)) == 200) == (centers == "all")


def test_an_exact_line_is_no_trouble():
    X = np.random.default_rng(0).normal(size=(300, 8))
    assert_allclose(et.predict(et.train(et.rbf(), X, X.sum(axis=1), seed=0), 2 * X), 2 * X.sum(axis=1), atol=1e-3)


def test_too_many_centers_are_refused_at_once():
    with pytest.raises(ValueError, match="centers=1000"):
        et.train(et.rbf(centers="all"), *rows(200_000))
