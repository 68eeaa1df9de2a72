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


def mean_of_all_tied(X, y, weights, point, k, p):
    distances = np.linalg.norm(X - point, p, axis=1)
    near = distances <= np.sort(distances)[k - 1] + 1e-9
    return np.average(y[near], weights=weights[near])


@pytest.mark.parametrize(("norm", "p"), [("euclidean", 2), ("manhattan", 1), ("maximum", np.inf)])
@pytest.mark.parametrize(("levels", "k"), [(2, 1), (2, 30), (3, 4), (6, 1), (6, 9)])
def test_every_tied_row_counts(norm, p, levels, k):
    rng = np.random.default_rng(levels)
    grid, new = rng.integers(levels, size=(150, 4)).astype(float), rng.integers(2 * levels, size=(40, 4)) / 2
    weights = rng.uniform(0.5, 2, 150)
    model = et.train(et.knn(k, norm, weighting="uniform", metric="none"), grid, Y, weights=weights)
    assert_allclose(et.predict(model, new), [mean_of_all_tied(grid, Y, weights, point, k, p) for point in new])


def test_a_held_out_row_meets_every_tied_row_but_its_own_group():
    grid, groups = np.random.default_rng(0).integers(3, size=(150, 2)).astype(float), np.arange(150) // 5
    model = et.train(et.knn(20, weighting="uniform", metric="none"), grid, Y, groups=groups)
    others = groups[:, None] != groups
    expected = [mean_of_all_tied(grid[o], Y[o], np.ones(o.sum()), x, 20, 2) for x, o in zip(grid, others, strict=True)]
    assert_allclose(et.out_of_train(model), expected)


@pytest.mark.parametrize("linear", [False, True])
def test_the_order_of_tied_rows_changes_nothing(linear):
    grid, model = X.round(), et.knn(linear=linear, metric="standard")
    sorted_by_y, as_given = (et.train(model, grid[rows], Y[rows], seed=0) for rows in (np.argsort(Y), slice(None)))
    assert_allclose(et.predict(sorted_by_y, X_NEW.round()), et.predict(as_given, X_NEW.round()), atol=1e-8)
