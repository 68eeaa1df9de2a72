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
    added, earned = len(fits.splits) + np.arange(repeats), candidates.weights.sum(axis=0)
    all_rows = np.unique(np.concatenate([training for training, _ in fits.splits]))
    fits.splits += [(all_rows, np.empty(0, dtype=np.intp))] * repeats
    steady = [at for at in np.flatnonzero(earned).tolist() if not kind_of(fits.models[at]).erratic]
    fits.train(product(added.tolist(), steady))
    present = fits.present()
    shares = np.where(present[added], REFIT_SHARE / repeats, 0.0)
    return Candidates(
        present,
        np.vstack([candidates.errors, np.tile(model_errors, (repeats, 1))]),
        np.vstack([candidates.weights * (1 - shares.sum(axis=0)), earned * shares]),
        np.append(candidates.tested, np.zeros(repeats)),
    )
