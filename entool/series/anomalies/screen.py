"""Skipping the pairs of windows that a lower bound rules out. simd/matrix_profile_screen.h explains the bound."""

from __future__ import annotations

import numpy as np

from entool.runtime.deadlines import checkpoint
from entool.series.anomalies.windows import Windows, moments, side
from entool_ext import matrix_profile as kernel

# A longer stride makes the bounds cheaper but looser.
STRIDES_IN_WINDOW = 20
SHORTEST_STRIDE, LONGEST_STRIDE = 4, 32
SHORTEST_WINDOW = 48
SHORTEST_BLOCK = 1024  # windows; a smaller tile does not repay its preparation
ALLOWANCE = 0.6  # the share of the plain join's cost that the bounds themselves leave over


def can_screen(windows: Windows, row_blocks: np.ndarray, column_blocks: np.ndarray) -> bool:
    """The bound does not hold for z-scores, and its kernel takes one channel."""
    return (
        windows.scales is None
        and windows.values.shape[1] == 1
        and windows.length >= SHORTEST_WINDOW
        and _is_long(row_blocks[0])
        and _is_long(column_blocks[0])
    )


class Screen:
    """The rows are the windows of `others`, and the columns those of `own`."""

    def __init__(self, own: Windows, others: Windows, trivial: np.ndarray | None) -> None:
        self.columns = _cores(own)
        self.rows = self.columns if others is own else _cores(others)
        self.trivial = trivial

    def lower(self, least: np.ndarray, row_blocks: np.ndarray, column_blocks: np.ndarray) -> np.ndarray:
        """Lower `least` by these tiles. Returns the blocks of rows that are quicker to join in full."""
        of_rows = least if self.rows is self.columns else None

        def finishes(rows: np.ndarray) -> bool:
            return _is_long(rows) and all(
                kernel.screen(
                    self.rows, rows, self.columns, columns, self.trivial, of_rows, least, ALLOWANCE, checkpoint
                )
                for columns in column_blocks
            )

        left = np.ones(len(row_blocks), bool)
        at = failures = 0
        while at < len(row_blocks) and _is_long(column_blocks[0]):
            left[at] = not finishes(row_blocks[at])
            failures = failures + 1 if left[at] else 0
            at += max(failures, 1)  # a signal that defeats the bounds wastes ever fewer attempts
        return row_blocks[left]


def _is_long(block: np.ndarray) -> bool:
    return block[1] - block[0] >= SHORTEST_BLOCK


def _cores(windows: Windows) -> kernel.Cores:
    stride = min(max(windows.length // STRIDES_IN_WINDOW, SHORTEST_STRIDE), LONGEST_STRIDE)
    length = (windows.length - stride + 1) // stride * stride
    whole = side(windows.values, windows.means, windows.steps, None, 1)
    return kernel.Cores(whole, stride, *moments(windows.values, length))
