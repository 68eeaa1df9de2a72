"""Held-out outputs that the choice of models, weights and temperatures does not flatter."""

from __future__ import annotations

import numpy as np

from entool.ensembles.crosstraining.mixture import Selection
from entool.ensembles.crosstraining.out_of_fold import OutOfFold
from entool.ensembles.crosstraining.trials import Finalists
from entool.runtime.deadlines import checkpoint


def held_out_outputs(out_of_fold: OutOfFold, finalists: Finalists, selection: Selection) -> np.ndarray:
    """Each row's test outputs, in a mixture that was found without the first test set that holds the row.

    Rows that no test set covers get NaN.
    """
    data = out_of_fold.data
    total, count = np.zeros((len(data), data.n_outputs)), np.zeros((len(data), 1))
    waiting = np.ones(len(data), dtype=bool)
    for first, test in enumerate(out_of_fold.tests):
        checkpoint()
        if not waiting[test].any():
            continue
        eligible = out_of_fold.of_models(finalists.chosen_without(first))
        own = eligible.without(np.setdiff1d(np.arange(len(data)), test[waiting[test]]))
        waiting[test] = False
        if not own.tested.any():
            continue
        others = eligible.without(np.concatenate([test, selection.ignored]))
        if not others.tested.any():  # a single partition has only itself to go by
            others = eligible
        mixture = selection.mixture(others)
        own = own.tempered(mixture.temperatures)
        for at in np.flatnonzero(own.tested).tolist():
            outputs = own.outputs[at][:, others.stand_ins(at)]
            total[own.tests[at]] += np.einsum("iko,k->io", outputs, mixture.weights.sum(axis=0))
            count[own.tests[at]] += 1
    return total / np.where(count > 0, count, np.nan)
