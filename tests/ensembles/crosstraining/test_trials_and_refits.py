"""Stopping losers and refitting winners change the model, and never flatter what is said about it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_friedman1
from sklearn.model_selection import KFold

import entool as et
from entool.core.data import Context
from entool.core.gate.admission import admit
from entool.ensembles.crosstraining.mixture import Selection
from entool.ensembles.crosstraining.nested_estimate import held_out_outputs
from entool.ensembles.crosstraining.population_fits import PopulationFits
from entool.ensembles.crosstraining.trials import hold_trials

X, Y = make_friedman1(200, 7, noise=0.3, random_state=0)


@pytest.fixture(scope="module")
def default():
    return et.crosstrain(X, Y, seed=0)


def test_losers_stop_after_two_partitions_and_come_last(default):
    board, stopped = default.info["leaderboard"], default.info["stopped"]
    assert "ridge" in [entry["name"] for entry in board[-stopped:]]
    assert {(entry["trained"], entry["weight"]) for entry in board[-stopped:]} == {(2, 0)}
    assert min(entry["trained"] for entry in board[:-stopped]) == 5
    assert not default.info["cut"] and f"The last {stopped}" in str(default)


def test_refits_train_on_all_rows_and_test_on_none(default):
    assert default.info["training"][:, -1].all() and not default.info["test"][:, -1].any()
    steady = np.array([member.kind != "mars" for member in default.members])
    refits = default.info["member_partition"] == 5
    assert default.weights[refits].sum() == pytest.approx(2 / 3 * default.weights[steady].sum())


def test_an_erratic_kind_keeps_its_weight_spread_over_the_partitions():
    asked, plain = (et.crosstrain(X, Y, [et.mars()], refit=refit, seed=0) for refit in (True, False))
    assert_array_equal(et.predict(asked, X), et.predict(plain, X))
    assert_array_equal(et.out_of_train(asked), et.out_of_train(plain))


def test_the_default_finds_a_sum_of_few_inputs_among_idle_ones():
    new, truth = make_friedman1(2000, random_state=99)
    fits = [et.crosstrain(*make_friedman1(200, noise=1.0, random_state=seed), seed=0) for seed in range(5)]
    assert np.median([np.mean((et.predict(model, new) - truth) ** 2) for model in fits]) < 0.35


def test_refits_leave_the_estimate_as_it_is(default):
    without = et.crosstrain(X, Y, refit=False, seed=0)
    assert without.info["test"].shape == (200, 5)
    assert_array_equal(et.out_of_train(without), et.out_of_train(default))


def test_a_refit_is_the_model_trained_on_all_rows():
    model = et.crosstrain(X, Y, [et.ridge()], repeats=2, refit=True, seed=0)
    refits = et.predict_members(model, X)[:, model.info["member_partition"] >= 10]
    assert_allclose(refits.T, [et.predict(et.train(et.ridge(), X, Y), X)] * 2)
    assert model.weights.sum() == pytest.approx(1)


def test_a_row_that_no_partition_trains_on_stays_out_of_the_refit():
    matrix = np.column_stack([np.arange(200) % 2, 1 - np.arange(200) % 2])
    matrix[:10] = [1, 2]
    model = et.crosstrain(X, Y, [et.ridge()], partitions=matrix, refit=True)
    assert_array_equal(model.info["training"][:, -1], np.arange(200) >= 10)


def test_a_saved_splitter_does_not_count_the_refit_as_a_partition(tmp_path):
    model = et.crosstrain(X, Y, [et.ridge()], partitions=KFold(3), refit=True, seed=0)
    et.save(model, tmp_path / "model")
    assert_allclose(et.predict(et.train(et.load(tmp_path / "model"), X, Y, seed=0), X), et.predict(model, X))


def test_a_single_partition_with_a_refit_still_warns():
    with pytest.warns(et.EntoolWarning, match="single partition"):
        et.generalization_error(et.crosstrain(X, Y, [et.ridge()], partitions=1, refit=True, seed=0))


def test_refits_do_not_make_noise_look_important():
    noise = np.random.default_rng(0).normal(size=200)
    model = et.crosstrain(X, noise, [et.extra_trees(20, shrinkage=0)], refit=True, seed=0)
    assert np.abs(et.importance(model, X, noise, seed=0).values).max() < 0.15


@pytest.mark.parametrize("repeats", [1, 2])
def test_luck_in_a_trial_does_not_reach_the_estimate(repeats):
    """Forty models ignore y and repeat one input each. So no y may change the held-out output of its own row."""
    echo = et.register_kind(
        "echo", fit=lambda params, *_: (dict(params), {}), evaluate=lambda s, X: X[:, s["at"]], defaults={"at": 0}
    )
    inputs, y = np.random.default_rng(0).normal(size=(120, 40)), np.random.default_rng(1).normal(size=120)
    splits = [split for seed in range(repeats) for split in KFold(4, shuffle=True, random_state=seed).split(inputs)]
    selection = Selection("greedy", "equal", 0, np.empty(0, dtype=np.intp))

    def held_out(y):
        fits = PopulationFits([echo(at=at) for at in range(20)], splits, admit(inputs, y), Context(0))
        finalists = hold_trials(fits, selection, lambda model, weight: [echo(at=20 + model)] * (weight > 0.05))
        assert 20 < len(fits.models) > len(finalists.models)
        fits.train_everywhere(finalists.models.tolist())
        return held_out_outputs(fits.out_of_fold(), finalists, selection)

    before = held_out(y)
    for _, test in splits[:4]:
        changed = y.copy()
        changed[test] = inputs[test, 3]
        after = held_out(changed)
        assert_allclose(after[test], before[test])
        assert not np.allclose(after, before)


@pytest.mark.parametrize("y", [Y, Y > 14], ids=["values", "classes"])
def test_effort_tries_variants_and_is_the_same_on_any_cores(y):
    one, two = (et.crosstrain(X, y, effort=3, seed=0, n_jobs=n_jobs) for n_jobs in (1, 2))
    assert_array_equal(et.out_of_train(one), et.out_of_train(two))
    assert_array_equal(et.predict_members(one, X), et.predict_members(two, X))
    plain = et.crosstrain(X, y, effort=3, select="best", seed=0)
    assert {entry["name"] for entry in one.info["leaderboard"]} > {entry["name"] for entry in plain.info["leaderboard"]}
