"""What a task decides. Code outside this folder asks the Task, and never assumes a loss or a layout of y.

Below the gate y is a (rows, columns) matrix that only its Task can read. A model computes (rows, outputs), which need
not have y's width. Methods that take outputs accept further axes between the first and the last, such as members.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from entool.core.gate.leaks import equal_columns
from entool.core.gate.magnitudes import Titles
from entool.core.gate.targets import Targets
from entool.core.judged import Judged
from entool.core.model import Decision, Fields
from entool.core.schema import Schema
from entool.numerics.confidence import Metric, Sampling
from entool.numerics.ensemble_weights import DOUBT, convex_weights
from entool.numerics.inference import Inference
from entool.numerics.losses import Loss
from entool.numerics.rates import Rates
from entool.numerics.recalibration import FEWEST_FOR_A_SLOPE
from entool.runtime.checks import position_of
from entool.runtime.messages import Refusal, listing
from entool.runtime.warnings import warn


class Readout(NamedTuple):
    """One number for each row, which is linear in the outputs. So that of a mean is the mean of its members'."""

    weights: np.ndarray
    constant: float
    name: str

    def of(self, outputs: np.ndarray) -> np.ndarray:
        return np.einsum("...k,k->...", outputs, self.weights) + self.constant


class Task(ABC):
    """The methods that are not abstract suit a task whose outputs are means of something that y shows."""

    name: ClassVar[str]
    measure: ClassVar[str]  # the name of the mean of `row_losses`
    squared_measure: ClassVar[str]  # that of the mean of `squared_distances`
    second_metric: ClassVar[str]  # what `compare` shows beside the measure
    quantities: ClassVar[bool] = False  # each output is a quantity in y's units: it can have an interval, or be a sum
    indicators: ClassVar[bool] = False  # the regression targets are all 0 or 1
    stand_in: ClassVar[str | None] = None  # a task with the same y and outputs, whose kinds may take this one for it
    tuned_alone: ClassVar[bool] = False  # a single model's held-out outputs have also fitted its link
    log_link: ClassVar[bool] = False  # a kind that fits it itself computes one score, from `rates`
    weights_are_exposures: ClassVar[bool] = False  # they say how precise a row's y is, not how many rows it stands for

    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    def on(self, y: np.ndarray, weights: np.ndarray) -> Self:
        """For judging these rows or some of them. A row's loss may depend on the sample, as censoring weights do."""
        return self

    def at(self, time: Any) -> Self:
        """With the user's `time`, for what it shows and measures."""
        if time is not None:
            raise ValueError(f"time is for a survival model, and this task is {self.name}. Leave it out.")
        return self

    # Reading y

    @classmethod
    def recognizes(cls, y: Targets) -> bool:
        """Whether this is the task that a user means by y alone."""
        return False

    @classmethod
    @abstractmethod
    def learn(cls, y: Targets) -> tuple[np.ndarray, dict[str, Any]]:
        """The checked training y as a matrix, and the Schema's fields that describe it."""

    @abstractmethod
    def encode(self, y: Targets) -> np.ndarray:
        """A y to judge a model by, as the same matrix."""

    def fits_its_schema(self) -> bool:
        """For a schema that was read from a file."""
        return True

    def without_rows(self) -> Schema:
        """For keep_rows=False: with nothing that it has learned about single rows."""
        return self.schema

    def wild_rows(self, y: np.ndarray, titles: Titles, rows: np.ndarray) -> np.ndarray | None:
        """Warn of values that lie apart. Returns a mask of the rows that the default population leaves out, if any."""
        return None

    def check_new_rows(self, y: np.ndarray) -> None:  # noqa: B027
        """Warn if a y to judge the model by is unlike the training rows' in a way that `encode` cannot refuse."""

    def copies_of(self, y: np.ndarray, X: np.ndarray) -> list[int]:
        """The inputs that give y away."""
        return equal_columns(X, y)

    def strata(self, y: np.ndarray) -> np.ndarray | None:
        """A number from 0 for each row. Every split keeps their shares."""
        return None

    def training_loss(self, name: str | None, eps: float) -> Loss:
        """For a kind that fits this task itself. `name` is what the user chose, if the task leaves a choice."""
        raise NotImplementedError(f"A kind claims to fit {self.name}, which has no training loss.")

    def rates(self, y: np.ndarray, weights: np.ndarray) -> Rates:
        """Asked only if `log_link`."""
        raise NotImplementedError(f"{self.name} has no log link.")

    def constant(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The best outputs for a model that ignores X."""
        return np.average(self.truth(y), axis=0, weights=weights)

    # Kinds that do not fit the task themselves

    def regression_targets(self, y: np.ndarray, weights: np.ndarray, several: bool = False) -> np.ndarray:
        """What such a kind regresses on. With `several`, further columns cost it next to nothing."""
        return self.truth(y)

    def fit_link(self, held_out: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Fields:
        """Plain data for `linked`, from that regression's outputs for rows that it did not see, or NaN."""
        return {}

    def linked(self, link: Fields, scores: np.ndarray) -> np.ndarray:
        return scores

    def fit_recalibration(self, held_out: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Fields | None:
        """A link that corrects overconfident outputs of the task itself. Asked only if `calibrated`."""
        return None

    def refusal(self, kind: str, its_tasks: Collection[str]) -> str:
        """For a kind that neither fits this task nor joins it as a regression."""
        other = f", or pass task={next(iter(its_tasks))!r}" if len(its_tasks) == 1 else ""
        return Refusal(
            f"{kind} is for {' and '.join(its_tasks)}, and this task is {self.name}.", f"Choose another kind{other}."
        )

    # Judging outputs

    @abstractmethod
    def row_losses(self, outputs: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Without the last axis."""

    def selection_losses(self, outputs: np.ndarray, y: np.ndarray, all_y: np.ndarray) -> np.ndarray:
        """The losses by which members are chosen. `all_y` may set their scale."""
        return self.row_losses(outputs, y)

    @property
    def selection_measure(self) -> str:
        return self.measure

    def truth(self, y: np.ndarray) -> np.ndarray:
        """What perfect outputs would be."""
        return y

    def squared_distances(self, differences: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The error for which E = Ē - Ā holds: any weighted sum of squares along the last axis."""
        return np.square(differences).mean(axis=-1)

    def weighted_errors(self, differences: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Linear in the differences, with squares that sum to a multiple of `squared_distances`."""
        return differences

    def has_the_y_of(self, other: Task) -> bool:
        return (self.name, self.output_names) == (other.name, other.output_names)

    def outputs_from(self, other: Task, outputs: np.ndarray) -> np.ndarray:
        """Those of a model that `has_the_y_of` this one, as this one would have them."""
        return outputs

    def observed_and_expected(self, outputs: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Two (rows, columns) tables whose difference is each row's residual."""
        return self.truth(y), outputs

    @abstractmethod
    def metrics(self, judged: Judged, positive: int | None, decision: Decision | None) -> dict[str, Metric]:
        """`positive` is what `positive_column` gave."""

    metrics_of_a_class: ClassVar[tuple[str, ...]] = ()  # those that `metrics` leaves out for want of a `positive`
    metrics_of_a_decision: ClassVar[tuple[str, ...]] = ()  # those that `with_threshold` changes

    @property
    def positive_columns(self) -> list[int | None]:
        """All that `positive_column` can give."""
        return [None]

    def as_classes(self, judged: Judged, positive: int | None) -> tuple[Task, Judged, int | None]:
        """The same three as a classification, for what is about the risk of an event."""
        raise ValueError(f"This needs the risk of an event, and a model for {self.name} has none. Train a classifier.")

    def decided(self, outputs: np.ndarray, decision: Decision | None) -> np.ndarray:
        """Each row's class, as a column number."""
        raise ValueError(f"This needs classes, and a model for {self.name} has none. Train a classifier.")

    @property
    def two_classes(self) -> bool:
        return False

    def positive_column(self, positive: Any, decision: Decision | None = None) -> int | None:
        if positive is not None:
            raise ValueError(f"positive names a class, and this task is {self.name}. Leave it out.")
        return None

    def judged_up_to(self) -> float | None:
        """For a loss that is a mean over time: how far the rows that this task is `on` take it."""
        return None

    def metric_notes(self, positive: int | None, decision: Decision | None) -> list[str]:
        return []

    def method_notes(self, judged: Judged, positive: int | None) -> list[str]:
        """What a reader must know of how these rows' metrics were computed."""
        return []

    intervals: ClassVar[str] = "jackknife intervals on a logarithmic scale"  # these three are for a paper's method

    @property
    def subject(self) -> str:
        return self.name

    def method_sentences(self) -> list[str]:
        return []

    def decision_notes(self, decision: Decision | None) -> list[str]:
        return []

    def prediction_notes(self, decision: Decision | None) -> list[str]:
        """For print(model)."""
        return self.decision_notes(decision)

    # Ensembles

    calibrated: ClassVar[bool] = False  # whether ensembles share a temperature, and pipelines recalibrate

    def ensemble_weights(
        self, outputs: np.ndarray, y: np.ndarray, weights: np.ndarray, units: np.ndarray, seed: int
    ) -> np.ndarray:
        """Convex weights for the models, from their held-out (rows, models, outputs)."""
        return convex_weights(
            self.weighted_errors(outputs - self.truth(y)[:, None], y[:, None]), weights, units, seed, DOUBT
        )

    def fit_temperature(self, outputs: np.ndarray, shares: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
        """For `tempered`, from held-out (rows, members, outputs). Asked only if `calibrated`."""
        return 1.0

    def own_temperatures(self, outputs: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray | None:
        """The same for each of the members alone, or None if they only share one."""
        return None

    def tempered(self, outputs: np.ndarray, temperature: float | np.ndarray) -> np.ndarray:
        """Temperatures multiply: two in turn are their product."""
        return outputs

    def normalized(self, outputs: np.ndarray) -> np.ndarray:
        """Valid outputs, from the members' median of each."""
        return outputs

    # A new site. A recalibration is slope * linear_scale(outputs) + offsets

    def fit_site(
        self, outputs: np.ndarray, shares: np.ndarray, y: np.ndarray, weights: np.ndarray, slope: bool
    ) -> Fields:
        """For `recalibrated`, so that the mean of these (rows, members, outputs), each recalibrated, fits y."""
        raise ValueError(f"A model for {self.name} cannot be recalibrated. Train it anew on the site's rows.")

    def check_site(self, y: np.ndarray, slope: bool) -> None:
        """Refuse, or warn of, too little to go by."""
        if slope and len(y) < FEWEST_FOR_A_SLOPE:
            warn(f"A slope from {len(y)} rows is mostly chance. Give more rows, or pass slope=False to shift only.")

    def recalibrated(self, recalibration: Fields, outputs: np.ndarray) -> np.ndarray:
        return self.from_linear_scale(recalibration["slope"] * self.linear_scale(outputs) + recalibration["offsets"])

    # What the user gets

    @abstractmethod
    def predictions(self, outputs: np.ndarray, decision: Decision | None) -> np.ndarray:
        """What `predict` returns."""

    def in_layout(self, outputs: np.ndarray) -> np.ndarray:
        """Outputs as `out_of_train`, `predict_members` and their like return them."""
        return outputs

    def readout(self, positive: Any = None, output: Any = None, decision: Decision | None = None) -> Readout:
        """The one number that `explain` is about."""
        self.positive_column(positive)
        names = self.output_names
        if output is None and len(names) > 1:
            raise ValueError(f"explain is about one output. Name it with output=: {listing(names)}.")
        column = 0 if output is None else position_of("output", output, names)
        return Readout(np.eye(1, len(names), column)[0], 0.0, f"predicted {names[column]}")

    def spread(self, deviations: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """What `disagreement` returns, from the members' (rows, members, outputs) less their mean."""
        return np.sqrt(self.squared_distances(deviations, deviations) @ shares)

    def error_unit(self, outputs: np.ndarray, y: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """From held-out outputs: how the size of an error goes with the output, as far as the task knows."""
        return np.ones_like

    def possible_bounds(self, low: np.ndarray, outputs: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """An interval about the outputs, with ends that y can take."""
        return low, high

    def outcomes(self, y: np.ndarray) -> dict[str, np.ndarray]:
        """What a table of the cohort lists: numbers, or booleans to count."""
        return dict(zip(self.output_names, self.truth(y).T, strict=True))

    @property
    def output_names(self) -> tuple[str, ...]:
        """Those of the columns that `in_layout` gives."""
        count = self.schema.n_outputs
        return ("y",) if count == 1 else tuple(f"y{at}" for at in range(count))

    def facts(self) -> list[str]:
        """For the title of print(model)."""
        return []

    # Coefficients

    linear_in: ClassVar[str] = ""  # for a message: on which scale
    linear_kinds: ClassVar[str] = "ridge, lasso, pls, logistic or lda"
    plain_kind: ClassVar[str] = "ridge"  # without a penalty, it is the `unpenalized_fit`
    linear_rules: ClassVar[tuple[str, ...]] = ()  # the ways of combining linear members that give a linear model

    def linear_scale(self, outputs: np.ndarray) -> np.ndarray:
        """What coefficients are the slopes of."""
        return outputs

    def from_linear_scale(self, scores: np.ndarray) -> np.ndarray:
        return scores

    def linked_coefficients(
        self, link: Fields | None, temperature: float | None, table: np.ndarray
    ) -> np.ndarray | None:
        """A (columns + 1, outputs) table of slopes and intercepts after the link and the temperature, if it is one."""
        return table if link is None and temperature is None else None

    def shown_coefficients(self, table: np.ndarray) -> tuple[np.ndarray, tuple[str, ...]]:
        """The table as `coefficients` returns it, and the names of its columns."""
        return self.in_layout(table), self.output_names

    def unpenalized_fit(self, design: np.ndarray, y: np.ndarray, sampling: Sampling) -> list[Inference]:
        """One for each column of `shown_coefficients`, or none if the task has no such fit."""
        return []

    def reversed_for(self, positive: Any) -> bool:
        """Whether the coefficients for this positive class are minus those of `shown_coefficients`."""
        self.positive_column(positive)
        return False

    def intercept_names(self) -> dict[str, int] | None:
        """Unless there is one intercept for each shown column: those to show, each with its column of the table."""
        return None

    @property
    def ratio(self) -> str | None:
        """What the exp of a shown coefficient is called, if it means anything."""
        return None


TASKS: dict[str, type[Task]] = {}


def task_of(schema: Schema) -> Task:
    return TASKS[schema.task](schema)
