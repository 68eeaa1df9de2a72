"""What tree, forest and extra_trees share: deep trees whose leaves are shrunk as far as held-out rows advise."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypedDict

import numpy as np

from entool.core.changed_inputs import by_evaluation
from entool.core.data import Context, Data
from entool.core.model import Fields
from entool.core.registry import Change, Fitted
from entool.learners.trees.arrays import (
    Trees,
    changed_inputs,
    joined,
    shrunk,
    summed,
    tree_inputs,
    tree_scaler,
    tree_targets,
    tree_weights,
)
from entool.numerics.scaling import Scaler
from entool.runtime import pool
from entool.runtime.checks import check_count, check_number, memory_refusal

STRENGTHS = (0.0, *(2 * 2.5 ** np.arange(12)))
FOREST_SPLITS = 8
MOST_FOREST_VALUES = 8_000  # in each tree

# From the training rows' numbers, a number of trees and a source of randomness to at least one tree.
Grower = Callable[[np.ndarray, int, np.random.Generator], Trees]


@dataclass(frozen=True)
class Sample:
    """The training rows as trees see them, and the way back to the user's units."""

    inputs: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    scaler: Scaler
    center: np.ndarray
    spread: np.ndarray


class ForestState(TypedDict):
    scaler: Scaler
    trees: Trees  # their sum is the output


def sample_of(data: Data) -> Sample:
    scaler = tree_scaler(data.X)
    targets, center, spread = tree_targets(data.y, data.weights)
    return Sample(tree_inputs(scaler, data.X), targets, tree_weights(data.weights), scaler, center, spread)


def shared_params(min_leaf: Any, shrinkage: Any) -> dict[str, Any]:
    return {
        "min_leaf": None if min_leaf is None else check_count("min_leaf", min_leaf, 1, 10**9),
        "shrinkage": None if shrinkage is None else check_number("shrinkage", shrinkage, 0),
    }


def least_leaf(params: Fields, data: Data, most_values: int) -> int:
    """The fewest rows in a leaf. By default as few as keeps a tree within `most_values` numbers in its leaves."""
    return params["min_leaf"] or 1 + min(data.y.size // most_values, len(data) // 32)


def choose_shrinkage(
    sample: Sample, parts: Sequence[Trees], tests: Sequence[np.ndarray], strengths: Sequence[float]
) -> tuple[float, np.ndarray]:
    """The strength for which each part's mean does best on its test rows, and those outputs, in the user's units."""
    best = strengths[0]
    least = np.inf
    held_out = np.full(sample.targets.shape, np.nan)
    for strength in strengths if tests else ():
        judged = pool.parallel_map(lambda at: _judge(sample, shrunk(parts[at], strength), tests[at]), range(len(tests)))  # noqa: B023
        error = sum(error for error, _ in judged)
        if error >= least:
            break
        best, least = strength, error
        for test, (_, outputs) in zip(tests, judged, strict=True):
            held_out[test] = outputs
    return float(best), sample.center + sample.spread * held_out


def _judge(sample: Sample, trees: Trees, test: np.ndarray) -> tuple[float, np.ndarray]:
    """The squared error that a large forest of such trees would have, and the mean of these.

    Two halves of the trees scatter independently, so the product of their residuals is free of that scatter.
    """
    inputs, targets = sample.inputs[test], sample.targets[test]
    halves = [half.copy() for half in (trees["roots"][::2], trees["roots"][1::2]) if len(half)]
    means = [summed({**trees, "roots": half}, inputs) / len(half) for half in halves]
    error = (sample.weights[test] @ ((targets - means[0]) * (targets - means[-1]))).sum()
    return float(error), (means[0] + means[-1]) / 2


def mean_state(sample: Sample, parts: Sequence[Trees], strength: float) -> ForestState:
    trees = joined([shrunk(part, strength) for part in parts])
    trees["values"] = (sample.center + sample.spread * trees["values"]) / len(trees["roots"])
    return {"scaler": sample.scaler, "trees": trees}


def fit_forest(
    grow: Grower, size: int, shrinkage: float | None, sample: Sample, data: Data, context: Context
) -> Fitted[ForestState]:
    """Each eighth of the trees leaves out another eighth of the rows, so that judging them costs no further trees."""
    splits = data.splits(FOREST_SPLITS, context.rng)[:size]
    trainings = [training for training, _ in splits] or [np.arange(len(data))]

    def one_part(at: int) -> Trees:
        return grow(trainings[at], len(range(at, size, len(trainings))), context.child(2, at).rng)

    parts = pool.parallel_map(one_part, range(len(trainings)))
    strengths = STRENGTHS if shrinkage is None else [shrinkage]
    strength, held_out = choose_shrinkage(sample, parts, [test for _, test in splits], strengths)
    state = mean_state(sample, parts, strength)
    return Fitted(state, {"shrinkage": strength, "trees": len(state["trees"]["roots"])}, held_out)


def forest_refusal(params: Fields, data: Data) -> str | None:
    leaves = len(data) / least_leaf(params, data, MOST_FOREST_VALUES)
    n_bytes = 3 * params["size"] * leaves * (24 + 8 * data.y.shape[1])  # as grown, joined, and in the Model
    return memory_refusal(n_bytes, f"{params['size']:,} such trees", "Use a smaller size or a larger min_leaf.")


def evaluate(state: ForestState, X: np.ndarray) -> np.ndarray:
    return summed(state["trees"], tree_inputs(state["scaler"], X))


def changed(state: ForestState, X: np.ndarray, changes: Iterable[Change]) -> Iterator[np.ndarray]:
    scaler, trees = state["scaler"], state["trees"]
    return by_evaluation(
        partial(summed, trees), tree_inputs(scaler, X), changed_inputs(scaler, trees["splits"][:, 0], changes)
    )
