"""What the test sets say about the population: the only thing that selection may look at."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from entool.core.data import Data
from entool.ensembles.member_fits import selection_errors


@dataclass(frozen=True)
class OutOfFold:
    """The test outputs of each model of the population on each partition."""

    data: Data
    tests: list[np.ndarray]  # for each partition, the numbers of its test rows
    outputs: list[np.ndarray]  # for each partition, (test rows, models, outputs); NaN where there is no member
    present: np.ndarray  # (partitions, models): whether there is a member

    def without(self, rows: np.ndarray) -> OutOfFold:
        """As if these rows had never been tested. A partition may be left with none."""
        others = np.ones(len(self.data), dtype=bool)
        others[rows] = False
        kept = [others[test] for test in self.tests]
        return replace(
            self,
            tests=[test[keep] for test, keep in zip(self.tests, kept, strict=True)],
            outputs=[outputs[keep] for outputs, keep in zip(self.outputs, kept, strict=True)],
        )

    def of_models(self, models: np.ndarray) -> OutOfFold:
        return replace(self, outputs=[outputs[:, models] for outputs in self.outputs], present=self.present[:, models])

    def of_partition(self, at: int) -> OutOfFold:
        return OutOfFold(self.data, [self.tests[at]], [self.outputs[at]], self.present[[at]])

    def tempered(self, temperatures: np.ndarray | None) -> OutOfFold:
        """With one for each model."""
        if temperatures is None:
            return self
        return replace(self, outputs=[self.data.task.tempered(part, temperatures[:, None]) for part in self.outputs])

    @cached_property
    def tested(self) -> np.ndarray:
        """For each partition, the weight of its test rows; 0 if it has no members."""
        return np.array([self.data.weights[test].sum() for test in self.tests]) * self.present.any(axis=1)

    @cached_property
    def _tested_y(self) -> np.ndarray:
        return self.data.y[np.unique(np.concatenate(self.tests))]

    def error(self, outputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return selection_errors(self.data, outputs, rows, self._tested_y)

    @cached_property
    def member_errors(self) -> np.ndarray:
        """(partitions, models); infinite where there is no member or no test row."""
        errors = np.full(self.present.shape, np.inf)
        for at in np.flatnonzero(self.tested):
            errors[at] = np.where(self.present[at], self.error(self.outputs[at], self.tests[at]), np.inf)
        return errors

    @cached_property
    def model_errors(self) -> np.ndarray:
        """Each model's error over all of its test rows; infinite if it has none."""
        shares = self.tested[:, None] * self.present
        total = (shares * np.where(shares > 0, self.member_errors, 0.0)).sum(axis=0)
        return np.where(shares.any(axis=0), total / shares.sum(axis=0), np.inf)

    def stand_ins(self, partition: int) -> np.ndarray:
        """For each model, the one that answers for it on a partition: itself, or else the best that is there."""
        present = np.flatnonzero(self.present[partition])
        best = present[self.model_errors[present].argmin()]
        return np.where(self.present[partition], np.arange(self.present.shape[1]), best)

    @cached_property
    def pooled(self) -> tuple[np.ndarray, np.ndarray]:
        """The tested rows, and their (rows, models, outputs), averaged over the partitions that test a row."""
        total = np.zeros((len(self.data), *self.outputs[0].shape[1:]))
        count = np.zeros(len(self.data))
        for at in np.flatnonzero(self.tested).tolist():
            total[self.tests[at]] += self.outputs[at][:, self.stand_ins(at)]
            count[self.tests[at]] += 1
        rows = np.flatnonzero(count)
        return rows, total[rows] / count[rows, None, None]
