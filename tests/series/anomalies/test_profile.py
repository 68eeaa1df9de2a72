"""The matrix profile against a comparison of every pair of windows, straight from the definition."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

from entool.runtime.pool import run
from entool.series.anomalies import screen, windows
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


@pytest.fixture
def screened(monkeypatch):
    """Lets small tiles be screened, and lists whether each was finished."""
    monkeypatch.setattr(windows, "_longest_block", lambda count, window: 150)
    monkeypatch.setattr(screen, "SHORTEST_BLOCK", 1)
    outcomes, real = [], kernel.screen

    def recorded(*arguments):
        outcomes.append(real(*arguments))
        return outcomes[-1]

    monkeypatch.setattr(kernel, "screen", recorded)
    return outcomes


def hard_signal(kind, length, seed):
    rng = np.random.default_rng(seed)
    noise, wave = rng.normal(size=length), np.sin(np.arange(length) / 3)
    signal = {
        "walk": noise.cumsum(),
        "near ties": wave + 1e-3 * noise,
        "offset": noise + 1e8,
        "ramp": noise + 300 * np.arange(length),
        "fading": noise * np.logspace(20, -5, length),
        "tiny": 1e-25 * noise,
    }.get(kind, noise)
    if kind == "spikes":
        signal[rng.choice(length, 4)] = [1e30, -1e11, 1e7, 3e2] * rng.uniform(1, 2, 4)
    elif kind == "gaps":
        signal[rng.choice(length, 8)] = np.nan
    elif kind == "flat":
        signal[200:700] = 0.3
    return signal[:, None]


@pytest.mark.parametrize("normalize", ["mean", "none"])
@pytest.mark.parametrize(
    "kind", ["noise", "walk", "near ties", "offset", "ramp", "fading", "tiny", "spikes", "gaps", "flat"]
)
def test_the_screen_dismisses_no_nearest_match(vector_level, normalize, kind, screened, monkeypatch):
    values, reference = hard_signal(kind, 1500, 0), hard_signal(kind, 800, 1)
    flats = [(200, 700)] if kind == "flat" else []
    for window, others in (51, None), (103, reference):
        expected = brute_force(values, window, others, normalize, flats)
        for allowance in 1e9, 5:  # never giving up, and doing so within tiles
            monkeypatch.setattr(screen, "ALLOWANCE", allowance)
            screened.clear()
            found = run(lambda: matrix_profile(values, window, others, normalize))  # noqa: B023
            assert_allclose(found, expected, rtol=1e-6, atol=1e-6 if flats else 0)
            assert any(screened) or allowance == 5


def test_threads_do_not_change_which_tiles_are_screened(screened):
    values = hard_signal("walk", 6000, 0)
    alone = run(lambda: matrix_profile(values, 60, None, "mean"), n_jobs=1)
    outcomes = sorted(screened)
    screened.clear()
    assert_array_equal(run(lambda: matrix_profile(values, 60, None, "mean"), n_jobs=3), alone)
    assert sorted(screened) == outcomes and set(outcomes) == {False, True}


def test_the_screen_can_be_stopped_inside_a_tile_and_checks_its_arrays():
    cores = screen.Screen(*[windows.describe(hard_signal("noise", 20_000, 0), 50, "mean")] * 2, None).rows
    least, block = np.full(19_951, np.inf), np.array([0, 19_951])

    def stop():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        kernel.screen(cores, block, cores, block, None, None, least, 1e9, stop)
    with pytest.raises(ValueError, match="do not fit"):
        kernel.screen(cores, block + 1, cores, block, None, None, least, 1e9, stop)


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
