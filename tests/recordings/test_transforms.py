"""Each view against its definition, written out slowly."""

from itertools import groupby

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import entool as et
from entool.numerics.signals.batch import BATCH_CELLS, Batch, batches_of
from entool.numerics.signals.convolutions import convolved, draw_banks
from entool.numerics.signals.families import FAMILIES
from entool.numerics.signals.interval_quantiles import interval_quantiles, plan_intervals
from entool.numerics.signals.whole_features import whole_features
from entool_ext import cpu
from entool_ext.convolutions import Pooling, pooled


@pytest.fixture(params=cpu.levels())
def every_level(request):
    before = cpu.level()
    cpu.set_level(request.param)
    yield
    cpu.set_level(before)


def ragged(seed=0):
    rng = np.random.default_rng(seed)
    signals = [50 + rng.normal(size=(3, length)) for length in (150, 67, 9, 131, 64)]
    signals[1][0, 20:31] = signals[3][2] = np.nan
    return signals


def outputs_by_hand(signal, banks, bank):
    """(times, rivals, kernels), and the times."""
    length, gains = signal.shape[1], banks["gains"][bank]
    dilation, differenced, padded = banks["sweeps"][bank].tolist()
    x, in_a_gap = np.zeros(length), np.zeros(length, dtype=bool)
    for channel, gain, size in zip(signal, gains, banks["sizes"], strict=True):
        known = np.flatnonzero(~np.isnan(channel))
        if gain and len(known):
            whole = np.interp(np.arange(length), known, channel[known])
            x += gain * (whole - whole.mean()) / size
            in_a_gap |= np.isnan(channel)
    x = np.r_[np.diff(x), 0] if differenced else x
    reach = 0 if padded or 8 * dilation >= length else 4 * dilation
    every = list(range(reach, length - reach))
    times = [t for t in every if not in_a_gap[t]] or every
    taps = [[x[at] if 0 <= at < length else 0 for at in t + dilation * np.arange(-4, 5)] for t in times]
    return np.einsum("tk,rkb->trb", taps, banks["weights"][bank].reshape(-1, 9, 16)), np.array(times)


def pooled_by_hand(z, times, length, biases, pooling):
    if pooling == "shares":
        return (z > biases.reshape(-1, 16)).mean(axis=0)
    if pooling == "contests":
        won, lost = z == z.max(axis=1, keepdims=True), z == z.min(axis=1, keepdims=True)
        return np.sqrt(np.r_[(won * np.maximum(z, 0)).mean(axis=0), (lost & (z < 0)).mean(axis=0)])
    features = []
    for over in (z[:, 0] - biases).T:
        above = over > 0
        longest = max((len(list(run)) for on, run in groupby(above) if on), default=0)
        means = (over[above].mean(), (times[above].mean() - (length - 1) / 2) / length) if longest else (0, 0)
        features.append([above.mean(), *means, longest / len(over)])
    return np.transpose(features)


@pytest.mark.parametrize("pooling", ["shares", "runs", "contests"])
def test_convolutions_equal_their_definition(pooling, every_level):
    signals = ragged()
    banks = draw_banks(signals, 140, np.array([1.0, 2.0, 0.5]), pooling, 1500, np.random.default_rng(0))
    found = convolved(banks, Batch.of(signals)).reshape(len(signals), len(banks["gains"]), -1, 16)
    expected = [
        [
            pooled_by_hand(*outputs_by_hand(signal, banks, bank), signal.shape[1], biases, pooling)
            for bank, biases in enumerate(banks["biases"])
        ]
        for signal in signals
    ]
    expected = np.array(expected)
    expected[3, banks["gains"][:, 2] != 0] = np.nan
    assert_allclose(found, expected, atol=1e-4)


def test_biases_are_quantiles_and_dilations_span_the_recording():
    signal = np.random.default_rng(0).normal(size=(1, 801))
    banks = draw_banks([signal], 801, np.ones(1), "shares", 10_000, np.random.default_rng(0))
    shares = convolved(banks, Batch.of([signal]))[0].reshape(len(banks["sweeps"]), -1)[banks["sweeps"][:, 2] == 1]
    assert_allclose(np.quantile(shares, [0.1, 0.5, 0.9]), [0.1, 0.5, 0.9], atol=0.01)
    assert banks["sweeps"][:, 0].min() == 1 and 90 < banks["sweeps"][:, 0].max() <= 100


@pytest.mark.parametrize("pooling", ["shares", "runs", "contests"])
def test_convolutions_ignore_offsets_and_units_even_of_whole_numbers(pooling):
    signals = np.random.default_rng(0).integers(0, 3, size=(6, 1, 90)).astype(float)
    signals[0] = 2

    def features(signals, size):
        banks = draw_banks(list(signals), 90, np.array([size]), pooling, 1000, np.random.default_rng(0))
        return convolved(banks, Batch.of(list(signals)))

    assert_allclose(features(1e-60 * (signals + 1e4), 1e-60), features(signals, 1.0), atol=1e-4)


def test_the_kernel_refuses_arrays_that_do_not_match():
    banks = draw_banks([np.zeros((1, 20))], 20, np.ones(1), "shares", 128, np.random.default_rng(0))
    signals, weights = np.zeros((1, 1, 20), dtype=np.float32), (banks["weights"], banks["biases"])
    for lengths, sweeps, pooling in (
        ([21], banks["sweeps"], Pooling.SHARES),
        ([20], -banks["sweeps"], Pooling.SHARES),
        ([20], banks["sweeps"], Pooling.CONTESTS),
    ):
        with pytest.raises(ValueError, match=r"match|impossible"):
            pooled(signals, np.array(lengths), None, banks["gains"], sweeps, *weights, pooling)


@pytest.mark.parametrize("with_a_gap", [False, True])
def test_interval_quantiles_equal_their_definition(with_a_gap):
    x = np.random.default_rng(0).normal(size=64)
    x[5:8] = np.nan if with_a_gap else x[5:8]
    found = interval_quantiles({"points": 64, "depth": 2, "spacing": 4}, Batch.of([x[None]]))[0]
    expected = []
    for interval in x, x[:32], x[16:48], x[32:]:
        own = np.nanquantile(interval, np.linspace(0, 1, len(interval) // 4), method="nearest")
        own[1::2] -= np.nanmean(interval)
        expected += list(own)
    assert_allclose(found[:40], expected)
    if not with_a_gap:
        assert_allclose(found[80], np.diff(x, 2).min())
        assert_allclose(found[128], np.abs(np.fft.rfft(x - x.mean())).max() / 8)


@pytest.mark.parametrize(("length", "channels", "size"), [(100, 1, 5000), (1000, 12, 1000), (10**6, 2, 5000)])
def test_interval_quantiles_keep_to_their_size(length, channels, size):
    width = interval_quantiles(plan_intervals(length, channels, size), Batch.of([np.zeros((channels, 50))])).shape[1]
    assert min(size, 9 * length) / 2 < width < 1.2 * size


def test_signal_features_are_those_of_window_features():
    signal = np.random.default_rng(0).normal(size=(400, 2)) @ [[1, 1], [0, 2]]
    plan = {"families": FAMILIES, "fs": 100.0, "bands": {"alpha": (8, 13)}}
    table = et.window_features(signal, 100, 4, bands=plan["bands"])
    logged = [name.endswith(("power", "std", "activity")) for name in table.names]
    expected = np.r_[np.where(logged, np.log(np.abs(table.values[0])), table.values[0]), np.corrcoef(signal.T)[0, 1]]
    assert_allclose(whole_features(plan, Batch.of([signal.T]))[0], expected)
    signal[100:250] = np.nan
    assert whole_features(plan, Batch.of([signal.T]))[0, 1] == pytest.approx(np.log(np.nanstd(signal[:, 0])))


def test_a_recordings_features_do_not_depend_on_its_batch():
    signals = ragged()
    plan = {"families": FAMILIES, "fs": 1.0, "bands": {"low": (0.05, 0.2)}}
    banks = draw_banks(signals, 100, np.ones(3), "runs", 500, np.random.default_rng(0))
    for transform, learned in (
        (interval_quantiles, plan_intervals(100, 3, 900)),
        (whole_features, plan),
        (convolved, banks),
    ):
        with np.errstate(all="ignore"):
            alone = np.vstack([transform(learned, Batch.of([signal])) for signal in signals])
            assert_allclose(transform(learned, Batch.of(signals)), alone, atol=1e-6)


def test_batches_cover_all_recordings_and_stay_small():
    signals = [np.empty((2, length)) for length in np.random.default_rng(0).choice([10, 5000, 400_000], 300)]
    batches = batches_of(signals)
    assert_array_equal(np.concatenate([np.arange(300)[rows] for rows in batches]), np.arange(300))
    for rows in batches:
        assert len(signals[rows]) == 1 or len(signals[rows]) * max(one.size for one in signals[rows]) <= BATCH_CELLS
