"""What the MATLAB toolbox's ensembles share: one scaling for all members, rotating test sets, and the error R."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model
from entool.core.registry import Fitted, Kind, NoState
from entool.core.summary import member_table
from entool.ensembles.combination import ensemble_kind, untrained_models
from entool.ensembles.member_fits import MemberFit
from entool.legacy.dead_zone import relative_error
from entool.legacy.framed import framed, unframed
from entool.legacy.scale_factors import range_factors
from entool.numerics.splits import clear_of, rotating_tests
from entool.runtime.checks import check_count, check_flag, check_number
from entool.runtime.report import Report


def population_params(models: Any, scale: bool, mean_weight: float) -> dict[str, Any]:
    """`scale` takes X and y to [-1, 1] by the range of all rows. `mean_weight` is handed on to `grid_ridge`."""
    return {
        "models": untrained_models(models),
        "scale": check_flag("scale", scale),
        "mean_weight": check_number("mean_weight", mean_weight, 0, strict=True),
    }


def partition_params(partitions: int, test_share: float, blocks: bool) -> dict[str, Any]:
    return {
        "partitions": check_count("partitions", partitions, 1, 10_000),
        "test_share": check_number("test_share", test_share, 0, 1, strict=True),
        "blocks": check_flag("blocks", blocks),
    }


def check_share_removed(remove_worst: float) -> float:
    if check_number("remove_worst", remove_worst, 0, 1) == 1:
        raise ValueError("remove_worst must be below 1, or no member would be left.")
    return float(remove_worst)


def with_mean_weight(model: Model, mean_weight: float) -> Model:
    if "mean_weight" not in model.params:
        return model
    return replace(model, params={**model.params, "mean_weight": mean_weight})


def job_maker(params: Fields, data: Data) -> Callable[..., MemberFit]:
    """`make(model, context, training, **frame)` gives a job that trains on a mask and is evaluated on all rows."""
    factors: dict[str, Any] = {}
    if params["scale"]:
        factors["input_factors"] = range_factors(data.X)
        if data.regress:
            factors["output_factors"] = range_factors(data.y)
            if data.eps > 0:  # one eps serves all outputs, so they share a width
                factors["output_factors"][1] = factors["output_factors"][1].min()

    def make(model: Model, context: Context, training: np.ndarray, **frame: Any) -> MemberFit:
        weighted = with_mean_weight(model, params["mean_weight"] * data.weights[training].mean())
        return MemberFit(framed(weighted, **factors, **frame), context, np.flatnonzero(training), np.arange(len(data)))

    return make


def draw_partitions(params: Fields, data: Data, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """(rows, count) masks of the training and the test sets. A group is drawn as a whole, and one always trains."""
    unit = np.unique(data.groups if data.groups is not None and data.grouped else data.rows, return_inverse=True)[1]
    n_units = int(unit.max()) + 1
    size = min(math.ceil(params["test_share"] * n_units), n_units - 1)
    test = rotating_tests(n_units, count, size, None if params["blocks"] or data.ordered else rng)[unit]
    training = np.column_stack([clear_of(column, data.rows, data.gap) for column in test.T])
    if not training.any(axis=0).all():
        raise ValueError(f"A gap of {data.gap} leaves a partition no row to train on. Use a smaller gap, or more rows.")
    return training, test


def draw_columns(n_columns: int, rng: np.random.Generator) -> np.ndarray:
    return np.sort(rng.choice(n_columns, math.ceil(math.sqrt(n_columns)), replace=False))


def error_on(data: Data, outputs: Any, rows: Any = slice(None)) -> float:
    """R of (rows, outputs), on some of the rows."""
    return relative_error(data.y[rows], outputs[rows], data.eps, data.weights[rows])


def mean_where(outputs: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Of (rows, members, outputs), for each row the mean of the members that count. NaN where none does."""
    totals, counts = np.einsum("rmo,rm->ro", outputs, counted.astype(float)), counted.sum(axis=1, keepdims=True)
    return totals / np.where(counts > 0, counts, np.nan)


def _report(model: Model) -> Report:
    return member_table([unframed(member).kind for member in model.members], model.weights)


def _tables(params: Fields, data: Data) -> float:
    """Every member is evaluated on all rows."""
    return 10 + 3 * len(params["models"]) * params.get("partitions", 1)


def population_kind(
    constructor: Callable[..., Model], fit: Callable[[Fields, Data, Context], Fitted[NoState]]
) -> Kind[NoState]:
    return ensemble_kind(
        constructor,
        fit,
        reads_what_it_passes=True,
        tasks=("regression", "classification"),
        reduces=False,
        tables=_tables,
        report=_report,
    )
