"""The original's losses. A NaN among the values gives NaN."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.legacy import dead_zone
from entool.matlab.arguments import given, results, sample_weights, vector
from entool.runtime.checks import check_count, check_number
from entool.runtime.warnings import warn


def _read(y: Any, z: Any, eps: Any = 0) -> tuple[np.ndarray, np.ndarray, float]:
    y = vector("y", y, nan=True)
    z = np.full(len(y), vector("z", z, nan=True)) if np.size(z) == 1 else vector("z", z, len(y), nan=True)
    return y, z, check_number("eps", given(eps, 0), 0)


def epsinloss(y: Any, z: Any, eps: float = 0, w: Any = None) -> float:
    """The weighted mean of ``max(|y - z| - eps, 0)²``.

    Examples
    --------
    >>> ml.epsinloss([0, 0], [0.5, 3], 1)
    2.0
    """
    y, z, eps = _read(y, z, eps)
    return dead_zone.mean_error(y, z, eps, sample_weights(w, len(y)))


def relepsinloss(y: Any, z: Any, eps: float = 0, w: Any = None) -> float:
    """`epsinloss` over that of the weighted mean of y. Where the mean makes no error, `epsinloss` and a warning.

    Examples
    --------
    >>> ml.relepsinloss([0, 4], [1, 3])
    0.25
    """
    y, z, eps = _read(y, z, eps)
    y, z, weights = y[:, None], z[:, None], sample_weights(w, len(y))
    if dead_zone.error_of_mean(y, eps, weights) == 0:
        warn("The mean of y makes no error, so this is the plain loss and not a relative one.")
    return dead_zone.relative_error(y, z, eps, weights)


def loss(y: Any, z: Any, eps: float = 0, mode: int = 0, *, nargout: int = 1) -> Any:
    """Each sample's loss, and minus its derivative by z. Modes: 0 squared, 1 absolute, 2 one-sided for 0/1 labels.

    Examples
    --------
    >>> ml.loss([3], [0], 1, nargout=2)
    (array([4.]), array([4.]))
    """
    loss_with = list(dead_zone.DEAD_ZONE_LOSSES.values())[check_count("mode", given(mode, 0), 0, 2)]
    y, z, eps = _read(y, z, eps)
    loss = loss_with(eps)
    return results(
        nargout, *(np.where(np.isnan(y), np.nan, part) for part in (loss.value(y, z), 0 - loss.gradient(y, z)))
    )


def regression_error(y: Any, z: Any, *, nargout: int = 1) -> Any:
    """Print and return the relative squared error, the relative median error, and Pearson's r.

    Examples
    --------
    >>> scores = ml.regression_error([0, 2, 4], [1, 2, 3], nargout=3)
    relative squared error 0.25, relative median error 0.5, correlation 1
    """
    y, z, _ = _read(y, z)
    scores = dead_zone.regression_scores(y, z)
    print("relative squared error {:.4g}, relative median error {:.4g}, correlation {:.4g}".format(*scores))
    return results(nargout, *scores)
