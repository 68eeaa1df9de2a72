"""The power of beat intervals in bands of frequency, across marked beats too."""

from __future__ import annotations

import numpy as np

from entool.numerics.missingness import bridged
from entool.numerics.signals import measures
from entool.numerics.signals.measures import Bands
from entool.runtime import pool
from entool.series.features.imputation import completions

BANDS = {"vlf": (0.003, 0.04), "lf": (0.04, 0.15), "hf": (0.15, 0.4)}
SHORTEST = {BANDS["vlf"]: 240.0, BANDS["lf"]: 50.0, BANDS["hf"]: 25.0}  # seconds that a band needs
SAMPLES_A_CYCLE, CYCLES_A_SEGMENT = 10, 10.24  # which for BANDS give the customary 4 Hz and 1024 samples
LEAST_KNOWN = 0.6  # of the time. At a half, every fourth beat ectopic hides some frequencies altogether.
DRAWS = 8  # if independent, they add an eighth to the variance that the gaps cause
CHUNK_CELLS = 200_000


def band_powers(rr: np.ndarray, ends: np.ndarray, bands: Bands) -> dict[str, float]:
    """In the squared unit of `rr`, which is NaN where marked, and `ends` is in seconds. NaN if it cannot be known."""
    from scipy.interpolate import CubicSpline

    known = np.flatnonzero(~np.isnan(rr))
    lengths = np.diff(ends, prepend=np.nan)[known[1:]]
    powers, covered, span = dict.fromkeys(bands, np.nan), lengths.sum(), ends[known[-1]] - ends[known[0]]
    beat_rate = len(lengths) / covered
    knowable = {name: band for name, band in bands.items() if span >= _shortest(*band) and band[0] < beat_rate / 2}
    if not knowable or covered < LEAST_KNOWN * span:
        return powers
    values, times = _with_room_for_lost_beats(rr[known], ends[known], lengths)
    series = completions(values, DRAWS) if np.isnan(values).any() else values[None]
    # Sampling more slowly than the heart beats would fold fast variation into the bands.
    top = min(max(high for _, high in bands.values()), beat_rate)
    fs = max(SAMPLES_A_CYCLE * top, 2 * beat_rate)
    segment = round(fs * min(max(_segment(*band) for band in bands.values()), 2 * span))
    grid, found = np.arange(times[0], times[-1], 1 / fs), []
    for part in pool.chunks(len(series), 1 + CHUNK_CELLS // len(grid)):
        even = CubicSpline(times, series[part], axis=1, bc_type="natural")(grid)
        frequencies, spectra = measures.spectrum(even, fs, segment)
        found.append(measures.band_powers(frequencies, spectra * _spline_amends(frequencies / beat_rate), knowable))
    return powers | {name: np.concatenate([own[name] for own in found]).mean() for name in knowable}


def _spline_amends(cycles_a_beat: np.ndarray) -> np.ndarray:
    """Of a wave of v cycles a beat, a cubic spline keeps the amplitude 3 sinc(v)^4 / (2 + cos 2 pi v).

    That halves the power of fast breathing at a slow heart rate. What lies beyond v = 1/2 are only the wave's images.
    """
    v = np.minimum(cycles_a_beat, 0.5)
    return np.where(cycles_a_beat <= 0.5, ((2 + np.cos(2 * np.pi * v)) / (3 * np.sinc(v) ** 4)) ** 2, 0)


def _shortest(low: float, high: float) -> float:
    """Two cycles of the slowest rhythm, or for a wide band of a fifth of its top; and six bins within the band."""
    return SHORTEST.get((low, high)) or max(2 / max(low, high / 5), 6 / (high - low))


def _segment(low: float, high: float) -> float:
    """Seconds that resolve a band's lower edge, or its upper one if, like vlf, it reaches down almost to zero."""
    return max(CYCLES_A_SEGMENT / (low if low > high / 12 else high), _shortest(low, high))


def _with_room_for_lost_beats(rr: np.ndarray, ends: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Values and times, with a NaN for each normal beat that would fit into a gap, however many were detected there.

    `lengths` are the seconds that the known intervals lasted, without the first.
    """
    gaps = np.diff(ends) - lengths
    usual = (lengths + np.r_[lengths[0], lengths[:-1]]) / 2
    places = np.r_[0, np.cumsum(1 + np.rint(gaps / usual).astype(np.intp))]
    values, times = np.full((2, places[-1] + 1), np.nan)
    values[places], times[places] = rr, ends
    return values, bridged(times)
