import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_friedman1

import entool as et

X, Y = make_friedman1(120, 6, noise=0.5, random_state=0)
X_NEW, Y_NEW = make_friedman1(300, 6, random_state=1)
RESAMPLERS = [et.bagging, et.bumping, et.boosting, et.subspaces, et.cv_ensemble, et.crosstraining]


def test_out_of_bag_outputs_come_from_the_members_that_never_saw_the_row():
    model = et.train(et.bagging(et.knn(), 20), X, Y, seed=0)
    unseen = ~model.info["training"]
    assert 0.3 < unseen.mean() < 0.44
    assert_allclose(et.out_of_train(model), (et.predict_members(model, X) * unseen).sum(axis=1) / unseen.sum(axis=1))


@pytest.mark.parametrize("resampler", RESAMPLERS)
def test_members_see_whole_groups_and_no_row_twice_at_any_depth(resampler):
    seen = []

    def fit(params, data, context):
        seen.append(data.rows)
        return {"mean": data.y.mean()}, {}

    spy = et.register_kind("watcher", fit=fit, evaluate=lambda state, X: np.full(len(X), state["mean"]), weights=True)
    et.train(resampler(et.bagging(spy(), 2)), X, Y, groups=np.arange(120) // 4, seed=0)
    assert seen and all(set(np.bincount(rows // 4)) <= {0, 4} and len(set(rows)) == len(rows) for rows in seen)


@pytest.mark.parametrize("resampler", [et.bagging, et.subspaces, et.cv_ensemble])
def test_a_gap_separates_training_from_test_rows(resampler):
    info = et.train(resampler(et.ridge(), ordered=True, gap=3), X, Y, seed=0).info
    for test, training in zip(info["test"].T, info["training"].T, strict=True):
        assert np.abs(np.flatnonzero(test)[:, None] - np.flatnonzero(training)).min(initial=9) > 3


def test_bumping_finds_the_split_that_a_greedy_tree_misses():
    points = np.random.default_rng(1).uniform(-1, 1, size=(200, 2))
    xor, stump = 2.5 * np.sign(points.prod(axis=1)), et.tree(2, shrinkage=0)
    one, bumped = (
        np.mean((et.predict(et.train(m, points, xor, seed=0), points) - xor) ** 2)
        for m in (stump, et.bumping(stump, 40))
    )
    assert bumped < 0.5 * one


def test_a_subspace_member_ignores_the_other_inputs():
    member = et.train(et.subspaces(et.ridge(), 4, inputs=2), X, Y, seed=0).members[0]
    assert np.flatnonzero(et.coefficients(member).values).tolist() == member.info["columns"].tolist()


def test_means_medians_and_sums_of_trained_models():
    models = [et.train(model, X, Y, seed=0) for model in (et.ridge(), et.knn(), et.tree())]
    Z = np.column_stack([et.predict(model, X_NEW) for model in models])
    assert_allclose(et.predict(et.ensemble(models, [1, 2, 5]), X_NEW), Z @ [1, 2, 5] / 8)
    for combine, expected in ("median", np.median(Z, axis=1)), ("sum", Z.sum(axis=1)):
        assert_allclose(et.predict(et.ensemble(models, combine=combine), X_NEW), expected)
        with pytest.raises(ValueError, match="weighted mean"):
            et.ens_decompose(et.ensemble(models, combine=combine), X_NEW, Y_NEW)


@pytest.mark.parametrize("aspect", ["structure", "training", "eps"])
def test_variety_buys_ambiguity(aspect):
    def ambiguity(vary):
        return et.ens_decompose(et.train(et.ensemble(et.varied(et.mars(), 5, vary)), X, Y, seed=0), X_NEW, Y_NEW).A_bar

    assert ambiguity("start") < 1e-12 < 1e-3 < ambiguity(aspect)


@pytest.mark.parametrize("kind", [et.knn, et.forest, et.extra_trees, et.boosted_trees, et.boosted_extra_trees, et.mlp])
def test_variety_does_not_spoil_the_members(kind):
    """Precise data with an interaction and idle inputs, on which weak settings cost most."""
    rows = np.random.default_rng(0).uniform(-1, 1, size=(1200, 6))
    values = np.exp(rows[:, 0]) * rows[:, 1] + 0.1 * np.random.default_rng(1).normal(size=1200)

    def error(population):
        model = et.train(et.ensemble(population), rows[:200], values[:200], seed=0)
        return et.ens_decompose(model, rows[200:], values[200:]).E

    assert error(et.varied(kind(), 8)) < 1.25 * error([kind()] * 8)


@pytest.mark.parametrize(
    "model, aspect, name",
    [
        (et.knn(weighting="uniform"), "training", "k"),
        (et.knn(linear=True, norm="manhattan"), "structure", "metric"),
        (et.ridge(criterion="bic", loss="huber"), "training", "penalty"),
    ],
)
def test_an_aspect_still_varies_when_its_usual_settings_are_fixed(model, aspect, name):
    assert len({member.params[name] for member in et.varied(model, 4, aspect)}) > 1
    assert len({member.params["model"].params[name] for member in et.varied(model, 4)}) == 1


def test_varied_keeps_what_the_user_set_and_refuses_what_is_not_there():
    assert {member.params["hidden"] for member in et.varied(et.mlp((5,)), vary="structure")} == {(5,)}
    with pytest.raises(ValueError, match="no eps to vary"):
        et.varied(et.rbf(), vary="eps")


@pytest.mark.parametrize(
    "model",
    [
        et.pipeline([et.pca(2)], et.rbf()),
        et.unskewed(et.forest(size=5)),
        et.bagging(et.tree(), size=2),
        et.boosting(et.tree(), size=2),
    ],
    ids=lambda model: model.kind,
)
def test_varied_gives_no_eps_to_a_kind_inside_that_cannot_honour_it(model):
    assert len(et.train(et.ensemble(et.varied(model, 4)), X, Y, seed=0).members) == 4


def test_varied_varies_the_kind_inside_a_pipeline():
    population = et.varied(et.pipeline([et.ranks()], et.mars()), 3, "structure")
    assert sorted(member.params["model"].params["degree"] for member in population) == [1, 2, 3]
