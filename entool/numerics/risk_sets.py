"""Who is still at risk at each time, and the estimators that follow from that alone.

Where an event and a censoring share a time, the event came first.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from entool_ext.survival import EfronSums

LARGEST_SCORE = 200.0  # from the mean. Sums of exp stay finite, and so do their inverse squares


class Steps(NamedTuple):
    """A function of time that is `first` up to the first of `times`, and changes at each."""

    times: np.ndarray
    values: np.ndarray
    first: float

    def at(self, times: np.ndarray | float) -> np.ndarray:
        return np.r_[self.first, self.values][np.searchsorted(self.times, times, "right")]

    def before(self, times: np.ndarray | float) -> np.ndarray:
        return np.r_[self.first, self.values][np.searchsorted(self.times, times, "left")]


class RiskSets:
    """The rows in order of time. Arrays of weights have the rows, in their given order, on their last axis."""

    def __init__(self, time: np.ndarray, event: np.ndarray) -> None:
        self.event = event > 0
        self.order = np.argsort(time, kind="stable")
        is_first = np.r_[True, np.diff(time[self.order]) > 0]
        self.starts = np.flatnonzero(is_first)
        self.times = time[self.order][self.starts]  # the distinct ones
        self.place = np.empty(len(time), dtype=np.int64)  # of each row's time among those
        self.place[self.order] = np.cumsum(is_first) - 1

    def leaving(self, weights: np.ndarray) -> np.ndarray:
        """At each distinct time, the weight of the rows that have it."""
        in_order = weights.take(self.order, axis=-1)
        return in_order if len(self.starts) == len(self.order) else np.add.reduceat(in_order, self.starts, axis=-1)

    def at_risk(self, weights: np.ndarray) -> np.ndarray:
        return self.leaving(weights)[..., ::-1].cumsum(axis=-1)[..., ::-1]

    def hazards(self, weights: np.ndarray) -> np.ndarray:
        """At each distinct time, the share of those at risk that have the event."""
        return np.minimum(self.leaving(weights * self.event) / np.maximum(self.at_risk(weights), 1e-300), 1)

    def kaplan_meier(self, weights: np.ndarray) -> Steps:
        return Steps(self.times, np.cumprod(1 - self.hazards(weights)), 1.0)

    def uncensored(self, weights: np.ndarray) -> Steps:
        """G, the chance of still being followed: Kaplan-Meier with the roles exchanged."""
        lost = self.leaving(weights * ~self.event)
        later = np.r_[self.at_risk(weights)[1:], 0.0]
        return Steps(self.times, np.cumprod(1 - lost / np.maximum(lost + later, 1e-300)), 1.0)


class PartialLikelihood:
    """Cox's, with the ties of Efron (1977), JASA 72, 557, as a function of each row's log hazard ratio z.

    The l-th of d events at one time is set against D = Σ w exp z of the rows at risk, less l/d of that of the d. It
    counts with their mean weight, as in Therneau and Grambsch (2000), Modeling Survival Data.
    """

    def __init__(self, time: np.ndarray, event: np.ndarray, weights: np.ndarray) -> None:
        self.sets, self.weights = RiskSets(time, event), weights
        self.events = weights * self.sets.event
        self.place = np.sort(self.sets.place[self.sets.event])  # of each event
        tied = np.bincount(self.place)[self.place]
        fractions = (np.arange(len(tied)) - np.searchsorted(self.place, self.place)) / tied
        self.counts = np.bincount(self.sets.place, self.events)[self.place] / tied
        self.sums = EfronSums(self.sets.place, self.sets.event.view(np.uint8), self.place, fractions)

    def denominators(self, z: np.ndarray) -> np.ndarray:
        return self.sums.against((self.weights * ratios_of(z))[None])[0]

    def loss(self, z: np.ndarray) -> float:
        """Minus its logarithm."""
        return float(self.counts @ np.log(self.denominators(z)) - self.events @ np.minimum(z, LARGEST_SCORE))

    def exposures(self, z: np.ndarray) -> np.ndarray:
        """Each row's cumulative baseline hazard. The gradient of the loss is w (exposure exp z - event)."""
        return self.sums.while_at_risk(self.counts / self.denominators(z))

    def cumulative_hazard(self, z: np.ndarray) -> Steps:
        """For z = 0. Without ties it is Breslow's."""
        increments = np.bincount(self.place, self.counts / self.denominators(z), len(self.sets.times))
        return Steps(self.sets.times, increments.cumsum(), 0.0)


def ratios_of(z: np.ndarray) -> np.ndarray:
    return np.exp(np.minimum(np.maximum(z, -LARGEST_SCORE), LARGEST_SCORE))
