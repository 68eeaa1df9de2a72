import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_friedman1
from sklearn.tree import DecisionTreeRegressor

import entool as et
from entool.learners.trees.arrays import summed
from entool.learners.trees.boosted_trees import plain_trees
from entool_ext import random_splits

X, Y = make_friedman1(300, noise=1.0, random_state=0)
X_NEW, Y_NEW = make_friedman1(1000, random_state=1)


def test_a_tree_predicts_what_scikit_learns_does():
    ours = et.train(et.tree(3, 5, shrinkage=0), X, Y, seed=0)
    assert_allclose(
        et.predict(ours, X_NEW),
        DecisionTreeRegressor(max_depth=3, min_samples_leaf=5).fit(X, Y).predict(X_NEW),
        atol=1e-5,
    )


@pytest.mark.parametrize("classes", [1, 3])
def test_plain_trees_predict_what_lightgbm_does(classes):
    import lightgbm

    rounded, queries = X.round(1).astype("f4"), X_NEW.round(2).astype("f4")
    settings = {"objective": "regression" if classes == 1 else "multiclass", "num_class": classes, "num_threads": 1}
    booster = lightgbm.train(
        {**settings, "verbosity": -1, "use_missing": False}, lightgbm.Dataset(rounded, np.digitize(Y, [12, 16])), 20
    )
    ours = np.hstack([summed(trees, queries) for trees in plain_trees(booster)])
    assert_allclose(ours, booster.predict(queries, raw_score=True).reshape(ours.shape), atol=1e-12)


def test_oblivious_trees_match_brute_force(vector_level):
    rng = np.random.default_rng(0)
    columns, thresholds = rng.integers(10, size=(7, 3), dtype=np.int32), rng.random((7, 3), dtype="f4")
    values, inputs = rng.random((7, 2, 8), dtype="f4"), np.ascontiguousarray(X.T, "f4")
    leaves = [[4, 2, 1] @ (inputs[own] > cuts[:, None]) for own, cuts in zip(columns, thresholds, strict=True)]
    expected = sum(own[:, leaf].astype(float) for own, leaf in zip(values, leaves, strict=True))
    assert_allclose(random_splits.oblivious_sum(columns, thresholds, values, inputs), expected)


@pytest.mark.parametrize(("kind", "bound"), [(et.extra_trees, 5), (et.boosted_extra_trees, 2)])
def test_random_splits_are_accurate_on_every_instruction_set(kind, bound, vector_level):
    assert np.mean((et.predict(et.train(kind(), X, Y, seed=0), X_NEW) - Y_NEW) ** 2) < bound


def test_many_trees_beat_one():
    def error(model):
        return np.mean((et.predict(et.train(model, X, Y, seed=0), X_NEW) - Y_NEW) ** 2)

    one = error(et.tree())
    for model in et.forest(32), et.boosted_trees(), et.bagging(et.tree(), 15), et.boosting(et.tree(), 50):
        assert error(model) < 0.75 * one
