"""Whole recordings as X: what `recordings` returns, and what a model expects of new ones."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from entool.core.gate.columns import name_row
from entool.core.gate.tables import Table, open_table
from entool.core.schema import RECORDING, Layout
from entool.numerics.signals.batch import Signals
from entool.runtime.messages import counted, listing
from entool.runtime.report import Report, Reported
from entool.runtime.warnings import warn

SAME_RATE = 1e-3  # 173.6 Hz is 173.61 Hz
# Recordings are aligned if this share of them is at most so much shorter than the longest. Gaps may hide some ends.
ALIGNED_SHARE, ALIGNED_SLACK = 0.8, 0.05
OTHER_LENGTH = 2.0  # times the longest, or of the shortest, if they are not aligned
OTHER_UNITS = 30.0  # times the largest size, or of the smallest. Millivolts and microvolts are 1,000 apart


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
        shortest=min(longest, int(_padded_lengths(training).min())) if aligned else int(lengths.min()),
        usual=longest if aligned else int(np.median(lengths)),
        longest=longest,
        sizes=np.array([np.median(own) if len(own) else 1.0 for own in alive]),
        size_range=np.array(list(map(_rounded_outwards, alive))).T,
        ever_flat=np.any(training.sizes == 0, axis=0),
        ever_absent=np.any(np.isnan(training.sizes), axis=0),
        labels=training.labels,
        views=(),
    )


def _padded_lengths(recordings: Recordings) -> np.ndarray:
    """Whoever marks an end as missing knows of it."""
    return np.array([signal.shape[1] for signal in recordings.signals])


def _rounded_outwards(sizes: np.ndarray) -> tuple[float, float]:
    """To powers of two, lest they be single patients' values."""
    if not len(sizes):
        return 0.0, math.inf
    return 2.0 ** math.floor(math.log2(sizes.min())), 2.0 ** math.ceil(math.log2(sizes.max()))


def matching_signals(layout: Layout, new: Any, far_rows_expected: bool) -> Signals:
    """Those of new recordings, with their channels in the order of training."""
    if not isinstance(new, Recordings):
        rate = f", fs={layout['fs']:g}" if layout["fs"] else ""
        raise TypeError(f"This model was trained on recordings. Pass new ones in the same way: recordings(X{rate}).")
    if layout["fs"] and not math.isclose(new.fs or 0, layout["fs"], rel_tol=SAME_RATE):
        found = f"have {new.fs:g} Hz. Resample them" if new.fs else "have no rate. Give it as fs="
        raise ValueError(
            f"The model was trained at a sampling rate (fs) of {layout['fs']:g} Hz, and these recordings {found}."
        )
    wanted = channel_names(layout["names"], len(layout["sizes"]))
    by_name = layout["names"] and new.names
    if len(new.channels) != len(wanted) or (by_name and set(new.channels) != set(wanted)):
        raise ValueError(
            f"The model was trained on {counted(len(wanted), 'channel')} ({listing(wanted)}), and these recordings "
            f"have {len(new.channels):,} ({listing(new.channels)}). Give the same channels, with NaN for one that was "
            "not recorded. Time comes before channels, unless channels_first=True."
        )
    if by_name and new.channels != wanted:
        order = [new.channels.index(name) for name in wanted]
        new = replace(new, signals=[signal[order] for signal in new.signals], sizes=new.sizes[:, order], names=wanted)
    if not far_rows_expected:
        _warn_of_other_lengths(layout, new)
        _warn_of_other_units(layout, new)
        _warn_of_dead_channels(layout, new)
    return _by_labels(layout["labels"], new)


def _by_labels(labels: Sequence[str] | None, new: Recordings) -> Signals:
    """The columns of a frame of spectra match by name, as those of a table do."""
    if labels is None or new.labels is None or len(labels) != len(new.labels) or tuple(labels) == new.labels:
        return new.signals
    places = {label: at for at, label in enumerate(new.labels)}
    if absent := [label for label in labels if label not in places]:
        warn(
            f"The samples of these recordings are named otherwise than in training, which had {listing(absent)}, and "
            "are matched by position. If that is meant, pass data.to_numpy()."
        )
        return new.signals
    return [signal[:, [places[label] for label in labels]] for signal in new.signals]


def _warn_of_other_lengths(layout: Layout, new: Recordings) -> None:
    slack = 1 + 2 * ALIGNED_SLACK if layout["aligned"] else OTHER_LENGTH
    if layout["shortest"] == layout["longest"]:
        slack = 1
    if (odd := (_padded_lengths(new) * slack < layout["shortest"]) | (new.lengths > slack * layout["longest"])).any():
        warn(
            f"The recording in {name_row(int(odd.argmax()))} has {new.lengths[odd][0]:,} samples, and the model was "
            f"trained on {extent_of(layout)}, so its outputs may be wrong. Cut new recordings as the training ones "
            "were, and check their rate."
        )


def _warn_of_other_units(layout: Layout, new: Recordings) -> None:
    (least, most), sizes = layout["size_range"], new.sizes
    if (odd := (sizes > OTHER_UNITS * most) | ((sizes > 0) & (sizes * OTHER_UNITS < least))).any():
        row, at = np.argwhere(odd)[0].tolist()
        warn(
            f"{new.channels[at]!r} has a standard deviation of {sizes[row, at]:.3g} in {name_row(row)}, and in "
            f"training between {least[at]:.3g} and {most[at]:.3g}, so the outputs may be wrong. Check the units, and "
            "make any code for 'missing' NaN."
        )


def _warn_of_dead_channels(layout: Layout, new: Recordings) -> None:
    missing = np.isnan(new.sizes) | ((new.sizes == 0) & ~layout["ever_flat"])
    if (odd := missing & ~layout["ever_absent"] & np.isfinite(layout["size_range"][1])).any():
        row, at = np.argwhere(odd)[0].tolist()
        warn(
            f"{new.channels[at]!r} is flat or missing in {name_row(row)}, as it never was in training. It counts as "
            "an average one, so if it matters the outputs say little. Check the lead."
        )
