"""What every split must honour, for any rows, strata, groups, order and gap."""

import numpy as np
import pytest

from entool.numerics.splits import disjoint_splits, rotating_tests

pytest.importorskip("hypothesis")
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

seeds, counts, repeats = st.integers(0, 2**32), st.integers(2, 12), st.integers(0, 5)


def codes(most):
    return arrays(np.intp, st.shared(st.integers(2, 60), key="rows"), elements=st.integers(0, most))


@given(counts, seeds, codes(3), st.none() | codes(15), st.booleans(), repeats)
def test_each_row_tests_once_and_groups_stay_whole(count, seed, strata, groups, ordered, repeat):
    rows = np.arange(len(strata))
    options = {"strata": strata, "groups": groups, "ordered": ordered, "repeat": repeat}
    splits = disjoint_splits(count, np.random.default_rng(seed), rows, **options)
    units = rows if groups is None else groups
    if len(set(units)) == 1:
        assert splits == []
        return
    assert len(splits) == min(count, len(set(units)))
    assert sorted(np.concatenate([test for _, test in splits])) == list(rows)
    for training, test in splits:
        assert len(test) and sorted([*training, *test]) == list(rows)
        assert set(units[training]).isdisjoint(units[test])


@given(counts, seeds, codes(3), repeats)
def test_test_sets_share_each_stratum_evenly(count, seed, strata, repeat):
    splits = disjoint_splits(count, np.random.default_rng(seed), np.arange(len(strata)), strata=strata, repeat=repeat)
    table = np.array([np.bincount(strata[test], minlength=4) for _, test in splits])
    assert np.ptp(table, axis=0).max() <= 1 and np.ptp(table.sum(axis=1)) <= 1


@given(counts, codes(3), st.integers(0, 8), repeats)
def test_ordered_blocks_are_contiguous_and_exactly_the_gap_is_left_out(count, skipped, gap, repeat):
    positions = np.cumsum(1 + skipped)
    for training, test in disjoint_splits(count, None, positions, ordered=True, gap=gap, repeat=repeat):
        assert (np.diff(test) == 1).all()
        distances = np.abs(positions[:, None] - positions[test]).min(axis=1)
        assert training.tolist() == np.flatnonzero(distances > gap).tolist()


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("groups", [None, np.repeat(np.arange(20), 1 + np.arange(20))])
def test_repeats_differ_where_order_or_the_sizes_of_groups_leave_nothing_to_chance(ordered, groups):
    def tests(repeat):
        rng, options = np.random.default_rng(repeat), {"groups": groups, "ordered": ordered, "repeat": repeat}
        return frozenset(tuple(test) for _, test in disjoint_splits(4, rng, np.arange(210), **options))

    assert len(set(map(tests, range(3)))) == 3


@given(st.integers(2, 30), counts, st.floats(0, 1), st.none() | seeds)
def test_rotating_test_sets_are_full_and_use_every_unit_about_as_often(units, count, share, seed):
    size = 1 + int(share * (units - 2))
    tests = rotating_tests(units, count, size, None if seed is None else np.random.default_rng(seed))
    assert (tests.sum(axis=0) == size).all() and np.ptp(tests.sum(axis=1)) <= 1


@pytest.mark.parametrize("n_groups", [8, 11, 12, 13, 14, 21])
def test_ordered_repeats_differ_with_few_groups_too(n_groups):
    rows, options = np.arange(5 * n_groups), {"groups": np.arange(5 * n_groups) // 5, "ordered": True}
    schemes = {tuple(test[0] for _, test in disjoint_splits(5, None, rows, repeat=at, **options)) for at in range(3)}
    assert len(schemes) == 3
