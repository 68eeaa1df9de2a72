"""The mean of the models of a cross-validation, with no selection."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import Any

from entool.core.data import Context, Data
from entool.core.model import Fields, Model
from entool.core.registry import KINDS, Fitted, NoState
from entool.ensembles.averaging import average
from entool.ensembles.bootstrap import resampling_params, resampling_refusal
from entool.ensembles.combination import ensemble_kind
from entool.ensembles.leaderboard import report
from entool.ensembles.member_fits import MemberFit
from entool.ensembles.partitioning import check_partitions, in_order, make_splits, partition_refusal
from entool.runtime.checks import check_count

__all__ = ["cv_ensemble"]

USUAL_PARTITIONS = 10


def cv_ensemble(
    model: Model | Sequence[Model], partitions: Any = None, *, repeats: int = 1, ordered: bool = False, gap: int = 0
) -> Model:
    """A cross-validation ensemble: train every model on every fold, and average them all with equal weights.

    Nothing is selected, so it is the plain way to give any kind out-of-fold predictions (`out_of_train`), an error
    estimate and prediction intervals.

    Parameters
    ----------
    model : Model or list of Models
        The model or models to train on each fold.
    partitions : int, matrix (rows, partitions) or scikit-learn splitter, optional
        The cross-validation folds; by default 10, or as many as there are rows or groups. A count gives disjoint test
        sets, stratified by class or event. In a matrix each column is one split, in which 0 trains, 1 tests, and any
        other number leaves the row out.
    repeats : int, default 1
        How often the folds are drawn anew. More repeats steady the result on few rows.
    ordered : bool, default False
        True says that the rows are in order of time, so that each fold is a contiguous block.
    gap : int, default 0
        With `ordered`, how many rows on each side of a test block are kept out of training.

    Returns
    -------
    Model
        Untrained: pass it to `train`. Its members are in the order of the folds, and within each in that of the models.

    References
    ----------
    - Krogh, A. and Vedelsby, J. (1995). Neural network ensembles, cross validation, and active learning. *Advances in
      Neural Information Processing Systems* 7, 231-238.

    Examples
    --------
    >>> X = np.linspace(0, 6, 60)
    >>> model = et.train(et.cv_ensemble([et.ridge(), et.knn()], partitions=2), X, np.sin(X), seed=0)
    >>> [member.kind for member in model.members]
    ['ridge', 'knn', 'ridge', 'knn']
    """
    params = resampling_params(model, 1, ordered, gap)
    del params["size"]
    chosen = {"partitions": check_partitions(partitions), "repeats": check_count("repeats", repeats, 1, 1000)}
    return Model("cv_ensemble", {**params, **chosen})


def refusal(params: Fields, data: Data) -> str | None:
    if len(data) < 2:
        return "cv_ensemble needs at least 2 rows, and got 1. Add rows, or train a single model."
    count = params["partitions"] if isinstance(params["partitions"], int) else USUAL_PARTITIONS
    sized = {**params, "size": count * params["repeats"] * len(params["model"]), "gap": 0}
    return partition_refusal(params, in_order(params, data)) or resampling_refusal(sized, data)


def fit(params: Fields, data: Data, context: Context) -> Fitted[NoState]:
    data = in_order(params, data)
    partitions = USUAL_PARTITIONS if params["partitions"] is None else params["partitions"]
    cells = product(make_splits(partitions, params["repeats"], data, context.child(0)), params["model"])
    jobs = [MemberFit(model, context.child(1, at), *split, optional=at > 0) for at, (split, model) in enumerate(cells)]
    return average(data, jobs, context.child(2), "cv_ensemble")


KINDS["cv_ensemble"] = ensemble_kind(
    cv_ensemble,
    fit,
    refusal=refusal,
    report=report,
    tables=lambda params, data: 10 + 5 * params["repeats"] * len(params["model"]),
)
