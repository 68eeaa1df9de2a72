"""The original's faults, by their numbers in docs/matlab.md."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_friedman1

import entool as et
import entool.matlab as ml

X, Y = make_friedman1(120, 6, noise=1.0, random_state=0)
X_NEW, Y_NEW = make_friedman1(300, 6, random_state=1)
NOISE = np.random.default_rng(0).normal(size=120)
CLASSES = [ml.ridge, ml.vicinal2, ml.perceptron3, ml.baseline, ml.quadraticbasis, ml.crosstrainensemble, ml.cvensemble]


def outputs(make, X=X, y=Y, *arguments, at=X_NEW):
    ml.rng(1)
    return ml.calc(ml.train(make(), X, y, *arguments), at)


def test_f1_no_endless_search_for_subspaces():
    with pytest.warns(et.EntoolWarning, match="subspaces"):
        assert len(ml.train(ml.subspaceensemble(), X, NOISE).members) == 16


def test_f2_the_estimate_is_not_a_training_error():
    for model in (
        ml.train(ml.crosstrainensemble(), X, NOISE),
        et.crosstrain(X, NOISE, [ml.vicinal2(3)], select="classic", seed=0),
    ):
        assert et.generalization_error(model).value > 0.85 * NOISE.var()


def test_f3_nan_infinity_and_other_types():
    assert np.isnan([ml.epsinloss(Y, Y * np.nan), *ml.loss(Y, Y * np.nan)]).all()
    with pytest.raises(ValueError, match="row 0"):
        ml.train(ml.crosstrainensemble(), X, np.r_[np.nan, Y[1:]])
    with pytest.raises(ValueError, match="inf"):
        ml.train(ml.ridge(), np.where(X > 0.99, np.inf, X), Y)
    gaps = np.where(X > 0.99, np.nan, X)
    assert np.isfinite([outputs(make, gaps, at=gaps) for make in (ml.ridge, ml.vicinal2)]).all()
    whole = (100 * X).round()
    assert_array_equal(outputs(ml.ridge, whole.astype(np.int8)), outputs(ml.ridge, whole.astype(np.float32)))


@pytest.mark.parametrize("make", CLASSES)
def test_f4_a_row_of_weight_0_has_no_say(make):
    w = np.arange(120) % 3
    assert_array_equal(outputs(make, X, Y, [], [], 0, w), outputs(make, X, np.where(w, Y, 1e6), [], [], 0, w))


def test_f4_weights_count_and_natively_only_their_ratios():
    w = np.where(Y > 15, 1, 0.01)
    for make in ml.crosstrainensemble, ml.quadraticbasis:
        assert np.abs(outputs(make, X, Y, [], [], 0, w) - outputs(make)).mean() > 0.3
    assert_allclose(*(et.predict(et.train(et.ridge(5), X, Y, weights=factor * w), X) for factor in (1, 100)))


@pytest.mark.parametrize("make", CLASSES)
def test_f5_constant_y(make):
    assert_allclose(outputs(make, X, np.full(120, 2.5)), 2.5)


def test_f5_scale():
    assert ml.scale([[1, 2, 3]], nargout=2)[1].shape == (2, 3)
    assert_array_equal(ml.scale(X, [], 0), ml.scale(X))
    assert_array_equal(ml.descale(*ml.scale([4, 4, 4], nargout=2)), [4, 4, 4])


def test_f6_weighted_leave_one_out_is_in_the_units_of_y():
    w = np.arange(120) % 4
    found = ml.calc(ml.train(ml.ridge(0), X, Y, [], [], 0, w), [])
    for row in range(4):
        assert found[row] == pytest.approx(outputs(ml.ridge, X, Y, np.arange(120) == row, [], 0, w, at=X[row])[0])


def test_f7_eps_is_in_the_units_of_y():
    tp = {"modelclasses": [["baseline", [], []], ["ridge", [], [np.arange(21)]]]}
    small, large = (outputs(ml.crosstrainensemble, X, unit * Y, [], tp, unit * 0.5) / unit for unit in (1, 1000))
    assert_allclose(small, large)
    assert small.std() > 2


@pytest.mark.parametrize("make", [lambda: ml.ridge(range(20)), lambda: ml.vicinal2(3, "eucl", 2), ml.cvensemble])
def test_f8_training_twice_starts_afresh(make):
    used = ml.train(make(), X, NOISE)
    assert_array_equal(outputs(lambda: used), outputs(make))


def test_f9_the_native_metric_ignores_units():
    gains = np.array([1, 1, 1, 1, 1, 1000])
    assert_allclose(
        et.predict(et.train(et.knn(), X * gains, Y, seed=0), X_NEW * gains),
        et.predict(et.train(et.knn(), X, Y, seed=0), X_NEW),
        atol=1e-3,
    )


@pytest.mark.parametrize("n", [2, 3, 8, 11])
def test_f10_tiny_data(n):
    for make in ml.vicinal2, ml.crosstrainensemble:
        assert np.mean((outputs(make, X[:n], Y[:n]) - Y_NEW) ** 2) < 4 * Y_NEW.var()
    with pytest.raises(ValueError, match="neighbours"):
        ml.nn_search(X[:n], ml.nn_prepare(X[:n]), np.arange(n), n, 0)


def test_f11_doubled_rows_do_not_predict_each_other():
    y = np.tile(NOISE, 2)
    assert ml.relepsinloss(y, ml.calc(ml.train(ml.vicinal2(10, "eucl", 2), np.tile(X, (2, 1)), y), [])) > 0.8


@pytest.mark.parametrize(
    "change", [{"nplus": 1.1}, {"nminus": 0.6}, {"minstepsize": 0.001}, {"maxstepsize": 0.01}, {"weightlimit": 0.9}]
)
def test_f12_every_trainparam_of_the_network_acts(change):
    changed = outputs(ml.perceptron3, X, Y, [], change)
    assert np.abs(changed - outputs(ml.perceptron3)).max() > 0.01 and ml.relepsinloss(Y_NEW, changed) < 0.5


def test_f12_logistic_mode_eps_and_noise():
    assert np.mean((outputs(ml.perceptron3, X, 1 * (Y > 14), [], {"errormode": 2}) > 0) == (Y_NEW > 14)) > 0.75
    assert ml.get(ml.train(ml.perceptron3(), X, Y, [], [], 0.3), "eps") == 0.3
    assert np.mean(outputs(ml.perceptron3, X[:60], NOISE[:60]) ** 2) < 0.4


def test_f13_the_user_sets_the_networks_seed():
    first, unseeded = outputs(ml.perceptron3), ml.calc(ml.train(ml.perceptron3(), X, Y), X_NEW)
    assert np.array_equal(outputs(ml.perceptron3), first) and not np.array_equal(unseeded, first)


def test_f14_no_test_set_comes_out_short():
    for _ in range(30):
        classes = ml.getsampleclass(np.zeros(23), 8, 0.2)
        assert (classes.sum(axis=0) == 5).all() and np.ptp(classes.sum(axis=1)) <= 1


def test_f15_variable_importance():
    m = ml.train(ml.cvensemble(), X, Y, [], {"nr_cv_partitions": 2})
    z0, Zperm, flag = ml.variable_importance(m, nargout=3)
    assert not flag.all() and min(z0.min(), Zperm.min()) >= Y.min()
    once = np.mean([ml.epsinloss(Y, ml.variable_importance(m, nargout=2)[1][:, 3]) for _ in range(10)])
    assert ml.epsinloss(Y, ml.variable_importance(ml.strip(m), 10, X, Y, nargout=2)[1][:, 3]) == pytest.approx(
        once, rel=0.1
    )


def test_f16_clusters_that_all_score_above_1_are_still_drawn_at_random():
    from entool.ensembles.crosstraining.classic import draw_clusters

    rng = np.random.default_rng(0)
    assert {draw_clusters(np.array([1.1, 1.2, 1.3]), rng, 0, 0.3)[0] for _ in range(40)} == {0, 1, 2}


@pytest.mark.parametrize("make", CLASSES)
def test_f17_interface(make):
    m, error = ml.train(make(), X, Y[None], nargout=2)
    assert np.isfinite(error).all() and "120 rows" in str(m)
    with pytest.raises(ValueError, match="one output"):
        ml.train(make(), X, np.c_[Y, Y])
    if make in (ml.crosstrainensemble, ml.cvensemble):
        assert ml.get(ml.normweights(m), "weights").sum() == pytest.approx(1)
        assert 0.05 < ml.relepsinloss(Y, ml.calc(m, [])) < 0.6


def test_f17_ridge():
    with pytest.raises(ValueError, match="eps"):
        ml.train(ml.ridge(), X, Y, [], [], -1)
    assert np.isfinite(ml.calc(ml.train(ml.ridge(0), X[:5], Y[:5]), [])).all()


def test_f18_tools():
    assert ml.hausdorff_distance([[0, 0], [1, 0]], [[0, 0], [1, 5]]) == 5
    assert_array_equal(ml.predict(np.arange(30) % 5, 3, 1, 2), [1, 3, 0])
    P = np.array([10.0, 2, 7, 0])
    assert ml.nn_search(P, ml.nn_prepare(P), [0.0, 2.0], 1).ravel().tolist() == [3, 1]
    x, v, _ = ml.chaosys(400, 0.01, [0.5, 0, 0], 7, [0, 0, 1]).T
    assert_allclose(v**2 / 2 - np.cos(x), -np.cos(0.5), atol=1e-7)  # a free pendulum keeps its energy


def test_f19_the_native_default_survives_an_outlier():
    with pytest.warns(et.EntoolWarning, match="row 0"):
        assert (
            ml.relepsinloss(Y_NEW, et.predict(et.crosstrain(X, np.r_[1e4, Y[1:]], partitions=3, seed=0), X_NEW)) < 0.1
        )
