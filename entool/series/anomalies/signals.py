"""From the user's series and reference to two arrays whose windows can be compared."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.core.gate.new_recordings import OTHER_UNITS
from entool.runtime.warnings import warn
from entool.series.anomalies.windows import moments
from entool.series.recordings import LARGEST, Recording, is_several, read_channels, read_recording

# One lost sample would otherwise cost a whole window's length of comparisons. A straight line stands in for a gap of at
# most so many samples and such a share of the window. Both are cautious choices, and not tuned.
LONGEST_BRIDGE = 3
BRIDGE_SHARE = 0.05


def read_series(series: Any) -> Recording:
    if not is_several(series):
        return read_recording(series, "series")
    if len(series) > 1:
        raise ValueError(
            f"series must be one recording, not a list of {len(series)}. Make one call for each, or if they are "
            "channels, join them with np.column_stack."
        )
    return read_recording(series[0], "series")


def read_reference(reference: Any, like: Recording, window: int) -> np.ndarray:
    """The stretches in one array, with a gap after each so that no window spans two."""
    channels = like.values.shape[1]
    if is_several(reference):
        named = {f"stretch {at} of reference": item for at, item in enumerate(reference)}
    else:
        named = {"reference": reference}
    stretches = [read_channels(item, name, like.names, channels).values for name, item in named.items()]
    usable = [stretch for stretch in stretches if len(stretch) >= window]
    if not usable:
        raise ValueError(
            f"reference has at most {max(map(len, stretches)):,} samples at a stretch, and one window needs "
            f"{window:,}. Give a longer reference or a shorter window. Rows are time, and columns are channels."
        )
    if len(usable) < len(stretches):
        warn(
            f"{len(stretches) - len(usable)} of the {len(stretches)} stretches of reference are shorter than the "
            f"window of {window:,} samples, and were left out. Give longer ones or a shorter window."
        )
    gap = np.full((1, channels), np.nan)
    return np.concatenate([part for stretch in usable for part in (bridged(stretch, window), gap)])


def bridged(values: np.ndarray, window: int) -> np.ndarray:
    """A copy with straight lines across the shortest gaps."""
    longest, result = min(LONGEST_BRIDGE, int(BRIDGE_SHARE * window)), values.copy()
    for channel in result.T:
        known, missing = np.flatnonzero(~np.isnan(channel)), np.flatnonzero(np.isnan(channel))
        if len(known) and len(missing):
            inside = missing[(missing > known[0]) & (missing < known[-1])]
            after = np.searchsorted(known, inside)
            short = inside[known[after] - known[after - 1] <= longest + 1]
            channel[short] = np.interp(short, known, channel[known])
    return result


def standardized(values: np.ndarray, reference: np.ndarray | None, window: int) -> tuple[np.ndarray, np.ndarray | None]:
    """Both in units of each channel's usual standard deviation within a window, which spikes and drift do not move."""
    signals = [values] if reference is None else [reference, values]
    low = np.min([np.nanmin(signal, axis=0) for signal in signals], axis=0)
    high = np.max([np.nanmax(signal, axis=0) for signal in signals], axis=0)
    # Unlike a mean, the point of the range nearest to zero makes no value larger, and so takes no digits from any.
    offset = np.clip(0, low, high)
    spreads = [_usual_spread(signal, window) for signal in signals]
    ratios = spreads[-1] / spreads[0]
    if (odd := (ratios > OTHER_UNITS) | (ratios < 1 / OTHER_UNITS)).any():
        warn(
            f"Channel {odd.argmax()} of the series usually varies {ratios[odd][0]:.3g} times as much as that of the "
            "reference, so all windows score about alike. Give both in the same units."
        )
    # A channel that is flat in the reference takes its unit from the series.
    spread = np.nan_to_num(np.where(np.isnan(spreads[0]), spreads[-1], spreads[0]), nan=1)
    if (wild := (high - low) / spread > LARGEST).any():
        raise ValueError(
            f"The range of channel {wild.argmax()} is over {LARGEST:g} times its usual variation, which is too much "
            "to compute with. Mark faulty values as NaN."
        )
    return (values - offset) / spread, None if reference is None else (reference - offset) / spread


def _usual_spread(values: np.ndarray, window: int) -> np.ndarray:
    """The median over the windows that vary, and NaN for a channel without any."""
    sizes = np.nanmax(np.abs(values), axis=0)
    magnified = np.ldexp(1.0, np.clip(-np.frexp(sizes)[1], 0, 1000))  # or the squares of tiny values would vanish
    squares = moments(values * magnified, window)[1]
    medians = [np.median(channel[channel > 0]) if (channel > 0).any() else np.nan for channel in squares.T]
    return np.sqrt(np.array(medians) / window) / magnified
