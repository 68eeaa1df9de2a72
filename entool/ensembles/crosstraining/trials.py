"""Spending the time on the leaders: the first two partitions are trials, and only models that pass one go on.

Each trial is judged alone. So for the rows of one, the other names models that were chosen without those rows, and the
estimate of the error is not flattered.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from entool.core.model import Model
from entool.core.registry import kind_of
from entool.core.summary import name_of
from entool.ensembles.crosstraining.mixture import Selection
from entool.ensembles.crosstraining.population_fits import PopulationFits
from entool.numerics.splits import Split

TRIALS = (0, 1)
FEWEST_TEST_ROWS = 30  # with fewer, chance stops good models

Variants = Callable[[int, float], list[Model]]  # of the model with this number, which has earned this weight


@dataclass(frozen=True)
class Finalists:
    """The numbers of the models that train on every partition."""

    models: np.ndarray
    passed: Sequence[np.ndarray] = ()  # each trial

    def chosen_without(self, partition: int) -> np.ndarray:
        """Those that owe their place to no test row of this partition, if no earlier one tests it too."""
        return self.passed[1 - partition] if partition < len(self.passed) else self.models


def allow_trials(splits: Sequence[Split]) -> bool:
    if len(splits) <= len(TRIALS):
        return False
    first, second = (splits[at][1] for at in TRIALS)
    return min(len(first), len(second)) >= FEWEST_TEST_ROWS and not np.intersect1d(first, second).size


def hold_trials(fits: PopulationFits, selection: Selection, variants: Variants) -> Finalists:
    """A model passes a trial if it earns any weight there. Variants of a trial's leaders then enter that trial too."""
    starters = np.arange(len(fits.models))
    constants = np.flatnonzero([kind_of(model).constant for model in fits.models])

    def weights_in(trial: int, models: np.ndarray) -> np.ndarray:
        judged = fits.out_of_fold().of_partition(trial).of_models(models).without(selection.ignored)
        return selection.weights(judged)[0] if judged.tested.any() else np.full(len(models), 1 / len(models))

    def with_variants(weights: np.ndarray) -> np.ndarray:
        drawn = [variant for at, weight in enumerate(weights.tolist()) for variant in variants(at, weight)]
        return np.array([_number_of(variant, fits.models) for variant in drawn], dtype=np.intp)

    fits.train(product(TRIALS, starters.tolist()))
    passed = []
    for trial in TRIALS:
        entrants, weights = starters, weights_in(trial, starters)
        if len(added := with_variants(weights)):
            fits.train(product([trial], added.tolist()))
            entrants = np.union1d(starters, added)
            weights = weights_in(trial, entrants)
        passed.append(np.union1d(constants, entrants[weights > 0]))
    return Finalists(np.union1d(*passed), passed)


def _number_of(model: Model, models: list[Model]) -> int:
    """Its place in the list, to which it is added if it is new."""
    names = list(map(name_of, models))
    if name_of(model) in names:
        return names.index(name_of(model))
    models.append(model)
    return len(names)
