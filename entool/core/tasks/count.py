"""Counts, or rates with their exposures as weights. The output is a positive mean, judged by the Poisson deviance."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from entool.core.gate.columns import name_row
from entool.core.gate.magnitudes import Titles
from entool.core.gate.targets import Targets, checked_values
from entool.core.gate.wild_values import warn_of_wild_amounts
from entool.core.judged import Judged
from entool.core.model import Decision, Fields
from entool.core.tasks.quantities import Quantities
from entool.core.tasks.task import TASKS
from entool.numerics import count_link, recalibration, scores
from entool.numerics.confidence import Error, Metric, Sampling
from entool.numerics.ensemble_weights import DOUBT, convex_weights, tamed
from entool.numerics.inference import Inference, poisson_regression
from entool.numerics.losses import Absolute, Loss, Poisson
from entool.numerics.rates import CountRates, Rates


class Count(Quantities):
    name = "count"
    measure, squared_measure, second_metric = "Poisson deviance", "squared error", "d2"
    log_link = tuned_alone = weights_are_exposures = True
    linear_in, linear_kinds = " in the log of the mean", "ridge"
    linear_rules = ("product",)

    @classmethod
    def learn(cls, y: Targets) -> tuple[np.ndarray, dict[str, Any]]:
        values = _checked(y.training_values, y)
        if not values.any():
            raise ValueError("Every count in the rows that train is 0, so there is no rate to learn. Add rows.")
        return values, {"task_state": {"whole": not (values % 1).any()}}

    def encode(self, y: Targets) -> np.ndarray:
        return _checked(checked_values(y.matching(self.schema.output_names, 1)), y)

    def fits_its_schema(self) -> bool:
        one = self.schema.n_outputs == math.prod(self.schema.output_shape) == 1
        return one and self.schema.classes is None and "whole" in (self.schema.task_state or {})

    def wild_rows(self, y: np.ndarray, titles: Titles, rows: np.ndarray) -> None:
        warn_of_wild_amounts(y, titles, rows)

    def strata(self, y: np.ndarray) -> np.ndarray:
        """So that rare counts reach every training set."""
        return (y[:, 0] > 0).astype(np.intp)

    def training_loss(self, name: str | None, eps: float) -> Loss:
        return Poisson()

    def constant(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.exp(Poisson().best_constant(y, weights))

    def rates(self, y: np.ndarray, weights: np.ndarray) -> Rates:
        return CountRates(y, weights)

    def fit_link(self, held_out: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Fields:
        return count_link.fit_link(held_out, y, weights)

    def linked(self, link: Fields, scores: np.ndarray) -> np.ndarray:
        return count_link.linked(link, scores)

    def row_losses(self, outputs: np.ndarray, y: np.ndarray) -> np.ndarray:
        return Poisson.deviances(y, outputs)[..., 0]

    def metrics(self, judged: Judged, positive: int | None, decision: Decision | None) -> dict[str, Metric]:
        means, y = judged.outputs, judged.y
        return {
            "deviance": Error(scores.mean_of(self.row_losses(means, y))),
            "d2": Error(partial(scores.d2, means[:, 0], y[:, 0]), shortfall=True),
            "rmse": Error(partial(scores.rmse, means, y)),
            "mae": Error(scores.mean_of(Absolute().value(y, means)[:, 0])),
            "observed_expected": scores.ratio_to_expected(
                partial(scores.observed_expected, means[:, 0], y[:, 0]), means[:, 0], y, judged.weights
            ),
        }

    def metric_notes(self, positive: int | None, decision: Decision | None) -> list[str]:
        return ["d2 is the share of a constant's deviance that these predictions explain."]

    def ensemble_weights(
        self, outputs: np.ndarray, y: np.ndarray, weights: np.ndarray, units: np.ndarray, seed: int
    ) -> np.ndarray:
        """About the models' median mean μ, the deviance has the slope of Pearson's (y - mean)²/μ."""
        residuals = (outputs - y[:, None]) / np.sqrt(np.median(outputs, axis=1, keepdims=True))
        return convex_weights(
            residuals, weights * tamed(residuals * np.sqrt(weights)[:, None, None]), units, seed, DOUBT
        )

    def check_site(self, y: np.ndarray, slope: bool) -> None:
        if not y.any():
            raise ValueError("Every count of these rows is 0, which gives no rate. Give rows with counts.")
        super().check_site(y, slope)

    def fit_site(
        self, outputs: np.ndarray, shares: np.ndarray, y: np.ndarray, weights: np.ndarray, slope: bool
    ) -> Fields:
        return recalibration.of_means(outputs, shares, y, weights, slope)

    def error_unit(self, outputs: np.ndarray, y: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """The root of a negative binomial's variance, μ + α μ², with α >= 0 from the moments."""
        alpha = max(float(np.sum((np.square(y - outputs) - y) / outputs) / outputs.sum()), 0.0)
        return lambda means: np.sqrt(means + alpha * np.square(means))

    def possible_bounds(self, low: np.ndarray, outputs: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nearest whole bounds hold every whole number that these do. They also reach to both sides of the mean."""
        low = np.maximum(low, 0)
        if not (self.schema.task_state or {})["whole"]:
            return low, high
        return np.minimum(np.rint(low), np.floor(outputs)) + 0.0, np.maximum(np.rint(high), np.ceil(outputs))

    def linear_scale(self, outputs: np.ndarray) -> np.ndarray:
        return np.log(outputs)

    def from_linear_scale(self, scores: np.ndarray) -> np.ndarray:
        return Poisson().outputs(scores)

    def linked_coefficients(
        self, link: Fields | None, temperature: float | None, table: np.ndarray
    ) -> np.ndarray | None:
        if link is None or "bend" in link:
            return table if link is None else None
        table = link["slope"] * table
        table[-1] += link["offset"]
        return table

    @property
    def subject(self) -> str:
        return "counts"

    def shown_coefficients(self, table: np.ndarray) -> tuple[np.ndarray, tuple[str, ...]]:
        return self.in_layout(table), ("log rate ratio",)

    @property
    def ratio(self) -> str | None:
        return "rate ratio"

    def unpenalized_fit(self, design: np.ndarray, y: np.ndarray, sampling: Sampling) -> list[Inference]:
        return [poisson_regression(design, y, sampling)]


def _checked(values: np.ndarray, y: Targets) -> np.ndarray:
    if values.shape[1] > 1:
        raise ValueError(
            f"task='count' needs one column, and y has {values.shape[1]}. Train one model for each. For an exposure, "
            "pass the rate, count / exposure, as y, and the exposure as weights."
        )
    if (negative := values[:, 0] < 0).any():
        raise ValueError(
            f"{y.title(0)} is {values[negative][0, 0]:g} in {name_row(int(negative.argmax()), y.rows)}, and a count "
            "cannot be negative. If that means 'missing', drop such rows. If y is no count, use task='regression'."
        )
    return values


TASKS[Count.name] = Count
