import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_friedman1
from sklearn.tree import DecisionTreeRegressor

import entool as et
from entool.core.data import Data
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


@pytest.mark.parametrize("seed", range(3))
def test_boosting_goes_on_after_a_round_that_drew_only_useless_columns(seed):
    rng = np.random.default_rng(0)
    dose = rng.normal(size=300)
    inputs = np.c_[dose, rng.random((300, 30)) < 0.01]
    model = et.train(et.boosted_trees(size=100), inputs, 3 * dose, seed=seed)
    assert np.mean((et.predict(model, inputs) - 3 * dose) ** 2) < 0.05 * 9


def test_one_row_gets_exactly_what_it_gets_among_many(vector_level):
    for y in (Y, np.digitize(Y, [11, 17]).astype(str)):
        model = et.train(et.boosted_extra_trees(size=700), X, y, seed=0)
        among_many = et.predict_members(model, X_NEW[:5])
        assert_allclose([et.predict_members(model, row)[0] for row in X_NEW[:5]], among_many, rtol=1e-14)


@pytest.mark.parametrize("model", [et.tree(), et.forest(size=5)], ids=["tree", "forest"])
def test_inner_splits_of_classes_are_stratified(model, monkeypatch):
    rare, seen, splits = np.arange(300) % 30 == 0, [], Data.splits

    def watched(data, *arguments):
        seen.extend(found := splits(data, *arguments))
        return found

    monkeypatch.setattr(Data, "splits", watched)
    et.train(model, X, rare, groups=np.arange(300), seed=0)
    assert seen and np.ptp([rare[test].sum() for _, test in seen]) <= 1


@pytest.mark.parametrize("kind", [et.extra_trees, et.boosted_extra_trees])
def test_sharp_trees_find_a_cut_off_on_a_skewed_input(kind, vector_level):
    labs, new = np.random.default_rng(0).lognormal(0, 1, (2, 1000, 3))
    rule = 2.5 * (labs[:, 0] < 0.35)
    wrong = np.abs(et.predict(et.train(kind(sharp=True), labs, rule, seed=0), new) - 2.5 * (new[:, 0] < 0.35)) > 0.25
    assert np.abs(new[wrong, 0] - 0.35).max(initial=0) < 0.01
