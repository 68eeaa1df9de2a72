"""What every registered kind must do. A new kind is tested by being registered."""

import inspect
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import entool as et
from entool.core.gate.admission import admit
from entool.core.registry import KINDS, refusal

# The first is a constant by design, and the others learn from a series.
CONSTANTS, FROM_SERIES = {"baseline", "constant"}, {"forecaster", "smoother", "stepper"}
OF_OTHER_TASKS = {"cox", "aft", "proportional_odds"}  # tests/core/tasks/test_every_kind.py has their contract
NAMES = sorted(name for name, kind in KINDS.items() if kind.built_in and name not in FROM_SERIES | OF_OTHER_TASKS)
every_kind = pytest.mark.parametrize("name", NAMES)


def make(name):
    from sklearn.linear_model import LinearRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    required = {
        "model": et.ridge(1),
        "models": [et.ridge(1), et.knn(metric="standard")],
        "steps": [et.select_inputs(3)],
        "estimator": make_pipeline(StandardScaler(), LinearRegression()),
    }
    signature = inspect.signature(KINDS[name].constructor).parameters
    arguments = {key: required[key] for key, p in signature.items() if key in required and p.default in (p.empty, None)}
    if "size" in signature and ("model" in arguments or "models" in arguments):
        arguments["size"] = 30 if name in ("boosting", "screened_subspaces") else 6
    return KINDS[name].constructor(**arguments)


def rows(count, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(count, 3))
    return X, X[:, 0] + 0.5 * X[:, 1] + 0.3 * np.sin(2 * X[:, 0]) + 0.1 * rng.normal(size=count)


def suits(model, X, y, **arguments):
    return refusal(model, admit(X, y, **arguments)) is None


def problem(name, count):
    """A regression, unless the kind only classifies."""
    model, (X, y) = make(name), rows(count)
    return model, X, y if suits(model, X, y) else y > np.median(y)


def outputs(model, X):
    return et.predict(model, X) if model.classes is None else et.predict_proba(model, X)


@every_kind
def test_it_learns_values(name):
    model, (X, y), (X_new, y_new) = make(name), rows(150), rows(300, 1)
    if not suits(model, X, y):
        with pytest.raises(ValueError, match="classif"):
            et.train(model, X, y)
        return
    error = np.mean((et.predict(et.train(model, X, y, seed=0), X_new) - y_new) ** 2) / y_new.var()
    assert error < (1.05 if name in CONSTANTS else 0.35)


@every_kind
@pytest.mark.parametrize("edges", [[0], [-0.5, 0.5]])
def test_it_learns_classes(name, edges):
    model, (X, y), (X_new, y_new) = make(name), rows(150), rows(300, 1)
    labels, truth = (np.array(["a", "b", "c"])[np.digitize(values, edges)] for values in (y, y_new))
    trained = et.train(model, X, labels, seed=0)
    p = et.predict_proba(trained, X_new)
    assert_allclose(p.sum(axis=1), 1)
    assert_array_equal(et.predict(trained, X_new), trained.classes[p.argmax(axis=1)])
    loss = -np.log(p[np.arange(300), np.searchsorted(trained.classes, truth)]).mean()
    assert loss < (1.05 if name in CONSTANTS else 0.8) * np.log(len(edges) + 1)


@every_kind
def test_a_seed_repeats_for_any_n_jobs_and_nothing_else_changes(name):
    model, X, y = problem(name, 60)
    before = pickle.dumps((model, X, y, np.random.get_state()))  # noqa: NPY002
    one, two = (et.train(model, X, y, seed=3, n_jobs=n_jobs) for n_jobs in (1, 2))
    assert pickle.dumps((model, X, y, np.random.get_state())) == before  # noqa: NPY002
    assert_array_equal(outputs(one, X), outputs(two, X))
    assert_array_equal(outputs(pickle.loads(pickle.dumps(one)), X), outputs(one, X))
    assert "60 rows" in str(one)


@every_kind
def test_units_do_not_matter(name):
    model, X, y = problem(name, 60)
    X_new, (gains, offsets), numeric = rows(50, 1)[0], ([1e-6, 3.0, 1e5], [1e-3, -40, 1e7]), y.dtype == float
    plain = outputs(et.train(model, X, y, seed=0), X_new)
    scaled = outputs(
        et.train(model, X * gains + offsets, 1e4 * y - 3e5 if numeric else y, seed=0), X_new * gains + offsets
    )
    assert_allclose((scaled + 3e5) / 1e4 if numeric else scaled, plain, atol=2e-3)


@every_kind
def test_weights_are_honoured_or_refused(name):
    model, X, y = problem(name, 100)
    numeric, spoiled = y.dtype == float, np.arange(100) % 2 == 0
    y, weights = np.where(spoiled, y + 4 if numeric else True, y), np.where(spoiled, 1e-3, 1)
    if not suits(model, X, y, weights=weights):
        with pytest.raises(ValueError, match="weights"):
            et.train(model, X, y, weights=weights)
        return
    X_new = rows(300, 1)[0]
    plain, weighted = (
        outputs(et.train(model, X, y, weights=w, seed=0), X_new).reshape(300, -1)[:, -1] for w in (None, weights)
    )
    assert plain.mean() - weighted.mean() > (1 if numeric else 0.1)


@every_kind
def test_eps_is_honoured_or_refused(name):
    model, X, y = problem(name, 60)
    y = np.exp(y) if y.dtype == float else y
    if y.dtype != float or not suits(model, X, y, eps=1.0):
        with pytest.raises(ValueError, match="eps"):
            et.train(model, X, y, eps=1.0)
        return
    plain, *wide = (et.predict(et.train(model, X, y, eps=eps, seed=0), X) for eps in (0.0, 1.0, 4.0))
    chooses_only = np.size(model.params.get("penalty")) == 1 and name == "grid_ridge"  # it has nothing to choose
    assert chooses_only or np.abs(np.array(wide) - plain).max() > 1e-3


@every_kind
@pytest.mark.filterwarnings("ignore:Only .* random subspaces")
@pytest.mark.parametrize("case", ["constant and duplicate columns", "wide", "tiny", "missing", "constant y", "groups"])
def test_it_survives(name, case):
    model, X, y = problem(name, 6 if case == "tiny" else 24)
    if case == "constant and duplicate columns":
        X = np.column_stack([X, X[:, 0], np.full(len(X), 7.0)])
    elif case == "wide":
        X = np.hstack([X, np.random.default_rng(1).normal(size=(len(X), 40))])
    elif case == "missing":
        X[::5, 1] = np.nan
    elif case == "constant y" and y.dtype == float:
        y = np.full(len(X), 2.5)
    trained = et.train(model, X, y, groups=np.arange(len(X)) % 2 if case == "groups" else None, seed=0)
    found = outputs(trained, X + 0.1)
    assert np.isfinite(found).all()
    if y.dtype == float:
        assert np.abs(found - y.mean()).max() <= 4 * np.ptp(y) + 1e-9


@every_kind
def test_its_variety_trains(name):
    if not KINDS[name].variety:
        assert len(et.varied(make(name), 2, "start")) == 2
        return
    model, X, y = problem(name, 50)
    population = et.varied(model, 4)
    assert len(set(map(str, population))) > 1
    assert np.isfinite(outputs(et.train(et.ensemble(population), X, y, seed=0), X)).all()
