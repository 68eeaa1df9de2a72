"""The lasso, relaxed where that validates better."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model, constructed
from entool.core.registry import KINDS, Fitted
from entool.learners.inner_validation import error_curve, first_best, inner_splits, mean_over
from entool.learners.linear.lasso_path import Working, advance
from entool.learners.linear.penalties import check_penalty, strongest_first
from entool.learners.linear.state import LinearState, linear_kind, linear_state
from entool.numerics.scaling import scale, standard_scaler
from entool.numerics.statistics import moments
from entool.runtime import pool
from entool.runtime.checks import check_flag
from entool.runtime.deadlines import seconds_left

__all__ = ["lasso"]

RELATIVE_PENALTIES = np.r_[np.logspace(0, -2, 21), np.logspace(-2.25, -4, 8), 1e-9]  # times the one that keeps nothing
RELAXATIONS = np.array([0.0, 0.5, 1.0])
PATIENCE, FRUITLESS_COLUMNS = 3, 10
MOST_KEPT = 400


def lasso(penalty: Any = None, relax: bool = True) -> Model:
    """The lasso: least squares with an L1 penalty, a sparse linear model that selects few of very many features.

    Parameters
    ----------
    penalty : float or list of floats, optional
        The regularization strength, or candidates for it; larger values keep fewer features. The fit minimizes
        ``mean(w r²)/2 + penalty sum(|slopes|)`` on standardized features, with residuals r and sample weights w: this
        is scikit-learn's ``alpha``. 5-fold cross-validation chooses from a list. By default it follows the
        regularization path until its error rises.
    relax : bool, default True
        The relaxed lasso: the slopes may move halfway or all the way to least squares on the selected features, if that
        cross-validates better. It undoes the shrinkage of a few strong effects. False gives the plain lasso.

    Returns
    -------
    Model
        Untrained. Once trained, ``info`` has the ``"penalty"``, the ``"relaxation"`` (0, 0.5 or 1), the ``"columns"``
        in use and the ``"curve"`` of the cross-validated error.

    References
    ----------
    - Tibshirani, R. (1996). Regression shrinkage and selection via the lasso. *Journal of the Royal Statistical Society
      B* 58, 267-288.
    - Meinshausen, N. (2007). Relaxed lasso. *Computational Statistics and Data Analysis* 52, 374-393. Here the relaxed
      slopes are a blend of the lasso's and those of least squares, not a second lasso.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 1000))
    >>> model = et.train(et.lasso(), X, 3 * X[:, 7] - 2 * X[:, 500], seed=0)
    >>> model.info["columns"].tolist()
    [7, 500]
    """
    return constructed("lasso", {"penalty": check_penalty(penalty), "relax": check_flag("relax", relax)})


def fit(params: Fields, data: Data, context: Context) -> Fitted[LinearState]:
    n, given, weights = len(data), params["penalty"], data.weights
    scaler = standard_scaler(data.X, weights)
    Z, gain = scale(scaler, data.X), scaler["gain"]
    mean, spread = (value.item() for value in moments(data.y, weights))
    unit = spread or 1.0
    y = np.where(spread > 0, (data.y[:, 0] - mean) / unit, 0.0)
    penalties = np.abs(weights * y @ Z).max() / n * RELATIVE_PENALTIES
    candidates = 0
    if given is not None:  # the path still leads up to them, as each solution is the start of the next
        given = strongest_first(given) / unit
        candidates = int(np.count_nonzero(penalties > given[0]))
        penalties = np.r_[penalties[:candidates], given]
    splits = inner_splits(data, context)
    fits = [Working(Z, y, w) for w in (weights, *(weights * np.bincount(rows, minlength=n) for rows, _ in splits))]
    relaxations = RELAXATIONS if params["relax"] else RELAXATIONS[:1]
    mixtures = np.column_stack([1 - relaxations, relaxations])

    errors = np.empty((0, len(mixtures)))
    for part in pool.chunks(len(penalties), 10 if Z.shape[1] * 10 < n else 3):
        whole, *inner = advance(fits, penalties[part])
        held_out = np.full((n, part.stop - part.start, len(mixtures)), np.nan)
        for (_, test), stretch in zip(splits, inner, strict=True):
            held_out[test] = stretch.outputs[:, :, test].T @ mixtures.T
        errors = np.vstack([errors, mean_over(splits, np.square(held_out - y[:, None, None]), weights)])
        if part.stop <= candidates:
            continue
        best, relaxed = divmod(int(first_best(errors[candidates:].ravel() + 1e-12)), len(mixtures))
        best += candidates
        if best >= part.start:
            slopes = np.zeros(len(gain))
            slopes[whole.columns] = mixtures[relaxed] @ whole.slopes[:, best - part.start]
            intercept = mixtures[relaxed] @ whole.intercepts[:, best - part.start]
            chosen_held_out = held_out[:, best - part.start, relaxed]
        # Among similar columns the error stalls long before its minimum, but then hardly any column enters.
        kept = np.count_nonzero(whole.slopes[0, -1])
        past_best = part.stop - 1 - best >= PATIENCE and kept >= np.count_nonzero(slopes) + FRUITLESS_COLUMNS
        if given is None and (past_best or kept > MOST_KEPT or seconds_left() < 0):
            break

    tried = slice(candidates, len(errors))
    curve = error_curve("penalty", unit * penalties[tried], "inner splits", unit**2 * errors[tried, 0], "lasso")
    if params["relax"]:
        curve["y"]["relaxed"] = unit**2 * errors[tried, -1]
    info = {
        "penalty": unit * penalties[best],
        "relaxation": relaxations[relaxed],
        "columns": np.flatnonzero(slopes),
        "curve": curve,
    }
    state = linear_state(scaler["center"], (unit * gain * slopes)[:, None], np.array([mean + unit * intercept]))
    return Fitted(state, info, mean + unit * chosen_held_out[:, None])


VARIETY: dict[str, Any] = {"training": {"relax": [True, False]}}
KINDS["lasso"] = linear_kind(lasso, fit, outputs="each", variety=VARIETY)
