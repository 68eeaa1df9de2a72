"""How hard a history is to continue: the factor on its intervals' widths.

The factor is a blend of signs of a large error. Each is divided by its mean on the held-out forecasts, and the blend is
the one under which those forecasts' errors are likeliest.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from entool.core.data import Data
from entool.core.evaluation import evaluate_model
from entool.core.fitting import fit_model
from entool.core.model import Fields, Model, as_member
from entool.core.schema import Schema
from entool.learners.trees.extra_trees import extra_trees
from entool.numerics.statistics import known_mean
from entool.runtime import pool
from entool.series.forecast.dropouts import bridged, innovations
from entool.series.forecast.layout import Layout, as_rows
from entool.series.forecast.validation import Validation

RECENT_ROWS = 64
HALF_LIVES = (2, 12)  # in rows, of the two means of recent errors
SIGNS = ("none", "fast errors", "slow errors", "similar histories", "members' spread", "expected move", "level")
FOLLOWS_THE_SCALE = np.array([sign not in ("none", "similar histories") for sign in SIGNS])
ROOM = 1.5  # a few dozen histories do not show the whole range of recent errors
LAGS, NODES = 12, 32  # the most rows of a history, and steps of a forecast, by which histories are compared
FEWEST_HISTORIES = 200  # to learn from similar ones
PRICE = 0.7  # in log likelihood, of one more sign; set on the development series (docs/forecasting.md)
LEAST_PLAIN = 0.05  # of the blend, so that no interval shrinks to nothing
ROUNDS, MOVES = 8, np.array([0.1, 0.25, 0.5, 0.75, 1.0])


@dataclass(frozen=True)
class Outlook:
    """What the signs are read from."""

    windows: np.ndarray  # (rows, time, channels), as observed
    paths: np.ndarray  # (rows, members, steps, targets)
    shares: np.ndarray  # of the members
    recent: np.ndarray | None = None  # `recent_errors`, if they are known from more rows than the windows hold

    @cached_property
    def mean(self) -> np.ndarray:
        first = self.paths[:, :1]  # about one member, so that equal paths give that path exactly
        return first[:, 0] + ((self.paths - first) * self.shares[:, None, None]).sum(axis=1)


def recent_errors(windows: np.ndarray, learned: Fields) -> np.ndarray:
    """(rows, half lives, targets): mean sizes of the last one-step errors. The usual size stands in for absent ones."""
    target = list(learned["target"])
    sizes = np.abs(innovations(windows[:, -RECENT_ROWS:, target], learned["bridge"][target]))
    sizes = np.concatenate([np.broadcast_to(learned["usual"], sizes[:, :1].shape), sizes], axis=1)
    means = []
    for half_life in HALF_LIVES:
        weights = 0.5 ** (np.arange(sizes.shape[1])[::-1, None] / half_life)
        weights[0] = 1
        means.append(known_mean(sizes, 1, weights))
    return np.stack(means, axis=1)


def factors(learned: Fields, outlook: Outlook) -> np.ndarray:
    """(rows, steps, targets). Past the judged steps, only the level still follows the forecast."""
    blend, steps = learned["blend"], outlook.paths.shape[2]
    trees = learned["trees"]
    similar = None if trees is None else evaluate_model(trees, _description(learned, outlook))
    recent = recent_errors(outlook.windows, learned) if outlook.recent is None else outlook.recent
    signs = _signs(learned, outlook, recent, similar)
    held = np.minimum(np.arange(steps), len(blend) - 1)
    signs[..., :-1] = signs[:, held, :, :-1]
    # Errors that hardly varied in training earn no share, so they have to count when they leave all that was seen.
    strange = _strangeness(recent, learned["recent_range"])[:, None, :, None]
    return (signs * blend[held] * np.where(FOLLOWS_THE_SCALE, 1, strange)).sum(axis=3)


def _strangeness(recent: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """(rows, targets): 1 while the recent errors lie in their seen range, and soon their ratio to its middle beyond."""
    lowest, middle, highest = seen + 1e-300
    recent = np.where(middle > 1e-290, recent, middle) + 1e-300
    above = np.minimum(np.minimum(recent / highest, 1e100) ** 2, recent / middle).max(axis=1)
    below = np.maximum(np.minimum(recent / lowest, 1) ** 2, recent / middle)[:, -1]
    return np.where(above > 1, above, np.minimum(below, 1))


def _signs(learned: Fields, outlook: Outlook, recent: np.ndarray, similar: np.ndarray | None) -> np.ndarray:
    """(rows, steps, targets, signs). `similar` has what the trees expect at their nodes."""
    mean, target = outlook.mean, list(learned["target"])
    node = learned["node"][np.minimum(np.arange(mean.shape[1]), len(learned["node"]) - 1)]
    signs = (
        1.0,
        recent[:, :1],
        recent[:, 1:],
        0.0 if similar is None else np.maximum(similar.reshape(len(mean), -1, len(target))[:, node], 0),
        (np.abs(outlook.paths - mean[:, None]) * outlook.shares[:, None, None]).sum(axis=1),
        np.abs(mean - _last_rows(learned, outlook)[:, -1:, target]),
        np.where(learned["floor"] == 0, np.abs(mean), 0),
    )
    return np.stack(np.broadcast_arrays(*signs), axis=3)


def _last_rows(learned: Fields, outlook: Outlook) -> np.ndarray:
    lags = learned["lags"]
    windows = outlook.windows if np.isnan(outlook.windows[:, -lags:]).any() else outlook.windows[:, -lags:]
    return bridged(windows[:, -RECENT_ROWS:], learned["bridge"])[:, -lags:]


def _description(learned: Fields, outlook: Outlook) -> np.ndarray:
    """The table in which similar histories lie close: the last value, the changes before it, and those expected."""
    past = _last_rows(learned, outlook)
    ahead = outlook.mean[:, learned["ahead"]] - past[:, -1:, list(learned["target"])]
    return np.hstack([past[:, -1], as_rows(np.diff(past, axis=1)), as_rows(ahead)])


def learn_situations(
    validation: Validation, errors: np.ndarray, weights: np.ndarray, needed: int
) -> tuple[dict[str, Any], np.ndarray]:
    """What `factors` needs, and the factors of the validation's own (origins, steps, targets) errors."""
    training, steps = validation.training, validation.steps
    layout: Layout = training.layout
    target, node = list(layout.target), np.arange(steps) * min(steps, NODES) // steps
    windows = training.timeline.windows(validation.origins, RECENT_ROWS)
    paths = np.stack([entry.forecasts for entry in validation.entries], axis=1)[:, weights > 0]
    outlook = Outlook(windows, paths, weights[weights > 0])
    learned: dict[str, Any] = {
        "target": layout.target,
        "bridge": training.bridge,
        "usual": known_mean(np.abs(innovations(windows, training.bridge)[:, -1, target]), 0),
        "floor": training.traits.limits["floor"][target],
        "lags": min(LAGS, needed),
        "node": node,
        # With known channels, a caller may give the future of fewer steps than were judged.
        "ahead": np.unique(node, return_index=True)[1][: 0 if layout.known else None],
    }
    sizes = np.abs(errors)
    sizes /= np.maximum(known_mean(sizes, 0), 1e-300)
    learned["trees"], similar = _similar_histories(validation, _description(learned, outlook), sizes, node)
    recent = recent_errors(windows, learned)
    learned["recent_range"] = np.array([recent.min(axis=0) / ROOM, recent.mean(axis=0), recent.max(axis=0) * ROOM])
    signs = _signs(learned, outlook, recent, similar)
    means = signs.mean(axis=0)
    signs = np.divide(signs, means, out=np.zeros(signs.shape), where=means > 0)
    # Recent errors say more about the first steps, so steps 1, 2 to 3, 4 to 7 and so on each get their own blend.
    group = np.zeros(steps) if validation.rolling else np.log2(np.arange(1, steps + 1)).astype(int)
    blend = np.zeros(means.shape)
    for own in (np.flatnonzero(group == number) for number in np.unique(group)):
        for at, count in enumerate(validation.independent(errors[:, : own[-1] + 1])):
            blend[own, at] = _blend(signs[:, own, at].reshape(-1, len(SIGNS)), sizes[:, own, at].ravel(), count)
    learned["blend"] = np.divide(blend, means, out=np.zeros(blend.shape), where=means > 0)
    if not blend[..., SIGNS.index("similar histories")].any():
        learned["trees"] = None
    return learned, (signs * blend).sum(axis=3)


def _similar_histories(
    validation: Validation, X: np.ndarray, sizes: np.ndarray, node: np.ndarray
) -> tuple[Model | None, np.ndarray | None]:
    """Trees from a history to its errors' sizes, and what they expect for each history without its own partition."""
    if len(X) < FEWEST_HISTORIES or len(validation.tests) < 2:
        return None, None
    sizes = np.where(np.isnan(sizes), known_mean(sizes, 1)[:, None], sizes)
    y = as_rows(np.stack([sizes[:, node == at].mean(axis=1) for at in np.unique(node)], axis=1))
    schema = Schema(X.shape[1], output_shape=y.shape[1:])

    def without(partition: int) -> Model:
        rows = np.flatnonzero(validation.partition != partition)
        data = Data(X[rows], y[rows], np.ones(len(rows)), rows, len(X), schema, alike=True)
        context = replace(validation.context.child(4, partition), held_out=False)
        return as_member(fit_model(extra_trees(32, min_leaf=5), data, context))

    *others, final = pool.parallel_map(without, range(len(validation.tests) + 1), "intervals")
    return final, np.concatenate([evaluate_model(one, X[validation.partition == at]) for at, one in enumerate(others)])


def _blend(signs: np.ndarray, sizes: np.ndarray, independent: float) -> np.ndarray:
    """Shares of the (errors, signs) whose sum s makes Laplace's errors of the scale s likeliest.

    It starts from equal widths, and gives a share to one sign after another while the evidence pays for it.
    """
    signs, sizes = signs[~np.isnan(sizes)], sizes[~np.isnan(sizes)]
    each = np.eye(len(SIGNS))
    shares = each[0]

    def loss(blends: np.ndarray) -> np.ndarray:
        scales = signs @ blends.T
        return independent * (np.log(sizes @ (1 / scales) + 1e-300) + np.log(scales).mean(axis=0))

    present = np.flatnonzero(signs.any(axis=0))
    sign, move = np.repeat(present, len(MOVES)), np.tile(MOVES, len(present))[:, None]
    for _ in range(ROUNDS):
        blends = (1 - move) * shares + move * (LEAST_PLAIN * each[0] + (1 - LEAST_PLAIN) * each[sign])
        gains = loss(shares[None]) - loss(blends) - np.where(shares[sign] > 0, PRICE / 10, PRICE)
        if gains.max() <= 0:
            break
        shares = blends[gains.argmax()]
    return shares
