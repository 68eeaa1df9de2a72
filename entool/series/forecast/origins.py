"""Where a series can be forecast from: after all that the model trained on, and clear of long gaps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from entool.core.model import Fields
from entool.runtime import pool
from entool.runtime.checks import check_count
from entool.runtime.masks import unmasked
from entool.series.forecast.dropouts import ORDER, longest_dropout
from entool.series.forecast.histories import fewest_rows, read_like
from entool.series.forecast.layout import Layout
from entool.series.forecast.members import rows_needed
from entool.series.forecast.outlooks import too_gappy
from entool.series.forecast.seen import end_of_seen, fingerprint
from entool.series.forecast.training_series import ObservedTimeline, bridged_timeline
from entool.series.forecast.typos import without_typos
from entool.series.recordings import Recording

CHUNK_CELLS = 500_000


@dataclass(frozen=True)
class TestedSeries:
    """Its origins are rows of the timeline."""

    state: Fields
    recordings: Sequence[Recording]
    timeline: ObservedTimeline
    trained: np.ndarray  # for each recording, where the training data end in it

    @classmethod
    def read(cls, state: Fields, series: Any) -> TestedSeries:
        layout, recordings = Layout(**state["layout"]), read_like(state, series, "series")
        values = without_typos(recordings, layout, "series", state.get("usual"))
        timeline = bridged_timeline(values, layout, state.get("bridge", np.zeros((layout.channels, ORDER))))
        return cls(state, recordings, timeline, np.array([_training_length(state, one) for one in values]))

    def recording_of(self, origins: np.ndarray | int) -> np.ndarray:
        return np.searchsorted(self.timeline.starts, origins, side="right") - 1

    def seen(self, origins: np.ndarray) -> np.ndarray:
        return self.timeline.age[origins] < self.trained[self.recording_of(origins)]

    def name(self, origin: int) -> str:
        number, position = int(self.recording_of(origin)), int(self.timeline.age[origin])
        return self._name(number, position)

    def _name(self, number: int, position: int) -> str:
        recording = self.recordings[number]
        name = f"Origin {position}" + (f" ({recording.clock.label(position)})" if recording.clock.dated else "")
        return name + (f" of recording {recording.label!r}" if len(self.recordings) > 1 else "")

    def origins(self, given: Any, steps: int, whole: bool = False) -> tuple[np.ndarray, int, int]:
        """The chosen ones, and of how many usable and how many too gappy ones. `whole` allows no NaN at all."""
        timeline, fewest = self.timeline, fewest_rows(self.state)
        if given is not None and not isinstance(given, Real):
            listed = self._listed(given, steps, whole)
            return listed, len(listed), 0
        count = None if given is None else check_count("origins", given)
        inside = np.flatnonzero((timeline.age >= fewest) & (timeline.left >= steps))
        later = inside[~self.seen(inside) & self._has_truth(inside, steps)]
        usable = later[self._usable(later, steps, whole)]
        if not len(usable):
            longest = int(np.argmax(np.diff(timeline.starts) - self.trained))
            trained = self.trained[longest]
            reason = f"the {trained} that the model trained on" if trained else f"a history of {fewest}"
            raise ValueError(
                f"series is too short: it has {np.diff(timeline.starts)[longest]} values, and {steps} without long "
                f"gaps are needed after {reason}. Give a longer series, or positions as origins (with refit=True "
                "inside the training data)."
            )
        spread = np.linspace(0, len(usable) - 1, min(count or len(usable), len(usable))).astype(int)
        return usable[spread], len(usable), len(later) - len(usable)

    def _listed(self, given: Any, steps: int, whole: bool) -> np.ndarray:
        fewest, origins = fewest_rows(self.state), []
        for number, recording in enumerate(self.recordings):
            positions, length = _positions(given, recording), len(recording.values)
            fine = (positions >= fewest) & (positions <= length - steps)
            origins.append(self.timeline.starts[number] + positions)
            fine[fine] = self._usable(origins[-1][fine], steps, whole)
            if not fine.all():
                raise ValueError(
                    f"{self._name(number, int(positions[~fine][0]))} needs {fewest} values before it and {steps} from "
                    f"it on, without {'NaN' if whole else 'long gaps'}. The series has {length} values."
                )
        return np.concatenate(origins)

    def _has_truth(self, origins: np.ndarray, steps: int) -> np.ndarray:
        target = list(self.state["layout"]["target"])
        counted = np.append(0, (~np.isnan(self.timeline.observed[:, target])).any(axis=1).cumsum())
        return counted[origins + steps] > counted[origins]

    def _usable(self, origins: np.ndarray, steps: int, whole: bool) -> np.ndarray:
        timeline, layout, needed = self.timeline, Layout(**self.state["layout"]), rows_needed(self.state)
        gaps = np.append(0, (~timeline.whole).cumsum())
        if whole:
            return gaps[origins + steps] == gaps[origins - needed]
        blanks = np.append(0, np.isnan(timeline.values[:, layout.known]).any(axis=1).cumsum())
        usable = blanks[origins + steps] == blanks[origins]
        doubtful = np.flatnonzero(usable & (gaps[origins] > gaps[origins - needed]))
        rows = needed + longest_dropout(layout.horizon) + 1
        for chunk in pool.chunks(len(doubtful), max(1, CHUNK_CELLS // (rows * layout.channels))):
            usable[doubtful[chunk]] = ~too_gappy(self.state, timeline.windows(origins[doubtful[chunk]], rows))
        return usable


def _positions(given: Any, recording: Recording) -> np.ndarray:
    positions = np.asarray(unmasked(given))
    if positions.ndim == 1 and len(positions) and positions.dtype.kind in "iu":
        return positions.astype(np.intp)
    if positions.ndim == 1 and len(positions) and positions.dtype.kind in "OMmU" and recording.clock.dated:
        return recording.clock.positions(given, "origins")
    raise TypeError(
        "origins must be a count, a list of whole numbers that are positions in the series, or a list of its times."
    )


def _training_length(state: Fields, values: np.ndarray) -> int:
    """Where the training data end in this recording, or 0 if it holds none."""
    opening = fingerprint(values)
    ends = [length for known, length in state.get("openings", ()) if known == opening]
    if "marks" in state:
        ends.append(end_of_seen(state["marks"], values))
    if "recent" in state and not any(ends):  # an overlap too short for the marks
        matches = np.arange(len(state["recent"]), len(values) + 1)
        for age, row in enumerate(state["recent"][::-1], 1):
            matches = matches[np.isclose(values[matches - age], row, rtol=1e-9, atol=0, equal_nan=True).all(axis=1)]
        ends += matches[:1].tolist()
    return max(ends, default=0)
