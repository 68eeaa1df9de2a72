"""The original's tools for scaling, ranking, counting and averaging."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.analysis.inspection.coefficients import coefficients
from entool.core.training import train
from entool.learners.linear.ridge import ridge
from entool.legacy import histograms
from entool.legacy import scale_factors as factors
from entool.legacy.dead_zone import median_deviation
from entool.matlab import constructors
from entool.matlab.arguments import (
    columns,
    flag,
    flattened,
    given,
    indices,
    is_empty,
    matrix,
    results,
    rows_of_width,
    samples,
    vector,
)
from entool.matlab.fields import check_factors
from entool.numerics.statistics import weighted_median
from entool.runtime.checks import check_count, check_values

MOST_BOXES = 10**7


def scale(X: Any, f: Any = None, standardize: int = 0, *, nargout: int = 1) -> Any:
    """Each column taken to [-1, 1], or with `standardize` to mean 0 and variance 1; and the factors f that do so.

    Given f, it applies those. A flat X is one variable, and a 1 x D matrix is one sample.

    Examples
    --------
    >>> ml.scale([10, 15, 30], nargout=2)
    (array([-1. , -0.5,  1. ]), array([20., 10.]))
    """
    if is_empty(f):
        X = matrix("X", X, nan=True)
        f = (factors.standard_factors if flag("standardize", standardize) else factors.range_factors)(X)
    else:
        f = check_factors("f", f)
        X = rows_of_width("X", X, f.shape[1], nan=True)
    return results(nargout, flattened(factors.scaled(X, f)), flattened(f))


def descale(Z: Any, f: Any) -> np.ndarray:
    """The inverse of `scale`. A constant column comes back as its constant.

    Examples
    --------
    >>> ml.descale([-1, -0.5, 1], [20, 10])
    array([10., 15., 30.])
    """
    f = check_factors("f", f)
    return flattened(factors.descaled(rows_of_width("Z", Z, f.shape[1], nan=True), f))


def ranktransform(X: Any, *, nargout: int = 1) -> Any:
    """Each column's dense ranks, from 0 to 1; and the indices of the constant columns.

    Examples
    --------
    >>> ml.ranktransform([7, 100, 7, 8])
    array([0. , 1. , 0. , 0.5])
    """
    ranks = histograms.dense_ranks(columns("X", X))
    return results(nargout, flattened(ranks), np.flatnonzero(~ranks.any(axis=0)))


def fastmutinfo(X: Any, y: Any) -> np.ndarray:
    """Each column's mutual information with y in bits, from ceil(sqrt(N / 8)) bins and with no bias correction.

    Examples
    --------
    >>> ml.fastmutinfo(np.arange(32), np.arange(32))
    array([1.])
    """
    y = vector("y", y)
    return histograms.mutual_information(matrix("X", samples(X, len(y))), y)


def boxcount(P: Any, Bs: Any, *, nargout: int = 1) -> Any:
    """-log2(occupied boxes), Σ p log2 p and log2 Σ p², each with a row for each B and a column for the first j of P.

    Examples
    --------
    >>> ml.boxcount([0, 1, 2, 3], [2, 4])
    array([-1., -2.])
    """
    counts = [check_count("Each of Bs", count, 1, MOST_BOXES) for count in vector("Bs", Bs).tolist()]
    return results(nargout, *map(flattened, histograms.box_sums(columns("P", P), counts)))


def weightedmedian(X: Any, w: Any) -> np.ndarray:
    """The weighted median of each row. w is a vector, or has the shape of X.

    Examples
    --------
    >>> ml.weightedmedian([[1, 2, 9]], [1, 1, 5])
    array([9.])
    """
    weights = check_values("w", w, 0)
    if weights.ndim < 2 or weights.shape != np.shape(X):
        weights = vector("w", weights)[None]
    X = rows_of_width("X", X, weights.shape[1], nan=True)
    if not weights.any(axis=1).all():
        raise ValueError("The weights of a row are all 0. Give at least one above 0.")
    return weighted_median(X.T, weights.T)


def dissemble(s: Any, N: int | None = None, *, nargout: int = 1) -> Any:
    """The indices of the training rows, whose sample class is 0, and of the test rows.

    Examples
    --------
    >>> ml.dissemble([0, 1, 0], 3, nargout=2)
    (array([0, 2]), array([1]))
    """
    count = None if is_empty(N) else check_count("N", given(N, None), 1, 2**28)
    classes = np.zeros(count or 0) if is_empty(s) else vector("The sample classes", s, count)
    return results(nargout, np.flatnonzero(classes == 0), np.flatnonzero(classes))


def linreg(X: Any, y: Any, mu: float = 0) -> np.ndarray:
    """Least-squares slopes and then the offset. mu times the squared slopes is added to the error.

    Examples
    --------
    >>> ml.linreg([1, 2, 3], [3, 5, 7]).round(6)
    array([2., 1.])
    """
    y, mu = vector("y", y), given(mu, 0)
    model = ridge(mu, scaling="none") if mu else constructors.ridge(0)
    found = coefficients(train(model, matrix("X", samples(X, len(y))), y, task="regression"))
    return np.append(found.values, found.intercept)


def mad(X: Any) -> Any:
    """Each column's median absolute deviation, the median of ``|x - median x|``. A number for a vector.

    Examples
    --------
    >>> ml.mad([1, 2, 4, 100])
    1.5
    """
    return given(median_deviation(columns("X", X)), None)


def componenthisto(values: Any, count: int | None = None) -> np.ndarray:
    """How often each of the whole numbers 0, 1, ... occurs in an array, or in a list of them such as subspaces.

    Examples
    --------
    >>> ml.componenthisto([[0, 2], [2]])
    array([1, 0, 2])
    """
    flat = np.concatenate([np.ravel(part) for part in (values if isinstance(values, list | tuple) else [values])])
    length = check_count("count", given(count, 0), 0, MOST_BOXES)
    return np.bincount(indices("values", flat, length or MOST_BOXES), minlength=length)
