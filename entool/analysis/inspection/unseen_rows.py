"""For each row that a user gives, the models that did not train on it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from entool.analysis.seen_rows import find_rows
from entool.analysis.validation.folds import USUAL_PARTITIONS
from entool.core.data import Context, Data
from entool.core.fitting import fit_model
from entool.core.judged import training_units
from entool.core.model import Model, untrained
from entool.core.registry import takes_weights
from entool.numerics.splits import Split, as_columns
from entool.runtime.cluster import cluster_map
from entool.runtime.warnings import warn


@dataclass(frozen=True)
class Scorers:
    models: tuple[Model, ...]
    shares: np.ndarray  # (rows, models): each row's weights for the models. All 0 if there is none that may score it
    note: str = ""


def training_numbers(model: Model, data: Data) -> tuple[np.ndarray, bool]:
    """Each row's number among the model's training rows or -1, and whether all of those are here."""
    return (np.full(len(data), -1), False) if model.record.rows is None else find_rows(model.record.rows, data)[:2]


def with_training_groups(model: Model, data: Data, numbers: np.ndarray) -> Data:
    """Unless the user gave groups, training rows keep theirs, and each other row stands alone."""
    record = model.record.rows
    if data.groups is not None or record is None or record.groups is None or (numbers < 0).all():
        return data
    units = training_units(model, record)
    return replace(data, groups=np.where(numbers >= 0, units[numbers], len(units) + np.arange(len(data))))


def scorers_for(model: Model, data: Data, numbers: np.ndarray, complete: bool, context: Context) -> Scorers:
    whole = Scorers((model,), np.ones((len(data), 1)))
    seen = numbers >= 0
    record, partitions, combination = model.record.rows, model.record.partitions, model.core.combination
    if record is None:
        if model.info.get("rows") in (len(data), data.n_given):
            warn(
                f"These {len(data):,} rows may be the training rows, of which this model has no record (strip, "
                "keep_rows=False). On those, even noise looks important. Give new rows, or train with keep_rows=True."
            )
        return replace(whole, note="The model has no record of its training rows, so all rows count as new.")
    if not seen.any():
        return whole
    if (
        partitions is not None
        and combination is not None
        and combination.rule == "mean"
        and "member_partition" in model.info
    ):
        unseen = partitions.test[record.positions[numbers]][:, model.info["member_partition"]] | ~seen[:, None]
        if unseen[seen].any():
            note = "Each training row is scored only by members that did not train on it."
            return Scorers(model.members, unseen * model.weights, note)
    if complete and (splits := data.splits(USUAL_PARTITIONS, context.child(0).rng)):
        training = data if takes_weights(model) else replace(data, weights=np.ones(len(data)))
        jobs = [(untrained(model), split, context.child(1, at)) for at, split in enumerate(splits)]
        refits = tuple(cluster_map(_refit, training, jobs))
        note = f"These are the training rows, so each is scored by one of {len(refits)} refits that left it out."
        return Scorers(refits, as_columns([test for _, test in splits], len(data)).astype(float), note)
    return replace(whole, note=f"{seen.sum():,} of these rows equal training rows, which may inflate an importance.")


def _refit(data: Data, job: tuple[Model, Split, Context]) -> Model:
    model, (training, _), context = job
    return fit_model(model, data.take(training), context)
