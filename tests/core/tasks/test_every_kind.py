"""Survival, counts and grades, through every kind and every function."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from outcomes import OUTCOMES
from sklearn.linear_model import LinearRegression

import entool as et

PAIR = [et.ridge(), et.extra_trees(16)]
SHARED = [
    *(kind() for kind in (et.ridge, et.lasso, et.pls, et.knn, et.rbf, et.mlp, et.mars, et.polynomial, et.svm)),
    *(kind() for kind in (et.tree, et.extra_trees, et.boosted_extra_trees, et.boosted_trees)),
    et.forest(24),
    et.from_sklearn(LinearRegression()),
    et.unskewed(et.ridge()),
    et.pipeline([et.select_inputs(2)], et.ridge()),
    et.ensemble([*PAIR, et.mars()], combine="median"),
    et.boosting(et.ridge(), size=20, rate=0.3),
    *(kind(et.ridge(), size=4) for kind in (et.bagging, et.bumping, et.subspaces)),
    et.cv_ensemble(PAIR),
    *(et.crosstraining(PAIR, select=select) for select in ("greedy", "best", "classic")),
    et.crosstraining(partitions=3),
]
OWN = {
    "survival": [et.cox(), et.aft(), et.aft("loglogistic"), et.aft("weibull")],
    "count": [et.ridge(criterion="aic")],
    "ordinal": [et.proportional_odds(), et.lda(), et.logistic()],
}
every_task = pytest.mark.parametrize("task", OUTCOMES)


def cases(models_of):
    listed = [(task, model) for task in OUTCOMES for model in models_of(task)]
    return pytest.mark.parametrize(("task", "model"), listed, ids=[f"{task}-{model.kind}" for task, model in listed])


def outputs(model, X):
    if model.horizon:
        return et.predict_survival(model, X, np.linspace(0, model.horizon, 30))
    return et.predict(model, X) if model.classes is None else et.predict_proba(model, X)


def assert_valid(task, found):
    if task == "survival":
        assert (found[:, 0] == 1).all() and (np.diff(found) <= 0).all() and found.min() >= 0
    else:
        assert found.min() > 0 and np.isfinite(found).all()
    if task == "ordinal":
        assert_allclose(found.sum(axis=1), 1)


@cases(lambda task: SHARED + OWN[task])
def test_it_learns(task, model):
    (X, y), new = OUTCOMES[task](250), OUTCOMES[task](1000, 1)
    trained, constant = (et.train(one, X, y, task=task, seed=0) for one in (model, et.baseline()))
    assert et.validate(trained, *new).value < 0.92 * et.validate(constant, *new).value
    assert_valid(task, outputs(trained, new[0]))
    assert not trained.info.get("dropped")


@cases(lambda task: [*OWN[task], et.ridge(), et.mlp(), et.boosted_extra_trees(), et.crosstraining()])
@pytest.mark.parametrize(
    "case", ["tiny", "constant X", "wide", "blanks", "two groups", "ordered", "one informative row"]
)
def test_it_survives(task, model, case):
    X, y = OUTCOMES[task](6 if case == "tiny" else 30, 3)
    if case == "constant X":
        X = np.ones_like(X)
    elif case == "wide":
        X = np.hstack([X, X, np.random.default_rng(0).normal(size=(30, 40))])
    elif case == "blanks":
        X[::4, 0] = np.nan
    elif case == "one informative row":
        y = np.c_[y[:, 0], np.arange(30) == 7] if task == "survival" else (np.arange(30) == 7) * 2
    elif case == "ordered":
        model = et.crosstraining([model], ordered=True, gap=1, partitions=2)
    trained = et.train(model, X, y, task=task, groups=np.arange(30) % 2 if case == "two groups" else None, seed=0)
    assert_valid(task, outputs(trained, X))
    assert not trained.info.get("dropped")


@cases(lambda task: [*OWN[task], et.crosstraining()])
def test_neither_n_jobs_nor_a_file_changes_it(task, model, tmp_path):
    X, y = OUTCOMES[task](60)
    one, two = (et.train(model, X, y, task=task, seed=3, n_jobs=n_jobs) for n_jobs in (1, 2))
    et.save(two, tmp_path / "model")
    for other in two, et.load(tmp_path / "model"), pickle.loads(pickle.dumps(two)), et.strip(two):
        assert_array_equal(outputs(other, X), outputs(one, X))


@cases(lambda task: [*OWN[task], et.ridge(), et.boosted_extra_trees(), et.mlp()])
def test_units_do_not_matter(task, model):
    (X, y), new = OUTCOMES[task](80), OUTCOMES[task](20, 1)[0]
    unit = {"survival": np.array([512, 1]), "count": 2.0**-10, "ordinal": 10}[task]
    plain, scaled = (
        outputs(et.train(model, X * gain + 7, y * of_y, task=task, seed=0), new * gain + 7)
        for gain, of_y in ((1, 1), ([1e-4, 3, 1e5], unit))
    )
    assert_allclose(scaled / (unit if task == "count" else 1), plain, atol=0.01, rtol=0.01)


@cases(lambda task: [*OWN[task][:2], et.rbf(), et.extra_trees(), et.mlp(), et.boosted_extra_trees(), et.baseline()])
def test_rows_of_little_weight_have_little_say(task, model):
    (X, y), new = OUTCOMES[task](200), OUTCOMES[task](500, 1)
    spoiled = np.arange(200) % 2 == 0
    y[spoiled] = {"survival": [0.01, 1], "count": 30, "ordinal": 3}[task]
    plain, weighted = (et.train(model, X, y, weights=w, task=task, seed=0) for w in (None, np.where(spoiled, 1e-3, 1)))
    assert et.validate(weighted, *new).value < 0.9 * et.validate(plain, *new).value


@every_task
def test_the_error_decomposes_and_is_estimated(task):
    (X, y), new = OUTCOMES[task](400), OUTCOMES[task](3000, 1)
    model = et.crosstrain(X, y, PAIR, task=task, seed=0)
    (E, E_bar, A_bar), judged = et.ens_decompose(model, *new), et.validate(model, *new)
    assert A_bar > 0
    assert_allclose([E, E_bar - A_bar], judged.metrics["rmse"] ** 2 if task == "count" else judged.value)
    for estimate in et.generalization_error(model), et.crossvalidate(et.ridge(), X, y, task=task, seed=0):
        assert estimate.value == pytest.approx(judged.value, abs=3 * np.hypot(estimate.stderr, judged.stderr))
    assert et.compare([et.baseline(), et.ridge()], X, y, task=task, seed=0).best == "ridge"
    assert et.permutation_test(et.ridge(), X[:100], y[:100], 9, task=task, seed=0).pvalue == 0.1


@every_task
def test_it_is_explained(task):
    X, y = OUTCOMES[task](400)
    model = et.crosstrain(X, y, PAIR, task=task, seed=0)
    assert np.argsort(-et.importance(model, X, y).values).tolist() == [0, 1, 2]
    values = et.partial_dependence(model, X, 0, [-1, 1]).values
    assert (np.diff(values.reshape(2, -1)[:, -1]) > 0) == (task != "survival")
    for trained in model, et.train(et.ridge(), X, y, task=task):
        explained = et.explain(trained, X[:3])
        whole = et.predict_proba(trained, X[:3]) @ np.arange(4) if task == "ordinal" else et.predict(trained, X[:3])
        assert_allclose(explained.values.sum(axis=1) + explained.base, whole)


@every_task
def test_it_is_recalibrated_inside_its_members(task):
    (X, y), (X_site, y_site), (X_new, y_new) = (
        OUTCOMES[task](count, seed) for seed, count in enumerate((400, 600, 2000))
    )
    model, moved = et.crosstrain(X, y, PAIR, task=task, seed=0), [1.0, 0, 0]
    anew = et.recalibrate(model, X_site / 1.5 + moved, y_site)
    before, after = (et.validate(one, X_new / 1.5 + moved, y_new).value for one in (model, anew))
    assert after < 0.9 * before and after == pytest.approx(et.validate(model, X_new, y_new).value, rel=0.08)
    assert 1.15 < anew.info["recalibration"]["slope"] < 2.2
    E, E_bar, A_bar = et.ens_decompose(anew, X_new, y_new)
    assert_allclose(E, E_bar - A_bar)
    assert_valid(task, outputs(anew, X_new))


@every_task
def test_without_rows_it_keeps_its_metrics(task, tmp_path):
    X, y = OUTCOMES[task](150)
    kept, bare = (et.crosstrain(X, y, PAIR, task=task, keep_rows=keep, seed=0) for keep in (True, False))
    et.save(bare, tmp_path / "model")
    assert et.stored_rows(bare) == 0
    ours, theirs = (et.generalization_error(model).to_frame() for model in (et.load(tmp_path / "model"), kept))
    assert_allclose(ours, theirs, atol=0.01)


@every_task
def test_its_report_has_figures_and_metrics(task, tmp_path):
    (X, y), (X_new, y_new) = OUTCOMES[task](150), OUTCOMES[task](100, 1)
    model = et.train(OWN[task][0], X, y, task=task, groups=np.arange(150) // 2, seed=0)
    et.write_report(model, tmp_path / "report.html", X_new, y_new, by=X_new[:, 0] > 0)
    text = (tmp_path / "report.html").read_text("utf-8")
    expected = {
        "survival": ("concordance", "hazard ratio", "against Kaplan-Meier", "outcome: events"),
        "count": ("deviance", "rate ratio", "Predicted against true"),
        "ordinal": ("weighted_kappa", "odds ratio", "by true and predicted class"),
    }
    assert [word for word in expected[task] if word not in text] == []


@pytest.mark.parametrize(("model", "task"), [(et.cox(), "survival"), (et.proportional_odds(), "ordinal")])
def test_a_kind_of_one_task_names_it(model, task):
    X, y = OUTCOMES["count"](30)
    for given in y + 0.5, y > 1:
        with pytest.raises(ValueError, match=f"task='{task}'"):
            et.train(model, X, given)
