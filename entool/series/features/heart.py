"""Heart-rate variability from beat intervals, by the definitions of the 1996 Task Force of the ESC and NASPE."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from entool.numerics.signals.families import check_bands
from entool.numerics.signals.measures import Bands, sample_entropy
from entool.runtime import pool
from entool.runtime.checks import check_number
from entool.runtime.messages import listing
from entool.runtime.warnings import warn
from entool.series.features.abnormal_beats import overlooked
from entool.series.features.beats import FEWEST_BEATS, Beats, read_beats
from entool.series.features.heart_bands import BANDS, band_powers
from entool.series.features.table import Features

__all__ = ["hrv_features"]

MOST_WINDOWS = 10**6
FASTEST_ADULT = 125.0  # beats a minute. At five beats to a breath, breathing is then above the default bands.
IN_TIME = ("mean_rr", "heart_rate", "sdnn", "rmssd", "sdsd", "pnn50", "sd1", "sd2")


def hrv_features(
    intervals: Any,
    window: float | None = None,
    step: float | None = None,
    *,
    bands: Mapping[str, tuple[float, float]] | None = None,
) -> Features:
    """Heart-rate variability (HRV) from RR intervals: time-domain, frequency-domain and nonlinear measures.

    It warns of intervals that look uncleaned, and of a heart rate that the bands do not fit.

    Parameters
    ----------
    intervals : (beats,) array, or a list of them
        The RR intervals in seconds, not milliseconds, with the abnormal ones masked, as by `clean_beats`, so that the
        NN intervals remain. No difference is taken across masked ones, and their time still passes. NaN marks an
        interval too, but loses its duration. A list is several recordings.
    window : float, optional
        The length of a window in seconds, such as 300 for short-term HRV. By default each recording is one window. A
        window with fewer than five normal intervals gets no row.
    step : float, optional
        The seconds from the start of one window to that of the next. By default `window`, so that they do not overlap.
        Without `window` it has no effect.
    bands : dict, optional
        The frequency bands, as ``{name: (low, high)}`` in Hz. By default those of a resting adult: vlf 0.003 to 0.04,
        lf to 0.15, and hf to 0.4. Set them for infants, animals or exercise. The resampling, the resolution and the
        shortest window follow from them.

    Returns
    -------
    Features
        A table with a row for each window, which works as X. It has ``values``, ``names``, ``starts`` in seconds, the
        number of each window's ``recording``, and ``to_frame()``. ``table[name]`` is a column:

        - mean_rr, sdnn, rmssd, sdsd, and the Poincaré plot's sd1 and sd2, in ms.
        - heart_rate in beats a minute, and pnn50 in percent of the normal intervals.
        - each band's power in ms², or NaN where the window is too short for it or over 40% masked; and lf_hf, if there
          are bands of those names.
        - sample_entropy, with m = 2 and r = 0.2 sdnn.

    References
    ----------
    - Task Force of the ESC and NASPE (1996). Heart rate variability: standards of measurement, physiological
      interpretation and clinical use. *Circulation* 93, 1043-1065.
    - Brennan, M., Palaniswami, M. and Kamen, P. (2001). Do existing measures of Poincaré plot geometry reflect
      nonlinear features of heart rate variability? *IEEE Transactions on Biomedical Engineering* 48, 1342-1347.
    - Richman, J. S. and Moorman, J. R. (2000). Physiological time-series analysis using approximate entropy and sample
      entropy. *American Journal of Physiology: Heart and Circulatory Physiology* 278, H2039-H2049.

    Examples
    --------
    >>> table = et.hrv_features([0.8, 0.9] * 50)
    >>> table["mean_rr"].round(), table["rmssd"].round(), table["pnn50"]
    (array([850.]), array([100.]), array([99.]))
    """
    window = None if window is None else check_number("window", window, 0, strict=True)
    step = window if step is None else check_number("step", step, 0, strict=True)
    chosen = BANDS if bands is None else check_bands(bands)
    recordings = read_beats(intervals)
    if taken := [name for name in chosen if name in (*IN_TIME, "lf_hf", "sample_entropy")]:
        raise ValueError(f"A band cannot be named {taken[0]!r}, which is another feature. Rename it.")
    jobs = [job for number, beats in enumerate(recordings) for job in _windows(number, beats, window, step)]
    rows = pool.parallel_map(lambda job: _measures(1000 * job[2], job[3], chosen), jobs)
    values, (numbers, starts) = np.array([list(row.values()) for row in rows]), np.array([t[:2] for t in jobs]).T
    table = Features(np.where(np.isfinite(values), values, np.nan), tuple(rows[0]), starts, numbers.astype(int))
    _warn_if_uncleaned(recordings)
    if window:
        _warn_of_lost_time(recordings)
    _warn_of_unfit_bands(table, chosen, default=bands is None)
    return table


def _windows(
    number: int, beats: Beats, window: float | None, step: float | None
) -> list[tuple[int, float, np.ndarray, np.ndarray]]:
    """For each, the recording's number, the start, the intervals and their ends."""
    rr, ends, found = beats.normal, beats.ends(), []
    if window and step and ends[-1] > MOST_WINDOWS * step:
        raise ValueError(f"A step of {step:g} s gives more than {MOST_WINDOWS:,} windows. Use a longer one.")
    for start in np.arange(0, ends[-1] - window + 1e-6, step) if window else [0.0]:
        inside = slice(*np.searchsorted(ends, [start + 1e-6, start + (window or np.inf) + 1e-6]))
        if np.isfinite(rr[inside]).sum() >= FEWEST_BEATS:
            found.append((number, start, rr[inside], ends[inside]))
    if not found:
        raise ValueError(
            f"Recording {number} lasts {ends[-1]:g} s, and has no whole window with {FEWEST_BEATS} intervals. "
            "Use another window, or leave the recording out."
        )
    return found


def _measures(rr: np.ndarray, ends: np.ndarray, bands: Bands) -> dict[str, float]:
    changes, sums = np.diff(rr), rr[1:] + rr[:-1]
    changes, sums = (
        pairs[~np.isnan(pairs)] if np.isfinite(pairs).sum() > 1 else np.full(2, np.nan) for pairs in (changes, sums)
    )
    normal, powers = rr[~np.isnan(rr)], band_powers(rr, ends, bands)
    if "lf" in powers and "hf" in powers:
        powers["lf_hf"] = powers["lf"] / powers["hf"] if powers["hf"] > 0 else np.nan
    return {
        "mean_rr": normal.mean(),
        "heart_rate": 60_000 / normal.mean(),
        "sdnn": normal.std(ddof=1),
        "rmssd": np.sqrt(np.mean(changes**2)),
        "sdsd": changes.std(ddof=1),
        "pnn50": 100 * np.heaviside(np.abs(changes) - 50 - 1e-9, 0).sum() / len(normal),
        "sd1": changes.std(ddof=1) / np.sqrt(2),
        "sd2": sums.std(ddof=1) / np.sqrt(2),
        **powers,
        "sample_entropy": sample_entropy(normal[None])["sample_entropy"][0],
    }


def _warn_if_uncleaned(recordings: list[Beats]) -> None:
    found = {number: np.flatnonzero(overlooked(beats.normal)) for number, beats in enumerate(recordings)}
    if numbers := [number for number, at in found.items() if len(at)]:
        warn(
            f"There seem to be ectopic, missed or extra beats in recording {listing(numbers)}, first at interval "
            f"{found[numbers[0]][0]}. They inflate the variability. Pass clean_beats(intervals)."
        )


def _warn_of_lost_time(recordings: list[Beats]) -> None:
    """NaN after the last normal interval moves nothing."""
    numbers = [
        number
        for number, beats in enumerate(recordings)
        if np.isnan(beats.durations[: np.flatnonzero(~np.isnan(beats.normal))[-1]]).any()
    ]
    if numbers:
        warn(
            f"Marked intervals of recording {listing(numbers)} have no duration, so each counts as one usual beat, and "
            "a dropout among them shifts all later windows in time. Mask them in place of NaN, with their durations "
            "beneath: np.ma.masked_where(bad, intervals), or clean_beats(intervals)."
        )


def _warn_of_unfit_bands(table: Features, bands: Bands, default: bool) -> None:
    rate, top = table["heart_rate"], max(high for _, high in bands.values())
    measured = np.isfinite([table[name] for name in bands]).any(axis=0)

    def where(unfit: np.ndarray) -> str:
        numbers = listing(np.unique(table.recording[unfit]).tolist())
        return (
            f"In {unfit.sum():,} of {len(table):,} windows (recording {numbers}) the heart rate is about "
            f"{np.median(rate[unfit]):.0f} a minute"
        )

    if default and (fast := measured & (rate > FASTEST_ADULT)).any():
        warn(
            f"{where(fast)}. The default bands are a resting adult's, and miss the breathing of an infant, a small "
            "animal or exercise. Set bands=, for a mouse {'lf': (0.15, 1.5), 'hf': (1.5, 4)}."
        )
    if (slow := (measured | (not default)) & (rate / 120 < top)).any():
        warn(
            f"{where(slow)}. Beats carry no frequency above half their rate, so the bands cannot be measured up to "
            f"{top:g} Hz. Set bands= that end below {rate[slow].min() / 120:.3g} Hz."
        )
