"""Refusing infinities, and numbers whose squares floating point cannot hold."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from entool.core.gate.columns import name_row
from entool.numerics.outliers import Extent, extent_of
from entool.runtime import pool

LARGEST, SMALLEST = 1e100, 1e-100
CHUNK_CELLS = 1_000_000

Titles = Callable[[int], str]  # what a message calls each column


def check_training_values(matrix: np.ndarray, titles: Titles, rows: np.ndarray | None) -> Extent:
    """Check a float64 matrix. Ordinary data cost one pass."""
    extent = extent_of(matrix)
    sizes = np.maximum(extent.high, -extent.low)
    if sizes.max() > LARGEST:
        refuse_huge(matrix, titles, rows)
    if (tiny := (sizes > 0) & (sizes < SMALLEST)).any():
        raise ValueError(
            f"{titles(int(tiny.argmax()))} holds only values below {SMALLEST:g} in size, whose squares vanish. "
            "Rescale it, or take logarithms."
        )
    return extent


def refuse_huge(matrix: np.ndarray, titles: Titles, rows: np.ndarray | None = None) -> None:
    if matrix.dtype.kind != "f" or float(np.einsum("ij,ij->", matrix, matrix)) < LARGEST**2:
        return
    for part in pool.chunks(len(matrix), max(1, CHUNK_CELLS // matrix.shape[1])):
        if (huge := np.abs(matrix[part]) > np.float64(LARGEST)).any():
            row, at = np.argwhere(huge)[0].tolist()
            value = matrix[part][row, at]
            where = f"{titles(at)} holds {value} in {name_row(part.start + row, rows)}."
            if np.isinf(value):
                raise ValueError(f"{where} Infinite values cannot be used: correct it, or mark it as missing with NaN.")
            raise ValueError(f"{where} Values must be below {LARGEST:g} in size: rescale it, or take logarithms.")
