"""Wild values are named, long tails are not, and new rows are held against the training range."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import entool as et

RNG = np.random.default_rng(0)
X = pd.DataFrame({"age": RNG.uniform(30, 80, 200).round(), "creatinine": RNG.lognormal(0, 0.3, 200)})
Y = 0.05 * X.age + X.creatinine + 0.2 * RNG.normal(size=200)


@pytest.mark.parametrize("count", [1, 3, 60, 150])
@pytest.mark.parametrize("code", [-9999, -99, 999])
def test_a_code_is_named_however_often_it_occurs(code, count):
    coded = np.arange(200) < count
    with pytest.warns(et.EntoolWarning, match=f"'age' of X has {code} in rows? 0"):
        et.train(et.ridge(), X.assign(age=X.age.mask(coded, code)), Y)
    with pytest.warns(et.EntoolWarning, match=f"y.* has {code} in rows? 0"):
        et.train(et.ridge(), X, Y.mask(coded, code))


@pytest.mark.parametrize("rows", [30, 300, 3000])
@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: rng.lognormal(0, 1.5, n),
        lambda rng, n: rng.pareto(1.5, n),
        lambda rng, n: rng.standard_t(2, n),
        lambda rng, n: rng.negative_binomial(0.3, 0.02, n).astype(float),
    ],
    ids=["lognormal", "pareto", "student", "counts"],
)
def test_long_tails_rarely_warn(draw, rows):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for seed in range(100):
            et.train(et.baseline(), draw(np.random.default_rng(seed), rows), np.linspace(0, 1, rows))
    assert len(caught) <= 3


def test_the_default_leaves_out_just_the_rows_that_it_names():
    with pytest.warns(et.EntoolWarning, match="rows 3, 5.*leave out 2 such rows"):
        model = et.crosstrain(X[:60], Y[:60].mask(Y.index[:60].isin([3, 5]), -999), seed=0)
    assert np.flatnonzero(~model.info["training"].any(axis=1)).tolist() == [3, 5]


@pytest.mark.parametrize("way", ["trained", "stripped", "loaded", "joined"])
def test_far_rows_are_named(way, tmp_path):
    model = et.train(et.ridge(), X, Y)
    if way == "joined":
        model = et.ensemble([model, et.train(et.tree(), X, Y)])
    elif way != "trained":
        model = et.strip(model)
    if way == "loaded":
        et.save(model, tmp_path / "model")
        model = et.load(tmp_path / "model")
    et.predict(model, {"age": [18, 105], "creatinine": [0.2, 6.0]})
    with pytest.warns(et.EntoolWarning, match="'age' has 999 in row 1.*'creatinine' has 88 in row 2"):
        et.predict(model, {"age": [50, 999, 50], "creatinine": [1, 1, 88]})


def test_the_bounds_give_no_row_away():
    moved = X.assign(creatinine=X.creatinine * 1.001)
    assert_allclose(*(et.train(et.ridge(), table, Y).schema.bounds for table in (X, moved)), rtol=0)


@pytest.mark.parametrize("form", [lambda m: m, list, lambda m: [list(row) for row in m], lambda m: m.astype(int)])
def test_masked_values_are_missing_in_training_and_later(form):
    values = np.c_[X.age, (10 * X.creatinine).round()]
    hidden = np.random.default_rng(1).random(values.shape) < 0.1
    blank, masked = np.where(hidden, np.nan, values), form(np.ma.array(np.where(hidden, -999, values), mask=hidden))
    expected = et.predict(et.train(et.ridge(), blank, Y.to_numpy()), blank)
    assert_allclose(et.predict(et.train(et.ridge(), masked, Y.to_numpy()), masked), expected)


@pytest.mark.parametrize("argument", ["y", "weights", "groups"])
def test_a_masked_value_elsewhere_is_refused(argument):
    given = {"y": Y.to_numpy(), "weights": np.ones(200), "groups": np.arange(200)}
    given[argument] = np.ma.array(given[argument], mask=np.arange(200) == 7)
    with pytest.raises(ValueError, match=argument):
        et.train(et.ridge(), X, **given)


@pytest.mark.filterwarnings("ignore::entool.EntoolWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("value", [np.nan, 1e9])
def test_a_blank_or_constant_column_has_no_bounds(value):
    X = np.c_[np.arange(20.0), np.full(20, value)]
    model = et.train(et.ridge(), X, X[:, 0])
    assert et.predict(model, [[5.0, 1e6]]) == pytest.approx(5, abs=0.1)


def test_minus_one_among_whole_numbers_from_one_is_a_code():
    days = np.r_[[-1] * 3, np.arange(297) % 28 + 1]
    with pytest.warns(et.EntoolWarning, match="has -1 in rows 0, 1"):
        et.train(et.baseline(), days, np.linspace(0, 1, 300))
    et.train(et.baseline(), np.r_[0, days], np.linspace(0, 1, 301))


def test_a_negative_code_is_named_though_the_bounds_hold_it(tmp_path):
    crp = np.exp(np.random.default_rng(1).normal(2, 1.5, 200))
    table = pd.DataFrame({"crp": crp, "change": crp - 20})
    et.save(et.strip(et.train(et.ridge(), table, np.log(crp))), tmp_path / "model.entool")
    model = et.load(tmp_path / "model.entool")
    assert model.schema.bounds[0, 0] < -9
    with pytest.warns(et.EntoolWarning, match="'crp' has -9 in row 1, and was never negative. Rows"):
        et.predict(model, [[-0.2, -9], [-9, -9]])
