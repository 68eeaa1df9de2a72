"""A member sees only part of the rows. The models that were kept also train on all of them, which no row can test."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import numpy as np

from entool.core.registry import kind_of
from entool.ensembles.crosstraining.out_of_fold import OutOfFold
from entool.ensembles.crosstraining.population_fits import PopulationFits

# Of a model's weight. Its other members still average out seeds and settings, and score the training rows in
# `importance`. The error was flat from 0.5 to 0.75 on the data that docs/method.md names.
REFIT_SHARE = 2 / 3


@dataclass(frozen=True)
class Candidates:
    """All members that were trained, as (partitions, models) matrices."""

    present: np.ndarray
    errors: np.ndarray
    weights: np.ndarray
    tested: np.ndarray  # for each partition, the weight of its test rows

    @staticmethod
    def of(judged: OutOfFold, models: np.ndarray, their_weights: np.ndarray) -> Candidates:
        weights = np.zeros(judged.present.shape)
        weights[:, models] = their_weights
        return Candidates(judged.present, judged.member_errors, weights, judged.tested)


def with_refits(candidates: Candidates, fits: PopulationFits, repeats: int, model_errors: np.ndarray) -> Candidates:
    """Adds, for each repeat, a partition of all rows that any other trains on. Its members get their models' errors."""
    earned = candidates.weights.sum(axis=0)
    steady = [at for at in np.flatnonzero(earned).tolist() if not kind_of(fits.models[at]).erratic]
    shares = _refitted(fits, steady, repeats) * REFIT_SHARE / repeats
    weights = np.vstack([candidates.weights * (1 - shares.sum(axis=0)), earned * shares])
    return _extended(candidates, fits, weights, model_errors)


def only_refits(candidates: Candidates, fits: PopulationFits, repeats: int, model_errors: np.ndarray) -> Candidates:
    """The same, but all members that are kept have trained on the same rows, so no two differ by a patient."""
    earned = candidates.weights.sum(axis=0)
    present = _refitted(fits, np.flatnonzero(earned).tolist(), repeats)
    weights = np.vstack([np.zeros_like(candidates.weights), earned * present / np.maximum(present.sum(axis=0), 1)])
    if not present.any():  # the time ran out, and the members of one partition have to do
        heaviest = candidates.weights.sum(axis=1).argmax()
        weights[heaviest] = candidates.weights[heaviest]
    return _extended(candidates, fits, weights / weights.sum(), model_errors)


def _refitted(fits: PopulationFits, models: list[int], repeats: int) -> np.ndarray:
    """(repeats, all models): where that gave a member."""
    added = len(fits.splits) + np.arange(repeats)
    all_rows = np.unique(np.concatenate([training for training, _ in fits.splits]))
    fits.splits += [(all_rows, np.empty(0, dtype=np.intp))] * repeats
    fits.train(product(added.tolist(), models))
    return fits.present()[added]


def _extended(
    candidates: Candidates, fits: PopulationFits, weights: np.ndarray, model_errors: np.ndarray
) -> Candidates:
    repeats = len(weights) - len(candidates.weights)
    errors = np.vstack([candidates.errors, np.tile(model_errors, (repeats, 1))])
    return Candidates(fits.present(), errors, weights, np.append(candidates.tested, np.zeros(repeats)))
