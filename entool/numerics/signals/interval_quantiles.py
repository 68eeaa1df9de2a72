"""Quantiles of dyadic intervals of a signal, of its first and second differences, and of its spectrum.

Dempster, Schmidt, Webb (2024), "QUANT: a minimalist interval method for time series classification", Data Mining and
Knowledge Discovery 38. Intervals are shares of a recording here, so recordings may differ in length.
"""

from __future__ import annotations

from typing import TypedDict

import numpy as np

from entool.numerics.signals.batch import Batch

DEPTH, SAMPLES_FOR_A_QUANTILE, SMOOTHED_OVER = 6, 4, 5  # the paper's
N_FORMS = 4
FEWEST_QUANTILES = 3  # of an interval, on average. For fewer features than that allows, the shortest intervals go
# Evenly spaced samples stand for all of a long recording: so many for each feature, within these limits.
POINTS_FOR_A_FEATURE, POINTS = 32, (256, 4096)


class Intervals(TypedDict):
    points: int  # every recording is read at so many
    depth: int
    spacing: float  # points for each quantile


def plan_intervals(length: int, n_channels: int, n_features: int) -> Intervals:
    """For at most about so many features."""
    each = n_features / (N_FORMS * n_channels)
    points = min(length, int(np.clip(POINTS_FOR_A_FEATURE * each, *POINTS)))
    depth = min(DEPTH, points.bit_length())
    while depth > 1 and FEWEST_QUANTILES * sum(map(_count, range(depth))) > each:
        depth -= 1
    covered = sum(_count(level) * points / 2**level for level in range(depth))
    return Intervals(points=points, depth=depth, spacing=max(SAMPLES_FOR_A_QUANTILE, covered / max(each, 1)))


def _count(level: int) -> int:
    """The intervals of a level overlap by half."""
    return 2 ** (level + 1) - 1


def interval_quantiles(plan: Intervals, batch: Batch) -> np.ndarray:
    """(recordings, features), with NaN for an interval that lies in a gap."""
    points = plan["points"]
    forms = [np.empty((*batch.absent.shape, size)) for size in (points, points, points, points // 2 + 1)]
    for rows, length in batch.by_length():
        own = _forms(*(part[rows, :, :length] for part in (batch.values, batch.bridged, batch.centered)))
        for form, values in zip(forms, own, strict=True):
            form[rows] = values[:, :, np.arange(form.shape[2]) * values.shape[2] // form.shape[2]]
    features = [_quantiles(form, level, plan["spacing"]) for form in forms for level in range(plan["depth"])]
    return np.hstack([part.reshape(len(batch), -1) for part in features])


def _forms(values: np.ndarray, bridged: np.ndarray, centered: np.ndarray) -> list[np.ndarray]:
    """Each is NaN where it would rest on a gap."""
    from scipy.fft import rfft
    from scipy.ndimage import uniform_filter1d

    missing = np.isnan(values)
    changes = np.diff(bridged, append=2 * bridged[:, :, -1:] - bridged[:, :, -2:-1])
    slopes = np.where(missing, np.nan, uniform_filter1d(changes, SMOOTHED_OVER, mode="nearest"))
    known = (~missing).sum(axis=2, keepdims=True)
    amplitudes = np.abs(rfft(centered))
    # At 0 Hz there is only rounding noise, which differs between machines, and which scaling would magnify.
    amplitudes[:, :, 0] = 0
    return [values, slopes, np.diff(values, 2), amplitudes / np.sqrt(np.where(known > 0, known, np.nan))]


def _quantiles(form: np.ndarray, level: int, spacing: float) -> np.ndarray:
    """(recordings, channels, intervals, quantiles). Every second one is less the interval's mean."""
    size = -(-form.shape[2] // 2**level)
    starts = np.unique(np.rint(np.linspace(0, form.shape[2] - size, _count(level))).astype(np.intp))
    ordered = form[:, :, starts[:, None] + np.arange(size)]
    ordered.sort()
    count = 1 + int((size - 1) / spacing)
    levels = np.linspace(0, 1, count) if count > 1 else np.array([0.5])
    if np.isnan(ordered[..., -1]).any():
        known = (~np.isnan(ordered)).sum(axis=3, keepdims=True)
        quantiles = np.take_along_axis(ordered, np.rint(levels * (known - 1)).astype(np.intp), axis=3)
        quantiles[..., 1::2] -= np.nansum(ordered, axis=3, keepdims=True) / np.maximum(known, 1)
    else:
        quantiles = ordered[..., np.rint(levels * (size - 1)).astype(np.intp)]
        quantiles[..., 1::2] -= ordered.mean(axis=3, keepdims=True)
    return quantiles
