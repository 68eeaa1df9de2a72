"""New recordings, held against those of training."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from entool.core.gate.columns import name_row
from entool.core.gate.recordings import ALIGNED_SLACK, Recordings, channel_names, extent_of, padded_lengths
from entool.core.schema import Layout
from entool.numerics.signals.batch import Signals
from entool.runtime.messages import counted, listing
from entool.runtime.warnings import warn

SAME_RATE = 1e-3  # 173.6 Hz is 173.61 Hz
OTHER_LENGTH = 2.0  # times the longest, or of the shortest, if they are not aligned
OTHER_UNITS = 30.0  # times the largest size, or of the smallest. Millivolts and microvolts are 1,000 apart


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
    order = [places[label] for label in labels]
    return [signal[:, order] for signal in new.signals]


def _warn_of_other_lengths(layout: Layout, new: Recordings) -> None:
    slack = 1 + 2 * ALIGNED_SLACK if layout["aligned"] else OTHER_LENGTH
    if layout["shortest"] == layout["longest"]:
        slack = 1
    if (odd := (padded_lengths(new) * slack < layout["shortest"]) | (new.lengths > slack * layout["longest"])).any():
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
            "make any missing-value code NaN."
        )


def _warn_of_dead_channels(layout: Layout, new: Recordings) -> None:
    missing = np.isnan(new.sizes) | ((new.sizes == 0) & ~layout["ever_flat"])
    if (odd := missing & ~layout["ever_absent"] & np.isfinite(layout["size_range"][1])).any():
        row, at = np.argwhere(odd)[0].tolist()
        warn(
            f"{new.channels[at]!r} is flat or missing in {name_row(row)}, as it never was in training. It counts as "
            "an average one, so if it matters the outputs say little. Check the lead."
        )
