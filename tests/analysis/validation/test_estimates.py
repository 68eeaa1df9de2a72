import numpy as np
import pytest
import sklearn.metrics as peer
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_predict

import entool as et

POPULATION = [et.ridge(), et.knn(1, metric="standard"), et.knn(5, metric="standard"), et.extra_trees(16), et.lda()]


def rows(count, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, size=(count, 3))
    return X, X[:, 0] + (0.05 + 0.4 * (X[:, 1] > 0)) * rng.normal(size=count)


def test_crossvalidate_matches_scikit_learn():
    X, y = rows(80)
    result, z = (
        et.crossvalidate(et.ridge(0), X, y, partitions=KFold(4)),
        cross_val_predict(LinearRegression(), X, y, cv=4),
    )
    assert_allclose(result.outputs, z, atol=1e-9)
    assert result.stderr == pytest.approx(np.std((z - y) ** 2, ddof=1) / np.sqrt(80))
    expected = {
        "rmse": peer.root_mean_squared_error(y, z),
        "mae": peer.mean_absolute_error(y, z),
        "q2": peer.r2_score(y, z),
    }
    assert result.metrics == pytest.approx(expected)
    low, high = result.interval("rmse")
    assert low < expected["rmse"] < high


def test_the_metrics_of_classes_match_scikit_learn():
    X, y = rows(200)
    labels = np.where(y > 0.2, "ill", "well")
    result = et.crossvalidate(et.lda(), X, labels, positive="ill", partitions=KFold(5), seed=0)
    tests = np.split(np.arange(200), 5)
    p, ill = result.outputs[:, 0], labels == "ill"
    expected = {
        "accuracy": np.mean((p > 0.5) == ill),
        "log_loss": peer.log_loss(ill, p),
        "brier": peer.brier_score_loss(ill, p),
        "auc": np.average(
            [peer.roc_auc_score(ill[test], p[test]) for test in tests], weights=[ill[test].var() for test in tests]
        ),
        "average_precision": peer.average_precision_score(ill, p),
    }
    assert {name: result.metrics[name] for name in expected} == pytest.approx(expected)
    assert result.metrics["calibration_slope"] == pytest.approx(1, abs=0.25)
    with pytest.raises(ValueError, match="positive="):
        et.crossvalidate(et.lda(), X, labels).metrics["average_precision"]


def test_standard_errors_go_by_group():
    X, y = rows(60)
    single = et.crossvalidate(et.baseline(), X, y, seed=0)
    repeated = et.crossvalidate(
        et.baseline(), np.repeat(X, 9, axis=0), np.repeat(y, 9), groups=np.arange(540) // 9, seed=0
    )
    assert repeated.stderr == pytest.approx(single.stderr, rel=0.1)


@pytest.mark.parametrize("visits", [1, 4])
@pytest.mark.parametrize("select", ["best", "greedy"])
def test_selection_does_not_flatter_random_labels(visits, select):
    scores = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        patient = np.arange(100 * visits) // visits
        X, labels = (
            rng.normal(size=(100, 5))[patient] + 0.01 * rng.normal(size=(len(patient), 5)),
            rng.permutation(100)[patient] % 2,
        )
        model = et.crosstrain(X, labels, POPULATION, select=select, groups=patient, seed=seed)
        scores.append(peer.roc_auc_score(labels, et.out_of_train(model)[:, 1]))
    assert 0.42 < np.mean(scores) < 0.56


def test_the_estimate_is_near_the_truth():
    model, (X, y) = et.crosstrain(*rows(500), POPULATION[:4], seed=0), rows(4000, 1)
    assert et.generalization_error(model).value == pytest.approx(np.mean((et.predict(model, X) - y) ** 2), rel=0.2)


def test_a_single_partition_warns_and_a_stripped_model_explains():
    model = et.crosstrain(*rows(50), POPULATION[:2], partitions=1, seed=0)
    with pytest.warns(et.EntoolWarning, match="optimistic"):
        et.generalization_error(model)
    with pytest.raises(ValueError, match="stripped"):
        et.predict_interval(et.strip(model), [0, 0, 0])


def test_compare_pairs_the_rows():
    X, y = rows(100)
    result = et.compare({"line": et.ridge(), "<b>flat</b>": et.baseline()}, X, y, seed=0)
    gain = (result["<b>flat</b>"].outputs - y) ** 2 - (result["line"].outputs - y) ** 2
    assert result.best == "line"
    assert_allclose(result.differences["<b>flat</b>"], [gain.mean(), 1.5 * gain.std(ddof=1) / 10])
    assert "<b>flat" not in result._repr_html_() and "&lt;b&gt;flat" in result._repr_html_()


def test_permutation_test_tells_signal_from_noise_also_by_group():
    X, y = rows(40)
    assert et.permutation_test(et.ridge(), X, y, 19, seed=0).pvalue == 1 / 20
    patient = np.arange(160) // 4
    assert (
        et.permutation_test(et.knn(1, metric="standard"), X[patient, 2], y[patient], 19, groups=patient, seed=0).pvalue
        > 0.1
    )
