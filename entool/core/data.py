"""What a kind's `fit` is given: rows that have passed the gate, and a source of randomness."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from entool.core.frozen import read_only_view
from entool.core.model import Spans
from entool.core.schema import Schema
from entool.core.tasks.task import Task, task_of
from entool.core.views import within_spans
from entool.numerics.signals.batch import Signals
from entool.numerics.splits import Split, disjoint_splits, sampling_units


class Reduction(NamedTuple):
    """What a regression keeps of the task that was reduced to it."""

    strata: np.ndarray | None
    indicators: bool


class Origin(NamedTuple):
    """What the columns were before the core encoded them."""

    schema: Schema
    columns: np.ndarray  # for each column, the one that it was made from


@dataclass(frozen=True, eq=False)
class Data:
    """Training rows, as read-only contiguous arrays. Rows that must have no influence are already gone."""

    X: np.ndarray  # (rows, columns) float64
    y: np.ndarray  # (rows, columns) float64, as the Task encodes it; for classes, one 0/1 column for each
    weights: np.ndarray  # positive, with mean 1
    rows: np.ndarray  # each row's position in the user's X, which is what `gap` counts
    n_given: int  # the number of rows in the user's X
    schema: Schema
    groups: np.ndarray | None = None  # integer codes
    eps: float = 0.0
    ordered: bool = False
    gap: int = 0
    alike: bool = False  # the columns of y are one quantity: the indicators of classes, or the steps of a forecast
    reduction: Reduction | None = None
    origin: Origin | None = None
    wild: np.ndarray | None = None  # a mask of the rows whose y the gate has named as a mistake
    signals: Signals | None = None  # each row's recording. Fits read only the views, so `take` drops these
    recorded: slice | None = None  # once a kind has its views, the columns that came from the recording

    def __post_init__(self) -> None:
        for name in ("X", "y", "weights"):
            object.__setattr__(self, name, read_only_view(np.ascontiguousarray(getattr(self, name), dtype=float)))

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def task(self) -> Task:
        return task_of(self.schema).on(self.y, self.weights)

    @property
    def regress(self) -> bool:
        return self.schema.task == "regression"

    @property
    def classify(self) -> bool:
        return self.schema.task == "classification"

    @property
    def n_outputs(self) -> int:
        return self.schema.n_outputs

    @cached_property
    def strata(self) -> np.ndarray | None:
        """Every split keeps the shares of these."""
        return self.task.strata(self.y) if self.reduction is None else self.reduction.strata

    @property
    def indicators(self) -> bool:
        """Whether y stands for classes, so that a kind may use a loss for them."""
        return self.task.indicators if self.reduction is None else self.reduction.indicators

    def for_tasks(self, tasks: Collection[str]) -> Data | None:
        """As a kind gets them that fits these tasks itself. None if it can only join as a regression."""
        if self.schema.task in tasks:
            return self
        stand_in = self.task.stand_in
        return replace(self, schema=replace(self.schema, task=stand_in)) if stand_in and stand_in in tasks else None

    def as_regression(self, several: bool = False) -> Data:
        """What a kind gets that does not fit the task itself. `several` is its `Kind.several_targets`."""
        if self.regress:
            return self
        reduced = replace(self, alike=True, reduction=Reduction(self.strata, self.task.indicators))
        return reduced.regressing_on(self.task.regression_targets(self.y, self.weights, several))

    @property
    def as_numbers(self) -> np.ndarray:
        """y, for what needs only to see how it goes with X."""
        return self.task.regression_targets(self.y, self.weights)

    def regressing_on(self, y: np.ndarray) -> Data:
        """Any classes stay in the schema, where a user's kind can read them."""
        schema = replace(
            self.schema,
            task="regression",
            n_outputs=y.shape[1],
            output_shape=y.shape[1:],
            output_names=None,
            task_state=None,
        )
        return replace(self, y=y, schema=schema)

    def with_inputs(self, X: np.ndarray) -> Data:
        """With columns that no longer are the user's inputs."""
        return replace(self, X=X, schema=self.schema.of_numbers(X.shape[1]), origin=None)

    def with_encoded(self, X: np.ndarray, sources: np.ndarray) -> Data:
        """As a kind gets them, with further columns that were made from these of the present ones."""
        if not len(sources) and not self.schema.numbered:
            return replace(self, X=X)
        origin = Origin(self.schema, np.r_[np.arange(self.X.shape[1]), sources])
        return replace(self.with_inputs(X), origin=origin)

    @property
    def n_own_columns(self) -> int:
        """Those before any that the core added. A kind's `info` reports on these."""
        return self.X.shape[1] if self.origin is None else len(self.origin.schema.input_of_column)

    @property
    def labels(self) -> np.ndarray:
        """Each row's class, as a column number of y."""
        return self.y.argmax(axis=1)

    @property
    def weighted(self) -> bool:
        return bool(self.weights.min() != self.weights.max())

    @property
    def grouped(self) -> bool:
        """Whether splits go by groups. With a single group they go by rows."""
        return self.groups is not None and bool((self.groups != self.groups[0]).any())

    @property
    def independent(self) -> bool:
        """Whether single rows may be left out. If not, leave-one-out flatters, and `splits` must stand in for it."""
        return not (self.grouped or self.ordered)

    @property
    def units(self) -> np.ndarray:
        """Rows with different numbers count as independent."""
        return sampling_units(len(self), self.groups, self.ordered, self.gap)

    def within(self, spans: Spans) -> Data:
        """With only the covariates and some views of the recordings."""
        return self._of_views(spans, within_spans(self.X, spans))

    def _of_views(self, spans: Spans, X: np.ndarray) -> Data:
        recorded = slice(spans[0][1], X.shape[1])
        schema = self.schema.with_features(recorded.stop - recorded.start)
        return replace(self, X=X, schema=schema, signals=None, recorded=recorded)

    def take(self, rows: np.ndarray, weights: np.ndarray | None = None, spans: Spans | None = None) -> Data:
        """The rows with these increasing numbers, optionally with new positive weights, and `within` the spans."""
        weights = self.weights[rows] if weights is None else weights
        groups = None if self.groups is None else self.groups[rows]
        reduction = self.reduction
        if reduction is not None and reduction.strata is not None:
            reduction = reduction._replace(strata=reduction.strata[rows])
        per_row: dict[str, Any] = {
            "X": self.X[rows] if spans is None else within_spans(self.X, spans, rows),
            "signals": None,
            "y": self.y[rows],
            "weights": weights / weights.mean(),
            "rows": self.rows[rows],
            "wild": None if self.wild is None else self.wild[rows],
        }
        taken = replace(self, groups=groups, reduction=reduction, **per_row)
        return taken if spans is None else taken._of_views(spans, taken.X)

    def splits(self, count: int, rng: np.random.Generator, repeat: int = 0) -> list[Split]:
        """Up to `count` (training, test) pairs with disjoint test sets that honour groups, order, gap and strata.

        There are fewer where there are too few rows or groups, and none for a single row.
        """
        return disjoint_splits(
            count,
            rng,
            self.rows,
            strata=self.strata,
            groups=self.groups if self.grouped else None,
            ordered=self.ordered,
            gap=self.gap,
            repeat=repeat,
        )

    def holdout(self, fraction: float, rng: np.random.Generator, repeat: int = 0) -> Split | None:
        """One of those splits, with about this share of the rows as its test set. If ordered, the latest."""
        splits = self.splits(max(2, round(1 / fraction)), rng, repeat)
        return splits[-1] if splits else None


@dataclass(frozen=True)
class Context:
    """The randomness of one fit. Jobs take children by number, so their order of running does not matter."""

    seed: int
    held_out: bool = True  # False: nobody will read the held-out outputs, so a kind may save itself the work

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def child(self, *numbers: int) -> Context:
        return Context(int(np.random.SeedSequence(self.seed, spawn_key=numbers).generate_state(1, np.uint64)[0]))
