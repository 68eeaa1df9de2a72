import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_friedman1
from sklearn.model_selection import ShuffleSplit

import entool as et
from entool.runtime.deadlines import afford, checkpoint

X, Y = make_friedman1(90, 6, noise=0.5, random_state=0)
X_NEW, Y_NEW = make_friedman1(400, 6, random_state=1)
QUICK = [et.ridge(), et.knn(), et.rbf()]


@pytest.fixture(scope="module")
def default():
    return et.crosstrain(X, Y, seed=0)


def test_the_default_is_accurate_and_prints_a_leaderboard(default):
    assert np.mean((et.predict(default, X_NEW) - Y_NEW) ** 2) < 0.05 * Y_NEW.var()
    assert all(word in str(default) for word in ("regression", "90 rows", "out-of-fold MSE", "kept", "weight", "ridge"))


def test_the_output_is_the_weighted_mean_and_decomposes(default):
    Z, w = et.predict_members(default, X_NEW), default.weights
    assert w.min() > 0 and w.sum() == pytest.approx(1)
    assert_allclose(Z @ w, et.predict(default, X_NEW))
    expected = (
        np.mean((Z @ w - Y_NEW) ** 2),
        np.mean((Z - Y_NEW[:, None]) ** 2 @ w),
        np.mean((Z - (Z @ w)[:, None]) ** 2 @ w),
    )
    E, E_bar, A_bar = et.ens_decompose(default, X_NEW, Y_NEW)
    assert_allclose([E, E_bar, A_bar, E], [*expected, E_bar - A_bar])


def test_units_do_not_matter_to_the_default(default):
    gains = 10.0 ** np.arange(-3, 3)
    scaled = et.crosstrain(X * gains + 5, 1e-3 * Y + 100, seed=0)
    assert_allclose((et.predict(scaled, X_NEW * gains + 5) - 100) * 1e3, et.predict(default, X_NEW), atol=0.01)


def test_the_test_set_only_judges(default):
    test = default.info["test"][:, 0]
    changed = et.crosstrain(X, np.where(test, Y[::-1], Y), seed=0)

    def first_members(model):
        own = [member for member, at in zip(model.members, model.info["member_partition"], strict=True) if at == 0]
        return {repr(type(member)(member.kind, member.params)): et.predict(member, X_NEW) for member in own}

    one, other = first_members(default), first_members(changed)
    assert one.keys() & other.keys()
    for name in one.keys() & other.keys():
        assert_array_equal(one[name], other[name])


@pytest.mark.parametrize("argument", ["sampleclass", "weights"])
def test_rows_that_are_left_out_change_nothing(argument):
    out = np.arange(90) % 4 == 0
    given = {argument: out.astype(int) if argument == "sampleclass" else 1.0 - out}
    one = et.crosstrain(X, Y, QUICK, seed=0, **given)
    other = et.crosstrain(np.where(out[:, None], 1e9, X), np.where(out, -1e9, Y), QUICK, seed=0, **given)
    assert_array_equal(et.predict(one, X_NEW), et.predict(other, X_NEW))
    assert not one.info["test"][out].any() and np.isnan(et.out_of_train(one)[out]).all()


@pytest.mark.parametrize("select", ["best", "greedy", "classic"])
def test_selection_follows_the_weights(select):
    fixed = et.register_kind(
        "fixed", fit=lambda p, *_: (p, {}), evaluate=lambda s, X: np.full(len(X), s["value"]), weights=True
    )
    y = np.tile([2.5, 7.5], 45)
    for heavy in 2.5, 7.5:
        model = et.crosstrain(
            X, y, [fixed(value=2.5), fixed(value=7.5)], select=select, weights=1 + 999 * (y == heavy), seed=0
        )
        assert et.predict(model, X[0])[0] == pytest.approx(heavy, abs=0.2)


def test_weighting_by_error():
    model = et.crosstrain(X, Y, [et.ridge()], select="best", weighting="error", seed=0)
    assert_allclose(
        model.weights * model.info["member_errors"], (model.weights * model.info["member_errors"])[0], rtol=1e-4
    )


def test_partitions_are_disjoint_and_honour_groups_classes_and_order():
    def info(y=Y, **arguments):
        return et.crosstrain(X, y, [et.ridge()], partitions=3, seed=0, **arguments).info

    repeated = info(repeats=2)
    assert (repeated["test"].reshape(90, 2, 3).sum(axis=2) == 1).all() and (
        repeated["test"] ^ repeated["training"]
    ).all()
    assert set(info(groups=np.arange(90) // 5)["test"].reshape(18, 5, 3).sum(axis=1).ravel()) == {0, 5}
    assert (info(np.arange(90) < 9)["test"][:9].sum(axis=0) == 3).all()
    ordered = info(ordered=True, gap=4)
    assert np.flatnonzero(ordered["test"][:, 1]).tolist() == list(range(30, 60))
    assert np.flatnonzero(~ordered["training"][:, 1]).tolist() == list(range(26, 64))


def test_a_matrix_and_a_splitter_are_used_as_given():
    splitter = ShuffleSplit(3, test_size=10, random_state=0)
    test = np.column_stack([np.isin(np.arange(90), rows) for _, rows in splitter.split(X)])
    one, other = (et.crosstrain(X, Y, QUICK, partitions=given, seed=0) for given in (splitter, test.astype(int)))
    assert_array_equal(one.info["test"], test)
    assert_array_equal(et.predict(one, X_NEW), et.predict(other, X_NEW))
    assert_array_equal(np.isnan(et.out_of_train(one)), ~test.any(axis=1))


def test_constant_y_and_pure_noise():
    assert_allclose(et.predict(et.crosstrain(X[:30], np.full(30, 3.25), seed=0), X_NEW), 3.25)
    noise = np.random.default_rng(0).normal(size=90)
    assert np.mean((et.predict(et.crosstrain(X, noise, seed=0), X_NEW) - noise.mean()) ** 2) < 0.08


@pytest.mark.parametrize("labels", [False, True])
def test_few_rows_and_two_groups(labels):
    y = np.arange(8) % 2 == 0 if labels else Y[:8]
    model = et.crosstrain(X[:8], y, groups=np.arange(8) // 4, seed=0)
    found = et.predict_proba(model, X_NEW) if labels else (et.predict(model, X_NEW) - y.min()) / np.ptp(y)
    assert found.min() > -1 and found.max() < 2
    with pytest.raises(ValueError, match="got 3"):
        et.crosstrain(X[:3], y[:3])


def test_several_outputs_count_alike():
    model = et.crosstrain(X, np.column_stack([1e6 * Y, X[:, 5] ** 2]), QUICK, seed=0)
    truth = np.column_stack([1e6 * Y_NEW, X_NEW[:, 5] ** 2])
    assert (np.mean((et.predict(model, X_NEW) - truth) ** 2, axis=0) < 0.1 * truth.var(axis=0)).all()


def test_one_wild_y_is_named_and_does_no_harm():
    with pytest.warns(et.EntoolWarning, match="row 17"):
        model = et.crosstrain(X, np.where(np.arange(90) == 17, 1e4, Y), seed=0)
    assert np.mean((et.predict(model, X_NEW) - Y_NEW) ** 2) < 0.05 * Y_NEW.var()


def test_failing_members_are_dropped_with_one_warning():
    raising = et.register_kind("raising", fit=lambda *_: 1 / 0, evaluate=lambda state, X: X)
    vague = et.register_kind("vague", fit=lambda *_: ({}, {}), evaluate=lambda state, X: np.full(len(X), np.nan))
    with pytest.warns(et.EntoolWarning, match="ZeroDivisionError") as heard:
        model = et.crosstrain(X, Y, [raising(), vague(), et.ridge()], seed=0)
    assert len(heard) == 1 and {member.kind for member in model.members} == {"ridge"}
    with pytest.raises(ValueError, match="Every member failed.*ZeroDivisionError"):
        et.crosstrain(X, Y, [raising(), vague()])


def test_classes_are_calibrated_decompose_and_keep_a_rare_column():
    labels, truth = (np.where(y > 14, "high", "low").astype(object) for y in (Y, Y_NEW))
    labels[0] = "rare"
    model = et.crosstrain(X, labels, seed=0)
    p = et.predict_proba(model, X_NEW)
    assert model.classes.tolist() == ["high", "low", "rare"] and p.min() > 0
    assert abs(p.max(axis=1).mean() - np.mean(et.predict(model, X_NEW) == truth)) < 0.1
    E, E_bar, A_bar = et.ens_decompose(model, X_NEW, truth)
    assert_allclose([E, E_bar - A_bar], np.square(p - (truth[:, None] == model.classes)).sum(axis=1).mean())


def test_the_default_records_what_cannot_honour_eps():
    model = et.crosstrain(X[:40], Y[:40], eps=0.5, seed=0)
    assert any("eps" in reason for reason in model.info["left_out"])
    with pytest.raises(ValueError, match="cannot honour eps"):
        et.crosstrain(X, Y, [et.rbf()], eps=0.5)


def test_a_time_limit_ends_a_fit_that_never_would_and_says_so():
    def endless(params, data, context):
        while True:
            time.sleep(0.01)
            checkpoint()

    stuck = et.register_kind("stuck", fit=endless, evaluate=lambda state, X: X)
    model = et.crosstrain(X, Y, [et.ridge(), stuck()], time_limit=0.3, seed=0)
    assert "time limit cut" in str(model) and "stuck" in str(model)
    with pytest.warns(et.EntoolWarning, match="predicts a constant"):
        hurried = et.crosstrain(X, Y, time_limit=1e-6, seed=0)
    assert np.isfinite(et.predict(hurried, X_NEW)).all()


@pytest.mark.parametrize("labels", [False, True])
def test_without_rows_no_training_row_is_in_the_file(labels, tmp_path):
    def leaks(model):
        et.save(model, tmp_path / "model")
        arrays = [array for array in np.load(tmp_path / "model").values() if isinstance(array, np.ndarray)]
        columns = [
            array.swapaxes(0, axis).reshape(len(X), -1)
            for array in arrays
            for axis in range(array.ndim)
            if array.shape[axis] == len(X)
        ]
        return sum(np.isin(array, X).sum() for array in arrays if array.dtype == float) > len(X) or bool(columns)

    y = Y > 14 if labels else Y
    private = et.crosstrain(X, y, keep_rows=False, partitions=3, seed=0)
    assert et.stored_rows(private) == 0 and not leaks(private)
    assert leaks(et.crosstrain(X, y, QUICK, partitions=3, seed=0))


def test_keep_rows_holds_by_every_way_in():
    frugal = et.crosstraining([et.ridge()], keep_rows=False)
    for model in (frugal, et.pipeline([et.pca(2)], frugal), et.ensemble([frugal, et.ridge()])):
        assert et.stored_rows(et.train(model, X, Y, seed=0)) == 0
    forecaster = et.train_forecaster(np.sin(np.arange(120) / 3), 2, models=[frugal], dim=4, delay=1, seed=0)
    assert et.stored_rows(forecaster) == forecaster.info["span"] and et.forecast(forecaster, 3).shape == (3,)
    with pytest.warns(et.EntoolWarning, match="its knn needs training rows"):
        assert et.stored_rows(et.train(et.ensemble([frugal, et.knn()]), X, Y, seed=0)) == len(X)


def test_ordered_repeats_move_their_blocks():
    tests = et.crosstrain(X, Y, [et.ridge()], partitions=3, repeats=3, ordered=True, seed=0).info["test"]
    assert len(np.unique(tests, axis=1).T) == 9 and (tests.sum(axis=1) == 3).all()


def test_work_that_a_time_limit_would_discard_is_not_started():
    started = []

    def dear(params, data, context):
        afford(1e18)
        started.append(True)
        return {}, {}

    kind = et.register_kind("dear", fit=dear, evaluate=lambda state, X: X[:, 0])
    model = et.crosstrain(X, Y, [kind(), et.ridge()], time_limit=60, seed=0)
    assert not started and {member.kind for member in model.members} == {"ridge"}


@pytest.mark.parametrize("model", [et.crosstraining(), et.logistic(), et.bagging(et.logistic(), size=2)], ids=str)
def test_too_many_classes_are_refused_before_the_work(model, monkeypatch):
    monkeypatch.setattr("entool.core.training.fit_model", None)
    with pytest.raises(ValueError, match="100,000 rows with 200 classes.*GiB"):
        et.train(model, np.linspace(0, 1, 100_000), np.arange(100_000) % 200, task="classification")
