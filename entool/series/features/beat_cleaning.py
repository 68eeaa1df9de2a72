"""From the intervals between all detected beats to those between normal ones."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.runtime.messages import listing
from entool.runtime.warnings import warn
from entool.series.features.abnormal_beats import abnormal, blocks, overlooked
from entool.series.features.beats import FEWEST_BEATS, read_beats
from entool.series.recordings import is_several

__all__ = ["clean_beats"]

MANY = 0.2  # of the intervals, which is one ectopic beat in ten
# Simulated fibrillation stays above this ratio of intervals at all these lags. Breathing repeats within them.
IRREGULAR, LAGS, FEWEST_PAIRS = 0.14, range(1, 9), 20


def clean_beats(rr: Any) -> np.ma.MaskedArray | list[np.ma.MaskedArray]:
    """Artefact detection in RR intervals: mask those at ectopic, missed and extra beats, for `hrv_features`.

    An interval is masked if it breaks with its neighbours by more than this heart usually does, which leaves the
    normal-to-normal (NN) intervals. Nothing is moved or replaced, so every beat keeps its time. Only timing is judged:
    an ectopic beat that comes on time passes.

    Atrial fibrillation has no normal intervals, and masking the most extreme ones does not make any. It warns of such a
    rhythm, and when it masks more than a fifth of a recording.

    Parameters
    ----------
    rr : (beats,) array, or a list of them
        The RR intervals: seconds from each beat to the next. A list is several recordings. What is masked or NaN
        already stays masked.

    Returns
    -------
    (beats,) masked array, or a list of them
        ``.mask`` is True at the abnormal intervals, and ``.data`` holds the durations of all.

    References
    ----------
    - Lipponen, J. A. and Tarvainen, M. P. (2019). A robust algorithm for heart rate variability time series artefact
      correction using novel beat classification. *Journal of Medical Engineering and Technology* 43, 173-181. The
      limits follow the local spread as theirs do, but the rules differ, and beats are not corrected.

    Examples
    --------
    >>> rr = [0.8, 0.82] * 5 + [0.5, 1.1] + [0.8, 0.82] * 5 + [1.6, 0.8]
    >>> np.flatnonzero(et.clean_beats(rr).mask)
    array([10, 11, 22])
    >>> et.hrv_features(et.clean_beats(rr))["rmssd"].round()
    array([20.])
    """
    cleaned, irregular = [], []
    spoilt: dict[int, float] = {}
    for number, beats in enumerate(read_beats(rr)):
        normal = _normal(beats.normal)
        cleaned.append(np.ma.MaskedArray(beats.durations, np.isnan(normal), fill_value=np.nan))
        share = 1 - np.isfinite(normal).sum() / np.isfinite(beats.normal).sum()
        if any(_is_irregular(normal[block]) for block in blocks(len(normal))):
            irregular.append(number)
        elif share > MANY:
            spoilt[number] = share
    if irregular:
        warn(
            f"Some or all of recording {listing(irregular)} is irregular even without its masked intervals, as in "
            "atrial fibrillation. Heart-rate variability needs a sinus rhythm: check the ECG, and mask such stretches."
        )
    if spoilt:
        warn(
            f"clean_beats masked {'up to ' if len(spoilt) > 1 else ''}{max(spoilt.values()):.0%} of recording "
            f"{listing(spoilt)}. Check the ECG for frequent ectopic beats, atrial fibrillation or poor detection, "
            "before you rely on the variability of the rest."
        )
    return cleaned if is_several(rr) else cleaned[0]


def _normal(rr: np.ndarray) -> np.ndarray:
    """Goes on until the test that `hrv_features` makes finds nothing."""
    normal = np.where(abnormal(rr), np.nan, rr)
    while np.isfinite(normal).sum() >= FEWEST_BEATS and (more := overlooked(normal)).any():
        normal[more] = np.nan
    return normal


def _is_irregular(rr: np.ndarray) -> bool:
    changes = [np.log(rr[lag:] / rr[:-lag]) for lag in LAGS]
    return all(np.isfinite(own).sum() >= FEWEST_PAIRS and np.nanmean(own**2) > IRREGULAR**2 for own in changes)
