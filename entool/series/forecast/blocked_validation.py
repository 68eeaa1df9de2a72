"""Judging candidates by their forecasts over many steps, on ordered partitions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from entool.core.data import Context
from entool.core.model import Model
from entool.ensembles.member_fits import Outcome
from entool.numerics.ensemble_weights import convex_weights
from entool.numerics.splits import clear_of, fold_of_blocks
from entool.runtime import pool
from entool.series.forecast.layout import as_rows
from entool.series.forecast.stepper import TrainingSeries, train_stepper, trajectories
from entool.series.forecast.windows import WindowedModel
from entool.series.timeline import sample

PARTITIONS = 4
FEWEST_WINDOWS = 6  # to train on
MOST_ORIGINS, FEWEST_ORIGINS, MOST_VALUES = 1200, 100, 30_000  # the forecasts that judge one candidate
RUNS = 40


@dataclass(frozen=True)
class Entry:
    """A candidate with its member on each partition, and their (origins, steps, targets) forecasts minus the truth."""

    candidate: WindowedModel
    members: Sequence[Model]
    errors: np.ndarray
    score: float  # the mean squared error, with each target in the validation's unit


@dataclass
class BlockedValidation:
    training: TrainingSeries
    span: int  # the longest that a candidate may have
    steps: int
    context: Context
    entries: list[Entry] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)  # one for each candidate, for the report of failures

    def __post_init__(self) -> None:
        timeline, target = self.training.timeline, self.training.layout.target
        origins = timeline.origins(self.span, self.steps)
        fold = fold_of_blocks(PARTITIONS, len(origins), None)
        blocks = [origins[fold == at] for at in np.unique(fold)]
        self.blocks = [
            block for block in blocks if len(self.training_origins(self.span, self.steps, block)) >= FEWEST_WINDOWS
        ]
        if not self.blocks:
            raise too_short(self.training, self.span, self.steps)
        most = min(MOST_ORIGINS, max(FEWEST_ORIGINS, MOST_VALUES // (self.steps * len(target))))
        self.tests = [sample(block, most // len(self.blocks), self.context.child(0).rng) for block in self.blocks]
        self.origins = np.concatenate(self.tests)
        self.partition = np.repeat(np.arange(len(self.tests)), [len(test) for test in self.tests])
        self.truth = timeline.future(self.origins, self.steps, target)
        # Targets in different units count alike, by the error of the naive forecast.
        naive = np.sqrt(np.square(self.truth - timeline.past(self.origins, 1)[:, :, target]).mean(axis=(0, 1)))
        self.unit = np.where(naive > 0, naive, 1.0)

    def training_origins(self, span: int, steps: int, block: np.ndarray) -> np.ndarray:
        """The origins whose windows share no value with those of the block's origins."""
        origins = self.training.timeline.origins(span, steps)
        return origins[clear_of((origins >= block[0]) & (origins <= block[-1]), origins, span + self.steps)]

    def enter(self, candidates: Sequence[WindowedModel]) -> list[Entry]:
        """Train and test each candidate on every partition. One that fails on any of them is left out."""
        first, count = len(self.outcomes), len(self.blocks)
        trials = [(candidate, first + at, part) for at, candidate in enumerate(candidates) for part in range(count)]
        outcomes = pool.parallel_map(lambda trial: self._attempt(*trial), trials, "forecaster")
        added = []
        for candidate, own in zip(candidates, pool.chunks(len(outcomes), count), strict=True):
            failed = next((outcome for outcome in outcomes[own] if outcome.failure), None)
            self.outcomes.append(failed or outcomes[own][0])
            if failed is None:
                members = [outcome.member for outcome in outcomes[own] if outcome.member]
                errors = np.concatenate([np.asarray(outcome.outputs) for outcome in outcomes[own]]) - self.truth
                added.append(Entry(candidate, members, errors, float(np.square(errors / self.unit).mean())))
        self.entries += added
        return added

    def _attempt(self, candidate: WindowedModel, number: int, partition: int) -> Outcome:
        context = self.context.child(1, number, partition)
        try:
            origins = self.training_origins(candidate.span, candidate.block, self.blocks[partition])
            member = train_stepper(self.training, candidate, origins, context)
            outputs = self.forecasts(member, self.tests[partition], self.steps)
            if not np.isfinite(outputs).all():
                raise ValueError("it gave NaN or infinity")
        except Exception as error:
            return Outcome(failure=f"{candidate.name}: {type(error).__name__}: {error}")
        return Outcome(member, outputs)

    def forecasts(self, member: Model, origins: np.ndarray, steps: int) -> np.ndarray:
        timeline, state = self.training.timeline, member.state or {}
        future = timeline.future(origins, steps, self.training.layout.known)
        return trajectories(state, timeline.past(origins, state["span"]), future)

    def weights(self, without: int | None = None) -> np.ndarray:
        """Convex weights of the entries, optionally with no regard to one partition."""
        rows = np.flatnonzero(self.partition != without) if len(self.tests) > 1 else np.arange(len(self.origins))
        residuals = np.stack([as_rows(entry.errors[rows] / self.unit) for entry in self.entries], axis=1)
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
        return errors


def too_short(training: TrainingSeries, span: int, steps: int) -> ValueError:
    """A partition at the end leaves three quarters of the origins, less a gap of the span and the steps."""
    needed = span + steps + (span + steps + FEWEST_WINDOWS + 1) * PARTITIONS // (PARTITIONS - 1)
    return ValueError(
        f"The series is too short for windows of {span} values and {steps} steps: its longest stretch without NaN "
        f"has {training.timeline.ahead.max()} values, and at least {needed} are needed. Give a longer series, or a "
        "smaller dim, delay or horizon."
    )
