"""Crosstraining exactly as the MATLAB toolbox does it: a cluster of members from each partition, then some clusters.

It accepts members and scores clusters on all rows, most of which they trained on, so info["errors"] flatters. The
toolbox's numbers depend on that. `crosstraining(select="classic")` has the same two stages and judges on test rows.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model
from entool.core.record import Partitions
from entool.core.registry import KINDS, Fitted, NoState
from entool.ensembles.combination import combined
from entool.ensembles.crosstraining.classic import draw_clusters, grow_cluster, without_worst
from entool.ensembles.member_fits import Outcome, attempt, fit_members, report_failures
from entool.learners.baseline import baseline
from entool.legacy import population as population
from entool.legacy.constant import constant
from entool.legacy.dead_zone import mean_error
from entool.legacy.population import error_on
from entool.runtime.checks import check_count, check_flag, check_number

__all__: list[str] = []  # its constructor is in entool.matlab

SEARCH_TRIALS, SEARCH_STEP, LEAST_WEIGHT, MOST_WEIGHT = 200, 0.16, 0.001, 0.8


def two_stage(
    models: Any,
    partitions: int = 8,
    test_share: float = 0.2,
    blocks: bool = False,
    least_test_rows: int = 5,
    accept: float = 1.2,
    remove_worst: float = 0.33,
    use_models: float = 0.8,
    minimum_improvement: float = 0.02,
    search_weights: bool = False,
    scale: bool = False,
    mean_weight: float = 1.0,
) -> Model:
    """`search_weights` replaces the greedy step and the draw by a random search for convex weights."""
    params = {
        **population.population_params(models, scale, mean_weight),
        **population.partition_params(partitions, test_share, blocks),
        "least_test_rows": check_count("least_test_rows", least_test_rows, 0),
        "accept": check_number("accept", accept, 0),
        "remove_worst": population.check_share_removed(remove_worst),
        "use_models": check_number("use_models", use_models, 0, 1),
        "minimum_improvement": check_number("minimum_improvement", minimum_improvement, high=1),
        "search_weights": check_flag("search_weights", search_weights),
    }
    return Model("two_stage", params)


@dataclass(frozen=True)
class Cluster:
    """One partition's candidates: one for each model, and last the constant that stands in if none is accepted."""

    members: Sequence[Model | None]
    outputs: np.ndarray  # (candidates, rows, outputs)
    weights: np.ndarray

    def mean(self, weights: np.ndarray) -> np.ndarray:
        return np.tensordot(weights / weights.sum(), self.outputs, 1)


def _search_weights(outputs: np.ndarray, data: Data, rng: np.random.Generator) -> np.ndarray:
    def error_with(weights: np.ndarray) -> float:
        return mean_error(data.y, (weights @ flat).reshape(data.y.shape), data.eps, data.weights)

    count, flat = len(outputs), outputs.reshape(len(outputs), -1)
    best = np.full(count, 1 / count)
    least = error_with(best)
    trials = SEARCH_TRIALS if count > 1 else 0
    for at, step in zip(rng.integers(count, size=trials), SEARCH_STEP * rng.triangular(-1, 0, 1, trials), strict=True):
        weights = best.copy()
        weights[at] += step
        weights = np.minimum(weights / weights.sum(), MOST_WEIGHT)
        weights[weights < LEAST_WEIGHT] = 0
        weights /= weights.sum()
        if (error := error_with(weights)) < least:
            best, least = weights, error
    return best


def _stage_one(
    params: Fields, data: Data, outcomes: Sequence[Outcome], test: np.ndarray, rng: np.random.Generator
) -> Cluster:
    outputs = np.array([np.zeros(data.y.shape) if each.outputs is None else each.outputs for each in outcomes])
    trained = [at for at, outcome in enumerate(outcomes[:-1]) if outcome.member]
    accepted = np.array([at for at in trained if error_on(data, outputs[at]) < params["accept"]] or [len(outcomes) - 1])
    rows = test if test.sum() > params["least_test_rows"] else slice(None)
    left = accepted[without_worst([error_on(data, outputs[at], rows) for at in accepted], params["remove_worst"])]
    weights = np.zeros(len(outcomes))
    if params["search_weights"]:
        weights[left] = _search_weights(outputs[left], data, rng)
    else:
        rows = test if test.sum() >= max(1, params["least_test_rows"]) else slice(None)
        chosen = grow_cluster(
            left.tolist(),
            lambda some: error_on(data, outputs[some].mean(axis=0), rows),
            params["use_models"],
            params["minimum_improvement"],
        )
        weights[chosen] = 1
    return Cluster([outcome.member for outcome in outcomes], outputs, weights)


def _stage_two(
    params: Fields, data: Data, means: np.ndarray, scores: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    weights = np.zeros(len(scores))
    if params["search_weights"]:
        left = without_worst(scores, params["remove_worst"])
        weights[left] = _search_weights(means[left], data, rng)
    else:
        weights[draw_clusters(scores, rng, params["remove_worst"], params["use_models"])] = 1
    return weights


def _held_out(clusters: Sequence[Cluster], test: np.ndarray) -> np.ndarray:
    """Each partition's test outputs, with the weights that the other partitions gave to the same models."""
    total, means = np.sum([cluster.weights for cluster in clusters], axis=0), []
    for cluster in clusters:
        trained = np.array([member is not None for member in cluster.members], dtype=float)
        others = np.maximum(total - cluster.weights, 0) * trained
        means.append(cluster.mean(others if not math.isclose(others.sum(), 0, abs_tol=1e-9) else trained))
    return population.mean_where(np.stack(means, axis=1), test)


def fit(params: Fields, data: Data, context: Context) -> Fitted[NoState]:
    models = params["models"]
    count = params["partitions"]
    make = population.job_maker(params, data)
    training, test = population.draw_partitions(params, data, count, context.rng)
    jobs = [make(model, context.child(p, at), training[:, p]) for at, model in enumerate(models) for p in range(count)]
    outcomes = fit_members(data, jobs, "crosstraining")
    stand_in = constant() if data.eps > 0 else baseline()
    outcomes += [attempt(data, make(stand_in, context, rows)) for rows in training.T]
    dropped = report_failures(outcomes)

    clusters = [_stage_one(params, data, outcomes[p::count], test[:, p], context.rng) for p in range(count)]
    means = np.array([cluster.mean(cluster.weights) for cluster in clusters])
    scores = np.array([error_on(data, mean) for mean in means])
    weights = _stage_two(params, data, means, scores, context.rng)[:, None] * [cluster.weights for cluster in clusters]
    partition, candidate = np.nonzero(weights)
    members = [
        member for p, at in zip(partition, candidate, strict=True) if (member := clusters[int(p)].members[int(at)])
    ]
    info = {"errors": scores[partition], "member_partition": partition, "dropped": dropped}
    core = combined(members, weights[partition, candidate])
    return Fitted({}, info, _held_out(clusters, test), Partitions(training, test), core)


KINDS["two_stage"] = population.population_kind(two_stage, fit)
