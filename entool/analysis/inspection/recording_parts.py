"""The parts of a case that `importance` shuffles: covariates, channels, and stretches of time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from entool.core.data import Data
from entool.core.gate.recordings import channel_names
from entool.core.schema import RECORDING, Layout, Schema
from entool.core.views import batch_in, viewed
from entool.numerics.statistics import known_mean

USUAL_STRETCHES = 8
FEWEST_IN_A_STRETCH = 3  # samples
FADE = 0.15  # of a stretch, on either side of each cut. A sudden step would be news to every kernel, wherever it lay


class Part(NamedTuple):
    name: str
    columns: Sequence[int] = ()  # of the covariates
    channels: Sequence[int] = ()
    stretches: Sequence[tuple[float, float]] = ()  # as shares of a recording


def parts_of(schema: Schema, n_stretches: int) -> list[Part]:
    """The covariates and the whole recording, as in the Schema, and then its channels and stretches."""
    layout, covariates = schema.recordings, schema.of_covariates
    assert layout is not None
    channels = channel_names(layout["names"], len(layout["sizes"]))
    parts = [Part(name, covariates.columns_of(at).tolist()) for at, name in enumerate(covariates.input_names)]
    parts.append(Part(RECORDING, channels=range(len(channels))))
    if len(channels) > 1:
        taken = {part.name for part in parts}
        parts += [Part(f"channel {name}" if name in taken else name, channels=[at]) for at, name in enumerate(channels)]
    count = min(n_stretches, layout["usual"] // FEWEST_IN_A_STRETCH)
    edges = np.linspace(0, 1, count + 1)
    edges = (np.rint(edges * layout["usual"]) / layout["usual"] if layout["aligned"] else edges).tolist()
    stretches = zip(edges[:-1], edges[1:], strict=True) if count > 1 else ()
    return parts + [Part(_name_of(layout, *stretch), stretches=[stretch]) for stretch in stretches]


def _name_of(layout: Layout, start: float, end: float) -> str:
    if not layout["aligned"]:
        return f"{100 * start:.3g}% to {100 * end:.3g}% of the time"
    first, after = round(start * layout["usual"]), round(end * layout["usual"])
    if fs := layout["fs"]:
        return f"{first / fs:.4g} to {after / fs:.4g} s"
    return f"samples {first} to {after - 1}"


def joined(name: str, parts: Sequence[Part]) -> Part:
    return Part(
        name,
        [column for part in parts for column in part.columns],
        [channel for part in parts for channel in part.channels],
        sorted({stretch for part in parts for stretch in part.stretches}),
    )


def with_part_from(data: Data, part: Part, rows: np.ndarray, donors: np.ndarray) -> np.ndarray:
    """The encoded X of these rows, each with the part of its donor."""
    layout, signals = data.schema.recordings, data.signals
    assert layout is not None and signals is not None
    whole = len(set(part.channels)) == len(layout["sizes"])
    covariates = data.X[rows, : data.schema.first_columns[-1]]
    covariates[:, part.columns] = data.X[np.ix_(donors, np.array(part.columns, dtype=np.intp))]
    if whole or not (part.channels or part.stretches):
        X = data.X[donors if whole else rows]
        X[:, : covariates.shape[1]] = covariates
        return X
    pairs = ([batch_in(layout, [signals[at]]).values[0] for at in pair] for pair in zip(rows, donors, strict=True))
    return viewed(data.schema, covariates, [_spliced(own, donor, part) for own, donor in pairs])


def _spliced(own: np.ndarray, donor: np.ndarray, part: Part) -> np.ndarray:
    length = own.shape[1]
    mixed = own.copy()
    for start, end in _merged(part.stretches):
        times = (np.arange(length) + 0.5) / length
        inside = np.minimum(times - start if start else np.inf, end - times if end < 1 else np.inf)
        fade = FADE * min(after - first for first, after in part.stretches)
        shares = np.clip(0.5 + inside / (2 * fade), 0, 1) * np.ones(length)
        at = np.flatnonzero(shares)
        theirs = _around(donor, (start + end) / 2, length)
        baseline = known_mean((own - theirs)[:, shares == 0], 1)  # which would make a bump
        theirs = theirs[:, at] + baseline[:, None]
        mixed[:, at] = np.where(shares[at] < 1, shares[at] * theirs + (1 - shares[at]) * mixed[:, at], theirs)
    mixed[part.channels] = _around(donor, 0.0, length)[part.channels]
    return own if np.isnan(mixed).all() else mixed


def _merged(stretches: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """Neighbours become one."""
    starts, ends = {start for start, _ in stretches}, {end for _, end in stretches}
    return list(zip(sorted(starts - ends), sorted(ends - starts), strict=True))


def _around(donor: np.ndarray, share: float, length: int) -> np.ndarray:
    """So many samples, among which this share of the donor's time lies at the same share. It is mirrored if too short.

    To stretch it would change its frequencies.
    """
    count = donor.shape[1]
    places = (np.arange(length) + round(share * (count - length))) % (2 * count)
    return donor[:, np.minimum(places, 2 * count - 1 - places)]
