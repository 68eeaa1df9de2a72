"""The signal features of whole recordings, and the correlations of their channels."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from entool.numerics.signals.batch import Batch
from entool.numerics.signals.families import FEWEST_SAMPLES, describer, usual_bands
from entool.numerics.signals.measures import Bands

ORDER = 4  # as in window_features
MOST_OCTAVES = 8
LONGEST_BRIDGE = 3  # samples. A longer straight line would pass for a quiet signal, so such a gap is cut out
MOST_CORRELATED = 64  # channels, which have 2,016 pairs
ROUNDING = 1e-13  # a few hundred times the precision of a double
POWERS = ("_power", "std", "activity")  # these span orders of magnitude, and are given as logarithms


class Measures(TypedDict):
    families: Sequence[str]
    fs: float
    bands: Bands


def bands_for(fs: float | None, length: int) -> Bands:
    """Half octaves down to about four cycles of a recording, and the usual bands of the rate, if it is known."""
    count = 2 * min(MOST_OCTAVES, max(1, int(math.log2(length / 8))))
    edges = (fs or 1.0) / 2 * 2 ** (-np.arange(count + 1) / 2)
    halves = {f"half_octave{at}": (float(edges[at + 1]), float(edges[at])) for at in range(count)}
    return halves if fs is None else {**halves, **usual_bands(fs)}


def whole_features(plan: Measures, batch: Batch) -> np.ndarray:
    """(recordings, features), with NaN where one is undefined."""
    describe = describer(plan["families"], plan["fs"], plan["bands"], ORDER)

    def measured(W: np.ndarray) -> np.ndarray:
        columns = {name: np.log(own) if name.endswith(POWERS) else own for name, own in describe(W).items()}
        return np.column_stack([_cleared(own, W.std(axis=1) if name == "mean" else 1) for name, own in columns.items()])

    kept = batch.inside & ~_in_long_gaps(batch)
    counts = kept.sum(axis=2)
    usable = {count: counts == count for count in np.unique(counts[counts >= FEWEST_SAMPLES]).tolist()}
    found = [measured(batch.bridged[own][kept[own]].reshape(-1, count)) for count, own in usable.items()]
    width = (found[0] if found else measured(np.zeros((1, FEWEST_SAMPLES)))).shape[1]
    features = np.full((*counts.shape, width), np.nan)
    for own, part in zip(usable.values(), found, strict=True):
        features[own] = np.where(np.isfinite(part), part, np.nan)
    return np.hstack([features.reshape(len(batch), -1), _correlations(batch.centered[:, :MOST_CORRELATED])])


def _cleared(feature: np.ndarray, unit: np.ndarray | float) -> np.ndarray:
    """A z-scored signal's mean and log spread are rounding noise, which differs between machines and gets scaled up."""
    return np.where(np.abs(feature) < ROUNDING * unit, 0, feature)


def _in_long_gaps(batch: Batch) -> np.ndarray:
    from scipy.ndimage import binary_opening

    if batch.gaps is None:
        return np.zeros(batch.values.shape, dtype=bool)
    return binary_opening(batch.gaps, np.ones((1, 1, LONGEST_BRIDGE + 1)))


def _correlations(centered: np.ndarray) -> np.ndarray:
    units = centered / np.linalg.norm(centered, axis=2, keepdims=True)
    return (units @ units.transpose(0, 2, 1))[:, *np.triu_indices(centered.shape[1], 1)]
