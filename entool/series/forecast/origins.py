"""Where a series can be forecast from: after all that the model trained on, and clear of long gaps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from entool.core.model import Fields
from entool.runtime import pool
from entool.runtime.checks import check_count
from entool.runtime.masks import unmasked
from entool.series.forecast.dropouts import bridge_of, longest_dropout
from entool.series.forecast.histories import fewest_rows, read_like
from entool.series.forecast.layout import Layout
from entool.series.forecast.members import rows_needed
from entool.series.forecast.outlooks import too_gappy
from entool.series.forecast.overlap import end_of_training
from entool.series.forecast.plans import warn_of_guessed_doses
from entool.series.forecast.training_series import ObservedTimeline, bridged_timeline
from entool.series.recordings import Recording, labelled
from entool.series.typo_warnings import without_typos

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
        named = labelled(recordings)
        values = without_typos(named, "series", state.get("usual"), layout.known)
        timeline = bridged_timeline(values, layout, bridge_of(state))
        warn_of_guessed_doses(layout, np.concatenate([one.values for one in recordings]), "series")
        cleaned = [replace(one, values=own) for one, own in zip(recordings, values, strict=True)]
        return cls(state, named, timeline, np.array([end_of_training(state, one) for one in cleaned]))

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
            length, trained = np.diff(timeline.starts)[longest], min(self.trained[longest], len(timeline))
            cause = (
                f"The model trained on its first {trained} values" if trained else f"A history takes {fewest} values"
            )
            raise ValueError(
                f"series has nothing to test on. {cause}, and it has {length}, which is too short for {steps} more "
                f"without {_gaps(whole)}. Give its continuation, or origins inside the training data with refit=True."
            )
        spread = np.linspace(0, len(usable) - 1, min(count or len(usable), len(usable))).astype(int)
        return usable[spread], len(usable), len(later) - len(usable)

    def _listed(self, given: Any, steps: int, whole: bool) -> np.ndarray:
        needed = rows_needed(self.state)
        each = [_positions(given, recording) for recording in self.recordings]
        numbers, positions = np.repeat(np.arange(len(each)), list(map(len, each))), np.concatenate(each)
        origins, lengths = self.timeline.starts[numbers] + positions, np.diff(self.timeline.starts)[numbers]
        fine = (positions >= needed) & (positions <= lengths - steps)
        fine[fine] = self._usable(origins[fine], steps, whole)
        if not fine.all():
            at = int(fine.argmin())
            raise ValueError(
                f"{self._name(numbers[at], int(positions[at]))} needs {needed} values before it and {steps} from it "
                f"on, without {_gaps(whole)}. The series has {lengths[at]} values."
            )
        return origins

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


def _gaps(whole: bool) -> str:
    return "NaN" if whole else "long gaps"


def _positions(given: Any, recording: Recording) -> np.ndarray:
    positions = np.asarray(unmasked(given))
    if positions.ndim == 1 and len(positions) and positions.dtype.kind in "iu":
        return positions.astype(np.intp)
    if positions.ndim == 1 and len(positions) and positions.dtype.kind in "OMmU" and recording.clock.dated:
        return recording.clock.positions(given, "origins")
    raise TypeError(
        "origins must be a count, a list of whole numbers that are positions in the series, or a list of its times."
    )
