"""Whatever a table holds, the gate keeps its values, and reads new rows as it read the training rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import entool as et
from entool.core.gate.admission import admit
from entool.core.gate.new_rows import open_rows

pytest.importorskip("hypothesis")
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

pl = pytest.importorskip("polars")

pa = pytest.importorskip("pyarrow")

pytestmark = pytest.mark.filterwarnings("ignore::entool.EntoolWarning")

N = 12
Y = np.linspace(0.5, 3, N)
CONTAINERS = [dict, pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch]
numbers = st.floats(-1e6, 1e6, width=32)
words = st.sampled_from(["ill", "well", "größer", "b c"])


def columns_of(values):
    """The first cell is known, so that the column stays."""
    return st.builds(
        lambda first, rest: [first, *rest], values, st.lists(st.none() | values, min_size=N - 1, max_size=N - 1)
    )


tables = st.dictionaries(st.sampled_from("abcde"), columns_of(numbers) | columns_of(words), min_size=1)


def encoded(table):
    """By hand: numbers as they are, and for text one indicator for each sorted level."""
    columns = []
    for cells in table.values():
        for level in sorted(set(cells) - {None}) if isinstance(cells[0], str) else [None]:
            columns.append([np.nan if cell is None else cell if level is None else cell == level for cell in cells])
    return np.array(columns, dtype=float).T


@given(tables, st.sampled_from(CONTAINERS), st.sampled_from(CONTAINERS), st.randoms())
def test_any_container_and_order_of_columns_gives_the_same_matrix(table, first, second, random):
    data = admit(first(table), Y)
    assert_array_equal(data.X, encoded(table))
    shuffled = {name: table[name] for name in random.sample(list(table), len(table))}
    assert_array_equal(open_rows(data.schema, second(shuffled))[0:N], data.X)


@given(
    arrays(float, (N, 2), elements=numbers),
    arrays(int, N, elements=st.integers(0, 3)),
    arrays(int, N, elements=st.integers(0, 1)),
    st.floats(),
)
def test_rows_without_influence_may_hold_anything(X, weights, sampleclass, junk):
    weights[0], sampleclass[0] = 1, 0
    used = (weights > 0) & (sampleclass == 0)
    data = admit(np.where(used[:, None], X, junk), np.where(used, Y, junk), sampleclass, weights=weights)
    assert_array_equal(data.rows, np.flatnonzero(used))
    assert_array_equal(np.c_[data.X, data.y], np.c_[X, Y][used])
    assert_allclose(data.weights, weights[used] / weights[used].mean())


labels = st.one_of(
    st.lists(kind, min_size=2, max_size=4, unique=True)
    for kind in (st.integers(-(2**53), 2**53), st.booleans(), words, st.dates())
)


@given(labels)
def test_labels_come_back_as_they_were_given(levels):
    X = np.repeat(np.arange(len(levels)), 5)
    y = [levels[at] for at in X]
    model = et.train(et.tree(shrinkage=0), X, y, task="classification", seed=0)
    assert model.classes.tolist() == sorted(levels) and et.predict(model, X).tolist() == y


cells = st.none() | st.floats() | st.integers() | st.text(max_size=3) | st.booleans() | st.dates()


@given(st.lists(st.lists(cells, min_size=1, max_size=2), max_size=4), st.lists(cells, max_size=4))
def test_anything_is_admitted_whole_or_refused_with_a_sentence(X, y):
    try:
        data = admit(X, y)
    except (ValueError, TypeError) as error:
        assert str(error).endswith((".", "?")) and len(str(error).split()) > 5
    else:
        assert len(data) == len(X) == len(y) and np.isfinite(data.y).all() and not np.isinf(data.X).any()


def test_an_arrow_array_of_categories_holds_labels():
    assert admit(Y, pa.array([10, 20, 35] * 4).dictionary_encode()).schema.classes.tolist() == [10, 20, 35]
