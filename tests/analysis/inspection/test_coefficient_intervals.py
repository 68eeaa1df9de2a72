import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import entool as et

RNG = np.random.default_rng(0)


def test_a_slope_has_the_interval_of_least_squares_whatever_the_penalty():
    x = 1000 + RNG.normal(size=30)
    y = x + RNG.normal(size=30)
    line = stats.linregress(x, y)
    expected = line.slope + stats.t.ppf([0.05, 0.95], 28) * line.stderr
    for penalty, noted in (0, False), (10, True):
        result = et.coefficients(et.train(et.ridge(penalty), x, y))
        assert_allclose(result.interval("x0", 0.9), expected)
        assert ("without a penalty" in str(result)) == noted


@pytest.mark.parametrize("ordered", [False, True])
def test_odds_ratios_have_woolfs_intervals(ordered):
    stage = np.repeat(["a", "b", "c", "a", "b", "c"], [10, 20, 30, 40, 25, 15])
    X, y = pd.DataFrame({"stage": pd.Categorical(stage, ordered=ordered)}), np.repeat(["ill", "well"], [60, 80])
    result = et.coefficients(et.train(et.logistic(penalty=0), X, y), positive="ill")
    assert_allclose(result.odds_ratios, [1, 3.2, 8], rtol=1e-3)
    assert result.intercept == pytest.approx(np.log(10 / 40), abs=1e-3) and result.interval("stage=a") == (0, 0)
    woolf = 8 * np.exp(stats.norm.ppf([0.025, 0.975]) * np.sqrt(1 / 10 + 1 / 30 + 1 / 40 + 1 / 15))
    assert_allclose(result.to_frame().loc["stage=c", ["odds_ratio_low", "odds_ratio_high"]], woolf, rtol=1e-6)
    against_c = et.coefficients(et.train(et.logistic(penalty=0), X, y), reference={"stage": "c"})
    assert_allclose([against_c.odds_ratios[0], *np.exp(against_c.interval("stage=a"))], [8, *woolf], rtol=1e-3)


def test_groups_get_the_jackknife_of_whole_groups():
    patient = np.arange(60) // 4
    x, y = RNG.normal(size=(2, 15))[:, patient] + 0.3 * RNG.normal(size=(2, 60))
    slopes = np.array([np.polyfit(x[patient != at], y[patient != at], 1)[0] for at in range(15)])
    stderr = np.sqrt(14 / 15 * np.square(slopes - np.polyfit(x, y, 1)[0]).sum())
    low, high = et.coefficients(et.train(et.ridge(0), x, y, groups=patient)).interval(0)
    assert high - low == pytest.approx(2 * stats.t.ppf(0.975, 14) * stderr)


def test_what_the_rows_do_not_determine_has_no_interval():
    X = RNG.normal(size=(100, 4))
    X[:, 1], X[:, 2] = 2 * X[:, 0], np.arange(100) < 5
    y = (RNG.random(100) < 0.4) | (X[:, 2] > 0)
    table = et.coefficients(et.train(et.logistic(), X, y, seed=0)).to_frame()
    assert table["low"].isna().tolist() == [False, True, True, True, False]


def test_a_model_with_a_sample_of_its_rows_asks_for_them():
    x, y = RNG.normal(size=(2, 6000))
    model = et.train(et.ridge(0), x, y)
    with pytest.raises(ValueError, match=r"coefficients\(model, X, y\)"):
        et.coefficients(model).interval(0)
    assert et.coefficients(model, x, y).to_frame().loc["x0", "stderr"] == pytest.approx(stats.linregress(x, y).stderr)
    with pytest.raises(ValueError, match="trained on"):
        et.coefficients(model, x, -y)


def test_a_threshold_does_not_turn_the_signs():
    x = RNG.normal(size=80)
    model = et.train(et.logistic(), x, np.where(x + RNG.normal(size=80) > 0, "ill", "well"), seed=0)
    assert et.coefficients(et.with_threshold(model, 0.2, "ill"))[0] == et.coefficients(model)[0] < 0


def test_a_few_blanks_get_the_intervals_of_the_mean_imputation_that_the_model_uses():
    rng = np.random.default_rng(0)
    x = rng.normal(size=200)
    y = x + rng.normal(size=200) + np.repeat([1.5, 0], [4, 196])
    x[:4] = np.nan
    line = stats.linregress(np.nan_to_num(x, nan=np.nanmean(x)), y)
    table = et.coefficients(et.train(et.ridge(penalty=0), {"x": x}, y)).to_frame()
    assert_allclose(table["unpenalized"], table["value"])
    assert_allclose(table["stderr"], [line.intercept_stderr, line.stderr, abs(np.nanmean(x)) * line.stderr])


@pytest.mark.parametrize(
    "kind, task",
    [
        (et.ridge, "regression"),
        (et.ridge, "count"),
        (et.logistic, "classification"),
        (et.cox, "survival"),
        (et.proportional_odds, "ordinal"),
    ],
)
def test_without_a_penalty_the_intervals_are_about_the_models_own_terms_for_any_blanks(kind, task):
    rng = np.random.default_rng(1)
    X = pd.DataFrame(3 + rng.normal(size=(300, 5)), columns=["few", "many", "panel", "same panel", "box"])
    score = X["few"] - X["many"] + rng.normal(size=300)
    X.loc[:2, "few"] = X.loc[50:99, "many"] = X.loc[120:159, ["panel", "same panel"]] = np.nan
    X["box"] = np.where(X["box"] > 3, 1, np.nan)
    y = {
        "regression": score,
        "count": rng.poisson(np.exp(score / 3)),
        "classification": score > 0,
        "survival": np.column_stack([np.exp(score), rng.random(300) < 0.7]),
        "ordinal": np.digitize(score, [-1, 1]),
    }[task]
    table = et.coefficients(et.train(kind(penalty=0), X, y, task=task)).to_frame().drop("(intercept)", errors="ignore")
    assert (abs(table["unpenalized"] - table["value"]) <= 0.05 * table["stderr"]).all()


def test_ratios_that_separation_makes_meaningless_warn():
    X, y = {"stage": np.repeat(["a", "b", "c"], 20)}, np.r_[np.tile([0, 1], 20), np.ones(20)]
    with pytest.warns(et.EntoolWarning, match="stage=c.*separate"):
        et.coefficients(et.train(et.logistic(penalty=0), X, y))
