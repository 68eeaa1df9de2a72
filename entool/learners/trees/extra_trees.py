"""Extremely randomized trees, on entool's own kernel."""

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
from entool.learners.trees.vector_layout import vector_layout_of
from entool.runtime import pool
from entool.runtime.checks import check_count, check_flag, check_share
from entool.runtime.deadlines import checkpoint, seconds_left
from entool_ext.random_splits import LANES, Search

__all__ = ["extra_trees"]

MOST_DRAWS = 20_000
ROWS_OF_A_CALL = 100_000  # rows x trees, between two looks at the clock


def extra_trees(
    size: int = 128,
    columns: float | None = None,
    min_leaf: int | None = None,
    shrinkage: float | None = None,
    sharp: bool = False,
) -> Model:
    """Extremely randomized trees (Extra-Trees): deep trees whose splits are each the best of some random thresholds.

    Their mean is smoother than that of `forest`.

    Parameters
    ----------
    size : int, default 128
        The number of trees. Each sees at most 20,000 rows.
    columns : float, optional
        The share of the features that a split chooses from (``max_features``), above 0 and up to 1. By default 0.8, or
        5 / sqrt(features) if that is less.
    min_leaf : int, optional
        Nodes of fewer than twice as many rows are not split. By default 1, and more on long data.
    shrinkage : float, optional
        Hierarchical shrinkage: a split of m rows has its effect multiplied by m / (m + shrinkage), so 0 gives plain
        trees. Every tree leaves out an eighth of the rows or groups, and by default the out-of-fold predictions for
        those choose it.
    sharp : bool, default False
        Draws thresholds where the rows are, and moves each split to the best one of its feature. This finds cut-offs on
        skewed features as `forest` does, in a fraction of its time.

    Returns
    -------
    Model
        Untrained. Once trained, ``info`` has the number of ``"trees"`` and the ``"shrinkage"`` used.

    References
    ----------
    - Geurts, P., Ernst, D. and Wehenkel, L. (2006). Extremely randomized trees. *Machine Learning* 63, 3-42. There
      every tree sees all rows.
    - Agarwal, A. et al. (2022). Hierarchical shrinkage: improving the accuracy and interpretability of tree-based
      models. *Proceedings of Machine Learning Research* 162, 111-135.

    Examples
    --------
    >>> x = np.linspace(0, 6, 200)
    >>> et.predict(et.train(et.extra_trees(), x, np.sin(x), seed=0), [np.pi / 2]).round(1)
    array([1.])
    """
    own = {
        "size": check_count("size", size, 1, 10**6),
        "columns": None if columns is None else check_share("columns", columns),
        "sharp": check_flag("sharp", sharp),
    }
    return constructed("extra_trees", {**own, **shared_params(min_leaf, shrinkage)})


def fit(params: Fields, data: Data, context: Context) -> Fitted[ForestState]:
    sample = sample_of(data)
    layout, targets = vector_layout_of(sample.inputs, context.rng), np.ascontiguousarray(sample.targets.T)
    share = params["columns"] or min(0.8, 5 / math.sqrt(layout.n_columns))
    tried = math.ceil(share * layout.n_columns / LANES)
    chances = (share * len(layout.columns) / tried / layout.copies).astype(np.float32)
    least_split = 2 * least_leaf(params, data, MOST_FOREST_VALUES)

    def grow(rows: np.ndarray, count: int, rng: np.random.Generator) -> Trees:
        drawn, seed = min(len(rows), MOST_DRAWS), int(rng.integers(2**63))
        arrays = layout.blocks, layout.columns, chances, targets, sample.weights, rows.astype(np.int32)
        search = Search(*arrays, tried, drawn, seed)
        grown: list[Trees] = []
        for batch in pool.chunks(count, 1 + ROWS_OF_A_CALL // (len(rows) * tried)):
            checkpoint()
            grown.append(search.deep_trees(batch.stop - batch.start, least_split, params["sharp"]))
            if seconds_left() < 0:
                break
        return joined(grown)

    return fit_forest(grow, params["size"], params["shrinkage"], sample, data, context)


# For `varied`. Few columns and large leaves add a bias that the members share, so averaging does not remove it.
VARIETY: dict[str, Any] = {
    "structure": {"columns": [0.5, 0.8, 1], "sharp": [False, True]},
    "training": {"min_leaf": [None, 2]},
}
KINDS["extra_trees"] = Kind(
    extra_trees,
    fit,
    evaluate,
    ForestState,
    refusal=forest_refusal,
    variety=VARIETY,
    several_targets=True,
    changed=changed,
    blanks="sided",
)
