"""Whole studies of recordings."""

import runpy

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter
from scipy.stats import spearmanr
from signal_sets import bursts, tones
from sklearn.model_selection import cross_val_score

import entool as et
from entool.core import training, views
from entool.core.registry import KINDS
from entool.estimators import EntoolClassifier

SMALL = et.pipeline([et.convolutions(size=1000)], et.ridge())


@pytest.fixture(scope="module")
def study():
    signals, ill = bursts(160, channels=3)
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"age": rng.normal(60, 9, 160), "sex": rng.choice(["f", "m"], 160)})
    table.loc[::9, "age"] = np.nan
    cases = et.recordings([pd.DataFrame(one, columns=["F3", "<Cz>", "O1"]) for one in signals], 64, covariates=table)
    return et.crosstrain(cases[:80], ill[:80], seed=0), cases, ill


def test_it_finds_a_burst_and_judges_itself(study):
    model, cases, ill = study
    assert et.validate(model, cases[80:], ill[80:]).metrics["accuracy"] > 0.95
    assert et.generalization_error(model).metrics["accuracy"] > 0.9
    E, mean_error, ambiguity = et.ens_decompose(model, cases[80:], ill[80:])
    assert pytest.approx(mean_error - ambiguity) == E
    of_members = [et.predict_proba(member, cases[80:83]) for member in model.members]
    assert_allclose(np.tensordot(model.weights, of_members, 1), et.predict_proba(model, cases[80:83]))
    with pytest.warns(et.EntoolWarning, match="rows that the model was trained on"):
        et.validate(model, cases[:80][::-1], ill[:80][::-1])


@pytest.mark.parametrize("rows", [slice(80), slice(80, None)])
def test_importance_names_the_channel_and_the_time(study, rows):
    model, cases, ill = study
    found = et.importance(model, cases[rows], ill[rows], stretches=4, repeats=1)
    quiet = ["age", "sex", "F3", "<Cz>", "0 to 0.5 s", "0.5 to 1 s", "1.5 to 2 s"]
    assert set(found.names) == {*quiet, "recording", "O1", "1 to 1.5 s"}
    assert min(found["O1"], found["1 to 1.5 s"]) > 0.5 * found["recording"] > 0.2
    assert max(found[name] for name in quiet) < 0.1 * found["recording"]


def test_importance_of_sets_and_of_recordings_of_any_length():
    rng = np.random.default_rng(0)
    loud = np.arange(80) % 2 == 1
    signals = [rng.normal(size=length) for length in rng.integers(100, 300, 80)]
    for at in np.flatnonzero(loud):
        signals[at][: len(signals[at]) // 4] *= 4
    cases = et.recordings(signals)
    model = et.train(et.pipeline([et.interval_quantiles(500)], et.extra_trees(32)), cases[:40], loud[:40], seed=0)
    sets = {"early": "0% to 25% of the time", "late": [3, 4], "all": slice(1, None)}
    found = et.importance(model, cases[40:], loud[40:], stretches=4, sets=sets)
    assert found["early"] > 0.5 * found["all"] > 5 * abs(found["late"])


def test_stretches_owe_no_importance_to_baselines():
    rng = np.random.default_rng(0)
    y, band = rng.random(120), np.exp(-(((np.arange(100) - 62) / 2) ** 2))
    cases = et.recordings(0.1 * y[:, None] * band + rng.normal(0, 0.002, (120, 100)) + rng.normal(3, 0.5, (120, 1)))
    found = et.importance(et.train(et.pls(), cases[:80], y[:80]), cases[80:], y[80:], stretches=4)
    assert found["samples 50 to 74"] == pytest.approx(2 * y[80:].var(), rel=0.4)
    assert np.abs(found.values[[1, 2, 4]]).max() < 0.01 * found["samples 50 to 74"]


@pytest.mark.parametrize("dead", [0, np.nan])
def test_a_dead_lead_leaves_a_model_unsure(dead):
    signals, ill = bursts(100, channels=2)
    model = et.train(et.pipeline([et.convolutions(), et.interval_quantiles()], et.ridge()), et.recordings(signals), ill)
    with pytest.warns(et.EntoolWarning, match="flat or missing"):
        assert 0.3 < et.predict_proba(model, et.recordings(bursts(40, 1, channels=2)[0] * [1, dead]))[:, 1].mean() < 0.7


def test_saving_stripping_and_reporting(study, tmp_path):
    model, cases, ill = study
    for kept in model, et.strip(model):
        et.save(kept, tmp_path / "model.entool")
        loaded = et.load(tmp_path / "model.entool")
        assert_array_equal(et.predict_proba(loaded, cases[80:]), et.predict_proba(model, cases[80:]))
    et.write_report(model, tmp_path / "report.html", cases[80:], ill[80:])
    page = (tmp_path / "report.html").read_text("utf-8")
    for words in (
        "3 channels and 128 samples at 64 Hz, and 2 covariates",
        "dilated convolutions",
        "&lt;Cz&gt;",
        "1.25 s",
    ):
        assert words in page


def test_novelty_and_explanations(study):
    model, cases, _ = study
    table = pd.DataFrame({"age": [60] * 4, "sex": "f"})
    drifting = np.random.default_rng(0).normal(size=(4, 128, 3)).cumsum(axis=1)
    assert et.novelty(model, et.recordings(drifting, 64, covariates=table)).min() == 1
    assert 0.3 < et.novelty(model, cases[80:]).mean() < 0.7
    found = et.explain(model, cases[80:82])
    assert found.names == ("age", "sex", "recording")
    assert_allclose(found.base + found.values.sum(axis=1), et.predict_proba(model, cases[80:82])[:, 1])
    assert np.ptp(et.partial_dependence(model, cases[80:90], "age", grid=2).values[:, 1]) < 0.1


@pytest.mark.parametrize("task", ["regression", "count", "ordinal", "survival"])
def test_every_task_on_recordings_of_any_length(task):
    signals, frequencies = tones(140)
    rng, level = np.random.default_rng(0), (frequencies - 0.12) / 0.04
    times = np.exp(-level + 0.3 * rng.normal(size=140))
    y = {
        "regression": frequencies,
        "count": rng.poisson(np.exp(1.5 + 0.7 * level)),
        "ordinal": np.digitize(level, [-1, 0, 1]),
        "survival": np.c_[np.minimum(times, 3), times < 3],
    }[task]
    cases = et.recordings(signals)
    model = et.crosstrain(cases[:80], y[:80], task=task, seed=0)
    assert abs(spearmanr(et.predict(model, cases[80:]), frequencies[80:])[0]) > 0.9
    constant = et.train(et.baseline(), cases[:80], y[:80], task=task)
    assert et.validate(model, cases[80:], y[80:]).value < 0.5 * et.validate(constant, cases[80:], y[80:]).value
    if task == "regression":
        low, high = et.predict_interval(model, cases[80:])
        assert np.mean((low <= y[80:]) & (y[80:] <= high)) > 0.75


def test_a_covariate_does_not_drown_among_the_features():
    signals, ill = bursts(200)
    age = np.random.default_rng(2).normal(size=200)
    y, cases = age + 2.0 * ill, et.recordings(signals, covariates={"age": age})
    model = et.crosstrain(cases[:100], y[:100], seed=0)
    assert np.mean((et.predict(model, cases[100:]) - y[100:]) ** 2) < 0.2  # either alone leaves 1


def test_gaps_flat_leads_and_absent_leads_do_no_harm():
    signals, ill = bursts(160, channels=3)
    rng = np.random.default_rng(0)
    signals[rng.random(signals.shape) < 0.05] = np.nan
    signals[::3, 10:40] = signals[1::7, -20:] = signals[::5, :, 1] = np.nan
    signals[:, :, 0] = 3.3
    cases = et.recordings(signals)
    assert np.mean(et.predict(et.crosstrain(cases[:80], ill[:80], seed=0), cases[80:]) == ill[80:]) > 0.93


def test_groups_keep_a_patients_signature_from_flattering():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(24), 4)
    poles = np.cos(rng.uniform(0.3, 2.8, 24))[patient]
    cases = et.recordings([lfilter([1], [1, -1.96 * pole, 0.9604], rng.normal(size=300)) for pole in poles])
    model = et.crosstrain(cases, patient % 2, groups=patient, seed=0)
    assert et.generalization_error(model).metrics["auc"] < 0.75


def test_a_call_fits_and_applies_each_view_once(monkeypatch):
    counts = {"learn": 0, "rows": 0}
    usual = views.VIEWS["convolutions"]

    def learn(*arguments):
        counts["learn"] += 1
        return usual.learn(*arguments)

    def apply(learned, batch):
        counts["rows"] += len(batch)
        return usual.apply(learned, batch)

    monkeypatch.setitem(views.VIEWS, "convolutions", views.View(learn, apply, ""))
    signals, ill = bursts(40)
    cases, models = et.recordings(signals), [SMALL, et.pipeline([et.convolutions(size=1000), et.pca(3)], et.lda())]
    model = et.crosstrain(cases, ill, models, seed=0, n_jobs=1)
    assert counts == {"learn": 1, "rows": 41}  # one more shows the width
    et.predict(model, cases, n_jobs=1)
    et.compare(models, cases, ill, seed=0, n_jobs=1)
    assert counts == {"learn": 2, "rows": 122}


def test_rows_that_are_left_out_have_no_influence_and_threads_have_none():
    signals, ill = bursts(40)
    spoilt = np.r_[signals, 1e6 * signals[:5]]
    left_out = et.crosstrain(
        et.recordings(spoilt), np.r_[ill, ill[:5]], sampleclass=np.arange(45) // 40, seed=0, n_jobs=1
    )
    cases = et.recordings(signals)
    assert_array_equal(*(et.predict_proba(m, cases) for m in (left_out, et.crosstrain(cases, ill, seed=0, n_jobs=2))))


def test_a_short_time_limit_leaves_views_out():
    signals, ill = bursts(200, length=400)
    with pytest.warns(et.EntoolWarning, match="time limit"):
        model = et.crosstrain(et.recordings(signals), ill, time_limit=1e-3, seed=0)
    assert len(model.schema.views) == 2


def test_fifty_classes_of_two_recordings():
    rng = np.random.default_rng(0)
    shapes = rng.normal(size=(50, 100)).cumsum(axis=1)
    cases, y = et.recordings(np.tile(shapes, (3, 1)) + 0.3 * rng.normal(size=(150, 100))), np.arange(150) % 50
    model = et.crosstrain(cases[:100], y[:100], task="classification", seed=0)
    assert np.mean(et.predict(model, cases[100:]) == y[100:]) > 0.9


def test_a_model_of_long_recordings_keeps_none_and_still_reports(monkeypatch, tmp_path):
    monkeypatch.setattr(training, "KEPT_SAMPLES", 100)
    signals, frequencies = tones(40)
    cases = et.recordings(signals)
    model = et.crosstrain(cases, frequencies, [SMALL, et.baseline()], seed=0)
    assert model.record.rows.signals is None
    assert np.less(*et.predict_interval(model, cases[:3], 0.8)).all()
    et.write_report(model, tmp_path / "report.html")
    assert "That needs rows" in (tmp_path / "report.html").read_text("utf-8")
    with pytest.raises(ValueError, match="background="):
        et.explain(model, cases[:1])


def test_every_kind_sees_the_raw_samples_as_it_would_a_table(request):
    samples = runpy.run_path(str(request.config.rootpath / "tests/saved/make_samples.py"))
    X, y = samples["rows"](40, 0)
    cases = et.recordings(X)
    for name in set(samples["table_kinds"]()) - {*samples["OF_ONE_TASK"], "crosstraining"}:
        model = samples["small"](name)
        target = y if samples["can_regress"](model, X, y) else y > 0
        on_table = et.predict(et.train(model, X, target, seed=0), X)
        if KINDS[name].reads_what_it_passes:
            with pytest.raises(ValueError, match="after a step"):
                et.train(model, cases, target)
            model = et.pipeline([et.raw_samples()], model)
        assert_allclose(et.predict(et.train(model, cases, target, seed=0), cases), on_table, rtol=1e-6, err_msg=name)


def test_scikit_learn_can_split_recordings():
    signals, ill = bursts(60)
    assert cross_val_score(EntoolClassifier(SMALL), et.recordings(signals), ill, cv=3).mean() > 0.9


@pytest.mark.parametrize("view", [et.interval_quantiles(), et.signal_features()], ids=lambda view: view["step"])
def test_no_feature_is_rounding_noise_which_scaling_would_magnify(view):
    """Of z-scored signals, the mean, the log of the spread and the spectrum at 0 Hz are 0 but for their last digits."""
    rng = np.random.default_rng(0)
    signals = rng.normal(size=(60, 64))
    signals = (signals - signals.mean(axis=1, keepdims=True)) / signals.std(axis=1, keepdims=True)
    model = et.train(et.pipeline([view], et.ridge(penalty=1)), et.recordings(signals[:40]), signals[:40, 0], seed=0)
    elsewhere = signals * (1 + 1e-15 * rng.normal(size=signals.shape))
    here, there = (et.predict(model, et.recordings(each[40:])) for each in (signals, elsewhere))
    np.testing.assert_allclose(here, there, atol=1e-9)
