"""Which windows of one series show the same event, and so must not vouch for each other."""

from __future__ import annotations

import numpy as np


def trivial_matches(values: np.ndarray, window: int) -> np.ndarray:
    """For each window, [first, past the last] of those that overlap it or touch the same flat stretch.

    Without the second rule, a lead that fell off would match itself and look perfectly normal. A channel that is flat
    for half of its samples at a stretch is taken to be flat by nature.
    """
    starts = np.arange(len(values) - window + 1)
    first, stop = starts - window + 1, starts + window
    for channel in values.T:
        edges = np.flatnonzero(np.r_[True, channel[1:] != channel[:-1], True])
        lengths = np.diff(edges)
        flat = (lengths >= window) & (2 * lengths < np.count_nonzero(~np.isnan(channel)))
        for begin, end in zip(edges[:-1][flat], edges[1:][flat], strict=True):
            touching = slice(max(begin - window + 1, 0), end)
            first[touching] = np.minimum(first[touching], begin - window + 1)
            stop[touching] = np.maximum(stop[touching], end)
    return np.column_stack([first, stop]).astype(float)
