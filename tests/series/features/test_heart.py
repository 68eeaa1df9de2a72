import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from rhythms import HEARTS, modulated, sinus, spoilt

import entool as et

FAULTS = ["ventricular", "atrial", "missed", "extra", "run", "bigeminy", "trigeminy"]
MOUSE = {"lf": (0.15, 1.5), "hf": (1.5, 4)}
many_are_masked = pytest.mark.filterwarnings("ignore:clean_beats masked")


def rmssd(rr, bad):
    return 1000 * np.sqrt(np.mean(np.diff(rr)[~(bad[1:] | bad[:-1])] ** 2))


def powers(rr, **options):
    table = et.hrv_features(rr, **options)
    return np.r_[table["lf"], table["hf"]]


@pytest.mark.parametrize("heart", HEARTS)
def test_normal_beats_are_left_alone_and_raise_no_warning(heart):
    recordings = [sinus(heart, seed) for seed in range(100, 105)]
    assert np.mean([own.mask for own in et.clean_beats(recordings)]) < 0.005
    et.hrv_features(recordings, bands={"lf": (0.04, 0.15)})


def test_a_sudden_change_of_rate_is_no_fault():
    assert et.clean_beats(sinus("adult") * np.repeat([1, 0.6], 300)).mask.sum() <= 2


@many_are_masked
@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("heart", ["adult", "rigid", "neonate", "mouse", "exercise"])
def test_faults_are_masked_and_keep_their_time(heart, fault):
    rr, truth = spoilt(sinus(heart, 100), fault, 100)
    cleaned = et.clean_beats(rr)
    assert cleaned.mask[truth].mean() > 0.9 and cleaned.mask[~truth].mean() < 0.01
    assert_array_equal(cleaned.data, rr)
    bands = {"lf": (0.04, 0.15)}
    assert et.hrv_features(cleaned, bands=bands)["rmssd"][0] == pytest.approx(rmssd(rr, truth), rel=0.15)
    with pytest.warns(et.EntoolWarning, match="ectopic.*clean_beats"):
        et.hrv_features(rr, bands=bands)


@many_are_masked
@pytest.mark.parametrize("fault", FAULTS)
def test_faults_amid_strong_sinus_arrhythmia(fault):
    pairs = [spoilt(sinus("young", seed), fault, seed) for seed in range(100, 105)]
    assert np.mean([rmssd(rr, et.clean_beats(rr).mask) / rmssd(rr, truth) for rr, truth in pairs]) == pytest.approx(
        1, abs=0.2
    )


def test_fibrillation_and_frequent_ectopy_are_pointed_out():
    fibrillation = 0.7 * np.random.default_rng(0).lognormal(0, 0.2, 400)
    with pytest.warns(et.EntoolWarning, match="recording 1 is irregular.*fibrillation"):
        cleaned = et.clean_beats([sinus("adult"), np.r_[sinus("adult"), fibrillation]])
    et.hrv_features(cleaned)
    with pytest.warns(et.EntoolWarning, match="masked 58% of recording 0"):  # intervals 100 to 449 of 600
        et.clean_beats(spoilt(sinus("adult"), "bigeminy")[0])


def test_earlier_marks_stay_and_the_input_is_untouched():
    rr = np.ma.masked_array(sinus("adult"), np.arange(600) == 7)
    rr[20], rr[40] = np.nan, 1.7
    cleaned = et.clean_beats(rr)
    assert np.flatnonzero(cleaned.mask).tolist() == [7, 20, 40] and cleaned.data[7] == rr.data[7]
    cleaned[0] = 5
    assert rr.mask.sum() == 1 and rr[0] < 2
    assert np.flatnonzero(et.clean_beats(pd.Series(rr.data)).mask).tolist() == [20, 40]


@pytest.mark.parametrize(
    "marked",
    [np.arange(600) % 25 < 2, np.arange(600) % 7 < 2, abs(np.arange(600) - 150) < 10, abs(np.arange(600) - 150) < 50],
)
def test_band_powers_hold_across_marked_beats(marked):
    rr = modulated()
    assert_allclose(powers(np.ma.masked_array(rr, marked[: len(rr)])), 450, rtol=0.15)
    recordings = [sinus("adult", seed) for seed in range(8)]
    ratios = [powers(np.ma.masked_array(rr, marked)) / powers(rr) for rr in recordings]
    assert_allclose(np.mean(ratios, axis=0), 1, rtol=0.1)


@pytest.mark.parametrize("fault", ["ventricular", "missed", "extra"])
def test_band_powers_do_not_depend_on_how_many_beats_were_detected_in_a_gap(fault):
    rr = modulated()
    assert_allclose(powers(et.clean_beats(spoilt(rr, fault)[0])), powers(rr), rtol=0.05)


def test_power_across_nan_stays_within_the_variance():
    rr = 0.8 + 0.03 * np.random.default_rng(0).normal(size=375)
    for first in range(100, 200, 20):
        table = et.hrv_features(np.where(abs(np.arange(375) - first) < 10, np.nan, rr))
        assert 0.4 < (table["vlf"] + table["lf"] + table["hf"]) / table["sdnn"] ** 2 < 1


def test_band_powers_are_nan_when_half_is_marked():
    rr = modulated()
    assert np.isnan(powers(np.ma.masked_array(rr, np.arange(len(rr)) % 4 < 2))).all()


def test_every_third_of_a_recording_counts_alike():
    time = 0.8 * np.arange(375)
    for third in range(3):
        rr = 0.8 + 0.03 * np.sin(2 * np.pi * 0.25 * time) * (time // 100 == third)
        assert powers(rr)[1] == pytest.approx(450 / 3, rel=0.12)


def test_windows_keep_their_time_after_a_masked_dropout_and_nan_says_that_it_cannot():
    rr = np.random.default_rng(0).normal(1, 0.01, 600) * np.repeat([1, 0.6], [400, 200])
    rr[100] = 90
    for table in et.hrv_features(np.ma.masked_greater(rr, 2), 30), et.hrv_features([et.clean_beats(rr)], 30):
        assert abs(table.starts[np.argmax(table["heart_rate"] > 85)] - rr[:400].sum()) <= 30
    for lost in np.where(rr > 2, np.nan, rr), np.ma.masked_less(np.where(rr > 2, -1, rr), 0):
        with pytest.warns(et.EntoolWarning, match="shifts all later windows"):
            et.hrv_features(lost, 30)
        et.hrv_features(lost)
    et.hrv_features(np.r_[rr[:100], np.nan], 30)


def test_pnn50_is_a_share_of_the_intervals():
    assert et.hrv_features([0.8, 0.9] * 5)["pnn50"][0] == pytest.approx(90)


def test_a_mouse_needs_its_own_bands_and_then_short_windows_do():
    rr = modulated(60, 0.1, ((0.6, 0.002), (2.5, 0.001)), noise=0)
    with pytest.warns(et.EntoolWarning, match="600 a minute.*bands="):
        assert et.hrv_features(rr)["hf"] < 0.01  # nothing is folded down into the band
    table = et.hrv_features(rr, 15, bands=MOUSE)
    assert "vlf" not in table.names
    assert_allclose(np.c_[table["lf"], table["hf"], table["lf_hf"]], [[2, 0.5, 4]] * 4, rtol=0.1)
    assert np.isnan(et.hrv_features(rr, 4, bands=MOUSE)["lf"]).all()


def test_beats_too_slow_for_the_bands():
    with pytest.warns(et.EntoolWarning, match="40 a minute.*below 0.33"):
        et.hrv_features(modulated(mean=1.5))
    with pytest.warns(et.EntoolWarning, match="half their rate"):
        assert np.isnan(et.hrv_features(modulated(), bands=MOUSE)["hf"])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: et.clean_beats(1000 * sinus("adult")), "1000"),
        (lambda: et.clean_beats([0.8, 0.8]), "at least 5"),
        (lambda: et.clean_beats([0.8] * 9 + [0]), "above 0"),
        (lambda: et.hrv_features([0.8] * 9, bands=[0.1, 0.2]), "dict of name"),
        (lambda: et.hrv_features([0.8] * 9, bands={"hf": (0.4, 0.15)}), "below its high end"),
        (lambda: et.hrv_features([0.8] * 9, bands={"sdnn": (0.1, 0.2)}), "Rename"),
    ],
)
def test_mistakes_are_named(call, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        call()


@pytest.mark.parametrize(("mean", "hertz"), [(1.0, 0.25), (1.0, 0.38), (1.2, 0.3), (1.2, 0.38)])
def test_fast_breathing_at_a_slow_heart_rate_keeps_its_power(mean, hertz):
    rr = mean + 0.02 * np.sin(2 * np.pi * hertz * mean * np.arange(300))
    assert et.hrv_features(rr)["hf"][0] == pytest.approx(200, rel=0.05)
