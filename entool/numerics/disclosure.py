"""What members that trained on different sets of rows give away together.

Each stores the means of its own rows, and so does any mixture of them. If two sets differ by one row, two means differ
by that row. In general a unit (a row, or a group) can be worked out as far as its indicator lies in the span of the
sets' indicators. That is its leverage: 1 if it can be had alone, and 1/k if only in a mean of k units.
"""

from __future__ import annotations

import numpy as np

FEW_VISITS = 10  # the mean of a larger group, such as a centre, is no row of it
MOST_SUBSETS = 30  # the smallest are the most telling, and each takes an eigendecomposition
MOST_EXACT = 500


def exposed_rows(training: np.ndarray, groups: np.ndarray | None, subsets: np.ndarray) -> int:
    """How many rows can be worked out, wholly or in part, from members with these (rows, sets).

    `subsets` is (rows, any): those that have a mean of their own, as a class does, or the rows where an input is known.
    """
    training = training[:, _distinct(training)]
    if training.shape[1] < 2:
        return 0
    units = np.arange(len(training)) if groups is None else np.unique(groups, return_inverse=True)[1]
    first_rows, sizes = np.unique(units, return_index=True, return_counts=True)[1:]
    sets = training[first_rows]
    exposed = _leverages(sets) > 0.5 - 1e-9  # two are as good as one, since a mean and a spread give both
    subsets = subsets[:, _distinct(subsets)]
    for at in np.argsort(subsets.sum(axis=0), kind="stable")[:MOST_SUBSETS]:
        own = np.unique(units[subsets[:, at]])
        if not exposed[own].all():
            exposed[own] |= _leverages(sets[own]) > 1 - 1e-9
    return int(sizes[exposed & (sizes <= FEW_VISITS)].sum())


def _distinct(masks: np.ndarray) -> list[int]:
    return list({column.tobytes(): at for at, column in enumerate(np.packbits(masks, axis=0).T)}.values())


def _leverages(sets: np.ndarray) -> np.ndarray:
    """For each unit of the (units, sets) mask."""
    if min(sets.shape) > MOST_EXACT:  # the leverages sum to the rank, and so many sets treat all units alike
        return np.full(len(sets), min(sets.shape) / len(sets))
    if sets.shape[1] > len(sets):
        variances, axes = np.linalg.eigh(sets.astype(float) @ sets.T)
        return np.square(axes[:, variances > 1e-10 * variances[-1]]).sum(axis=1)
    variances, axes = np.linalg.eigh(sets.T.astype(float) @ sets)
    spanned = variances > 1e-10 * variances[-1]
    return np.square(sets @ axes[:, spanned]) @ (1 / variances[spanned])
