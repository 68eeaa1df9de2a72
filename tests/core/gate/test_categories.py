"""Ranges, ordered categories, and columns with many levels."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import entool as et
from entool.core.gate.admission import admit

pl = pytest.importorskip("polars")


def levels_of(column):
    schema = admit({"x": column}, np.arange(len(column)) + 0.5).schema
    return list(schema.categories[0]), schema.n_ordered(0)


@pytest.mark.parametrize(
    "ranges",
    [
        ["<30", "30-59", ">=60"],
        ["under 5", "5 to 9", "10 to 99", "100+"],
        ["\u22649", "10\u201319", "\u226520"],
        ["(-inf, -5]", "(-5, 2.5]", "(2.5, 10]", "(10, inf)"],
        ["0", "1", "2", ">=3"],
        ["less than $9,000", "$9,000-$20,000", "$20,000 or more"],
        ["<0,5 mg", "0,5-2 mg", ">2 mg"],
        ["< -2", "-2 to -1", "-1 to 0", ">0"],
        ["below -2 SD", "-2 SD to -1 SD", "above -1 SD"],
        ["<1 year", "1-4 years", "5 years or more"],
    ],
    ids=lambda ranges: ranges[0].encode("ascii", "ignore").decode(),
)
def test_ranges_are_ordered_by_their_numbers(ranges):
    assert levels_of(ranges[::-1] * 10) == (ranges, len(ranges))


def test_ranges_in_mixed_units_get_no_order():
    assert levels_of(["<1 mo", "1-11 mo", "1-4 y", "5-14 y"] * 10)[1] == 0


def test_a_word_among_ranges_has_no_place_on_the_scale():
    assert levels_of(["unknown", ">=60", "<30", "30-59"] * 10) == (["<30", "30-59", ">=60", "unknown"], 3)


@pytest.mark.parametrize("odd", ["<0.5", "?", ">100"])
def test_numbers_with_a_few_limits_are_still_refused(odd):
    with pytest.raises(ValueError, match="'x'"):
        levels_of([odd, *map(str, np.linspace(1, 9, 39).round(2))])


GRADES = ["mild", "moderate", "severe"]


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"x": pd.Categorical(GRADES[::-1] * 5, GRADES, ordered=True)}),
        pl.DataFrame({"x": pl.Series(GRADES[::-1] * 5, dtype=pl.Enum(GRADES))}),
    ],
    ids=["pandas", "polars"],
)
def test_ordered_categories_are_steps(table):
    assert_array_equal(admit(table, np.arange(15.0)).X[:3], [[1, 1, 1], [1, 1, 0], [1, 0, 0]])


def test_a_stage_that_training_lacks_lies_between_its_neighbours():
    stages = pd.CategoricalDtype(["I", "II", "III", "IV"], ordered=True)
    X = pd.DataFrame({"stage": ["I", "II", "IV"] * 20}, dtype=stages)
    model = et.train(et.ridge(), X, 2.5 * X.stage.cat.codes + np.linspace(0, 0.1, 60))
    second, third, fourth = et.predict(model, pd.DataFrame({"stage": ["II", "III", "IV"]}, dtype=stages))
    assert second + 1 < third < fourth - 1


def wards(n_rows, n_levels, spread, seed=0):
    rng = np.random.default_rng(seed)
    ward, age, effects = rng.integers(n_levels, size=n_rows), rng.normal(size=n_rows), rng.normal(0, 1, n_levels)
    X = pd.DataFrame({"age": age, "ward": pd.Categorical([f"w{at}" for at in ward])})
    truth = 3 * age + spread * effects[ward]
    return X, truth + rng.normal(size=n_rows), truth


@pytest.mark.parametrize("model", [et.ridge(), et.boosted_extra_trees(), et.mlp()], ids=lambda model: model.kind)
def test_many_levels_take_one_column_and_come_near_the_best_predictor(model):
    """With 10 rows to a level and equal variances, the mixed model's squared error is 1/11."""
    X, y, truth = wards(3000, 200, 1.0)
    trained = et.train(model, X[:2000], y[:2000], seed=0)
    assert len(trained.schema.input_of_column) == 2
    assert np.mean((et.predict(trained, X[2000:]) - truth[2000:]) ** 2) < 2 / 11


@pytest.mark.parametrize("model", [et.ridge(), et.knn(), et.crosstraining([et.extra_trees(20)])], ids=lambda m: m.kind)
def test_levels_that_mean_nothing_do_not_flatter_the_estimate(model):
    X, y, _ = wards(600, 150, 0.0)
    assert et.generalization_error(et.train(model, X, y, seed=0)).value > 0.9


def test_coefficients_rebuild_the_predictions_from_every_kind_of_column():
    X, y, _ = wards(600, 60, 1.0)
    rng = np.random.default_rng(1)
    X["size"] = rng.choice(np.array(["<2", "2-5", ">5", None]), 600)
    X["lab"] = np.where(rng.random(600) < 0.3, np.nan, rng.normal(size=600))
    model = et.train(et.ridge(), X, y + 2 * X.lab.isna() + (X["size"] == ">5"), seed=0)
    found = et.coefficients(model)
    design = pd.get_dummies(X, prefix_sep="=", dtype=float).fillna(0)[list(found.names)]
    blanks = sum(term * X[name].isna() for name, term in found.blanks.items())
    assert_allclose(design @ found.values + found.intercept + blanks, et.predict(model, X))
    assert found.blanks["lab"] == pytest.approx(2, abs=0.3)
