"""Ordered grades. As for classes, y is one 0/1 column for each and the outputs are their probabilities.

The ranked probability score judges them: the mean over k of the squared error of P(grade > k). Epstein (1969), Journal
of Applied Meteorology 8, 985.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np

from entool.core.gate.labels import indicators_of, learn_grades, tightened
from entool.core.gate.magnitudes import Titles
from entool.core.gate.targets import Targets
from entool.core.gate.wild_values import warn_of_wild_amounts
from entool.core.judged import Judged
from entool.core.model import Decision, Fields
from entool.core.tasks import class_metrics
from entool.core.tasks.classification import Classification
from entool.core.tasks.task import TASKS, Readout, Task
from entool.numerics import grade_link, recalibration, scores
from entool.numerics.confidence import Error, Metric, Sampling
from entool.numerics.grade_link import GradeLink, exceeding
from entool.numerics.inference import Inference, ordinal_regression
from entool.runtime.messages import listing


class Ordinal(Classification):
    name = "ordinal"
    measure = squared_measure = "ranked probability score"
    second_metric = "weighted_kappa"
    stand_in = Classification.name
    indicators = False
    linear_in = " in the log odds of a higher grade"
    linear_kinds = plain_kind = "proportional_odds"
    linear_rules = ()
    metrics_of_a_class = ("auc", "calibration_slope", *class_metrics.OF_ONE_CLASS)
    metrics_of_a_decision = (*Classification.metrics_of_a_decision, "weighted_kappa", "mae")

    @classmethod
    def recognizes(cls, y: Targets) -> bool:
        return False

    @classmethod
    def learn(cls, y: Targets) -> tuple[np.ndarray, dict[str, Any]]:
        grades = learn_grades(y.columns)
        return indicators_of(grades.codes, len(grades.levels)), {"classes": tightened(grades.levels)}

    def wild_rows(self, y: np.ndarray, titles: Titles, rows: np.ndarray) -> None:
        if self.classes.dtype.kind in "iuf":
            warn_of_wild_amounts(y @ self.classes[:, None].astype(float), titles, rows)

    def regression_targets(self, y: np.ndarray, weights: np.ndarray, several: bool = False) -> np.ndarray:
        return grade_link.regression_targets(y, several)

    def fit_link(self, held_out: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Fields:
        return grade_link.fit_link(held_out, y, weights)

    def linked(self, link: Fields, scores: np.ndarray) -> np.ndarray:
        """A pipeline's recalibration, and a kind that took the grades for classes, have the link of classes."""
        return (
            grade_link.linked(cast(GradeLink, link), scores) if "intercepts" in link else super().linked(link, scores)
        )

    def squared_distances(self, differences: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.square(exceeding(differences)).mean(axis=-1)

    def weighted_errors(self, differences: np.ndarray, y: np.ndarray) -> np.ndarray:
        return exceeding(differences)

    def row_losses(self, outputs: np.ndarray, y: np.ndarray) -> np.ndarray:
        return self.squared_distances(outputs - y, y)

    def decided(self, outputs: np.ndarray, decision: Decision | None) -> np.ndarray:
        """The median: the lowest grade up to which half of the probability lies. A threshold decides on which side."""
        above = exceeding(outputs)
        median = np.count_nonzero(above > 0.5 + 1e-12, axis=1)
        if decision is None:
            return median
        grade, threshold = decision
        return np.where(above[:, grade - 1] >= threshold, np.maximum(median, grade), np.minimum(median, grade - 1))

    def metrics(self, judged: Judged, positive: int | None, decision: Decision | None) -> dict[str, Metric]:
        decided, true = self.decided(judged.outputs, decision), judged.y.argmax(axis=1)
        of_grades = class_metrics.of_all_classes(judged, decided, None)
        one_grade_off = 0.25 / (len(self.classes) - 1)
        found = {
            "rps": Error(scores.mean_of(self.row_losses(judged.outputs, judged.y)), mistake=one_grade_off, most=1.0),
            "weighted_kappa": Error(partial(scores.weighted_kappa, decided, true), most=2.0, shortfall=True),
            "mae": Error(scores.mean_of(np.abs(decided - true).astype(float)), mistake=1.0),
            "accuracy": of_grades["accuracy"],
            "log_loss": of_grades["log_loss"],
        }
        if positive is None:
            return found
        cut, flagged = self.as_classes(judged, positive)[1], (decided >= positive).astype(np.intp)
        of_the_cut = class_metrics.of_all_classes(cut, flagged, 1) | class_metrics.of_one_class(cut, flagged, 1)
        return found | {name: of_the_cut[name] for name in self.metrics_of_a_class}

    def as_classes(self, judged: Judged, positive: int | None) -> tuple[Task, Judged, int | None]:
        """A positive grade stands for that grade or a higher one."""
        if positive is None:
            return self, judged, None
        outputs, y = (np.add.reduceat(table, [0, positive], axis=1) for table in (judged.outputs, judged.y))
        name = self.output_names[positive]
        return Classification.of([f"below {name}", f"{name} or higher"]), replace(judged, outputs=outputs, y=y), 1

    @property
    def positive_columns(self) -> list[int | None]:
        return [None, *range(1, len(self.classes))]

    def positive_column(self, positive: Any, decision: Decision | None = None) -> int | None:
        column = super().positive_column(positive, decision)
        if column == 0:
            raise ValueError(f"positive is a grade and all above it, so it cannot be the lowest, {positive!r}.")
        return 1 if len(self.classes) == 2 else column

    def metric_notes(self, positive: int | None, decision: Decision | None) -> list[str]:
        notes = self.decision_notes(decision) or ["The median grade is predicted."]
        notes.append("mae counts grades, and kappa has quadratic weights.")
        if positive is None:
            return [*notes, "For the AUC and other metrics of reaching a grade, name it with positive=."]
        return [*notes, f"Positive is the grade {self.output_names[positive]} or a higher one."]

    def method_notes(self, judged: Judged, positive: int | None) -> list[str]:
        return [] if positive is None else super().method_notes(self.as_classes(judged, positive)[1], 1)

    def decision_notes(self, decision: Decision | None) -> list[str]:
        if decision is None:
            return []
        name = self.output_names[decision.positive]
        return [f"{name} or higher is predicted where that has a probability of at least {decision.threshold:g}."]

    def ensemble_weights(
        self, outputs: np.ndarray, y: np.ndarray, weights: np.ndarray, units: np.ndarray, seed: int
    ) -> np.ndarray:
        return Task.ensemble_weights(self, outputs, y, weights, units, seed)

    def check_site(self, y: np.ndarray, slope: bool) -> None:
        if np.count_nonzero(y.any(axis=0)) < 2:
            super().check_site(y, slope)
        Task.check_site(self, y, slope)

    def fit_site(
        self, outputs: np.ndarray, shares: np.ndarray, y: np.ndarray, weights: np.ndarray, slope: bool
    ) -> Fields:
        return recalibration.of_grades(outputs, shares, y, weights, slope)

    def readout(self, positive: Any = None, output: Any = None, decision: Decision | None = None) -> Readout:
        """With no positive grade, the mean: of the numbers themselves, or of the places from 1."""
        if output is not None:
            raise ValueError("output is for a regression. Name a grade with positive=.")
        places = np.arange(len(self.classes))
        if (column := self.positive_column(positive, decision)) is not None:
            return Readout((places >= column) * 1.0, 0.0, f"probability of {self.output_names[column]} or higher")
        if self.classes.dtype.kind in "iuf":
            return Readout(self.classes.astype(float), 0.0, "mean grade")
        return Readout(places + 1.0, 0.0, f"mean grade, from 1 to {len(places)}")

    def facts(self) -> list[str]:
        return [f"grades {listing(self.classes.tolist())}"]

    def linear_scale(self, outputs: np.ndarray) -> np.ndarray:
        return grade_link.cumulative_logits(outputs)

    def from_linear_scale(self, scores: np.ndarray) -> np.ndarray:
        return grade_link.of_cumulative_logits(scores)

    def linked_coefficients(
        self, link: Fields | None, temperature: float | None, table: np.ndarray
    ) -> np.ndarray | None:
        """Only proportional odds have them. A table with a column for each grade is that of a model for classes."""
        if temperature is not None or table.shape[1] == len(self.classes):
            return None
        if link is None or "intercepts" not in link or link["own"]:
            return table if link is None else None
        logits = np.tile(link["slope"] * table.mean(axis=1, keepdims=True), len(self.classes) - 1)
        logits[-1] += link["intercepts"]
        return logits

    @property
    def subject(self) -> str:
        return "ordered grades"

    def shown_coefficients(self, table: np.ndarray) -> tuple[np.ndarray, tuple[str, ...]]:
        return table[:, 0], ("log odds of a higher grade",)

    def intercept_names(self) -> dict[str, int] | None:
        return {f"{name} or higher": at for at, name in enumerate(self.output_names[1:])}

    def unpenalized_fit(self, design: np.ndarray, y: np.ndarray, sampling: Sampling) -> list[Inference]:
        return [ordinal_regression(design, y, sampling)]

    def reversed_for(self, positive: Any) -> bool:
        self.positive_column(positive)
        return False

    @property
    def ratio(self) -> str | None:
        return "odds ratio"


TASKS[Ordinal.name] = Ordinal
