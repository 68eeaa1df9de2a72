"""From the test outputs to the ensemble's weights and temperatures."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from entool.ensembles.crosstraining.out_of_fold import OutOfFold
from entool.ensembles.crosstraining.selection import member_weights


@dataclass(frozen=True)
class Mixture:
    weights: np.ndarray  # (partitions, models)
    temperatures: np.ndarray | None = None  # each model's, for a task that is calibrated
    shared_temperature: float | None = None  # a factor of all of those


@dataclass(frozen=True)
class Selection:
    select: str
    weighting: str
    seed: int
    ignored: np.ndarray  # rows that get outputs, but judge nothing

    def weights(self, judged: OutOfFold) -> np.ndarray:
        return self._weights(judged.tempered(self._own_temperatures(judged)))

    def mixture(self, judged: OutOfFold) -> Mixture:
        own, data = self._own_temperatures(judged), judged.data
        judged = judged.tempered(own)
        weights = self._weights(judged)
        if not data.task.calibrated:
            return Mixture(weights)
        rows, outputs = judged.pooled
        shared = data.task.fit_temperature(outputs, weights.sum(axis=0), data.y[rows], data.weights[rows])
        return Mixture(weights, shared * (np.ones(weights.shape[1]) if own is None else own), shared)

    def _weights(self, judged: OutOfFold) -> np.ndarray:
        return member_weights(judged, self.select, self.weighting, self.seed)

    def _own_temperatures(self, judged: OutOfFold) -> np.ndarray | None:
        """A model that is only too sure, or too timid, should not lose weight for it."""
        data = judged.data
        if self.select != "greedy" or not data.task.calibrated:
            return None
        rows, outputs = judged.pooled
        return data.task.own_temperatures(outputs, data.y[rows], data.weights[rows])
