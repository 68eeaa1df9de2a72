"""Recordings as people hold them, and what is refused."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.io
from numpy.testing import assert_allclose, assert_array_equal
from signal_sets import bursts, tones

import entool as et

pl = pytest.importorskip("polars")

SIGNALS, ILL = bursts(30, channels=2, length=48)
QUICK = et.pipeline([et.convolutions(size=500), et.interval_quantiles(200), et.signal_features()], et.ridge())


def frames(signals, columns=("I", "II")):
    return [pd.DataFrame(signal, columns=["I", "II"])[list(columns)] for signal in signals]


def answers(cases, y=ILL):
    return et.predict_proba(et.train(QUICK, cases, y, seed=0), cases)


@pytest.mark.parametrize(
    ("data", "channels_first"),
    [
        (SIGNALS.transpose(0, 2, 1).copy(), True),
        (list(SIGNALS), False),
        (SIGNALS.tolist(), False),
        (SIGNALS.astype(object), False),
        ([signal.T for signal in SIGNALS], True),
        (frames(SIGNALS[:9]) + frames(SIGNALS[9:], ["II", "I"]), True),
        ([pl.DataFrame(signal) for signal in SIGNALS], False),
        (pd.Series(list(SIGNALS)), False),
    ],
)
def test_every_form_gives_the_same_model(data, channels_first):
    assert_allclose(answers(et.recordings(data, channels_first=channels_first)), answers(et.recordings(SIGNALS)))


def test_every_form_of_one_channel_gives_the_same_model(tmp_path):
    rows = SIGNALS[:, :, 1]
    scipy.io.savemat(tmp_path / "cells.mat", {"cells": np.fromiter(rows, object)})
    cells = scipy.io.loadmat(tmp_path / "cells.mat")["cells"]
    for data in pd.DataFrame(rows), list(rows), list(map(pd.Series, rows)), rows[:, :, None], cells:
        assert_allclose(answers(et.recordings(data)), answers(et.recordings(rows, channels_first=True)))


def test_padding_and_masks_are_no_part_of_a_recording():
    signals, frequencies = tones(20)
    padded = np.array([np.r_[signal, np.full(210 - len(signal), np.nan)] for signal in signals])
    masked = np.ma.masked_equal(np.nan_to_num(padded, nan=-999), -999)
    for data in padded, masked:
        assert_array_equal(et.recordings(data).lengths, list(map(len, signals)))
        assert_allclose(*(answers(et.recordings(form), frequencies > 0.1) for form in (data, signals)))


def test_some_of_the_recordings_keep_their_covariates():
    table = pd.DataFrame({"age": np.arange(30.0) % 7, "sex": ["f", "m", "m"] * 10})
    cases = pickle.loads(pickle.dumps(et.recordings(SIGNALS, 100, covariates=table)))
    assert repr(cases) == "30 recordings of 2 channels and 48 samples at 100 Hz, with covariates"
    model = et.train(et.pipeline([et.raw_samples(), et.covariate_share(1)], et.ridge()), cases, 2 * table["age"] + 0.5)
    for rows in np.arange(30)[::-1], slice(4, 9), ILL, [3]:
        assert_allclose(et.predict(model, cases[rows]), 2 * table["age"].to_numpy()[rows] + 0.5, atol=1e-4)
    assert_allclose(et.predict(model, cases[2:][3]), [10.5], atol=1e-4)
    assert et.predict(model, cases[:0]).shape == (0,)
    with pytest.warns(et.EntoolWarning, match="different pandas indexes"):
        et.train(et.baseline(), cases, table["age"][::-1] + 0.5)


def test_channels_of_frames_match_by_name():
    model = et.train(QUICK, et.recordings(frames(SIGNALS)), ILL)
    swapped = et.recordings(frames(SIGNALS, ["II", "I"]))
    assert_allclose(et.predict_proba(model, swapped), et.predict_proba(model, et.recordings(SIGNALS)))


def test_a_frame_of_spectra_keeps_its_index_and_its_columns():
    spectra = pd.DataFrame(SIGNALS[:, :, 1], index=np.arange(30) ** 2, columns=np.arange(850, 898))
    clinic = pd.DataFrame({"age": np.arange(30.0) % 7, "ill": ILL}, index=spectra.index)[::-1]
    with pytest.warns(et.EntoolWarning, match="data and covariates have different pandas indexes"):
        et.recordings(spectra, covariates=clinic[["age"]])
    with pytest.warns(et.EntoolWarning, match="X and y have different pandas indexes"):
        et.train(et.lda(), et.recordings(spectra), clinic["ill"])
    model = et.train(et.lda(), et.recordings(spectra), ILL)
    assert_array_equal(*(et.predict_proba(model, et.recordings(own)) for own in (spectra, spectra.iloc[:, ::-1])))
    with pytest.warns(et.EntoolWarning, match="named otherwise"):
        et.predict(model, et.recordings(spectra.set_axis(spectra.columns + 2, axis=1)))


def with_value(value, where=(3, 5, 1)):
    signals = SIGNALS.copy()
    signals[where] = value
    return signals


@pytest.mark.parametrize(
    ("data", "more", "message"),
    [
        (np.zeros(50), {}, "goes in a list"),
        ([1.0, 2.0], {}, "list of numbers"),
        ([], {}, "list of nothing"),
        ("ecg.csv", {}, "must hold the samples"),
        (np.zeros((2, 3, 4, 5)), {}, "has the shape"),
        (np.array([["a"] * 9] * 3), {}, "real numbers"),
        (SIGNALS * 1j, {}, "real numbers"),
        (with_value(np.inf), {}, "row 3 .* sample 5 of channel 1"),
        (with_value(np.nan, 4), {}, "row 4 .* 0 samples"),
        ([np.zeros((50, 2)), np.zeros((50, 3))], {}, "Recording 1 has 3 channels"),
        (frames(SIGNALS[:1]) + frames(SIGNALS[:1], ["I"]), {}, "Recording 1 has the channels"),
        (SIGNALS * 1e-200, {}, "squares vanish"),
        (SIGNALS, {"fs": 0}, "fs"),
        (SIGNALS, {"covariates": np.zeros(29)}, "29 rows for 30"),
        (np.broadcast_to(0.0, (1, 2**24 + 1)), {}, "the limit"),
    ],
)
def test_what_cannot_be_recordings_is_refused(data, more, message):
    with pytest.raises((ValueError, TypeError), match=message):
        et.recordings(data, **more)


def test_more_channels_than_samples_warn():
    epochs = np.random.default_rng(0).normal(size=(2, 32, 200))
    with pytest.warns(et.EntoolWarning, match="200 channels of at most 32 samples.*channels_first=True"):
        et.recordings(epochs)
    with pytest.warns(et.EntoolWarning, match="200 channels of at most 32 samples"):
        et.window_features(list(epochs), 100, 0.25, features="moments")


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (et.recordings(frames(SIGNALS), 250, covariates=SIGNALS[:, 0]), "100 Hz.*250 Hz"),
        (et.recordings(frames(SIGNALS), covariates=SIGNALS[:, 0]), "no rate"),
        (et.recordings(SIGNALS[:, :, 0], 100, covariates=SIGNALS[:, 0]), "2 channels.*have 1"),
        (et.recordings([pd.DataFrame(SIGNALS[0], columns=["I", "V1"])], 100), "'II'.*'V1'"),
        (et.recordings(SIGNALS, 100), "with the covariates"),
        (SIGNALS, r"recordings\(X, fs=100\)"),
    ],
)
def test_new_recordings_must_be_like_those_of_training(new, message):
    model = et.train(QUICK, et.recordings(frames(SIGNALS), 100, covariates=SIGNALS[:, 0]), ILL)
    with pytest.raises((ValueError, TypeError), match=message):
        et.predict(model, new)


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (SIGNALS * 1000, "units"),
        (SIGNALS * [1, 0.001], "channel1.*units"),
        (SIGNALS * [1, 0], "channel1.*flat or missing"),
        (SIGNALS * [np.nan, 1], "channel0.*flat or missing"),
        (SIGNALS[:, :47], "47 samples"),
        (np.tile(SIGNALS, (2, 1)), "96"),
    ],
)
def test_other_units_and_lengths_warn(new, message):
    model = et.train(et.lda(), et.recordings(SIGNALS), ILL)
    with pytest.warns(et.EntoolWarning, match=message):
        et.predict(model, et.recordings(new))


def test_tables_and_recordings_are_not_taken_for_each_other():
    cases, table = et.recordings(SIGNALS), SIGNALS[:, 0]
    different_lengths = et.recordings(tones(30)[0])
    for call, message in (
        (lambda: et.crosstrain(SIGNALS, ILL), r"recordings\(X\)"),
        (lambda: et.crosstrain(tones(30)[0], ILL), r"recordings\(X\)"),
        (lambda: et.train(QUICK, table, ILL), "step for recordings"),
        (lambda: et.predict(et.train(et.lda(), table, ILL), cases), "trained on a table"),
        (lambda: et.train(et.lda(), different_lengths, ILL), "do not line up"),
        (lambda: et.train(et.lda(), [cases, cases], [0, 1]), "no array"),
        (lambda: et.pipeline([et.pca(3), et.convolutions()], et.ridge()), "before pca"),
        (lambda: et.pipeline([et.pca(3)], et.bagging(QUICK)), "outer pipeline"),
        (lambda: et.train(et.pipeline([et.covariate_share()], et.ridge()), cases, ILL), "needs covariates"),
        (
            lambda: et.train(et.pipeline([et.signal_features(bands={"a": (1, 2)})], et.lda()), cases, ILL),
            "need the rate",
        ),
        (lambda: et.coefficients(et.train(et.lda(), cases, ILL)), "no coefficients"),
        (lambda: et.partial_dependence(et.train(et.lda(), cases, ILL), cases, "recording"), "no single value"),
        (lambda: et.ensemble([et.train(model, cases, ILL) for model in (QUICK, et.lda())]), "Train them together"),
    ):
        with pytest.raises((ValueError, TypeError), match=message):
            call()


@pytest.mark.parametrize("as_frame", [False, True])
def test_windows_without_groups_warn(as_frame):
    windows = et.window_features(list(SIGNALS), 10, 1.6, features="moments")
    X, y = windows.to_frame() if as_frame else windows, ILL[windows.recording]
    with pytest.warns(et.EntoolWarning, match="90 rows are windows of 30 recordings"):
        et.crossvalidate(et.lda(), X, y)
    et.crossvalidate(et.lda(), X, y, groups=windows.recording)
    et.crossvalidate(et.lda(), X[::3], y[::3])
