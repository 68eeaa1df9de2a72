"""Simulated times, counts and grades, whose truth is known."""

import numpy as np

SLOPES = np.array([0.8, -0.5, 0.0])


def times(count, seed=0, ties=False):
    """Exponential, with the log hazard X @ SLOPES. About a third are censored."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(count, 3))
    event, end = rng.exponential(np.exp(-X @ SLOPES)), rng.exponential(2.5, count)
    time = np.minimum(event, end)
    return X, np.c_[np.ceil(4 * time) / 4 if ties else time, event <= end]


def counts(count, seed=0):
    """With the log mean 0.5 + X @ SLOPES, and far more variance than Poisson's."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(count, 3))
    return X, rng.poisson(np.exp(0.5 + X @ SLOPES) * rng.gamma(2, 0.5, count))


def grades(count, seed=0):
    """From 0 to 3, with the log odds 2 X @ SLOPES of a higher one."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(count, 3))
    return X, np.digitize(2 * X @ SLOPES + rng.logistic(size=count), [-1.5, 0, 2])


OUTCOMES = {"survival": times, "count": counts, "ordinal": grades}
