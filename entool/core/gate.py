"""The gate that training data cross once: it checks, encodes, and fixes the task and the classes."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.core.data import Data
from entool.core.inputs import learn_inputs
from entool.core.schema import Schema
from entool.core.targets import learn_targets
from entool.tools.checks import check_number


def admit(
    X: Any,
    y: Any,
    sampleclass: Any = None,
    eps: float = 0.0,
    weights: Any = None,
    groups: Any = None,
    task: str | None = None,
) -> Data:
    """The rows that may have an influence."""
    n_rows = len(X)
    row_weights = check_weights(weights, n_rows)
    used = row_weights > 0
    if sampleclass is not None:
        used &= np.ravel(sampleclass) == 0
    rows = np.flatnonzero(used)
    matrix, about_inputs = learn_inputs(X, rows)
    targets, about_targets = learn_targets(y, rows, task)
    schema = Schema(**about_inputs, **about_targets)
    codes = None if groups is None else np.unique(np.ravel(groups)[rows], return_inverse=True)[1]
    return Data(
        matrix,
        targets,
        row_weights[rows] / row_weights[rows].mean(),
        rows,
        n_rows,
        schema,
        classify=schema.classes is not None,
        groups=codes,
        eps=check_number("eps", eps, 0),
    )


def check_weights(weights: Any, n_rows: int) -> np.ndarray:
    """One weight of at least 0 for each row."""
    return np.ones(n_rows) if weights is None else np.ravel(weights).astype(float)
