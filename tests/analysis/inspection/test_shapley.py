from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression

import entool as et

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"a": RNG.normal(size=90), "b": RNG.normal(size=90), "ward": RNG.choice(list("xyz"), 90)})
Y = TABLE["a"] * TABLE["b"] + (TABLE["ward"] == "y") * TABLE["a"]
TABLE.loc[::7, "b"] = np.nan
WIDE = RNG.normal(size=(200, 12))


def test_few_inputs_match_the_mean_over_all_orders():
    model = et.crosstrain(TABLE, np.where(Y > 0, "ill", "well"), [et.extra_trees(8), et.knn()], seed=0)
    background, expected = TABLE[10:25], pd.Series(0.0, TABLE.columns)

    def game(inputs):
        return et.predict_proba(model, background.assign(**TABLE.loc[7, list(inputs)]))[:, 0].mean()

    for order in permutations(TABLE.columns):
        for at, name in enumerate(order):
            expected[name] += (game(order[: at + 1]) - game(order[:at])) / 6
    result = et.explain(model, TABLE[7:8], background, positive="ill")
    assert_allclose([*result.to_frame().loc[0, expected.index], result.base], [*expected, game(())], atol=1e-12)
    assert result.exact and "missing" in str(result)


@pytest.mark.parametrize("width", [1, 5, 12])
@pytest.mark.parametrize("given", [None, 1, 33])
def test_a_linear_model_is_exact(width, given):
    X, slopes = WIDE[:, :width], np.arange(1.0, width + 1)
    for kind in et.ridge(0), et.from_sklearn(LinearRegression()):  # the second is not known to be linear
        result = et.explain(et.train(kind, X, X @ slopes), X[:4], given and X[-given:])
        assert_allclose(result.values, slopes * (X[:4] - X[-(given or 200) :].mean(axis=0)), atol=1e-8)


def test_members_that_play_apart_come_near_the_exact_values(monkeypatch):
    X = WIDE[:, :9]
    model = et.crosstrain(X, X[:, 0] * X[:, 1] + X[:, 2] > 0, [et.extra_trees(8), et.lda()], select="classic", seed=0)
    sampled, risks = et.explain(model, np.ones(9), seed=0), et.predict_proba(model, np.r_[np.ones((1, 9)), X])[:, 1]
    assert_allclose([sampled.base + sampled.values.sum(), sampled.base], [risks[0], risks[1:].mean()])
    monkeypatch.setattr("entool.analysis.inspection.games.EXACT_INPUTS", 9)
    exact = et.explain(model, np.ones(9), X)
    assert exact.exact and not sampled.exact and exact.values.max() > 0.1
    assert_allclose(sampled.values, exact.values, atol=0.015)


def test_sampled_orders_add_up_and_share_a_product_evenly():
    kind = et.register_kind(
        "product", fit=lambda *_: ({}, {}), evaluate=lambda _, X: X[:, 0] * X[:, 1] + X[:, 2] * X[:, 3] * X[:, 4]
    )
    model, rows = et.train(kind(), WIDE, WIDE[:, 11] + WIDE[:, 10]), np.full((2, 12), 2.0)
    result = et.explain(model, rows, np.zeros((25, 12)), seed=0)
    assert not result.exact
    assert_allclose(result.values.sum(axis=1) + result.base, 12)
    assert_allclose(result.values[0, [0, 1, *range(5, 12)]], [2, 2] + 7 * [0], atol=1e-12)
    assert_allclose(result.values[0, 2:5], 8 / 3, atol=0.5)
    assert np.array_equal(et.explain(model, rows[0], np.zeros((25, 12)), seed=0, n_jobs=1).values[0], result.values[1])


def test_a_thinned_background_has_nearly_the_mean_of_all_rows():
    X = RNG.normal(size=(3000, 20))
    model = et.train(et.extra_trees(8), X, np.exp(X[:, 0] / 2), seed=0)
    result = et.explain(model, X[:2], seed=0)
    assert result.base == pytest.approx(et.predict(model, X).mean(), rel=0.002)
    assert_allclose(result.values.sum(axis=1) + result.base, et.predict(model, X[:2]))


def test_it_asks_for_what_it_lacks():
    several = et.train(et.ridge(), WIDE, WIDE[:, :2] + WIDE[:, 2:4])
    assert et.explain(several, np.full(12, 3), output=1).values[0, 1] > 2
    three = et.train(et.lda(), TABLE[["a"]], TABLE["ward"])
    for model, X, said in (several, WIDE, "output="), (three, TABLE, "positive="):
        with pytest.raises(ValueError, match=said):
            et.explain(model, X)
    with pytest.raises(ValueError, match="background="):
        et.explain(et.strip(several), WIDE, output=0)


def test_a_set_of_inputs_is_shuffled_as_a_whole():
    X = RNG.normal(size=(4000, 1)) + 0.1 * RNG.normal(size=(4000, 4))
    y = X[:, 0] - X[:, 1] + X[:, 2]
    model = et.train(et.ridge(0), X[:50], y[:50])
    result = et.importance(model, X[50:], y[50:], sets={"pair": slice(2), "one": ["x0"], "unused": 3})
    assert_allclose(result.values, [2 * np.var(X[:, 0] - X[:, 1]), 2 * np.var(X[:, 0]), 0], rtol=0.05, atol=1e-9)
    assert list(result.to_frame().index) == ["pair", "one", "unused"]
