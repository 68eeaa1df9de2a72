"""Finding values of y that can only be mistakes."""

from __future__ import annotations

import numpy as np

FEWEST_ROWS = 6


def wild_rows(y: np.ndarray) -> np.ndarray:
    """Which rows of (rows, outputs) hold one of a few values that lie further from the rest than the rest spans.

    A long tail has no such gap, so skewed data keep their large values.
    """
    n_rows = len(y)
    wild = np.zeros(n_rows, dtype=bool)
    if n_rows < FEWEST_ROWS:
        return wild
    most, factor = 1 + n_rows // 100, 2 + 60 / n_rows
    for column in y.T:
        ordered = np.sort(column)
        for sign, values in ((1, ordered), (-1, -ordered[::-1])):
            top = values[-most - 1 :]
            span = top[:-1] - values[most]  # measured from inside the other tail, which may be wild too
            beyond = np.flatnonzero((np.diff(top) > factor * span) & (top[0] > values[most]))
            if len(beyond):
                wild |= sign * column > top[beyond[0]]
    return wild
