"""Arrays at the gate: the task, shapes, sample classes, weights, groups, and every refusal."""

import enum
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import entool as et
from entool.core.gate.admission import admit, encode_targets

RNG = np.random.default_rng(0)
X = RNG.normal(size=(30, 3))
Y = X @ [1.0, -2.0, 0.5] + 0.1 * RNG.normal(size=30)
HIGH = Y > 0


def changed(array, at, value, dtype=None):
    copy = np.array(array, dtype=dtype)
    copy[at] = value
    return copy


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (HIGH, [False, True]),
        (HIGH.astype(object), [False, True]),
        (HIGH.astype(np.uint8), [0, 1]),
        (np.where(HIGH, 1.0, -1.0), [-1.0, 1.0]),
        (np.where(HIGH, "well", "ill"), ["ill", "well"]),
        (np.where(HIGH, "1", "0").tolist(), ["0", "1"]),
        (np.where(HIGH, b"b", b"a"), [b"a", b"b"]),
        (pd.Series(np.where(HIGH, 7, 3), dtype="category"), [3, 7]),
        (pd.Categorical(np.where(HIGH, 7, 3), categories=[9, 7, 3]), [3, 7]),
        (pd.Series(HIGH, dtype="boolean"), [False, True]),
        (pd.Series(HIGH, dtype="Int64"), [0, 1]),
        ([2 if high else "none" for high in HIGH], [2, "none"]),
        (np.where(HIGH, 1, 0)[:, None], [0, 1]),
    ],
)
def test_labels_come_back_as_they_were_given(y, classes):
    model = et.train(et.ridge(), X, y)
    assert [(label, type(label)) for label in model.classes.tolist()] == [(label, type(label)) for label in classes]
    predicted = et.predict(model, X)
    assert predicted.shape == np.shape(y)
    assert np.mean(predicted == np.array(y, dtype=object)) > 0.85


def test_labels_may_be_any_objects():
    Colour = enum.Enum("Colour", ["RED", "BLUE"])
    model = et.train(et.ridge(), X, [Colour.RED if high else Colour.BLUE for high in HIGH])
    assert et.predict(model, [[3, -3, 0], [-3, 3, 0]]).tolist() == [Colour.RED, Colour.BLUE]


@pytest.mark.parametrize("codes", [[0, 1, 2], [1, 2], list(range(1, 11)), list(range(10))])
def test_consecutive_codes_regress_with_a_warning_that_task_settles(codes):
    y = np.resize(codes, 30)
    with pytest.warns(et.EntoolWarning, match="task="):
        assert not admit(X, y).classify
    assert not admit(X, y, task="regression").classify
    assert admit(X, y, task="classification").schema.classes.tolist() == codes


@pytest.mark.parametrize("values", [[0, 2], [2, 3, 4], list(range(11)), [0, 0.5, 1], [-1, 0, 1], [1], [0]])
def test_other_numbers_regress_quietly(values):
    assert not admit(X, np.resize(values, 30)).classify


def test_task_regression_takes_booleans_and_numeric_categories_for_numbers():
    for y in (HIGH, HIGH.astype(int), pd.Series(HIGH.astype(int), dtype="category")):
        np.testing.assert_array_equal(admit(X, y, task="regression").y[:, 0], HIGH)


@pytest.mark.parametrize("shape", [(), (1,), (2,)])
def test_the_output_has_the_layout_of_y(shape):
    model = et.train(et.ridge(), X, RNG.normal(size=(30, *shape)))
    assert et.predict(model, X[:4]).shape == (4, *shape)
    assert et.predict(model, X[0]).shape == (1, *shape)
    assert et.predict(model, X[:0]).shape == (0, *shape)


def test_one_dimension_is_one_input():
    model = et.train(et.ridge(penalty=0), range(5), [0.5, 2.5, 4.5, 6.5, 8.5])
    np.testing.assert_allclose(et.predict(model, [10, 20]), [20.5, 40.5])
    np.testing.assert_allclose(et.predict(model, 10), [20.5])


WHOLE = np.round(10 * X)
FORMS = {
    "list": WHOLE.tolist(),
    "int8": WHOLE.astype(np.int8),
    "float16": WHOLE.astype(np.float16),
    "long": WHOLE.astype(np.longdouble),
    "big-endian": WHOLE.astype(">f8"),
    "fortran": np.asfortranarray(WHOLE),
    "strided": np.repeat(WHOLE, 2, axis=1)[:, ::2],
    "object": WHOLE.astype(object),
    "decimal": [[Decimal(value) for value in row] for row in WHOLE],
    "matrix": WHOLE.view(np.matrix),
    "masked": np.ma.array(WHOLE),
    "sparse": scipy.sparse.csr_array(WHOLE),
    "records": np.rec.fromarrays(WHOLE.T, names="a,b,c"),
    "dict": dict(zip("abc", WHOLE.T, strict=True)),
    "frame": pd.DataFrame(WHOLE),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_the_same_numbers_gives_the_same_model(form):
    expected = et.predict(et.train(et.ridge(), WHOLE, Y), WHOLE)
    np.testing.assert_array_equal(et.predict(et.train(et.ridge(), FORMS[form], Y), FORMS[form]), expected)


@pytest.mark.parametrize("mark", [None, pd.NA, "", "masked", "masked integers"])
def test_every_mark_for_missing_is_nan(mark):
    if isinstance(mark, str) and mark:
        given = np.ma.array(WHOLE if mark == "masked" else WHOLE.astype(int))
        given[4, 1] = np.ma.masked
    else:
        given = changed(WHOLE, (4, 1), mark, object).tolist()
    np.testing.assert_array_equal(admit(given, Y).X, changed(WHOLE, (4, 1), np.nan))


def test_a_missing_input_is_filled_with_its_mean():
    holed = changed(X, (4, 1), np.nan)
    filled = changed(X, (4, 1), np.nanmean(holed[:, 1]))
    np.testing.assert_allclose(
        et.predict(et.train(et.ridge(), holed, Y), holed), et.predict(et.train(et.ridge(), filled, Y), filled)
    )


REFUSED = [
    ({"X": changed(X, (4, 1), -np.inf)}, "Column 1 of X holds -inf in row 4"),
    ({"X": changed(X, (4, 1), np.inf), "sampleclass": [1] + [0] * 29}, "row 4"),
    ({"X": changed(X, (4, 1), 1e200)}, "row 4.*rescale"),
    ({"X": changed(X, (4, 1), 10**400, object)}, "Column 1 of X.*too large"),
    ({"X": X * [1, 1, 1e-200]}, "Column 2 of X.*Rescale"),
    ({"X": X * np.nan}, "Every value of X is missing"),
    ({"X": X + 1j}, "complex"),
    ({"X": changed(X, (4, 1), 1j, object)}, "complex"),
    ({"X": X.astype(str)}, "text that holds numbers"),
    ({"X": changed(X, (4, 1), {}, object)}, "Column 1 of X must hold one number or label"),
    ({"X": X[:, :, None]}, "reshape"),
    ({"X": X[:, :0]}, "at least one row and one column"),
    ({"X": [], "y": []}, "at least one row"),
    ({"X": [[1, 2], [3]]}, "differ in length"),
    ({"X": {"a": [1, 2], "b": [1]}}, "'b' of X has 1 rows"),
    ({"X": "data.csv"}, "pandas"),
    ({"X": iter(X)}, "must be an array"),
    ({"X": np.broadcast_to(0.0, (30, 10**9))}, "GiB"),
    ({"X": scipy.sparse.coo_array((30, 10**9))}, "GiB"),
    ({"X": np.arange(30).astype("datetime64[D]")}, "dates"),
    ({"y": None}, "y must be an array"),
    ({"y": Y[:-1]}, "y has 29 rows and X has 30"),
    ({"y": Y[None]}, "transpose y"),
    ({"y": X[:, :0]}, "no columns"),
    ({"y": changed(Y, 7, np.nan)}, "y is missing in row 7"),
    ({"y": np.ma.masked_equal(Y, Y[7])}, "y is missing in row 7"),
    ({"y": changed(Y, 7, np.inf)}, "y holds inf in row 7"),
    ({"y": changed(HIGH, 7, np.inf, float), "task": "classification"}, "y holds inf in row 7"),
    ({"y": ["a", "b", np.nan] * 10}, "y is missing in row 2.* 9 more"),
    ({"y": changed(Y, 7, "n.d.", object)}, "row 7.*'n.d.'"),
    ({"y": ["2,6", "3,1"] * 15}, 'decimal=","'),
    ({"y": np.arange(30).astype("datetime64[D]")}, "dates"),
    ({"y": ["a"] * 30}, "only one class"),
    ({"y": Y, "task": "classification"}, "too many to be classes"),
    ({"y": ["a", "b"] * 15, "task": "regression"}, "Regression needs numbers"),
    ({"y": X > 0}, "one column of labels"),
    ({"y": HIGH, "eps": 0.1}, "eps"),
    ({"task": "classify"}, "Did you mean 'classification'"),
    ({"eps": -1}, "eps"),
    ({"sampleclass": HIGH}, "reads both ways"),
    ({"sampleclass": [0.5] * 30}, "0.5 in row 0"),
    ({"sampleclass": [1] * 30}, "No row has sampleclass 0"),
    ({"sampleclass": ["train"] * 30}, "0 trains"),
    ({"sampleclass": np.zeros((30, 2))}, "one value for each row"),
    ({"weights": changed(np.ones(30), 3, -1)}, "row 3.* is -1"),
    ({"weights": changed(np.ones(30), 3, np.nan)}, "row 3.* is nan"),
    ({"weights": np.zeros(30)}, "weight above 0"),
    ({"weights": [1, 2]}, "weights has 2 rows and X has 30"),
    ({"groups": "patient"}, r"table\['patient'\]"),
    ({"groups": ["a", None] * 15}, "groups is missing in row 1"),
]


@pytest.mark.parametrize(("arguments", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_bad_training_data_are_refused_by_name(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        et.train(et.ridge(), **{"X": X, "y": Y, **arguments})


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (X[:, :2], "2 columns.*trained on 3"),
        (X.T, "transpose"),
        ([1, 2], "2 columns"),
        (changed(X, (4, 1), np.inf), "Column 1 of X holds inf in row 4"),
        (changed(X, (4, 1), np.inf, np.float32), "row 4"),
        (changed(X, (4, 1), np.inf, object), "row 4"),
        (changed(X, (4, 1), 1e300), "row 4"),
        ([[1, "two", 3]], "Column 1 of X must hold numbers, and has 'two'"),
    ],
)
def test_bad_new_rows_are_refused_by_name(rows, message):
    with pytest.raises(ValueError, match=message):
        et.predict(et.train(et.ridge(), X, Y), rows)


@pytest.mark.parametrize("size", [1e-300, 3.0, 1e307])
def test_only_the_ratios_of_weights_matter(size):
    weights = np.resize([1.0, 2.0, 3.0], 30)
    np.testing.assert_allclose(admit(X, Y, weights=size * weights).weights, weights / 2)
    assert not admit(X, Y, weights=np.full(30, size)).weighted


def test_groups_of_any_type_become_codes():
    expected = np.resize([1, 0, 2], 30)
    long_numbers = pd.Series(2**60 + expected, dtype="Int64")
    for groups in (np.resize(["b", "a", "c"], 30), long_numbers, expected.astype("datetime64[D]"), expected[None]):
        np.testing.assert_array_equal(admit(X, Y, groups=groups).groups, expected)


def test_a_copy_of_y_is_pointed_out():
    for y, copy in ((Y, Y), (HIGH, 5.0 - HIGH)):
        with pytest.warns(et.EntoolWarning, match="Column 3 of X is a copy of y"):
            admit(np.column_stack([X, copy]), y)
        admit(np.column_stack([X, changed(copy, -1, 9.0), np.ones(30)]), y)


def test_targets_to_judge_by_are_checked_too():
    classes, values = admit(X, np.where(HIGH, "b", "a")).schema, admit(X, Y).schema
    np.testing.assert_array_equal(encode_targets(classes, ["b", "b"], 2), [[0, 1], [0, 1]])
    for schema, y, message in [
        (classes, ["b", "c"], "label 'c' in row 1"),
        (classes, ["b", None], "missing in row 1"),
        (values, [1, np.nan], "missing in row 1"),
        (values, [1, np.inf], "inf in row 1"),
        (values, [1, 2, 3], "3 rows"),
        (values, np.ones((2, 2)), "2 columns"),
    ]:
        with pytest.raises(ValueError, match=message):
            encode_targets(schema, y, 2)
