"""Classes. y is one 0/1 column for each, the outputs are their probabilities, and the log loss judges them."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, ClassVar, cast

import numpy as np

from entool.core.gate.labels import indicators_of, known_codes, learn_labels, tightened
from entool.core.gate.leaks import renamings
from entool.core.gate.targets import Targets
from entool.core.judged import Judged
from entool.core.model import Decision, Fields
from entool.core.schema import Schema
from entool.core.tasks import class_metrics
from entool.core.tasks.task import TASKS, Readout, Task
from entool.numerics import calibration, recalibration
from entool.numerics.calibration import Link
from entool.numerics.confidence import Metric, Sampling
from entool.numerics.ensemble_weights import mixture_weights
from entool.numerics.inference import Inference, logistic_regression
from entool.numerics.losses import LogLoss, Loss
from entool.numerics.probabilities import LEAST_PROBABILITY, log_of, softmax
from entool.runtime.messages import Refusal, listing
from entool.runtime.warnings import warn


class Classification(Task):
    name = "classification"
    measure, squared_measure, second_metric = "log loss", "Brier score", "accuracy"
    indicators = calibrated = tuned_alone = True
    intervals = (
        "Wilson intervals for proportions (Wilson 1927), score intervals (Newcombe 2006) with a jackknife variance for "
        "any AUC or average precision, and otherwise jackknife intervals"
    )
    plain_kind = "logistic"
    linear_rules: ClassVar[tuple[str, ...]] = ("product",)  # a mean of probabilities is not linear in their logarithms
    metrics_of_a_class: ClassVar[tuple[str, ...]] = ("average_precision", *class_metrics.OF_ONE_CLASS)
    metrics_of_a_decision: ClassVar[tuple[str, ...]] = ("accuracy", "sensitivity", "specificity", "ppv", "npv")

    @staticmethod
    def of(names: list[str]) -> Classification:
        """For another task's outputs, seen as these classes."""
        return Classification(Schema(1, Classification.name, classes=np.array(names)))

    @property
    def classes(self) -> np.ndarray:
        return np.asarray(self.schema.classes)

    @classmethod
    def recognizes(cls, y: Targets) -> bool:
        """Text, booleans and categoricals; of numbers, exactly {0, 1} or {-1, 1}."""
        return y.holds_labels or (y.whole_codes in ([0, 1], [-1, 1]) and y.training_values.shape[1] == 1)

    @classmethod
    def learn(cls, y: Targets) -> tuple[np.ndarray, dict[str, Any]]:
        labels = learn_labels(y.columns, y.declared)
        return indicators_of(labels.codes, len(labels.levels)), {"classes": tightened(labels.levels)}

    def encode(self, y: Targets) -> np.ndarray:
        (column,) = y.matching(self.schema.output_names, 1)
        return indicators_of(known_codes(column, self.classes), len(self.classes))

    def fits_its_schema(self) -> bool:
        listed = isinstance(self.schema.classes, np.ndarray) and self.classes.shape == (self.schema.n_outputs,)
        return listed and self.schema.output_shape in ((), (1,))

    def copies_of(self, y: np.ndarray, X: np.ndarray) -> list[int]:
        return renamings(X, self.strata(y[:, y.any(axis=0)]))

    def strata(self, y: np.ndarray) -> np.ndarray:
        return y.argmax(axis=1)

    def training_loss(self, name: str | None, eps: float) -> Loss:
        return LogLoss()

    def constant(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return LogLoss().outputs(LogLoss().best_constant(LogLoss().targets(y), weights)[None])[0]

    def regression_targets(self, y: np.ndarray, weights: np.ndarray, several: bool = False) -> np.ndarray:
        return LogLoss().targets(y)

    def fit_link(self, held_out: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Fields:
        return calibration.fit_link(held_out, y, weights)

    def linked(self, link: Fields, scores: np.ndarray) -> np.ndarray:
        return calibration.linked(cast(Link, link), scores)

    def fit_recalibration(self, held_out: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Fields | None:
        return calibration.fit_link(held_out, y, weights, logs=True) if np.isfinite(held_out).any() else None

    def refusal(self, kind: str, its_tasks: Collection[str]) -> str:
        if "regression" not in its_tasks or self.stand_in:
            return super().refusal(kind, its_tasks)
        return Refusal(f"{kind} cannot classify.", "Choose another kind, or pass task='regression' if y is a quantity.")

    def row_losses(self, outputs: np.ndarray, y: np.ndarray) -> np.ndarray:
        return LogLoss.of_probabilities(y, outputs)

    def squared_distances(self, differences: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.square(differences).sum(axis=-1)

    def metrics(self, judged: Judged, positive: int | None, decision: Decision | None) -> dict[str, Metric]:
        decided = self.decided(judged.outputs, decision)
        of_a_class = {} if positive is None else class_metrics.of_one_class(judged, decided, positive)
        return class_metrics.of_all_classes(judged, decided, positive) | of_a_class

    @property
    def positive_columns(self) -> list[int | None]:
        return [None, *range(len(self.classes))]

    def as_classes(self, judged: Judged, positive: int | None) -> tuple[Task, Judged, int | None]:
        return self, judged, positive

    def decided(self, outputs: np.ndarray, decision: Decision | None) -> np.ndarray:
        """The likeliest, unless `with_threshold` set another rule."""
        if decision is None:
            return outputs.argmax(axis=1)
        positive, threshold = decision
        others = outputs.copy()
        others[:, positive] = -1
        return np.where(outputs[:, positive] >= threshold, positive, others.argmax(axis=1))

    @property
    def two_classes(self) -> bool:
        return len(self.classes) == 2

    def positive_column(self, positive: Any, decision: Decision | None = None) -> int | None:
        """By default that of the decision, or of the larger of two numbers or booleans, and else None."""
        labels = self.classes.tolist()
        if positive is None and decision is not None:
            return decision.positive
        if positive is None:
            return 1 if len(labels) == 2 and isinstance(labels[1], int | float) else None
        if np.ndim(positive) or positive not in labels:
            raise ValueError(f"positive must be one of the classes {listing(labels)}, not {positive!r}.")
        return labels.index(positive)

    def metric_notes(self, positive: int | None, decision: Decision | None) -> list[str]:
        if positive is None:
            return ["For sensitivity, specificity and other metrics of one class, name it with positive=."]
        rule = self.decision_notes(decision) or ["The likeliest class is predicted; with_threshold sets another rule."]
        return [f"The positive class is {self.output_names[positive]}.", *rule]

    def method_notes(self, judged: Judged, positive: int | None) -> list[str]:
        return class_metrics.ranking_notes(judged, positive)

    def decision_notes(self, decision: Decision | None) -> list[str]:
        if decision is None:
            return []
        name = self.output_names[decision.positive]
        return [f"The class {name} is predicted where its probability reaches the threshold {decision.threshold:g}."]

    def ensemble_weights(
        self, outputs: np.ndarray, y: np.ndarray, weights: np.ndarray, units: np.ndarray, seed: int
    ) -> np.ndarray:
        return mixture_weights((outputs * y[:, None]).sum(axis=2), weights, units, seed)

    def fit_temperature(self, outputs: np.ndarray, shares: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
        return calibration.fit_temperature(outputs, shares, y, weights)

    def own_temperatures(self, outputs: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return calibration.own_temperatures(outputs, y, weights)

    def tempered(self, outputs: np.ndarray, temperature: float | np.ndarray) -> np.ndarray:
        return calibration.tempered(outputs, temperature)

    def normalized(self, outputs: np.ndarray) -> np.ndarray:
        outputs = np.maximum(outputs, LEAST_PROBABILITY)
        return outputs / outputs.sum(axis=1, keepdims=True)

    def fit_site(
        self, outputs: np.ndarray, shares: np.ndarray, y: np.ndarray, weights: np.ndarray, slope: bool
    ) -> Fields:
        return recalibration.of_probabilities(outputs, shares, y, weights, slope)

    def check_site(self, y: np.ndarray, slope: bool) -> None:
        counts = y.sum(axis=0)
        if np.count_nonzero(counts) < 2:
            only = self.output_names[counts.argmax()]
            raise ValueError(f"All of these rows are {only}, which says nothing of the odds. Give rows of every class.")
        if counts.min() < (recalibration.FEWEST_FOR_A_SLOPE if slope else 1):
            warn(
                f"Only {counts.min():.0f} of these rows are {self.output_names[counts.argmin()]}, so the recalibration "
                f"is mostly chance. Give more rows{', or pass slope=False to shift the odds only' if slope else ''}."
            )

    def predictions(self, outputs: np.ndarray, decision: Decision | None) -> np.ndarray:
        return self.classes[self.decided(outputs, decision)].reshape(len(outputs), *self.schema.output_shape)

    def readout(self, positive: Any = None, output: Any = None, decision: Decision | None = None) -> Readout:
        names, column = self.output_names, self.positive_column(positive, decision)
        if output is not None:
            raise ValueError("output is for a regression. Name the class with positive=.")
        if column is None and not self.two_classes:
            raise ValueError(f"explain is about one output. Name it with positive=: {listing(names)}.")
        column = 1 if column is None else column
        return Readout(np.eye(1, len(names), column)[0], 0.0, f"probability of {names[column]}")

    def outcomes(self, y: np.ndarray) -> dict[str, np.ndarray]:
        return super().outcomes(y > 0)

    @property
    def output_names(self) -> tuple[str, ...]:
        return tuple(map(str, self.classes.tolist()))

    def facts(self) -> list[str]:
        return [f"classes {listing(self.classes.tolist())}"]

    def linear_scale(self, outputs: np.ndarray) -> np.ndarray:
        return log_of(outputs)

    def from_linear_scale(self, scores: np.ndarray) -> np.ndarray:
        return softmax(scores)

    def linked_coefficients(
        self, link: Fields | None, temperature: float | None, table: np.ndarray
    ) -> np.ndarray | None:
        """Of the log probabilities, up to what all classes share."""
        if link is not None:
            if table.shape[1] == 1:  # one output s stands for the scores (1 - s, s)
                table = np.hstack([-table, table])
                table[-1, 0] += 1
            table = link["slope"] * table
            table[-1] += link["offsets"]
        return table / (temperature or 1.0)

    def shown_coefficients(self, table: np.ndarray) -> tuple[np.ndarray, tuple[str, ...]]:
        if len(self.classes) == 2:
            return table[:, 1] - table[:, 0], (f"log odds of {self.output_names[1]}",)
        return table - table.mean(axis=1, keepdims=True), self.output_names

    def unpenalized_fit(self, design: np.ndarray, y: np.ndarray, sampling: Sampling) -> list[Inference]:
        return [logistic_regression(design, y[:, 1], sampling)] if self.two_classes else []

    def reversed_for(self, positive: Any) -> bool:
        if positive is not None and not self.two_classes:
            raise ValueError("With more than two classes each has coefficients of its own. Leave positive out.")
        return self.positive_column(positive) == 0

    @property
    def ratio(self) -> str | None:
        return "odds ratio" if self.two_classes else None


TASKS[Classification.name] = Classification
