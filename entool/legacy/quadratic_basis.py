"""The mean of models that see the inputs and all their products."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model
from entool.core.registry import KINDS, Fitted, NoState
from entool.ensembles.combination import combined
from entool.ensembles.member_fits import fit_members, report_failures
from entool.legacy.population import error_on, job_maker, population_kind, population_params

__all__: list[str] = []  # its constructor is in entool.matlab


def quadratic_basis(models: Any, scale: bool = True, mean_weight: float = 1.0) -> Model:
    return Model("quadratic_basis", population_params(models, scale, mean_weight))


def fit(params: Fields, data: Data, context: Context) -> Fitted[NoState]:
    make, everything = job_maker(params, data), np.ones(len(data), dtype=bool)
    jobs = [make(model, context.child(at), everything, quadratic=True) for at, model in enumerate(params["models"])]
    outcomes = fit_members(data, jobs, "quadratic basis")
    info = {
        "dropped": report_failures(outcomes),
        "errors": np.array([error_on(data, outcome.outputs) for outcome in outcomes if outcome.member]),
    }
    return Fitted({}, info, core=combined([outcome.member for outcome in outcomes if outcome.member]))


KINDS["quadratic_basis"] = population_kind(quadratic_basis, fit)
