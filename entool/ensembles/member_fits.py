"""Training many members as jobs, and dropping those that fail."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from entool.core.data import Context, Data
from entool.core.evaluation import evaluate_model
from entool.core.fitting import fit_on_rows
from entool.core.model import Model, as_member
from entool.core.summary import name_of
from entool.runtime import deadlines
from entool.runtime.cluster import cluster_map
from entool.runtime.deadlines import OutOfTime, checkpoint, seconds_left
from entool.runtime.warnings import warn

# A member's fit to recordings takes about as much memory as their views. This keeps many cores within 2 GiB.
CELLS_AT_ONCE = 120_000_000


@dataclass(frozen=True)
class MemberFit:
    """One model to train on some rows, optionally with other weights, and to evaluate on others."""

    model: Model
    context: Context
    training: np.ndarray
    test: np.ndarray
    weights: np.ndarray | None = None
    optional: bool = False  # skipped once the time limit has passed


@dataclass(frozen=True)
class Outcome:
    """The member and its (test rows, outputs), or why there is none. All are None if the job was skipped."""

    member: Model | None = None
    outputs: np.ndarray | None = None
    failure: str | None = None


def attempt(data: Data, job: MemberFit) -> Outcome:
    if job.optional and seconds_left() < 0:
        return Outcome()
    try:
        context = replace(job.context, held_out=False)
        fit = partial(fit_on_rows, job.model, data, job.training, job.weights, context)
        member = as_member(deadlines.optionally(fit) if job.optional else fit())
        # With no test rows, a few training rows still show whether the member works.
        probed = job.test if len(job.test) else job.training[:16]
        outputs = evaluate_model(member, data.X[probed])
        if outputs.shape[1] != data.n_outputs:
            raise ValueError(f"it gave {outputs.shape[1]} outputs instead of {data.n_outputs}")
        if not np.isfinite(outputs).all():
            raise ValueError("it gave NaN or infinity")
    except OutOfTime:
        checkpoint()  # ends an optional ensemble around this member too
        return Outcome()
    except Exception as error:
        return Outcome(failure=f"{name_of(job.model)}: {type(error).__name__}: {error}")
    return Outcome(member, outputs[: len(job.test)])


def fit_members(data: Data, jobs: Sequence[MemberFit], label: str) -> list[Outcome]:
    at_once = max(2, CELLS_AT_ONCE // data.X.size) if data.schema.recordings else math.inf
    return cluster_map(attempt, data, jobs, label, at_once)


def report_failures(outcomes: Sequence[Outcome]) -> list[str]:
    """The distinct causes, for info["dropped"], after one warning. If no member is left, an error instead."""
    failures = [outcome.failure for outcome in outcomes if outcome.failure]
    if failures and not any(outcome.member for outcome in outcomes):
        raise ValueError(f"Every member failed to train. The first cause: {failures[0]}")
    if failures:
        warn(f"Dropped {len(failures)} of {len(outcomes)} members that failed. The first cause: {failures[0]}")
    return list(dict.fromkeys(failures))


def selection_errors(data: Data, outputs: np.ndarray, rows: np.ndarray, all_y: np.ndarray) -> np.ndarray:
    """The error by which members are chosen, for each model of the (rows, models, outputs)."""
    weights = data.weights[rows]
    return weights @ data.task.selection_losses(outputs, data.y[rows, None], all_y) / weights.sum()
