"""The mean of members that each leave out a test set of their own. Nothing is selected."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model
from entool.core.prediction import member_outputs_of
from entool.core.record import Partitions
from entool.core.registry import KINDS, Fitted, NoState
from entool.ensembles.combination import combined
from entool.ensembles.member_fits import fit_members, report_failures
from entool.legacy import population as population
from entool.runtime.checks import check_flag

__all__: list[str] = []  # its constructor is in entool.matlab


def rotating_cv(
    models: Any,
    partitions: int = 10,
    test_share: float = 0.2,
    blocks: bool = False,
    subspaces: bool = False,
    scale: bool = False,
    mean_weight: float = 1.0,
) -> Model:
    """`partitions` members of each model. With `subspaces`, each sees ceil(sqrt(columns)) random columns."""
    params = population.population_params(models, scale, mean_weight)
    params |= population.partition_params(partitions, test_share, blocks)
    return Model("rotating_cv", {**params, "subspaces": check_flag("subspaces", subspaces)})


def fit(params: Fields, data: Data, context: Context) -> Fitted[NoState]:
    models, make = params["models"] * params["partitions"], population.job_maker(params, data)
    training, test = population.draw_partitions(params, data, len(models), context.rng)
    columns = [population.draw_columns(data.X.shape[1], context.rng) if params["subspaces"] else None for _ in models]
    jobs = [make(model, context.child(at), training[:, at], columns=columns[at]) for at, model in enumerate(models)]
    outcomes = fit_members(data, jobs, "cross-validation ensemble")
    dropped, kept = report_failures(outcomes), [outcome.member is not None for outcome in outcomes]
    outputs = [outcome.outputs for outcome in outcomes if outcome.outputs is not None]
    info = {
        "dropped": dropped,
        "errors": np.array([population.error_on(data, of_member) for of_member in outputs]),
        "sampleclasses": test[:, kept],  # without the rows that `train` held back. outoftraincalc needs it after strip
        "member_partition": np.arange(len(outputs)),
    }
    held_out = population.mean_where(np.stack(outputs, axis=1), test[:, kept])
    members = [outcome.member for outcome in outcomes if outcome.member]
    return Fitted({}, info, held_out, Partitions(training[:, kept], test[:, kept]), combined(members))


def out_of_train_outputs(model: Model, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For the training rows: the mean of the members that left a row out, or of all if none did; and each member's."""
    outputs, test = member_outputs_of(model, matrix), model.info["sampleclasses"]
    return population.mean_where(outputs, test | ~test.any(axis=1, keepdims=True))[:, 0], outputs[:, :, 0]


def permuted_outputs(
    model: Model, matrix: np.ndarray, y: np.ndarray, repeats: int, rng: np.random.Generator
) -> np.ndarray:
    """(rows, columns) out-of-train outputs with that column permuted.

    Averaging the outputs of several repeats would hide the error that permuting causes. So each output stands as far
    from y as the root mean square of its repeats' errors, on the side of their mean.
    """
    outputs, permuted = np.empty(matrix.shape), matrix.copy()
    errors = np.empty((repeats, len(matrix)))
    for column in range(matrix.shape[1]):
        for repeat in range(repeats):
            permuted[:, column] = rng.permutation(matrix[:, column])
            errors[repeat] = out_of_train_outputs(model, permuted)[0] - y
        permuted[:, column] = matrix[:, column]
        outputs[:, column] = y + np.copysign(np.sqrt(np.mean(errors**2, axis=0)), errors.mean(axis=0))
    return outputs


KINDS["rotating_cv"] = population.population_kind(rotating_cv, fit)
