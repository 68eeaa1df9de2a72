"""What members that trained on different sets of rows give away together.

Each stores the means of its own rows, and so does any mixture of them. If two sets differ by one row, two means differ
by that row. In general a unit (a row, or a group) can be worked out as far as its indicator lies in the span of the
sets' indicators. That is its leverage: 1 if it can be had alone, and 1/k if only in a mean of k units.
"""

from __future__ import annotations

import numpy as np

SMALLEST_CELL = 10  # the customary least number of people behind a published mean
FEW_VISITS = 10  # the mean of a larger group, such as a centre, is no row of it


def _leverages(training: np.ndarray, groups: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """For each unit of the (rows, sets) mask, with its number of rows."""
    sizes = np.ones(len(training), dtype=np.intp)
    if groups is not None:
        _, first_rows, sizes = np.unique(groups, return_index=True, return_counts=True)
        training = training[first_rows]
    distinct = list({np.packbits(column).tobytes(): at for at, column in enumerate(training.T)}.values())
    if len(distinct) < 2:
        return np.zeros(len(sizes)), sizes
    if len(distinct) > 4 * len(sizes):
        return np.ones(len(sizes)), sizes
    sets = training[:, distinct].astype(float)
    variances, axes = np.linalg.eigh(sets.T @ sets)
    spanned = variances > 1e-10 * variances[-1]
    return np.square(sets @ axes[:, spanned]) @ (1 / variances[spanned]), sizes


def exposed_rows(training: np.ndarray, groups: np.ndarray | None) -> int:
    """How many rows can be worked out. Two are as good as one, since a mean and a spread give both."""
    leverages, sizes = _leverages(training, groups)
    return int(sizes[(leverages > 0.5 - 1e-9) & (sizes <= FEW_VISITS)].sum())


def hides_every_unit(training: np.ndarray, groups: np.ndarray | None) -> bool:
    return bool(_leverages(training, groups)[0].max() <= 1 / SMALLEST_CELL + 1e-9)
