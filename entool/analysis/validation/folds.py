"""Retraining a model on each of several partitions, for the validation functions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.doubts import drift
from entool.core.evaluation import evaluate_model
from entool.core.fitting import fit_model
from entool.core.judged import Judged, order_of
from entool.core.model import Decision, Model, untrained
from entool.core.registry import refusal, tables_refusal
from entool.core.summary import name_of
from entool.ensembles.member_fits import MemberFit
from entool.ensembles.partitioning import check_partitions, in_order, make_splits, partition_refusal
from entool.runtime import pool
from entool.runtime.checks import check_count, check_flag, check_memory
from entool.runtime.cluster import cluster_map
from entool.runtime.warnings import warn

USUAL_PARTITIONS = 5


@dataclass(frozen=True)
class ValidationScheme:
    """What to retrain, on which data, and how those are cut."""

    models: tuple[Model, ...]
    data: Data
    partitions: Any
    repeats: int


def checked_scheme(
    models: Sequence[Model], data: Data, partitions: Any, repeats: int, ordered: bool, gap: int
) -> ValidationScheme:
    """A model's own `ordered` and `gap` bind these partitions too."""
    inner_ordered, inner_gap = order_of(*models)
    params = {
        "partitions": check_partitions(partitions),
        "ordered": check_flag("ordered", ordered) or inner_ordered,
        "gap": max(check_count("gap", gap, 0, 2**40), inner_gap),
    }
    data = in_order(params, data)
    repeats = check_count("repeats", repeats, 1, 1000)
    too_large = tables_refusal("Validation", 2 + 3 * repeats * len(models), data)
    if len(data) < 2:
        raise ValueError("Validation needs at least 2 rows, one to train on and one to test. Add rows.")
    for reason in (partition_refusal(params, data), too_large, *(refusal(model, data) for model in models)):
        if reason:
            raise ValueError(reason)
    partitions = USUAL_PARTITIONS if partitions is None else params["partitions"]
    count = repeats * (partitions if isinstance(partitions, int) else USUAL_PARTITIONS)
    check_memory(8 * count * len(data), f"{count:,} partitions", "Use fewer partitions or repeats.")
    return ValidationScheme(tuple(untrained(model) for model in models), data, partitions, repeats)


def held_out_by(scheme: ValidationScheme, context: Context, label: str | None) -> list[Judged]:
    """For each model, its outputs on the test rows. All get the same partitions and seeds."""
    data = scheme.data
    splits = make_splits(scheme.partitions, scheme.repeats, data, context.child(0))
    jobs = [
        MemberFit(model, context.child(1, at), *split) for model in scheme.models for at, split in enumerate(splits)
    ]
    outputs = cluster_map(_test_outputs, data, jobs, label)
    rows = np.concatenate([test for _, test in splits])
    # A row's weight is shared among its tests, so that it counts as much as any other.
    about_rows = data.y[rows], data.weights[rows] / np.bincount(rows)[rows], data.units[rows]
    fits = np.repeat(np.arange(len(splits)), [len(test) for _, test in splits])
    overlap = len(np.unique(rows)) / float(np.mean([len(training) for training, _ in splits]))
    return [
        Judged(rows, data.rows[rows], data.n_given, np.concatenate(outputs[of_model]), *about_rows, fits, overlap)
        for of_model in pool.chunks(len(jobs), len(splits))
    ]


def decision_for(model: Model, data: Data) -> Decision | None:
    """A trained model's threshold, if these data have its classes."""
    alike = model.classes is not None and np.array_equal(model.classes, np.asarray(data.schema.classes))
    return model.core.decision if alike else None


def warn_of_drift(scheme: ValidationScheme, judged: Judged) -> None:
    data = scheme.data
    if not data.ordered and (
        doubt := drift(data.task, judged, data.X[:, : data.schema.n_kept_columns], np.arange(len(data)))
    ):
        warn(doubt)


def _test_outputs(data: Data, job: MemberFit) -> np.ndarray:
    """A fit that fails is an error here: leaving its rows out would flatter the model."""
    training = data.take(job.training)
    outputs = evaluate_model(fit_model(job.model, training, job.context), data.X[job.test])
    if outputs.shape[1] != data.n_outputs:
        raise ValueError(f"{name_of(job.model)} gave {outputs.shape[1]} outputs instead of {data.n_outputs}.")
    if not np.isfinite(outputs).all():
        row = data.rows[job.test[np.argwhere(~np.isfinite(outputs))[0, 0]]]
        raise ValueError(f"{name_of(job.model)} has no finite output for row {row}. Check that row for outliers.")
    return outputs
