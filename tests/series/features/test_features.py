import numpy as np
import pandas as pd
import pytest
import scipy.signal
import scipy.stats
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist

import entool as et

NOISE = np.random.default_rng(0).normal(size=4000)
TIME = np.arange(4000) / 200


def test_a_sine_has_its_closed_forms():
    table = et.window_features(3 * np.sin(2 * np.pi * 10 * TIME), 200, 10)
    expected = {"alpha_power": 4.5, "alpha_share": 1, "activity": 4.5, "kurtosis": -1.5, "complexity": 1}
    for name, value in {**expected, "mobility": 2 * np.sin(np.pi * 10 / 200)}.items():
        assert_allclose(table[name], value, rtol=0.01)
    assert (table["spectral_entropy"] < 0.2).all()


def test_noise_matches_scipy_and_brute_force():
    x, table = NOISE[:400] ** 3, et.window_features(NOISE**3, 200, 2)
    assert (table["skewness"][0], table["kurtosis"][0]) == pytest.approx((scipy.stats.skew(x), scipy.stats.kurtosis(x)))
    close = [np.sum(pdist(et.embed(x, 3)[:, :length], "chebyshev") <= 0.2 * x.std()) for length in (2, 3)]
    assert table["sample_entropy"][0] == pytest.approx(np.log(close[0] / close[1]))
    counts = np.unique(et.embed(x, 3).argsort(axis=1), axis=0, return_counts=True)[1]
    assert table["permutation_entropy"][0] == pytest.approx(scipy.stats.entropy(counts) / np.log(6))


def test_autoregressive_coefficients_are_recovered():
    table = et.window_features(scipy.signal.lfilter([1], [1, -1.2, 0.5], NOISE), 200, 20, features="ar", order=3)
    assert_allclose(table.values[0], [1.2, -0.5, 0], atol=0.05)


def test_no_window_spans_a_nan_or_two_recordings_and_flat_ones_are_missing():
    frame = pd.DataFrame({"Fz": NOISE[:1000], "flat": 0.1})
    frame.loc[450, "Fz"] = np.nan
    table = et.window_features([frame, frame[:300]], 100, 2, 1, "moments")
    assert table.starts.tolist() == [0, 1, 2, 5, 6, 7, 8, 0, 1]
    assert table.recording.tolist() == [0] * 7 + [1] * 2
    assert_allclose(table["Fz_mean"][3], NOISE[500:700].mean())
    assert np.isnan(table["flat_skewness"]).all() and not table["flat_std"].any()


def test_the_table_trains_under_its_names_and_pools():
    recordings = [part + at % 2 * np.sin(2 * np.pi * 10 * TIME[:400]) for at, part in enumerate(NOISE.reshape(10, 400))]
    table = et.window_features(recordings, 200, 0.5, features=["bands", "hjorth"])
    model = et.crosstrain(table, table.recording % 2, [et.lda()], groups=table.recording, seed=0)
    assert model.schema.names == table.names
    assert_allclose(et.predict_proba(model, table[:3]), et.predict_proba(model, np.asarray(table)[:3]))
    for method in "mean", "geometric":
        names, pooled = et.pool_windows(et.out_of_train(model), table.recording, method)
        assert np.array_equal(pooled.argmax(axis=1), names % 2)


def test_heart_rate_variability_of_a_modulated_rhythm():
    rr, time = [], 0.0
    while time < 600:
        rr.append(0.8 + 0.04 * np.sin(2 * np.pi * 0.1 * time) + 0.02 * np.sin(2 * np.pi * 0.25 * time))
        time += rr[-1]
    table = et.hrv_features(rr, 300, 150)
    assert table.starts.tolist() == [0, 150, 300]
    for name, value in {"lf": 40**2 / 2, "hf": 20**2 / 2, "lf_hf": 4, "sdnn": 1000**0.5, "heart_rate": 75}.items():
        assert_allclose(table[name], value, rtol=0.08)


def test_no_difference_is_taken_across_an_ectopic_beat():
    table = et.hrv_features([0.8] * 5 + [np.nan] + [1.0] * 5)
    assert table["rmssd"] == 0 and table["mean_rr"] == 900 and np.isnan(table["lf"])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: et.window_features(NOISE, 200, 512), "seconds"),
        (lambda: et.window_features(NOISE, 200, 0.01), "at least 8"),
        (lambda: et.window_features(NOISE, 200, 2, features="hjort"), "hjorth"),
        (lambda: et.window_features(NOISE, 200, 2, bands={"fast": (150, 200)}), "fs / 2"),
        (lambda: et.window_features(NOISE * np.nan, 200, 2), "fill_gaps"),
        (lambda: et.hrv_features(800 + NOISE), "1000"),
        (lambda: et.hrv_features(np.arange(1, 9) * 0.8), "np.diff"),
        (lambda: et.pool_windows([[0.2], [0.9]], [0, 0]), "sum to 1"),
    ],
)
def test_mistakes_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
