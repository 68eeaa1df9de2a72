"""What the members of one forecaster learn from, and the part of it that a partition leaves them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from entool.numerics.splits import clear_of
from entool.series.forecast.dropouts import bridged, fit_bridge, gap_lengths, longest_dropout
from entool.series.forecast.layout import Layout
from entool.series.forecast.seasonal.decomposition import Adjustment
from entool.series.forecast.seasonal.periods import Season
from entool.series.forecast.trend_and_period import TrendAndPeriod, trend_and_period
from entool.series.timeline import Timeline

USUAL_WINDOW = 128  # rows, or an eighth of the series
ENOUGH_WHOLE = 0.7  # of the windows that bridging would give: then no member needs to train on a bridged value


class ObservedTimeline(Timeline):
    """A Timeline whose `values` may hold bridged ones. `observed` has NaN in their place."""

    def __init__(self, observed: Sequence[np.ndarray], filled: Sequence[np.ndarray] | None = None) -> None:
        super().__init__(filled or observed)
        self.as_observed = observed
        self.observed = np.concatenate(observed) if filled else self.values
        self.whole = ~np.isnan(self.observed).any(axis=1)
        lengths = [len(recording) for recording in observed]
        self.starts = np.cumsum([0, *lengths])
        # For each origin, the rows of its recording before it, and those from it on.
        self.age = np.arange(len(self)) - np.repeat(self.starts[:-1], lengths)
        self.left = np.repeat(lengths, lengths) - self.age

    def origins(self, span: int, steps: int) -> np.ndarray:
        """A window and its future each end in an observed row, so that no bridge in them rests on a later value."""
        origins = super().origins(span, steps)
        return origins[self.whole[origins - 1] & self.whole[origins + steps - 1]]

    def windows(self, origins: np.ndarray, span: int) -> np.ndarray:
        """(origins, span, channels) as observed, with NaN before the start of the recording."""
        ages = np.arange(span, 0, -1)
        windows = self.observed[(origins[:, None] - ages).clip(0)]
        windows[ages > self.age[origins, None]] = np.nan
        return windows

    def truth(self, origins: np.ndarray, steps: int, channels: Sequence[int]) -> np.ndarray:
        """(origins, steps, channels) as observed, with NaN after the end of the recording."""
        return self._following(self.observed, origins, steps, channels)

    def future(self, origins: np.ndarray, steps: int, channels: Sequence[int]) -> np.ndarray:
        """As `truth`, but with the bridged values."""
        return self._following(self.values, origins, steps, channels)

    def _following(self, source: np.ndarray, origins: np.ndarray, steps: int, channels: Sequence[int]) -> np.ndarray:
        rows = np.minimum(origins[:, None] + np.arange(steps), len(self) - 1)
        values = source[rows[:, :, None], np.array(channels, dtype=np.intp)]
        values[np.arange(steps) >= self.left[origins, None]] = np.nan
        return values


def bridged_timeline(recordings: Sequence[np.ndarray], layout: Layout, slopes: np.ndarray) -> ObservedTimeline:
    """With the short gaps bridged. A known channel that is missing beside a target is no dropout, and stays NaN."""
    longest, filled = longest_dropout(layout.horizon), []
    for recording in recordings:
        missing = np.isnan(recording)
        inner = np.logical_or.accumulate(~missing) & np.logical_or.accumulate(~missing[::-1])[::-1]
        short = missing & inner & (gap_lengths(missing[None])[0] <= longest)
        short[:, layout.known] &= missing[:, layout.target].all(axis=1, keepdims=True)
        filled.append(np.where(short, bridged(recording[None], slopes, longest)[0], recording))
    return ObservedTimeline(recordings, filled)


@dataclass(frozen=True)
class TrainingSeries:
    timeline: ObservedTimeline
    layout: Layout
    traits: TrendAndPeriod
    season: Season
    bridge: np.ndarray  # from fit_bridge
    tested: tuple[int, int, int] | None = None  # the first and last origin of a test block, and its steps
    _adjusted: dict[bool, TrainingSeries] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, recordings: Sequence[np.ndarray], layout: Layout, season: Season) -> TrainingSeries:
        timeline, bridge = ObservedTimeline(recordings), fit_bridge(recordings)
        if not timeline.whole.all():
            closed = bridged_timeline(recordings, layout, bridge)
            window = max(2, min(USUAL_WINDOW, len(timeline) // 8, int(closed.ahead.max()) // 3))
            if len(timeline.origins(window, 1)) < ENOUGH_WHOLE * len(closed.origins(window, 1)):
                timeline = closed
        return cls(timeline, layout, trend_and_period(timeline, layout, timeline.observed), season, bridge)

    def origins(self, span: int, steps: int) -> np.ndarray:
        """Those whose windows share no value with the windows of the tested origins."""
        origins = self.timeline.origins(span, steps)
        if self.tested is None:
            return origins
        first, last, judged = self.tested
        return origins[clear_of((origins >= first) & (origins <= last), origins, span + judged)]

    def pieces(self) -> list[tuple[int, np.ndarray]]:
        """The first row and the observed values of stretches of about the season's span, without the tested rows."""
        timeline = self.timeline
        hidden = range(0) if self.tested is None else range(self.tested[0], self.tested[1] + self.tested[2])
        cuts = np.unique([*timeline.starts, hidden.start, hidden.stop]).clip(0, len(timeline))
        return [
            (int(rows[0]), timeline.observed[rows])
            for start, stop in zip(cuts, cuts[1:], strict=False)
            if start < stop and start not in hidden
            for rows in np.array_split(np.arange(start, stop), max(1, (stop - start) // self.season.span))
        ]

    def adjusted(self, multiplied: bool) -> TrainingSeries:
        """With the targets' season taken out of each piece, as a member will take it out of each window."""
        if multiplied not in self._adjusted:
            values, target = self.timeline.observed.copy(), list(self.layout.target)
            for start, piece in self.pieces():
                own = piece[:, target].T
                without = Adjustment.of(own, self.season.period, multiplied).removed(own)
                values[start : start + len(piece), target] = without.T
            whole = TrainingSeries.of(np.split(values, self.timeline.starts[1:-1]), self.layout, self.season)
            self._adjusted[multiplied] = replace(whole, tested=self.tested)
        return self._adjusted[multiplied]
