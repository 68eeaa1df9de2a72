"""Quantities, judged by the squared error."""

from __future__ import annotations

import math
from collections.abc import Collection
from functools import partial
from typing import Any

import numpy as np

from entool.core.gate.event_times import look_like_event_times
from entool.core.gate.magnitudes import Titles
from entool.core.gate.targets import Targets, checked_values
from entool.core.gate.wild_values import check_outputs
from entool.core.judged import Judged
from entool.core.model import Decision, Fields
from entool.core.tasks.quantities import Quantities
from entool.core.tasks.task import TASKS
from entool.numerics import recalibration, scores
from entool.numerics.confidence import Error, Metric, Sampling
from entool.numerics.ensemble_weights import DOUBT, convex_weights, tamed
from entool.numerics.inference import Inference, least_squares
from entool.numerics.losses import Absolute, Loss, Squared, loss_named
from entool.numerics.scaling import standard_scaler
from entool.runtime.messages import Refusal
from entool.runtime.warnings import warn


class Regression(Quantities):
    name = "regression"
    measure, squared_measure, second_metric = "MSE", "squared error", "q2"
    linear_rules = ("mean", "sum")

    @classmethod
    def learn(cls, y: Targets) -> tuple[np.ndarray, dict[str, Any]]:
        if (
            not y.declared
            and (codes := y.whole_codes)
            and codes in (list(range(len(codes))), list(range(1, len(codes) + 1)))
        ):
            warn(
                f"y holds only the whole numbers {codes[0]} to {codes[-1]}, and is taken for a quantity. "
                "Pass task='classification' if they stand for classes, or task='regression' to confirm."
            )
        if not y.declared and look_like_event_times(y.training_values):
            warn(
                "The two columns of y look like a time and an event, and are taken for two quantities, which ignores "
                "the censoring. Pass task='survival', with the time first, or task='regression' to confirm."
            )
        return y.training_values, {}

    def encode(self, y: Targets) -> np.ndarray:
        return checked_values(y.matching(self.schema.output_names, self.schema.n_outputs))

    def fits_its_schema(self) -> bool:
        return self.schema.classes is None and self.schema.n_outputs == math.prod(self.schema.output_shape)

    def wild_rows(self, y: np.ndarray, titles: Titles, rows: np.ndarray) -> np.ndarray | None:
        return check_outputs(y, titles, rows)

    def training_loss(self, name: str | None, eps: float) -> Loss:
        return loss_named(name or "squared", eps)

    def refusal(self, kind: str, its_tasks: Collection[str]) -> str:
        if set(its_tasks) != {"classification"}:
            return super().refusal(kind, its_tasks)
        return Refusal(
            f"{kind} only classifies, and this is a regression.", "Use ridge(), or task='classification' for labels."
        )

    def row_losses(self, outputs: np.ndarray, y: np.ndarray) -> np.ndarray:
        return Squared().value(y, outputs).mean(axis=-1)

    def selection_losses(self, outputs: np.ndarray, y: np.ndarray, all_y: np.ndarray) -> np.ndarray:
        gains = _output_gains(all_y)
        return self.row_losses(gains * outputs, gains * y)

    @property
    def selection_measure(self) -> str:
        return "relative MSE" if self.schema.n_outputs > 1 else "MSE"

    def metrics(self, judged: Judged, positive: int | None, decision: Decision | None) -> dict[str, Metric]:
        return {
            "rmse": Error(partial(scores.rmse, judged.outputs, judged.y)),
            "mae": Error(scores.mean_of(Absolute().value(judged.y, judged.outputs).mean(axis=1))),
            "q2": Error(partial(scores.q2, judged.outputs, judged.y), shortfall=True),
        }

    def metric_notes(self, positive: int | None, decision: Decision | None) -> list[str]:
        return ["q2 is the R-squared of these predictions: 1 - MSE / variance of y."]

    def ensemble_weights(
        self, outputs: np.ndarray, y: np.ndarray, weights: np.ndarray, units: np.ndarray, seed: int
    ) -> np.ndarray:
        residuals = (outputs - y[:, None]) * _output_gains(y)
        return convex_weights(residuals, weights * tamed(residuals), units, seed, DOUBT)

    def fit_site(
        self, outputs: np.ndarray, shares: np.ndarray, y: np.ndarray, weights: np.ndarray, slope: bool
    ) -> Fields:
        return recalibration.of_values(shares @ outputs, y, weights, slope)

    def unpenalized_fit(self, design: np.ndarray, y: np.ndarray, sampling: Sampling) -> list[Inference]:
        return [least_squares(design, column, sampling) for column in y.T]

    def facts(self) -> list[str]:
        return [f"{self.schema.n_outputs:,} outputs"] if self.schema.n_outputs > 1 else []


def _output_gains(y: np.ndarray) -> np.ndarray:
    """Several outputs count alike, whatever their units."""
    if y.shape[1] == 1 or not len(y):
        return np.ones(y.shape[1])
    gains = standard_scaler(y, np.ones(len(y)))["gain"]
    return np.where(gains > 0, gains, 1.0)


TASKS[Regression.name] = Regression
