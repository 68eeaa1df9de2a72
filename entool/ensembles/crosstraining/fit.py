"""Crosstraining: train a mixed population on each of several partitions, keep what tests best, and average."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model, check_models
from entool.core.registry import KINDS, Kind, refusal
from entool.core.stripping import needs_rows
from entool.core.summary import name_of
from entool.ensembles.combination import combined, evaluate
from entool.ensembles.crosstraining import default_population as defaults
from entool.ensembles.crosstraining.nested_estimate import held_out_outputs, judge
from entool.ensembles.crosstraining.out_of_fold import Evidence
from entool.ensembles.crosstraining.selection import RULES, member_weights
from entool.ensembles.leaderboard import leaderboard, report
from entool.ensembles.member_fits import Outcome, Trial, attempt, report_failures, run_trials
from entool.ensembles.partitioning import check_partitions, in_order, make_splits, partition_refusal
from entool.ensembles.temperature import with_temperature
from entool.numerics.outliers import wild_rows
from entool.numerics.splits import Split, as_columns
from entool.runtime import deadlines, pool
from entool.runtime.checks import check_choice, check_count, check_flag, check_number, memory_refusal
from entool.runtime.deadlines import seconds_left
from entool.runtime.messages import listing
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
        How often the partitions are drawn anew.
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
        False uses only kinds that need no training rows to predict.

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
        "models": None if models is None else [Model(model.kind, model.params) for model in check_models(models)],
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
    fewest = 2 if params["models"] else defaults.FEWEST_ROWS
    if len(data) < fewest:
        return f"Crosstraining needs at least {fewest} rows, and got {len(data)}. Add rows, or train a single model."
    keeping = [model for model in params["models"] or () if needs_rows(model)]
    if keeping and not params["keep_rows"]:
        return f"{name_of(keeping[0])} needs training rows to predict. Leave it out, or use keep_rows=True."
    count = params["partitions"] if isinstance(params["partitions"], int) else USUAL_PARTITIONS
    count *= params["repeats"] or params["effort"]
    too_large = memory_refusal(10 * count * len(data), f"{count:,} partitions", "Use fewer partitions or repeats.")
    return too_large or partition_refusal(params, in_order(params, data))


def fit(params: Fields, data: Data, context: Context) -> tuple[Fields, Fields]:
    seconds = params["time_limit"] and TRAINING_SHARE * params["time_limit"]
    return deadlines.within(seconds, lambda: _fit(params, in_order(params, data), context))


def _fit(params: Fields, data: Data, context: Context) -> tuple[Fields, Fields]:
    plan, left_out = _plan(params, data)
    partitions = plan.partitions if params["partitions"] is None else params["partitions"]
    repeats = params["repeats"] or (plan.repeats if params["partitions"] is None else params["effort"])
    splits = make_splits(partitions, repeats, data, context.child(0))
    ignored = np.empty(0, dtype=np.intp)
    if params["models"] is None and not data.classify:
        splits, ignored = _set_wild_rows_aside(splits, data)

    outcomes = _train_population(plan.models, splits, data, context.child(1))
    dropped = report_failures([outcome for row in outcomes for outcome in row])
    evidence = _evidence(outcomes, splits, data)
    jury = evidence.without(ignored)
    jury = jury if jury.tested.any() else evidence
    rule = partial(member_weights, select=params["select"], weighting=params["weighting"], seed=context.child(2).seed)
    verdict = judge(jury, rule)

    kept = np.nonzero(verdict.weights)
    members = [member for at, model in zip(*kept, strict=True) if (member := outcomes[at][model].member)]
    if verdict.temperature is not None:
        members = [with_temperature(member, verdict.temperature) for member in members]
    pairs = (pair for row in outcomes for pair in zip(plan.models, row, strict=True))
    info = {
        "training": as_columns([training for training, _ in splits], len(data)),
        "test": as_columns([test for _, test in splits], len(data)),
        "member_partition": kept[0],
        "member_errors": jury.member_errors[kept],
        "temperature": verdict.temperature,
        "held_out": held_out_outputs(evidence, rule, ignored),
        "leaderboard": leaderboard(plan.models, jury, verdict.weights),
        "left_out": left_out,
        "dropped": dropped,
        "cut": Counter(name_of(model) for model, outcome in pairs if not outcome.member and not outcome.failure),
        "out_of_time": seconds_left() < 0,
    }
    return combined(members, verdict.weights[kept]), info


def _plan(params: Fields, data: Data) -> tuple[defaults.Plan, list[str]]:
    """What to train, and why any of the default population is left out."""
    if params["models"]:
        return defaults.Plan(list(params["models"]), USUAL_PARTITIONS, params["effort"]), []
    plan = defaults.default_plan(data, params["effort"])
    suitable, left_out = [], []
    for model in plan.models:
        keeps_rows = not params["keep_rows"] and needs_rows(model)
        if reason := f"{model.kind} needs training rows to predict." if keeps_rows else refusal(model, data):
            left_out.append(reason.partition(". ")[0].rstrip(".") + ".")
        else:
            suitable.append(model)
    return replace(plan, models=suitable), list(dict.fromkeys(left_out))


def _set_wild_rows_aside(splits: list[Split], data: Data) -> tuple[list[Split], np.ndarray]:
    """Each training set finds its own wild values, so that the test rows still decide nothing about it."""
    wild = np.flatnonzero(wild_rows(data.y))
    if len(wild):
        warn(
            f"y is far from all other values in row{'s' * (len(wild) > 1)} {listing(data.rows[wild].tolist())} "
            "(counted from 0), which the members leave out. Check for a typing error or a code for 'missing'. "
            "If the value is real, transform y, for example with a logarithm."
        )
    return [(training[~wild_rows(data.y[training])], test) for training, test in splits], wild


def _train_population(models: list[Model], splits: list[Split], data: Data, context: Context) -> list[list[Outcome]]:
    """The outcome of each model on each partition."""
    cells = [(at, model) for at in range(len(splits)) for model in range(len(models))]
    trials = [Trial(models[model], context.child(at, model), *splits[at], optional=True) for at, model in cells]
    outcomes = run_trials(data, trials, "crosstraining")
    for at, trial in enumerate(trials):  # however short the time, there has to be one member
        if not any(outcome.member for outcome in outcomes) and not outcomes[at].failure:
            outcomes[at] = attempt(data, replace(trial, optional=False))
    return [outcomes[rows] for rows in pool.chunks(len(outcomes), len(models))]


def _evidence(outcomes: list[list[Outcome]], splits: list[Split], data: Data) -> Evidence:
    outputs = []
    for row, (_, test) in zip(outcomes, splits, strict=True):
        absent = np.full((len(test), data.y.shape[1]), np.nan)
        outputs.append(np.stack([absent if outcome.outputs is None else outcome.outputs for outcome in row], axis=1))
    present = np.array([[outcome.member is not None for outcome in row] for row in outcomes])
    return Evidence(data, [test for _, test in splits], outputs, present)


KINDS["crosstraining"] = Kind(
    crosstraining, fit, evaluate, eps=True, classes="own", missing=True, refusal=refuse, report=report
)
