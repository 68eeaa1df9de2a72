"""The mean of the better members among those that do well enough on a few random columns."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.evaluation import evaluate_model
from entool.core.model import Fields, Model
from entool.core.registry import KINDS, Fitted, NoState
from entool.ensembles.combination import combined
from entool.ensembles.crosstraining.classic import without_worst
from entool.ensembles.member_fits import MemberFit, Outcome, fit_members, report_failures
from entool.legacy import population as population
from entool.legacy.dead_zone import relative_error
from entool.legacy.framed import unframed
from entool.legacy.scale_factors import descaled
from entool.runtime.checks import check_count, check_number
from entool.runtime.deadlines import seconds_left
from entool.runtime.warnings import warn

__all__: list[str] = []  # its constructor is in entool.matlab

DRAWS_PER_MEMBER, LEAST_DRAWS = 10, 100


def screened_subspaces(
    models: Any,
    size: int = 32,
    accept: float | None = None,
    remove_worst: float = 0.5,
    scale: bool = False,
    mean_weight: float = 1.0,
) -> Model:
    """Draw until `size` members have an error R below `accept`, then drop the worst share of them."""
    params = {
        **population.population_params(models, scale, mean_weight),
        "size": check_count("size", size, 1, 10_000),
        "accept": None if accept is None else check_number("accept", accept, 0),
        "remove_worst": population.check_share_removed(remove_worst),
    }
    return Model("screened_subspaces", params)


def _error(member: Model, data: Data) -> float:
    """Unweighted R, of held-out outputs where the member has them."""
    held_out = unframed(member).record.held_out
    if held_out is not None and np.isfinite(held_out).all():
        outputs = descaled(held_out, member.params["output_factors"])
    else:
        outputs = evaluate_model(member, data.X)
    return relative_error(data.y, outputs, data.eps, np.ones(len(data)))


def fit(params: Fields, data: Data, context: Context) -> Fitted[NoState]:
    make, everything = population.job_maker(params, data), np.ones(len(data), dtype=bool)
    size, accept = params["size"], math.inf if params["accept"] is None else params["accept"]

    def draw(number: int) -> MemberFit:
        model = params["models"][context.rng.integers(len(params["models"]))]
        columns = population.draw_columns(data.X.shape[1], context.rng)
        return replace(make(model, context.child(number), everything, columns=columns), test=np.arange(0))

    best: list[tuple[float, Model]] = []
    failed: list[Outcome] = []
    draws = accepted = 0
    while accepted < size and draws < max(DRAWS_PER_MEMBER * size, LEAST_DRAWS):
        outcomes = fit_members(data, [draw(draws + at) for at in range(size - accepted)], "subspaces")
        draws += len(outcomes)
        failed += [outcome for outcome in outcomes if outcome.failure]
        best += [(_error(outcome.member, data), outcome.member) for outcome in outcomes if outcome.member]
        best = sorted(best, key=lambda pair: pair[0])[:size]
        accepted = sum(error < accept for error, _ in best)
        if not best or seconds_left() < 0:
            break
    dropped = report_failures(failed + [Outcome(member) for _, member in best])
    if accepted < len(best):
        warn(
            f"Only {accepted} of {draws} random subspaces had a relative error below {accept:g}, so the best of the "
            "others fill the ensemble. A few inputs say little about y: raise the threshold, or use all inputs."
        )
    errors = np.array([error for error, _ in best])
    kept = without_worst(errors, params["remove_worst"])
    info = {"errors": errors[kept], "draws": draws, "dropped": dropped}
    return Fitted({}, info, core=combined([best[at][1] for at in kept]))


KINDS["screened_subspaces"] = population.population_kind(screened_subspaces, fit)
