"""The three forms of `partitions`: a count, a matrix of sample classes, or a scikit-learn splitter."""

from __future__ import annotations

import copy
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields
from entool.numerics.splits import Split, clear_of
from entool.runtime.checks import check_count
from entool.runtime.masks import unmasked

TRAINING, TEST = 0, 1
SINGLE_TEST_SHARE = 0.2
MOST_PARTITIONS = 10_000


def check_partitions(partitions: Any) -> Any:
    if partitions is None or (hasattr(partitions, "split") and hasattr(partitions, "get_n_splits")):
        return partitions
    if isinstance(partitions, Real):
        return check_count("partitions", partitions, 1, MOST_PARTITIONS)
    classes = "0 trains, 1 tests, and any other number leaves a row out"
    matrix = np.asarray(unmasked(partitions))
    if matrix.dtype == bool:
        raise TypeError(f"A boolean matrix of partitions reads both ways. Use whole numbers: {classes}.")
    if matrix.dtype.kind not in "iuf" or matrix.ndim not in (1, 2) or not matrix.size:
        raise TypeError(
            f"partitions must be a count, a scikit-learn splitter, or a rows x partitions matrix: {classes}."
        )
    if not np.isfinite(matrix).all() or (matrix % 1).any():
        raise ValueError(f"The matrix of partitions must hold whole numbers: {classes}.")
    return np.where((matrix == TRAINING) | (matrix == TEST), matrix, 2).astype(np.int8).reshape(len(matrix), -1)


def in_order(params: Fields, data: Data) -> Data:
    """The data, bound by this ensemble's `ordered` and `gap` as well as by those of any around it."""
    return replace(data, ordered=data.ordered or params["ordered"], gap=max(data.gap, params["gap"]))


def partition_refusal(params: Fields, data: Data) -> str | None:
    partitions = params["partitions"]
    if isinstance(partitions, np.ndarray) and len(partitions) != data.n_given:
        return f"partitions has {len(partitions)} rows and X has {data.n_given}. Give one row for each row of X."
    if isinstance(partitions, int):
        units = len(np.unique(data.groups)) if data.groups is not None and data.grouped else len(data)
        if partitions > units:
            noun = "groups" if data.grouped else "rows"
            return (
                f"{partitions} disjoint test sets cannot be cut from {units} {noun}. Use partitions={units} or fewer."
            )
    if params["gap"] and not data.ordered and (partitions is None or isinstance(partitions, int)):
        return "gap leaves out the rows beside a block of test rows, so it needs ordered=True."
    return None


def make_splits(partitions: Any, repeats: int, data: Data, context: Context) -> list[Split]:
    splits = [split for at in range(repeats) for split in _one_repeat(partitions, at, data, context.child(at))]
    if not splits:
        raise ValueError(f"With gap={data.gap}, {len(data)} rows leave none to train on. Use a smaller gap.")
    return splits


def _one_repeat(partitions: Any, repeat: int, data: Data, context: Context) -> list[Split]:
    if isinstance(partitions, int):
        if partitions > 1:
            return data.splits(partitions, context.rng, repeat)
        single = data.holdout(SINGLE_TEST_SHARE, context.rng, repeat)
        return [single] if single else []
    matrix = partitions[data.rows] if isinstance(partitions, np.ndarray) else _run_splitter(partitions, data, context)
    return [_supplied_split(classes, at, data) for at, classes in enumerate(matrix.T)]


def _run_splitter(splitter: Any, data: Data, context: Context) -> np.ndarray:
    splitter = copy.deepcopy(splitter)  # splitting would advance the user's own random state
    if getattr(splitter, "random_state", 0) is None:
        splitter.random_state = context.seed % 2**32
    columns: list[np.ndarray] = []
    for training, test in splitter.split(data.X, data.y[:, 0] if data.strata is None else data.strata, data.groups):
        if len(columns) == MOST_PARTITIONS:
            raise ValueError(f"The splitter makes more than {MOST_PARTITIONS:,} partitions. Use one that makes fewer.")
        if max(np.max(training, initial=0), np.max(test, initial=0)) >= len(data):
            raise ValueError(f"The splitter names rows beyond the {len(data)} in use. Pass its partitions as a matrix.")
        if np.intersect1d(training, test).size:
            raise ValueError("The splitter trains and tests on the same row. Use one that keeps them apart.")
        classes = np.full(len(data), 2, dtype=np.int8)
        classes[training], classes[test] = TRAINING, TEST
        columns.append(classes)
    if not columns:
        raise ValueError("The splitter made no partitions. Pass a count, such as partitions=5.")
    return np.column_stack(columns)


def _supplied_split(classes: np.ndarray, number: int, data: Data) -> Split:
    test = classes == TEST
    training = (classes == TRAINING) & clear_of(test, data.rows, data.gap)
    if not training.any() or not test.any():
        lacking = "test rows (class 1)" if training.any() else "training rows (class 0, and outside the gap)"
        raise ValueError(f"Partition {number} has no {lacking}. Every partition needs both training and test rows.")
    if data.groups is not None and data.grouped:
        torn = np.flatnonzero(test & np.isin(data.groups, data.groups[training]))
        if len(torn):
            raise ValueError(
                f"Partition {number} both trains and tests on the group of row {data.rows[torn[0]]}. "
                "Keep each group on one side: pass a count, or a splitter such as GroupKFold."
            )
    return np.flatnonzero(training), np.flatnonzero(test)
