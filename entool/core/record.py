"""All that a Model knows about single training rows and does not need to predict. `strip` removes it whole."""

from __future__ import annotations

from typing import NamedTuple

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
    X: np.ndarray


@frozen_inside
class Partitions(NamedTuple):
    """Boolean (rows, partitions) matrices. Below the gate they cover the rows that train, and above it all of X."""

    training: np.ndarray
    test: np.ndarray


@frozen_inside
class Record(NamedTuple):
    rows: TrainingRows | None = None
    held_out: np.ndarray | None = None  # (rows, outputs) from fits that did not see the row, or NaN
    partitions: Partitions | None = None
    left_out: np.ndarray | None = None  # the same as `held_out` for entool.matlab, which counts rows of weight 0 too

    def shown(self) -> dict[str, np.ndarray]:
        """What users also find in a Model's `info`."""
        shown = {} if self.partitions is None else self.partitions._asdict()
        return shown if self.held_out is None else {**shown, "held_out": self.held_out}
