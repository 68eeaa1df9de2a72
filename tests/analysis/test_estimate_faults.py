"""Numbers that would go into a paper. Each test asserts the right behaviour."""

import dataclasses
import warnings
from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
import pytest
from fault_checks import heard, names, rmse
from scipy.special import expit
from sklearn.metrics import brier_score_loss

import entool as et

ONE = {"seed": 0, "n_jobs": 1}


def cohort(n=400, intercept=-2.0, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    return X, (rng.random(n) < expit(intercept + X[:, 0])).astype(int)


def objects(call):
    """Whether the call warns or refuses."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            call()
        except ValueError:
            return True
    return any(issubclass(w.category, et.EntoolWarning) for w in caught)


def drifting(seed=0):
    """An instrument's offset wanders, and the slow inputs give away the time of a row."""
    rng = np.random.default_rng(seed)
    X = np.c_[rng.normal(size=300), rng.normal(size=(300, 3)).cumsum(axis=0)]
    return X, 2 * X[:, 0] + 0.4 * rng.normal(size=300).cumsum() + 0.3 * rng.normal(size=300)


def sample(n, d=5, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    return X, np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / 2 + X[:, 3] + 0.3 * rng.normal(size=n)


def test_auc_of_logistic_on_noise_is_about_a_half():
    aucs = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(60, 5)), rng.random(60) < 0.27
        aucs.append(et.generalization_error(et.train(et.logistic(), X, y, **ONE)).metrics["auc"])
    assert np.mean(aucs) > 0.4, np.round(aucs, 2)


def test_brier_of_two_classes_is_the_usual_one():
    X, y = cohort()
    result = et.crossvalidate(et.logistic(), X, y, **ONE)
    assert result.metrics["brier"] == pytest.approx(brier_score_loss(y, result.outputs[:, 1]))


def test_accuracy_follows_the_threshold_as_plot_confusion_does():
    X, y = cohort()
    model = et.with_threshold(et.crosstrain(X, y, [et.logistic()], **ONE), 0.1)
    by_hand = np.mean((et.out_of_train(model)[:, 1] >= 0.1) == y)
    assert et.generalization_error(model).metrics["accuracy"] == pytest.approx(by_hand, abs=0.01)


def test_interval_from_four_centres_covers_or_warns():
    covered, said = [], False
    for seed in range(60):
        rng = np.random.default_rng(seed)
        centre = np.arange(200) % 4
        X = rng.normal(size=(200, 2))
        y = rng.random(200) < expit(-1 + X[:, 0] + rng.normal(size=4)[centre])
        X_new = rng.normal(size=(20_000, 2))
        y_new = rng.random(20_000) < expit(-1 + X_new[:, 0] + rng.normal(size=20_000))
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            low, high = et.crossvalidate(et.logistic(penalty=1), X, y, groups=centre, **ONE).interval("log_loss")
        said |= any(issubclass(w.category, et.EntoolWarning) for w in caught)
        p = et.predict_proba(et.train(et.logistic(penalty=1), X, y, **ONE), X_new)[:, 1]
        covered.append(low <= -np.mean(np.log(np.where(y_new, p, 1 - p))) <= high)
    assert said or np.mean(covered) >= 0.88, np.mean(covered)


def test_three_events_do_not_give_an_interval_of_no_width():
    X, y = np.random.default_rng(0).normal(size=(60, 3)), np.arange(60) < 3
    X[:3, 0] += 6
    result = et.crossvalidate(et.lda(), X, y, partitions=3, **ONE)
    assert not result.interval("accuracy")[0] > 0.99  # Clopper-Pearson for 60 of 60 is 0.94
    assert not result.interval("auc")[0] > 0.99


def test_coefficient_of_a_yes_no_column_is_its_log_odds_ratio():
    rng = np.random.default_rng(0)
    smoker = rng.random(5000) < 0.4
    y = rng.random(5000) < expit(-2 + np.log(4) * smoker)
    result = et.coefficients(et.train(et.logistic(penalty=0), pd.DataFrame({"s": np.where(smoker, "yes", "no")}), y))
    assert np.exp(dict(zip(result.names, result.values, strict=True))["s=yes"]) == pytest.approx(4, rel=0.2)


def test_novelty_sees_a_batch_of_spectra_with_a_foreign_band():
    rng = np.random.default_rng(0)
    channel = np.arange(100)

    def band(at, width):
        return np.exp(-(((channel - at) / width) ** 2))

    def spectra(n):
        fat = rng.uniform(0, 1, n)
        X = rng.normal(3, 0.5, (n, 1)) + rng.normal(0, 0.2, (n, 1)) * channel / 100 + 0.05 * fat[:, None] * band(40, 10)
        return X + rng.normal(0, 1e-4, X.shape), fat

    X, y = spectra(150)
    X_new, y_new = spectra(50)
    X_new += 0.02 * band(40, 5)  # 200 times the noise
    model = et.crosstrain(X, y, [et.pls()], **ONE)
    low, high = et.predict_interval(model, X_new)
    covered, flagged = np.mean((low <= y_new) & (y_new <= high)), np.mean(et.novelty(model, X_new) > 0.95)
    assert covered > 0.7 or flagged > 0.7, (covered, flagged)


def test_plot_roc_on_the_training_rows_is_honest_or_warns():
    import matplotlib

    matplotlib.use("Agg")
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 8)), rng.random(200) < 0.3
    model = et.crosstrain(X, y, [et.extra_trees()], **ONE)
    axes = []
    said = objects(lambda: axes.append(et.plot_roc(model, X, y)))
    assert said or float(axes[0].get_legend().get_texts()[0].get_text().split()[1].rstrip(":")) < 0.7


@pytest.mark.parametrize("ordered", [False, True])
def test_drifting_data(ordered):
    """The estimate against the error on the next 60 rows, over three data sets."""
    estimated, true = [], []
    for seed in range(3):
        X, y = drifting(seed)
        model, said = heard(partial(et.crosstrain, X[:150], y[:150], ordered=ordered, gap=10 * ordered, **ONE))
        estimate, more = heard(partial(et.generalization_error, model))
        if not names(said + more + str(model), "ordered=|drift"):
            estimated.append(estimate.metrics["rmse"])
            true.append(rmse(et.predict(model, X[150:210]), y[150:210]))
    assert sum(true) <= 1.5 * sum(estimated)


def test_intervals_for_counts_are_not_negative():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 2))
    y = rng.poisson(rng.gamma(1, 5 * np.exp(0.4 * X[:, 0])))
    low, _ = et.predict_interval(et.crosstrain(X[:300], y[:300], [et.ridge(), et.extra_trees()], **ONE), X[300:])
    assert np.mean(low < 0) == 0


def floats_in(value):
    """Every array of floats in a model, at any depth."""
    if isinstance(value, np.ndarray):
        return [value] if value.dtype.kind == "f" else []
    if dataclasses.is_dataclass(value):
        value = [getattr(value, field.name) for field in dataclasses.fields(value)]
    if isinstance(value, Mapping):
        value = list(value.values())
    return [found for part in value for found in floats_in(part)] if isinstance(value, list | tuple) else []


@pytest.mark.parametrize(("n", "options"), [(10, {}), (60, {"partitions": 60})])
def test_a_file_without_rows_gives_back_no_row(n, options):
    """Members store the means of their training rows. Where a test set is one row, two means differ by that row."""
    X, y = sample(n)
    model, said = heard(lambda: et.crosstrain(X, y, keep_rows=False, **ONE, **options))
    if not names(said, "rows"):
        means = np.array([found for found in floats_in(model) if found.shape == (5,)]).reshape(-1, 5)
        guesses = X.sum(axis=0) - (n - 1) * means
        recovered = np.isclose(guesses[:, None], X, atol=1e-8).all(axis=2).any(axis=0).sum()
        assert recovered <= et.stored_rows(model)
