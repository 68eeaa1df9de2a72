"""All that a Model knows about single training rows and does not need to predict. `strip` removes it whole."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from entool.core.frozen import frozen_inside


@frozen_inside
class TrainingRows(NamedTuple):
    n_given: int  # the rows of the user's X
    positions: np.ndarray  # of the rows that trained, in the user's X
    y: np.ndarray
    weights: np.ndarray
    groups: np.ndarray | None
    sample: np.ndarray  # the numbers of the rows whose inputs are kept
    X: np.ndarray  # the Schema's `n_kept_columns`
    signals: np.ndarray | None = None  # their recordings end to end, (channels, time), unless those are too large
    lengths: np.ndarray | None = None


@frozen_inside
class Partitions(NamedTuple):
    """Boolean (rows, partitions) matrices. Below the gate they cover the rows that train, and above it all of X."""

    training: np.ndarray
    test: np.ndarray


@frozen_inside
class Site(NamedTuple):
    """The rows that `recalibrate` was given."""

    rows: TrainingRows
    held_out: np.ndarray  # each recalibrated without its own test set
    partitions: Partitions


@frozen_inside
class Record(NamedTuple):
    rows: TrainingRows | None = None
    held_out: np.ndarray | None = None  # (rows, outputs) from fits that did not see the row, or NaN
    partitions: Partitions | None = None
    left_out: np.ndarray | None = None  # the same as `held_out` for entool.matlab, which counts rows of weight 0 too
    tuned: bool = False  # `held_out` also tuned or calibrated this very fit, so an estimate has to retrain
    site: Site | None = None  # an estimate is then about these rows
    index_checksum: int | None = None  # of the pandas index of the rows that an estimate is about
    warnings: tuple[str, ...] = ()  # those of training, which may name rows and their values
    summary: Mapping[str, Any] | None = None  # all that keep_rows=False leaves. See core/measurements.py

    def shown(self) -> dict[str, np.ndarray]:
        """What users also find in a Model's `info`."""
        shown = {} if self.partitions is None else self.partitions._asdict()
        return shown if self.held_out is None else {**shown, "held_out": self.held_out}
