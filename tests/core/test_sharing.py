"""What a model without its rows gives away, and what it still knows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import entool as et

RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 4))
Y = X[:, 0] + RNG.normal(size=120)


def means_in(model):
    return np.array([member.core.fill for member in model.members])


@pytest.mark.parametrize(
    "options",
    [{"partitions": 120}, {"select": "best"}, {"repeats": 30}, {"groups": np.arange(120) // 20}],
    ids=lambda options: next(iter(options)),
)
def test_all_members_have_the_same_means(options):
    model = et.crosstrain(X, Y, [et.ridge(), et.mars()], keep_rows=False, seed=0, **options)
    assert np.abs(means_in(model) - X.mean(axis=0)).max() < 1e-12 and et.stored_rows(model) == 0
    with pytest.raises(ValueError, match="only refits"):
        et.crosstrain(X, Y, [et.ridge()], keep_rows=False, refit=False, **options)


def test_a_rare_test_or_a_rare_class_exposes_its_rows():
    sparse = X.copy()
    sparse[5:, 1:] = np.nan
    for inputs, y, partitions in (sparse, Y, np.eye(5)[np.arange(120) % 5]), (X, np.arange(120) < 5, 5):
        assert et.stored_rows(et.strip(et.train(et.cv_ensemble(et.ridge(), partitions), inputs, y, seed=0))) == 5
    assert et.stored_rows(et.strip(et.train(et.cv_ensemble(et.ridge(), 5), X, Y, seed=0))) == 0


def test_leaving_each_of_many_rows_out_exposes_all():
    model = et.train(et.cv_ensemble(et.baseline(), 600), np.arange(600.0), RNG.normal(size=600), seed=0)
    assert et.stored_rows(et.strip(model)) == 600


def test_rows_that_can_be_worked_out_count_as_stored():
    model = et.train(et.cv_ensemble(et.ridge(), repeats=14), X, Y, seed=0)
    training = model.info["training"].T
    assert_allclose(np.linalg.lstsq(training / training.sum(axis=1, keepdims=True), means_in(model))[0], X, atol=1e-8)
    assert et.stored_rows(et.strip(model)) == 120
    around = et.cv_ensemble(et.crosstraining([et.ridge()], keep_rows=False), partitions=12)
    with pytest.warns(et.EntoolWarning, match="12 rows can be worked out"):
        et.train(around, X[:12], Y[:12], seed=0)


@pytest.mark.parametrize("y", [Y, np.c_[Y, X[:, 1] + Y], np.where(Y > 0, "ill", "well")], ids=["one", "two", "classes"])
def test_the_summary_is_the_estimate(y, tmp_path):
    ordinary, shareable = (et.crosstrain(X, y, [et.ridge()], keep_rows=keep, seed=0) for keep in (True, False))
    et.save(shareable, tmp_path / "model")
    positive = None if ordinary.classes is None else "ill"
    full, kept = (et.generalization_error(one, positive=positive) for one in (ordinary, et.load(tmp_path / "model")))
    pd.testing.assert_frame_equal(kept.to_frame(0.8), full.to_frame(0.8))
    assert str(kept) == str(full) and kept.outputs is None
    if positive:
        careful = et.generalization_error(et.with_threshold(shareable, 0.2, "ill"))
        assert careful.metrics["auc"] == pytest.approx(full.metrics["auc"])
        with pytest.raises(ValueError, match="validate"):
            careful.metrics["sensitivity"]
