"""The matrix profile: each window's distance to the nearest other one (Yeh and others, 2016).

The sums along the diagonals are updated in the centred form of Zimmerman and others (2019).
"""

from __future__ import annotations

import threading

import numpy as np

from entool.runtime.deadlines import checkpoint
from entool.runtime.pool import chunks, parallel_map
from entool.series.anomalies.screen import Screen, can_screen
from entool.series.anomalies.trivial_matches import trivial_matches
from entool.series.anomalies.windows import Windows, blocks, describe, side
from entool_ext import matrix_profile as kernel

FIRST_SHARE = 1 / 32  # of a reference's blocks; one series starts with each vector of blocks against itself


def matrix_profile(values: np.ndarray, window: int, reference: np.ndarray | None, normalize: str) -> np.ndarray:
    """The root mean square difference of each window from its nearest; NaN if it has a gap or nothing to match.

    Both arrays are (time, channels), and have at least one window without a gap.
    """
    own = describe(values, window, normalize)
    others = own if reference is None else describe(reference, window, normalize)
    trivial = trivial_matches(values, window) if reference is None else None
    least = _least_cells(own, others, trivial)
    least[np.isinf(least)] = np.nan
    if normalize != "zscore":
        return np.sqrt(np.maximum(least, 0) / (window * values.shape[1]))
    least[_flat_with_flat_match(own, others, trivial)] = -1
    return np.sqrt(np.maximum(2 + 2 * least, 0))


def _least_cells(own: Windows, others: Windows, trivial: np.ndarray | None) -> np.ndarray:
    """A job has one vector of blocks as columns. Minima do not round, so the order of the jobs does not matter."""
    column_blocks = blocks(own)
    row_blocks = column_blocks if others is own else blocks(others)
    rows = side(others.values, others.means, others.steps, others.scales, 1)
    least, lock = np.full(len(own.energies), np.inf), threading.Lock()

    def join(group: slice, wanted: np.ndarray) -> None:
        columns, positions, real = _in_lanes(own, column_blocks[group])
        with lock:  # what other jobs have found lets the kernel dismiss cells sooner
            of_rows = least.copy() if others is own else None
            of_columns = least.take(positions, mode="clip")
        kernel.join(rows, wanted, columns, positions.astype(float), trivial, of_rows, of_columns, checkpoint)
        with lock:
            least[positions[real]] = np.minimum(least[positions[real]], of_columns[real])
            if of_rows is not None:
                np.minimum(least, of_rows, out=least)

    def wanted_rows(group: slice) -> np.ndarray:
        # Within one series a cell serves its row as well as its column, so half of the matrix is enough.
        return row_blocks[: group.stop] if others is own else row_blocks

    groups = chunks(len(column_blocks), kernel.lanes())[:: -1 if others is own else 1]
    if not can_screen(own, row_blocks, column_blocks):
        parallel_map(lambda group: join(group, wanted_rows(group)), groups, "windows")
        return least

    def first_rows(group: slice) -> slice:
        return group if others is own else slice(1 + int(FIRST_SHARE * len(row_blocks)))

    # A first pass gives the windows distances for the bounds to beat. The screen and the join round differently, so
    # which of them gets a tile depends on these alone, and not on how far other jobs have come.
    parallel_map(lambda group: join(group, row_blocks[first_rows(group)]), groups)
    screen, first_found = Screen(own, others, trivial), least.copy()

    def finish(group: slice) -> None:
        found = first_found.copy()
        left = screen.lower(found, np.delete(wanted_rows(group), first_rows(group), axis=0), column_blocks[group])
        with lock:
            np.minimum(least, found, out=least)
        if len(left):
            join(group, left)

    parallel_map(finish, groups, "windows")
    return least


def _in_lanes(windows: Windows, group: np.ndarray) -> tuple[kernel.Side, np.ndarray, np.ndarray]:
    """Blocks side by side, the (column, lane) positions of their windows, and which of those are not padding."""
    first, stop = np.pad(group, ((0, kernel.lanes() - len(group)), (0, 0))).T
    positions = first + np.arange((stop - first).max())[:, None]

    def gathered(array: np.ndarray, beyond: int = 0) -> np.ndarray:
        packed = np.full((len(positions) + beyond, *array.shape[1:], len(first)), np.nan)
        for lane, (start, end) in enumerate(group):
            packed[: end - start + beyond, ..., lane] = array[start : end + beyond]
        return packed

    means, scales = (None if array is None else gathered(array) for array in (windows.means, windows.scales))
    columns = side(gathered(windows.values, windows.length - 1), means, gathered(windows.steps), scales, len(first))
    return columns, positions, positions < stop


def _flat_with_flat_match(own: Windows, others: Windows, trivial: np.ndarray | None) -> np.ndarray:
    """A flat window has no z-scores. The kernel takes it as uncorrelated with all, but it is just like another."""
    flat, partners = np.flatnonzero(own.energies == 0), np.flatnonzero(others.energies == 0)
    if not len(partners):
        return partners
    if trivial is None:
        return flat
    return flat[(partners[0] < trivial[flat, 0]) | (partners[-1] >= trivial[flat, 1])]
