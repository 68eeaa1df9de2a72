"""Naming a series' typing errors, and treating them as missing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from entool.runtime.warnings import warn
from entool.series.recordings import Recording
from entool.series.typing_errors import typing_errors

SHOWN = 3


def without_typos(
    recordings: Sequence[Recording],
    name: str,
    usual: Mapping[str, np.ndarray] | Literal["own"] | None,
    spared: Sequence[int] = (),
    last: int = 0,
    remedy: str = "Correct it, or if it is real, train with resist_typos=False.",
) -> list[np.ndarray]:
    """Their values, with NaN for the typing errors in all rows or the `last`. `spared` channels stay as they are.

    `usual` is from `usual_values`, "own" to judge by the recordings themselves, or None to take every value as real.
    """
    if usual is None:
        return [recording.values for recording in recordings]
    masks = typing_errors([one.values[-last:] for one in recordings], None if isinstance(usual, str) else usual)
    cleaned, places = [], []
    for recording, mask in zip(recordings, masks, strict=True):
        mask[:, list(spared)] = False
        rows, channels = np.nonzero(mask)
        rows += len(recording.values) - len(mask)
        values = recording.values.copy() if len(rows) else recording.values
        for row, channel in zip(rows.tolist(), channels.tolist(), strict=True):
            label = recording.clock.label(row)
            place = f"{values[row, channel]:g} in row {row}" + ("" if label == f"row {row}" else f" ({label})")
            place += (
                f" of channel {recording.names[channel] if recording.names else channel!r}" if mask.shape[1] > 1 else ""
            )
            places.append(place + (f" of recording {recording.label!r}" if len(recordings) > 1 else ""))
            values[row, channel] = np.nan
        cleaned.append(values)
    if places:
        more = f" and {len(places) - SHOWN} more" if len(places) > SHOWN else ""
        warn(
            f"{name} holds {', '.join(places[:SHOWN])}{more}, which looks like a typing error or a code for a missing "
            f"value, and is treated as missing. {remedy}"
        )
    return cleaned
