"""From the test outputs to the ensemble's weights and temperature, and to outputs that this choice does not flatter."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from entool.ensembles.crosstraining.out_of_fold import OutOfFold
from entool.runtime.deadlines import checkpoint


@dataclass(frozen=True)
class Mixture:
    weights: np.ndarray  # (partitions, models)
    temperature: float | None  # for a task that is calibrated


Rule = Callable[[OutOfFold], np.ndarray]


def fit_mixture(out_of_fold: OutOfFold, rule: Rule) -> Mixture:
    weights, data = rule(out_of_fold), out_of_fold.data
    if not data.task.calibrated:
        return Mixture(weights, None)
    rows, outputs = out_of_fold.pooled
    return Mixture(weights, data.task.fit_temperature(outputs, weights.sum(axis=0), data.y[rows], data.weights[rows]))


def held_out_outputs(out_of_fold: OutOfFold, rule: Rule, ignored: np.ndarray) -> np.ndarray:
    """Each partition's test outputs, mixed and calibrated with weights and a temperature found without those rows.

    `ignored` rows get outputs, but judge nothing. Rows that no test set covers get NaN.
    """
    data = out_of_fold.data
    total, count = np.zeros((len(data), data.n_outputs)), np.zeros((len(data), 1))
    for at in np.flatnonzero(out_of_fold.tested).tolist():
        checkpoint()
        test = out_of_fold.tests[at]
        others = out_of_fold.without(np.concatenate([test, ignored]))
        if not others.tested.any():  # a single partition has only itself to go by
            others = out_of_fold
        mixture = fit_mixture(others, rule)
        outputs = out_of_fold.outputs[at][:, others.stand_ins(at)]
        if mixture.temperature is not None:
            outputs = data.task.tempered(outputs, mixture.temperature)
        total[test] += np.einsum("iko,k->io", outputs, mixture.weights.sum(axis=0))
        count[test] += 1
    return total / np.where(count > 0, count, np.nan)
