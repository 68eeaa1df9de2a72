"""One decision tree, grown by scikit-learn."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model, constructed
from entool.core.registry import KINDS, Fitted, Kind
from entool.learners.trees.arrays import Trees, one_tree
from entool.learners.trees.shrinkage import (
    STRENGTHS,
    ForestState,
    Sample,
    changed,
    choose_shrinkage,
    evaluate,
    least_leaf,
    mean_state,
    sample_of,
    shared_params,
)
from entool.runtime import pool
from entool.runtime.checks import check_count
from entool.runtime.filters import guarded_filters

__all__ = ["tree"]

INNER_SPLITS = 3
MOST_VALUES = 50_000


def tree(depth: int | None = None, min_leaf: int | None = None, shrinkage: float | None = None) -> Model:
    """A decision tree (CART), regularized by hierarchical shrinkage instead of pruning.

    It is grown deep, and its splits count less the fewer rows they rest on. Splits reduce the squared error, which for
    two classes is the Gini impurity.

    Parameters
    ----------
    depth : int, optional
        The most splits from the root to a leaf. By default there is no limit. Set it for a few short rules.
    min_leaf : int, optional
        The fewest rows in a leaf. By default 1, and more on long data.
    shrinkage : float, optional
        A split of m rows has its effect multiplied by m / (m + shrinkage), so 0 gives the plain tree. By default 3-fold
        cross-validation chooses.

    Returns
    -------
    Model
        Untrained. Once trained, ``info`` has the number of ``"leaves"`` and the ``"shrinkage"`` used.

    References
    ----------
    - Breiman, L. et al. (1984). *Classification and Regression Trees*. Wadsworth.
    - Agarwal, A. et al. (2022). Hierarchical shrinkage: improving the accuracy and interpretability of tree-based
      models. *Proceedings of Machine Learning Research* 162, 111-135.

    Examples
    --------
    >>> x = np.arange(40.0)
    >>> model = et.train(et.tree(depth=1, shrinkage=0), x, np.where(x < 20, 1.5, 4.5))
    >>> et.predict(model, [[3], [30]]).round(3)
    array([1.5, 4.5])
    """
    return constructed("tree", {"depth": check_depth(depth), **shared_params(min_leaf, shrinkage)})


def check_depth(depth: Any) -> int | None:
    return None if depth is None else check_count("depth", depth, 1, 10**6)


def fit(params: Fields, data: Data, context: Context) -> Fitted[ForestState]:
    sample, strength = sample_of(data), params["shrinkage"]
    splits = data.splits(INNER_SPLITS, context.rng) if strength is None else []
    trainings = [np.arange(len(data)), *(training for training, _ in splits)]
    settings = {"max_depth": params["depth"], "min_samples_leaf": least_leaf(params, data, MOST_VALUES)}

    def grow(at: int) -> Trees:
        rows = trainings[at]
        return grow_tree(sample, rows, sample.weights[rows], context.child(2, at).rng, **settings)

    whole, *inner = pool.parallel_map(grow, range(len(trainings)))
    held_out = None
    if strength is None:
        strength, held_out = choose_shrinkage(sample, inner, [test for _, test in splits], STRENGTHS)
    return Fitted(
        mean_state(sample, [whole], strength), {"leaves": len(whole["values"]), "shrinkage": strength}, held_out
    )


def grow_tree(
    sample: Sample, rows: np.ndarray, weights: np.ndarray, rng: np.random.Generator, **settings: Any
) -> Trees:
    from sklearn.tree import DecisionTreeRegressor

    solver = DecisionTreeRegressor(random_state=int(rng.integers(2**31)), **settings)
    with guarded_filters():
        solver.fit(sample.inputs[rows], sample.targets[rows], weights, check_input=False)
    return from_sklearn_tree(solver.tree_)


def from_sklearn_tree(nodes: Any) -> Trees:
    """scikit-learn numbers splits and leaves together."""
    leaf = nodes.children_left < 0
    link = np.where(leaf, -np.cumsum(leaf), np.cumsum(~leaf) - 1)
    low, high = link[nodes.children_left[~leaf]], link[nodes.children_right[~leaf]]
    arrays = one_tree(nodes.feature[~leaf], low, high, nodes.threshold[~leaf], nodes.value[leaf, :, 0])
    return {**arrays, "masses": nodes.weighted_n_node_samples[leaf]}


VARIETY: dict[str, Any] = {"structure": {"depth": [None, 3, 5, 8]}, "training": {"min_leaf": [1, 3, 8]}}
KINDS["tree"] = Kind(
    tree, fit, evaluate, ForestState, variety=VARIETY, tables=20, several_targets=True, changed=changed, blanks="sided"
)
