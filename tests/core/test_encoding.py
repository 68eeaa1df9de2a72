"""A blank is information."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression

import entool as et
from entool.core.changed_inputs import changed_outputs
from entool.core.evaluation import evaluate_model
from entool.core.gate.new_rows import encode_inputs
from entool.core.registry import Change

RNG = np.random.default_rng(0)
LAB, AGE, UNMEASURED = RNG.normal(size=400), RNG.normal(size=400), RNG.random(400) < 0.4
X = np.c_[np.where(UNMEASURED, np.nan, LAB), AGE]
Y = np.where(UNMEASURED, -3, LAB) + AGE + 0.1 * RNG.normal(size=400)
MODELS = [
    *(kind() for kind in (et.ridge, et.lasso, et.pls, et.mars, et.polynomial, et.knn, et.rbf, et.svm, et.mlp)),
    *(kind() for kind in (et.tree, et.forest, et.extra_trees, et.boosted_trees, et.boosted_extra_trees)),
    et.pipeline([et.ranks(), et.pca(3)], et.rbf()),
    et.pipeline(et.select_inputs(3), et.ridge()),
    et.unskewed(et.rbf()),
    et.bagging(et.ridge(), size=3),
]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.kind)
def test_every_kind_tells_a_blank_from_the_mean(model):
    assert_allclose(et.predict(et.train(model, X, Y, seed=0), [[np.nan, 0], [0, 0]]), [-3, 0], atol=0.5)


def test_a_linear_model_is_the_missing_indicator_method():
    design = np.c_[np.nan_to_num(X), UNMEASURED]
    peer, model = LinearRegression().fit(design, Y), et.train(et.ridge(penalty=0), X, Y)
    found = et.coefficients(model)
    assert_allclose([*found.values, found.blanks["x0"], found.intercept], [*peer.coef_, peer.intercept_], atol=1e-6)


def test_a_blank_category_is_a_level():
    table = pd.DataFrame({"site": ["a", "b", None] * 30})
    y = np.tile([1.5, 2.5, 9.5], 30)
    assert_allclose(et.predict(et.train(et.ridge(), table, y), table), y, atol=0.01)


@pytest.mark.parametrize("measured", [[0.01], [0.01, 0.011], [0.01, 5.0], [0.01] * 30])
def test_a_rarely_measured_value_is_not_extrapolated(measured):
    table = pd.DataFrame({"age": AGE, "troponin": np.r_[measured, np.full(400 - len(measured), np.nan)]})
    y = AGE + 0.1 * np.random.default_rng(0).normal(size=400) + (np.arange(400) == 0)
    model = et.crosstrain(table, y, [et.ridge(penalty=0)], seed=0)
    assert np.abs(et.out_of_train(model) - y).max() < 2
    with pytest.warns(et.EntoolWarning, match="'troponin' has 9999"):
        assert abs(et.predict(model, {"age": 0, "troponin": 9999})) < 2


def test_a_patient_without_ticks_is_no_empty_row():
    ticked = np.random.default_rng(0).random((200, 3)) < 0.3
    table = pd.DataFrame(np.where(ticked, 1, np.nan), columns=["diabetes", "stroke", "smoker"])
    model = et.train(et.ridge(penalty=0), table, ticked @ [1.5, 2, 3])
    assert_allclose(et.predict(model, table), ticked @ [1.5, 2, 3], atol=1e-6)
    assert_allclose(et.predict(model, table.fillna(0)), ticked @ [1.5, 2, 3], atol=1e-6)
    dependence = et.partial_dependence(model, table, "stroke")
    assert_allclose(dependence.grid, [1, np.nan])
    assert dependence.values[0] - dependence.values[1] == pytest.approx(2)
    assert len(et.plot_partial_dependence(dependence).get_xticks()) == 2


def test_partial_dependence_shows_a_blank_on_request():
    found = et.partial_dependence(et.train(et.ridge(), X, Y), X, 0, grid=[None, 0]).values
    assert found[0] - found[1] == pytest.approx(-3, abs=0.05)


def test_a_users_kind_gets_further_columns_only_if_it_asks():
    def width_seen(**blanks):
        kind = et.register_kind(
            "seeing", fit=lambda _, data, __: ({}, {"width": data.X.shape[1]}), evaluate=lambda _, X: X[:, 0], **blanks
        )
        return et.train(kind(), X, Y).info["width"]

    assert (width_seen(), width_seen(blanks="marked"), width_seen(blanks="sided")) == (2, 3, 3)


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.kind)
def test_changed_inputs_reach_the_further_columns(model):
    table = pd.DataFrame(X, columns=["lab", "age"]).assign(ward=[f"w{at % 60}" for at in range(400)])
    trained = et.train(model, table, np.digitize(Y, [-2, 0]).astype(str), seed=0)
    matrix = encode_inputs(trained.schema, table[:50])
    changes = [Change(np.array(columns), matrix[::-1, columns]) for columns in ([0], [2], [1, 2], [0, 2])]
    for (columns, values), found in zip(changes, list(changed_outputs(trained, matrix, changes)), strict=True):
        changed = matrix.copy()
        changed[:, columns] = values
        assert_allclose(found, evaluate_model(trained, changed), rtol=1e-6, atol=1e-9)
