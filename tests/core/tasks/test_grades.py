"""Ordered grades, against brute force and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from outcomes import grades
from scipy import optimize
from scipy.special import expit
from sklearn import metrics

import entool as et

(X, Y), (X_NEW, Y_NEW) = grades(300), grades(2000, 1)
SCALE = ["none", "mild", "moderate", "severe"]


def named(y, scale=SCALE):
    return pd.Categorical(np.array(SCALE)[y], categories=scale, ordered=True)


@pytest.fixture(scope="module")
def model():
    return et.crosstrain(X, named(Y), [et.proportional_odds(), et.lda(), et.tree()], task="ordinal", seed=0)


def test_proportional_odds_maximize_their_likelihood():
    def loss(theta):
        reach = np.c_[np.ones(300), expit(theta[:3] + X @ theta[3:, None]), np.zeros(300)]
        return -np.log(np.maximum(-np.diff(reach)[np.arange(300), Y], 1e-300)).sum()

    def slope(theta):
        return optimize.approx_fprime(theta, loss, 1e-5)

    best = optimize.minimize(loss, [1, 0, -1, 0, 0, 0]).x
    found = et.coefficients(et.train(et.proportional_odds(0), X, Y, task="ordinal"))
    assert_allclose([*found.intercepts.values(), *found.values], best, atol=1e-4)
    covariance = np.linalg.inv(optimize.approx_fprime(best, slope, 1e-4))
    assert_allclose(found.to_frame().stderr, np.sqrt(np.diag(covariance))[3:], rtol=2e-3)
    robust = et.coefficients(
        et.train(
            et.proportional_odds(0), np.tile(X, (3, 1)), np.tile(Y, 3), groups=np.arange(900) % 300, task="ordinal"
        )
    )
    assert_allclose(robust.to_frame().stderr, found.to_frame().stderr, rtol=0.15)


def test_two_grades_are_logistic_regression():
    ours, theirs = (
        et.coefficients(et.train(kind(0), X, Y > 1, task=task)).odds_ratios
        for kind, task in ((et.proportional_odds, "ordinal"), (et.logistic, None))
    )
    assert_allclose(ours, theirs, rtol=1e-5)


def test_it_follows_the_order_and_predicts_the_median(model):
    assert model.classes.tolist() == SCALE
    up_to = et.predict_proba(model, X_NEW).cumsum(axis=1)
    assert_array_equal(et.predict(model, X_NEW), model.classes[(up_to < 0.5).sum(axis=1)])
    assert et.train(et.lda(), X, named(Y)).classes.tolist() == sorted(SCALE)
    assert et.train(et.baseline(), X, 10 - 2.5 * Y, task="ordinal").classes.tolist() == [2.5, 5, 7.5, 10]


def test_a_grade_that_no_row_has_stays_possible():
    scale = ["none", "trace", *SCALE[1:], "fatal"]
    model = et.crosstrain(X, named(Y, scale), task="ordinal", seed=0)
    p = et.predict_proba(model, X_NEW)
    assert model.classes.tolist() == scale and p.min() > 0 and p.mean(axis=0)[[1, 5]].max() < 0.01
    assert not model.info["dropped"]


def test_a_code_among_the_grades_warns():
    with pytest.warns(et.EntoolWarning, match="99"):
        et.train(et.baseline(), X, np.r_[99, 99, Y[2:]], task="ordinal")


def test_the_metrics(model):
    found, p = et.validate(model, X_NEW, named(Y_NEW), positive="moderate"), et.predict_proba(model, X_NEW)
    predicted = pd.Categorical(et.predict(model, X_NEW), SCALE).codes
    expected = {
        "rps": np.mean((p.cumsum(axis=1)[:, :3] - (Y_NEW[:, None] <= np.arange(3))) ** 2),
        "weighted_kappa": metrics.cohen_kappa_score(Y_NEW, predicted, weights="quadratic"),
        "mae": np.abs(Y_NEW - predicted).mean(),
        "log_loss": metrics.log_loss(Y_NEW, p),
        "auc": metrics.roc_auc_score(Y_NEW >= 2, p[:, 2:].sum(axis=1)),
        "sensitivity": metrics.recall_score(Y_NEW >= 2, predicted >= 2),
    }
    assert {name: found.metrics[name] for name in expected} == pytest.approx(expected)
    assert all(np.searchsorted(found.interval(name), value) == 1 for name, value in expected.items())


def test_a_threshold_is_for_a_grade_or_a_higher_one(model):
    risk = et.predict_proba(model, X_NEW)[:, 2:].sum(axis=1)
    assert_array_equal(np.isin(et.predict(et.with_threshold(model, 0.2, "moderate"), X_NEW), SCALE[2:]), risk >= 0.2)
    explained = et.explain(model, X_NEW[:2], positive="moderate")
    assert_allclose(explained.values.sum(axis=1) + explained.base, risk[:2])
    with pytest.raises(ValueError, match="lowest"):
        et.with_threshold(model, 0.2, "none")


def test_it_does_better_than_classes():
    def rps(task):
        p = et.predict_proba(et.crosstrain(X[:120], Y[:120], task=task, seed=0), X_NEW)
        return np.mean((p.cumsum(axis=1) - (Y_NEW[:, None] <= np.arange(4))) ** 2)

    assert rps("ordinal") < rps("classification")


@pytest.mark.parametrize(
    ("y", "words"),
    [
        (np.array(SCALE)[Y], "ordered=True"),
        (pd.Categorical(np.array(SCALE)[Y]), "ordered=True"),
        (np.c_[Y, Y], "one column"),
        (X[:, 0], "too many"),
        (0 * Y, "only one"),
    ],
)
def test_a_wrong_y_says_what_to_change(y, words):
    with pytest.raises(ValueError, match=words):
        et.crosstrain(X, y, task="ordinal")
