"""Criteria that weigh a fit's error against its complexity. Lower is better."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.runtime.checks import check_count, check_values

__all__ = ["aic", "bic", "gcv", "loo"]

CRITERIA = ("loo", "gcv", "aic", "bic")


def loo(residuals: Any, leverages: Any, weights: Any = None) -> float:
    """The leave-one-out mean squared error of a linear smoother: the mean of (r / (1 - h))².

    Parameters
    ----------
    residuals : (rows,) array
        Of the fit to all rows.
    leverages : (rows,) array
        The diagonal of its hat matrix. A leverage of 1 makes the result infinite.
    weights : (rows,) array, optional
        Only their ratios matter.

    Returns
    -------
    float

    Examples
    --------
    >>> et.loo([1.0, -1.0], leverages=[0.5, 0.5])
    4.0
    """
    residuals, leverages = check_values("residuals", residuals), check_values("leverages", leverages, 0)
    weights = np.ones(residuals.shape) if weights is None else check_values("weights", weights, 0)
    if residuals.ndim != 1 or not residuals.shape == leverages.shape == weights.shape:
        shapes = f"{residuals.shape}, {leverages.shape} and {weights.shape}"
        raise ValueError(f"residuals, leverages and weights need one value for each row, not the shapes {shapes}.")
    counted = weights > 0
    if not counted.any():
        raise ValueError("loo needs at least one row with a positive weight.")
    if (leverages[counted] >= 1).any():
        return np.inf
    return float(np.average(np.square(residuals[counted] / (1 - leverages[counted])), weights=weights[counted]))


def gcv(mse: Any, dof: Any, n: int) -> Any:
    """Generalized cross-validation: mse / (1 - dof / n)², and infinite from dof = n on.

    Parameters
    ----------
    mse : number or array
        The mean squared error on the training rows.
    dof : number or array
        The effective number of parameters, the intercept included.
    n : int
        The number of training rows.

    Returns
    -------
    float or ndarray

    Examples
    --------
    >>> et.gcv([2.0, 1.0], dof=[2, 5], n=10)
    array([3.125, 4.   ])
    """
    return _checked("gcv", mse, dof, n)


def aic(mse: Any, dof: Any, n: int) -> Any:
    """Akaike's criterion for normal noise: n log(mse) + 2 dof.

    Parameters
    ----------
    mse, dof, n
        As in `gcv`.

    Returns
    -------
    float or ndarray

    Examples
    --------
    >>> et.aic(1.0, dof=3, n=100)
    6.0
    """
    return _checked("aic", mse, dof, n)


def bic(mse: Any, dof: Any, n: int) -> Any:
    """Schwarz's Bayesian criterion for normal noise: n log(mse) + log(n) dof.

    Parameters
    ----------
    mse, dof, n
        As in `gcv`.

    Returns
    -------
    float or ndarray

    Examples
    --------
    >>> round(et.bic(1.0, dof=3, n=100), 2)
    13.82
    """
    return _checked("bic", mse, dof, n)


def _checked(criterion: str, mse: Any, dof: Any, n: int) -> Any:
    mse, dof = check_values("mse", mse, 0), check_values("dof", dof, 0)
    if mse.ndim and dof.ndim and mse.shape != dof.shape:
        raise ValueError(f"mse has the shape {mse.shape} and dof has {dof.shape}. Give one of each for every fit.")
    values = penalized(criterion, mse, dof, check_count("n", n))
    return values if values.ndim else float(values)


def penalized(criterion: str, mse: Any, dof: Any, n: int) -> np.ndarray:
    """`gcv`, `aic` or `bic` by name, without checks."""
    with np.errstate(divide="ignore", invalid="ignore"):
        if criterion == "gcv":
            return np.where(dof < n, mse / np.square(1 - dof / n), np.inf)
        return n * np.log(mse) + (2 if criterion == "aic" else np.log(n)) * dof
