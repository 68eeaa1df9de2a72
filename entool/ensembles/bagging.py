"""Bagging: the mean of models that each train on a bootstrap sample."""

from __future__ import annotations

from collections.abc import Sequence

from entool.core.data import Context, Data
from entool.core.model import Fields, Model
from entool.core.registry import KINDS, Fitted, NoState
from entool.ensembles.averaging import average, averaging_tables
from entool.ensembles.bootstrap import bootstrap_jobs, in_turn, resampling_params, resampling_refusal
from entool.ensembles.combination import ensemble_kind
from entool.ensembles.leaderboard import report
from entool.ensembles.partitioning import in_order

__all__ = ["bagging"]


def bagging(model: Model | Sequence[Model], size: int = 30, *, ordered: bool = False, gap: int = 0) -> Model:
    """Bootstrap aggregation: the mean of models that each train on a bootstrap sample.

    With `groups`, whole groups are drawn. How often a row was drawn reaches a member as its weight; a kind that takes
    no weights gets the distinct rows.

    Parameters
    ----------
    model : Model or list of Models
        The base learner, such as ``tree()``. Those of a list take turns.
    size : int, default 30
        The number of members. More are steadier, and take longer.
    ordered : bool, default False
        True says that the rows are in order of time, so that contiguous blocks are drawn in place of single rows.
    gap : int, default 0
        With `ordered`, how many rows on each side of an out-of-bag block are kept out of training.

    Returns
    -------
    Model
        Untrained: pass it to `train`. `out_of_train` then gives its out-of-bag predictions.

    References
    ----------
    - Breiman, L. (1996). Bagging predictors. *Machine Learning* 24, 123-140.

    Examples
    --------
    >>> X = np.linspace(0, 6, 60)
    >>> len(et.train(et.bagging(et.knn(), size=10), X, np.sin(X), seed=0).members)
    10
    """
    return Model("bagging", resampling_params(model, size, ordered, gap))


def fit(params: Fields, data: Data, context: Context) -> Fitted[NoState]:
    data = in_order(params, data)
    jobs = bootstrap_jobs(in_turn(params["model"], params["size"]), data, context.child(0))
    return average(data, jobs, context.child(1), "bagging")


KINDS["bagging"] = ensemble_kind(bagging, fit, refusal=resampling_refusal, report=report, tables=averaging_tables)
