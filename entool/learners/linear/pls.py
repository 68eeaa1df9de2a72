"""Partial least squares."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model, constructed
from entool.core.registry import KINDS, Fitted
from entool.learners.inner_validation import error_curve, first_best, inner_splits
from entool.learners.linear.state import LinearState, linear_kind, linear_state
from entool.numerics.scaling import scale, standard_scaler
from entool.numerics.statistics import moments, reciprocal
from entool.runtime.checks import check_count
from entool.runtime.deadlines import checkpoint, seconds_left

__all__ = ["pls"]

MOST_COMPONENTS, PATIENCE = 40, 3
NOTHING_LEFT = 1e-9  # for standardized inputs and y: a smaller covariance, or spread of a score, is rounding


def pls(components: int | None = None) -> Model:
    """Partial least squares: PLS regression, and for classes PLS-DA, for spectra and other correlated features.

    The features are autoscaled (standardized). Each output, or class, gets components of its own, which is PLS1.

    Parameters
    ----------
    components : int, optional
        The number of latent variables. Fewer are used if the features have fewer dimensions. By default 5-fold
        cross-validation chooses up to 40.

    Returns
    -------
    Model
        Untrained. Once trained, ``info`` has the number of ``"components"`` and the ``"curve"`` of the cross-validated
        mean squared error.

    References
    ----------
    - Wold, S., Sjöström, M. and Eriksson, L. (2001). PLS-regression: a basic tool of chemometrics. *Chemometrics and
      Intelligent Laboratory Systems* 58, 109-130.

    Examples
    --------
    >>> amounts = np.random.default_rng(0).uniform(size=(30, 2))
    >>> spectra = amounts @ np.exp(-np.square(np.linspace(-3, 3, 200) - [[0.0], [0.5]]))
    >>> et.train(et.pls(), spectra, amounts[:, 0], seed=0).info["components"]
    2
    """
    return constructed("pls", {"components": None if components is None else check_count("components", components)})


def fit(params: Fields, data: Data, context: Context) -> Fitted[LinearState]:
    n, given, weights = len(data), params["components"], data.weights
    scaler = standard_scaler(data.X, weights)
    Z, gain = scale(scaler, data.X), scaler["gain"]
    mean, spread = moments(data.y, weights)
    y = (data.y[:, 0] - mean) * reciprocal(spread)
    splits = inner_splits(data, context)
    shares = weights * np.array([np.ones(n), *(np.bincount(rows, minlength=n) for rows, _ in splits)])
    tested_by = np.zeros(n, dtype=np.intp)
    for at, (_, test) in enumerate(splits, 1):
        tested_by[test] = at
    judged = np.where(tested_by > 0, weights, 0.0)

    errors, most = [], min(given or MOST_COMPONENTS, n - 1, Z.shape[1])
    for count, (slopes, outputs) in enumerate(_fits(Z, y, shares / shares.sum(axis=1, keepdims=True), most)):
        held_out = outputs[tested_by, np.arange(n)]
        errors.append(judged @ np.square(held_out - y) / judged.sum())
        if given or first_best(np.array(errors) + NOTHING_LEFT) == count:
            best, best_slopes, best_held_out = count, slopes, np.where(tested_by > 0, held_out, np.nan)
        if count - best >= PATIENCE + best // 2 or (count and seconds_left() < 0):
            break
    info = {
        "components": best,
        "curve": error_curve("components", np.arange(len(errors)), "inner splits", spread**2 * errors, "inner splits"),
    }
    state = linear_state(scaler["center"], (spread * gain * best_slopes)[:, None], mean)
    return Fitted(state, info, mean + spread * best_held_out[:, None])


def _fits(Z: np.ndarray, y: np.ndarray, shares: np.ndarray, most: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """With 0, 1, ... components: the slopes of the first fit, and all outputs (fits, rows). `shares` weigh each fit.

    A direction is Z'r for the residuals r. Its scores are made orthogonal to the earlier ones, and r is fitted on them.
    """
    outputs, slopes = np.tile((shares @ y)[:, None], len(y)), np.zeros(Z.shape[1])
    scores, directions = np.zeros((len(shares), most, len(y))), np.zeros((most, Z.shape[1]))
    yield slopes, outputs
    for count in range(most):
        checkpoint()
        residuals = shares * (y - outputs)
        covariances = residuals @ Z
        sizes = np.sqrt(np.einsum("fj,fj->f", covariances, covariances))
        if not sizes[0] > NOTHING_LEFT:
            return
        covariances *= reciprocal(np.where(sizes > NOTHING_LEFT, sizes, 0.0))[:, None]
        new = covariances @ Z.T
        new -= np.einsum("fi,fi->f", shares, new)[:, None]
        overlaps = (shares * new)[:, None] @ scores[:, :count].mT
        new -= (overlaps @ scores[:, :count])[:, 0]
        lengths = np.sqrt(np.einsum("fi,fi->f", shares * new, new))
        gains = reciprocal(np.where(lengths > NOTHING_LEFT, lengths, 0.0))
        scores[:, count] = new * gains[:, None]
        directions[count] = (covariances[0] - overlaps[0, 0] @ directions[:count]) * gains[0]
        amounts = np.einsum("fi,fi->f", residuals, scores[:, count])
        slopes, outputs = slopes + amounts[0] * directions[count], outputs + amounts[:, None] * scores[:, count]
        yield slopes, outputs


VARIETY: dict[str, Any] = {"structure": {"components": [None, 1, 2, 3, 5, 8]}}
KINDS["pls"] = linear_kind(pls, fit, outputs="each", variety=VARIETY)
