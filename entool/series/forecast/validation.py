"""Judging candidates by their forecasts over many steps, on ordered partitions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from entool.core.data import Context
from entool.core.model import Model
from entool.ensembles.member_fits import Outcome
from entool.numerics.ensemble_weights import convex_weights
from entool.numerics.splits import fold_of_blocks
from entool.numerics.statistics import known_mean
from entool.runtime import pool
from entool.series.forecast.layout import as_rows
from entool.series.forecast.members import Candidate, rows_read, train_member, trajectories
from entool.series.forecast.partitions import FEWEST_WINDOWS, Partition
from entool.series.forecast.short_weights import near_equal_weights
from entool.series.forecast.smoother import SmoothingModel
from entool.series.forecast.training_series import TrainingSeries
from entool.series.timeline import sample

MOST_ORIGINS, FEWEST_ORIGINS, MOST_VALUES = 1200, 100, 30_000  # the forecasts that judge one candidate
RUNS = 40


@dataclass(frozen=True)
class Entry:
    """A candidate with its member on each partition, and their (origins, steps, targets) forecasts."""

    candidate: Candidate
    members: Sequence[Model]
    forecasts: np.ndarray
    errors: np.ndarray  # in the validation's unit for each target, and 0 where the truth is not known
    score: float  # their mean square


@dataclass
class Validation:
    training: TrainingSeries
    partitions: Sequence[Partition]
    least: int  # the shortest window that the user allows
    span: int  # the longest that a stepper may have
    steps: int
    rolling: bool
    context: Context
    entries: list[Entry] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)  # one for each candidate, for the report of failures

    def __post_init__(self) -> None:
        timeline, layout = self.training.timeline, self.training.layout
        most = min(MOST_ORIGINS, max(FEWEST_ORIGINS, MOST_VALUES // (self.steps * len(layout.target))))
        most //= len(self.partitions)
        self.tests = [sample(partition.block, most, self.context.child(0).rng) for partition in self.partitions]
        self.origins = np.concatenate(self.tests)
        self.partition = np.repeat(np.arange(len(self.tests)), [len(test) for test in self.tests])
        truth = timeline.truth(self.origins, self.steps, layout.target)
        unplanned = np.isnan(timeline.future(self.origins, self.steps, layout.known)).any(axis=2)
        truth[np.logical_or.accumulate(unplanned, axis=1)] = np.nan
        # Only steps that were judged at least twice count, or else the first.
        self.steps = max(1, int(np.logical_and.accumulate((~np.isnan(truth)).sum(axis=0).min(axis=1) > 1).sum()))
        self.truth = truth[:, : self.steps]
        self.scored = ~np.isnan(self.truth)
        # Targets in different units count alike, by the error of the naive forecast.
        naive = np.square(self.truth - timeline.past(self.origins, 1)[:, :, layout.target])
        naive = np.sqrt(np.nanmean(naive, axis=(0, 1)))
        self.unit = np.where(naive > 0, naive, 1.0)

    @property
    def tested_rows(self) -> int:
        return sum(len(partition.block) for partition in self.partitions)

    def independent(self, errors: np.ndarray) -> np.ndarray:
        """For each target, how many unrelated errors the (origins, steps, targets) ones are worth.

        What an origin's errors share among its steps, they also share with those of the origins nearby.
        """
        standard = errors / np.sqrt(known_mean(np.square(errors), 0) + 1e-300)
        shared = np.square(known_mean(standard, 1)).mean(axis=0)
        return np.minimum(len(errors), self.tested_rows / np.maximum(shared * errors.shape[1], 1))

    def can_train(self, candidate: Candidate, windows: int = FEWEST_WINDOWS) -> bool:
        """Whether the first partition of a rolling origin has that many windows for it."""
        if isinstance(candidate, SmoothingModel) or candidate.model is None or not self.rolling:
            return True
        return len(self.partitions[0].training.origins(candidate.span, candidate.block)) >= windows

    def enter(self, candidates: Sequence[Candidate]) -> list[Entry]:
        """Train and test each candidate on every partition. One that fails on any of them is left out."""
        first, count = len(self.outcomes), len(self.partitions)
        trials = [(candidate, first + at, part) for at, candidate in enumerate(candidates) for part in range(count)]
        outcomes = pool.parallel_map(lambda trial: self._attempt(*trial), trials, "forecaster")
        added = []
        for candidate, own in zip(candidates, pool.chunks(len(outcomes), count), strict=True):
            failed = next((outcome for outcome in outcomes[own] if outcome.failure), None)
            self.outcomes.append(failed or outcomes[own][0])
            if failed is None:
                members = [outcome.member for outcome in outcomes[own] if outcome.member]
                forecasts = np.concatenate([np.asarray(outcome.outputs) for outcome in outcomes[own]])
                errors = np.where(self.scored, (forecasts - self.truth) / self.unit, 0)
                added.append(Entry(candidate, members, forecasts, errors, float(np.square(errors[self.scored]).mean())))
        self.entries += added
        return added

    def _attempt(self, candidate: Candidate, number: int, partition: int) -> Outcome:
        context = self.context.child(1, number, partition)
        try:
            member = train_member(self.partitions[partition].training, candidate, context)
            outputs = self.forecasts(member, self.tests[partition], self.steps)
            if not np.isfinite(outputs).all():
                raise ValueError("it gave NaN or infinity")
        except Exception as error:
            return Outcome(failure=f"{candidate.name}: {type(error).__name__}: {error}")
        return Outcome(member, outputs)

    def forecasts(self, member: Model, origins: np.ndarray, steps: int) -> np.ndarray:
        timeline, state = self.training.timeline, member.state or {}
        future = np.nan_to_num(timeline.future(origins, steps, self.training.layout.known))  # NaN is never scored
        if "method" in state or "season" in state:
            return trajectories(state, timeline.windows(origins, rows_read(state)), future)
        return trajectories(state, timeline.past(origins, state["span"]), future)

    def weights(self, without: int | None = None) -> np.ndarray:
        """Convex weights of the entries, optionally with no regard to one partition."""
        rows = np.flatnonzero(self.partition != without) if len(self.tests) > 1 else np.arange(len(self.origins))
        residuals = np.stack([as_rows(entry.errors[rows]) for entry in self.entries], axis=1)
        candidates = [entry.candidate for entry in self.entries]
        # A smoother ignores doses, so any weight that it has not earned would dilute their effect.
        if self.rolling and not self.training.layout.known:
            horizons = self.tested_rows / self.steps
            return near_equal_weights(candidates, np.square(residuals).sum(axis=(0, 2)), horizons)
        return convex_weights(residuals, np.ones(len(rows)), self.runs(len(rows)), self.context.child(2).seed)

    @staticmethod
    def runs(count: int) -> np.ndarray:
        """Neighbouring origins share their errors, so bootstraps and standard errors go by runs of them."""
        return fold_of_blocks(RUNS, count, None)

    def held_out_errors(self) -> np.ndarray:
        """The ensemble's (origins, steps, targets) errors, with each partition's weights chosen on the others."""
        errors = np.zeros(self.truth.shape)
        for at in range(len(self.tests)):
            rows = self.partition == at
            for weight, entry in zip(self.weights(without=at), self.entries, strict=True):
                errors[rows] += weight * entry.errors[rows]
        return np.where(self.scored, errors * self.unit, np.nan)
