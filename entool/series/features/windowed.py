"""Features of the windows of a sampled signal."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from entool.core.gate.recordings import channel_names
from entool.numerics.signals.families import (
    FAMILIES,
    FEWEST_SAMPLES,
    MOST_FOR_SAMPLE_ENTROPY,
    check_bands,
    check_families,
    describer,
    usual_bands,
)
from entool.numerics.signals.measures import Columns
from entool.runtime import pool
from entool.runtime.checks import check_count, check_memory, check_number
from entool.runtime.warnings import warn
from entool.series.delay_vectors import whole_windows
from entool.series.features.table import Features
from entool.series.recordings import read_recordings, warn_if_transposed

__all__ = ["window_features"]

CHUNK_CELLS = 200_000


def window_features(
    signal: Any,
    fs: float,
    window: float,
    step: float | None = None,
    features: str | Sequence[str] = FAMILIES,
    *,
    bands: Mapping[str, tuple[float, float]] | None = None,
    order: int = 4,
    n_jobs: int | None = None,
) -> Features:
    """Feature extraction from signals such as EEG: band powers, entropies and more, in sliding windows.

    Parameters
    ----------
    signal : array or frame, (time,) or (time, channels), or a list of them
        Evenly sampled values. A list is several recordings. A window that holds a NaN is left out.
    fs : float
        The sampling rate in Hz.
    window : float
        The length of a window (epoch) in seconds. It needs at least 8 samples.
    step : float, optional
        The seconds from the start of one window to that of the next. By default `window`, so that they do not overlap.
    features : str or list of str, optional
        Which to compute; by default all of these:

        - "moments": mean, standard deviation, skewness and excess kurtosis.
        - "bands": each band's absolute power, by Welch's method, and its relative power (share of all power).
        - "hjorth": Hjorth's activity, mobility (per sample) and complexity.
        - "spectral_entropy", and "permutation_entropy" of order 3, both from 0 to 1.
        - "sample_entropy", with m = 2 and r = 0.2 standard deviations. It is the slowest.
        - "ar": autoregressive coefficients, by Burg's method.
    bands : dict, optional
        The frequency bands, as ``{name: (low, high)}`` in Hz. By default the EEG's, as far as `fs` reaches: delta 0.5
        to 4, theta to 8, alpha to 13, beta to 30 and gamma to 45. With `fs` below 16, the top four octaves.
    order : int, default 4
        The number of autoregressive coefficients, up to 100. A window needs twice as many samples.
    n_jobs : int, optional
        The number of threads. None or -1 uses all the cores that the process is allowed, and -2 all but one.

    Returns
    -------
    Features
        A table with a row for each window, which works as X. It has ``values``, ``names``, ``starts`` in seconds, the
        number of each window's ``recording``, and ``to_frame()``. ``table[name]`` is a column. In training pass
        ``groups=table.recording``, or the patients.

    References
    ----------
    - Welch, P. D. (1967). The use of fast Fourier transform for the estimation of power spectra: a method based on time
      averaging over short, modified periodograms. *IEEE Transactions on Audio and Electroacoustics* 15, 70-73. Here the
      outer segments reach into a continuation of the window, so that its ends count fully.
    - Hjorth, B. (1970). EEG analysis based on time domain properties. *Electroencephalography and Clinical
      Neurophysiology* 29, 306-310.
    - Richman, J. S. and Moorman, J. R. (2000). Physiological time-series analysis using approximate entropy and sample
      entropy. *American Journal of Physiology: Heart and Circulatory Physiology* 278, H2039-H2049.
    - Bandt, C. and Pompe, B. (2002). Permutation entropy: a natural complexity measure for time series. *Physical
      Review Letters* 88, 174102.

    Examples
    --------
    >>> time = np.arange(1000) / 100
    >>> table = et.window_features(np.sin(2 * np.pi * 10 * time), fs=100, window=5)
    >>> table.starts, table["alpha_share"].round(2)
    (array([0., 5.]), array([1., 1.]))
    """
    fs, window = check_number("fs", fs, 0, strict=True), check_number("window", window, 0, strict=True)
    step = window if step is None else check_number("step", step, 0, strict=True)
    families = check_families(features)
    recordings, order = read_recordings(signal), check_count("order", order, 1, 100)
    warn_if_transposed([one.values.shape for one in recordings], "Transpose each recording.")
    length = _window_length(window * fs, max(len(recording.values) for recording in recordings), families, order)
    if step * fs < 1 - 1e-9:
        raise ValueError(f"step is {step:g} s, which is less than one sample at fs={fs:g}. Use at least {1 / fs:g}.")
    describe = describer(families, fs, usual_bands(fs) if bands is None else check_bands(bands, fs), order)

    starts = [_starts(recording.values, length, step * fs) for recording in recordings]
    if empty := [at for at, own in enumerate(starts) if not len(own)]:
        problem = f"Recording {empty[0]} has no whole window of {window:g} s without NaN"
        if len(empty) == len(starts):
            raise ValueError(f"{problem}. Use fill_gaps, or a shorter window.")
        warn(f"{problem}. It gets no row, so use .recording to match rows with labels.")
    n_channels = recordings[0].values.shape[1]
    check_memory(16.0 * sum(map(len, starts)) * n_channels * (30 + order), "These features", "Use a longer step.")

    def of_chunk(job: tuple[np.ndarray, np.ndarray]) -> list[Columns]:
        values, first = job
        return [describe(channel[first[:, None] + np.arange(length)]) for channel in values.T]

    pairs = zip(recordings, starts, strict=True)
    jobs = [(one.values, own[part]) for one, own in pairs for part in pool.chunks(len(own), 1 + CHUNK_CELLS // length)]
    chunks = pool.run(lambda: pool.parallel_map(of_chunk, jobs), n_jobs=n_jobs)
    channels = channel_names(recordings[0].names, n_channels)
    names = [name if n_channels == 1 else f"{channel}_{name}" for channel in channels for name in chunks[0][0]]
    values = np.vstack([np.column_stack([column for own in chunk for column in own.values()]) for chunk in chunks])
    numbers = np.repeat(np.arange(len(starts)), list(map(len, starts)))
    return Features(np.where(np.isfinite(values), values, np.nan), tuple(names), np.concatenate(starts) / fs, numbers)


def _window_length(samples: float, longest: int, families: Sequence[str], order: int) -> int:
    fewest = max(FEWEST_SAMPLES, 2 * order) if "ar" in families else FEWEST_SAMPLES
    if not fewest <= samples + 0.5 < longest + 1:
        raise ValueError(
            f"A window is {samples:,.0f} samples long. It needs at least {fewest}, and the signal has {longest:,}. "
            "window is in seconds, fs in samples a second, and rows are time."
        )
    if "sample_entropy" in families and samples > MOST_FOR_SAMPLE_ENTROPY:
        raise ValueError(f"sample_entropy takes windows of up to {MOST_FOR_SAMPLE_ENTROPY:,} samples. Leave it out.")
    return int(samples + 0.5)


def _starts(values: np.ndarray, length: int, stride: float) -> np.ndarray:
    """Each is rounded by itself, so that a fractional stride does not drift."""
    wanted = np.rint(np.arange(0, max(len(values) - length + 0.5, 0), stride)).astype(np.intp)
    return wanted[np.isin(wanted, whole_windows(values, length))]
