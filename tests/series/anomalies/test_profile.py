"""The matrix profile against a comparison of every pair of windows, straight from the definition."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose

from entool.runtime.pool import run
from entool.series.anomalies import windows
from entool.series.anomalies.profile import matrix_profile
from entool_ext import matrix_profile as kernel

each_normalization = pytest.mark.parametrize("normalize", ["mean", "zscore", "none"])


def normalized(values, window, normalize):
    cut = sliding_window_view(values, window, axis=0)
    if normalize != "none":
        cut = cut - cut[:, :, :1]
        cut = cut - cut.mean(axis=2, keepdims=True)
    cut = cut.reshape(len(cut), -1)
    size = np.sqrt((cut**2).mean(axis=1, keepdims=True))
    return cut / np.where(size == 0, 1, size) if normalize == "zscore" else cut


def brute_force(values, window, reference, normalize, flats=(), only=None):
    own = normalized(values, window, normalize)
    others = own if reference is None else normalized(reference, window, normalize)
    starts, least = np.arange(len(others)), []
    for i in range(len(own)) if only is None else only:
        distances = np.sqrt(((others - own[i]) ** 2).mean(axis=1))
        if normalize == "zscore":
            distances[(others.any(axis=1) != own[i].any()) & ~np.isnan(distances)] = np.sqrt(2)
        if reference is None:
            distances[abs(starts - i) < window] = np.nan
            for begin, end in flats:
                if begin - window < i < end:
                    distances[(begin - window < starts) & (starts < end)] = np.nan
        least.append(np.fmin.reduce(distances))
    return np.array(least)


def compare(values, window, reference, normalize, flats=(), atol=1e-9):
    found = run(lambda: matrix_profile(values, window, reference, normalize))
    assert_allclose(found, brute_force(values, window, reference, normalize, flats), rtol=1e-6, atol=atol)


@each_normalization
@pytest.mark.parametrize(("length", "window", "channels"), [(12, 4, 1), (61, 7, 2), (700, 13, 1), (500, 30, 3)])
def test_every_window_finds_its_nearest(vector_level, normalize, length, window, channels):
    values, reference = np.random.default_rng(length).normal(size=(2, length, channels)).cumsum(axis=1)
    for others in None, reference[: length // 2], reference[:window]:
        compare(values, window, others, normalize)
    compare(values[:window], window, reference, normalize)


@each_normalization
@pytest.mark.parametrize("channels", [1, 2])
def test_blocks_wider_than_a_strip(vector_level, normalize, channels, monkeypatch):
    monkeypatch.setattr(windows, "_longest_block", lambda count, window: 450)
    values, reference = np.random.default_rng(0).normal(size=(2, 1300, channels))
    compare(values, 6, None, normalize)
    compare(values, 6, reference[:200], normalize)


@each_normalization
@pytest.mark.parametrize("fault", ["offset", "step", "spikes", "fading", "gaps", "flat", "one flat"])
def test_faults_leave_the_other_windows_exact(vector_level, normalize, fault, monkeypatch):
    monkeypatch.setattr(windows, "_longest_block", lambda count, window: 300)
    rng = np.random.default_rng(1)
    values, reference = rng.normal(size=(2, 600, 1))
    flats = {"flat": [(0, 40), (200, 280), (400, 416)], "one flat": [(200, 280)]}.get(fault, [])
    for signal in values, reference:
        if fault == "offset":
            signal += 1e8
        elif fault == "step":
            signal[250:] += 1e8
        elif fault == "spikes":
            signal[rng.choice(600, 4), 0] = [1e30, -1e12, 1e7, 3e3] * rng.uniform(1, 2, 4)
        elif fault == "fading":
            signal *= np.logspace(20, 0, 600)[:, None]
        elif fault == "gaps":
            signal[rng.choice(600, 25)] = np.nan
        for begin, end in flats:
            signal[begin:end] = 0.3
    # The root of a rounding error is all that is left of an exact match.
    atol = 1e-6 if flats or normalize == "zscore" else 1e-9
    compare(values, 16, None, normalize, flats, atol)
    compare(values, 16, reference, normalize, flats, atol)


@each_normalization
def test_long_diagonals_do_not_drift(normalize, monkeypatch):
    monkeypatch.setattr(windows, "_longest_block", lambda count, window: 8192)
    rng = np.random.default_rng(2)
    values = (np.sin(np.arange(24_000) / 7) + 1e-3 * rng.normal(size=24_000) + 1000)[:, None]
    some = rng.choice(23_000, 10)
    found = run(lambda: matrix_profile(values, 40, None, normalize))
    assert_allclose(found[some], brute_force(values, 40, None, normalize, only=some), rtol=1e-6)


def test_the_kernel_can_be_stopped_inside_a_tile_and_checks_its_arrays():
    lanes, count = kernel.lanes(), 20_000
    rows, columns = (
        kernel.Side(np.zeros((count + 3, width)), None, np.zeros((count, 2 * width)), None, width)
        for width in (1, lanes)
    )
    least = np.full((count, lanes), np.inf)

    def stop():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        kernel.join(rows, np.array([[0, count]]), columns, least, None, None, least.copy(), stop)
    with pytest.raises(ValueError, match="do not fit"):
        kernel.join(rows, np.array([[0, count + 1]]), columns, least, None, None, least.copy(), stop)
