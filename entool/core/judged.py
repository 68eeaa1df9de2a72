"""Rows with outputs from what never saw them: all that an estimate is made from."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from entool.core.model import Model, models_in
from entool.core.record import Partitions, TrainingRows
from entool.numerics.confidence import Sampling
from entool.numerics.splits import sampling_units

# Each row also trains the fits that score the others, so the errors of a cross-validation rise and fall together in a
# way that their scatter does not show (Bates, Hastie and Tibshirani 2024, JASA 119, 1434). A standard error is
# multiplied by this. docs/performance.md names the simulations that set it.
OVERLAP_INFLATION = 1.25


@dataclass(frozen=True)
class Judged:
    """A row that was tested twice is here twice."""

    rows: np.ndarray  # their numbers among the rows used
    positions: np.ndarray  # and in the user's X
    n_given: int
    outputs: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    units: np.ndarray  # rows with different numbers count as independent
    fits: np.ndarray  # rows with the same number were scored by the same fit
    overlap: float  # the rows tested, over those that one fit trained on. 0 for a model that is not retrained

    @property
    def sampling(self) -> Sampling:
        return Sampling(self.weights, self.units, self.rows, OVERLAP_INFLATION if self.overlap else 1.0)

    def take(self, among: np.ndarray) -> Judged:
        per_row = ("rows", "positions", "outputs", "y", "weights", "units", "fits")
        return replace(self, **{name: getattr(self, name)[among] for name in per_row})

    def first_tests(self) -> Judged:
        """Each row once, in the order of the rows."""
        return self.take(np.unique(self.rows, return_index=True)[1])

    def of_output(self, column: int) -> Judged:
        return replace(self, outputs=self.outputs[:, [column]], y=self.y[:, [column]])

    def on_all_rows(self) -> np.ndarray:
        """The mean output for each row of the user's X, or NaN."""
        sums = np.column_stack([np.bincount(self.positions, column, self.n_given) for column in self.outputs.T])
        counts = np.bincount(self.positions, minlength=self.n_given)
        return sums / np.where(counts > 0, counts, np.nan)[:, None]


def order_of(*models: Model) -> tuple[bool, int]:
    """`ordered` and `gap`, as these models or any inside them declare them."""
    found = [order_of(*models_in(model.params)) for model in models]
    found += [(True, model.params.get("gap", 0)) for model in models if model.params.get("ordered") is True]
    return max(found, default=(False, 0))


def training_units(model: Model, rows: TrainingRows) -> np.ndarray:
    return sampling_units(len(rows.y), rows.groups, *order_of(model))


def judged_in(model: Model, kept: TrainingRows, held_out: np.ndarray, partitions: Partitions | None) -> Judged:
    """From the parts of a record."""
    units, numbers = training_units(model, kept), np.arange(len(held_out))
    about_rows = held_out, kept.y, kept.weights, units, _fits(partitions, kept.positions, units)
    every_row = Judged(numbers, kept.positions, kept.n_given, *about_rows, overlap=1.0)
    return every_row.take(np.isfinite(held_out).all(axis=1))


def _fits(partitions: Partitions | None, positions: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Of repeated partitions the first counts. Without any, each unit was left out alone."""
    if partitions is None:
        return units
    test = partitions.test[positions]
    first = test.argmax(axis=1)
    if test[:, np.unique(first[test.any(axis=1)])].sum(axis=1).max() <= 1:
        return first
    # The test sets overlap, as those of a bootstrap do, so no two units have the same members. The samples keep the
    # shares of the classes, so single rows can be ranked together. Those of groups do not.
    return units if len(np.unique(units)) < len(units) else np.zeros_like(units)
