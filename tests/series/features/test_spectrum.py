import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import butter, sosfilt

import entool as et
from entool.numerics.signals.continuation import continued
from entool.numerics.signals.measures import spectrum

PHASES = np.linspace(0, 2 * np.pi, 40, endpoint=False)[:, None]


def power(windows, fs, band):
    return et.window_features(windows.ravel(), fs, windows.shape[1] / fs, features="bands")[f"{band}_power"]


def wave(hz, fs, seconds):
    return np.sin(2 * np.pi * hz * np.arange(fs * seconds) / fs + PHASES)


@pytest.mark.parametrize(("fs", "seconds"), [(100, 2), (100, 5), (256, 4), (100, 30)])
def test_a_burst_counts_alike_in_every_fifth(fs, seconds):
    fifth = np.arange(fs * seconds) * 5 // (fs * seconds)
    for at in range(5):
        assert power(wave(21, fs, seconds) * (fifth == at), fs, "beta").mean() == pytest.approx(0.5 / 5, rel=0.12)


def test_every_single_sample_counts_alike():
    spikes = np.eye(500)
    assert_allclose(spectrum(spikes, 100, 400)[1].sum(axis=1), spikes.var(axis=1), rtol=0.05)


@pytest.mark.parametrize(("length", "segment"), [(500, 400), (201, 400), (3000, 401), (64, 8)])
def test_white_noise_keeps_its_density(length, segment):
    frequencies, powers = spectrum(np.random.default_rng(0).normal(size=(2000, length)), 50, segment)
    assert_allclose(powers.mean(axis=0)[2:-1] / frequencies[1], 2 / 50, rtol=0.1)


@pytest.mark.parametrize("fs", [100, 1000])
def test_a_sinusoid_keeps_its_power_in_any_phase_and_does_not_leak(fs):
    assert_allclose(power(wave(10.3, fs, 5), fs, "alpha"), 0.5, rtol=0.01)
    noise = np.random.default_rng(0).normal(size=(len(PHASES), 5 * fs))
    for slow in 100 * wave(2.3, fs, 5), 1000 * wave(0.07, fs, 5):
        for band in "alpha", "beta":
            assert power(noise + slow, fs, band).mean() == pytest.approx(power(noise, fs, band).mean(), rel=0.06)


@pytest.mark.parametrize("place", [slice(-1, None), slice(-4, -3), slice(0, 5)])
@pytest.mark.parametrize("size", [0.1, 3, 30])
def test_a_spike_at_the_end_of_a_smooth_signal_is_not_blown_up(place, size):
    smooth = sosfilt(butter(8, 0.2, output="sos"), np.random.default_rng(0).normal(size=(40, 700)))[:, 200:]
    windows = np.vstack([smooth, wave(7, 100, 5)])
    windows[:, place] += size
    assert_allclose(spectrum(windows, 100, 400)[1].sum(axis=1), windows.var(axis=1), rtol=0.25)


def test_a_wave_on_a_slope_is_continued_in_phase():
    whole = wave(3, 100, 6) + np.arange(600) / 200
    assert_allclose(continued(whole[:, 50:-50], 50), whole, atol=0.1)


def test_a_flat_window_has_no_power():
    assert not spectrum(np.full((1, 9), 0.1), 100, 400)[1].any()
