"""What a task decides. Code outside this folder asks the Task, and never assumes a loss or a layout of y.

Below the gate y is a (rows, columns) matrix that only its Task can read. A model computes (rows, outputs), which need
not have y's width. Methods that take outputs accept further axes between the first and the last, such as members.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import Any, ClassVar

import numpy as np

from entool.core.gate.leaks import equal_columns
from entool.core.gate.targets import Targets
from entool.core.judged import Judged
from entool.core.model import Decision, Fields
from entool.core.schema import Schema
from entool.numerics.confidence import Metric, Sampling
from entool.numerics.ensemble_weights import DOUBT, convex_weights
from entool.numerics.inference import Inference
from entool.numerics.losses import Loss
from entool.numerics.recalibration import FEWEST_FOR_A_SLOPE
from entool.runtime.messages import Refusal
from entool.runtime.warnings import warn


class Task(ABC):
    """The methods that are not abstract suit a task whose outputs are means of something that y shows."""

    name: ClassVar[str]
    measure: ClassVar[str]  # the name of the mean of `row_losses`
    squared_measure: ClassVar[str]  # that of the mean of `squared_distances`
    second_metric: ClassVar[str]  # what `compare` shows beside the measure
    quantities: ClassVar[bool] = False  # each output is a quantity in y's units: it can have an interval, or be a sum
    indicators: ClassVar[bool] = False  # the regression targets are all 0 or 1

    def __init__(self, schema: Schema) -> None:
        self.schema = schema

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

    def copies_of(self, y: np.ndarray, X: np.ndarray) -> list[int]:
        """The inputs that give y away."""
        return equal_columns(X, y)

    def strata(self, y: np.ndarray) -> np.ndarray | None:
        """A number from 0 for each row. Every split keeps their shares."""
        return None

    def training_loss(self, name: str | None, eps: float) -> Loss:
        """For a kind that fits this task itself. `name` is what the user chose, if the task leaves a choice."""
        raise NotImplementedError(f"A kind claims to fit {self.name}, which has no training loss.")

    # Kinds that do not fit the task themselves

    def regression_targets(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """What such a kind regresses on."""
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
        return Refusal(
            f"{kind} is for {' and '.join(its_tasks)}, and this task is {self.name}.", "Choose another kind."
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

    @abstractmethod
    def metrics(self, judged: Judged, positive: int | None, decision: Decision | None) -> dict[str, Metric]:
        """`positive` is what `positive_column` gave."""

    metrics_of_a_class: ClassVar[tuple[str, ...]] = ()  # those that `metrics` leaves out for want of a `positive`
    metrics_of_a_decision: ClassVar[tuple[str, ...]] = ()  # those that `with_threshold` changes

    @property
    def positive_columns(self) -> list[int | None]:
        """All that `positive_column` can give."""
        return [None]

    def risks(self, judged: Judged, positive: int | None, purpose: str) -> tuple[np.ndarray, np.ndarray]:
        """Each row's probability of an event, and 1 where it happened."""
        raise ValueError(f"{purpose} is about the risk of an event, and this is a {self.name}. Train a classifier.")

    def positive_column(self, positive: Any, decision: Decision | None = None) -> int | None:
        if positive is not None:
            raise ValueError(f"positive names a class, and this is a {self.name}. Leave it out.")
        return None

    def metric_notes(self, positive: int | None, decision: Decision | None) -> list[str]:
        return []

    def method_notes(self, judged: Judged, positive: int | None) -> list[str]:
        """What a reader must know of how these rows' metrics were computed."""
        return []

    def decision_notes(self, decision: Decision | None) -> list[str]:
        return []

    # Ensembles

    calibrated: ClassVar[bool] = False  # whether ensembles share a temperature, and pipelines recalibrate

    def ensemble_weights(
        self, outputs: np.ndarray, y: np.ndarray, weights: np.ndarray, units: np.ndarray, seed: int
    ) -> np.ndarray:
        """Convex weights for the models, from their held-out (rows, models, outputs)."""
        return convex_weights(outputs - self.truth(y)[:, None], weights, units, seed, DOUBT)

    def fit_temperature(self, outputs: np.ndarray, shares: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
        """For `tempered`, from held-out (rows, members, outputs). Asked only if `calibrated`."""
        return 1.0

    def own_temperatures(self, outputs: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The same for each of the members alone."""
        return np.array([self.fit_temperature(outputs, alone, y, weights) for alone in np.eye(outputs.shape[1])])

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
        return recalibration["slope"] * outputs + recalibration["offsets"]

    # What the user gets

    @abstractmethod
    def predictions(self, outputs: np.ndarray, decision: Decision | None) -> np.ndarray:
        """What `predict` returns."""

    def in_layout(self, outputs: np.ndarray) -> np.ndarray:
        """Outputs as `out_of_train`, `predict_members` and their like return them."""
        return outputs

    @property
    def output_names(self) -> tuple[str, ...]:
        count = self.schema.n_outputs
        return ("y",) if count == 1 else tuple(f"y{at}" for at in range(count))

    def facts(self) -> list[str]:
        """For the title of print(model)."""
        return []

    # Coefficients

    linear_rules: ClassVar[tuple[str, ...]] = ()  # the ways of combining linear members that give a linear model

    def linear_scale(self, outputs: np.ndarray) -> np.ndarray:
        """What coefficients are the slopes of."""
        return outputs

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

    @property
    def log_odds(self) -> bool:
        """Whether that is what the shown coefficients are."""
        return False


TASKS: dict[str, type[Task]] = {}


def task_of(schema: Schema) -> Task:
    return TASKS[schema.task](schema)
