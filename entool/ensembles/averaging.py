"""Keeping every member with equal weight, and judging each row by the members that did not train on it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model
from entool.core.record import Partitions
from entool.core.registry import Fitted, NoState
from entool.core.summary import name_of
from entool.ensembles.combination import combined, with_temperature
from entool.ensembles.leaderboard import leaderboard
from entool.ensembles.member_fits import MemberFit, fit_members, report_failures, selection_errors
from entool.numerics.splits import as_columns
from entool.runtime.deadlines import seconds_left

# The temperature is fitted to at most this many rows, each with at most this many members.
CALIBRATION_ROWS, CALIBRATION_MEMBERS = 2000, 24
CALIBRATION_SPLITS = 5


class Survivors:
    """The jobs that gave a member, after training them all."""

    def __init__(self, data: Data, jobs: Sequence[MemberFit], names: Sequence[str], label: str) -> None:
        outcomes = fit_members(data, jobs, label)
        self.dropped = report_failures(outcomes)
        self.cut = Counter(name for name, o in zip(names, outcomes, strict=True) if not o.member and not o.failure)
        self.numbers = [at for at, outcome in enumerate(outcomes) if outcome.member]
        self.names = np.array([names[at] for at in self.numbers])
        self.members: list[Model] = [outcome.member for outcome in outcomes if outcome.member]
        self.outputs: list[np.ndarray] = [outcome.outputs for outcome in outcomes if outcome.outputs is not None]


def describe(
    survivors: Survivors, jobs: Sequence[MemberFit], outputs: Sequence[np.ndarray], weights: np.ndarray, data: Data
) -> tuple[dict[str, Any], Partitions]:
    """The info and the partitions, from each survivor's job, test outputs and weight."""
    tests = [job.test for job in jobs]
    all_y = data.y[np.unique(np.concatenate(tests))]
    errors = np.array(
        [selection_errors(data, own[:, None], test, all_y)[0] for own, test in zip(outputs, tests, strict=True)]
    )
    tested = np.array([data.weights[test].sum() for test in tests])
    names = list(dict.fromkeys(survivors.names.tolist()))
    model_of_member = np.array([names.index(name) for name in survivors.names.tolist()])
    info = {
        "member_partition": np.flatnonzero(weights),
        "leaderboard": leaderboard(names, model_of_member, errors, tested, weights),
        "left_out": (),
        "dropped": survivors.dropped,
        "cut": survivors.cut,
        "out_of_time": seconds_left() < 0,
    }
    return info, Partitions(as_columns([job.training for job in jobs], len(data)), as_columns(tests, len(data)))


def average(
    data: Data, jobs: Sequence[MemberFit], context: Context, label: str, names: Sequence[str] | None = None
) -> Fitted[NoState]:
    """The mean of these jobs' members."""
    survivors = Survivors(data, jobs, names or [name_of(job.model) for job in jobs], label)
    jobs, members = [jobs[at] for at in survivors.numbers], survivors.members
    info, partitions = describe(survivors, jobs, survivors.outputs, np.full(len(members), 1 / len(members)), data)
    rows = np.concatenate([job.test for job in jobs])
    if not len(rows):
        return Fitted({}, info, None, partitions, combined(members))
    order = np.argsort(rows, kind="stable")
    rows, outputs = rows[order], np.concatenate(survivors.outputs)[order]
    counts = np.bincount(rows, minlength=len(data))
    if data.task.calibrated:
        info["temperature"] = temperature = _temperature(outputs, counts, np.arange(len(data)), data)
        members = [with_temperature(member, temperature) for member in members]
        # The calibration that a held-out row gets is made without it.
        of_row = np.ones(len(data))
        for others, own in data.splits(CALIBRATION_SPLITS, context.rng):
            of_row[own] = _temperature(outputs, counts, others, data)
        outputs = data.task.tempered(outputs, of_row[rows, None])
    sums = np.column_stack([np.bincount(rows, column, len(data)) for column in outputs.T])
    return Fitted({}, info, sums / np.where(counts > 0, counts, np.nan)[:, None], partitions, combined(members))


def _temperature(outputs: np.ndarray, counts: np.ndarray, rows: np.ndarray, data: Data) -> float:
    """From these rows. `outputs` are sorted by row, `counts` for each; a row with few repeats them to fill its line."""
    rows = rows[counts[rows] > 0]
    if not len(rows):
        return 1.0
    rows = rows[:: 1 + len(rows) // CALIBRATION_ROWS]
    width = min(CALIBRATION_MEMBERS, counts.max())
    lines = (np.cumsum(counts) - counts)[rows, None] + np.arange(width) % counts[rows, None]
    return data.task.fit_temperature(outputs[lines], np.full(width, 1 / width), data.y[rows], data.weights[rows])


def averaging_tables(params: Fields, data: Data) -> float:
    """A member's test rows are at most the 37% that a bootstrap sample leaves out, and are copied five times."""
    return 10 + 2 * params["size"]
