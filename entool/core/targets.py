"""From the user's y to a matrix of values or of class indicators."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.core.schema import Schema


def learn_targets(y: Any, rows: np.ndarray, task: str | None) -> tuple[np.ndarray, dict[str, Any]]:
    """These rows of the training y as (rows, outputs), and the Schema's fields about the task."""
    values = np.asarray(y)[rows]
    if task is None:
        two_codes = values.size == len(values) and set(np.unique(values).tolist()) in ({0, 1}, {-1, 1})
        task = "classification" if values.dtype.kind not in "iuf" or two_codes else "regression"
    about = {"task": task, "output_shape": values.shape[1:]}
    if task == "regression":
        return values.astype(float).reshape(len(values), -1), about
    classes, labels = np.unique(values.ravel(), return_inverse=True)
    return np.eye(len(classes))[labels], {**about, "classes": classes}


def encode_targets(schema: Schema, y: Any, n_rows: int) -> np.ndarray:
    """A y to judge a model by, as (rows, outputs)."""
    if schema.classes is None:
        return np.asarray(y, dtype=float).reshape(n_rows, schema.n_outputs)
    return (np.asarray(y).reshape(n_rows, 1) == schema.classes).astype(float)
