"""The gate for beat intervals: which are marked, and how long each lasted."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from entool.numerics.missingness import bridged
from entool.series.recordings import Recording, is_several, read_recordings

FEWEST_BEATS = 5
USUAL_INTERVALS, LONGEST_INTERVAL = (0.05, 5.0), 3600.0  # seconds, from a mouse to a horse
LONGEST_DROPOUT = 1e6  # seconds. A larger number under a mask is a filler, such as NumPy's 1e20.


@dataclass(frozen=True)
class Beats:
    normal: np.ndarray  # seconds, NaN where an interval is marked
    durations: np.ndarray  # seconds, of the marked intervals too, and NaN only where that is lost

    def ends(self) -> np.ndarray:
        """The time at which each interval ends. One whose duration is lost lasts as long as its neighbours."""
        return np.cumsum(np.where(np.isnan(self.durations), bridged(self.normal), self.durations))


def read_beats(intervals: Any) -> list[Beats]:
    """One recording or several."""
    recordings = read_recordings(intervals)
    found = []
    for number, given in enumerate(intervals if is_several(intervals) else [intervals]):
        normal = durations = _checked(recordings[number], number)
        if np.ma.is_masked(given) and given.dtype.kind in "iuf":
            beneath = np.ma.getdata(given).astype(float).ravel()
            durations = np.where((beneath > 0) & (beneath < LONGEST_DROPOUT), beneath, np.nan)
        found.append(Beats(normal, durations))
    return found


def _checked(recording: Recording, number: int) -> np.ndarray:
    if recording.values.shape[1] > 1:
        raise ValueError(f"Recording {number} has several columns. Pass the intervals alone, one array a recording.")
    rr = recording.values[:, 0]
    known = rr[~np.isnan(rr)]
    if len(known) < FEWEST_BEATS:
        raise ValueError(
            f"Recording {number} needs at least {FEWEST_BEATS} intervals that are not masked or NaN, and has "
            f"{len(known)} of {len(rr)}. Leave it out."
        )
    if known.min() <= 0:
        raise ValueError(
            f"Recording {number} has an interval of {known.min():g}. All must be above 0: mask the others."
        )
    times = (np.diff(known) > 0).all() and known[-1] > 3 * known[0]
    if times or not USUAL_INTERVALS[0] < np.median(known) < USUAL_INTERVALS[1] or known.max() > LONGEST_INTERVAL:
        raise ValueError(
            f"The intervals of recording {number} run from {known.min():g} to {known.max():g}, and must be in seconds. "
            "Divide milliseconds by 1000 and samples by fs. For the times of the beats, pass np.diff(times). "
            "Mask a dropout of more than an hour."
        )
    return rr
