"""Frames at the gate, and files as people save them."""

import io
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import entool as et
from entool.core.gate.admission import admit, encode_targets
from entool.core.gate.new_rows import encode_inputs

pl = pytest.importorskip("polars")

RNG = np.random.default_rng(0)
ROWS = 40
COLUMNS = {
    "dose": RNG.uniform(1, 9, ROWS).round(1).tolist(),
    "site": ["north", "east", "west", None] * 10,
    "visits": [3, 1, None, 8, 2] * 8,
    "smoker": [True, False, False, None, True, False, True, True] * 5,
}
FRAME = pd.DataFrame(COLUMNS)
Y = (FRAME.dose + 2 * (FRAME.site == "east") + 0.1 * RNG.normal(size=ROWS)).round(2).to_numpy()
BY_HAND = np.array(
    [
        [dose, *(np.nan if site is None else site == level for level in ("east", "north", "west")), visits, smoker]
        for dose, site, visits, smoker in zip(*COLUMNS.values(), strict=True)
    ],
    dtype=float,
)
TABLES = {
    "pandas": FRAME,
    "nullable": FRAME.convert_dtypes(),
    "object": FRAME.astype(object),
    "categorical": FRAME.astype({"site": pd.CategoricalDtype(["west", "unused", "north", "east"])}),
    "polars": pl.DataFrame(COLUMNS),
    "polars decimal": pl.DataFrame(COLUMNS).cast({"dose": pl.Decimal(5, 1)}),
    "polars categorical": pl.DataFrame(COLUMNS).cast({"site": pl.Categorical}),
    "dict": COLUMNS,
    "rows": list(zip(*COLUMNS.values(), strict=True)),
}


@pytest.fixture(scope="module")
def model():
    return et.train(et.ridge(), FRAME, Y)


@pytest.mark.parametrize("form", TABLES)
def test_every_table_is_encoded_as_by_hand(form, model):
    np.testing.assert_array_equal(admit(TABLES[form], Y).X, BY_HAND)
    np.testing.assert_array_equal(encode_inputs(model.schema, TABLES[form]), BY_HAND)


def test_the_schema_names_inputs_and_categories(model):
    assert model.schema.names == tuple(COLUMNS)
    assert model.schema.categories == (None, ("east", "north", "west"), None, None)
    assert model.schema.input_of_column.tolist() == [0, 1, 1, 1, 2, 3]


def test_columns_match_by_name_and_extra_ones_are_ignored(model):
    other = FRAME.iloc[:, ::-1].assign(when=pd.Timestamp("2020-01-01"), wild=np.inf)
    np.testing.assert_array_equal(et.predict(model, other), et.predict(model, FRAME))


def test_one_row_in_any_form(model):
    row = FRAME.iloc[1]
    for form in (row, row[::-1], row.to_dict(), row.tolist(), FRAME[1:2]):
        np.testing.assert_allclose(et.predict(model, form), et.predict(model, FRAME)[1:2])
    single = et.train(et.ridge(), FRAME[["dose"]], Y)
    np.testing.assert_allclose(et.predict(single, row), et.predict(single, FRAME.dose)[1:2])


def test_a_column_of_new_rows_may_be_all_missing(model):
    for mark in (None, np.nan, pd.NA):
        assert np.isnan(encode_inputs(model.schema, FRAME.assign(site=mark, visits=mark))[:, 1:5]).all()


def test_outputs_match_by_name():
    outputs = pd.DataFrame({"heat": Y, "cool": -Y})
    np.testing.assert_array_equal(encode_targets(admit(FRAME, outputs).schema, outputs.iloc[:, ::-1], ROWS), outputs)


def test_an_unseen_category_warns_and_counts_as_missing(model):
    with pytest.warns(et.EntoolWarning, match="'site'.*'North'.*'north'"):
        unseen = et.predict(model, FRAME.assign(site="North"))
    np.testing.assert_array_equal(unseen, et.predict(model, FRAME.assign(site=None)))


def test_a_categorical_dtype_makes_categories_of_anything():
    table = pd.DataFrame({"code": ["2,6", "10"] * 20, "band": pd.cut(FRAME.dose, [0, 5, 9]), "n": [4, 7] * 20})
    data = admit(table.astype("category"), Y)
    assert data.schema.categories == (("10", "2,6"), ("(0, 5]", "(5, 9]"), (4, 7))
    np.testing.assert_array_equal(encode_inputs(data.schema, table.astype({"n": float})), data.X)


@pytest.mark.parametrize(
    "levels", [["1st", "2nd"], ["18-25", "26-40"], ["10 mg", "20 mg"], ["T1", "T2"], ["May", "Jun"]]
)
def test_ordinary_categories_with_digits_pass(levels):
    assert admit(pd.DataFrame({"a": levels * 20}), Y).X.shape == (ROWS, 2)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([f"P{at}" for at in range(ROWS)], "identifier"),
        (pd.date_range("2020-01-01", periods=ROWS), "dates"),
        (pd.date_range("2020-01-01", periods=ROWS, tz="UTC"), "dates"),
        (pd.date_range("2020-01-01", periods=ROWS).date, "dates"),
        (pd.period_range("2020-01", periods=ROWS, freq="M"), "dates"),
        (pd.to_timedelta(range(ROWS), "D"), "dates"),
        (["2020-01-31", "2020-02-01"] * 20, "dates"),
        (["31.01.2020", "1.2.2020"] * 20, "dates"),
        (["1/31/20 10:00", "3 Feb 2020"] * 20, "dates"),
        (["2,6", "3"] * 20, "'2,6'. Read the file with decimal=\",\"."),
        (["2,600", "3,100"] * 20, "thousands"),
        (["1", "2"] * 20, "to_numeric.*category"),
        (["5%", "<0.1"] * 20, "holds numbers"),
        ([f"{at % 20} kg" for at in range(ROWS)], "units"),
        ([1.5, 2.5, "?", 4.0] * 10, r"row 2.*'\?'.*na_values"),
        ([1.0, np.inf] * 20, "inf in row 1"),
        ([1j] * ROWS, "complex"),
        ([[1, 2]] * ROWS, "in each row"),
    ],
)
def test_a_column_that_cannot_be_used_is_named(column, message):
    with pytest.raises((ValueError, TypeError), match=f"Column 'odd' of X.*{message}"):
        admit(FRAME.assign(odd=column), Y)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": FRAME.assign(arm=["Drug", "drug "] * 20)}, "'arm'.*'Drug' and 'drug '"),
        ({"y": ["ill", "Ill", "well", "well", "well"] * 8}, "y has both 'Ill' and 'ill'"),
        ({"X": FRAME.assign(outcome=Y)}, "'outcome' of X is a copy of y"),
        ({"X": FRAME.assign(outcome=["u", "v"] * 20), "y": [0, 1] * 20}, "'outcome' of X is a copy of y"),
        ({"X": FRAME.assign(patient_id=range(ROWS))}, "'patient_id'.*identifier"),
        ({"X": FRAME.assign(who=pd.Categorical(range(ROWS)))}, "'who'.*identifier"),
        ({"X": FRAME.assign(who=list("abcde") * 8), "groups": [5, 4, 3, 2, 1] * 8}, "'who' of X names the groups"),
        ({"y": pd.Series(Y)[::-1]}, "X and y have different pandas indexes"),
        ({"weights": pd.Series(1.0, index=range(1, ROWS + 1))}, "X and weights"),
    ],
)
def test_likely_mistakes_are_pointed_out(arguments, message):
    with pytest.warns(et.EntoolWarning, match=message):
        admit(**{"X": FRAME, "y": Y, **arguments})


def test_empty_columns_give_the_clean_result(model):
    with pytest.warns(et.EntoolWarning, match="empty.*'Unnamed: 4', 'note'"):
        padded = et.train(et.ridge(), FRAME.assign(**{"Unnamed: 4": np.nan, "note": " "}), Y)
    np.testing.assert_array_equal(et.predict(padded, FRAME), et.predict(model, FRAME))


CSV = FRAME.assign(y=Y).to_csv(index=False)
CARELESS = {
    "sep=';'": (FRAME.to_csv(index=False, sep=";"), {}),
    r"sep='\\t'": (FRAME.to_csv(index=False, sep="\t"), {}),
    "'dose'.*decimal=": (FRAME.to_csv(index=False, sep=";", decimal=","), {"sep": ";"}),
    "title.*skiprows": ("Trial 7,,,\n" + FRAME.to_csv(index=False), {}),
    "'dose'.*row 0.*'mg'.*skiprows": (FRAME.to_csv(index=False).replace("\n", "\nmg,,,\n", 1), {}),
    "index_col=0": (FRAME.to_csv(), {}),
}


@pytest.mark.parametrize("message", CARELESS)
def test_a_carelessly_read_file_gets_its_remedy(message, model):
    text, options = CARELESS[message]
    table = pd.read_csv(io.StringIO(text), **options)
    with pytest.raises(ValueError, match=message):
        et.train(et.ridge(), table, np.resize(Y, len(table)))
    if message != "index_col=0":
        with pytest.raises(ValueError, match=message):
            et.predict(model, table)


def test_empty_rows_are_named(model):
    table = pd.read_csv(io.StringIO(CSV + ",,,,\n"))
    with pytest.raises(ValueError, match=r"row 40.*dropna\(how='all'\)"):
        et.train(et.ridge(), table.drop(columns="y"), table.y)
    with pytest.warns(et.EntoolWarning, match="no usable input in row 40"):
        et.predict(model, table)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (FRAME.drop(columns="dose"), "lacks the column 'dose'"),
        (FRAME.iloc[0].drop("dose"), "lacks the column 'dose'"),
        (FRAME.rename(columns={"dose": "Dose "}), "It has 'Dose '"),
        (FRAME.rename(columns={"dose": "doses"}), "Did you mean 'doses'"),
        (FRAME.set_axis(["dose", "site", "dose", "smoker"], axis=1), "2 columns named 'dose'"),
        (FRAME.assign(dose="high"), "'dose' of X must hold numbers"),
        (pl.LazyFrame(COLUMNS), "Collect"),
    ],
)
def test_a_bad_table_of_new_rows_is_refused(table, message, model):
    with pytest.raises((ValueError, TypeError), match=message):
        et.predict(model, table)


def test_many_rows_are_predicted_without_encoding_them_all_at_once():
    levels = [f"level {at}" for at in range(100)]
    table = pd.DataFrame({"a": pd.Categorical(levels * 3), "b": RNG.normal(size=300)})
    model = et.train(et.ridge(), table, table.a.cat.codes + table.b)
    many = pd.concat([table] * 200)
    tracemalloc.start()
    predicted = et.predict(model, many, n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(many) * len(levels) / 4
    np.testing.assert_allclose(predicted, np.tile(et.predict(model, table), 200))


def test_excels_separator_line_is_named():
    with pytest.raises(ValueError, match="skiprows=1"):
        et.train(et.ridge(), {"sep=": ["a", "b", "a", "b"]}, [1.5, 2.5, 3.5, 4.5])
