"""Each metric and interval against scikit-learn, SciPy, a closed form or a simulation."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn.metrics as peer
from numpy.testing import assert_allclose
from scipy import optimize, stats
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

import entool as et


def cohort(count, seed, intercept=-1.0, slope=1.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(count, 3))
    return X, rng.random(count) < expit(intercept + slope * X[:, 0])


MODEL = et.with_threshold(et.train(et.logistic(), *cohort(300, 0), seed=0), 0.3)
X, Y = cohort(400, 1, -0.5, 0.7)
P = et.predict_proba(MODEL, X)[:, 1]


@pytest.mark.parametrize("weights", [np.ones(400), np.arange(400) % 4], ids=["equal", "weighted"])
def test_every_metric_of_a_validation(weights):
    flagged, by = P >= 0.3, {"sample_weight": weights}
    expected = {
        "accuracy": peer.accuracy_score(Y, flagged, **by),
        "log_loss": peer.log_loss(Y, P, **by),
        "brier": peer.brier_score_loss(Y, P, **by),
        "auc": peer.roc_auc_score(Y, P, **by),
        "average_precision": peer.average_precision_score(Y, P, **by),
        "calibration_slope": LogisticRegression(C=1e12, tol=1e-10).fit(logit(P)[:, None], Y, **by).coef_.item(),
        "sensitivity": peer.recall_score(Y, flagged, **by),
        "specificity": peer.recall_score(~Y, ~flagged, **by),
        "ppv": peer.precision_score(Y, flagged, **by),
        "npv": peer.precision_score(~Y, ~flagged, **by),
        "calibration_intercept": optimize.brentq(lambda a: weights @ (expit(a + logit(P)) - Y), -9, 9),
        "observed_expected": weights @ Y / (weights @ P),
    }
    result = et.validate(MODEL, X, Y, weights=weights)
    assert result.metrics == pytest.approx(expected, rel=1e-5)
    thresholds = [0, 0.1, P[5], 0.99]
    by_hand = [np.average((t <= P) * np.where(Y, 1, -t / (1 - t)), weights=weights) for t in thresholds]
    assert_allclose(result.net_benefit(thresholds), by_hand, atol=1e-12)
    table = result.to_frame(0.9)
    assert (table["low"] < table["value"]).all() and tuple(table.loc["npv"])[1:] == result.interval("npv", 0.9)
    assert pickle.loads(pickle.dumps(result)).interval("auc") == result.interval("auc")


def test_shares_have_wilsons_interval_and_the_auc_nearly_delongs():
    result = et.validate(MODEL, X, Y)
    wilson = stats.binomtest(int((P >= 0.3)[Y].sum()), int(Y.sum())).proportion_ci(0.95, "wilson")
    assert result.interval("sensitivity") == pytest.approx(tuple(wilson))
    pairs = P[Y, None] > P[~Y]
    stderr = np.sqrt(sum(pairs.mean(axis).var(ddof=1) / pairs.shape[1 - axis] for axis in (0, 1)))
    assert result.interval("auc") == pytest.approx(pairs.mean() + np.array([-1.96, 1.96]) * stderr, abs=0.006)


@pytest.mark.parametrize("visits", [1, 5])
def test_the_intervals_of_a_validation_cover(visits):
    truth, covered = et.validate(MODEL, *cohort(100_000, 2)).metrics, []
    for seed in range(60):
        patient = np.arange(100 * visits) // visits
        inputs, events = cohort(100, 10 + seed)
        result = et.validate(MODEL, inputs[patient], events[patient], groups=patient)
        covered.append([low <= truth[name] <= high for name, (_, low, high) in result.to_frame().iterrows()])
    assert np.mean(covered, axis=0).min() > 0.85 and 0.93 < np.mean(covered) < 0.985


def test_subgroups_are_the_validations_of_their_rows():
    site = np.array(["a", "b", None, "one class"], dtype=object)[np.where(Y, np.arange(400) % 3, np.arange(400) % 4)]
    result = et.validate(MODEL, X, Y, by=site)
    assert list(result.subgroups) == ["a", "b", "one class", None]
    pd.testing.assert_frame_equal(
        result.subgroups["b"].to_frame(), et.validate(MODEL, X[site == "b"], Y[site == "b"]).to_frame()
    )
    alone = result.subgroups["one class"]
    assert np.isnan([alone.metrics["auc"], *alone.interval("auc"), *alone.interval("sensitivity")]).all()
    assert alone.interval("observed_expected")[1] > 0 and len(result.to_frame()) == 5 * 12
    with pytest.raises(ValueError, match="bands"):
        et.validate(MODEL, X, Y, by=X[:, 0])


def test_text_labels_need_a_positive_class_which_a_threshold_supplies():
    labels = np.where(Y, "ill", "well")
    model = et.train(et.lda(), X, labels, seed=0)
    for ask in (lambda result: result.metrics["sensitivity"], lambda result: result.net_benefit([0.1])):
        with pytest.raises(ValueError, match="positive="):
            ask(et.generalization_error(model))
    careful = et.with_threshold(model, 0.2, "ill")
    detected = np.mean(et.out_of_train(model)[Y, 0] >= 0.2)
    assert et.generalization_error(careful).metrics["sensitivity"] == pytest.approx(detected, rel=1e-12)
    assert "threshold 0.2" in str(careful) and "threshold 0.2" in str(et.generalization_error(careful))


def test_a_constant_ranks_no_better_or_worse_than_chance_across_centres():
    centre = np.arange(400) % 5
    events = np.random.default_rng(0).random(400) < 0.1 + 0.15 * centre
    for result in (
        et.crossvalidate(et.baseline(), X, events, groups=centre, seed=0),
        et.generalization_error(et.crosstrain(X, events, [et.baseline()], groups=centre, seed=0)),
        et.generalization_error(et.train(et.bagging(et.baseline()), X, events, groups=centre, seed=0)),
    ):
        tested = np.isfinite(result.outputs[:, 1])
        assert peer.roc_auc_score(events[tested], result.outputs[tested, 1]) < 0.4
        assert result.metrics["auc"] == pytest.approx(0.5) and np.isnan(result.metrics["calibration_slope"])


def test_leaving_one_out_warns_only_where_pooling_matters():
    with pytest.warns(et.EntoolWarning, match="partitions=5"):
        assert et.crossvalidate(et.baseline(), X[:40], Y[:40], partitions=40).metrics["auc"] == 0
    inputs, events = cohort(100, 3, slope=2)
    result = et.crossvalidate(et.lda(), inputs, events, partitions=100, seed=0)
    assert result.metrics["auc"] == pytest.approx(peer.roc_auc_score(events, result.outputs[:, 1]))


@pytest.mark.parametrize("kind", [et.logistic(), et.ridge(), et.ensemble([et.lda(), et.knn()])], ids=str)
def test_a_single_classifier_is_judged_as_crossvalidate_would(kind):
    model = et.train(kind, X, Y, groups=np.arange(400) // 2, seed=3)
    assert_allclose(et.out_of_train(model), et.crossvalidate(kind, X, Y, groups=np.arange(400) // 2, seed=3).outputs)


def test_retraining_a_trained_model_warns():
    with pytest.warns(et.EntoolWarning, match="validate"):
        result = et.crossvalidate(MODEL, X, Y, seed=0)
    assert result.metrics["sensitivity"] == pytest.approx(np.mean(result.outputs[Y, 1] >= 0.3))
    with pytest.warns(et.EntoolWarning, match="retrain=False"):
        et.compare([MODEL, et.baseline()], X, Y)


def test_the_interval_of_a_difference():
    result = et.compare({"a": et.lda(), "b": et.baseline()}, X, Y, seed=0)
    value, stderr = result.difference("a", "b")
    assert result.interval("a", "b", "log_loss") == pytest.approx(
        (value - 1.97 * stderr, value + 1.97 * stderr), abs=3e-4
    )
    assert_allclose(result.interval("a", "b", "auc"), -np.array(result.interval("b", "a", "auc"))[::-1])
    assert result.interval("a", "b", "auc")[0] > 0 and result.interval("a", "a", "auc") == (0, 0)
    assert result.to_frame().loc["b", "above_best"] == -value


def test_frozen_models_are_compared_as_delong_does():
    rival = et.train(et.knn(), *cohort(300, 0), seed=0)
    risks = P, et.predict_proba(rival, X)[:, 1]
    pairs = np.subtract(*(np.sign(p[Y, None] - p[~Y]) / 2 for p in risks))
    stderr = np.sqrt(sum(pairs.mean(axis).var(ddof=1) / pairs.shape[1 - axis] for axis in (0, 1)))
    found = et.compare({"a": MODEL, "b": rival}, X, Y, retrain=False).interval("a", "b", "auc")
    assert found == pytest.approx(pairs.mean() + np.array([-1.96, 1.96]) * stderr, abs=0.1 * stderr)


def test_two_models_without_mistakes_may_still_differ():
    x = np.r_[np.arange(10.0), 100 + np.arange(10.0)]
    low, high = et.compare([et.lda(), et.logistic()], x, x > 50, seed=0).interval("lda", "logistic", "accuracy")
    assert low < -0.1 and high > 0.1


def test_training_rows_warn_but_rows_that_are_equal_by_chance_do_not():
    inputs, events = cohort(300, 0)
    shareable = et.crosstrain(inputs, events, [et.lda()], keep_rows=False, seed=0)
    for model, rows in (MODEL, slice(None, None, -1)), (MODEL, slice(20)), (shareable, slice(None)):
        with pytest.warns(et.EntoolWarning, match="Give new rows"):
            et.validate(model, inputs[rows], events[rows])
    et.validate(shareable, X[:300], Y[:300])
    for width in (2, 6, 9):
        ticks = np.random.default_rng(width).random((600, 1 + width)) < 0.5
        et.validate(et.train(et.lda(), ticks[:300, 1:], ticks[:300, 0]), ticks[300:, 1:], ticks[300:, 0])


def test_drift_warns_and_sorting_does_not():
    rng = np.random.default_rng(0)
    steady = X[:, 0] + rng.normal(size=400)
    drifting = steady + 0.3 * rng.normal(size=400).cumsum()
    model = et.train(et.ridge(), X, drifting)
    for ask in (
        lambda: et.generalization_error(model),
        lambda: et.predict_interval(model, X[:1]),
        lambda: et.crossvalidate(et.ridge(), X, drifting, seed=0),
        lambda: et.generalization_error(et.crosstrain(X, drifting, [et.ridge()], keep_rows=False, seed=0)),
    ):
        with pytest.warns(et.EntoolWarning, match="ordered=True"):
            ask()
    et.crossvalidate(et.ridge(), X, drifting, ordered=True)
    et.crossvalidate(et.ridge(), X, drifting, partitions=KFold(5))
    for y in (steady, steady.round(), Y):
        for order in (np.argsort(y), np.argsort(y)[::-1], np.lexsort((y, X[:, 1] > 0)), np.argsort(X[:, 0])):
            et.generalization_error(et.train(et.ridge(), X[order], y[order], seed=0))


@pytest.mark.parametrize("classes", [False, True])
def test_adjacent_visits_without_groups_warn(classes):
    patient, rng = np.arange(320) // 4, np.random.default_rng(0)
    visits = X[patient] + 0.05 * rng.normal(size=(320, 3))
    y = Y[patient] if classes else (X[:, 0] + rng.normal(size=400))[patient] + 0.3 * rng.normal(size=320)
    with pytest.warns(et.EntoolWarning, match="groups="):
        et.crossvalidate(et.knn(), visits, y, seed=0)
    et.crossvalidate(et.knn(), visits, y, groups=patient, seed=0)


def test_cases_and_controls_site_by_site_do_not_warn():
    order = np.lexsort((Y, np.arange(400) // 25))
    et.crossvalidate(et.lda(), X[order], Y[order], seed=0)


def test_subgroups_of_the_training_rows_are_held_against_their_index():
    table = pd.DataFrame(X, np.arange(400) * 2, list("abc"))
    model, by = et.train(et.lda(), table, Y, seed=0), table["b"] > 0
    found = et.generalization_error(model, by=by).subgroups[True].value
    assert found == pytest.approx(peer.log_loss(Y[by], et.out_of_train(model)[by]))
    with pytest.warns(et.EntoolWarning, match="different pandas indexes"):
        et.generalization_error(model, by=by[::-1])


def test_rounded_training_rows_are_known_and_a_blank_of_weight_0_is_not_read():
    inputs, events = cohort(300, 0)
    for rows, digits in (slice(None), 3), (slice(None, None, -2), 6):
        with pytest.warns(et.EntoolWarning, match="trained on"):
            et.validate(MODEL, inputs[rows].round(digits), events[rows])
    found = et.validate(MODEL, X, [None, *Y[1:]], weights=np.arange(400) > 0)
    assert found.value == pytest.approx(et.validate(MODEL, X[1:], Y[1:]).value)


def test_bounds_are_possible_values():
    assert et.validate(MODEL, X[:3], [True, False, False]).interval("brier")[1] <= 1
    y = X[:, 0] + np.random.default_rng(0).normal(size=400)
    result = et.validate(et.train(et.ridge(), X + 1, y + 1), X, np.r_[y[:-1], 100])
    assert 1 < result.interval("rmse")[0] < 3 and result.interval("rmse")[1] > 15


def test_a_model_without_a_record_knows_training_rows_whose_blanks_tell():
    holed = X.copy()
    holed[Y & (np.arange(400) % 2 == 0), 1:] = np.nan
    shareable = et.crosstrain(holed, Y, [et.extra_trees(8)], keep_rows=False, seed=0)
    for ask in (et.validate, et.importance):
        with pytest.warns(et.EntoolWarning, match="Give new rows"):
            ask(shareable, holed, Y)
