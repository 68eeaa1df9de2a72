"""The times at which a survival model holds its curves, and how a curve runs between them.

Between two knots a curve falls when the training rows' Kaplan-Meier estimate does, and in its proportions. That is
linear in the values at the knots, so the curve of a mean is the mean of the curves at every time. A model that knows
nothing is then Kaplan-Meier exactly, and events that are recorded only at visits give steps at those visits.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from entool.numerics.risk_sets import RiskSets, Steps
from entool.numerics.statistics import quantiles

INTERVALS = 20  # equally long, up to the horizon. The Brier score is taken at their ends
STILL_AT_RISK = 0.1  # the share of the rows at the horizon. No censoring weight then exceeds 10
MOST_ADDED, MOST_GROWTH = 14, 0.4  # knots, for intervals over which the log cumulative hazard grows by more
SLIGHTEST = 1e-3  # of the whole cumulative hazard. Below it no knots are added
MOST_STEPS = 2000  # of Kaplan-Meier's. With more, neighbours are joined
SHARED_BY = 5  # events at a time, on average, from which the times say nothing about single rows


@dataclass(frozen=True, eq=False)
class TimeGrid:
    horizon: float
    knots: np.ndarray  # increasing and positive. The last comes just after the end of the follow-up
    reference: np.ndarray  # Kaplan-Meier's log cumulative hazard at the knots, kept finite
    step_times: np.ndarray
    step_values: np.ndarray  # Kaplan-Meier's after each. With no steps, curves are straight between the knots
    shared_times: bool  # whether many events share each time

    @staticmethod
    def of(time: np.ndarray, event: np.ndarray, weights: np.ndarray) -> TimeGrid:
        """Some time must be positive."""
        sets, happened = RiskSets(time, event), event > 0
        latest = quantiles(time[:, None], weights, [1 - STILL_AT_RISK]).item()
        horizon = max(latest, float(np.median(time[happened]))) or float(time.max())
        beyond = np.ceil(INTERVALS * (time.max() / horizon) * (1 + 1e-12)) - INTERVALS  # at least 1
        ticks = np.unique(np.r_[1 : INTERVALS + 1, INTERVALS + np.ceil(beyond * np.array([1 / 16, 1 / 4, 1 / 2, 1]))])
        knots = horizon * (ticks / INTERVALS)
        curve = sets.kaplan_meier(weights)
        falls = np.unique(time[happened])
        knots = _refined(knots, falls, sets.hazards(weights).cumsum()[np.searchsorted(sets.times, falls)])
        shared = len(falls) * SHARED_BY <= np.count_nonzero(happened)
        if len(falls) > MOST_STEPS:
            falls = np.union1d(falls[:: -(-len(falls) // MOST_STEPS)], knots)
        reference = np.log(-np.log(np.clip(curve.at(knots), 0.5 / len(time), 1 - 0.5 / len(time))))
        return TimeGrid(horizon, knots, reference, falls, curve.at(falls), bool(shared))

    def plain(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def is_sound(self) -> bool:
        """For one that was read from a file."""
        arrays = self.knots, self.reference, self.step_times, self.step_values
        if not all(isinstance(array, np.ndarray) and array.ndim == 1 and np.isfinite(array).all() for array in arrays):
            return False
        in_order = all((np.diff(array) >= 0).all() for array in (self.knots, self.step_times, -self.step_values))
        fitting = len(self.step_times) == len(self.step_values) and np.isin(self.judged_times, self.knots).all()
        return bool(self.horizon > 0 and len(self.reference) == len(self.knots) and in_order and fitting)

    def without_event_times(self) -> TimeGrid:
        if self.shared_times:
            return self
        return replace(self, step_times=np.empty(0), step_values=np.empty(0))

    @cached_property
    def judged_times(self) -> np.ndarray:
        return self.horizon * (np.arange(1, INTERVALS + 1) / INTERVALS)

    @cached_property
    def _edges(self) -> tuple[np.ndarray, np.ndarray]:
        """The times from 0 to the last knot, and Kaplan-Meier's estimate there. Events at time 0 follow it."""
        return np.r_[0.0, self.knots], np.r_[1.0, self._steps.at(self.knots)]

    @property
    def _steps(self) -> Steps:
        return Steps(self.step_times, self.step_values, 1.0)

    def _places(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each time, the number of the next knot, and the share of the fall towards it that lies behind."""
        (edges, levels), times = self._edges, np.minimum(times, self.knots[-1])
        following = np.searchsorted(self.knots, times)
        fall = levels[following] - levels[following + 1]
        straight = (times - edges[following]) / (edges[following + 1] - edges[following])
        behind = np.divide(levels[following] - self._steps.at(times), fall, out=straight, where=fall > 0)
        return following, np.where(times > 0, behind, 0.0)

    def curves_at(self, curves: np.ndarray, times: np.ndarray) -> np.ndarray:
        """From (..., knots) to (..., times). Beyond the last knot a curve stays as it is."""
        following, behind = self._places(times)
        after = curves[..., following]
        before = np.where(following > 0, curves[..., following - 1], 1.0)
        return np.maximum(before - behind * (before - after), after)

    def each_at(self, curves: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Each of the (rows, knots) at a time of its own."""
        (following, behind), rows = self._places(times), np.arange(len(times))
        before = np.where(following > 0, curves[rows, following - 1], 1.0)
        return before - behind * (before - curves[rows, following])

    def at_time(self, time: float) -> tuple[np.ndarray, float]:
        """The chance of no event by then, as weights for the knots and a constant."""
        return self._weighted(np.array([time]), np.ones(1))

    def area(self, end: float) -> tuple[np.ndarray, float]:
        """The same for the area under a curve up to this time. The midpoint rule is exact between its breaks."""
        breaks = np.union1d(np.r_[0.0, end], np.minimum(np.r_[self.knots, self.step_times], end))
        return self._weighted((breaks[1:] + breaks[:-1]) / 2, np.diff(breaks))

    def _weighted(self, times: np.ndarray, amounts: np.ndarray) -> tuple[np.ndarray, float]:
        (following, behind), size = self._places(times), len(self.knots) + 1
        of_edges = np.bincount(following, amounts * (1 - behind), size)
        of_edges += np.bincount(following + 1, amounts * behind, size)
        return of_edges[1:], float(of_edges[0])


def _refined(knots: np.ndarray, times: np.ndarray, hazards: np.ndarray) -> np.ndarray:
    """With knots between the event `times` over which the cumulative hazard grows by the largest factors.

    Where it grows by e^g, a curve exp(-ratio hazard) departs from its chord by at most about g²/15, whatever the ratio.
    """
    logs = np.log(np.maximum(np.r_[hazards[0] / 2, hazards], SLIGHTEST * hazards[-1]))
    for _ in range(MOST_ADDED):
        ends = np.r_[0, np.searchsorted(times, knots, "right")]
        growth = np.where(np.diff(ends) > 1, np.diff(logs[ends]), 0)
        if growth[at := int(growth.argmax())] <= MOST_GROWTH:
            break
        before = np.clip(np.searchsorted(logs, logs[ends[at]] + growth[at] / 2), ends[at] + 1, ends[at + 1] - 1)
        knots = np.insert(knots, at, (times[before - 1] + times[before]) / 2)
    return knots
