"""Ridge regression."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model, constructed
from entool.core.registry import KINDS, Fitted
from entool.learners.inner_validation import error_curve, first_best, held_out_path, inner_splits, mean_over
from entool.learners.linear.eigen_ridge import SCALINGS, Eigenbasis, factorize, in_parts, size_refusal
from entool.learners.linear.penalties import check_penalty, strongest_first
from entool.learners.linear.penalty_search import design
from entool.learners.linear.ridge_counts import fit_counts
from entool.learners.linear.ridge_losses import fit_penalized
from entool.learners.linear.state import LinearState, linear_kind, linear_state
from entool.numerics.criteria import CRITERIA, penalized
from entool.numerics.losses import LOSSES, loss_refusal
from entool.numerics.splits import Split
from entool.runtime import pool
from entool.runtime.checks import check_choice

__all__ = ["ridge"]

RELATIVE_PENALTIES = np.logspace(3, -10, 53)  # times the largest eigenvalue
# Up to this many, the residuals of all penalties are kept, which saves a second pass for the chosen one.
KEPT_RESIDUALS = 4_000_000


def ridge(penalty: Any = None, criterion: str = "loo", loss: str = "squared", scaling: str = "weighted") -> Model:
    """Ridge regression: a linear model with an L2 (Tikhonov) penalty on the slopes of its standardized features.

    One factorization serves a whole grid of penalties, for tall and for wide data. For counts it is Poisson regression,
    whose `coefficients` are log rate ratios. It then minimizes ``sum(w deviance) / mean(y) + penalty |slopes|²``.
    Unless you give the penalty, a mean beyond all training counts grows no faster than along a straight line.

    Parameters
    ----------
    penalty : float or list of floats, optional
        The regularization strength, or candidates for it. The fit minimizes ``sum(w r²) + penalty |slopes|²``, with
        residuals r and sample weights w of mean 1: this is scikit-learn's ``alpha``. 0 gives ordinary least squares, of
        least norm. By default a wide grid is searched.
    criterion : {"loo", "gcv", "aic", "bic"}, default "loo"
        What chooses the penalty, for each output: leave-one-out or generalized cross-validation, or an information
        criterion. With grouped or ordered rows, 5-fold cross-validation replaces "loo" and "gcv".
    loss : {"squared", "absolute", "huber", "hinge", "logistic"}, default "squared"
        "absolute" and "huber" give robust regression, for outliers in y. The last two classify, one-vs-rest. For the
        absolute, Huber and hinge losses, and with train's `eps`, the fit is iterative and 5-fold cross-validation
        replaces "loo".
    scaling : {"weighted", "unweighted", "none"}, default "weighted"
        Features are divided by their standard deviations (with the divisor N), computed with or without the sample
        weights. "none" leaves them as they are, for features that share a unit.

    Returns
    -------
    Model
        Untrained. Once trained, ``info["penalty"]`` is the chosen penalty and ``info["curve"]`` the criterion along the
        grid.

    References
    ----------
    - Hoerl, A. E. and Kennard, R. W. (1970). Ridge regression: biased estimation for nonorthogonal problems.
      *Technometrics* 12, 55-67.

    Examples
    --------
    >>> model = et.train(et.ridge(penalty=0), [1, 2, 3, 4], [2.5, 4.5, 6.5, 8.5])
    >>> et.predict(model, [10]).round(6)
    array([20.5])
    """
    params = {
        "penalty": check_penalty(penalty),
        "criterion": check_choice("criterion", criterion, CRITERIA),
        "loss": check_choice("loss", loss, LOSSES),
        "scaling": check_choice("scaling", scaling, SCALINGS),
    }
    return constructed("ridge", params)


def fit(params: Fields, data: Data, context: Context) -> Fitted[LinearState]:
    given = None if params["penalty"] is None else strongest_first(params["penalty"])
    least = np.inf if given is None else given[-1]
    eigen = factorize(data.X, data.y, data.weights, params["scaling"], least)
    if data.task.log_link:
        return fit_counts(params, given, eigen, data, context)
    if params["loss"] != "squared" or data.eps > 0:
        return fit_penalized(params, given, eigen, data, context)

    penalties = eigen.largest * RELATIVE_PENALTIES if given is None else given
    criterion = params["criterion"]
    if data.independent:
        errors, residuals = _leave_one_out(eigen, penalties) if criterion == "loo" else (None, None)
    else:
        errors, residuals = _split_out(eigen, penalties, inner_splits(data, context), least)
        criterion = "inner splits" if criterion in ("loo", "gcv") else criterion
    if errors is None or criterion in ("aic", "bic"):
        errors = _by_criterion(criterion, eigen, penalties)
    if len(errors) > 1 and data.indicators:  # one penalty keeps the classes' scores comparable
        errors = errors.mean(axis=0, keepdims=True)

    best = first_best(errors)
    outputs = np.arange(data.y.shape[1])
    if residuals is None:
        distinct, column = np.unique(best, return_inverse=True)
        chosen = _leave_one_out(eigen, penalties[distinct], np.inf)[1]
        left = np.concatenate([part[:, outputs, column] for part in chosen or ()])
    else:
        left = np.concatenate([part[:, outputs, best] for part in residuals])
    slopes = eigen.slopes((1 - eigen.removed(penalties[best])) * eigen.loadings)
    info = {
        "penalty": penalties[best[0]] if len(best) == 1 else penalties[best],
        "curve": error_curve("penalty", penalties, criterion, errors, criterion),
    }
    return Fitted(linear_state(eigen.center, slopes, eigen.mean), info, data.y - left)


def _leave_one_out(
    eigen: Eigenbasis, penalties: np.ndarray, room: float = KEPT_RESIDUALS
) -> tuple[np.ndarray, list[np.ndarray] | None]:
    """Mean squared errors (outputs, penalties), and if there is room the residuals, in runs of rows."""
    (n, outputs), keep = eigen.y.shape, eigen.y.size * len(penalties) <= room

    def one_run(rows: slice) -> tuple[Any, np.ndarray]:
        residuals, errors = eigen.leave_one_out(penalties, rows)
        return residuals if keep else None, errors

    size = max(1, min(in_parts(*eigen.X.shape)[0].stop, KEPT_RESIDUALS // (outputs * len(penalties))))
    residuals, errors = zip(*pool.parallel_map(one_run, pool.chunks(n, size)), strict=True)
    return sum(errors[1:], errors[0]) / n, list(residuals) if keep else None


def _split_out(
    eigen: Eigenbasis, penalties: np.ndarray, splits: list[Split], least: float
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The same from inner splits. They share the standardization of all rows, as leave-one-out does."""
    F, y, weights = design(eigen), eigen.y, eigen.weights

    def outputs(training: np.ndarray, test: np.ndarray) -> np.ndarray:
        inner = factorize(F[training], y[training], weights[training], "none", least)
        amounts = (1 - inner.removed(penalties))[:, None] * inner.loadings[:, :, None]
        slopes = inner.slopes(amounts.reshape(len(amounts), y.shape[1] * len(penalties)))
        return ((F[test] - inner.center) @ slopes).reshape(len(test), y.shape[1], -1) + inner.mean[:, None]

    residuals = y[:, :, None] - held_out_path(splits, (*y.shape, len(penalties)), outputs)
    return mean_over(splits, np.square(residuals), weights), [residuals]


def _by_criterion(criterion: str, eigen: Eigenbasis, penalties: np.ndarray) -> np.ndarray:
    n = len(eigen.y)
    mse, dof = eigen.training_errors(penalties)
    errors = penalized(criterion, mse, dof, n)
    if criterion != "gcv" and len(eigen.eigenvalues) >= n - 1:  # log(mse) falls without end as a fit interpolates
        errors[:, dof > n / 2] = np.inf
    return errors


def tasks(params: Fields) -> tuple[str, ...]:
    return ("regression", "count") if params["loss"] == "squared" else ("regression",)


def refusal(params: Fields, data: Data) -> str | None:
    return loss_refusal("ridge", params["loss"], data.indicators) or size_refusal("ridge", *data.X.shape)


def tables(params: Fields, data: Data) -> float:
    """Inner splits keep the residuals of every penalty."""
    count = len(RELATIVE_PENALTIES) if params["penalty"] is None else np.size(params["penalty"])
    return 12 if data.independent else 12 + 3 * count


# For `varied`. Every member still chooses its penalty: a fixed one suits only some data.
VARIETY: dict[str, Any] = {"training": {"criterion": ["loo", "gcv", "aic", "bic"], "loss": ["squared", "huber"]}}
KINDS["ridge"] = linear_kind(ridge, fit, tasks=tasks, eps=True, refusal=refusal, variety=VARIETY, tables=tables)
