"""Heart-rate variability from beat intervals, by the definitions of the 1996 Task Force of the ESC and NASPE."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.runtime import pool
from entool.runtime.checks import check_number
from entool.series.features import signal_measures as measures
from entool.series.features.table import Features
from entool.series.recordings import Recording, read_recordings

__all__ = ["hrv_features"]

BANDS = {"vlf": (0.003, 0.04), "lf": (0.04, 0.15), "hf": (0.15, 0.4)}
SHORTEST = {"vlf": 240.0, "lf": 50.0, "hf": 25.0}  # seconds that a band needs
RESAMPLED_AT, SEGMENT = 4.0, 1024
FEWEST_BEATS = 5
USUAL_INTERVALS, LONGEST_INTERVAL = (0.05, 5.0), 3600.0  # seconds, from a mouse to a horse
MOST_WINDOWS = 10**6


def hrv_features(intervals: Any, window: float | None = None, step: float | None = None) -> Features:
    """The usual measures of heart-rate variability.

    Parameters
    ----------
    intervals : (beats,) array, or a list of them
        Seconds from each beat to the next. Mark those at ectopic beats as NaN: no difference is taken across them.
    window, step : float, optional
        Seconds. By default each recording is one window.

    Returns
    -------
    Features
        mean_rr, sdnn, rmssd, sdsd, sd1 and sd2 in ms; heart_rate a minute; pnn50 in percent; vlf, lf and hf in ms²,
        or NaN where the window is too short for them; lf_hf; and sample_entropy. It works as X.

    Examples
    --------
    >>> table = et.hrv_features([0.8, 0.9] * 50)
    >>> table["mean_rr"].round(), table["rmssd"].round(), table["pnn50"]
    (array([850.]), array([100.]), array([100.]))
    """
    window = None if window is None else check_number("window", window, 0, strict=True)
    step = window if step is None else check_number("step", step, 0, strict=True)
    jobs = []
    for number, recording in enumerate(read_recordings(intervals)):
        rr = _checked(recording, number)
        ends = np.cumsum(np.where(np.isnan(rr), np.nanmedian(rr), rr))
        if window and step and ends[-1] > MOST_WINDOWS * step:
            raise ValueError(f"A step of {step:g} s gives more than {MOST_WINDOWS:,} windows. Use a longer one.")
        for start in np.arange(0, ends[-1] - window + 1e-6, step) if window else [0.0]:
            beats = slice(*np.searchsorted(ends, [start + 1e-6, start + (window or np.inf) + 1e-6]))
            if np.isfinite(rr[beats]).sum() >= FEWEST_BEATS:
                jobs.append((number, start, rr[beats], ends[beats]))
        if not jobs or jobs[-1][0] != number:
            raise ValueError(
                f"Recording {number} lasts {ends[-1]:g} s, and has no whole window with {FEWEST_BEATS} intervals. "
                "Use another window, or leave the recording out."
            )
    rows = pool.parallel_map(lambda job: _measures(1000 * job[2], job[3]), jobs)
    values, (numbers, starts) = np.array([list(row.values()) for row in rows]), np.array([t[:2] for t in jobs]).T
    return Features(np.where(np.isfinite(values), values, np.nan), tuple(rows[0]), starts, numbers.astype(int))


def _checked(recording: Recording, number: int) -> np.ndarray:
    if recording.values.shape[1] > 1:
        raise ValueError(f"Recording {number} has several columns. Pass the intervals alone, one array a recording.")
    rr = recording.values[:, 0]
    known = rr[~np.isnan(rr)]
    if len(known) < FEWEST_BEATS or known.min() <= 0:
        raise ValueError(f"Recording {number} needs at least {FEWEST_BEATS} intervals, all above 0. Mark bad ones NaN.")
    times = (np.diff(known) > 0).all() and known[-1] > 3 * known[0]
    if times or not USUAL_INTERVALS[0] < np.median(known) < USUAL_INTERVALS[1] or known.max() > LONGEST_INTERVAL:
        raise ValueError(
            f"The intervals of recording {number} run from {known.min():g} to {known.max():g}, and must be in seconds. "
            "Divide milliseconds by 1000 and samples by fs. For the times of the beats, pass np.diff(times)."
        )
    return rr


def _measures(rr: np.ndarray, ends: np.ndarray) -> dict[str, float]:
    from scipy.interpolate import CubicSpline

    changes, sums = np.diff(rr), rr[1:] + rr[:-1]
    changes, sums = (
        pairs[~np.isnan(pairs)] if np.isfinite(pairs).sum() > 1 else np.full(2, np.nan) for pairs in (changes, sums)
    )
    normal, ends = rr[~np.isnan(rr)], ends[~np.isnan(rr)]
    powers = dict.fromkeys(BANDS, np.float64(np.nan))
    if bands := {name: band for name, band in BANDS.items() if ends[-1] - ends[0] >= SHORTEST[name]}:
        even = CubicSpline(ends, normal)(np.arange(ends[0], ends[-1], 1 / RESAMPLED_AT))
        found = measures.band_powers(*measures.spectrum(even[None], RESAMPLED_AT, SEGMENT), bands)
        powers |= {name: power[0] for name, power in found.items()}
    return {
        "mean_rr": normal.mean(),
        "heart_rate": 60_000 / normal.mean(),
        "sdnn": normal.std(ddof=1),
        "rmssd": np.sqrt(np.mean(changes**2)),
        "sdsd": changes.std(ddof=1),
        "pnn50": 100 * np.mean(np.heaviside(np.abs(changes) - 50 - 1e-9, 0)),
        "sd1": changes.std(ddof=1) / np.sqrt(2),
        "sd2": sums.std(ddof=1) / np.sqrt(2),
        **powers,
        "lf_hf": powers["lf"] / powers["hf"],
        "sample_entropy": measures.sample_entropy(normal[None])["sample_entropy"][0],
    }
