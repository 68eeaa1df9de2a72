"""What a user's kind is promised."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import entool as et

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 2))
Y = X @ [2.0, -1.0] + 0.1 * RNG.normal(size=60)
RARE = np.arange(60) % 12 == 0


@pytest.mark.parametrize("key", ["temperature", "fill", "link", "each", "members", "decision", "packed"])
def test_it_owns_every_key_of_its_state(key, tmp_path):
    kind = et.register_kind(
        f"keeps_{key}", fit=lambda *_: ({key: 42.0}, {}), evaluate=lambda state, X: np.full(len(X), state[key])
    )
    et.save(et.train(kind(), X, Y), tmp_path / "model")
    assert_allclose(et.predict(et.load(tmp_path / "model"), X), 42)


@pytest.mark.parametrize("classes", [True, "own"])
def test_its_splits_are_stratified_also_where_it_regresses_on_indicators(classes):
    rare_in_tests = []

    def fit(params, data, context):
        if len(data) == 60:
            assert data.classify == (classes == "own")
            rare_in_tests.extend(RARE[test].sum() for _, test in data.splits(5, context.rng))
        return {"mean": data.y.mean(axis=0)}, {}

    kind = et.register_kind(
        "splitting", fit=fit, evaluate=lambda state, X: X[:, :1] * 0 + state["mean"], classes=classes
    )
    for seed in range(4):
        et.train(kind(), X, RARE, seed=seed)
    assert rare_in_tests == [1] * 20


def test_a_quantity_of_zeros_and_ones_is_not_taken_for_classes():
    seen = []
    kind = et.register_kind("spy", fit=lambda params, data, context: (seen.append(data) or {}, {}), evaluate=np.take)
    et.train(kind(), X, RARE * 1.0, task="regression")
    assert seen[0].strata is None and not seen[0].indicators
