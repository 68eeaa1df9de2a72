"""The mean of models that see the inputs and all their products."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model
from entool.core.registry import KINDS
from entool.ensembles.combination import combined
from entool.ensembles.member_fits import report_failures, run_trials
from entool.legacy.population import error_on, population_kind, population_params, trial_maker

__all__: list[str] = []  # its constructor is in entool.matlab


def quadratic_basis(models: Any, scale: bool = True, mean_weight: float = 1.0) -> Model:
    return Model("quadratic_basis", population_params(models, scale, mean_weight))


def fit(params: Fields, data: Data, context: Context) -> tuple[Fields, Fields]:
    make, everything = trial_maker(params, data), np.ones(len(data), dtype=bool)
    trials = [make(model, context.child(at), everything, quadratic=True) for at, model in enumerate(params["models"])]
    outcomes = run_trials(data, trials, "quadratic basis")
    info = {
        "dropped": report_failures(outcomes),
        "errors": np.array([error_on(data, outcome.outputs) for outcome in outcomes if outcome.member]),
    }
    return combined([outcome.member for outcome in outcomes if outcome.member]), info


KINDS["quadratic_basis"] = population_kind(quadratic_basis, fit)
