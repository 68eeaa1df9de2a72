import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.neighbors import KNeighborsRegressor

import entool as et

X, X_NEW = np.random.default_rng(0).normal(size=(2, 150, 4))
Y = np.sin(X[:, 0]) + 0.3 * np.random.default_rng(1).normal(size=150)


@pytest.mark.parametrize(("norm", "p"), [("euclidean", 2), ("manhattan", 1), ("maximum", np.inf)])
def test_k_and_the_outputs_match_scikit_learn(norm, p, vector_level):
    model = et.train(et.knn(range(1, 20), norm, weighting="uniform", metric="none"), X, Y)
    peers = [KNeighborsRegressor(k, p=p).fit(X, Y) for k in range(1, 20)]
    best = min(peers, key=lambda peer: np.mean((peer.predict(None) - Y) ** 2))
    assert model.info["k"] == best.n_neighbors
    assert_allclose(et.predict(model, X_NEW), best.predict(X_NEW))
    assert_allclose(et.out_of_train(model), best.predict(None))


def test_local_planes_continue_a_plane():
    assert_allclose(
        et.predict(et.train(et.knn(linear=True), X, X @ [1, 2, 3, 4]), X_NEW), X_NEW @ [1, 2, 3, 4], atol=1e-3
    )


def test_the_learned_metric_finds_the_one_input():
    assert et.train(et.knn(), X, Y, seed=0).info["input_weights"][0] > 0.6


def test_rows_entered_twice_do_not_vouch_for_each_other():
    noise = np.tile(np.random.default_rng(2).normal(size=150), 2)
    assert et.generalization_error(et.train(et.knn(), np.tile(X, (2, 1)), noise, seed=0)).value > 0.8 * noise.var()
