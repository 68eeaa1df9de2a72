"""Nearest neighbours: a weighted mean or a local linear fit."""

from __future__ import annotations

from typing import Any, NotRequired, TypedDict

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model, constructed
from entool.core.registry import KINDS, Fitted, Kind
from entool.learners.neighbours.local_fits import WEIGHTINGS, local_outputs, store
from entool.learners.neighbours.tuning import METRICS, candidate_counts, tune
from entool.numerics.scaling import Scaler, scale, standard_scaler
from entool.numerics.search_tree import NORMS
from entool.runtime.checks import check_choice, check_count, check_flag, memory_refusal

__all__ = ["knn"]

MOST_CANDIDATES = 200
LARGEST_PLANE = 10**9  # operations of one local linear fit


class NeighbourState(TypedDict):
    columns: np.ndarray
    scaler: Scaler  # of those columns, with the learned weights
    points: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    norm: str
    linear: bool
    setting: Fields  # a grid of one
    ties: NotRequired[bool]  # older models keep their answers
    packed: NotRequired[Fields]  # the search tree


def knn(
    k: Any = None,
    norm: str = "euclidean",
    linear: bool = False,
    weighting: str | None = None,
    metric: str = "learned",
) -> Model:
    """k-nearest neighbours (k-NN): the weighted mean of the nearest training rows' y, or a local linear regression.

    One search for each row serves all candidate hyperparameters, which are judged by leave-one-out cross-validation.
    With groups a row's whole group is left out, and with ordered rows the tenth of the rows around it.

    Parameters
    ----------
    k : int or list of ints, optional
        The number of neighbours, or up to 200 candidates for it. By default a grid that grows with the rows. Rows that
        are as near as the last one count too, and where there are fewer rows, all are used.
    norm : {"euclidean", "manhattan", "maximum", "hamming"}, default "euclidean"
        The distance: L2, L1, Chebyshev's, or the number of features that differ, as for molecular fingerprints.
    linear : bool, default False
        Fit a plane to the neighbours, with a ridge penalty that is chosen too. This is better for smooth functions and
        for forecasting, and takes several times as long.
    weighting : {"uniform", "biweight", "inverse"}, optional
        A neighbour counts 1, (1 - u²)² or (1 - u) / (u + 0.001), where u is its distance over that of the nearest row
        that does not count. By default the better of the last two is chosen, and "biweight" for a linear fit.
    metric : {"learned", "standard", "none"}, default "learned"
        How the features are scaled. "standard" gives each the variance 1, and "none" takes X as it is. "learned"
        (metric learning) also gives each feature a weight, and keeps those if they help on rows that they were not
        learned from.

    Returns
    -------
    Model
        Untrained. Once trained, ``info`` has the chosen ``"k"``, ``"weighting"`` and ``"metric"``, the
        ``"input_weights"``, and the ``"curve"`` of the error along k.

    References
    ----------
    - Cover, T. M. and Hart, P. E. (1967). Nearest neighbor pattern classification. *IEEE Transactions on Information
      Theory* 13, 21-27.
    - Cleveland, W. S. and Devlin, S. J. (1988). Locally weighted regression: an approach to regression analysis by
      local fitting. *Journal of the American Statistical Association* 83, 596-610. Here the local fit has other weights
      and a penalty.
    - Weinberger, K. Q. and Tesauro, G. (2007). Metric learning for kernel regression. *International Conference on
      Artificial Intelligence and Statistics*. Here the metric is diagonal.

    Examples
    --------
    >>> X = np.linspace(0, 6, 200)
    >>> et.predict(et.train(et.knn(linear=True), X, np.sin(X), seed=0), [1.0]).round(3)
    array([0.841])
    """
    params = {
        "k": _check_counts(k),
        "norm": check_choice("norm", norm, NORMS),
        "linear": check_flag("linear", linear),
        "weighting": None if weighting is None else check_choice("weighting", weighting, WEIGHTINGS),
        "metric": check_choice("metric", metric, METRICS),
    }
    return constructed("knn", params)


def _check_counts(k: Any) -> int | tuple[int, ...] | None:
    if not isinstance(k, list | tuple | range) and np.ndim(k) == 0:
        return None if k is None else check_count("k", k)
    if not 0 < len(k[: MOST_CANDIDATES + 1]) <= MOST_CANDIDATES:
        raise ValueError(f"k must be a number, or a list of 1 to {MOST_CANDIDATES} candidates.")
    return tuple(sorted({check_count("each k", count) for count in k}))


def fit(params: Fields, data: Data, context: Context) -> Fitted[NeighbourState]:
    scaler = standard_scaler(data.X, data.weights)
    varies = scaler["gain"] > 0
    if params["metric"] == "none":
        # One power of two for all columns changes no ratio of distances, and keeps their squares in range.
        unit = np.ldexp(1.0, -np.frexp(np.ptp(data.X, axis=0).max())[1])
        scaler = {"center": np.where(np.abs(data.X).min(axis=0) * unit > 2, data.X[0], 0.0), "gain": varies * unit}
    gains, setting, info, held_out = tune(params, scale(scaler, data.X), data, context)
    gain = scaler["gain"] * gains
    columns = np.flatnonzero(gain) if gain.any() else np.arange(1)
    scaler = {"center": scaler["center"][columns], "gain": gain[columns]}
    weights = (np.square(gains) * varies)[: data.n_own_columns]
    state = NeighbourState(
        columns=columns,
        scaler=scaler,
        points=scale(scaler, data.X[:, columns]),
        y=data.y,
        weights=data.weights,
        norm=params["norm"],
        linear=params["linear"],
        setting=setting,
        ties=True,
    )
    return Fitted(state, {**info, "input_weights": weights / (weights.sum() or 1)}, held_out)


def pack(state: NeighbourState) -> Fields:
    return store(
        state["points"], state["y"], state["weights"], state["norm"], state["linear"], state.get("ties", False)
    )


def evaluate(state: NeighbourState, X: np.ndarray) -> np.ndarray:
    queries = scale(state["scaler"], X.take(state["columns"], axis=1))
    return local_outputs(state["packed"], queries, state["setting"])[:, 0, 0, 0]


def refusal(params: Fields, data: Data) -> str | None:
    k, dim = int(candidate_counts(params, *data.X.shape)[-1]), data.X.shape[1]
    if params["linear"] and k * dim * min(k, dim) > LARGEST_PLANE:
        return f"A linear fit to {k:,} neighbours in {dim:,} inputs is too large. Lower k, or use pca or ridge."
    return memory_refusal(32.0 * data.X.size, f"knn on {len(data):,} rows of {dim:,} inputs", "Use fewer of either.")


def from_version_1(state: Fields) -> Fields:
    """It held the points only in the search tree's (leaves, columns, lanes), in the order of the tree's "rows"."""
    rows, tree = state["rows"], state["rows"]["tree"]
    in_tree_order = tree["leaves"].transpose(0, 2, 1).reshape(-1, tree["leaves"].shape[1])
    stored = {"points": in_tree_order[np.argsort(tree["rows"])], "y": rows["y"], "weights": rows["weights"]}
    kept = {key: state[key] for key in ("columns", "scaler", "setting")}
    return {**kept, **stored, "norm": tree["norm"], "linear": rows["points"] is not None}


# For `varied`. Every member still learns its metric and its k, without which it can err ten times as much.
VARIETY: dict[str, Any] = {
    "structure": {"norm": NORMS[:3], "linear": [False, True]},
    "training": {"weighting": ["biweight", "inverse"]},
}
KINDS["knn"] = Kind(
    knn,
    fit,
    evaluate,
    NeighbourState,
    upgrades=[from_version_1],
    pack=pack,
    eps=True,
    refusal=refusal,
    stored_rows=lambda state: len(state["y"]),
    variety=VARIETY,
    tables=20,
)
