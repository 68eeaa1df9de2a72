"""The table of features that windows of recordings give, and the way back from windows to recordings."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from entool.numerics.probabilities import log_of, softmax
from entool.runtime.checks import check_choice, check_values
from entool.runtime.frames import DataFrame, frame
from entool.runtime.masks import unmasked
from entool.runtime.messages import listing, suggestion
from entool.runtime.report import Report, Reported

__all__ = ["pool_windows"]


@dataclass(frozen=True, eq=False, repr=False)
class Features(Reported):
    """One row for each window. It works as X. Indexing by a name gives a column, and by rows a smaller table.

    Attributes
    ----------
    values : (windows, features) array
        NaN where a feature is undefined, such as the skewness of a flat window.
    names : tuple of str
    starts : (windows,) array
        Seconds from the start of the window's recording.
    recording : (windows,) array
        The position of that recording in the list.
    """

    values: np.ndarray
    names: tuple[str, ...]
    starts: np.ndarray
    recording: np.ndarray

    def __len__(self) -> int:
        return len(self.values)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, dtype=dtype, copy=copy)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            if key not in self.names:
                raise KeyError(f"There is no feature {key!r}. {suggestion(key, self.names)}")
            return self.values[:, self.names.index(key)]
        if isinstance(key, tuple | int | np.integer):
            return self.values[key]
        return replace(self, values=self.values[key], starts=self.starts[key], recording=self.recording[key])

    def to_frame(self) -> DataFrame:
        """A pandas table of the features, which works as X too. Its index has each window's recording and start."""
        columns = dict(enumerate([self.recording, self.starts, *self.values.T]))
        return frame(columns, ["recording", "start", *self.names], 2)

    def _report(self) -> Report:
        title = f"{len(self.names)} features of {len(self):,} windows from {len(set(self.recording))} recordings"
        return Report(title, notes=[listing(self.names, 24)])


def pool_windows(probabilities: Any, recording: Any, method: str = "mean") -> tuple[np.ndarray, np.ndarray]:
    """Aggregate the class probabilities of windows into one row for each recording or patient (soft voting).

    Parameters
    ----------
    probabilities : (windows, classes) array
        From `predict_proba` or `out_of_train`. Rows with NaN are left out.
    recording : (windows,) array of labels
        The recording or patient of each window, such as the ``recording`` of `window_features`.
    method : {"mean", "geometric"}, default "mean"
        The mean of the probabilities, or their geometric mean, scaled to sum to 1. Neither multiplies them, because the
        windows of one recording are not independent evidence.

    Returns
    -------
    labels : (recordings,) array
        The distinct labels, sorted.
    pooled : (recordings, classes) array
        The probabilities of each, or NaN if all its windows were left out.

    Examples
    --------
    >>> et.pool_windows([[0.25, 0.75], [1, 0], [0.75, 0.25]], [7, 8, 7])
    (array([7, 8]), array([[0.5, 0.5],
           [1. , 0. ]]))
    """
    geometric = check_choice("method", method, ("mean", "geometric")) == "geometric"
    given, labels = np.asarray(unmasked(probabilities)), np.asarray(recording)
    if given.ndim != 2 or given.dtype.kind not in "iuf" or labels.shape != given.shape[:1]:
        raise ValueError(
            f"probabilities must be numbers of shape (windows, classes), and recording one label for each window. "
            f"Their shapes are {given.shape} and {labels.shape}."
        )
    if np.ma.is_masked(recording):
        raise ValueError("recording is masked for some windows. Name their recording, or drop them.")
    known = ~np.isnan(given).any(axis=1)
    p = check_values("probabilities", given[known], 0)
    if (np.abs(p.sum(axis=1) - 1) > 0.02).any():
        raise ValueError("Each row of probabilities must sum to 1. Pass all columns of predict_proba.")
    names, codes = np.unique(labels, return_inverse=True)
    counts = np.bincount(codes[known], minlength=len(names))[:, None]
    sums = np.column_stack(
        [np.bincount(codes[known], column, len(names)) for column in (log_of(p) if geometric else p).T]
    )
    means = sums / np.where(counts > 0, counts, np.nan)
    return names, softmax(means) if geometric else means
