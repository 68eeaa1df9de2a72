import numpy as np
import pytest
from numpy.testing import assert_allclose

import entool as et


def test_mars_fits_a_sine_from_100_points():
    x, grid = np.random.default_rng(0).uniform(0, 2 * np.pi, 100), np.linspace(0.2, 6, 200)
    assert np.abs(et.predict(et.train(et.mars(), x, np.sin(x)), grid) - np.sin(grid)).max() < 0.06


def test_mars_needs_its_second_degree_for_a_product():
    X, X_new = np.random.default_rng(0).uniform(0, 1, size=(2, 200, 4))
    errors = [
        np.var(et.predict(et.train(et.mars(d), X, X[:, 0] * X[:, 1]), X_new) - X_new[:, 0] * X_new[:, 1])
        for d in (1, 2)
    ]
    assert errors[1] < 0.02 * errors[0]


def test_polynomial_finds_three_terms_among_300_inputs():
    X, X_new = np.random.default_rng(0).uniform(-1, 1, size=(2, 250, 300))

    def truth(X):
        return 2 * X[:, 5] + 3 * X[:, 5] * X[:, 200] - X[:, 17] ** 2

    model = et.train(et.polynomial(), X, truth(X))
    assert set(model.info["columns"]) == {5, 17, 200}
    assert_allclose(et.predict(model, 0.9 * X_new), truth(0.9 * X_new), atol=1e-3)


@pytest.mark.parametrize("seed", [46, 83, 148])
def test_hinges_that_cancel_on_the_training_rows_do_not_explode_between_them(seed):
    """The true function stays below 4. Plain least squares on these terms predicts 11 to 21."""
    rng = np.random.default_rng(seed)
    X = rng.exponential(size=(1300, 5)) * (rng.random((1300, 5)) < 0.6)
    y = np.log1p(X[:, 0] + X[:, 1] * X[:, 2]) + 0.3 * rng.standard_t(3, 1300)
    assert np.abs(et.predict(et.train(et.mars(), X[:300], y[:300]), X[300:])).max() < 7
