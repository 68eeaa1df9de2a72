"""Confidence intervals from a jackknife over independent units: rows, groups, or blocks of time.

A percentile bootstrap is too narrow with few units or events, and has no width where no mistake was seen. So the
jackknife gives only a variance and how well that is known, and each kind of metric has an interval of its own shape.
An interval is a few plain numbers, which give the bounds at any level and say nothing about single rows.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from entool.runtime import pool

# From (weightings, rows) that each sum to 1: one value for each weighting.
Score = Callable[[np.ndarray], np.ndarray]

# Beyond so many units, several are left out at a time. The standard error is then good to 2% to 10%.
MOST_REPLICATES, FEWEST_REPLICATES, REPLICATE_CELLS = 1000, 50, 2_000_000
CHUNK_CELLS = 250_000
# The degrees of freedom that a textbook variance counts for, beside the jackknife's. Checked by simulation.
TEXTBOOK_FREEDOM = 5.0


@dataclass(frozen=True)
class Sampling:
    """How the rows came about."""

    weights: np.ndarray
    units: np.ndarray  # rows with different numbers count as independent
    rows: np.ndarray  # a row that was tested twice has its number here twice
    inflation: float = 1.0  # of a standard error, for what the rows' own scatter does not show

    @property
    def clustered(self) -> bool:
        return len(np.unique(self.units)) < len(np.unique(self.rows))

    def effective(self, numbers: np.ndarray, among: np.ndarray | slice = slice(None)) -> float:
        """Kish's (Σw)²/Σw²: how many equally weighted `rows` or `units` these are worth."""
        totals = np.bincount(numbers[among], self.weights[among])
        return float(totals.sum() ** 2 / (totals @ totals)) if totals.any() else 0.0


class Jackknife(NamedTuple):
    value: float
    stderr: float
    freedom: float


def value_of(score: Score, weights: np.ndarray) -> float:
    with np.errstate(all="ignore"):
        return float(score(weights[None] / weights.sum())[0])


def jackknife(score: Score, sampling: Sampling) -> Jackknife:
    """stderr² = (G - 1)/G Σ d², where d is how far the score moves without one of the G units.

    Its degrees of freedom are Satterthwaite's, 2 (Σd²)² / (Σd⁴ - (Σd²)²/G): few, if a few units hold the variance.
    """
    units = np.unique(sampling.units, return_inverse=True)[1]
    n_units, value = units.max() + 1, value_of(score, sampling.weights)
    count = min(n_units, max(FEWEST_REPLICATES, min(MOST_REPLICATES, REPLICATE_CELLS // len(units))))
    replicate = (np.random.default_rng(0).permutation(n_units) % count)[units]

    def without(part: slice) -> np.ndarray:
        weights = np.where(replicate == np.arange(count)[part, None], 0.0, sampling.weights)
        return score(weights / weights.sum(axis=1, keepdims=True))

    if count < 2 or not math.isfinite(value):
        return Jackknife(value, math.nan, 0.0)
    values = np.concatenate(pool.parallel_map(without, pool.chunks(count, max(1, CHUNK_CELLS // len(units)))))
    values = values[np.isfinite(values)]
    if len(values) < max(2, count / 2):
        return Jackknife(value, math.nan, 0.0)
    moves = values - values.mean()
    largest, count = float(np.abs(moves).max()), len(values)
    if largest <= 1e-12 * max(abs(value), float(np.abs(values).max())):
        return Jackknife(value, 0.0, count - 1.0)
    squares = np.square(moves / largest)
    unevenness = float(squares @ squares / squares.sum() ** 2 - 1 / count)
    freedom = min(count - 1.0, 2 / max(unevenness, 1e-12))
    return Jackknife(value, largest * math.sqrt((count - 1) / count * squares.sum()), freedom)


def student(freedom: float, level: float) -> float:
    return float(ndtri(0.5 + level / 2) if math.isinf(freedom) else stdtrit(freedom, 0.5 + level / 2))


@dataclass(frozen=True)
class Interval:
    """value ± t stderr."""

    value: float
    stderr: float
    freedom: float

    def bounds(self, level: float) -> tuple[float, float]:
        half = student(self.freedom, level) * self.stderr
        return self.value - half, self.value + half

    def plain(self) -> dict[str, Any]:
        return {"form": type(self).__name__, **asdict(self)}


@dataclass(frozen=True)
class LogInterval(Interval):
    """The same for the logarithm of an error, whose estimate is the less certain the larger it is.

    A few large errors leave it open how many more there may be, but the others still hold the mean up. So only the
    upper bound has their few degrees of freedom. And of n units, a share of z²/(n + z²) may go wrong in a way that none
    of those seen did, which costs `mistake` each.
    """

    n_units: float
    mistake: float
    most: float  # that the error can be
    shortfall: bool  # the error is 1 - value

    def bounds(self, level: float) -> tuple[float, float]:
        error, z = 1 - self.value if self.shortfall else self.value, student(math.inf, level)
        if math.isnan(self.stderr):
            return math.nan, math.nan
        down, up = (
            math.exp(min(student(freedom, level) * self.stderr / error, 700.0)) if error > 0 else 1.0
            for freedom in (max(self.freedom, self.n_units - 1), self.freedom)
        )
        low, high = error / down, min(max(error * up, self.mistake * z**2 / (self.n_units + z**2)), self.most)
        return (1 - high, 1 - low) if self.shortfall else (low, high)


@dataclass(frozen=True)
class ScoreInterval(Interval):
    """For a value from 0 to 1: every θ with |value - θ| <= t stderr sqrt(V(θ)). `stderr` is relative to sqrt V.

    With one size, V is the binomial variance and this is Wilson's interval. With the sizes of two classes, V is Hanley
    and McNeil's variance of an AUC, made symmetric as in Newcombe (2006), Statistics in Medicine 25, 559, method 5.
    """

    sizes: tuple[float, ...]

    def bounds(self, level: float) -> tuple[float, float]:
        from scipy.optimize import brentq

        reach = student(self.freedom, level) * self.stderr
        if not math.isfinite(reach + self.value):
            return math.nan, math.nan

        def bound(end: float) -> float:
            def excess(theta: float) -> float:
                return abs(theta - self.value) - reach * math.sqrt(textbook_variance(theta, self.sizes))

            near = min(max(self.value, 1e-13), 1 - 1e-13)  # at 0 and 1 the value is a root itself
            if abs(self.value - end) < 1e-12:
                return end
            return float(brentq(excess, near, end, xtol=1e-14)) if excess(near) < 0 else self.value

        return bound(0.0), bound(1.0)


def textbook_variance(theta: float, sizes: tuple[float, ...]) -> float:
    binomial = max(theta * (1 - theta), 0.0) / math.prod(sizes)
    if len(sizes) == 1:
        return binomial
    return binomial * (1 + (sum(sizes) / 2 - 1) * ((1 - theta) / (2 - theta) + theta / (1 + theta)))


def interval_from(plain: Mapping[str, Any]) -> Interval:
    forms = {form.__name__: form for form in (Interval, LogInterval, ScoreInterval)}
    return forms[plain["form"]](**{key: value for key, value in plain.items() if key != "form"})


@dataclass(frozen=True)
class Metric:
    """A score of some rows, which may lie anywhere."""

    score: Score

    def interval(self, sampling: Sampling) -> Interval:
        value, stderr, freedom = jackknife(self.score, sampling)
        return Interval(value, sampling.inflation * stderr, freedom)


@dataclass(frozen=True)
class Error(Metric):
    """One that is not negative. The fields are those of LogInterval."""

    mistake: float = 0.0
    most: float = math.inf
    shortfall: bool = False

    def interval(self, sampling: Sampling) -> Interval:
        value, stderr, freedom = jackknife(self.score, sampling)
        n_units = sampling.effective(sampling.units)
        return LogInterval(
            value, sampling.inflation * stderr, freedom, n_units, self.mistake, self.most, self.shortfall
        )


@dataclass(frozen=True)
class Share(Metric):
    """The share of the rows `among` some that are right. Groups count by their design effect, which is at least 1."""

    among: np.ndarray

    def interval(self, sampling: Sampling) -> Interval:
        sizes = (sampling.effective(sampling.rows, self.among),)
        if not sampling.clustered:
            return ScoreInterval(value_of(self.score, sampling.weights), sampling.inflation, math.inf, sizes)
        value, stderr, _ = jackknife(self.score, sampling)
        if not (0 < value < 1 - 1e-12 and stderr > 0):  # nothing shows how alike a group's rows are: each is one
            return ScoreInterval(value, sampling.inflation, math.inf, (sampling.effective(sampling.units, self.among),))
        effect = max(1.0, stderr**2 / textbook_variance(value, sizes))
        freedom = len(np.unique(sampling.units[self.among])) - 1.0
        return ScoreInterval(value, sampling.inflation * math.sqrt(effect), freedom, sizes)


@dataclass(frozen=True)
class Ranking(Metric):
    """How well one set of rows is told from others, from 0 to 1. `sides` are the masks whose sizes limit that.

    With few events the jackknife's variance is mostly chance, so it is drawn towards the textbook's.
    """

    sides: tuple[np.ndarray, ...]

    def interval(self, sampling: Sampling) -> Interval:
        value, stderr, freedom = jackknife(self.score, sampling)
        if not (0 < value < 1 - 1e-12 and stderr > 0):
            in_units = tuple(sampling.effective(sampling.units, side) for side in self.sides)
            return ScoreInterval(value, sampling.inflation, math.inf, in_units)
        sizes = tuple(sampling.effective(sampling.rows, side) for side in self.sides)
        seen, total = stderr**2 / textbook_variance(value, sizes), freedom + TEXTBOOK_FREEDOM
        ratio = max(seen, (freedom * seen + TEXTBOOK_FREEDOM) / total)
        if sampling.clustered:  # the textbook knows nothing of how groups differ, so it adds no freedom
            ratio, total = max(ratio, 1.0), min(total, len(np.unique(sampling.units)) - 1.0)
        return ScoreInterval(value, sampling.inflation * math.sqrt(ratio), total, sizes)
