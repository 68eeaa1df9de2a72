import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import entool as et
from entool.core.registry import KINDS

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {"dose": RNG.normal(5, 2, 300), "site": RNG.choice(["a", "b", "c"], 300), "noise": RNG.normal(size=300)}
)
Y = 3 * TABLE["dose"] + 4 * (TABLE["site"] == "b") + 1
LINE = et.train(et.ridge(0), TABLE, Y)


def test_importance_has_its_closed_form():
    result = et.importance(LINE, TABLE, Y, repeats=20)
    assert result.names == ("dose", "site", "noise")
    assert_allclose(result.values, [2 * 9 * TABLE["dose"].var(), 2 * 16 * 2 / 9, 0], rtol=0.1, atol=1e-9)


@pytest.mark.parametrize("model", [et.knn(1, metric="standard"), et.bagging(et.knn(1, metric="standard"), 10)])
def test_memorized_noise_has_no_importance(model):
    y = np.random.default_rng(1).normal(size=300)
    result = et.importance(et.train(model, TABLE, y, seed=0), TABLE, y)
    assert (result.values < 3 * result.stderr).all()


def test_partial_dependence_and_coefficients_are_in_the_users_units():
    grid, values = et.partial_dependence(LINE, TABLE, "dose")
    assert_allclose(np.diff(values) / np.diff(grid), 3)
    grid, values = et.partial_dependence(LINE, TABLE, "site")
    assert grid.tolist() == ["a", "b", "c"]
    assert_allclose(values - values[0], [0, 4, 0], atol=1e-9)
    found = et.coefficients(LINE)
    assert (found["dose"], found["site=b"] - found["site=a"]) == pytest.approx((3, 4))


@pytest.mark.parametrize("model", [et.logistic(), et.ridge(), et.pipeline(et.pca(2), et.lda())])
def test_coefficients_of_two_classes_are_log_odds(model):
    X = TABLE[["dose", "noise"]]
    trained = et.train(model, X, Y > 17, seed=0)
    found, p = et.coefficients(trained), et.predict_proba(trained, X[:20] / 4 + [4, 0])
    assert_allclose((X[:20] / 4 + [4, 0]) @ found.values + found.intercept, np.log(p[:, 1] / p[:, 0]), atol=1e-8)


def test_disagreement_is_the_spread_of_the_members():
    model = et.train(et.bagging(et.ridge(), 8), TABLE, Y + RNG.normal(size=300), seed=0)
    assert_allclose(et.disagreement(model, TABLE), et.predict_members(model, TABLE).std(axis=1))


def test_a_threshold_changes_predict_alone_and_is_saved(tmp_path):
    model = et.train(et.lda(), TABLE, np.where(Y > 17, "ill", "well"))
    et.save(et.with_threshold(model, 0.1, "ill"), tmp_path / "model")
    careful, p = et.load(tmp_path / "model"), et.predict_proba(model, TABLE)
    assert np.array_equal(et.predict_proba(careful, TABLE), p)
    assert np.array_equal(et.predict(careful, TABLE) == "ill", p[:, 0] >= 0.1)


@pytest.mark.parametrize(
    "model",
    [
        et.pipeline([et.pca(2)], et.pipeline([et.select_inputs(2)], et.ridge(0))),
        KINDS["framed"].constructor(et.ridge(0)),
        et.ensemble([et.pipeline([et.select_inputs(2)], et.ridge(0)), et.bagging(et.ridge(0), size=3)]),
        KINDS["tolerant"].constructor(et.ridge(0), 1e-6),
    ],
    ids=lambda model: model.kind,
)
def test_coefficients_see_through_wrappers(model):
    X = TABLE[["dose", "noise"]]
    found = et.coefficients(et.train(model, X, 3 * X["dose"] - X["noise"] + 1, seed=0))
    assert_allclose([*found.values, found.intercept], [3, -1, 1], atol=1e-4)


def test_a_logarithm_of_y_has_no_slopes_in_its_units():
    model = et.train(et.unskewed(et.ridge()), TABLE[["noise"]], np.exp(2 * TABLE["noise"]), seed=0)
    with pytest.raises(ValueError, match="linear"):
        et.coefficients(model)


def test_a_wrapper_that_leaves_classes_alone_has_the_coefficients_of_its_model():
    plain, wrapped = (et.train(model, TABLE, Y > 17, seed=0) for model in (et.logistic(1), et.unskewed(et.logistic(1))))
    assert_allclose(et.coefficients(wrapped).values, et.coefficients(plain).values)


def test_a_model_without_its_record_warns_of_what_may_be_its_training_rows():
    with pytest.warns(et.EntoolWarning, match="may be the training rows"):
        et.importance(et.strip(LINE), TABLE, Y)
    assert et.importance(et.strip(LINE), TABLE[:100], Y[:100]).values.argmax() == 0


def test_a_constant_is_linear_and_what_is_not_is_named():
    X, y = TABLE[["dose"]], 3 * TABLE["dose"]
    found = et.coefficients(et.train(et.ensemble([et.ridge(0), et.baseline()]), X, y))
    assert_allclose([*found.values, found.intercept], [1.5, y.mean() / 2])
    with pytest.raises(ValueError, match="knn in this ensemble is not linear"):
        et.coefficients(et.train(et.ensemble([et.ridge(), et.pipeline([et.pca(1)], et.knn())]), X, y))
    with pytest.raises(ValueError, match="mean of probabilities.*model.members"):
        et.coefficients(et.train(et.ensemble([et.lda(), et.logistic()]), X, y > 15))


def test_the_coefficients_of_constant_probabilities_are_their_log_odds():
    found = et.coefficients(et.train(et.baseline(), np.arange(8), np.arange(8) < 2))
    assert_allclose([*found.values, found.intercept], [0, np.log(2 / 6)])
