"""recordings: from the forms in which people hold whole recordings, to an X."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from entool.core.gate.columns import name_row
from entool.core.gate.magnitudes import LARGEST, SMALLEST
from entool.core.gate.recordings import Recordings
from entool.core.gate.tables import as_frame, index_of, open_table, warn_if_misaligned
from entool.numerics.signals.batch import Batch, Signals, batches_of
from entool.numerics.signals.families import FEWEST_SAMPLES
from entool.runtime import pool
from entool.runtime.checks import check_flag, check_number
from entool.runtime.masks import unmasked
from entool.runtime.messages import listing
from entool.series.recordings import read_recording, warn_if_transposed
from entool_ext.convolutions import LONGEST

__all__ = ["recordings"]

FORMS = "Give a 2-D array with one recording in each row, a 3-D array, or a list of arrays or frames."


def recordings(
    data: Any, fs: float | None = None, *, channels_first: bool = False, covariates: Any = None
) -> Recordings:
    """Make an X of whole signals, such as ECGs, EEG epochs or spectra, for time series classification or regression.

    There is one recording for each row of y. The result works as X everywhere. If a patient has several, pass `groups`
    in training.

    Parameters
    ----------
    data : array or list
        (recordings, time) for one channel; (recordings, time, channels); or a list of arrays or frames of any lengths,
        each (time,) or (time, channels). NaN marks missing samples, a channel that was not recorded, or padding at the
        end. Frames' channels match by name. Signals are not filtered or normalized. An array is not copied, so leave it
        as it is while the result is in use.
    fs : float, optional
        The sampling rate in Hz. It places the frequency bands of `signal_features`, and lets `importance` name times in
        seconds. New recordings must have the rate of training. Leave it out for spectra.
    channels_first : bool, default False
        True if channels come before time, as in MNE and aeon. It has no effect on a 2-D `data`, or on frames.
    covariates : array or table, (recordings, features), optional
        Further features of each recording, such as age and sex, in any form that X can have. Rows match by position.

    Returns
    -------
    Recordings
        To pass as X. ``cases[rows]`` gives some of them, with their covariates.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> hertz = np.tile([6, 10], 20)
    >>> waves = np.sin(2 * np.pi * (hertz[:, None] * np.arange(200) / 100 + rng.random((40, 1))))
    >>> cases = et.recordings(waves + rng.normal(size=waves.shape), fs=100)
    >>> model = et.crosstrain(cases[:36], np.where(hertz == 6, "theta", "alpha")[:36], seed=0)
    >>> et.predict(model, cases[36:]).tolist()
    ['theta', 'alpha', 'theta', 'alpha']
    """
    if isinstance(data, Recordings):
        raise TypeError("data already comes from recordings(...). Use it as X, or give the arrays themselves.")
    fs = None if fs is None else check_number("fs", fs, 0, strict=True)
    channels_first = check_flag("channels_first", channels_first)
    items = _as_list(data)
    names = labels = None
    if items is not None:
        signals, names = _of_list(items, channels_first)
    elif hasattr(data, "columns"):
        rows = read_recording(data if index_of(data) is None else data.reset_index(drop=True), "data")
        signals, labels = _of_array(rows.values, channels_first), rows.names
    else:
        signals = _of_array(data, channels_first)
    remedy = "Leave channels_first out." if channels_first else "For their order, pass channels_first=True."
    warn_if_transposed([signal.shape[::-1] for signal in signals], remedy)
    if (longest := max(signal.shape[1] for signal in signals)) > LONGEST:
        raise ValueError(f"A recording has {longest:,} samples, and the limit is {LONGEST:,}. Cut or resample it.")
    if covariates is not None and (count := open_table(covariates, "covariates").shape[0]) != len(signals):
        raise ValueError(f"covariates has {count:,} rows for {len(signals):,} recordings. Give one row for each.")
    surveys = pool.parallel_map(lambda rows: _survey(signals[rows], rows.start), batches_of(signals))
    lengths, sizes = map(np.concatenate, zip(*surveys, strict=True))
    warn_if_misaligned(data=data, covariates=covariates)
    index = index_of(covariates) if index_of(data) is None else index_of(data)
    return Recordings(signals, fs, names, lengths, sizes, covariates, pandas_index=index, labels=labels)


def _as_list(data: Any) -> list[Any] | None:
    """None unless it holds one object for each recording, as a list, a column or a MATLAB cell array does."""
    if isinstance(data, list | tuple):
        return list(data)
    if isinstance(data, str | Mapping):
        raise TypeError(f"data must hold the samples, and is a {type(data).__name__}. {FORMS}")
    if hasattr(data, "columns") or np.ndim(data) == 0:
        return None
    array = np.asarray(data)
    nested = array.dtype == object and array.size == max(array.shape) > 0 and np.ndim(array.flat[0]) > 0
    return list(array.flat) if nested else None


def _of_array(data: Any, channels_first: bool) -> Signals:
    array = np.asarray(unmasked(data))
    if array.ndim not in (2, 3) or not array.size:
        single = " A single recording goes in a list." if array.ndim == 1 else ""
        raise ValueError(f"data has the shape {array.shape}. {FORMS}{single}")
    if array.dtype.kind not in "biuf":
        array = read_recording(array.ravel(), "data").values.reshape(array.shape)
    return tuple(array[:, None] if array.ndim == 2 else array if channels_first else array.transpose(0, 2, 1))


def _of_list(items: list[Any], channels_first: bool) -> tuple[Signals, tuple[str, ...] | None]:
    if not items or np.ndim(items[0]) == 0:
        raise ValueError(f"data is a list of {'numbers' if items else 'nothing'}. {FORMS} One goes in a list too.")
    signals: list[np.ndarray] = []
    names = None
    for at, item in enumerate(items):
        signal, own = _one(item, f"Recording {at}", channels_first)
        names = names or own
        if names and own and own != names:
            if set(own) != set(names):
                raise ValueError(
                    f"Recording {at} has the channels {listing(own)}, and an earlier one {listing(names)}. Give all "
                    "the same, with NaN for one that was not recorded."
                )
            signal = signal[[own.index(name) for name in names]]
        if signals and len(signal) != len(signals[0]):
            raise ValueError(
                f"Recording {at} has {len(signal):,} channels, and the first has {len(signals[0]):,}. Give all the "
                "same. Time comes before channels, unless channels_first=True."
            )
        signals.append(signal)
    return tuple(signals), names


def _one(item: Any, name: str, channels_first: bool) -> tuple[np.ndarray, tuple[str, ...] | None]:
    """(channels, time), and a frame's names."""
    if type(item) is np.ndarray and item.dtype.kind in "biuf" and item.ndim in (1, 2) and item.size:
        values = item
    else:
        read = read_recording(item, name)
        if hasattr(as_frame(item), "columns"):
            return read.values.T, read.names
        values = read.values
    if 1 in values.shape or values.ndim == 1:  # MATLAB's vectors lie either way
        return values.reshape(1, -1), None
    return values if channels_first else values.T, None


def _survey(signals: Signals, first: int) -> tuple[np.ndarray, np.ndarray]:
    """The lengths and sizes of recordings that can be used."""
    batch = Batch.of(signals)
    magnitudes = np.abs(batch.values)
    if (wild := magnitudes > LARGEST).any():
        row, channel, time = np.argwhere(wild)[0].tolist()
        raise ValueError(
            f"The recording in {name_row(first + row)} holds {batch.values[row, channel, time]} at sample {time} of "
            f"channel {channel}. Values must be finite and below {LARGEST:g} in size; mark missing ones as NaN."
        )
    largest = np.fmax.reduce(magnitudes, axis=(1, 2))
    if (tiny := (largest > 0) & (largest < SMALLEST)).any():
        raise ValueError(
            f"The recording in {name_row(first + int(tiny.argmax()))} holds only values below {SMALLEST:g} in size, "
            "whose squares vanish. Rescale the recordings."
        )
    known = (~np.isnan(batch.values)).sum(axis=2).max(axis=1)
    if (short := known < FEWEST_SAMPLES // 2).any():
        raise ValueError(
            f"The recording in {name_row(first + int(short.argmax()))} has {known[short][0]} samples that are not NaN, "
            f"and needs {FEWEST_SAMPLES // 2}. Leave it out. In a 2-D array each row is one recording."
        )
    sizes = np.sqrt(np.square(batch.centered).sum(axis=2) / batch.lengths[:, None])
    return batch.lengths, np.where(batch.absent, np.nan, sizes)
