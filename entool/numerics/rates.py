"""Counts and hazards as one problem, for kinds with a log link: a weighted Poisson regression on one score z.

Given its baseline hazard, Cox's likelihood is that of a Poisson count, the event, whose exposure is the baseline
hazard that the row has lived through (Johansen 1983, International Statistical Review 51, 165). So a kind that fits
Poisson's loss fits Cox's too, if it asks for new exposures as its scores change.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from entool.numerics import hazard_link
from entool.numerics.losses import Poisson
from entool.numerics.risk_sets import PartialLikelihood
from entool.numerics.statistics import reciprocal


class Rates(Protocol):
    """z has one number for each row, and 0 is the best constant."""

    moving: bool  # whether `working` depends on z
    factor: Mapping[str, Any]  # the link with which a score is its own value on the Task's linear scale

    def working(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The targets and the weights of Poisson's loss."""

    def loss(self, z: np.ndarray, rows: np.ndarray) -> float:
        """The weighted sum over these rows, up to a constant."""

    def link(self, z: np.ndarray, topped: bool = True) -> Mapping[str, Any]:
        """The Task's link from such scores to its outputs. `topped`: a count's has a top, as in count_link.py."""


class CountRates:
    moving = False
    factor: Mapping[str, Any] = {"slope": 1.0, "offset": 0.0}

    def __init__(self, y: np.ndarray, weights: np.ndarray) -> None:
        self._log_mean = Poisson().best_constant(y, weights).item()
        self._targets, self._weights = y[:, 0] * np.exp(-self._log_mean), weights

    def working(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._targets, self._weights

    def loss(self, z: np.ndarray, rows: np.ndarray) -> float:
        return float(self._weights[rows] @ Poisson().value(self._targets[rows], z[rows].astype(float)))

    def link(self, z: np.ndarray, topped: bool = True) -> Mapping[str, Any]:
        """With the level at which the mean comes out right, and the top that the training rows reach."""
        mean = np.average(Poisson().outputs(z.astype(float)), weights=self._weights)
        offset = self._log_mean - float(np.log(mean))
        top = max(offset + float(z.max()), self._log_mean + float(np.log(max(self._targets.max(), 1))))
        return {"slope": 1.0, "offset": offset, **({"top": top} if topped else {})}


class HazardRates:
    moving = True

    def __init__(self, y: np.ndarray, weights: np.ndarray, knots: np.ndarray) -> None:
        self._y, self._weights, self._knots = y, weights, knots
        self._partial = PartialLikelihood(y[:, 0], y[:, 1], weights)
        self.factor: Mapping[str, Any] = hazard_link.proportional(np.ones(len(knots)))
        self._of_rows: dict[bytes, PartialLikelihood] = {}

    def working(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        exposures = self._partial.exposures(z.astype(float))
        return self._y[:, 1] * reciprocal(exposures), self._weights * exposures

    def loss(self, z: np.ndarray, rows: np.ndarray) -> float:
        if (key := rows.tobytes()) not in self._of_rows:
            self._of_rows[key] = PartialLikelihood(self._y[rows, 0], self._y[rows, 1], self._weights[rows])
        return self._of_rows[key].loss(z[rows].astype(float))

    def link(self, z: np.ndarray, topped: bool = True) -> Mapping[str, Any]:
        return hazard_link.proportional(self._partial.cumulative_hazard(z.astype(float)).at(self._knots))
