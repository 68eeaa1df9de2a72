"""Bumping: a search through bootstrap samples for one good model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model
from entool.core.registry import KINDS, Fitted, NoState
from entool.core.summary import name_of
from entool.ensembles.averaging import Survivors, describe
from entool.ensembles.bootstrap import bootstrap_jobs, in_turn, resampling_params, resampling_refusal
from entool.ensembles.combination import combined, ensemble_kind
from entool.ensembles.leaderboard import report
from entool.ensembles.member_fits import MemberFit, selection_errors
from entool.ensembles.partitioning import in_order

__all__ = ["bumping"]

JUDGING_SPLITS = 5


def bumping(model: Model | Sequence[Model], size: int = 20, *, ordered: bool = False, gap: int = 0) -> Model:
    """Train on bootstrap samples and on all rows, and keep the one model with the least error on all rows.

    It helps a greedy learner out of a poor local optimum, and the result is as easy to read as a single model.

    Parameters
    ----------
    model : Model or list of Models
        The base learner, such as ``tree()``. Those of a list take turns. The error on all rows favours whichever is
        most flexible, so the out-of-bag error first chooses between them.
    size : int, default 20
        The number of bootstrap samples to try.
    ordered : bool, default False
        True says that the rows are in order of time, so that contiguous blocks are drawn in place of single rows.
    gap : int, default 0
        With `ordered`, how many rows on each side of an out-of-bag block are kept out of training.

    Returns
    -------
    Model
        Untrained: pass it to `train`. It becomes an ensemble with one member.

    References
    ----------
    - Tibshirani, R. and Knight, K. (1999). Model search by bootstrap "bumping". *Journal of Computational and Graphical
      Statistics* 8, 671-686.

    Examples
    --------
    >>> X = np.linspace(0, 6, 60)
    >>> model = et.train(et.bumping([et.ridge(), et.knn()], size=6), X, np.sin(X), seed=0)
    >>> [member.kind for member in model.members]
    ['knn']
    """
    return Model("bumping", resampling_params(model, size, ordered, gap))


def fit(params: Fields, data: Data, context: Context) -> Fitted[NoState]:
    data, everything = in_order(params, data), np.arange(len(data))
    jobs = [
        MemberFit(model, context.child(0, at), everything, everything[:0]) for at, model in enumerate(params["model"])
    ]
    jobs += bootstrap_jobs(in_turn(params["model"], params["size"]), data, context.child(1))
    names = [name_of(job.model) for job in jobs]
    survivors = Survivors(data, [replace(job, test=everything) for job in jobs], names, "bumping")
    jobs = [jobs[at] for at in survivors.numbers]
    outputs = np.stack(survivors.outputs, axis=1)
    out_of_bag = np.column_stack([np.isin(everything, job.test) for job in jobs])
    error = partial(selection_errors, data, all_y=data.y)

    def ranking(rows: np.ndarray) -> np.ndarray:
        """The candidates, best first, as these rows see them."""
        unseen = out_of_bag[rows]
        tested = data.weights[rows] @ unseen
        errors = [error(outputs[rows[own], at, None], rows[own])[0] for at, own in enumerate(unseen.T)]
        alike = survivors.names[:, None] == survivors.names
        of_model = alike @ np.where(tested > 0, tested * errors, 0.0) / (alike @ tested)
        return np.lexsort((error(outputs[rows], rows), np.nan_to_num(of_model, nan=np.inf)))

    # A row's held-out output is that of the best candidate that did not train on it, as other rows rank them.
    held_out = np.full((len(data), data.n_outputs), np.nan)
    for others, own in data.splits(JUDGING_SPLITS, context.child(2).rng):
        ranked = ranking(others)
        own = own[out_of_bag[own].any(axis=1)]
        held_out[own] = outputs[own, ranked[out_of_bag[own][:, ranked].argmax(axis=1)]]

    best = ranking(everything)[0]
    tests = [outputs[job.test, at] for at, job in enumerate(jobs)]
    info, partitions = describe(survivors, jobs, tests, np.where(np.arange(len(jobs)) == best, 1.0, 0.0), data)
    info["candidate_errors"] = error(outputs, everything)
    return Fitted({}, info, held_out, partitions, combined([survivors.members[best]]))


KINDS["bumping"] = ensemble_kind(
    bumping,
    fit,
    refusal=resampling_refusal,
    report=report,
    tables=lambda params, data: 5 * (params["size"] + len(params["model"])),
)
