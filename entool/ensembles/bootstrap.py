"""Bootstrap samples that honour groups, order, gap and classes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model
from entool.core.registry import takes_weights
from entool.ensembles.combination import untrained_models
from entool.ensembles.member_fits import MemberFit
from entool.ensembles.partitioning import in_order
from entool.numerics.splits import clear_of
from entool.runtime.checks import check_count, check_flag, memory_refusal

MOST_MEMBERS = 100_000


def resampling_params(models: Any, size: int, ordered: bool, gap: int) -> dict[str, Any]:
    """The checked params that the resampling kinds share."""
    return {
        "model": untrained_models(models, "model"),
        "size": check_count("size", size, 1, MOST_MEMBERS),
        "ordered": check_flag("ordered", ordered),
        "gap": check_count("gap", gap, 0, 2**40),
    }


def resampling_refusal(params: Fields, data: Data) -> str | None:
    if params["gap"] and not in_order(params, data).ordered:
        return "gap leaves out the rows beside a block of test rows, so it needs ordered=True."
    n_bytes = params["size"] * len(data) * (20 + 8 * data.n_outputs)
    return memory_refusal(n_bytes, f"{params['size']:,} members on {len(data):,} rows", "Use a smaller size.")


def in_turn(models: Sequence[Model], size: int) -> list[Model]:
    return [models[at % len(models)] for at in range(size)]


def bootstrap_jobs(models: Sequence[Model], data: Data, context: Context) -> list[MemberFit]:
    """One sample for each model, whose test rows are those out of the bag. Counts reach a member as weights."""
    units = data.units
    strata = _strata(data, units)
    jobs = []
    for at, model in enumerate(models):
        rng = context.child(at, 0).rng
        drawn = np.concatenate([rng.choice(stratum, len(stratum)) for stratum in strata])
        counts = np.bincount(drawn, minlength=len(drawn))[units]
        test = counts == 0
        training = clear_of(test, data.rows, data.gap)
        if not training.any():  # the gap swallowed the sample, so nothing can be tested
            training, test = ~test, np.zeros_like(test)
        weights = (counts * data.weights)[training] if takes_weights(model) else None
        rows = np.flatnonzero(training), np.flatnonzero(test)
        jobs.append(MemberFit(model, context.child(at, 1), *rows, weights, optional=at > 0))
    return jobs


def _strata(data: Data, units: np.ndarray) -> list[np.ndarray]:
    """The units of each stratum. Drawn together, a row out of the bag would leave its own class the rarer."""
    n_units = units.max() + 1
    if data.strata is None or data.ordered:
        return [np.arange(n_units)]
    contents = np.zeros((n_units, data.strata.max() + 1), dtype=np.int32)
    np.add.at(contents, (units, data.strata), 1)
    main = contents.argmax(axis=1)
    main[np.bincount(main)[main] == 1] = -1  # a unit alone in its stratum would never be out of the bag
    return [np.flatnonzero(main == label) for label in np.unique(main)]
