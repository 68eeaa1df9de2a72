"""The named families of signal features, and the frequency bands that they use."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from entool.numerics.signals import measures
from entool.numerics.signals.measures import Bands, Columns
from entool.runtime.checks import check_choice, check_number

FAMILIES = ("moments", "bands", "hjorth", "spectral_entropy", "sample_entropy", "permutation_entropy", "ar")
EEG_BANDS = {
    "delta": (0.5, 4.0),
    "theta": (4.0, 8.0),
    "alpha": (8.0, 13.0),
    "beta": (13.0, 30.0),
    "gamma": (30.0, 45.0),
}
FEWEST_SAMPLES, MOST_FOR_SAMPLE_ENTROPY = 8, 100_000


def check_families(features: Any) -> tuple[str, ...]:
    names = [features] if isinstance(features, str) else list(features)
    if not names:
        raise ValueError(f"features is empty. Choose from {FAMILIES}.")
    return tuple(check_choice("features", name, FAMILIES) for name in names)


def check_bands(bands: Any, fs: float = math.inf) -> Bands:
    if not isinstance(bands, Mapping) or not bands or any(np.shape(band) != (2,) for band in bands.values()):
        raise TypeError("bands must be a dict of name: (low, high) in Hz, such as {'spindle': (11, 16)}.")
    checked = {}
    for name, (low, high) in bands.items():
        low, high = check_number(f"The low end of {name}", low, 0), check_number(f"The high end of {name}", high)
        if low >= min(high, fs / 2):
            nyquist = f", and below fs / 2 = {fs / 2:g} Hz" if fs < math.inf else ""
            raise ValueError(f"The band {name!r} must start below its high end{nyquist}. Give it as (low, high) in Hz.")
        checked[str(name)] = (low, high)
    return checked


def usual_bands(fs: float) -> Bands:
    if fs < 16:
        return {f"octave{at}": (fs / 2 ** (6 - at), fs / 2 ** (5 - at)) for at in range(1, 5)}
    return {name: band for name, band in EEG_BANDS.items() if band[0] < fs / 2}


def describer(families: Sequence[str], fs: float, bands: Bands, order: int) -> Callable[[np.ndarray], Columns]:
    """From (windows, samples) to the features of these families."""
    lowest = min(low or high / 2 for low, high in bands.values())
    segment = max(FEWEST_SAMPLES, round(min(2 * fs / lowest, 2**30)))  # two cycles of the slowest rhythm

    def of_bands(frequencies: np.ndarray, powers: np.ndarray) -> Columns:
        inside = measures.band_powers(frequencies, powers, bands)
        shares = {f"{name}_share": power / powers.sum(axis=1) for name, power in inside.items()}
        return {f"{name}_power": power for name, power in inside.items()} | shares

    def describe(W: np.ndarray) -> Columns:
        spectrum = cache(partial(measures.spectrum, W, fs, segment))
        of_family: dict[str, Callable[[], Columns]] = {
            "moments": partial(measures.moments, W),
            "bands": lambda: of_bands(*spectrum()),
            "hjorth": partial(measures.hjorth, W),
            "spectral_entropy": lambda: measures.spectral_entropy(spectrum()[1]),
            "sample_entropy": partial(measures.sample_entropy, W),
            "permutation_entropy": partial(measures.permutation_entropy, W),
            "ar": partial(measures.autoregression, W, order),
        }
        return {name: column for family in families for name, column in of_family[family]().items()}

    return describe
