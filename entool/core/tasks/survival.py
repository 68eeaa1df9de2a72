"""Times to an event, cut short by censoring. y is (time, event), and the outputs are survival curves on a TimeGrid."""

from __future__ import annotations

from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np

from entool.core.gate.event_times import check_for_training, is_structured_pair, read_event_times
from entool.core.gate.magnitudes import Titles
from entool.core.gate.targets import Targets
from entool.core.gate.wild_values import warn_of_wild_amounts
from entool.core.judged import Judged
from entool.core.model import Decision, Fields
from entool.core.schema import Schema
from entool.core.tasks import survival_metrics
from entool.core.tasks.classification import Classification
from entool.core.tasks.task import TASKS, Readout, Task
from entool.numerics import curve_temperature, hazard_link, recalibration
from entool.numerics.censoring import Censoring
from entool.numerics.confidence import Metric, Sampling
from entool.numerics.inference import Inference, cox_regression
from entool.numerics.losses import Loss, Poisson
from entool.numerics.rates import HazardRates, Rates
from entool.numerics.risk_sets import RiskSets
from entool.numerics.time_grid import INTERVALS, TimeGrid
from entool.runtime.checks import check_number
from entool.runtime.warnings import warn

OTHER_UNIT = 5.0  # a little less than a week has days


class Survival(Task):
    name = "survival"
    measure = squared_measure = "Brier score"
    second_metric = "concordance"
    log_link = tuned_alone = calibrated = True
    intervals = (
        "score intervals (Newcombe 2006) with a jackknife variance for the concordance and the AUC, and otherwise "
        "jackknife intervals"
    )
    linear_in = " in the log hazard"
    linear_kinds = plain_kind = "cox"
    linear_rules = ("product",)

    time: float | None = None  # the one that the user chose
    _sample: tuple[np.ndarray, np.ndarray] | None = None

    @cached_property
    def grid(self) -> TimeGrid:
        return TimeGrid(**cast(Fields, self.schema.task_state))

    # Reading y

    @classmethod
    def recognizes(cls, y: Targets) -> bool:
        return is_structured_pair(y)

    @classmethod
    def learn(cls, y: Targets) -> tuple[np.ndarray, dict[str, Any]]:
        matrix, names = read_event_times(y)
        check_for_training(matrix, names)
        grid = TimeGrid.of(matrix[:, 0], matrix[:, 1], y.weights)
        about = {"output_shape": (2,), "output_names": names, "n_outputs": len(grid.knots)}
        return matrix, {**about, "task_state": grid.plain()}

    def encode(self, y: Targets) -> np.ndarray:
        return read_event_times(y, self.schema.output_names)[0]

    def fits_its_schema(self) -> bool:
        return self.grid.is_sound() and len(self.grid.knots) == self.schema.n_outputs and self.schema.classes is None

    def without_rows(self) -> Schema:
        return replace(self.schema, task_state=self.grid.without_event_times().plain())

    def wild_rows(self, y: np.ndarray, titles: Titles, rows: np.ndarray) -> None:
        warn_of_wild_amounts(y[:, :1], lambda at: "The time in y", rows)

    def strata(self, y: np.ndarray) -> np.ndarray:
        return y[:, 1].astype(np.intp)

    def on(self, y: np.ndarray, weights: np.ndarray) -> Self:
        bound = copy(self)
        vars(bound).pop("censoring", None)
        bound._sample = y, weights
        return bound

    def at(self, time: Any) -> Self:
        if time is None:
            return self
        chosen = copy(self)
        chosen.time = check_number("time", time, 0, strict=True)
        if chosen.time > (end := self.grid.knots[-1]):
            raise ValueError(
                f"time={chosen.time:g} is after the follow-up of the training rows, which ends by {end:.4g}. Choose an "
                "earlier one, in the units of y."
            )
        return chosen

    # Training

    def training_loss(self, name: str | None, eps: float) -> Loss:
        return Poisson()

    def constant(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return RiskSets(y[:, 0], y[:, 1]).kaplan_meier(weights).at(self.grid.knots)

    def rates(self, y: np.ndarray, weights: np.ndarray) -> Rates:
        return HazardRates(y, weights, self.grid.knots)

    def regression_targets(self, y: np.ndarray, weights: np.ndarray, several: bool = False) -> np.ndarray:
        return hazard_link.martingale_residuals(y, weights, hazard_link.period_ends(y, several))

    def fit_link(self, held_out: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Fields:
        return hazard_link.fit_link(held_out, y, weights, self.grid.knots)

    def linked(self, link: Fields, scores: np.ndarray) -> np.ndarray:
        return self.tempered(scores, link["temperature"]) if "temperature" in link else hazard_link.curves(link, scores)

    def fit_recalibration(self, held_out: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Fields | None:
        if not (known := np.isfinite(held_out).all(axis=1)).any():
            return None
        alone = held_out[known, None], np.ones(1), y[known], weights[known]
        return {"temperature": self.fit_temperature(*alone, prior=curve_temperature.AFTER_SELECTION)}

    # Judging outputs

    @cached_property
    def censoring(self) -> Censoring:
        """Of the rows that this task is `on`. Another sample has another, whatever the model was trained on."""
        if self._sample is None:
            raise RuntimeError("The censoring weights need a sample: use task.on(y, weights).")
        return Censoring(*self._sample, self.grid.judged_times)

    @cached_property
    def _judged_knots(self) -> np.ndarray:
        return np.searchsorted(self.grid.knots, self.grid.judged_times)

    def truth(self, y: np.ndarray) -> np.ndarray:
        """Where a row is censored before a knot, this is not known, and has no weight."""
        return Censoring.event_free(y, self.grid.knots).astype(float)

    def squared_distances(self, differences: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.vecdot(np.square(differences[..., self._judged_knots]), self.censoring.weights_over_time(y))

    def row_losses(self, outputs: np.ndarray, y: np.ndarray) -> np.ndarray:
        return self.squared_distances(outputs - self.truth(y), y)

    def weighted_errors(self, differences: np.ndarray, y: np.ndarray) -> np.ndarray:
        return differences[..., self._judged_knots] * np.sqrt(self.censoring.weights_over_time(y))

    def fit_temperature(
        self,
        outputs: np.ndarray,
        shares: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray,
        prior: tuple[float, float] = curve_temperature.OF_AN_ENSEMBLE,
    ) -> float:
        at, weights = self._judged_knots, weights[:, None] * self.censoring.weights_over_time(y)
        judged = outputs[..., at], shares, self.grid.reference[at], self.truth(y)[:, at]
        return curve_temperature.fit_temperature(*judged, weights, prior)

    def tempered(self, outputs: np.ndarray, temperature: float | np.ndarray) -> np.ndarray:
        return curve_temperature.tempered(outputs, self.grid.reference, temperature)

    def normalized(self, outputs: np.ndarray) -> np.ndarray:
        return np.minimum.accumulate(outputs, axis=-1)

    def has_the_y_of(self, other: Task) -> bool:
        return isinstance(other, Survival)

    def outputs_from(self, other: Task, outputs: np.ndarray) -> np.ndarray:
        return cast(Survival, other).grid.curves_at(outputs, self.grid.knots)

    def observed_and_expected(self, outputs: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The event, and the hazard while the row was followed. Less the usual one, neither shows for how long."""
        until = np.minimum(y[:, 0], self.grid.horizon)
        free = [self.grid.each_at(outputs, until), self.grid.curves_at(outputs.mean(axis=0), until)]
        own, usual = -np.log(np.maximum(free, 0.01))  # so that no one row's residual is huge
        return (y[:, 1] * (y[:, 0] <= self.grid.horizon) - usual)[:, None], (own - usual)[:, None]

    @property
    def judged_time(self) -> float:
        return self.time or self.grid.horizon / 2

    def metrics(self, judged: Judged, positive: int | None, decision: Decision | None) -> dict[str, Metric]:
        losses = self.row_losses(judged.outputs, judged.y)
        of_curves = survival_metrics.of_curves(judged, self.risk(judged.outputs), losses)
        return of_curves | survival_metrics.at_a_time(judged, self.as_event(judged), self.judged_time)

    def risk(self, outputs: np.ndarray) -> np.ndarray:
        """What the concordance goes by, from -1 to 0. Rounded, equal curves tie."""
        return -(self._mean_time.of(outputs) / self.grid.horizon).round(12)

    def as_event(self, judged: Judged) -> Judged:
        """Two classes: no event by the time, and one. The rows' weights are times their censoring weights."""
        times = np.array([self.judged_time])
        free, known = self.grid.curves_at(judged.outputs, times), Censoring.event_free(judged.y, times)
        weights = judged.weights * self.censoring.weights_at(judged.y, times)[:, 0]
        return replace(judged, outputs=np.hstack([free, 1 - free]), y=np.hstack([known, ~known]) * 1.0, weights=weights)

    def as_classes(self, judged: Judged, positive: int | None) -> tuple[Task, Judged, int | None]:
        event = self.as_event(judged)
        if not event.weights.any():
            raise ValueError(
                f"None of these rows was followed up to time {self.judged_time:g}. Choose an earlier time."
            )
        names = [f"{what} by {self.judged_time:g}" for what in ("no event", "event")]
        return Classification.of(names), event.take(event.weights > 0), 1

    def metric_notes(self, positive: int | None, decision: Decision | None) -> list[str]:
        other = "" if self.time else "; time= chooses another"
        return [
            f"brier is the integrated Brier score, a mean over time up to {self.grid.horizon:.6g}. The metrics after "
            f"it are for the risk of an event by time {self.judged_time:.6g}{other}."
        ]

    def method_notes(self, judged: Judged, positive: int | None) -> list[str]:
        notes = survival_metrics.ranking_notes(judged, self.risk(judged.outputs))
        if (reached := self.judged_up_to()) < self.grid.horizon:
            extent = f"goes only up to {reached:.6g}" if reached else "is not defined"
            notes.append(f"The follow-up of these rows ends before the horizon, so the Brier score {extent}.")
        if not self.censoring.weights_at(judged.y, np.array([self.judged_time])).any():
            notes.append(f"None was followed up to time {self.judged_time:.6g}, so the metrics at that time are nan.")
        return notes

    def judged_up_to(self) -> float:
        return self.grid.horizon * (self.censoring.n_reached / INTERVALS)

    def method_sentences(self) -> list[str]:
        return [
            f"The times were right-censored. Survival curves were assessed by the integrated Brier score up to time "
            f"{self.grid.horizon:.6g}, with inverse probability of censoring weights from the Kaplan-Meier estimate "
            "(Graf et al. 1999). The time-dependent AUC (cumulative cases, dynamic controls) and the calibration slope "
            "(logistic) have the same weights. The concordance index (Harrell et al. 1982) is that of the restricted "
            "mean survival time."
        ]

    def check_new_rows(self, y: np.ndarray) -> None:
        """Another unit changes the follow-up, and the time to an event. Another cohort rarely changes both so much."""
        if y[:, 1].sum() < recalibration.FEWEST_FOR_A_SLOPE:
            return
        usual_wait = self.grid.horizon / np.exp(self.grid.reference[self._judged_knots[-1]])
        ratios = np.array([y[:, 0].max() / self.grid.knots[-1], y[:, 0].sum() / y[:, 1].sum() / usual_wait])
        if ratios.min() > OTHER_UNIT or ratios.max() < 1 / OTHER_UNIT:
            warn(
                f"These times go up to {y[:, 0].max():.4g}, and those of the training rows to about "
                f"{self.grid.knots[-1]:.4g}. Check that both are in the same unit."
            )

    # A new site

    def check_site(self, y: np.ndarray, slope: bool) -> None:
        count = int(y[:, 1].sum())
        if not count:
            raise ValueError("All of these rows are censored, which says nothing of the hazard. Give rows with events.")
        if count < recalibration.FEWEST_FOR_A_SLOPE:
            warn(f"These rows have only {count} events, so the recalibration is mostly chance. Give more rows.")

    def fit_site(
        self, outputs: np.ndarray, shares: np.ndarray, y: np.ndarray, weights: np.ndarray, slope: bool
    ) -> Fields:
        at_horizon = self.linear_scale(shares @ outputs)[:, self._judged_knots[-1]]
        return recalibration.of_curves(
            self.linear_scale(outputs), shares, at_horizon, y, weights, self.grid.knots, slope
        )

    def recalibrated(self, recalibration: Fields, outputs: np.ndarray) -> np.ndarray:
        return self.normalized(super().recalibrated(recalibration, outputs))

    # What the user gets

    @cached_property
    def _mean_time(self) -> Readout:
        return Readout(*self.grid.area(self.grid.horizon), f"mean time without event up to {self.grid.horizon:.6g}")

    def readout(self, positive: Any = None, output: Any = None, decision: Decision | None = None) -> Readout:
        self.positive_column(positive)
        if output is not None:
            raise ValueError("output is for a regression. For the chance of no event by some time, pass time=.")
        if self.time is None:
            return self._mean_time
        return Readout(*self.grid.at_time(self.time), f"chance of no event by {self.time:g}")

    def predictions(self, outputs: np.ndarray, decision: Decision | None) -> np.ndarray:
        return self.in_layout(outputs)

    def in_layout(self, outputs: np.ndarray) -> np.ndarray:
        return self.readout().of(outputs)

    def spread(self, deviations: np.ndarray, shares: np.ndarray) -> np.ndarray:
        return np.sqrt(np.square(deviations @ self.readout().weights) @ shares)

    @property
    def output_names(self) -> tuple[str, ...]:
        return (self.readout().name,)

    def outcomes(self, y: np.ndarray) -> dict[str, np.ndarray]:
        return {"events": y[:, 1] > 0, "time to the event or censoring": y[:, 0]}

    def facts(self) -> list[str]:
        return [f"horizon {self.grid.horizon:.6g}"]

    def prediction_notes(self, decision: Decision | None) -> list[str]:
        return [f"predict gives the {self._mean_time.name} (restricted mean), and predict_survival the curves."]

    # Coefficients

    def linear_scale(self, outputs: np.ndarray) -> np.ndarray:
        """The log cumulative hazard."""
        return curve_temperature.log_hazards(outputs)

    def from_linear_scale(self, scores: np.ndarray) -> np.ndarray:
        return curve_temperature.of_log_hazards(scores)

    def linked_coefficients(
        self, link: Fields | None, temperature: float | None, table: np.ndarray
    ) -> np.ndarray | None:
        if link is not None and "temperature" in link:
            temperature = (temperature or 1.0) * link["temperature"]
        elif link is not None:
            if "hazards" not in link or len(link["hazards"]) > 1:
                return None
            table = np.tile(table @ link["slopes"], self.schema.n_outputs)
            table[-1] += (
                np.log(np.maximum(link["hazards"][0], curve_temperature.LEAST_HAZARD)) - link["center"] @ link["slopes"]
            )
        if temperature is not None:
            table = table / temperature
            table[-1] += (1 - 1 / temperature) * self.grid.reference
        return table

    def shown_coefficients(self, table: np.ndarray) -> tuple[np.ndarray, tuple[str, ...]]:
        return table[:, self._judged_knots[-1]], ("log hazard ratio",)

    def intercept_names(self) -> dict[str, int] | None:
        return {}

    @property
    def ratio(self) -> str | None:
        return "hazard ratio"

    def unpenalized_fit(self, design: np.ndarray, y: np.ndarray, sampling: Sampling) -> list[Inference]:
        return [cox_regression(design, y, sampling)]


TASKS[Survival.name] = Survival
