"""From the user's X to a matrix of floats, in which NaN means missing."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.core.schema import Schema


def learn_inputs(X: Any, rows: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
    """These rows of the training X, encoded, and the Schema's fields about inputs."""
    matrix = np.asarray(X, dtype=float)
    matrix = matrix[:, None] if matrix.ndim == 1 else matrix
    return matrix if len(rows) == len(matrix) else matrix[rows], {"n_inputs": matrix.shape[1]}


def encode_inputs(schema: Schema, X: Any) -> np.ndarray:
    """New rows, encoded as the training rows were. The result is float64, but need not be contiguous."""
    matrix = np.asarray(X, dtype=float)
    if matrix.ndim < 2:
        matrix = matrix.reshape((-1, 1) if schema.n_inputs == 1 else (1, -1))
    if matrix.shape[1] != schema.n_inputs:
        raise ValueError(f"X has {matrix.shape[1]} columns, but the model was trained on {schema.n_inputs}.")
    return matrix
