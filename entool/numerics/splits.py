"""Splitting rows into training and test sets, with regard to groups, classes and order."""

from __future__ import annotations

import math

import numpy as np

GOLDEN_RATIO = (1 + 5**0.5) / 2  # its multiples spread evenly over a circle, however many there are
GAPS_IN_A_BLOCK = 5  # so that a block keeps most of its rows when both its neighbours are out of the bag

Split = tuple[np.ndarray, np.ndarray]  # row numbers of the training set, and of the test set


def fold_of_rows(count: int, rng: np.random.Generator, strata: np.ndarray) -> np.ndarray:
    """Deal shuffled rows out like cards, one stratum after another."""
    shuffled = rng.permutation(len(strata))
    fold = np.empty(len(strata), dtype=np.intp)
    fold[shuffled[np.argsort(strata[shuffled], kind="stable")]] = np.arange(len(strata)) % count
    return fold


def fold_of_groups(
    count: int, rng: np.random.Generator, strata: np.ndarray, groups: np.ndarray, largest_first: bool
) -> np.ndarray:
    """Give each group in turn to the fold that holds least of its main stratum. No fold stays empty.

    Largest first balances best, but leaves nothing to chance where all sizes differ.
    """
    group = np.unique(groups, return_inverse=True)[1]
    n_groups, n_strata = group.max() + 1, strata.max() + 1
    contents = np.bincount(group * n_strata + strata, minlength=n_groups * n_strata).reshape(n_groups, n_strata)
    sizes, main = contents.sum(axis=1), contents.argmax(axis=1)
    shuffled = rng.permutation(n_groups)
    held = [[0] * count for _ in range(n_strata)]
    total = [0] * count
    fold = np.empty(n_groups, dtype=np.intp)
    for at in (shuffled[np.argsort(-sizes[shuffled], kind="stable")] if largest_first else shuffled).tolist():
        of_stratum, size = held[main[at]], int(sizes[at])
        fold[at] = emptiest = min(zip(of_stratum, total, range(count), strict=True))[2]
        of_stratum[emptiest] += size
        total[emptiest] += size
    return fold[group]


def fold_of_blocks(count: int, n_rows: int, groups: np.ndarray | None, shift: float = 0.0) -> np.ndarray:
    """Contiguous blocks of rows, or of whole groups in the order of their first rows.

    `shift`, from -1/2 to 1/2, moves the borders between them by that share of a block.
    """
    if groups is None:
        unit, n_units = np.arange(n_rows), n_rows
    else:
        _, first_row, group = np.unique(groups, return_index=True, return_inverse=True)
        unit, n_units = np.argsort(np.argsort(first_row))[group], len(first_row)
    offset = min(round(shift * n_units), n_units - count)  # in 1/count of a unit; more would empty the last block
    return np.clip((unit * count - offset) // n_units, 0, count - 1)


def sampling_units(n_rows: int, groups: np.ndarray | None, ordered: bool, gap: int) -> np.ndarray:
    """For each row, the number of what is drawn as a whole: its block of time, its group, or itself."""
    if groups is not None and (groups == groups[:1]).all():
        groups = None
    if ordered:
        count = max(2, min(math.isqrt(n_rows), n_rows // max(1, GAPS_IN_A_BLOCK * gap)))
        groups = fold_of_blocks(count, n_rows, groups)
    return np.arange(n_rows) if groups is None else np.unique(groups, return_inverse=True)[1]


def clear_of(test: np.ndarray, positions: np.ndarray, gap: int) -> np.ndarray:
    """Which rows lie more than `gap` positions from every test row. `test` is a mask."""
    if gap == 0:
        return ~test
    tested = np.sort(positions[test])
    return np.searchsorted(tested, positions - gap, "left") == np.searchsorted(tested, positions + gap, "right")


def disjoint_splits(
    count: int,
    rng: np.random.Generator,
    positions: np.ndarray,
    *,
    strata: np.ndarray | None = None,
    groups: np.ndarray | None = None,
    ordered: bool = False,
    gap: int = 0,
    repeat: int = 0,
) -> list[Split]:
    """At most `count` splits with disjoint test sets. One whose gap leaves nothing to train on is left out.

    `repeat` numbers the draws of one scheme, so that they differ even where order or groups leave nothing to chance.
    """
    count = min(count, len(positions) if groups is None else len(np.unique(groups)))
    strata = np.zeros(len(positions), dtype=np.intp) if strata is None else strata
    if ordered:
        fold = fold_of_blocks(count, len(positions), groups, shift=(repeat * GOLDEN_RATIO + 0.5) % 1 - 0.5)
    elif groups is None:
        fold = fold_of_rows(count, rng, strata)
    else:
        fold = fold_of_groups(count, rng, strata, groups, largest_first=repeat == 0)
    tests = (fold == at for at in range(count))
    splits = [(np.flatnonzero(clear_of(test, positions, gap)), np.flatnonzero(test)) for test in tests]
    return [(training, test) for training, test in splits if len(training)]


def as_columns(row_sets: list[np.ndarray], n_rows: int) -> np.ndarray:
    """A (rows, sets) boolean matrix of which rows each set holds."""
    matrix = np.zeros((n_rows, len(row_sets)), dtype=bool)
    for at, rows in enumerate(row_sets):
        matrix[rows, at] = True
    return matrix


def rotating_tests(n_units: int, count: int, size: int, rng: np.random.Generator | None) -> np.ndarray:
    """A (units, count) mask. Each column takes the next `size` units of a chain of permutations.

    With no generator every permutation is the identity, which makes the sets blocks.
    """
    tests = np.zeros((n_units, count), dtype=bool)
    waiting = np.empty(0, dtype=np.intp)
    for test in tests.T:
        test[waiting[:size]] = True
        lacking, waiting = size - len(waiting), waiting[size:]
        if lacking > 0:
            fresh = np.arange(n_units) if rng is None else rng.permutation(n_units)
            taken = np.flatnonzero(~test[fresh])[:lacking]  # a unit that this set already has waits for the next
            test[fresh[taken]] = True
            waiting = np.delete(fresh, taken)
    return tests
