"""Finding the rows that a model has learned from among those that a user gives to judge it by."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from entool.core.data import Data
from entool.core.model import CoreState, Model, trained_parts
from entool.core.record import TrainingRows
from entool.core.views import within_spans
from entool.numerics.statistics import moments
from entool.runtime.warnings import warn

LEAST_SHARE = 0.05  # of the rows given. Real tables have a few duplicates, and so few flatter little
CHANCE_ERRORS = 3.0
# In standard deviations. A row that has been through single precision or a text file is still the same row.
ROUNDED, CELL = 2e-3, 2.0**-12
BLANK = 1e30
# In standard errors. The members' means are nearly those of all training rows, and a new sample's are 1.4 away.
NEAR_THE_MEANS = 0.4


class Seen(NamedTuple):
    numbers: np.ndarray  # for each row given, its number among the record's rows, or -1
    complete: bool  # whether all of those are here
    share: float  # of the rows given, beyond what is equal by chance. 0 if that is next to none


def find_rows(record: TrainingRows, data: Data) -> Seen:
    theirs = np.hstack([data.X[:, : record.X.shape[1]], data.y])
    ours = np.hstack([record.X, record.y[record.sample]])
    center, spread = moments(ours, np.ones(len(ours)))
    unit = np.where(spread > 0, spread, np.maximum(np.abs(center), 1e-100))
    with np.errstate(over="ignore"):
        theirs, ours = (np.where(np.isnan(rows), BLANK, (rows - center) / unit) for rows in (theirs, ours))
    if data.n_given == record.n_given:  # if the kept rows are where they were, so are the others
        _, here, there = np.intersect1d(data.rows, record.positions[record.sample], return_indices=True)
        if len(here) and (np.abs(theirs[here] - ours[there]) < ROUNDED).all():
            numbers = np.full(data.n_given, -1)
            numbers[record.positions] = np.arange(len(record.positions))
            return Seen(numbers[data.rows], True, float(np.mean(numbers[data.rows] >= 0)))
    given, kept = _keys(theirs), _keys(ours)
    waiting: dict[bytes, list[int]] = {}
    for key, number in zip(kept, record.sample.tolist(), strict=True):
        waiting.setdefault(key, []).append(number)
    counts = Counter(kept)
    # Equal rows are matched one to one while there are any, so that the same rows in another order match in full.
    numbers = np.array([-1 if key not in waiting else _next(waiting[key]) for key in given])
    complete = not counts - Counter(given)
    if complete and len(given) == len(record.y):
        return Seen(numbers, True, 1.0)
    # With few distinct rows, new ones equal old ones by chance: as often as an old one equals another (Good-Turing).
    chance = sum(count for count in counts.values() if count > 1) / len(kept)
    excess = float(np.mean(numbers >= 0)) - chance
    stderr = math.sqrt(chance * (1 - chance) * (1 / len(given) + 2 / len(kept)))
    share = min(1.0, excess / max(1 - chance, 1e-9) * len(record.y) / len(kept))
    return Seen(numbers, complete, share if excess > CHANCE_ERRORS * stderr and share >= LEAST_SHARE else 0.0)


def _next(numbers: list[int]) -> int:
    return numbers.pop() if len(numbers) > 1 else numbers[0]


def _keys(standardized: np.ndarray) -> list[bytes]:
    """Cells of a grid, whose lines are set off from the round numbers that rows may lie on."""
    return [row.tobytes() for row in np.floor(standardized / CELL + 0.318)]


def may_be_the_training_rows(model: Model, data: Data) -> bool:
    """For a model with no record: whether these are as many, and have the means that it fills blanks with.

    Only inputs without blanks show that. In the others, what fills a blank need not be the mean.
    """
    if model.info.get("rows") not in (len(data), data.n_given):
        return False
    cores = list(_cores_that_fill(model))
    spans = cores[0].spans if cores else None
    X = data.X if spans is None else within_spans(data.X, spans)
    fills = [core.fill for core in cores if core.spans == spans]
    fills = [fill for fill in fills if fill is not None and len(fill) == X.shape[1]]
    means, spreads = moments(X, data.weights)
    telling = (spreads > 0) & ~np.isnan(X).any(axis=0)
    if not fills or not telling.any():
        return True
    gaps = np.abs(means - np.mean(np.array(fills), axis=0))[telling]
    return bool(np.median(gaps / spreads[telling]) * math.sqrt(len(data)) < NEAR_THE_MEANS)


def _cores_that_fill(model: Model) -> Iterator[CoreState]:
    if model.core.fill is not None:
        yield model.core
    else:
        for part in trained_parts(model):
            yield from _cores_that_fill(part)


def seen_before(model: Model, data: Data) -> list[str]:
    """A sentence for each way in which the model has learned from these rows."""
    record, site, found = model.record.rows, model.record.site, []
    if record is None and may_be_the_training_rows(model, data):
        found.append(f"These {len(data):,} rows look like those the model was trained on, so the result is optimistic.")
    for rows, what in (record, "was trained on"), (site and site.rows, "was recalibrated on"):
        if rows and (share := find_rows(rows, data).share):
            some = "These are rows" if share > 0.995 else f"About {share:.0%} of these rows are ones"
            found.append(f"{some} that the model {what}, so the result is optimistic.")
    return found


def warn_if_seen(model: Model, data: Data, remedy: str) -> bool:
    """Returns whether it warned."""
    seen = seen_before(model, data)
    for found in seen:
        warn(f"{found} Give new rows. {remedy if model.record.rows else 'It has no record of its own to be sure by.'}")
    return bool(seen)
