"""Keeping every member with equal weight, and judging each row by the members that did not train on it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model
from entool.core.summary import name_of
from entool.ensembles.combination import combined
from entool.ensembles.crosstraining.out_of_fold import Evidence
from entool.ensembles.member_fits import Trial, report_failures, run_trials
from entool.ensembles.temperature import with_temperature
from entool.numerics.calibration import fit_temperature, tempered
from entool.numerics.splits import as_columns
from entool.runtime.deadlines import seconds_left

# The temperature is fitted to at most this many rows, each with at most this many members.
CALIBRATION_ROWS, CALIBRATION_MEMBERS = 2000, 24
CALIBRATION_SPLITS = 5


class Survivors:
    """The trials that gave a member, after training them all."""

    def __init__(self, data: Data, trials: Sequence[Trial], names: Sequence[str], label: str) -> None:
        outcomes = run_trials(data, trials, label)
        self.dropped = report_failures(outcomes)
        self.cut = Counter(name for name, o in zip(names, outcomes, strict=True) if not o.member and not o.failure)
        self.numbers = [at for at, outcome in enumerate(outcomes) if outcome.member]
        self.names = np.array([names[at] for at in self.numbers])
        self.members: list[Model] = [outcome.member for outcome in outcomes if outcome.member]
        self.outputs: list[np.ndarray] = [outcome.outputs for outcome in outcomes if outcome.outputs is not None]


def describe(
    survivors: Survivors, trials: Sequence[Trial], outputs: Sequence[np.ndarray], weights: np.ndarray, data: Data
) -> dict[str, Any]:
    """The partitions and the leaderboard, from each survivor's trial, test outputs and weight."""
    tests = [trial.test for trial in trials]
    evidence = Evidence(data, tests, [part[:, None] for part in outputs], np.ones((len(tests), 1), dtype=bool))
    errors = np.where(evidence.tested > 0, evidence.member_errors[:, 0], 0.0)
    leaderboard = []
    for name in dict.fromkeys(survivors.names.tolist()):
        own = survivors.names == name
        error = evidence.tested[own] @ errors[own] / evidence.tested[own].sum()
        counts = {"trained": int(own.sum()), "kept": int(np.count_nonzero(weights[own]))}
        leaderboard.append({"name": name, "error": error, **counts, "weight": weights[own].sum()})
    return {
        "training": as_columns([trial.training for trial in trials], len(data)),
        "test": as_columns(tests, len(data)),
        "member_partition": np.flatnonzero(weights),
        "leaderboard": sorted(leaderboard, key=lambda entry: entry["error"]),
        "left_out": (),
        "dropped": survivors.dropped,
        "cut": survivors.cut,
        "out_of_time": seconds_left() < 0,
    }


def average(
    data: Data, trials: Sequence[Trial], context: Context, label: str, names: Sequence[str] | None = None
) -> tuple[Fields, Fields]:
    """The state and info of the mean of these trials' members."""
    survivors = Survivors(data, trials, names or [name_of(trial.model) for trial in trials], label)
    trials, members = [trials[at] for at in survivors.numbers], survivors.members
    info = describe(survivors, trials, survivors.outputs, np.full(len(members), 1 / len(members)), data)
    rows = np.concatenate([trial.test for trial in trials])
    if not len(rows):
        return combined(members), info
    order = np.argsort(rows, kind="stable")
    rows, outputs = rows[order], np.concatenate(survivors.outputs)[order]
    counts = np.bincount(rows, minlength=len(data))
    if data.classify:
        info["temperature"] = temperature = _temperature(outputs, counts, np.arange(len(data)), data)
        members = [with_temperature(member, temperature) for member in members]
        # The calibration that a held-out row gets is made without it.
        of_row = np.ones(len(data))
        for others, own in data.splits(CALIBRATION_SPLITS, context.rng):
            of_row[own] = _temperature(outputs, counts, others, data)
        outputs = tempered(outputs, of_row[rows, None])
    sums = np.column_stack([np.bincount(rows, column, len(data)) for column in outputs.T])
    return combined(members), {**info, "held_out": sums / np.where(counts > 0, counts, np.nan)[:, None]}


def _temperature(outputs: np.ndarray, counts: np.ndarray, rows: np.ndarray, data: Data) -> float:
    """From these rows. `outputs` are sorted by row, `counts` for each; a row with few repeats them to fill its line."""
    rows = rows[counts[rows] > 0]
    if not len(rows):
        return 1.0
    rows = rows[:: 1 + len(rows) // CALIBRATION_ROWS]
    width = min(CALIBRATION_MEMBERS, counts.max())
    lines = (np.cumsum(counts) - counts)[rows, None] + np.arange(width) % counts[rows, None]
    return fit_temperature(outputs[lines], np.full(width, 1 / width), data.y[rows], data.weights[rows])
