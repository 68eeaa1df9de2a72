"""Regressions without a penalty, with the standard errors of their coefficients."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from entool.numerics.confidence import Sampling
from entool.numerics.likelihoods import Counts, Cox, CumulativeLogit
from entool.numerics.logistic_newton import Contrasts, minimize_log_loss
from entool.numerics.newton import minimize

COLLINEAR = 1e-9  # of the largest singular value, with columns of one length
# Where the classes separate, the likelihood flattens as the log odds run off. No row then informs that direction.
SEPARATED = 1e-7
LEAST_PULL = 1e-14


class Inference(NamedTuple):
    """NaN for a coefficient that the rows do not determine."""

    values: np.ndarray
    stderr: np.ndarray
    freedom: float


class Basis(NamedTuple):
    """design @ to_columns = orthonormal, so that the fit is well conditioned whatever the units."""

    orthonormal: np.ndarray
    to_columns: np.ndarray
    determined: np.ndarray  # a mask of the design's columns that no others add up to

    @staticmethod
    def of(design: np.ndarray) -> Basis:
        lengths = np.abs(design).max(axis=0)
        gains = 1 / np.where(lengths > 0, lengths, 1.0)
        left, sizes, right = np.linalg.svd(design * gains, full_matrices=False)
        kept = sizes > COLLINEAR * sizes[0]
        determined = np.square(right[kept]).sum(axis=0) > 1 - 1e-8
        return Basis(left[:, kept], gains[:, None] * right[kept].T / sizes[kept], determined)


def least_squares(design: np.ndarray, y: np.ndarray, sampling: Sampling) -> Inference:
    basis, weights = Basis.of(design), sampling.weights / sampling.weights.mean()
    Q = basis.orthonormal
    theta = np.linalg.solve(Q.T @ (weights[:, None] * Q), Q.T @ (weights * y))
    residuals, freedom = y - Q @ theta, len(y) - Q.shape[1]
    dispersion = float(residuals @ residuals) / freedom if freedom else math.nan
    return _inference(basis, theta, weights, weights * residuals, sampling, dispersion, freedom or 1)


def logistic_regression(design: np.ndarray, happened: np.ndarray, sampling: Sampling) -> Inference:
    basis, weights = Basis.of(design), sampling.weights / sampling.weights.mean()
    Q = basis.orthonormal
    pull = np.full(Q.shape[1], LEAST_PULL)
    fit = minimize_log_loss(Contrasts(Q, 1), happened[None], weights, pull, np.zeros(Q.shape[1]), 1e-13)
    p = fit.p[0]
    return _inference(basis, fit.theta, weights * p * (1 - p), weights * (happened - p), sampling, 1.0, math.inf)


def poisson_regression(design: np.ndarray, y: np.ndarray, sampling: Sampling) -> Inference:
    """Always with the sandwich, since most counts vary more than Poisson's."""
    basis, weights, mean = Basis.of(design), sampling.weights / sampling.weights.mean(), y.mean()
    likelihood = Counts(basis.orthonormal, y / mean, weights)
    theta = minimize(likelihood, LEAST_PULL).theta
    slopes, curvatures = likelihood.by_score(theta)
    found = _inference(basis, theta, curvatures, -slopes, sampling, None, math.inf)
    found.values[0] += np.log(mean)
    return found


def cox_regression(design: np.ndarray, y: np.ndarray, sampling: Sampling) -> Inference:
    return _of_slopes(design, sampling, lambda F, weights: Cox(F, y, weights))


def ordinal_regression(design: np.ndarray, y: np.ndarray, sampling: Sampling) -> Inference:
    return _of_slopes(design, sampling, lambda F, weights: CumulativeLogit(F, y[:, y.any(axis=0)], weights))


def _of_slopes(
    design: np.ndarray, sampling: Sampling, likelihood_of: Callable[[np.ndarray, np.ndarray], Cox | CumulativeLogit]
) -> Inference:
    """For a likelihood that has intercepts of its own, or none. That of the design's first column is NaN.

    Independent rows of equal weight get H⁻¹. Others get the sandwich of their units' gradients, times G/(G - 1).
    """
    values, stderr = np.full((2, design.shape[1]), np.nan)
    centered = design[:, 1:] - design[0, 1:]
    if not centered.any():
        return Inference(values, stderr, math.inf)
    Q, to_columns, determined = Basis.of(centered - centered.mean(axis=0))
    likelihood = likelihood_of(Q, sampling.weights / sampling.weights.mean())
    theta = minimize(likelihood, LEAST_PULL).theta
    own = len(likelihood.own_start)
    units = np.r_[np.full(own, len(Q) ** -0.5), np.ones(Q.shape[1])]  # in which no information exceeds about 1
    information, axes = np.linalg.eigh(likelihood.derivatives(theta)[1] * np.outer(units, units))
    known = information > SEPARATED
    determined = determined & ~_reach(to_columns, axes[own:, ~known])
    whitening = units[:, None] * axes[:, known] / np.sqrt(information[known])
    from_Z, freedom = to_columns @ whitening[own:], math.inf
    variances = np.square(from_Z).sum(axis=1)
    if sampling.clustered or np.ptp(sampling.weights) > 0:
        unit = np.unique(sampling.units, return_inverse=True)[1]
        steps = np.zeros((unit.max() + 1, whitening.shape[1]))
        np.add.at(steps, unit, likelihood.row_gradients(theta) @ whitening)
        freedom = len(steps) - 1
        variances = len(steps) / freedom * np.square(steps @ from_Z.T).sum(axis=0)
    values[1:], stderr[1:] = np.where(determined, [to_columns @ likelihood.slopes(theta), np.sqrt(variances)], np.nan)
    return Inference(values, stderr, freedom)


def _inference(
    basis: Basis,
    theta: np.ndarray,
    curvatures: np.ndarray,
    slopes: np.ndarray,
    sampling: Sampling,
    dispersion: float | None,
    freedom: float,
) -> Inference:
    """From each row's weighted curvature and slope of the log likelihood.

    Independent rows of equal weight get the textbook's dispersion H⁻¹, if there is one. Others get a jackknife of
    Newton steps, which is CR3 of MacKinnon, Nielsen and Webb (2023), Journal of Applied Econometrics 38, 671.
    """
    Q, to_columns, determined = basis
    information, axes = np.linalg.eigh(Q.T @ (curvatures[:, None] * Q))
    known = information > SEPARATED
    determined = determined & ~_reach(to_columns, axes[:, ~known])
    whitening = axes[:, known] / np.sqrt(information[known])
    Z, from_Z = Q @ whitening, to_columns @ whitening
    variances = (dispersion or 0.0) * np.square(from_Z).sum(axis=1)
    if dispersion is None or sampling.clustered or np.ptp(sampling.weights) > 0:
        steps, lone = _steps_without_each_unit(Z * np.sqrt(curvatures)[:, None], Z * slopes[:, None], sampling.units)
        determined &= ~_reach(from_Z, lone)
        variances = (len(steps) - 1) / len(steps) * np.square(steps @ from_Z.T).sum(axis=0)
        freedom = len(steps) - 1
    values, stderr = np.where(determined, [to_columns @ theta, np.sqrt(variances)], np.nan)
    return Inference(values, stderr, freedom)


def _reach(mapping: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Which of the mapping's rows move along any of these unit columns."""
    return np.square(mapping @ directions).sum(axis=1) > 1e-6 * np.square(mapping).sum(axis=1)


def _steps_without_each_unit(roots: np.ndarray, scores: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(I - R'R)⁻¹ Σ scores over each unit's rows R of the Hessian's root, and the directions that one unit holds."""
    order = np.argsort(units, kind="stable")
    steps, lone = [], [np.empty((0, roots.shape[1]))]
    for rows in np.split(order, np.flatnonzero(np.diff(units[order])) + 1):
        _, sizes, axes = np.linalg.svd(roots[rows], full_matrices=False)
        left, total = 1 - np.square(sizes), scores[rows].sum(axis=0)
        shared = left > 1e-8
        steps.append(total + ((axes[shared] @ total) * (1 / left[shared] - 1)) @ axes[shared])
        lone.append(axes[~shared])
    return np.array(steps), np.vstack(lone).T
