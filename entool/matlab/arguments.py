"""MATLAB's conventions for arguments and results: [] for a default, vectors either way up, and nargout."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.runtime.checks import check_choice, check_count, check_values
from entool.runtime.masks import unmasked

NORMS = {"eucl": "euclidean", "man": "manhattan", "max": "maximum", "hamming": "hamming"}


def is_empty(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.size == 0
    return value is None or (isinstance(value, list | tuple | range) and len(value) == 0)


def given(value: Any, default: Any) -> Any:
    """The default for [], and a plain number for a 1 x 1 matrix."""
    if is_empty(value):
        return default
    return value.item() if isinstance(value, np.ndarray) and value.size == 1 else value


def flag(name: str, value: Any) -> bool:
    return bool(check_values(name, given(value, 0)).any())


def results(nargout: int, *values: Any) -> Any:
    count = check_count("nargout", nargout, 1, len(values))
    return values[0] if count == 1 else values[:count]


def numbers(name: str, values: Any, nan: bool = False) -> np.ndarray:
    """Finite numbers, or with `nan` also missing ones."""
    array = np.asarray(unmasked(values))
    if nan and array.dtype.kind == "f":
        check_values(name, np.where(np.isnan(array), 0.0, array))
        return array.astype(float)
    return check_values(name, values)


def vector(name: str, values: Any, length: int | None = None, nan: bool = False) -> np.ndarray:
    array = numbers(name, values, nan)
    if array.size != max(array.shape, default=1) or not array.size:
        raise ValueError(f"{name} must be one row or one column, and its shape is {array.shape}.")
    if length not in (None, array.size):
        raise ValueError(f"{name} has {array.size} values, and {length} are needed.")
    return array.ravel()


def matrix(name: str, values: Any, nan: bool = False) -> np.ndarray:
    """A flat array is one column."""
    array = numbers(name, values, nan)
    if array.ndim > 2 or not array.size:
        raise ValueError(f"{name} must be a matrix with one row for each sample, and its shape is {array.shape}.")
    return np.ascontiguousarray(array.reshape(array.shape[0] if array.ndim else 1, -1))


def columns(name: str, values: Any) -> np.ndarray:
    """A matrix, in which a single row is read as a column."""
    array = matrix(name, values)
    return array.T if len(array) == 1 else array


def flattened(array: np.ndarray) -> np.ndarray:
    return array.ravel() if 1 in array.shape else array


def samples(X: Any, count: int) -> np.ndarray:
    """X with `count` rows."""
    array = matrix("X", X, nan=True)
    if array.shape == (1, count):
        return array.T
    if len(array) != count:
        remedy = "X is transposed: pass X.T, as rows are samples." if array.shape[1] == count else "Give one for each."
        raise ValueError(f"X has the shape {array.shape}, and y has {count} values. {remedy}")
    return array


def rows_of_width(name: str, values: Any, width: int, nan: bool = False) -> np.ndarray:
    """A vector is one row, unless rows have a single column."""
    array = matrix(name, values, nan)
    if 1 in array.shape and (width == 1 or array.size == width):
        return array.reshape(-1, width)
    if array.shape[1] != width:
        remedy = f"It is transposed: pass {name}.T, as rows are samples." if len(array) == width else ""
        raise ValueError(f"{name} has the shape {np.shape(values)}, and needs {width} columns. {remedy}".strip())
    return array


def sample_weights(w: Any, length: int) -> np.ndarray:
    weights = np.ones(length) if is_empty(w) else check_values("w", vector("w", w, length), 0)
    if not weights.any():
        raise ValueError("The weights w are all 0. Give at least one above 0.")
    return weights


def indices(name: str, values: Any, end: int) -> np.ndarray:
    found = vector(name, values)
    if (found != found.round()).any() or found.min() < 0 or found.max() >= end:
        wrong = found[(found != found.round()) | (found < 0) | (found >= end)][0]
        raise ValueError(
            f"{name} holds {wrong:g}, and must hold whole numbers from 0 to {end - 1}. "
            "Indices count from 0 here: subtract 1 from MATLAB's."
        )
    return found.astype(np.int64)


def norm_named(name: Any) -> str:
    """The original reads only the first letters, so "euclidian" is "eucl"."""
    short = next((short for short in NORMS if isinstance(name, str) and name.startswith(short)), name)
    return NORMS[check_choice("norm", short, NORMS)]
