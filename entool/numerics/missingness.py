"""Whether it matters that a value is missing."""

from __future__ import annotations

import numpy as np

from entool.numerics.scaling import scale, standard_scaler
from entool.numerics.statistics import reciprocal

# Compared on 20 real tables with blanks (docs/method.md), where other borders did about as well.
COMMON_SHARE, FEWEST_BLANKS = 0.05, 5
FEWEST_COLUMNS, ROWS_OF_A_COLUMN = 8, 20
CLEAR = 4.0  # the chi² of a single test at 5%


def other_state(ticked: np.ndarray) -> np.ndarray:
    """What a blank stands for in columns that have one value or none, like a tick box."""
    return np.where(ticked == 0, 1.0, 0.0)


def telling_blanks(X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each column of X, whether its blanks should be told from its mean.

    They are if y clearly differs on their rows. Common blanks may matter without that, beside other inputs or where
    the mean is no typical value, so those count too, in as many columns as the rows can bear.
    """
    blank, n_rows = np.isnan(X), len(X)
    counts = blank.sum(axis=0)
    y = scale(standard_scaler(y, weights), y)
    variances = np.square(weights) @ np.square(blank - weights @ blank / n_rows)
    chi2 = np.square((weights * y.T) @ blank).max(axis=0) * reciprocal(variances)
    clear = (chi2 > CLEAR + 2 * np.log(max(1, X.shape[1] * y.shape[1]))) & (counts > 1)
    common = counts >= max(FEWEST_BLANKS, COMMON_SHARE * n_rows)
    place = np.argsort(np.argsort(-np.where(common, chi2.round(6), -1), kind="stable"))
    return clear | (common & (place < max(FEWEST_COLUMNS, n_rows // ROWS_OF_A_COLUMN)))


def bridged(values: np.ndarray) -> np.ndarray:
    """With straight lines across NaN."""
    known = np.flatnonzero(~np.isnan(values))
    return np.interp(np.arange(len(values)), known, values[known])
