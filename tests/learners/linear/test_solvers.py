"""The interior-point and the logistic solvers against linear programs and general optimizers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linprog, minimize
from scipy.special import huber, logsumexp, softmax
from sklearn.svm import SVC, SVR

from entool.learners.linear.interior_point import interior_point_fit
from entool.learners.linear.logistic_path import large_logistic_fit, logistic_path
from entool.numerics.losses import Absolute, Hinge, Huber

RNG = np.random.default_rng(0)
X = RNG.normal(size=(80, 4))
F = np.c_[np.ones(80), X]
Y = 0.3 + X @ [0.8, -0.5, 0.0, 0.2] + 0.3 * RNG.standard_t(2, 80)
WEIGHTS = RNG.uniform(0.3, 2, 80)


@pytest.mark.parametrize("eps", [0.0, 0.2])
def test_the_absolute_loss_is_a_linear_program(eps):
    slack = -np.eye(80)
    program = linprog(
        np.r_[np.zeros(5), WEIGHTS],
        np.block([[F, slack], [-F, slack]]),
        np.r_[Y + eps, eps - Y],
        bounds=[(None, None)] * 5 + [(0, None)] * 80,
    )
    found, dof = interior_point_fit(F, Y, WEIGHTS, 0.0, Absolute(eps))
    assert_allclose(found, program.x[:5], atol=1e-6)
    assert dof == pytest.approx(5)


@pytest.mark.parametrize("penalty", [0.5, 20.0])
def test_a_penalized_dead_zone_and_hinge_are_linear_support_vector_machines(penalty):
    regression = SVR(kernel="linear", C=1 / penalty, epsilon=0.2, tol=1e-9).fit(X, Y, WEIGHTS)
    found = interior_point_fit(F, Y, WEIGHTS, penalty, Absolute(0.2))[0]
    assert_allclose(found, np.r_[regression.intercept_, regression.coef_[0]], atol=1e-4)
    classifier = SVC(kernel="linear", C=1 / penalty, tol=1e-9).fit(X, Y > 0, WEIGHTS)
    found = interior_point_fit(F, (Y > 0).astype(float), WEIGHTS, penalty, Hinge())[0]
    assert_allclose(found, np.r_[classifier.intercept_, classifier.coef_[0]], atol=1e-4)


@pytest.mark.parametrize(("eps", "threshold"), [(0.0, 0.3), (0.2, 0.3), (0.2, np.inf)])
def test_the_huber_loss_has_the_optimum_of_a_general_optimizer(eps, threshold):
    def loss(b):
        return WEIGHTS @ huber(threshold, np.maximum(np.abs(Y - F @ b) - eps, 0)) + 3 * b[1:] @ b[1:] / 2

    found = interior_point_fit(F, Y, WEIGHTS, 3.0, Huber(eps, threshold))[0]
    assert_allclose(found, minimize(loss, np.zeros(5), tol=1e-10).x, atol=1e-5)


def test_without_a_threshold_it_is_ridge_regression_with_its_degrees_of_freedom():
    gram = F.T @ (WEIGHTS[:, None] * F)
    hessian = gram + np.diag([0, 30, 30, 30, 30])
    found, dof = interior_point_fit(F, Y, WEIGHTS, 30.0, Huber())
    assert_allclose(found, np.linalg.solve(hessian, F.T @ (WEIGHTS * Y)), atol=1e-6)
    assert dof == pytest.approx(np.trace(np.linalg.solve(hessian, gram)), abs=0.01)


@pytest.mark.parametrize("edges", [[0], [-0.5, 0.5, 1.2]])
def test_both_logistic_solvers_have_the_optimum_of_a_general_optimizer(edges):
    indicators = np.eye(len(edges) + 1)[np.digitize(Y, edges)]
    y = indicators[:, 1:] if len(edges) == 1 else indicators

    def logits(B):
        z = F @ B.reshape(5, -1)
        return np.c_[np.zeros(80), z] if len(edges) == 1 else z

    def loss(B):
        z = logits(B)
        return WEIGHTS @ (logsumexp(z, axis=1) - (indicators * z).sum(axis=1)) + np.square(B[y.shape[1] :]).sum()

    truth = softmax(logits(minimize(loss, np.zeros(5 * y.shape[1]), tol=1e-9).x), axis=1)
    newton = next(logistic_path(F, y, WEIGHTS, np.array([2.0]))).coefficients
    for found in (newton, large_logistic_fit(F, y, WEIGHTS, 2.0, np.zeros((5, y.shape[1])))):
        assert_allclose(softmax(logits(found), axis=1), truth, atol=1e-5)
