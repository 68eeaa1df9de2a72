"""How unlike the training rows a new row is."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.analysis.records import training_rows
from entool.analysis.uncertainty.neighbourhood import NEAREST, Neighbourhood
from entool.analysis.uncertainty.subspace import FEWEST_UNITS, subspace_distances
from entool.core.gate.new_rows import encode_inputs
from entool.core.model import Model, check_trained
from entool.runtime import pool

__all__ = ["novelty"]


def novelty(model: Model, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
    """How unlike the training rows each new row is: a check of the applicability domain, which needs no y.

    There are two distances, in features that are standardized without their outliers: the mean distance to the five
    nearest training rows, and that from the subspace in which the rows vary, which shows a foreign band in a spectrum.
    Each becomes a quantile of the training rows' own distances, and the more unusual one counts. A training row's own
    distances ignore its group or its block of time. Of long data a model keeps an even sample of at most 5,000 rows,
    which stands for all.

    Parameters
    ----------
    model : Model
        A trained model of any kind that still has the record of its rows: no `strip` or ``keep_rows=False``.
    X : array, table or recordings, (rows, features)
        The rows to check. A table's columns are matched by name.
    n_jobs : int, optional
        The number of threads; by default all the cores that the process is allowed.

    Returns
    -------
    ndarray, (rows,)
        From 0 to 1. Rows like the training rows spread evenly over that range; 1 is farther out than any of them, and
        its prediction is an extrapolation.

    Examples
    --------
    >>> X = np.arange(50.0)
    >>> et.novelty(et.train(et.ridge(), X, X / 2), [25.5, 80.0])
    array([0., 1.])
    """
    matrix = encode_inputs(check_trained(model)[1], X, far_rows_expected=True, n_jobs=n_jobs)

    def quantiles() -> np.ndarray:
        known = Neighbourhood(model, training_rows(model, "novelty"), "novelty")
        points = known.place(matrix)
        pairs = [tuple(known.neighbours(known.points, asked, NEAREST)[1].mean(axis=1) for asked in (None, points))]
        if points.shape[1] > 1 and len(np.unique(known.units)) >= FEWEST_UNITS:
            pairs.append(subspace_distances(known.points, known.units, points))
        own = np.max([_quantiles(own, own) for own, _ in pairs], axis=0)
        return _quantiles(own, np.max([_quantiles(*pair) for pair in pairs], axis=0))

    return pool.run(quantiles, n_jobs=n_jobs)


def _quantiles(own: np.ndarray, new: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.sort(own), new * (1 - 1e-9)) / len(own)  # a tie up to rounding is not farther
