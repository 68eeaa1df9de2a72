import numpy as np
import pytest
import scipy.special
import sklearn.metrics
from numpy.testing import assert_allclose

import entool as et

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
