import datetime
import re

import numpy as np
import pandas as pd
import pytest
import scipy.io
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import loadmat

import entool as et
import entool.matlab as ml
from entool.runtime.report import Reported

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(80, 2)), columns=["age (years)", "dose"])
Y = X["dose"].to_numpy() + RNG.normal(size=80)
SERIES = np.sin(np.arange(400) / 3) + 0.1 * RNG.normal(size=400)


def bagged():
    return et.train(et.bagging(et.ridge(), 3), X, Y, seed=0)


# For each class, how to get one, and attributes that must arrive.
RESULTS = {
    "Backtest": (
        lambda: et.backtest(et.train_forecaster(SERIES[:300], 3, models=et.ridge(), seed=0), SERIES, 3),
        "forecasts origins rmse naive_rmse",
    ),
    "Coefficients": (lambda: et.coefficients(et.train(et.logistic(), X, Y > 0, seed=0)), "names values odds_ratios"),
    "Comparison": (lambda: et.compare([et.ridge(), et.baseline()], X, Y, seed=0), "names best"),
    "Decomposition": (lambda: et.ens_decompose(bagged(), X + 1, Y), "E E_bar e e_bar member_names correlation"),
    "Dependence": (lambda: et.partial_dependence(bagged(), X, 0), "name grid values"),
    "Estimate": (lambda: et.crossvalidate(et.ridge(), X, Y, seed=0), "value stderr measure outputs"),
    "Explanation": (lambda: et.explain(bagged(), X[:4]), "names values base"),
    "Features": (lambda: et.window_features([SERIES, SERIES], 50, 4), "names values starts recording"),
    "Importance": (lambda: et.importance(bagged(), X + 1, Y, seed=0), "names values stderr"),
    "PermutationTest": (lambda: et.permutation_test(et.ridge(), X, Y, 5, seed=0), "null pvalue"),
    "Reading": (lambda: et.embedding_delay(SERIES), "title value"),
}


@pytest.fixture
def saved(tmp_path):
    def through_a_file(value):
        ml.save(tmp_path / "saved", value=value)
        loaded = loadmat(tmp_path / "saved.mat", simplify_cells=True)["value"]
        assert all(re.fullmatch(r"[A-Za-z]\w{0,62}", name, re.ASCII) for name in field_names(loaded))
        return loaded

    return through_a_file


def field_names(value):
    return [name for key in value for name in (key, *field_names(value[key]))] if isinstance(value, dict) else []


@pytest.mark.parametrize("name", [kind.__name__ for kind in Reported.__subclasses__() if hasattr(kind, "to_frame")])
def test_every_result_is_a_struct_of_its_attributes(name, saved):
    make, attributes = RESULTS[name]
    result = make()
    assert type(result).__name__ == name
    struct = saved(result)
    for attribute in attributes.split():
        assert_array_equal(struct[attribute], np.squeeze(getattr(result, attribute)))


def test_what_methods_compute_comes_along(saved):
    comparison = et.compare({"ridge (all)": et.ridge(), "2nd": et.baseline()}, X, Y, seed=0)
    struct = saved(comparison)
    assert struct["estimates"]["original_names"] == {"ridge_all": "ridge (all)", "x2nd": "2nd"}
    assert struct["estimates"]["x2nd"]["metrics"] == comparison["2nd"].metrics
    assert_allclose(struct["estimates"]["x2nd"]["intervals"]["rmse"], comparison["2nd"].interval("rmse"))
    assert struct["differences"]["x2nd"] == comparison.differences["2nd"]._asdict()
    terms = et.coefficients(et.train(et.ridge(), X, Y))
    assert_allclose([saved(terms)[bound][1] for bound in ("low", "high")], terms.interval("dose"))


def test_subgroups_and_results_inside_containers(saved):
    estimate = et.validate(bagged(), X + 1, Y, by=np.arange(80) % 2)
    assert saved({"runs": [estimate, "note"]})["runs"][0]["subgroups"]["x1"]["value"] == estimate.subgroups[1].value


def test_a_feature_is_a_field(saved):
    table = et.hrv_features(RNG.normal(0.8, 0.03, 400), 60)
    for value in table, table.to_frame():
        assert_array_equal(saved(value)["rmssd"], table["rmssd"])
    assert_array_equal(saved(table.to_frame())["start"], table.starts)


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_frames_keep_names_text_blanks_and_dates(library, saved):
    module = pytest.importorskip(library)
    columns = {
        "Größe (cm)": [170, None],
        "sex": ["f", None],
        "seen": [datetime.datetime(2020, 1, 2, 3), None],
        "stay": [datetime.timedelta(minutes=2), None],
    }
    struct = saved((module.table if library == "pyarrow" else module.DataFrame)(columns))
    assert struct["original_names"] == {"Grosse_cm": "Größe (cm)"}
    assert_array_equal([struct["Grosse_cm"], struct["stay"]], [[170, np.nan], [120, np.nan]])
    assert (struct["sex"][0], len(struct["sex"][1]), struct["seen"][0]) == ("f", 0, "2020-01-02T03:00:00")


def test_no_column_is_lost_to_another_of_a_like_name(saved):
    names = ["a b", "a_b", "a_b", "end", "", "年齢", "original_names", "z" * 70, "z" * 71, 7]
    struct = saved(pd.DataFrame([range(10)], columns=names))
    originals = struct.pop("original_names")
    assert list(struct.values()) == list(range(10)) and struct["a_b"] == 1 and "end" not in struct
    assert ["".join(originals.get(field, field)) for field in struct] == list(map(str, names))


def test_what_has_no_names_stays_a_matrix(saved):
    assert_array_equal(saved(pd.DataFrame(np.eye(2))), np.eye(2))
    assert_array_equal(saved(X["dose"]), X["dose"])
    assert list(saved(X.mean())["index"]) == list(X)


def test_a_microvolt_does_not_become_a_volt(tmp_path):
    ml.save(tmp_path / "units.mat", table=pd.DataFrame({"\u00b5V": [1.0], "Größe": [2.0]}))
    assert scipy.io.loadmat(tmp_path / "units.mat")["table"].dtype.names[:2] == ("uV", "Grosse")
