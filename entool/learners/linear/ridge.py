"""Ridge regression."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model
from entool.core.registry import KINDS, Kind
from entool.learners.linear import state as linear
from entool.learners.linear.eigen_ridge import SCALINGS, Spectrum, factorize, in_parts
from entool.learners.linear.penalty_search import design
from entool.learners.linear.ridge_losses import fit_penalized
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
    """A linear model with a squared penalty on the slopes of its standardized inputs.

    One factorization serves a whole grid of penalties, for tall and for wide data.

    Parameters
    ----------
    penalty : number or list of numbers, optional
        The fit minimizes sum(w r²) + penalty |slopes|², with weights w of mean 1: this is scikit-learn's ``alpha``.
        0 gives the least-squares solution of least norm. By default a wide grid is searched.
    criterion : {"loo", "gcv", "aic", "bic"}
        What chooses the penalty, for each output. With groups or order, five inner splits replace "loo" and "gcv".
    loss : {"squared", "absolute", "huber", "hinge", "logistic"}
        The last two classify, each class against the rest. For the absolute, Huber and hinge losses, and with train's
        `eps`, the fit is iterative and five inner splits replace "loo".
    scaling : {"weighted", "unweighted", "none"}
        Whether the inputs' standard deviations (with the divisor N) follow the weights, or are left as they are.

    Returns
    -------
    Model
        Once trained, ``info["penalty"]`` is the chosen penalty and ``info["curve"]`` the criterion along the grid.

    Examples
    --------
    >>> model = et.train(et.ridge(penalty=0), [1, 2, 3, 4], [2.5, 4.5, 6.5, 8.5])
    >>> et.predict(model, [10]).round(6)
    array([20.5])
    """
    params = {
        "penalty": linear.check_penalty(penalty),
        "criterion": check_choice("criterion", criterion, CRITERIA),
        "loss": check_choice("loss", loss, LOSSES),
        "scaling": check_choice("scaling", scaling, SCALINGS),
    }
    return Model("ridge", params)


def fit(params: Fields, data: Data, context: Context) -> tuple[Fields, Fields]:
    given = None if params["penalty"] is None else linear.strongest_first(params["penalty"])
    least = np.inf if given is None else given[-1]
    spectrum = factorize(data.X, data.y, data.weights, params["scaling"], least)
    if params["loss"] != "squared" or data.eps > 0:
        return fit_penalized(params, given, spectrum, data, context)

    penalties, criterion = spectrum.largest * RELATIVE_PENALTIES if given is None else given, params["criterion"]
    if data.independent:
        errors, residuals = _leave_one_out(spectrum, penalties) if criterion == "loo" else (None, None)
    else:
        errors, residuals = _split_out(spectrum, penalties, linear.inner_splits(data, context), least)
        criterion = "inner splits" if criterion in ("loo", "gcv") else criterion
    if errors is None or criterion in ("aic", "bic"):
        errors = _by_criterion(criterion, spectrum, penalties)
    if len(errors) > 1 and linear.holds_indicators(data):  # one penalty keeps the classes' scores comparable
        errors = errors.mean(axis=0, keepdims=True)

    best, outputs = linear.first_best(errors), np.arange(data.y.shape[1])
    if residuals is None:
        distinct, column = np.unique(best, return_inverse=True)
        chosen = _leave_one_out(spectrum, penalties[distinct], np.inf)[1]
        left = np.concatenate([part[:, outputs, column] for part in chosen or ()])
    else:
        left = np.concatenate([part[:, outputs, best] for part in residuals])
    slopes = spectrum.slopes((1 - spectrum.removed(penalties[best])) * spectrum.loadings)
    info = {
        "penalty": penalties[best[0]] if len(best) == 1 else penalties[best],
        "held_out": data.y - left,
        "curve": linear.curve("penalty", penalties, criterion, errors, criterion),
    }
    return linear.linear_state(spectrum.center, slopes, spectrum.mean), info


def _leave_one_out(
    spectrum: Spectrum, penalties: np.ndarray, room: float = KEPT_RESIDUALS
) -> tuple[np.ndarray, list[np.ndarray] | None]:
    """Mean squared errors (outputs, penalties), and if there is room the residuals, in runs of rows."""
    (n, outputs), keep = spectrum.y.shape, spectrum.y.size * len(penalties) <= room

    def one_run(rows: slice) -> tuple[Any, np.ndarray]:
        residuals, errors = spectrum.leave_one_out(penalties, rows)
        return residuals if keep else None, errors

    size = max(1, min(in_parts(*spectrum.X.shape)[0].stop, KEPT_RESIDUALS // (outputs * len(penalties))))
    residuals, errors = zip(*pool.parallel_map(one_run, pool.chunks(n, size)), strict=True)
    return sum(errors[1:], errors[0]) / n, list(residuals) if keep else None


def _split_out(
    spectrum: Spectrum, penalties: np.ndarray, splits: list[Split], least: float
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The same from inner splits. They share the standardization of all rows, as leave-one-out does."""
    F, y, weights = design(spectrum), spectrum.y, spectrum.weights

    def outputs(training: np.ndarray, test: np.ndarray) -> np.ndarray:
        inner = factorize(F[training], y[training], weights[training], "none", least)
        amounts = (1 - inner.removed(penalties))[:, None] * inner.loadings[:, :, None]
        slopes = inner.slopes(amounts.reshape(len(amounts), y.shape[1] * len(penalties)))
        return ((F[test] - inner.center) @ slopes).reshape(len(test), y.shape[1], -1) + inner.mean[:, None]

    residuals = y[:, :, None] - linear.held_out_path(splits, (*y.shape, len(penalties)), outputs)
    return linear.mean_over(splits, np.square(residuals), weights), [residuals]


def _by_criterion(criterion: str, spectrum: Spectrum, penalties: np.ndarray) -> np.ndarray:
    n = len(spectrum.y)
    mse, dof = spectrum.training_errors(penalties)
    errors = penalized(criterion, mse, dof, n)
    if criterion != "gcv" and len(spectrum.eigenvalues) >= n - 1:  # log(mse) falls without end as a fit interpolates
        errors[:, dof > n / 2] = np.inf
    return errors


def refusal(params: Fields, data: Data) -> str | None:
    return loss_refusal("ridge", params["loss"], data.classify) or linear.size_refusal("ridge", *data.X.shape)


VARIETY: dict[str, Any] = {"training": {"penalty": [None, 0.01, 1, 10, 100], "loss": ["squared", "huber", "absolute"]}}
KINDS["ridge"] = Kind(
    ridge, fit, linear.evaluate, eps=True, refusal=refusal, coefficients=linear.coefficients, variety=VARIETY
)
