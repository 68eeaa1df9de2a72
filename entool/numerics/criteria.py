"""Criteria that weigh a fit's error against its complexity. Lower is better."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.runtime.checks import check_count, check_values

__all__ = ["aic", "bic", "gcv", "loo"]

CRITERIA = ("loo", "gcv", "aic", "bic")


def loo(residuals: Any, leverages: Any, weights: Any = None) -> float:
    """The leave-one-out cross-validation error of a linear smoother (PRESS / n): the mean of (r / (1 - h))².

    Parameters
    ----------
    residuals : (rows,) array
        The residuals r of the fit to all rows.
    leverages : (rows,) array
        The diagonal h of its hat matrix. A leverage of 1 makes the result infinite.
    weights : (rows,) array, optional
        Sample weights; by default equal. Only their ratios matter.

    Returns
    -------
    float
        The mean squared error that refitting without each row would give.

    References
    ----------
    - Allen, D. M. (1974). The relationship between variable selection and data augmentation and a method for
      prediction. *Technometrics* 16, 125-127.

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
    """Generalized cross-validation (GCV): mse / (1 - dof / n)², and infinite from dof = n on.

    Parameters
    ----------
    mse : float or array
        The mean squared error on the training rows, of one fit or of several.
    dof : float or array
        The effective degrees of freedom of each fit: its number of parameters, the intercept included.
    n : int
        The number of training rows.

    Returns
    -------
    float or ndarray
        One value for each fit. Lower is better.

    References
    ----------
    - Golub, G. H., Heath, M. and Wahba, G. (1979). Generalized cross-validation as a method for choosing a good ridge
      parameter. *Technometrics* 21, 215-223.

    Examples
    --------
    >>> et.gcv([2.0, 1.0], dof=[2, 5], n=10)
    array([3.125, 4.   ])
    """
    return _checked("gcv", mse, dof, n)


def aic(mse: Any, dof: Any, n: int) -> Any:
    """The Akaike information criterion (AIC) for normal noise, up to a constant: n log(mse) + 2 dof.

    Parameters
    ----------
    mse : float or array
        The mean squared error on the training rows, of one fit or of several.
    dof : float or array
        The effective degrees of freedom of each fit: its number of parameters, the intercept included.
    n : int
        The number of training rows.

    Returns
    -------
    float or ndarray
        One value for each fit. Lower is better.

    References
    ----------
    - Akaike, H. (1974). A new look at the statistical model identification. *IEEE Transactions on Automatic Control*
      19, 716-723.

    Examples
    --------
    >>> et.aic(1.0, dof=3, n=100)
    6.0
    """
    return _checked("aic", mse, dof, n)


def bic(mse: Any, dof: Any, n: int) -> Any:
    """The Bayesian information criterion (BIC) for normal noise, up to a constant: n log(mse) + log(n) dof.

    Parameters
    ----------
    mse : float or array
        The mean squared error on the training rows, of one fit or of several.
    dof : float or array
        The effective degrees of freedom of each fit: its number of parameters, the intercept included.
    n : int
        The number of training rows.

    Returns
    -------
    float or ndarray
        One value for each fit. Lower is better.

    References
    ----------
    - Schwarz, G. (1978). Estimating the dimension of a model. *Annals of Statistics* 6, 461-464.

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
