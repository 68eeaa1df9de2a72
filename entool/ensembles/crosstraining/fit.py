"""Crosstraining: train a mixed population on each of several partitions, keep what tests best, and average."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model, check_models, untrained, with_core
from entool.core.record import Partitions
from entool.core.registry import KINDS, Fitted, NoState, kind_of, refusal
from entool.core.stripping import needs_rows
from entool.core.summary import name_of
from entool.ensembles.combination import combined, ensemble_kind, with_temperature
from entool.ensembles.crosstraining.default_population import FEWEST_ROWS, Population, default_population
from entool.ensembles.crosstraining.mixture import Selection
from entool.ensembles.crosstraining.nested_estimate import held_out_outputs
from entool.ensembles.crosstraining.population_fits import PopulationFits
from entool.ensembles.crosstraining.recording_population import default_views
from entool.ensembles.crosstraining.refits import Candidates, only_refits, with_refits
from entool.ensembles.crosstraining.selection import RULES
from entool.ensembles.crosstraining.trials import Finalists, allow_trials, hold_trials
from entool.ensembles.crosstraining.variants import variant_of
from entool.ensembles.leaderboard import leaderboard, report
from entool.ensembles.partitioning import check_partitions, in_order, make_splits, partition_refusal
from entool.numerics.splits import Split, as_columns
from entool.numerics.statistics import moments
from entool.runtime import deadlines
from entool.runtime.checks import check_choice, check_count, check_flag, check_number, memory_refusal
from entool.runtime.deadlines import seconds_left
from entool.runtime.messages import Refusal
from entool.runtime.warnings import warn

__all__ = ["crosstraining"]

USUAL_PARTITIONS = 5
TRAINING_SHARE = 0.85  # of a time limit; the last fits still have to wind up and be tested


def crosstraining(
    models: Model | Sequence[Model] | None = None,
    *,
    partitions: Any = None,
    repeats: int | None = None,
    select: str = "greedy",
    weighting: str = "equal",
    ordered: bool = False,
    gap: int = 0,
    time_limit: float | None = None,
    effort: int = 1,
    keep_rows: bool = True,
    refit: bool | None = None,
    nonnegative: bool | None = None,
) -> Model:
    """An untrained crosstraining ensemble, to `train`, to validate, or to nest in another.

    Parameters
    ----------
    models : Model or list of Models, optional
        The population. By default it is chosen from the shape of the data.
    partitions : int, (rows, partitions) matrix, or scikit-learn splitter, optional
        A count gives disjoint test sets, stratified by class or event. In a matrix 0 trains, 1 tests, and any other
        number leaves the row out.
    repeats : int, optional
        How often the partitions are drawn anew. With `ordered`, the borders of the blocks move. A matrix, or a splitter
        with a fixed ``random_state``, gives the same ones again, and only the members' seeds differ.
    select : "greedy", "best" or "classic"
        Convex weights from the pooled test outputs; each partition's best; or the MATLAB toolbox's two stages.
    weighting : "equal" or "error"
        "error" divides each kept member's weight by its test error.
    ordered : bool
        The rows are in order of time, so test sets are contiguous blocks.
    gap : int
        Rows on each side of a test block that do not train.
    time_limit : float, optional
        Seconds, after which the best ensemble so far is returned.
    effort : int
        Buys a little accuracy with up to about this many times the time: more repeats, a wider default population,
        and other settings of its leading models.
    keep_rows : bool
        False uses only kinds that need no training rows to predict, and keeps of the record only a summary of the
        estimate. Its members are all refits, since the means of two that trained on different rows can give one away.
    refit : bool, optional
        Each model that is kept also trains on all rows, once for each repeat, and those members get two thirds of its
        weight. By default only if `models`, `partitions` and `select` are left as they are. `mars` and `polynomial`
        get no refit, lest one untested choice of terms weigh so much.
    nonnegative : bool, optional
        Whether predictions and intervals stop at 0. By default they do if y is never negative, and comes within a
        standard deviation of 0.

    Returns
    -------
    Model

    Examples
    --------
    >>> X = np.linspace(0, 6, 60)
    >>> model = et.train(et.crosstraining([et.ridge(), et.knn()], partitions=4, select="best"), X, np.sin(X), seed=0)
    >>> [member.kind for member in model.members]
    ['knn', 'knn', 'knn', 'knn']
    """
    params = {
        "models": None if models is None else [untrained(model) for model in check_models(models)],
        "partitions": check_partitions(partitions),
        "repeats": None if repeats is None else check_count("repeats", repeats, 1, 1000),
        "select": check_choice("select", select, RULES),
        "weighting": check_choice("weighting", weighting, ("equal", "error")),
        "ordered": check_flag("ordered", ordered),
        "gap": check_count("gap", gap, 0, 2**40),
        "time_limit": None if time_limit is None else check_number("time_limit", time_limit, 0, strict=True),
        "effort": check_count("effort", effort, 1, 100),
        "keep_rows": check_flag("keep_rows", keep_rows),
        "refit": None if refit is None else check_flag("refit", refit),
        "nonnegative": None if nonnegative is None else check_flag("nonnegative", nonnegative),
    }
    return Model("crosstraining", params)


def refuse(params: Fields, data: Data) -> str | None:
    fewest = 2 if params["models"] else FEWEST_ROWS
    if len(data) < fewest:
        return f"Crosstraining needs at least {fewest} rows, and got {len(data)}. Add rows, or train a single model."
    keeping = [model for model in params["models"] or () if needs_rows(model)]
    if keeping and not params["keep_rows"]:
        return f"{name_of(keeping[0])} needs training rows to predict. Leave it out, or use keep_rows=True."
    if not params["keep_rows"] and params["refit"] is False:
        return "keep_rows=False keeps only refits, since the members of partitions give rows away. Leave refit out."
    if params["nonnegative"] and not (data.task.quantities and data.y.min() >= 0):
        found = f"y goes down to {data.y.min():.4g}" if data.task.quantities else f"this task is {data.schema.task}"
        return f"nonnegative=True is for a quantity that is never negative, and {found}. Leave it out."
    count = params["partitions"] if isinstance(params["partitions"], int) else USUAL_PARTITIONS
    count *= params["repeats"] or params["effort"]
    too_large = memory_refusal(10 * count * len(data), f"{count:,} partitions", "Use fewer partitions or repeats.")
    return too_large or partition_refusal(params, in_order(params, data))


def tables(params: Fields, data: Data) -> float:
    """Selection copies every model's test outputs of each repeat, and their mean, four times."""
    population = _population(params, in_order(params, data))[0]
    return 5 + 4 * (len(population.models) + population.variants) * (1 + _repeats(params, population))


def _repeats(params: Fields, population: Population) -> int:
    return params["repeats"] or (population.repeats if params["partitions"] is None else params["effort"])


def seconds(params: Fields) -> float | None:
    return params["time_limit"] and TRAINING_SHARE * params["time_limit"]


def wished_views(params: Fields, data: Data) -> list[Fields]:
    return [] if params["models"] else default_views(data)


def fit(params: Fields, data: Data, context: Context) -> Fitted[NoState]:
    return deadlines.within(seconds(params), lambda: _fit(params, in_order(params, data), context))


def _fit(params: Fields, data: Data, context: Context) -> Fitted[NoState]:
    population, left_out = _population(params, data)
    partitions = population.partitions if params["partitions"] is None else params["partitions"]
    repeats = _repeats(params, population)
    splits = make_splits(partitions, repeats, data, context.child(0))
    ignored = np.empty(0, dtype=np.intp)
    if params["models"] is None:
        splits, ignored = _set_wild_rows_aside(splits, data)
    selection = Selection(params["select"], params["weighting"], context.child(2).seed, ignored)

    fits = PopulationFits(population.models, splits, data, context.child(1), _floor(params, data))
    finalists = Finalists(np.arange(len(population.models)))
    if _is_default_mixture(params) and allow_trials(splits):
        finalists = hold_trials(fits, selection, partial(_variants, params, population, data, context.child(3)))
    fits.train_everywhere(finalists.models.tolist())
    out_of_fold = fits.out_of_fold()
    judged = out_of_fold.without(ignored)
    judged = judged if judged.tested.any() else out_of_fold
    mixture = selection.mixture(judged.of_models(finalists.models))

    candidates = Candidates.of(judged, finalists.models, mixture.weights)
    if not params["keep_rows"]:
        candidates = only_refits(candidates, fits, repeats, judged.model_errors)
    elif params["refit"] or (params["refit"] is None and _is_default_mixture(params) and params["partitions"] is None):
        candidates = with_refits(candidates, fits, repeats, judged.model_errors)
    kept = np.nonzero(candidates.weights)
    members = [member for cell in zip(*kept, strict=True) if (member := fits.outcomes[cell].member)]
    if mixture.temperatures is not None:
        temperatures = mixture.temperatures[np.searchsorted(finalists.models, kept[1])]
        members = list(map(with_temperature, members, temperatures.tolist()))
    if fits.floor is not None:
        members = [with_core(member, floor=fits.floor) for member in members]
    info = {
        "member_partition": kept[0],
        "member_errors": candidates.errors[kept],
        "temperature": mixture.shared_temperature,
        "leaderboard": _leaderboard(fits.models, candidates, finalists),
        "stopped": len(fits.models) - len(finalists.models),
        "left_out": left_out,
        "dropped": fits.failures(),
        "cut": fits.cut(),
        "out_of_time": seconds_left() < 0,
    }
    _warn_if_only_constants(fits)
    masks = Partitions(*(as_columns(list(rows), len(data)) for rows in zip(*fits.splits, strict=True)))
    held_out = held_out_outputs(out_of_fold, finalists, selection)
    return Fitted({}, info, held_out, masks, combined(members, candidates.weights[kept]))


def _floor(params: Fields, data: Data) -> np.ndarray | None:
    """For each output. A y that stays far from 0, such as an age, shows nothing about a bound there."""
    asked = params["nonnegative"]
    if asked is False or not data.task.quantities or data.task.log_link or data.reduction is not None:
        return None
    least = data.y.min(axis=0)
    bounded = (least >= 0) & ((least <= moments(data.y, data.weights)[1]) | bool(asked))
    return np.where(bounded, 0.0, -np.inf) if bounded.any() else None


def _is_default_mixture(params: Fields) -> bool:
    return params["models"] is None and params["select"] == "greedy"


def _warn_if_only_constants(fits: PopulationFits) -> None:
    learners = [outcome for (_, at), outcome in fits.outcomes.items() if not kind_of(fits.models[at]).constant]
    if not any(outcome.member for outcome in learners) and not all(outcome.failure for outcome in learners):
        warn(
            "The time limit ended before anything but the baseline was trained, so this model predicts a constant. "
            "Raise time_limit, or use fewer rows or inputs."
        )


def _leaderboard(models: Sequence[Model], candidates: Candidates, finalists: Finalists) -> list[dict[str, Any]]:
    """Models that were stopped come last, as their errors are from other rows."""
    names, is_finalist = list(map(name_of, models)), np.isin(np.arange(len(models)), finalists.models)
    board = []
    for among in is_finalist, ~is_finalist:
        partition, model = members = np.nonzero(candidates.present & among)
        board += leaderboard(
            names, model, candidates.errors[members], candidates.tested[partition], candidates.weights[members]
        )
    return board


def _unsuitable(model: Model, params: Fields, data: Data) -> str | None:
    if not params["keep_rows"] and needs_rows(model):
        return f"{model.kind} needs training rows to predict."
    reason = refusal(model, data)
    return reason.cause if isinstance(reason, Refusal) else reason


def _variants(
    params: Fields, population: Population, data: Data, context: Context, model: int, weight: float
) -> list[Model]:
    """A model's share of the population's variants. Which ones they are does not depend on any test row."""
    rng = context.child(model).rng
    drawn = [variant_of(population.models[model], rng) for _ in range(round(weight * population.variants))]
    return [variant for variant in drawn if variant and not _unsuitable(variant, params, data)]


def _population(params: Fields, data: Data) -> tuple[Population, list[str]]:
    """What to train, and why any of the default population is left out."""
    if params["models"]:
        return Population(list(params["models"]), USUAL_PARTITIONS, params["effort"]), []
    population = default_population(data, params["effort"])
    reasons = [_unsuitable(model, params, data) for model in population.models]
    suitable = [model for model, reason in zip(population.models, reasons, strict=True) if not reason]
    return replace(population, models=suitable), list(dict.fromkeys(filter(None, reasons)))


def _set_wild_rows_aside(splits: list[Split], data: Data) -> tuple[list[Split], np.ndarray]:
    """Those that the gate has announced, and no others. They neither train nor judge."""
    wild = data.wild
    if wild is None or any(wild[training].all() for training, _ in splits):
        return splits, np.empty(0, dtype=np.intp)
    return [(training[~wild[training]], test) for training, test in splits], np.flatnonzero(wild)


KINDS["crosstraining"] = ensemble_kind(
    crosstraining, fit, refusal=refuse, report=report, tables=tables, wished_views=wished_views, seconds=seconds
)
