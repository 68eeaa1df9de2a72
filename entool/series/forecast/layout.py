"""The role of each channel, and the rows that a forecaster reads and predicts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from entool.core.schema import Schema
from entool.runtime.messages import listing, suggestion
from entool.series.recordings import Recording


@dataclass(frozen=True)
class Layout:
    """Plain data, so that `vars(layout)` can be part of a state.

    A row of X is the last `span` time points, oldest first and each with all its channels, followed by the known
    channels of the next `horizon` time points. A row of y is the targets of those time points.
    """

    channels: int
    names: tuple[str, ...] | None
    flat: bool
    target: tuple[int, ...]
    known: tuple[int, ...]
    horizon: int

    @property
    def labels(self) -> tuple[str, ...]:
        return self.names or tuple(f"channel {at}" for at in range(self.channels))

    @property
    def others(self) -> tuple[int, ...]:
        """The channels that are only inputs from the past."""
        return tuple(at for at in range(self.channels) if at not in self.target + self.known)

    def schema(self, span: int) -> Schema:
        n_inputs = span * self.channels + self.horizon * len(self.known)
        return Schema(n_inputs, output_shape=(self.horizon * len(self.target),))

    def pack(self, past: np.ndarray, future: np.ndarray) -> np.ndarray:
        """X from (rows, span, channels) and (rows, horizon, known)."""
        return np.hstack([as_rows(past), as_rows(future)])

    def unpack(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        end = X.shape[1] - self.horizon * len(self.known)
        past = X[:, :end].reshape(len(X), end // self.channels, self.channels)
        return past, X[:, end:].reshape(len(X), self.horizon, len(self.known))

    def shaped(self, values: np.ndarray) -> np.ndarray:
        """(..., targets) values, without the last axis if the series was 1-D."""
        return values[..., 0] if self.flat else values


def as_rows(values: np.ndarray) -> np.ndarray:
    """All axes after the first as one, even if there are no values."""
    return values.reshape(len(values), int(np.prod(values.shape[1:])))


def layout_of(recording: Recording, target: Any, known: Any, horizon: int) -> Layout:
    count, names = recording.values.shape[1], recording.names
    supplied = _positions("known", () if known is None else known, names, count)
    rest = tuple(at for at in range(count) if at not in supplied)
    targets = rest if target is None else _positions("target", target, names, count)
    layout = Layout(count, names, recording.flat, targets, supplied, horizon)
    if both := [layout.labels[at] for at in targets if at in supplied]:
        raise ValueError(f"{listing(both)} cannot be both a target and known. Name each channel in one of the two.")
    if not targets:
        raise ValueError("There is nothing to forecast: target is empty, or every channel is known.")
    return layout


def _positions(role: str, given: Any, names: Sequence[str] | None, count: int) -> tuple[int, ...]:
    positions = []
    for channel in given if np.iterable(given) and not isinstance(given, str) else [given]:
        if names and str(channel) in names:
            positions.append(names.index(str(channel)))
        elif isinstance(channel, Integral) and not isinstance(channel, bool) and -count <= int(channel) < count:
            positions.append(int(channel) % count)
        else:
            choices = suggestion(channel, names) if names else f"Give column numbers from 0 to {count - 1}."
            raise ValueError(f"{role} names {channel!r}, which is no channel of the series. {choices}")
    if len(set(positions)) < len(positions):
        raise ValueError(f"{role} names a channel twice. Name each once.")
    return tuple(positions)
