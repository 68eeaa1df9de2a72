"""E = E_bar - A_bar for any members, weights and rows, and each term against its definition."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import entool as et

pytest.importorskip("hypothesis")
from hypothesis import given
from hypothesis import strategies as st

KINDS = [et.baseline(), et.ridge(), et.knn(3), et.tree(2), et.pls(), et.bagging(et.ridge(), size=2)]
members = st.lists(st.tuples(st.sampled_from(KINDS), st.floats(0.01, 10)), min_size=1, max_size=4)


@given(members, st.sampled_from(["one", "several", "classes"]), st.integers(0, 2**32), st.integers(-6, 6))
def test_each_term_follows_its_definition(members, task, seed, exponent):
    rng = np.random.default_rng(seed)
    X, row_weights = rng.normal(size=(40, 3)), rng.exponential(size=16)
    values = (X[:, :2] + rng.normal(size=(40, 2))) * 10.0**exponent
    y = {"one": values[:, 0], "several": values, "classes": np.array(["a", "b", "c"])[np.arange(40) % 3]}[task]
    trained = [et.train(kind, X[:24], y[:24], seed=seed) for kind, _ in members]
    shares = np.array([weight for _, weight in members])
    model, shares = et.ensemble(trained, shares), shares / shares.sum()

    call, over_outputs = (et.predict_proba, np.sum) if task == "classes" else (et.predict, np.mean)
    truth = y[24:, None] == model.classes if task == "classes" else y[24:].reshape(16, -1)
    mean, *outputs = (call(one, X[24:]).reshape(16, -1) for one in (model, *trained))

    def distance(first, second):
        return np.average(over_outputs(np.square(first - second), axis=1), weights=row_weights)

    E, E_bar, A_bar = et.ens_decompose(model, X[24:], y[24:], row_weights)
    expected = [distance(mean, truth), *(shares @ [distance(one, to) for one in outputs] for to in (truth, mean))]
    assert_allclose([E, E_bar, A_bar], expected, rtol=1e-9, atol=1e-12 * E_bar)
    assert_allclose(E, E_bar - A_bar, rtol=1e-9)
