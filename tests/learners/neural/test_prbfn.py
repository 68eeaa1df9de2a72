import numpy as np
import pytest
from scipy.optimize import approx_fprime

import entool as et
from entool.learners.neural.hybrid_units import ScaledRows, Units, objective


def some_units(rng):
    return Units(rng.uniform(0.5, 2, 3), rng.normal(size=(3, 4)), rng.normal(size=4), np.arange(4) % 2 == 1)


def test_units_follow_their_formulas():
    rng = np.random.default_rng(0)
    units, Z = some_units(rng), rng.normal(size=(5, 3))
    A, outputs = Z * units.gains / 3**0.5, units.outputs(Z)
    np.testing.assert_allclose(outputs[:, 0], np.tanh(A @ units.vectors[:, 0] + units.biases[0]))
    distances = np.square(A - units.vectors[:, 1] / 3**0.5).sum(axis=1)
    np.testing.assert_allclose(outputs[:, 1], np.exp(-np.exp(units.biases[1]) * distances))


def test_gradient_matches_finite_differences():
    rng = np.random.default_rng(1)
    units, rows = (
        some_units(rng),
        ScaledRows(rng.normal(size=(30, 3)), rng.normal(size=(30, 2)), rng.uniform(0.5, 2, 30)),
    )
    numeric = approx_fprime(units.flat(), lambda flat: objective(units.moved_to(flat), rows, 0.2)[0], 1e-7)
    np.testing.assert_allclose(objective(units, rows, 0.2)[1], numeric, atol=1e-4)


@pytest.mark.parametrize(
    ("shape", "sort"),
    [(lambda X: np.tanh(X @ [2, -1]), "projection_units"), (lambda X: np.exp(-2 * (X**2).sum(axis=1)), "radial_units")],
)
def test_takes_the_sort_of_unit_that_the_data_need(shape, sort):
    X = np.random.default_rng(0).uniform(-2, 2, (300, 2))
    model = et.train(et.prbfn(units=1), X, shape(X), seed=0)
    assert model.info[sort] == 1
    assert np.std(et.predict(model, X) - shape(X)) < 0.1 * np.std(shape(X))


def test_fits_a_ramp_and_a_bump_among_idle_inputs():
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (800, 5))
    truth = np.tanh(X[:, 0] + X[:, 1]) + 2 * np.exp(-2 * ((X[:, :2] - 0.5) ** 2).sum(axis=1))
    model = et.train(et.prbfn(), X[:300], truth[:300] + rng.normal(0, 0.1, 300), seed=0)
    assert np.std(et.predict(model, X[300:]) - truth[300:]) < 0.1


def test_does_not_fit_noise():
    X = np.random.default_rng(0).normal(size=(400, 4))
    model = et.train(et.prbfn(), X[:200, 1:], X[:200, 0], seed=0)
    assert np.std(et.predict(model, X[200:, 1:])) < 0.45
