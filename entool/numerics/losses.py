"""Losses, each with one value for each sample, and the robust scales that go with them."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.numerics.statistics import robust_spread
from entool.runtime.checks import check_number, check_values

__all__ = ["absolute_loss", "epsilon_insensitive_loss", "hinge_loss", "huber_loss", "logistic_loss", "squared_loss"]

CLASS_LOSSES = ("hinge", "logistic")
LOSSES = ("squared", "absolute", "huber", *CLASS_LOSSES)
MAD_OF_NORMAL = 0.6744897501960817
HUBER_SIGMAS = 1.345  # keeps 95% of the mean's efficiency on normal noise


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
    return np.square(epsilon_insensitive_loss(y, z, eps))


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
    y, z = _paired(y, z)
    return np.abs(y - z)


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
    return np.maximum(absolute_loss(y, z) - check_number("eps", eps, 0), 0)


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
    excess = epsilon_insensitive_loss(y, z, eps)
    inside = np.minimum(excess, check_number("threshold", threshold, 0, strict=True))
    return inside * (excess - inside / 2)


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
    return np.maximum(1 - _margins(y, z), 0)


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
    return np.logaddexp(0, -_margins(y, z))


def _paired(y: Any, z: Any) -> tuple[np.ndarray, np.ndarray]:
    y, z = check_values("y", y), check_values("z", z)
    if y.ndim and z.ndim and y.shape != z.shape:
        raise ValueError(f"y has the shape {y.shape} and z has {z.shape}. Give one prediction for each target.")
    return y, z


def _margins(y: Any, z: Any) -> np.ndarray:
    y, z = _paired(y, z)
    if not (np.isin(y, (0, 1)).all() or np.isin(y, (-1, 1)).all()):
        raise ValueError("y must hold the labels 0 and 1, or -1 and 1. For other labels, pass y == positive.")
    return np.where(y > 0, z, -z)


def huber_threshold(residuals: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """One threshold for each column of (rows, outputs) residuals. It is 0 only where all of them are."""
    return HUBER_SIGMAS * robust_spread(residuals, weights)


def loss_refusal(kind: str, loss: str, classify: bool) -> str | None:
    """Why this loss does not suit the task, or None."""
    if loss in CLASS_LOSSES and not classify:
        return (
            f"{kind} with loss={loss!r} only classifies, and this is a regression. "
            "Use loss='squared', 'absolute' or 'huber', or pass task='classification' if y holds labels."
        )
    return None
