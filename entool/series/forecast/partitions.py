"""Ordered partitions of a series: blocks for a long one, and a rolling origin for a short one."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from entool.numerics.splits import fold_of_blocks
from entool.series.forecast.training_series import TrainingSeries

PARTITIONS = 4
FEWEST_WINDOWS = 6  # to train on
SHORT_ROWS, SHORT_CYCLES = 300, 12


@dataclass(frozen=True)
class Partition:
    training: TrainingSeries
    block: np.ndarray  # the origins that test it
    rows: np.ndarray  # the origins that it may train on with the longest window


def is_short(training: TrainingSeries) -> bool:
    """Too few rows to tell members apart, or too few cycles for forecasts that reach well into one."""
    rows, period = len(training.timeline), training.season.period
    return rows < SHORT_ROWS or (rows < SHORT_CYCLES * period and 4 * training.layout.horizon >= period)


def blocked_partitions(training: TrainingSeries, span: int, steps: int, lead: int) -> list[Partition]:
    """Each block is tested by members that train on both sides of it. A tested origin has `lead` rows before it."""
    origins = training.timeline.origins(span, steps)
    origins = origins[training.timeline.age[origins] >= lead]
    fold = fold_of_blocks(PARTITIONS, len(origins), None) if len(origins) else origins
    partitions = []
    for block in (origins[fold == at] for at in np.unique(fold)):
        own = replace(training, tested=(int(block[0]), int(block[-1]), steps))
        if len(rows := own.origins(span, steps)) >= FEWEST_WINDOWS:
            partitions.append(Partition(own, block, rows))
    return partitions


def rolling_partitions(training: TrainingSeries, span: int) -> list[Partition]:
    """The second half of each recording is tested in turn, by members that train on all that comes before.

    A short series cannot spare gaps around a block, and a season can only be read from the rows before an origin.
    """
    timeline = training.timeline
    lengths = np.diff(timeline.starts)
    first = np.maximum(lengths // 2, np.minimum(span + FEWEST_WINDOWS, lengths - 3))
    first = np.minimum(np.maximum(first, training.season.period + 1), lengths)
    cuts = [first + (lengths - first) * at // PARTITIONS for at in range(PARTITIONS + 1)]
    origins, partitions = timeline.origins(span, 1), []
    for start, stop in zip(cuts, cuts[1:], strict=False):
        earlier = timeline.age < np.repeat(start, lengths)
        block = origins[~earlier[origins] & (timeline.age < np.repeat(stop, lengths))[origins]]
        if len(block) and np.count_nonzero(timeline.whole & earlier) > 3:
            pasts = [recording[:cut] for recording, cut in zip(timeline.as_observed, start, strict=True)]
            own = TrainingSeries.of(pasts, training.layout, training.season)
            partitions.append(Partition(own, block, origins[earlier[origins]]))
    return partitions


def too_short(training: TrainingSeries, span: int, steps: int) -> ValueError:
    """A partition at the end leaves three quarters of the origins, less a gap of the span and the steps."""
    needed = span + steps + (span + steps + FEWEST_WINDOWS + 1) * PARTITIONS // (PARTITIONS - 1)
    return ValueError(
        f"The series is too short for windows of {span} values and {steps} steps: its longest stretch without NaN "
        f"has {training.timeline.ahead.max()} values, and at least {needed} are needed. Give a longer series, or a "
        "smaller dim, delay or horizon."
    )
