"""The losses for users: the checks in front of `losses`, and one value for each sample."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.numerics.losses import Absolute, Hinge, Huber, Squared, binary_log_loss
from entool.runtime.checks import check_number, check_values

__all__ = ["absolute_loss", "epsilon_insensitive_loss", "hinge_loss", "huber_loss", "logistic_loss", "squared_loss"]


def squared_loss(y: Any, z: Any, eps: float = 0.0) -> np.ndarray:
    """The squared error (L2 loss) of each sample: ``max(|y - z| - eps, 0)²``.

    Parameters
    ----------
    y : array
        The true values, or one number for all.
    z : array
        The predictions, in the shape of y, or one number for all.
    eps : float, default 0
        Errors up to this size, in the units of y, cost nothing.

    Returns
    -------
    ndarray
        The loss of each sample.

    Examples
    --------
    >>> et.squared_loss([1, 2, 3], [1, 4, 0])
    array([0., 4., 9.])
    """
    return Squared(check_number("eps", eps, 0)).value(*_paired(y, z))


def absolute_loss(y: Any, z: Any) -> np.ndarray:
    """The absolute error (L1 loss) of each sample: ``|y - z|``.

    Parameters
    ----------
    y : array
        The true values, or one number for all.
    z : array
        The predictions, in the shape of y, or one number for all.

    Returns
    -------
    ndarray
        The loss of each sample.

    Examples
    --------
    >>> et.absolute_loss([1, 2, 3], [1, 4, 0])
    array([0., 2., 3.])
    """
    return Absolute().value(*_paired(y, z))


def epsilon_insensitive_loss(y: Any, z: Any, eps: float) -> np.ndarray:
    """The epsilon-insensitive loss of support vector regression, for each sample: ``max(|y - z| - eps, 0)``.

    A kind minimizes it with ``loss="absolute"`` and train's `eps`.

    Parameters
    ----------
    y : array
        The true values, or one number for all.
    z : array
        The predictions, in the shape of y, or one number for all.
    eps : float
        Errors up to this size, in the units of y, cost nothing.

    Returns
    -------
    ndarray
        The loss of each sample.

    References
    ----------
    - Smola, A. J. and Schölkopf, B. (2004). A tutorial on support vector regression. *Statistics and Computing* 14,
      199-222.

    Examples
    --------
    >>> et.epsilon_insensitive_loss([1, 2, 3], [1.25, 4, 0], eps=0.5)
    array([0. , 1.5, 2.5])
    """
    return Absolute(check_number("eps", eps, 0)).value(*_paired(y, z))


def huber_loss(y: Any, z: Any, threshold: float = 1.0, eps: float = 0.0) -> np.ndarray:
    """The Huber loss of each sample: squared for small errors and linear for large ones, so that outliers count less.

    With ``a = max(|y - z| - eps, 0)`` it is a²/2 up to the threshold t, and t (a - t/2) beyond it.

    Parameters
    ----------
    y : array
        The true values, or one number for all.
    z : array
        The predictions, in the shape of y, or one number for all.
    threshold : float, default 1.0
        Where it turns linear (Huber's delta), in the units of y. Most kinds set it to 1.345 robust standard deviations
        of their residuals.
    eps : float, default 0
        Errors up to this size, in the units of y, cost nothing.

    Returns
    -------
    ndarray
        The loss of each sample.

    References
    ----------
    - Huber, P. J. (1964). Robust estimation of a location parameter. *Annals of Mathematical Statistics* 35, 73-101.

    Examples
    --------
    >>> et.huber_loss([0, 0], [0.5, 10], threshold=1)
    array([0.125, 9.5  ])
    """
    loss = Huber(check_number("eps", eps, 0), check_number("threshold", threshold, 0, strict=True))
    return loss.value(*_paired(y, z))


def hinge_loss(y: Any, z: Any) -> np.ndarray:
    """The hinge loss of support vector classification, for each sample: max(1 - s z, 0).

    s is 1 for the positive class and -1 for the other.

    Parameters
    ----------
    y : array
        Labels: 0 and 1, -1 and 1, or booleans.
    z : array
        Scores (decision values), above 0 for the positive class.

    Returns
    -------
    ndarray
        The loss of each sample.

    References
    ----------
    - Cortes, C. and Vapnik, V. (1995). Support-vector networks. *Machine Learning* 20, 273-297.

    Examples
    --------
    >>> et.hinge_loss([1, 1, 0], [2.0, 0.25, 0.5])
    array([0.  , 0.75, 1.5 ])
    """
    return Hinge().value(*_labelled(y, z))


def logistic_loss(y: Any, z: Any) -> np.ndarray:
    """The logistic loss (log loss, binary cross-entropy) of each sample: log(1 + exp(-s z)).

    s is 1 for the positive class and -1 for the other.

    Parameters
    ----------
    y : array
        Labels: 0 and 1, -1 and 1, or booleans.
    z : array
        The log odds (logits) of the positive class, not its probabilities.

    Returns
    -------
    ndarray
        The loss of each sample.

    Examples
    --------
    >>> et.logistic_loss([1, 0], [0.0, 1000.0]).round(3).tolist()
    [0.693, 1000.0]
    """
    return binary_log_loss(*_labelled(y, z))


def _paired(y: Any, z: Any) -> tuple[np.ndarray, np.ndarray]:
    y, z = check_values("y", y), check_values("z", z)
    if y.ndim and z.ndim and y.shape != z.shape:
        raise ValueError(f"y has the shape {y.shape} and z has {z.shape}. Give one prediction for each target.")
    return y, z


def _labelled(y: Any, z: Any) -> tuple[np.ndarray, np.ndarray]:
    """With y as 0 and 1."""
    y, z = _paired(y, z)
    if not (np.isin(y, (0, 1)).all() or np.isin(y, (-1, 1)).all()):
        raise ValueError("y must hold the labels 0 and 1, or -1 and 1. For other labels, pass y == positive.")
    return np.maximum(y, 0), z
