import numpy as np
import pytest
from numpy.testing import assert_allclose

import entool as et
import entool.matlab as ml

RNG = np.random.default_rng(0)
X, X_NEW = RNG.normal(size=(300, 3)), 2 * RNG.normal(size=(500, 3))
COUNTS = RNG.poisson(np.exp(X[:, 0])) + 0.0
PAIR = [et.ridge(), et.extra_trees(8)]


def test_every_member_stops_at_zero_so_the_decomposition_holds():
    model = et.crosstrain(X, COUNTS, PAIR, select="classic", seed=0)
    assert min(et.predict_members(model, X_NEW).min(), et.out_of_train(model).min()) >= 0
    assert pytest.approx(np.mean((et.predict(model, X_NEW) - 1) ** 2)) == et.ens_decompose(model, X_NEW, np.ones(500)).E
    line = et.crosstraining([et.ridge()])
    for around in (line, et.pipeline([et.pca(3)], line), et.ensemble([line, line])):
        trained = et.train(around, X, COUNTS, seed=0)
        assert et.predict(trained, X_NEW).min() == et.predict_interval(trained, X_NEW)[0].min() == 0
        assert et.coefficients(trained)[0] > 1
    assert et.predict(et.recalibrate(trained, X + 0.1, COUNTS**2), X_NEW).min() == 0
    fewer = np.maximum(COUNTS - 2, 0)
    assert et.predict(et.recalibrate(trained, X + 0.1, fewer, slope=False), X + 0.1).mean() == pytest.approx(
        fewer.mean()
    )


def test_others_do_not():
    models = [
        et.crosstrain(X, COUNTS, [et.ridge()], nonnegative=False, seed=0),
        et.train(et.ridge(), X, COUNTS),
        ml.train(ml.crosstrainensemble2([et.ridge()]), X, COUNTS),
    ]
    assert all(et.predict(model, X_NEW).min() < 0 for model in models)
    both = et.crosstrain(X, np.c_[COUNTS, COUNTS + 50], [et.ridge()], seed=0)
    lowest = et.predict(both, [-4, 0, 0]), et.predict(et.train(et.ridge(), X, COUNTS), [-4, 0, 0])
    assert_allclose(lowest[0][0], [0, 50 + lowest[1][0]], atol=0.3)
    with pytest.raises(ValueError, match="goes down to -1"):
        et.crosstrain(X, COUNTS - 1, nonnegative=True)


@pytest.mark.parametrize("side", [1, -1])
def test_skewed_errors_miss_as_often_on_either_side(side):
    inputs = RNG.normal(size=(6000, 2))
    y = inputs[:, 0] + side * RNG.exponential(size=6000)
    low, high = et.predict_interval(et.train(et.ridge(), inputs[:1000], y[:1000]), inputs[1000:])
    assert_allclose([np.mean(y[1000:] < low), np.mean(y[1000:] > high)], 0.05, atol=0.02)


@pytest.mark.parametrize("width", [4, 400])
def test_novelty_is_uniform_on_like_rows_and_sees_a_broken_relation(width):
    loadings = RNG.normal(size=(2, width))
    inputs = RNG.normal(size=(900, 2)) @ loadings + 0.01 * RNG.normal(size=(900, width))
    model = et.train(et.ridge(), inputs[:200], RNG.normal(size=200))
    assert_allclose(np.quantile(et.novelty(model, inputs[200:]), [0.25, 0.5, 0.9]), [0.25, 0.5, 0.9], atol=0.12)
    inputs[:, :2] += [0.2, -0.2]
    assert np.mean(et.novelty(model, inputs[200:]) > 0.95) > 0.9


def test_one_wild_cell_does_not_blind_novelty():
    spoiled = X.copy()
    spoiled[0, 1] = 1e6
    with pytest.warns(et.EntoolWarning):
        model = et.train(et.ridge(), spoiled, COUNTS)
    assert et.novelty(model, [0, 7, 0]) > 0.98 and et.novelty(model, [0, 0, 0]) < 0.5
