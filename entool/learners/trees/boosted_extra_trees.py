"""Boosting of oblivious trees with random thresholds, on entool's own kernel.

What boosting learns depends on its length, the sum of the rates of its trees. Pilot runs with large rates find the best
length on inner splits, and one run with small rates then covers it on all rows.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, TypedDict

import numpy as np

from entool.core.changed_inputs import by_evaluation
from entool.core.data import Context, Data
from entool.core.model import CoreState, Fields, Model, constructed
from entool.core.registry import KINDS, Change, Fitted, Kind
from entool.learners.trees.arrays import changed_inputs, tree_inputs, tree_weights
from entool.learners.trees.objectives import objective_of
from entool.learners.trees.shrinkage import sample_of
from entool.learners.trees.vector_layout import cuts_of, ranked_of, vector_layout_of
from entool.numerics.probabilities import softmax_of_scores
from entool.numerics.scaling import Scaler
from entool.runtime import pool
from entool.runtime.checks import check_count, check_flag, check_share, memory_refusal
from entool.runtime.deadlines import checkpoint, seconds_left
from entool_ext import random_splits as kernel

__all__ = ["boosted_extra_trees"]

INNER_SPLITS, PILOT_ROWS = 5, 1500  # pilots are added until they test on so many rows
MOST_PILOTS = 2
# The lengths (trees x rate) and penalties were set with the default population (docs/method.md), not derived.
LONGEST, LONGER_ON_ALL_ROWS = 100.0, 1.4
MOST_DRAWS = 10_000  # rows that choose a tree's splits
PENALTY, SPLIT_PENALTY = 1.0, 4.0
# The unit of the penalties: a usual row's curvature. Poisson's was set on the data that docs/survival.md names.
CURVATURES = {"squared": 1.0, "logistic": 0.2, "poisson": 4.0}
LENGTH_OF_AN_AIM = 1.0  # after which targets that depend on the scores are found anew
WORK_OF_A_CALL = 5_000_000  # rows x trees x outputs, between two looks at the clock


class ObliviousState(TypedDict):
    scaler: Scaler
    columns: np.ndarray  # (trees, depth)
    thresholds: np.ndarray
    values: np.ndarray  # (trees, scores, leaves)
    center: np.ndarray
    spread: np.ndarray
    softmax: bool


def boosted_extra_trees(
    size: int | None = None, depth: int = 4, rate: float | None = None, sharp: bool = False
) -> Model:
    """Gradient boosting of oblivious (symmetric) trees whose splits are each the best of some random thresholds.

    The random thresholds smooth the sum, so on small data it is usually more accurate than `boosted_trees`, and faster.
    Unless both `size` and `rate` are given, early stopping on up to two validation folds chooses their product.

    Parameters
    ----------
    size : int, optional
        The number of trees. By default it follows from that product, up to 10,000.
    depth : int, default 4
        The levels of each tree, up to 10, and so the most features that interact. 1 gives an additive model.
    rate : float, optional
        The learning rate, above 0 and up to 1: the share of its Newton step that each tree takes. By default that
        product over `size`.
    sharp : bool, default False
        Moves each split to the best threshold of its feature. This finds cut-offs, and suits smooth effects less.

    Returns
    -------
    Model
        Untrained. Once trained, ``info`` has the number of ``"trees"``, the ``"rate"`` and, if it chose either, the
        ``"curve"`` of the validation loss.

    References
    ----------
    - Friedman, J. H. (2001). Greedy function approximation: a gradient boosting machine. *Annals of Statistics* 29,
      1189-1232.
    - Geurts, P., Ernst, D. and Wehenkel, L. (2006). Extremely randomized trees. *Machine Learning* 63, 3-42. The source
      of the random thresholds.
    - Prokhorenkova, L. et al. (2018). CatBoost: unbiased boosting with categorical features. *Advances in Neural
      Information Processing Systems* 31, 6638-6648. The trees have CatBoost's shape, without its ordered boosting.

    Examples
    --------
    >>> x = np.linspace(0, 6, 200)
    >>> et.predict(et.train(et.boosted_extra_trees(), x, np.sin(x), seed=0), [np.pi / 2]).round(1)
    array([1.])
    """
    params = {
        "size": None if size is None else check_count("size", size, 1, 10**6),
        "depth": check_count("depth", depth, 1, kernel.DEEPEST),
        "rate": None if rate is None else check_share("rate", rate),
        "sharp": check_flag("sharp", sharp),
    }
    return constructed("boosted_extra_trees", params)


class KernelInputs:
    """The rows in the kernel's layouts."""

    def __init__(self, data: Data, depth: int, sharp: bool, rng: np.random.Generator) -> None:
        self.data, self.depth, self.sample = data, depth, sample_of(data)
        self.layout = vector_layout_of(self.sample.inputs, rng)
        ranked = ranked_of(self.sample.inputs)
        self.cuts = cuts_of(self.layout, ranked, rng)
        self.ranked = ranked if sharp else np.empty((len(ranked), 0), np.float32)
        self.inputs = np.ascontiguousarray(self.sample.inputs.T)
        self.objective = objective_of(data, self.sample)


class Booster:
    """Boosting on some of the rows, which keeps the scores of all."""

    def __init__(self, laid_out: KernelInputs, rows: np.ndarray, rng: np.random.Generator) -> None:
        self.laid_out, layout = laid_out, laid_out.layout
        self.rows, self.objective = rows, laid_out.objective
        self.scores = np.repeat(self.objective.start[:, None], len(laid_out.data), axis=1).astype(np.float32)
        self.targets, self.weights = np.zeros(self.scores.shape, np.float32), np.zeros(len(laid_out.data), np.float32)
        self._aim()
        arrays = layout.blocks, layout.columns, np.ones(layout.columns.shape, np.float32), self.targets, self.weights
        tried, drawn = math.ceil(len(layout.columns) ** 0.5), max(1, min(int(0.7 * len(rows)), MOST_DRAWS))
        self.search = kernel.Search(*arrays, rows.astype(np.int32), tried, drawn, int(rng.integers(2**63)))

    def _aim(self) -> None:
        """In place, since the kernel reads these arrays."""
        targets, weights = self.objective.working(self.scores.T)
        self.targets[:], self.weights[self.rows] = targets.T, tree_weights(weights[self.rows])

    def grow(self, count: int, rate: float) -> list[np.ndarray]:
        """The columns, thresholds and values of `count` more trees, or of as many as the time limit allows."""
        laid_out, loss = self.laid_out, self.objective.loss_name
        settings = laid_out.depth, rate, CURVATURES[loss] * PENALTY, CURVATURES[loss] * SPLIT_PENALTY
        longest = 1 + WORK_OF_A_CALL // self.scores.size
        grown = []
        for batch in pool.chunks(
            count, min(longest, math.ceil(LENGTH_OF_AN_AIM / rate)) if self.objective.moving else longest
        ):
            checkpoint()
            size = batch.stop - batch.start
            grown.append(
                self.search.boost(laid_out.inputs, laid_out.cuts, laid_out.ranked, self.scores, loss, size, *settings)
            )
            if self.objective.moving:
                self._aim()
            if seconds_left() < 0:
                break
        return [np.concatenate(parts) for parts in zip(*grown, strict=True)]

    def loss(self, rows: np.ndarray) -> float:
        """The weighted sum over these rows."""
        return self.objective.loss(self.scores.T, rows)


def best_length(laid_out: KernelInputs, rng: np.random.Generator) -> tuple[float, dict[str, Any]]:
    data = laid_out.data
    splits = data.splits(INNER_SPLITS, rng)[: min(MOST_PILOTS, math.ceil(PILOT_ROWS * INNER_SPLITS / len(data)))]
    if not splits:
        return 1.0, {}
    runs, tests = [Booster(laid_out, training, rng) for training, _ in splits], [test for _, test in splits]
    lengths: list[float] = []
    losses: list[float] = []
    length = 0.0
    best = 0.0
    seconds = seconds_left()
    while length < LONGEST and length <= 2 * best + 2 and not (lengths and seconds_left() < 0.7 * seconds):
        rate = min(0.3, max(0.1, length / 30))
        count = max(5, int(0.2 * length / rate))
        for run in runs:
            run.grow(count, rate)
        length += count * rate
        lengths.append(length)
        losses.append(sum(map(Booster.loss, runs, tests)) / sum(data.weights[test].sum() for test in tests))
        best = lengths[int(np.argmin(losses))]
    curve = {"x_label": "trees x rate", "y_label": laid_out.objective.measure, "x": np.array(lengths)}
    return LONGER_ON_ALL_ROWS * best, {"curve": {**curve, "y": {"inner splits": np.array(losses)}}}


def fit(params: Fields, data: Data, context: Context) -> Fitted[ObliviousState]:
    laid_out = KernelInputs(data, params["depth"], params["sharp"], context.rng)
    size = params["size"]
    rate = params["rate"]
    length, info = (size * rate, {}) if size and rate else best_length(laid_out, context.rng)
    size = size or min(math.ceil(length / rate if rate else 100 * math.sqrt(length)), 10_000)
    rate = rate or min(1.0, length / size)
    booster, objective = Booster(laid_out, np.arange(len(data)), context.rng), laid_out.objective
    columns, thresholds, values = booster.grow(size, rate)
    state = ObliviousState(
        scaler=laid_out.sample.scaler,
        columns=columns,
        thresholds=thresholds,
        values=values,
        center=objective.center,
        spread=objective.spread,
        softmax=objective.softmax,
    )
    return Fitted(
        state, {**info, "trees": len(columns), "rate": rate}, core=CoreState(link=objective.link(booster.scores.T))
    )


def evaluate(state: ObliviousState, X: np.ndarray) -> np.ndarray:
    return _outputs(state, tree_inputs(state["scaler"], X))


def _outputs(state: ObliviousState, inputs: np.ndarray) -> np.ndarray:
    sums = kernel.oblivious_sum(state["columns"], state["thresholds"], state["values"], np.ascontiguousarray(inputs.T))
    scores = state["center"] + state["spread"] * sums.T
    return softmax_of_scores(scores) if state["softmax"] else scores


def changed(state: ObliviousState, X: np.ndarray, changes: Iterable[Change]) -> Iterator[np.ndarray]:
    inputs = np.asfortranarray(tree_inputs(state["scaler"], X))  # the kernel's order, so that no change transposes it
    return by_evaluation(partial(_outputs, state), inputs, changed_inputs(state["scaler"], state["columns"], changes))


def refusal(params: Fields, data: Data) -> str | None:
    n_bytes = 12.0 * (params["size"] or 1000) * data.y.shape[1] * 2 ** params["depth"]
    return memory_refusal(n_bytes, "So many trees of this depth", "Use a smaller size or depth.")


# For `varied`. No stumps, as they miss every interaction.
VARIETY: dict[str, Any] = {
    "structure": {"depth": [2, 3, 4, 6], "sharp": [False, True]},
    "training": {"rate": [0.03, 0.1, 0.3]},
}
KINDS["boosted_extra_trees"] = Kind(
    boosted_extra_trees,
    fit,
    evaluate,
    ObliviousState,
    tasks=("regression", "classification", "count", "survival"),
    outputs="each",
    refusal=refusal,
    variety=VARIETY,
    tables=6,
    changed=changed,
    blanks="sided",
)
