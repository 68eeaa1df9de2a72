"""The likelihoods of censored times, counts and grades, for numerics/newton.py."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, log_expit, log_ndtr, logit

from entool.numerics.losses import Poisson
from entool.numerics.newton import Likelihood
from entool.numerics.risk_sets import PartialLikelihood, ratios_of

DISTRIBUTIONS = ("lognormal", "loglogistic", "weibull")
SHAPE_PRIOR = 0.01  # events' worth of a gamma prior, which keeps a scale positive where all events share a time


class Cox(Likelihood):
    """y has the time and the event."""

    def __init__(self, F: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        self.F, self.own_start, self.partial = F, np.empty(0), PartialLikelihood(y[:, 0], y[:, 1], weights)
        self._columns = np.ascontiguousarray(F.T)

    def loss(self, theta: np.ndarray) -> float:
        return self.partial.loss(self.F @ theta)

    def _parts(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's w exp z; each event's increment of the hazard; and its mean of F, as (columns, events)."""
        risks = self.partial.weights * ratios_of(self.F @ theta)
        denominators = self.partial.sums.against(risks[None])[0]
        return (
            risks,
            self.partial.counts / denominators,
            self.partial.sums.against(self._columns * risks) / denominators,
        )

    def derivatives(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        risks, increments, means = self._parts(theta)
        expected = risks * self.partial.sums.while_at_risk(increments)
        hessian = (self._columns * expected) @ self.F - (means * self.partial.counts) @ means.T
        return (expected - self.partial.events) @ self.F, hessian

    def by_score(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        z = self.F @ theta
        expected = self.partial.weights * ratios_of(z) * self.partial.exposures(z)
        return expected - self.partial.events, expected

    def row_gradients(self, theta: np.ndarray) -> np.ndarray:
        """Minus the score residuals of Lin and Wei (1989), JASA 84, 1074."""
        partial, sets = self.partial, self.partial.sets
        risks, increments, means = self._parts(theta)
        tied = np.maximum(np.bincount(partial.place, minlength=len(sets.times)), 1)
        of_events = np.transpose([np.bincount(partial.place, mean, len(tied)) / tied for mean in means])[sets.place]
        passed = np.transpose([partial.sums.while_at_risk(increments * mean) for mean in means])
        at_risk = self.F * partial.sums.while_at_risk(increments)[:, None] - passed
        return risks[:, None] * at_risk - partial.events[:, None] * (self.F - of_events)


class Stratified(Likelihood):
    """Cox models that share their slopes, and have a baseline hazard each."""

    def __init__(self, strata: Sequence[Cox]) -> None:
        self.strata, self.F, self.own_start = strata, np.vstack([stratum.F for stratum in strata]), np.empty(0)

    def loss(self, theta: np.ndarray) -> float:
        return sum(stratum.loss(theta) for stratum in self.strata)

    def derivatives(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gradients, hessians = zip(*(stratum.derivatives(theta) for stratum in self.strata), strict=True)
        return np.sum(gradients, axis=0), np.sum(hessians, axis=0)

    def by_score(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gradient, curvature = np.hstack([stratum.by_score(theta) for stratum in self.strata])
        return gradient, curvature


class AcceleratedFailure(Likelihood):
    """u = a log(time) + b + z has a standard distribution. y has the log time and the event, and θ is (a, b, β).

    In these parameters, unlike the mean and the scale 1/a, the loss is convex.
    """

    def __init__(self, F: np.ndarray, y: np.ndarray, weights: np.ndarray, distribution: str) -> None:
        self.F, self.weights, self.distribution, self.event = F, weights, distribution, y[:, 1] > 0
        self._design = np.column_stack([y[:, 0], np.ones(len(y)), F])
        self.own_start = np.array([1.0, -0.5])
        self._n_events = float(weights @ self.event) + SHAPE_PRIOR

    def loss(self, theta: np.ndarray) -> float:
        u = self._design @ theta
        of_rows = log_survival(self.distribution, u)
        of_rows = of_rows + self.event * _log_hazard(self.distribution, u, of_rows)
        return float(SHAPE_PRIOR * theta[0] - self.weights @ of_rows - self._n_events * np.log(theta[0]))

    def derivatives(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        slope, curvature = self.by_score(theta)
        gradient, hessian = slope @ self._design, (self._design.T * curvature) @ self._design
        gradient[0] += SHAPE_PRIOR - self._n_events / theta[0]
        hessian[0, 0] += self._n_events / theta[0] ** 2
        return gradient, hessian

    def by_score(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        u = self._design @ theta
        hazard = np.exp(_log_hazard(self.distribution, u, log_survival(self.distribution, u)))
        if self.distribution == "weibull":
            slope, curvature = hazard - self.event, hazard
        elif self.distribution == "loglogistic":
            slope, curvature = (1 + self.event) * hazard - self.event, (1 + self.event) * hazard * (1 - hazard)
        else:
            slope, curvature = np.where(self.event, u, hazard), np.where(self.event, 1.0, hazard * (hazard - u))
        return self.weights * slope, self.weights * curvature


def log_survival(distribution: str, u: np.ndarray) -> np.ndarray:
    if distribution == "weibull":
        return -ratios_of(u)
    return log_expit(-u) if distribution == "loglogistic" else log_ndtr(-u)


def _log_hazard(distribution: str, u: np.ndarray, of_survival: np.ndarray) -> np.ndarray:
    if distribution == "weibull":
        return u
    return u + of_survival if distribution == "loglogistic" else -(np.square(u) + np.log(2 * np.pi)) / 2 - of_survival


class Counts(Likelihood):
    """Poisson's, with the mean exp z. Any intercept is a column of F."""

    def __init__(self, F: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        self.F, self.y, self.weights, self.own_start = F, y[:, 0], weights, np.empty(0)

    def loss(self, theta: np.ndarray) -> float:
        return float(self.weights @ Poisson().value(self.y, self.F @ theta))

    def derivatives(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        slope, curvature = self.by_score(theta)
        return slope @ self.F, (self.F.T * curvature) @ self.F

    def by_score(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        z = self.F @ theta
        return self.weights * Poisson().gradient(self.y, z), self.weights * Poisson().curvature(z)


class CumulativeLogit(Likelihood):
    """Proportional odds: logit P(grade > k) = a_k + z. McCullagh (1980), JRSS B 42, 109.

    y has a 0/1 column for each grade, and θ is (a, β). Each grade needs a row here, or in `pseudo_rows`: so many rows
    of every grade, at z = 0.
    """

    def __init__(self, F: np.ndarray, y: np.ndarray, weights: np.ndarray, pseudo_rows: np.ndarray | None = None):
        self.F, self.n_rows, count = F, len(F), y.shape[1]
        added = np.empty(0, dtype=np.intp) if pseudo_rows is None else np.flatnonzero(pseudo_rows)
        self._grades = np.r_[y.argmax(axis=1), added]
        self._weights = weights if pseudo_rows is None else np.r_[weights, pseudo_rows[added]]
        self._F = np.vstack([F, np.zeros((len(added), F.shape[1]))])
        totals = np.bincount(self._grades, self._weights, count)
        self.own_start = logit(totals[::-1].cumsum()[::-1][1:] / totals.sum())
        self._below, self._above = np.eye(count, count - 1, -1)[self._grades], np.eye(count, count - 1)[self._grades]

    def _ends(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The logits u of reaching a row's grade, and v of exceeding it."""
        intercepts, z = np.r_[np.inf, theta[: len(self.own_start)], -np.inf], self._F @ self.slopes(theta)
        return intercepts[self._grades] + z, intercepts[self._grades + 1] + z

    def loss(self, theta: np.ndarray) -> float:
        u, v = self._ends(theta)  # expit u - expit v = expit u expit(-v) (1 - exp(v - u)), which does not cancel
        return -float(self._weights @ (log_expit(u) + log_expit(-v) + np.log(-np.expm1(v - u))))

    def _by_ends(self, theta: np.ndarray) -> np.ndarray:
        """The first derivatives by u and v; and the second by u, by v and by their gap, in which the loss separates."""
        u, v = self._ends(theta)
        reach, exceed, by_gap = expit(u), expit(v), np.exp(v - u) / -np.expm1(v - u)
        parts = reach - 1 - by_gap, exceed + by_gap, reach * (1 - reach), exceed * (1 - exceed), by_gap * (1 + by_gap)
        return self._weights * np.array(parts)

    def derivatives(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        by_u, by_v, of_u, of_v, of_gap = self._by_ends(theta)
        below, above, F = self._below.T, self._above.T, self._F
        own = (below * of_u) @ below.T + (above * of_v) @ above.T + ((below - above) * of_gap) @ (below - above).T
        mixed = (below * of_u + above * of_v) @ F
        hessian = np.vstack([np.hstack([own, mixed]), np.hstack([mixed.T, (F.T * (of_u + of_v)) @ F])])
        return np.r_[below @ by_u + above @ by_v, (by_u + by_v) @ F], hessian

    def by_score(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        by_u, by_v, of_u, of_v, _ = self._by_ends(theta)[:, : self.n_rows]
        return by_u + by_v, of_u + of_v

    def row_gradients(self, theta: np.ndarray) -> np.ndarray:
        by_u, by_v = self._by_ends(theta)[:2, :, None]
        return np.hstack([self._below * by_u + self._above * by_v, (by_u + by_v) * self._F])[: self.n_rows]
