"""The weights of an ensemble against general optimizers and closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

from entool.numerics.ensemble_weights import convex_weights, mixture_weights

ROWS = 4000
EACH = np.arange(ROWS)


def best_on_the_simplex(loss, count):
    total = {"type": "eq", "fun": lambda w: w.sum() - 1}
    return minimize(loss, np.full(count, 1 / count), bounds=[(0, 1)] * count, constraints=total, tol=1e-12).x


def test_unrelated_errors_get_weights_inverse_to_their_variances():
    spreads = np.array([1.0, 1.5, 2.0])
    residuals = np.random.default_rng(0).normal(size=(ROWS, 3)) * spreads
    found = convex_weights(residuals[:, :, None], np.ones(ROWS), EACH, 0)
    assert_allclose(found, spreads**-2 / (spreads**-2).sum(), atol=0.03)


@pytest.mark.parametrize("seed", range(4))
def test_convex_weights_reach_the_optimum_of_a_quadratic_program(seed):
    rng = np.random.default_rng(seed)
    residuals = np.einsum("iko,kl->ilo", rng.normal(size=(ROWS, 6, 2)), np.eye(6) + 0.7 * rng.random((6, 6)))
    row_weights = rng.exponential(size=ROWS)

    def loss(w):
        return row_weights @ np.square(w @ residuals).sum(axis=1) / ROWS

    found = convex_weights(residuals, row_weights, EACH, seed)
    assert found.min() >= 0 and found.sum() == pytest.approx(1)
    assert loss(found) < 1.005 * loss(best_on_the_simplex(loss, 6)) < loss(np.full(6, 1 / 6))


def test_row_weights_decide_which_model_counts():
    first_half = EACH < ROWS // 2
    residuals = np.random.default_rng(0).normal(size=(ROWS, 2)) * np.c_[first_half, ~first_half]
    found = convex_weights(residuals[:, :, None], np.where(first_half, 3.0, 1.0), EACH, 0)
    assert_allclose(found, [1 / 4, 3 / 4], atol=0.03)


def test_doubt_is_so_many_rows_of_unrelated_errors_and_counts_groups():
    """Residuals r and 2r give the Gram matrix [[1, 2], [2, 4]], and the doubt adds doubt / groups to its diagonal."""
    residuals = np.random.default_rng(0).normal(size=(ROWS, 1, 1)) * np.array([[1.0], [2.0]])
    assert_allclose(convex_weights(residuals, np.ones(ROWS), EACH, 0, doubt=15), [1, 0])
    optimum = np.linalg.solve(np.array([[1, 2], [2, 4]]) + 15 / 5 * np.eye(2), np.ones(2))
    found = convex_weights(residuals, np.ones(ROWS), EACH % 5, 0, doubt=15)
    assert_allclose(found, optimum / optimum.sum(), atol=1 / 24)


def test_a_model_with_huge_errors_gets_no_weight():
    residuals = np.random.default_rng(0).normal(size=(50, 3, 1)) * np.array([[1e-30], [1e-30], [1e100]])
    without = convex_weights(residuals[:, :2], np.ones(50), np.arange(50), 0)
    assert_allclose(convex_weights(residuals, np.ones(50), np.arange(50), 0), [*without, 0])


@pytest.mark.parametrize("seed", range(3))
def test_mixture_weights_find_the_mixture_that_drew_the_labels(seed):
    rng, shares = np.random.default_rng(seed), np.array([0.6, 0.3, 0.1, 0.0])
    probabilities = rng.dirichlet(np.full(5, 0.3), size=(ROWS, 4))
    labels = (rng.random((ROWS, 1)) > (shares @ probabilities).cumsum(axis=1)).sum(axis=1)
    p, row_weights = probabilities[EACH, :, labels], rng.uniform(0.5, 2, ROWS)
    found = mixture_weights(p, row_weights, EACH, seed)
    optimum = best_on_the_simplex(lambda w: -row_weights @ np.log(p @ w + 1e-12) / ROWS, 4)
    assert_allclose(found, optimum, atol=0.02)
    assert_allclose(found, shares, atol=0.05)


def test_mixture_weights_follow_the_row_weights():
    p = np.eye(2)[EACH % 2]
    assert_allclose(mixture_weights(p, np.where(EACH % 2, 4.0, 1.0), EACH, 0), [0.2, 0.8], atol=0.01)


def test_a_blurred_copy_of_the_best_model_gets_little_weight():
    truth = np.random.default_rng(0).choice([0.03, 0.97], 150)
    p = np.where(np.random.default_rng(1).random(150) < truth, truth, 1 - truth)
    blurred = 0.5 + 0.7 * (p - 0.5)
    assert np.log(blurred).sum() / np.log(p).sum() > 1.4
    assert mixture_weights(np.c_[p, blurred], np.ones(150), np.arange(150), 0)[1] < 0.01  # the likelihood alone: 0.03
