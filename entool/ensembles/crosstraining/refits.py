"""A member sees only part of the rows. The models that were kept also train on all of them, which no row can test."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import numpy as np

from entool.ensembles.crosstraining.out_of_fold import OutOfFold
from entool.ensembles.crosstraining.population_fits import PopulationFits

# Of a model's weight. Its other members still average out seeds and settings, and score the training rows in
# `importance`. The error was flat from 0.5 to 0.75 on the data that docs/method.md names.
REFIT_SHARE = 0.6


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


def with_refits(candidates: Candidates, fits: PopulationFits, model_errors: np.ndarray) -> Candidates:
    """Adds a partition of all rows that any other trains on. Its members are given their models' test errors."""
    last, earned = len(fits.splits), candidates.weights.sum(axis=0)
    winners = np.flatnonzero(earned).tolist()
    fits.splits.append((np.unique(np.concatenate([rows for rows, _ in fits.splits])), np.empty(0, dtype=np.intp)))
    fits.train(product([last], winners))
    present = np.isin(np.arange(len(earned)), [model for model in winners if fits.outcomes[last, model].member])
    shares = np.where(present, REFIT_SHARE, 0.0)
    return Candidates(
        np.vstack([candidates.present, present]),
        np.vstack([candidates.errors, model_errors]),
        np.vstack([candidates.weights * (1 - shares), earned * shares]),
        np.append(candidates.tested, 0.0),
    )
