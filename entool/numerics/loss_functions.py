"""The losses for users: the checks in front of `losses`, and one value for each sample."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.numerics.losses import Absolute, Hinge, Huber, Squared, binary_log_loss
from entool.runtime.checks import check_number, check_values

__all__ = ["absolute_loss", "epsilon_insensitive_loss", "hinge_loss", "huber_loss", "logistic_loss", "squared_loss"]


def squared_loss(y: Any, z: Any, eps: float = 0.0) -> np.ndarray:
    """max(|y - z| - eps, 0)², for each sample.

    Parameters
    ----------
    y, z : arrays of one shape
        Targets and predictions. Either may be a single number.
    eps : float
        The half width of the dead zone.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> et.squared_loss([1, 2, 3], [1, 4, 0])
    array([0., 4., 9.])
    """
    return Squared(check_number("eps", eps, 0)).value(*_paired(y, z))


def absolute_loss(y: Any, z: Any) -> np.ndarray:
    """|y - z|, for each sample.

    Parameters
    ----------
    y, z : arrays of one shape
        Targets and predictions. Either may be a single number.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> et.absolute_loss([1, 2, 3], [1, 4, 0])
    array([0., 2., 3.])
    """
    return Absolute().value(*_paired(y, z))


def epsilon_insensitive_loss(y: Any, z: Any, eps: float) -> np.ndarray:
    """max(|y - z| - eps, 0), for each sample. A kind minimizes it with ``loss="absolute"`` and train's `eps`.

    Parameters
    ----------
    y, z, eps
        As in `squared_loss`.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> et.epsilon_insensitive_loss([1, 2, 3], [1.25, 4, 0], eps=0.5)
    array([0. , 1.5, 2.5])
    """
    return Absolute(check_number("eps", eps, 0)).value(*_paired(y, z))


def huber_loss(y: Any, z: Any, threshold: float = 1.0, eps: float = 0.0) -> np.ndarray:
    """a²/2 up to the threshold t and t (a - t/2) beyond it, with a = max(|y - z| - eps, 0), for each sample.

    Parameters
    ----------
    y, z, eps
        As in `squared_loss`.
    threshold : float
        In the units of y. Kinds set it to 1.345 robust standard deviations of their residuals.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> et.huber_loss([0, 0], [0.5, 10], threshold=1)
    array([0.125, 9.5  ])
    """
    loss = Huber(check_number("eps", eps, 0), check_number("threshold", threshold, 0, strict=True))
    return loss.value(*_paired(y, z))


def hinge_loss(y: Any, z: Any) -> np.ndarray:
    """max(1 - s z, 0), for each sample, where s is 1 for the positive class and -1 for the other.

    Parameters
    ----------
    y : array
        Labels: 0 and 1, -1 and 1, or booleans.
    z : array
        Scores, above 0 for the positive class.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> et.hinge_loss([1, 1, 0], [2.0, 0.25, 0.5])
    array([0.  , 0.75, 1.5 ])
    """
    return Hinge().value(*_labelled(y, z))


def logistic_loss(y: Any, z: Any) -> np.ndarray:
    """log(1 + exp(-s z)), for each sample, where s is 1 for the positive class and -1 for the other.

    Parameters
    ----------
    y : array
        Labels: 0 and 1, -1 and 1, or booleans.
    z : array
        The log odds of the positive class.

    Returns
    -------
    ndarray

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
