"""Crosstraining: train a mixed population on each of several partitions, keep what tests best, and average."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model, check_models, untrained
from entool.core.record import Partitions
from entool.core.registry import KINDS, Fitted, NoState, kind_of, refusal
from entool.core.stripping import needs_rows
from entool.core.summary import name_of
from entool.ensembles.combination import combined, ensemble_kind, with_temperature
from entool.ensembles.crosstraining.default_population import FEWEST_ROWS, Population, default_population
from entool.ensembles.crosstraining.nested_estimate import fit_mixture, held_out_outputs
from entool.ensembles.crosstraining.out_of_fold import OutOfFold
from entool.ensembles.crosstraining.selection import RULES, member_weights
from entool.ensembles.leaderboard import leaderboard, report
from entool.ensembles.member_fits import MemberFit, Outcome, attempt, fit_members, report_failures
from entool.ensembles.partitioning import check_partitions, in_order, make_splits, partition_refusal
from entool.numerics.splits import Split, as_columns
from entool.runtime import deadlines, pool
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
) -> Model:
    """An untrained crosstraining ensemble, to `train`, to validate, or to nest in another.

    Parameters
    ----------
    models : Model or list of Models, optional
        The population. By default it is chosen from the shape of the data.
    partitions : int, (rows, partitions) matrix, or scikit-learn splitter, optional
        A count gives disjoint test sets, stratified for classes. In a matrix 0 trains, 1 tests, and any other number
        leaves the row out.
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
        Buys accuracy with about this many times the time: more repeats, and a wider default population.
    keep_rows : bool
        False uses only kinds that need no training rows to predict, and `train` then applies `strip` to its result.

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
    }
    return Model("crosstraining", params)


def refuse(params: Fields, data: Data) -> str | None:
    fewest = 2 if params["models"] else FEWEST_ROWS
    if len(data) < fewest:
        return f"Crosstraining needs at least {fewest} rows, and got {len(data)}. Add rows, or train a single model."
    keeping = [model for model in params["models"] or () if needs_rows(model)]
    if keeping and not params["keep_rows"]:
        return f"{name_of(keeping[0])} needs training rows to predict. Leave it out, or use keep_rows=True."
    count = params["partitions"] if isinstance(params["partitions"], int) else USUAL_PARTITIONS
    count *= params["repeats"] or params["effort"]
    too_large = memory_refusal(10 * count * len(data), f"{count:,} partitions", "Use fewer partitions or repeats.")
    return too_large or partition_refusal(params, in_order(params, data))


def tables(params: Fields, data: Data) -> float:
    """Selection copies every model's test outputs of each repeat, and their mean, four times."""
    population = _population(params, in_order(params, data))[0]
    return 5 + 4 * len(population.models) * (1 + _repeats(params, population))


def _repeats(params: Fields, population: Population) -> int:
    return params["repeats"] or (population.repeats if params["partitions"] is None else params["effort"])


def fit(params: Fields, data: Data, context: Context) -> Fitted[NoState]:
    seconds = params["time_limit"] and TRAINING_SHARE * params["time_limit"]
    return deadlines.within(seconds, lambda: _fit(params, in_order(params, data), context))


def _fit(params: Fields, data: Data, context: Context) -> Fitted[NoState]:
    population, left_out = _population(params, data)
    partitions = population.partitions if params["partitions"] is None else params["partitions"]
    splits = make_splits(partitions, _repeats(params, population), data, context.child(0))
    ignored = np.empty(0, dtype=np.intp)
    if params["models"] is None:
        splits, ignored = _set_wild_rows_aside(splits, data)

    outcomes = _train_population(population.models, splits, data, context.child(1))
    dropped = report_failures([outcome for row in outcomes for outcome in row])
    out_of_fold = _out_of_fold(outcomes, splits, data)
    judged = out_of_fold.without(ignored)
    judged = judged if judged.tested.any() else out_of_fold
    rule = partial(member_weights, select=params["select"], weighting=params["weighting"], seed=context.child(2).seed)
    mixture = fit_mixture(judged, rule)

    kept = np.nonzero(mixture.weights)
    members = [member for at, model in zip(*kept, strict=True) if (member := outcomes[at][model].member)]
    if mixture.temperature is not None:
        members = [with_temperature(member, mixture.temperature) for member in members]
    _warn_if_only_constants(population.models, outcomes)
    pairs = (pair for row in outcomes for pair in zip(population.models, row, strict=True))
    info = {
        "member_partition": kept[0],
        "member_errors": judged.member_errors[kept],
        "temperature": mixture.temperature,
        "leaderboard": _leaderboard(population.models, judged, mixture.weights),
        "left_out": left_out,
        "dropped": dropped,
        "cut": Counter(name_of(model) for model, outcome in pairs if not outcome.member and not outcome.failure),
        "out_of_time": seconds_left() < 0,
    }
    masks = Partitions(*(as_columns(list(rows), len(data)) for rows in zip(*splits, strict=True)))
    return Fitted(
        {}, info, held_out_outputs(out_of_fold, rule, ignored), masks, combined(members, mixture.weights[kept])
    )


def _warn_if_only_constants(models: Sequence[Model], outcomes: list[list[Outcome]]) -> None:
    learners = [
        outcome for row in outcomes for model, outcome in zip(models, row, strict=True) if not kind_of(model).constant
    ]
    if not any(outcome.member for outcome in learners) and not all(outcome.failure for outcome in learners):
        warn(
            "The time limit ended before anything but the baseline was trained, so this model predicts a constant. "
            "Raise time_limit, or use fewer rows or inputs."
        )


def _leaderboard(models: Sequence[Model], judged: OutOfFold, weights: np.ndarray) -> list[dict[str, Any]]:
    partition, model = members = np.nonzero(judged.present)
    names = [name_of(model) for model in models]
    return leaderboard(names, model, judged.member_errors[members], judged.tested[partition], weights[members])


def _population(params: Fields, data: Data) -> tuple[Population, list[str]]:
    """What to train, and why any of the default population is left out."""
    if params["models"]:
        return Population(list(params["models"]), USUAL_PARTITIONS, params["effort"]), []
    population = default_population(data, params["effort"])
    suitable, left_out = [], []
    for model in population.models:
        keeps_rows = not params["keep_rows"] and needs_rows(model)
        if reason := f"{model.kind} needs training rows to predict." if keeps_rows else refusal(model, data):
            left_out.append(reason.cause if isinstance(reason, Refusal) else reason)
        else:
            suitable.append(model)
    return replace(population, models=suitable), list(dict.fromkeys(left_out))


def _set_wild_rows_aside(splits: list[Split], data: Data) -> tuple[list[Split], np.ndarray]:
    """Those that the gate has announced, and no others. They neither train nor judge."""
    wild = data.wild
    if wild is None or any(wild[training].all() for training, _ in splits):
        return splits, np.empty(0, dtype=np.intp)
    return [(training[~wild[training]], test) for training, test in splits], np.flatnonzero(wild)


def _train_population(models: list[Model], splits: list[Split], data: Data, context: Context) -> list[list[Outcome]]:
    """The outcome of each model on each partition."""
    cells = [(at, model) for at in range(len(splits)) for model in range(len(models))]
    jobs = [MemberFit(models[model], context.child(at, model), *splits[at], optional=True) for at, model in cells]
    outcomes = fit_members(data, jobs, "crosstraining")
    for at, job in enumerate(jobs):  # however short the time, there has to be one member
        if not any(outcome.member for outcome in outcomes) and not outcomes[at].failure:
            outcomes[at] = attempt(data, replace(job, optional=False))
    return [outcomes[rows] for rows in pool.chunks(len(outcomes), len(models))]


def _out_of_fold(outcomes: list[list[Outcome]], splits: list[Split], data: Data) -> OutOfFold:
    outputs = []
    for row, (_, test) in zip(outcomes, splits, strict=True):
        absent = np.full((len(test), data.n_outputs), np.nan)
        outputs.append(np.stack([absent if outcome.outputs is None else outcome.outputs for outcome in row], axis=1))
    present = np.array([[outcome.member is not None for outcome in row] for row in outcomes])
    return OutOfFold(data, [test for _, test in splits], outputs, present)


KINDS["crosstraining"] = ensemble_kind(crosstraining, fit, refusal=refuse, report=report, tables=tables)
