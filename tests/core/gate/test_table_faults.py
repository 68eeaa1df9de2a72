"""Tables as people keep them. Each test asserts the right behaviour."""

import warnings

import numpy as np
import pandas as pd
import pytest
from fault_checks import heard, names, rmse
from sklearn.metrics import log_loss

import entool as et
from entool.estimators import EntoolRegressor

ONE = {"seed": 0, "n_jobs": 1}


def warned(work):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = work()
    return result, [str(w.message) for w in caught if issubclass(w.category, et.EntoolWarning)]


def sample(n, d=5, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    return X, np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / 2 + X[:, 3] + 0.3 * rng.normal(size=n)


def with_a_missing_code():
    X, y = sample(700, seed=1)
    X[7, 3] = -9999
    model, messages = warned(lambda: et.crosstrain(X[:200], y[:200], seed=0, n_jobs=1))
    return model, messages, X[200:], y[200:]


@pytest.mark.parametrize("tick", [1.0, "yes"])
def test_tick_box_column_that_is_blank_for_no(tick):
    """A spreadsheet marks smokers and leaves the others blank. Smoking adds 10 to y."""
    rng = np.random.default_rng(0)
    age, smokes = rng.uniform(30, 80, 400), rng.random(400) < 0.4
    y = 0.1 * age + 10 * smokes + rng.normal(size=400)
    X = pd.DataFrame({"age": age, "smoker": [tick if s else None for s in smokes]})
    z, said = heard(lambda: et.predict(et.crosstrain(X[:150], y[:150], **ONE), X[150:]))
    if not names(said, "smoker"):
        assert rmse(z, y[150:]) < 2


@pytest.mark.parametrize("skewed", [False, True])
def test_extreme_input_at_prediction_time(skewed):
    """One new patient's creatinine is in umol/L (88 times too large), and another's age is the code 999."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"age": rng.uniform(30, 80, 120), "creatinine": rng.lognormal(0, 0.3, 120), "bmi": rng.normal(26, 4, 120)}
    )
    level = 0.02 * X["age"] + X["creatinine"] + 0.2 * rng.normal(size=120)
    y = np.exp(level) if skewed else 10 * level
    new = pd.DataFrame({"age": [55, 999], "creatinine": [88.0, 1.0], "bmi": [26, 26]})
    z, said = heard(lambda: et.predict(et.crosstrain(X, y, **ONE), new))
    if not (names(said, "creatinine") and names(said, "age")):
        assert (np.abs(z - y.mean()) < 3 * np.ptp(y)).all()


@pytest.mark.parametrize("codes", [2, 3])
def test_missing_code_in_y(codes):
    """A code of -999 in a few of 150 values that lie about 5."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(350, 3))
    truth = 5 + X[:, 0] + 0.2 * rng.normal(size=350)
    y = np.where(np.arange(350) < codes, -999, truth)
    z, said = heard(lambda: et.predict(et.crosstrain(X[:150], y[:150], **ONE), X[150:]))
    assert names(said, "999|far from") or rmse(z, truth[150:]) < 1


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("order", ["shuffled", "sorted"])
def test_neighbours_with_ties_in_a_sorted_file(order, task):
    """Two yes/no inputs, so 150 rows tie in each cell. The order of the file must not decide a cell's risk."""
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, size=(600, 2)).astype(float)
    ill = (rng.random(600) < 0.2 + 0.3 * X.sum(axis=1)).astype(float)
    rows = np.argsort(ill, kind="stable") if order == "sorted" else np.arange(600)
    cells = np.array([[0, 0], [0, 1], [1, 0], [1, 1.0]])
    model, said = heard(lambda: et.train(et.knn(), X[rows], ill[rows], task=task, **ONE))
    risk = et.predict(model, cells) if task == "regression" else et.predict_proba(model, cells)[:, 1]
    assert names(said, r"\bties?\b|sorted") or np.abs(risk - [0.2, 0.5, 0.5, 0.8]).max() < 0.15


def test_one_wild_input_cell_is_named_or_spares_the_estimate():
    model, messages, X, y = with_a_missing_code()
    estimate, more = warned(lambda: et.generalization_error(model).metrics["rmse"])
    true = np.sqrt(np.mean((et.predict(model, X) - y) ** 2))
    assert messages or more or estimate < 3 * true, f"estimated RMSE {estimate:.3g}, true {true:.3g}, no warning"


def test_a_totals_row_is_pointed_out_by_train():
    """crosstrain warns of it, and train does not."""
    X, y = sample(60)
    X, y = X + 20, 100 * y + 4000
    assert warned(lambda: et.train(et.ridge(), np.vstack([X, X.sum(axis=0)]), np.append(y, y.sum())))[1]


@pytest.mark.parametrize("odd", ["Zu\u0308rich", "\uff3a\u00fcrich"], ids=["decomposed", "full width"])
def test_categories_that_differ_only_in_unicode_form_are_merged_or_pointed_out(odd):
    X, y = sample(60)
    frame = pd.DataFrame({"dose": X[:, 0], "site": [odd, "Bern"] + ["Z\u00fcrich", "Bern"] * 29})
    model, messages = warned(lambda: et.train(et.ridge(), frame, y))
    assert messages or len(model.schema.categories[1]) == 2


@pytest.mark.parametrize(
    "bins",
    [["<30", "30-59", ">=60"], ["<=20", "20-50", ">50"], ["1-3", ">=4"], ["<3", ">=3"], ["<0", "0<=X<200", "none"]],
)
def test_a_column_of_ranges_is_a_category(bins):
    rng = np.random.default_rng(0)
    level = rng.integers(len(bins), size=90)
    X = pd.DataFrame({"size": np.array(bins)[level]})
    assert rmse(et.predict(et.train(et.ridge(), X, 2.5 * level + 0.1 * rng.normal(size=90)), X), 2.5 * level) < 0.1


def test_masked_values_are_missing():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 2))
    y = X @ [2.0, -1.0]
    coded, blank = X.copy(), X.copy()
    coded[1, 0], blank[1, 0] = -999, np.nan
    masked = np.ma.masked_equal(coded, -999)
    expected = et.predict(et.train(et.ridge(), blank, y), X)
    np.testing.assert_allclose(et.predict(et.train(et.ridge(), list(masked), y), X), expected)
    np.testing.assert_allclose(EntoolRegressor(et.ridge()).fit(masked, y).predict(X), expected)


def test_sharp_cut_offs_on_skewed_laboratory_values():
    """Default CatBoost's log loss is 0.0327, 0.0399 and 0.0268 on these three samples."""

    def patients(n, seed):
        rng = np.random.default_rng(seed)
        labs, flags = rng.lognormal(0, 1, (n, 6)), rng.random((n, 20)) < 0.05
        ill = (labs[:, 0] < 0.35) & (labs[:, 1] < 2.5) & ~flags[:, 0] & (labs[:, 2] > 0.4)
        X, unmeasured = np.c_[labs, flags], rng.random(n) < 0.2
        X[unmeasured, 0] = np.nan
        return X, (ill & ~unmeasured) ^ (rng.random(n) < 0.003)

    losses = []
    for seed in range(3):
        X_new, y_new = patients(5000, 100 + seed)
        losses.append(log_loss(y_new, et.predict_proba(et.crosstrain(*patients(2000, seed), seed=0), X_new)))
    assert np.mean(losses) < 0.0331
