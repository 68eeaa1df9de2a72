"""Random dilated convolutions, pooled over time.

Every kernel has nine taps that sum to zero, and its outputs are z[t] = Σ w_k x[t + k d] at a dilation d. There are
three ways to pool them:

shares    The share of z above a bias, which is a quantile of z on a training recording. Three taps are 2, and six -1.
          Dempster, Schmidt, Webb (2021), "MiniRocket: a very fast (almost) deterministic transform for time series
          classification", KDD.
runs      That share, and the mean excess, the mean time and the longest run of those outputs. Tan, Dempster, Bergmeir,
          Webb (2022), "MultiRocket: multiple pooling operators and transformations for fast and effective time series
          classification", Data Mining and Knowledge Discovery 36.
contests  Eight kernels with normal taps compete at each time for the largest and the smallest z. Dempster, Schmidt,
          Webb (2023), "Hydra: competing convolutional kernels for fast and accurate time series classification", Data
          Mining and Knowledge Discovery 37.

The papers try every kernel at every dilation. Here a bank of kernels shares a dilation and a mixture of channels, and
each bank has its own, so any number of features covers all scales. Half of the banks see the signal's differences.
"""

from __future__ import annotations

from itertools import combinations
from typing import TypedDict

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from entool.numerics.scaling import FARTHEST
from entool.numerics.signals.batch import Batch, Signals
from entool_ext.convolutions import BANK, BIASES_OF_A_KERNEL, FEATURES_OF_A_BANK, RIVALS, TAPS, Pooling, pooled

POOLINGS = {"shares": Pooling.SHARES, "runs": Pooling.RUNS, "contests": Pooling.CONTESTS}
KERNELS = np.array([[2.0 if tap in high else -1.0 for tap in range(TAPS)] for high in combinations(range(TAPS), 3)])
GOLDEN_RATIO = (1 + 5**0.5) / 2  # its multiples spread evenly over the quantiles, however many there are
MOST_MIXED = 9  # channels, as in MiniRocket
# A bias is one of the outputs, which recur exactly where a signal is flat or quantized. Rounding must not decide.
NUDGE = 1e-4
MOST_FOR_A_BIAS = 2048  # outputs


class Banks(TypedDict):
    pooling: str
    sizes: np.ndarray  # of each channel: its unit
    gains: np.ndarray  # these have a row for each bank. See entool_ext.convolutions.pooled
    sweeps: np.ndarray
    weights: np.ndarray
    biases: np.ndarray


def draw_banks(
    signals: Signals, length: int, sizes: np.ndarray, pooling: str, n_features: int, rng: np.random.Generator
) -> Banks:
    """For about so many features. The widest kernels span `length`, and `sizes` are the channels' usual spreads."""
    count = max(1, round(n_features / FEATURES_OF_A_BANK[POOLINGS[pooling]]))
    turns = np.arange(count)
    dilations = np.floor(max(1.0, (length - 1) / (TAPS - 1)) ** ((turns + 0.5) / count))
    gains = _mixtures(len(sizes), count, rng)
    if pooling == "contests":
        sweeps = np.column_stack([dilations, turns % 2, np.ones(count)]).astype(np.int32)
        weights = rng.normal(size=(count, RIVALS, TAPS, BANK))
        weights -= weights.mean(axis=2, keepdims=True)
        weights /= np.abs(weights).sum(axis=2, keepdims=True)
        biases = np.empty((count, 0))
    else:
        sweeps = np.column_stack([dilations, turns % 2, turns // 2 % 2 == 0]).astype(np.int32)
        drawn = np.concatenate([rng.permutation(len(KERNELS)) for _ in range(1 + count * BANK // len(KERNELS))])
        weights = KERNELS[drawn[: count * BANK].reshape(count, BANK)].transpose(0, 2, 1)
        each = BIASES_OF_A_KERNEL[POOLINGS[pooling]]
        levels = (GOLDEN_RATIO * np.arange(1, 1 + count * BANK * each) % 1).reshape(count, BANK, each)
        examples = (_in_units(Batch.of([signals[at]]), sizes)[0] for at in rng.integers(len(signals), size=count))
        mixed = map(np.matmul, gains, examples)
        biases = np.array(list(map(_biases, mixed, sweeps, weights, levels)))
    return Banks(
        pooling=pooling, sizes=sizes, gains=_rows(gains), sweeps=sweeps, weights=_rows(weights), biases=_rows(biases)
    )


def _rows(array: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(array.reshape(len(array), -1), dtype=np.float32)


def _mixtures(n_channels: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """(banks, channels). Few channels are likelier than many, and a difference of two is as likely as their sum."""
    counts = np.floor((1 + min(n_channels, MOST_MIXED)) ** rng.random((count, 1)))
    places = rng.random((count, n_channels)).argsort(axis=1)
    signs = np.where(places == 0, 1, rng.choice([-1, 1], size=places.shape))
    return np.where(places < counts, signs / np.sqrt(counts), 0)


def _biases(signal: np.ndarray, sweep: np.ndarray, weights: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """(biases, kernels): these quantiles of each kernel's outputs."""
    dilation, differenced, _ = sweep.tolist()
    signal = np.diff(signal, append=signal[-1]) if differenced else signal
    reach = TAPS // 2 * dilation
    windows = sliding_window_view(np.pad(signal, reach), 2 * reach + 1)
    outputs = np.sort(weights.T @ windows[:: 1 + len(signal) // MOST_FOR_A_BIAS, ::dilation].T, axis=1)
    return np.take_along_axis(outputs, (levels * outputs.shape[1]).astype(np.intp), axis=1).T + NUDGE


def _in_units(batch: Batch, sizes: np.ndarray) -> np.ndarray:
    return np.clip(batch.centered / sizes[:, None], -FARTHEST, FARTHEST)


def convolved(banks: Banks, batch: Batch) -> np.ndarray:
    """(recordings, features). Times within gaps are not pooled. A bank that reads an absent channel gives NaN."""
    signals = _in_units(batch, banks["sizes"]).astype(np.float32)
    gaps = None if batch.gaps is None else batch.gaps.view(np.uint8)
    arrays = banks["gains"], banks["sweeps"], banks["weights"], banks["biases"]
    features = pooled(signals, batch.lengths, gaps, *arrays, POOLINGS[banks["pooling"]])
    features[batch.absent @ (banks["gains"] != 0).T] = np.nan
    features = features.reshape(len(batch), -1)
    return np.sqrt(features) if banks["pooling"] == "contests" else features  # the root evens out the spread of counts
