"""Pointing out inputs that give away what a model is meant to find."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from entool.core.gate.tables import index_of
from entool.core.gate.training_inputs import TrainingInputs
from entool.runtime.warnings import warn

FEWEST_ROWS = 20  # below this, chance makes copies
FEW_COLUMNS = 100  # up to here a set of the first row rules out copies sooner than NumPy does
FIRST_ROWS = 32  # few columns get past these, so ordinary data cost next to nothing


def warn_of_copies(inputs: TrainingInputs, copies_in: Callable[[np.ndarray], list[int]]) -> None:
    X = inputs.values
    if len(X) >= FEWEST_ROWS and X.shape[1] > 1 and (copies := copies_in(X)):
        warn(
            f"{inputs.title(copies[0])} is a copy of y, so the model will look perfect and be useless. Drop it from X."
        )


def equal_columns(X: np.ndarray, y: np.ndarray) -> list[int]:
    """The columns of X that equal a varying column of y."""
    if X.shape[1] < FEW_COLUMNS and set(X[0].tolist()).isdisjoint(y[0].tolist()):
        return []
    varying = [output for output in y.T if output.min() < output.max()]
    return [int(at) for output in varying for at in np.flatnonzero(X[0] == output[0]) if (X[:, at] == output).all()]


def warn_of_group_names(inputs: TrainingInputs, groups: np.ndarray) -> None:
    text = inputs.categorical
    if text and len(groups) >= FEWEST_ROWS and groups.max() > 0:
        for at in renamings(inputs.values[:, text], groups)[:1]:
            warn(f"{inputs.title(text[at])} names the groups, and says nothing about a new one. Drop it from X.")


def renamings(X: np.ndarray, codes: np.ndarray) -> list[int]:
    """The columns that have one value for each of the codes 0, 1, ..., and another for each."""
    of_code = X[np.unique(codes, return_index=True)[1]]
    suspects = np.flatnonzero((X[:FIRST_ROWS] == of_code[codes[:FIRST_ROWS]]).all(axis=0)).tolist()
    distinct = (at for at in suspects if len(set(of_code[:, at].tolist())) == len(of_code))
    return [at for at in distinct if (X[:, at] == of_code[codes, at]).all()]


def warn_of_windows(X: Any, rows: np.ndarray) -> None:
    """For a table from `window_features` or `hrv_features`, or its frame, that comes without groups."""
    index = index_of(X)
    if index is not None and list(index.names) == ["recording", "start"]:
        numbers = np.asarray(index.get_level_values(0))
    elif index is None and hasattr(X, "starts") and hasattr(X, "recording"):
        numbers = np.asarray(X.recording)
    else:
        return
    if 1 < (count := len(set(numbers[rows].tolist()))) < len(rows):
        warn(
            f"These {len(rows):,} rows are windows of {count:,} recordings, and there are no groups. A model can then "
            "recognize a recording, which inflates every estimate. Pass groups=, with each window's patient or the "
            "table's .recording."
        )
