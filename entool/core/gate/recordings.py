"""Whole recordings as X: what `recordings` returns, and what a model notes of them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from entool.core.gate.tables import Table, open_table
from entool.core.schema import RECORDING, Layout
from entool.numerics.signals.batch import Signals
from entool.runtime.messages import counted
from entool.runtime.report import Report, Reported

# Recordings are aligned if this share of them is at most so much shorter than the longest. Gaps may hide some ends.
ALIGNED_SHARE, ALIGNED_SLACK = 0.8, 0.05


@dataclass(frozen=True, eq=False, repr=False)
class Recordings(Reported):
    """What `recordings` returns. It works as X, and indexing by a slice, a mask or numbers gives some of them.

    Attributes
    ----------
    fs : float or None
    channels : tuple of str
        Those of frames, or channel0, channel1, ...
    lengths : (recordings,) array
        In samples, without any padding of NaN.
    """

    signals: Signals
    fs: float | None
    names: tuple[str, ...] | None
    lengths: np.ndarray
    sizes: np.ndarray  # (recordings, channels): standard deviations, 0 for a flat channel and NaN for an absent one
    covariates: Any = None  # as they were given
    covariate_rows: np.ndarray | None = None  # if these recordings are some of those
    pandas_index: Any = None  # of the data or of the covariates
    labels: tuple[str, ...] | None = None  # of the samples, if they were the columns of a frame

    def __len__(self) -> int:
        return len(self.signals)

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    @property
    def channels(self) -> tuple[str, ...]:
        return channel_names(self.names, self.sizes.shape[1])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NoReturn:
        raise TypeError("Recordings are no array, and serve only as X: one call of recordings(...), or cases[rows].")

    def __getitem__(self, key: Any) -> Recordings:
        rows = np.atleast_1d(np.arange(len(self))[key])
        if rows.ndim > 1:
            raise IndexError("Recordings take one flat list of numbers, a mask or a slice.")
        return replace(
            self,
            signals=tuple(self.signals[at] for at in rows),
            lengths=self.lengths[rows],
            sizes=self.sizes[rows],
            covariate_rows=rows if self.covariate_rows is None else self.covariate_rows[rows],
            pandas_index=None if self.pandas_index is None else self.pandas_index[rows],
        )

    def opened_covariates(self) -> np.ndarray | Table | None:
        """With two dimensions."""
        if self.covariates is None:
            return None
        opened = open_table(self.covariates, "covariates")
        rows = np.arange(opened.shape[0]) if self.covariate_rows is None else self.covariate_rows
        if isinstance(opened, np.ndarray):
            return opened.reshape(len(opened), -1)[rows]
        if RECORDING in (opened.names or ()):
            raise ValueError(f"A covariate is called {RECORDING!r}, as the recording itself is. Rename it, or drop it.")

        def column(at: int) -> Any:
            whole = opened.column(at)
            return replace(whole, values=whole.values[rows])

        return Table((len(rows), opened.width), opened.names, column)

    def _report(self) -> Report:
        shortest, longest = (self.lengths.min(), self.lengths.max()) if len(self) else (0, 0)
        more = "" if self.covariates is None else ", with covariates"
        each = extent(len(self.channels), shortest, longest, self.fs)
        return Report(f"{counted(len(self), 'recording')} of {each}{more}")


def channel_names(names: Sequence[str] | None, count: int) -> tuple[str, ...]:
    return tuple(names or (f"channel{at}" for at in range(count)))


def extent(n_channels: int, shortest: int, longest: int, fs: float | None) -> str:
    span = f"{longest:,}" if shortest == longest else f"{shortest:,} to {longest:,}"
    return f"{counted(n_channels, 'channel')} and {span} samples" + (f" at {fs:g} Hz" if fs else "")


def extent_of(layout: Layout) -> str:
    return extent(len(layout["sizes"]), layout["shortest"], layout["longest"], layout["fs"])


def layout_of(training: Recordings) -> Layout:
    """Without any views yet."""
    lengths, longest = training.lengths, int(training.lengths.max())
    aligned = bool(np.mean(lengths >= (1 - ALIGNED_SLACK) * longest) >= ALIGNED_SHARE)
    alive = [own[own > 0] for own in training.sizes.T]
    return Layout(
        fs=training.fs,
        names=training.names,
        aligned=aligned,
        shortest=min(longest, int(padded_lengths(training).min())) if aligned else int(lengths.min()),
        usual=longest if aligned else int(np.median(lengths)),
        longest=longest,
        sizes=np.array([np.median(own) if len(own) else 1.0 for own in alive]),
        size_range=np.array(list(map(_rounded_outwards, alive))).T,
        ever_flat=np.any(training.sizes == 0, axis=0),
        ever_absent=np.any(np.isnan(training.sizes), axis=0),
        labels=training.labels,
        views=(),
    )


def padded_lengths(recordings: Recordings) -> np.ndarray:
    """Whoever marks an end as missing knows of it."""
    return np.array([signal.shape[1] for signal in recordings.signals])


def _rounded_outwards(sizes: np.ndarray) -> tuple[float, float]:
    """To powers of two, lest they be single patients' values."""
    if not len(sizes):
        return 0.0, math.inf
    return 2.0 ** math.floor(math.log2(sizes.min())), 2.0 ** math.ceil(math.log2(sizes.max()))
