"""How unlike the training rows a new row is."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.analysis.uncertainty.neighbourhood import NEAREST, Neighbourhood
from entool.core.gate.new_rows import encode_inputs
from entool.core.model import Model, check_trained
from entool.runtime import pool

__all__ = ["novelty"]


def novelty(model: Model, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
    """Each row's distance from the training rows, as a quantile of their own distances. It needs no y.

    The distance is the mean to the five nearest, in standardized inputs. A training row's own distance ignores its
    group or its block of time. Of long data a model keeps an even sample of at most 5,000 rows, which stands for all.

    Parameters
    ----------
    model : Model
        A trained model of any kind.
    X : array or table
    n_jobs : int, optional

    Returns
    -------
    ndarray, (rows,)
        From 0 to 1. Rows like the training rows spread evenly over that range; 1 is farther out than any of them.

    Examples
    --------
    >>> X = np.arange(50.0)
    >>> et.novelty(et.train(et.ridge(), X, X / 2), [25.5, 80.0])
    array([0., 1.])
    """
    matrix = encode_inputs(check_trained(model)[1], X, far_rows_expected=True)

    def quantiles() -> np.ndarray:
        known = Neighbourhood(model, "novelty")
        own, new = (
            known.neighbours(known.points, queries, NEAREST)[1].mean(axis=1) for queries in (None, known.place(matrix))
        )
        return np.searchsorted(np.sort(own), new * (1 - 1e-9)) / len(own)  # a tie up to rounding is not farther

    return pool.run(quantiles, n_jobs=n_jobs)
