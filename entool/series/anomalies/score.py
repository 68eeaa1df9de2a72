"""`anomaly_score`: its arguments and limits, and the way from windows' distances to a score for each step."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.runtime.checks import check_choice, check_count, check_memory
from entool.runtime.deadlines import checkpoint
from entool.runtime.pool import run
from entool.runtime.warnings import warn
from entool.series.anomalies.profile import matrix_profile
from entool.series.anomalies.signals import bridged, read_reference, read_series, standardized
from entool.series.delay_vectors import whole_windows

__all__ = ["anomaly_score"]

NORMALIZATIONS = ("mean", "zscore", "none")
SHORTEST_WINDOW = 4  # fewer samples have hardly a shape, and such a number is most likely meant as seconds
MOST_PAIRS = 1e13  # times channels; twenty times the work of a million samples
NUMBERS_FOR_EACH_VALUE = 8  # and as many for each time step; the traced peak was 11 for one channel, and 33 for four
UNSCORED_SHARE = 0.1  # of the known steps; a few islands between gaps are not worth a warning


def anomaly_score(
    series: Any,
    window: int,
    reference: Any = None,
    *,
    normalize: str = "mean",
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> np.ndarray:
    """Anomaly detection by the matrix profile: how unlike the rest of a series, or a reference, each time step is.

    Each window (subsequence) is compared with all that do not overlap it, or with all of the reference. A step's score
    is the mean, over the windows that hold it, of the distance to the nearest, so the highest scores mark the discords.
    Without a reference, an anomaly that occurs twice matches itself and is missed.

    Parameters
    ----------
    series : array, Series or frame, (time,) or (time, channels)
        Evenly sampled, with NaN for missing values. Channels are compared together, whatever their units.
    window : int
        The length of a window in samples, not seconds, and at least 4. About that of one cycle, or of the event that is
        sought.
    reference : array or frame like `series`, or a list of such stretches, optional
        What is normal, in the same units and at the same rate. Give it whenever you have one. A frame's channels are
        taken by name. By default the series is compared with itself.
    normalize : {"mean", "zscore", "none"}, default "mean"
        "mean" takes each window's level off, so a wandering baseline is ignored. "zscore" also divides by its standard
        deviation (z-normalization), so only shape counts. With "none", level counts too.
    n_jobs : int, optional
        The number of threads. None or -1 uses all the cores that the process is allowed. It changes no result.
    progress : bool, optional
        Whether to show a progress bar. By default long work shows one on a terminal or in a notebook.

    Returns
    -------
    ndarray, (time,)
        Higher is stranger. 0 is an exact match, and 1 a difference as large as the usual variation within a window. NaN
        where a value is missing, or gaps leave no window to compare.

    References
    ----------
    - Yeh, C.-C. M. et al. (2016). Matrix Profile I: all pairs similarity joins for time series: a unifying view that
      includes motifs, discords and shapelets. *IEEE International Conference on Data Mining*, 1317-1322. Their windows
      are z-normalized, as with "zscore", and their distances are not averaged over windows.
    - Zimmerman, Z. et al. (2019). Matrix Profile XIV: scaling time series motif discovery with GPUs to break a
      quintillion pairwise comparisons a day and beyond. *ACM Symposium on Cloud Computing*, 74-86.

    Examples
    --------
    >>> series = np.sin(np.arange(1000) / 4)
    >>> series[600] += 1
    >>> int(et.anomaly_score(series, 25).argmax())
    600
    """
    window = _check_window(window)
    check_choice("normalize", normalize, NORMALIZATIONS)
    recording = read_series(series)
    normal = None if reference is None else read_reference(reference, recording, window)
    _check_size(recording.values, window, normal)
    values = bridged(recording.values, window)
    _check_gaps("series", values, window, recording.names)
    if normal is not None:
        _check_gaps("reference", normal, window, recording.names)

    def work() -> np.ndarray:
        own, others = standardized(values, normal, window)
        return step_scores(matrix_profile(own, window, others, normalize), window)

    scores = run(work, n_jobs=n_jobs, progress=progress)
    missing = np.isnan(recording.values).any(axis=1)
    scores[missing] = np.nan
    _check_scored(scores[~missing], window)
    return scores


def step_scores(distances: np.ndarray, window: int) -> np.ndarray:
    """The mean of the known distances of the windows that hold each step."""
    known = ~np.isnan(distances)
    totals, counts = _trailing_sums(np.where(known, distances, 0), window), _trailing_sums(known.astype(float), window)
    return np.divide(totals, counts, out=np.full(len(totals), np.nan), where=counts > 0)


def _trailing_sums(terms: np.ndarray, window: int) -> np.ndarray:
    """The full convolution with `window` ones. It never subtracts, so a huge term spoils no sum that it is not in."""
    checkpoint()
    length = len(terms) + window - 1
    rows = np.pad(terms, (0, window - 1 + -length % window)).reshape(-1, window)
    sums = rows.cumsum(axis=1)
    sums[1:, :-1] += rows[:-1, :0:-1].cumsum(axis=1)[:, ::-1]  # what each sum reaches of the row before
    return sums.ravel()[:length]


def _check_window(window: Any) -> int:
    remedy = "It counts samples: multiply seconds by the sampling rate, as in round(0.8 * 360)."
    if isinstance(window, np.timedelta64):  # NumPy counts it among the integers
        raise TypeError(f"window must be a whole number, not {window!r}. {remedy}")
    try:
        return check_count("window", window, SHORTEST_WINDOW)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{error} {remedy}") from None


def _check_size(values: np.ndarray, window: int, reference: np.ndarray | None) -> None:
    length, channels = values.shape
    # With less than three windows' length, those in the middle overlap all others.
    needed = 3 * window if reference is None else window
    if length < needed:
        raise ValueError(
            f"series has {length:,} samples, and a window of {window:,} needs {needed:,}. Give a shorter window"
            f"{', or a reference' if reference is None else ''}. Rows are time, and columns are channels."
        )
    pairs = channels * length * (length / 2 if reference is None else len(reference))
    if pairs > MOST_PAIRS:
        raise ValueError(
            f"This would compare {pairs:.2g} pairs of windows, counting each channel; the limit is {MOST_PAIRS:g}. "
            "Lower the sampling rate, score the series in parts, or give a short reference."
        )
    steps = length if reference is None else length + len(reference)
    check_memory(
        8 * NUMBERS_FOR_EACH_VALUE * steps * (channels + 1),
        f"Comparing {steps:,} samples of {channels:,} channel(s)",
        "Lower the sampling rate, or score the series in parts.",
    )


def _check_gaps(name: str, values: np.ndarray, window: int, names: tuple[str, ...] | None) -> None:
    if len(whole_windows(values, window)):
        return
    if (empty := np.isnan(values).all(axis=0)).any() and not empty.all():
        channel = repr(names[empty.argmax()]) if names else empty.argmax()
        raise ValueError(f"Channel {channel} of {name} has no values. Leave it out.")
    raise ValueError(
        f"{name} has no {window:,} samples in a row without a gap. Fill the gaps with fill_gaps, or give a shorter "
        "window."
    )


def _check_scored(scores: np.ndarray, window: int) -> None:
    """`scores` are those of the known steps."""
    unscored = np.isnan(scores)
    remedy = "Fill the gaps with fill_gaps, or give a shorter window."
    if unscored.all():
        raise ValueError(f"series has no two separate stretches of {window:,} samples without a gap. {remedy}")
    if unscored.mean() > UNSCORED_SHARE:
        warn(
            f"{unscored.mean():.0%} of the known steps of series have no score, because gaps leave no window of "
            f"{window:,} samples to compare there. {remedy}"
        )
