"""A random forest of scikit-learn's trees."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model, constructed
from entool.core.registry import KINDS, Fitted, Kind
from entool.learners.trees.arrays import Trees, joined
from entool.learners.trees.shrinkage import (
    MOST_FOREST_VALUES,
    ForestState,
    changed,
    evaluate,
    fit_forest,
    forest_refusal,
    least_leaf,
    sample_of,
    shared_params,
)
from entool.learners.trees.tree import check_depth, grow_tree
from entool.runtime.checks import check_count, check_share
from entool.runtime.deadlines import checkpoint, seconds_left

__all__ = ["forest"]

MOST_DRAWS = 20_000


def forest(
    size: int = 128,
    columns: float | None = None,
    depth: int | None = None,
    min_leaf: int | None = None,
    shrinkage: float | None = None,
) -> Model:
    """A random forest: the mean of trees that each see a bootstrap sample, and at each split some of the features.

    `extra_trees` is usually as accurate and many times faster.

    Parameters
    ----------
    size : int, default 128
        The number of trees. Each draws at most 20,000 rows.
    columns : float, optional
        The share of the features that a split chooses from (``max_features``, or mtry as a fraction), above 0 and up to
        1. By default a third, and less of more than 100.
    depth : int, optional
        The most splits from the root to a leaf. By default there is no limit.
    min_leaf : int, optional
        The fewest rows in a leaf. By default 1, and more on long data.
    shrinkage : float, optional
        Hierarchical shrinkage: a split of m rows has its effect multiplied by m / (m + shrinkage), so 0 gives plain
        trees. Every tree leaves out an eighth of the rows or groups, and by default the out-of-fold predictions for
        those choose it.

    Returns
    -------
    Model
        Untrained. Once trained, ``info`` has the number of ``"trees"`` and the ``"shrinkage"`` used.

    References
    ----------
    - Breiman, L. (2001). Random forests. *Machine Learning* 45, 5-32. Here the rows left out by folds take the place of
      the out-of-bag rows.
    - Agarwal, A. et al. (2022). Hierarchical shrinkage: improving the accuracy and interpretability of tree-based
      models. *Proceedings of Machine Learning Research* 162, 111-135.

    Examples
    --------
    >>> x = np.linspace(0, 6, 200)
    >>> et.predict(et.train(et.forest(size=16), x, np.sin(x), seed=0), [np.pi / 2]).round(1)
    array([1.])
    """
    own = {
        "size": check_count("size", size, 1, 10**6),
        "columns": None if columns is None else check_share("columns", columns),
        "depth": check_depth(depth),
    }
    return constructed("forest", {**own, **shared_params(min_leaf, shrinkage)})


def fit(params: Fields, data: Data, context: Context) -> Fitted[ForestState]:
    sample, width = sample_of(data), data.X.shape[1]
    settings = {
        "max_features": math.ceil(width * (params["columns"] or min(1, 10 / math.sqrt(width)) / 3)),
        "max_depth": params["depth"],
        "min_samples_leaf": least_leaf(params, data, MOST_FOREST_VALUES),
    }

    def grow(rows: np.ndarray, count: int, rng: np.random.Generator) -> Trees:
        grown: list[Trees] = []
        while len(grown) < count and not (grown and seconds_left() < 0):
            checkpoint()
            drawn, times = np.unique(rng.choice(rows, min(len(rows), MOST_DRAWS)), return_counts=True)
            grown.append(grow_tree(sample, drawn, times * sample.weights[drawn], rng, **settings))
        return joined(grown)

    return fit_forest(grow, params["size"], params["shrinkage"], sample, data, context)


# For `varied`. Shallow trees and large leaves add a bias that the members share, so averaging does not remove it.
VARIETY: dict[str, Any] = {
    "structure": {"depth": [None, 8, 12], "columns": [0.3, 0.6, 1]},
    "training": {"min_leaf": [None, 2]},
}
KINDS["forest"] = Kind(
    forest,
    fit,
    evaluate,
    ForestState,
    refusal=forest_refusal,
    variety=VARIETY,
    several_targets=True,
    changed=changed,
    blanks="sided",
)
