"""Choosing a knn's metric, weighting, k and penalty, each row judged without itself and its kin."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields
from entool.learners.inner_validation import first_best, inner_splits
from entool.learners.neighbours.cells import equal_rows
from entool.learners.neighbours.local_fits import grid_of, local_outputs, operations, store
from entool.learners.neighbours.metric_learning import learn_gains
from entool.numerics.losses import Squared
from entool.numerics.scaling import standard_scaler
from entool.numerics.statistics import reciprocal
from entool.runtime import pool
from entool.runtime.deadlines import seconds_left

METRICS = ("learned", "standard", "none")
COUNTS = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128])
PLANE_COUNTS = np.array([4, 8, 16, 32, 64, 128, 256])
PENALTIES = (1.0, 0.1, 0.02, 3e-3, 3e-4, 1e-5, 1e-8)
METRIC_SPLITS, FEWEST_FOR_METRIC = 3, 24
FEWEST_JUDGES, MOST_JUDGES, JUDGING_OPERATIONS, JUDGING_CELLS = 250, 2000, 10**8, 2**23
ORDERED_REACH = 0.05  # of the rows, on each side


@dataclass(frozen=True)
class Tuning:
    """Row i is predicted without the rows whose stamps lie in windows[i]."""

    params: Fields
    Z: np.ndarray
    data: Data
    stamps: np.ndarray
    windows: np.ndarray


@dataclass(frozen=True)
class Candidate:
    """A metric, as the rows that may judge it and the stored rows in it. A learned one has several such parts."""

    name: str
    parts: list[tuple[np.ndarray, np.ndarray, Fields]]  # mask of rows, gains, stored rows


def candidate_counts(params: Fields, n_rows: int, dim: int) -> np.ndarray:
    if params["k"] is not None:
        counts = np.array([min(k, n_rows) for k in np.atleast_1d(np.array(params["k"], dtype=object))])
    elif params["linear"]:
        counts = PLANE_COUNTS[(min(dim, 16, n_rows) <= PLANE_COUNTS) & (max(32, 20 * dim, n_rows**0.5) >= PLANE_COUNTS)]
    else:
        counts = COUNTS[max(32, 2 * n_rows**0.5) >= COUNTS]
    return np.unique(np.minimum(counts, n_rows))


def tune(params: Fields, Z: np.ndarray, data: Data, context: Context) -> tuple[np.ndarray, Fields, Fields, np.ndarray]:
    """The gains of the columns of Z, the best setting as a grid of one, the fit's info, and its held-out outputs."""
    data = _with_copies_grouped(data)
    tuning = Tuning(params, Z, data, *_windows(data))
    usual = ["biweight"] if params["linear"] else ["biweight", "inverse"]
    weightings = [params["weighting"]] if params["weighting"] else usual
    grid = grid_of(weightings, candidate_counts(params, *Z.shape), PENALTIES if params["linear"] else [0.0])
    plain = "none" if params["metric"] == "none" else "standard"
    candidates = [Candidate(plain, [_part(tuning, np.arange(len(Z)), np.ones(Z.shape[1]))]), *_learned(tuning, context)]
    judges = _judges(tuning, grid, context)
    outputs = np.array(pool.parallel_map(lambda candidate: _held_out(tuning, candidate, judges, grid), candidates))
    errors = _errors(outputs, data, judges)
    if np.isnan(errors).all():  # nothing can be left out, so a middling k must do
        errors = np.zeros(errors.shape) + np.abs(np.log(grid["counts"] ** 2 / len(Z)))[:, None]
    metric, weighting, count, penalty = np.unravel_index(first_best(errors.ravel()), errors.shape)
    candidate, setting = (
        candidates[metric],
        grid_of([weightings[weighting]], grid["counts"][[count]], grid["penalties"][[penalty]]),
    )

    held_out = np.full(data.y.shape, np.nan)
    held_out[judges] = outputs[metric, :, weighting, count, penalty]
    if len(judges) < len(Z) and seconds_left() > 0:
        rest = np.delete(np.arange(len(Z)), judges)
        held_out[rest] = _held_out(tuning, candidate, rest, setting)[:, 0, 0, 0]
    info: dict[str, Any] = {"k": grid["counts"][count], "weighting": weightings[weighting], "metric": candidate.name}
    if params["linear"]:
        info["penalty"] = grid["penalties"][penalty]
    curves = {one.name: np.fmin.reduce(errors[at], axis=(0, 2)) for at, one in enumerate(candidates)}
    info["curve"] = {"x_label": "k", "y_label": "relative leave-one-out error", "x": grid["counts"], "y": curves}
    gains = np.sqrt(np.mean([np.square(part[1]) for part in candidate.parts], axis=0))
    return gains, setting, info, held_out


def _with_copies_grouped(data: Data) -> Data:
    """Rows that were entered twice would vouch for each other, and make k = 1 look perfect on pure noise.

    Repeated inputs are no such copies if their outputs often differ, or if few distinct inputs are all there is.
    """
    if not data.independent or data.gap:
        return data
    first, cell = equal_rows(data.X)
    repeats, differing = len(data) - len(first), (data.y != data.y[first[cell]]).any(axis=1).sum()
    copies = 10 * differing < repeats and 5 * len(first) >= len(data) and len(first) > 1
    return replace(data, groups=cell) if copies else data


def _windows(data: Data) -> tuple[np.ndarray, np.ndarray]:
    """Stamps and windows that leave out a row's group, its gap and, if there is order, its surroundings."""
    stamps, gap = data.rows, min(data.gap, data.n_given)
    if not data.grouped or data.groups is None:
        reach, own = int(ORDERED_REACH * len(data)) if data.ordered else 0, np.arange(len(data))
        return stamps, stamps[np.clip(own[:, None] + [-reach, reach], 0, len(data) - 1)] + [-gap, gap]
    first, group = np.unique(data.groups, return_index=True, return_inverse=True)[1:]
    if not gap:
        return group, np.c_[group, group]
    last = len(data) - 1 - np.unique(group[::-1], return_index=True)[1]
    return stamps, np.c_[stamps[first[group]] - gap, stamps[last[group]] + gap]


def _part(tuning: Tuning, rows: np.ndarray, gains: np.ndarray) -> tuple[np.ndarray, np.ndarray, Fields]:
    params, data, mask = tuning.params, tuning.data, np.zeros(len(tuning.Z), dtype=bool)
    mask[rows] = True
    return mask, gains, store(_in_metric(tuning.Z, gains), data.y, data.weights, params["norm"], params["linear"])


def _in_metric(Z: np.ndarray, gains: np.ndarray) -> np.ndarray:
    return Z.compress(gains > 0, axis=1) * gains[gains > 0]


def _learned(tuning: Tuning, context: Context) -> list[Candidate]:
    """Gains from the training set of each split, for its test rows. Judged by their own rows, they would always win."""
    params, Z, data = tuning.params, tuning.Z, tuning.data
    varying = np.flatnonzero(Z.any(axis=0))
    wanted = params["metric"] == "learned" and params["norm"] != "hamming" and seconds_left() > 0
    if not wanted or len(varying) < 2 or len(Z) < FEWEST_FOR_METRIC:
        return []
    splits = inner_splits(data, context, METRIC_SPLITS)
    targets = (data.y - np.average(data.y, axis=0, weights=data.weights)) * _unit_variance_gains(data)

    def learn(at: int) -> tuple[np.ndarray, np.ndarray, Fields]:
        (training, test), gains = splits[at], np.zeros(Z.shape[1])
        known = targets[training], data.weights[training], tuning.stamps[training], tuning.windows[training]
        gains[varying] = learn_gains(Z[np.ix_(training, varying)], *known, context.child(at).rng)
        return _part(tuning, test, gains)

    return [Candidate("learned", pool.parallel_map(learn, range(len(splits))))] if splits else []


def _judges(tuning: Tuning, grid: Fields, context: Context) -> np.ndarray:
    """The rows on which the whole grid is tried."""
    (n_rows, dim), outputs = tuning.Z.shape, tuning.data.y.shape[1]
    affordable = JUDGING_OPERATIONS // operations(grid, dim * tuning.params["linear"])
    room = JUDGING_CELLS // (outputs * int(np.prod([len(axis) for axis in grid.values()])))
    count = max(1, min(max(affordable, FEWEST_JUDGES), MOST_JUDGES, room))
    return np.sort(context.child(METRIC_SPLITS).rng.permutation(n_rows)[:count])


def _held_out(tuning: Tuning, candidate: Candidate, rows: np.ndarray, grid: Fields) -> np.ndarray:
    """(rows, weightings, counts, penalties, outputs)."""
    outputs = np.full((len(rows), *map(len, grid.values()), tuning.data.y.shape[1]), np.nan)
    for mask, gains, stored in candidate.parts:
        own = rows[mask[rows]]
        queries = _in_metric(tuning.Z[own], gains)
        outputs[mask[rows]] = local_outputs(stored, queries, grid, tuning.windows[own], tuning.stamps)
    return outputs


def _unit_variance_gains(data: Data) -> np.ndarray:
    """Factors that make the outputs count alike, with a total variance of 1. Classes share one factor."""
    gains = standard_scaler(data.y, data.weights)["gain"]
    if data.indicators:
        return np.ones(len(gains)) * reciprocal(np.linalg.norm(reciprocal(gains), axis=0, keepdims=True))
    return gains / np.sqrt(len(gains))


def _errors(outputs: np.ndarray, data: Data, judges: np.ndarray) -> np.ndarray:
    """(candidates, weightings, counts, penalties), on the rows that all can predict. NaN if there are none."""
    known = ~np.isnan(outputs[:, :, 0, 0, 0, 0]).any(axis=0)
    y, weights = data.y[judges[known], None, None, None], data.weights[judges[known]]
    losses = Squared(data.eps).value(y, outputs[:, known]) @ np.square(_unit_variance_gains(data))
    return np.einsum("trwkp,r->twkp", losses, weights) / weights.sum()
