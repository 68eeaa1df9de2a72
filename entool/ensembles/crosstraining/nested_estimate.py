"""From the test outputs to the ensemble's weights and temperature, and to outputs that this choice does not flatter."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from entool.ensembles.crosstraining.out_of_fold import Evidence
from entool.numerics.calibration import fit_temperature, tempered
from entool.runtime.deadlines import checkpoint


@dataclass(frozen=True)
class Verdict:
    weights: np.ndarray  # (partitions, models)
    temperature: float | None  # for classes


Rule = Callable[[Evidence], np.ndarray]


def judge(evidence: Evidence, rule: Rule) -> Verdict:
    weights, data = rule(evidence), evidence.data
    if not data.classify:
        return Verdict(weights, None)
    rows, outputs = evidence.pooled
    return Verdict(weights, fit_temperature(outputs, weights.sum(axis=0), data.y[rows], data.weights[rows]))


def held_out_outputs(evidence: Evidence, rule: Rule, ignored: np.ndarray) -> np.ndarray:
    """Each partition's test outputs, mixed and calibrated by a verdict that was reached without those rows.

    `ignored` rows get outputs, but judge nothing. Rows that no test set covers get NaN.
    """
    data = evidence.data
    total, count = np.zeros(data.y.shape), np.zeros((len(data), 1))
    for at in np.flatnonzero(evidence.tested).tolist():
        checkpoint()
        test = evidence.tests[at]
        others = evidence.without(np.concatenate([test, ignored]))
        if not others.tested.any():  # a single partition has only itself to go by
            others = evidence
        verdict = judge(others, rule)
        outputs = evidence.outputs[at][:, others.stand_ins(at)]
        if verdict.temperature is not None:
            outputs = tempered(outputs, verdict.temperature)
        total[test] += np.einsum("iko,k->io", outputs, verdict.weights.sum(axis=0))
        count[test] += 1
    return total / np.where(count > 0, count, np.nan)
