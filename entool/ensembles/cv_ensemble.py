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
    """Train every model on every partition, and average them all with equal weights.

    Nothing is selected, so it is the plain way to give any kind an `out_of_train`, an error estimate and intervals.

    Parameters
    ----------
    model : Model or list of Models
    partitions : int, (rows, partitions) matrix, or scikit-learn splitter, optional
        As in `crosstraining`. By default 10, or as many as there are rows or groups.
    repeats, ordered, gap
        As in `crosstraining`.

    Returns
    -------
    Model
        Its members are in the order of the partitions, and within each in that of the models.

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
