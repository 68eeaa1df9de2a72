import numpy as np
import pytest
import scipy.special
import sklearn.metrics
from numpy.testing import assert_allclose

import entool as et
from entool.numerics.losses import Absolute, Hinge, Huber, LogLoss, Squared

Y, Z = 3 * np.random.default_rng(0).normal(size=(2, 50))


def test_losses_match_other_libraries():
    assert_allclose(et.huber_loss(Y, Z, 1.5), scipy.special.huber(1.5, Y - Z))
    assert et.hinge_loss(Y > 0, Z).mean() == pytest.approx(sklearn.metrics.hinge_loss(Y > 0, Z))
    assert et.logistic_loss(np.sign(Y), Z).mean() == pytest.approx(
        sklearn.metrics.log_loss(Y > 0, scipy.special.expit(Z))
    )


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: et.squared_loss(Y, Z[:, None]), "shape"),
        (lambda: et.absolute_loss(Y, Z * np.nan), "finite"),
        (lambda: et.hinge_loss(Y, Z), "labels"),
        (lambda: et.epsilon_insensitive_loss(Y, Z, -1), "eps"),
    ],
)
def test_bad_arguments_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


WEIGHTS = np.random.default_rng(1).uniform(0.2, 2, 50)
VALUES, TWO, THREE = Y[:, None] ** 3, (Y > 1)[:, None] * 1.0, np.eye(3)[np.digitize(Y, [-1, 2])]
CASES = [
    *((loss(eps), VALUES) for loss in (Squared, Absolute) for eps in (0.0, 2.0)),
    (Huber(0.0, 1.5), VALUES),
    (Huber(2.0, 1.5), VALUES),
    (Hinge(), TWO),
    (LogLoss(), TWO),
    (LogLoss(), THREE),
]


@pytest.mark.parametrize(("loss", "y"), CASES)
def test_a_gradient_is_the_slope_of_the_value(loss, y):
    z = np.random.default_rng(2).normal(size=y.shape)
    for at, step in enumerate(1e-6 * np.eye(y.shape[1])):
        slope = (loss.value(y, z + step) - loss.value(y, z - step)).sum(axis=1) / 2e-6
        assert_allclose(loss.gradient(y, z)[:, at], slope, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize(("loss", "y"), CASES)
def test_no_constant_beats_the_best(loss, y):
    best = loss.best_constant(y, WEIGHTS)
    scaled = loss.scaled_to(y - Absolute().best_constant(y, WEIGHTS), WEIGHTS)

    def total(z):
        return WEIGHTS @ scaled.value(y, np.broadcast_to(z, y.shape)).sum(axis=1)

    others = best + np.random.default_rng(3).normal(size=(300, y.shape[1])) * np.geomspace(1e-3, 30, 300)[:, None]
    assert total(best) <= min(map(total, others)) * (1 + 1e-12)


def test_the_log_loss_keeps_its_digits_far_out():
    assert_allclose(LogLoss().value(np.ones((2, 1)), np.array([[40.0], [-1e4]]))[:, 0], [np.exp(-40), 1e4])
