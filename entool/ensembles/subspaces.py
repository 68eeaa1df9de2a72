"""Random subspaces: the mean of models that each see some of the inputs."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model
from entool.core.registry import KINDS, Fitted, NoState
from entool.core.summary import name_of
from entool.ensembles.averaging import average, averaging_tables
from entool.ensembles.bootstrap import in_turn, resampling_params, resampling_refusal
from entool.ensembles.combination import ensemble_kind
from entool.ensembles.leaderboard import report
from entool.ensembles.member_fits import MemberFit
from entool.ensembles.partitioning import in_order
from entool.learners.compose.pipeline import pipeline
from entool.learners.compose.steps import take_columns
from entool.numerics.splits import rotating_tests
from entool.runtime.checks import check_count

__all__ = ["subspaces"]

PARTITIONS = 10


def subspaces(
    model: Model | Sequence[Model], size: int = 30, *, inputs: int | None = None, ordered: bool = False, gap: int = 0
) -> Model:
    """The random subspace method: the mean of models that each see a random subset of the features.

    Every feature is drawn about equally often. Each member also leaves out a tenth of the rows, which gives the
    ensemble its out-of-fold predictions (`out_of_train`).

    Parameters
    ----------
    model : Model or list of Models
        The base learner. Those of a list take turns.
    size : int, default 30
        The number of members.
    inputs : int, optional
        How many features each member sees; by default half. A text column counts as one.
    ordered : bool, default False
        True says that the rows are in order of time, so that each fold is a contiguous block.
    gap : int, default 0
        With `ordered`, how many rows on each side of a test block are kept out of training.

    Returns
    -------
    Model
        Untrained: pass it to `train`. Each member's ``info["columns"]`` then lists the columns that it sees.

    References
    ----------
    - Ho, T. K. (1998). The random subspace method for constructing decision forests. *IEEE Transactions on Pattern
      Analysis and Machine Intelligence* 20, 832-844.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(50, 6))
    >>> model = et.train(et.subspaces(et.ridge(), size=10, inputs=2), X, X.sum(axis=1), seed=0)
    >>> len(model.members[0].info["columns"])
    2
    """
    count = None if inputs is None else check_count("inputs", inputs)
    return Model("subspaces", {**resampling_params(model, size, ordered, gap), "inputs": count})


def fit(params: Fields, data: Data, context: Context) -> Fitted[NoState]:
    data, models = in_order(params, data), in_turn(params["model"], params["size"])
    n_inputs, everything = data.schema.n_inputs, np.arange(len(data))
    splits = data.splits(PARTITIONS, context.child(0).rng) or [(everything, everything[:0])]
    seen = rotating_tests(n_inputs, len(models), params["inputs"] or math.ceil(n_inputs / 2), context.rng)
    jobs = []
    for at, model in enumerate(models):
        narrowed = pipeline([take_columns(np.flatnonzero(np.repeat(seen[:, at], data.schema.positions)))], model)
        split = splits[at // len(params["model"]) % len(splits)]
        jobs.append(MemberFit(narrowed, context.child(1, at), *split, optional=at > 0))
    return average(data, jobs, context.child(2), "subspaces", [name_of(model) for model in models])


def refusal(params: Fields, data: Data) -> str | None:
    if (params["inputs"] or 0) > data.schema.n_inputs:
        return f"subspaces cannot draw {params['inputs']} of {data.schema.n_inputs} inputs. Use a smaller number."
    return resampling_refusal(params, data)


KINDS["subspaces"] = ensemble_kind(
    subspaces, fit, refusal=refusal, report=report, tables=averaging_tables, reads_what_it_passes=True
)
