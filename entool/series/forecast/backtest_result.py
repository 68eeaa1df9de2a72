"""What `backtest` returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from entool.runtime.frames import DataFrame, frame
from entool.runtime.report import Report, Reported
from entool.series.dates.clock import Clock


@dataclass(frozen=True, eq=False, repr=False)
class Backtest(Reported):
    """What `backtest` returns. Its arrays have a last axis for the targets, unless the series is 1-D."""

    origins: np.ndarray
    forecasts: np.ndarray
    truth: np.ndarray
    errors: np.ndarray
    naive_errors: np.ndarray
    series: np.ndarray
    names: tuple[str, ...]
    seasonal_naive_errors: np.ndarray
    period: int
    low: np.ndarray
    high: np.ndarray
    level: float
    recording: np.ndarray
    skipped: int
    _labels: Sequence[Any]
    _clocks: Sequence[Clock]

    @property
    def rmse(self) -> np.ndarray:
        """At each step."""
        return np.sqrt(self._mean(np.square(self.errors)))

    @property
    def naive_rmse(self) -> np.ndarray:
        return np.sqrt(self._mean(np.square(self.naive_errors)))

    @property
    def seasonal_naive_rmse(self) -> np.ndarray:
        return np.sqrt(self._mean(np.square(self.seasonal_naive_errors)))

    @property
    def coverage(self) -> np.ndarray:
        """At each step, the share of the known values that lie within their interval."""
        return self._mean((self.low <= self.truth) & (self.truth <= self.high))

    @property
    def scored(self) -> np.ndarray:
        """At each step, the number of origins whose truth is known."""
        return np.count_nonzero(~np.isnan(self.truth), axis=0)

    def _mean(self, values: np.ndarray) -> np.ndarray:
        total, scored = np.where(np.isnan(self.truth), 0, values).sum(axis=0), self.scored
        return np.divide(total, scored, out=np.full(scored.shape, np.nan), where=scored > 0)

    def to_frame(self) -> DataFrame:
        """A pandas table with a row for each origin, step (from 1) and target, and first the recording if several.

        A dated series also gets the column ``time``, which is that of the value that was forecast.
        """
        shape = (*self.errors.shape[:2], len(self.names))
        at, step, target = np.indices(shape).reshape(3, -1)
        labels = {"origin": self.origins[at], "step": step + 1, "target": np.array(self.names)[target]}
        if len(self._labels) > 1:
            labels = {"recording": np.fromiter(self._labels, object)[self.recording[at]], **labels}
        columns = {"forecast": self.forecasts, "truth": self.truth, "error": self.errors}
        columns |= {"naive_error": self.naive_errors, "seasonal_naive_error": self.seasonal_naive_errors}
        columns |= {"low": self.low, "high": self.high}
        parts = [*labels.values(), *(column.ravel() for column in columns.values())]
        table = frame(dict(enumerate(parts)), [*labels, *columns], len(labels))
        if all(clock.dated for clock in self._clocks):
            rows = np.split(self.origins[at] + step, np.searchsorted(self.recording[at], range(1, len(self._clocks))))
            first, *others = (clock.times(own) for clock, own in zip(self._clocks, rows, strict=True))
            table["time"] = first.append(others)
        return table

    def _report(self) -> Report:
        steps, measures = self.errors.shape[1], {"RMSE": self.rmse, "naive RMSE": self.naive_rmse}
        if self.period > 1:
            measures["seasonal naive RMSE"] = self.seasonal_naive_rmse
        means = np.array([*np.square(list(measures.values())), self.coverage]).reshape(-1, steps, len(self.names))
        scored, rows = self.scored.reshape(steps, -1), []
        for at, name in enumerate(self.names):
            prefix = f"{name}, " if len(self.names) > 1 else ""
            shown = {f"step {step}": means[:, step - 1, at] for step in sorted({1, (steps + 1) // 2, steps})}
            shown["all steps"] = np.nan_to_num(means[:, :, at]) @ scored[:, at] / (scored[:, at].sum() or np.nan)
            rows += [(prefix + label, *np.sqrt(own[:-1]), f"{own[-1]:.0%}") for label, own in shown.items()]
        return Report(
            self._title(), ("", *measures, f"coverage of {100 * self.level:g}% interval"), rows, self._notes()
        )

    def _title(self) -> str:
        title = f"Rolling-origin backtest of {self.errors.shape[1]} steps from {len(self.origins):,} origins"
        if len(self._clocks) > 1:
            return f"{title} in {len(np.unique(self.recording))} of {len(self._clocks)} recordings"
        first, last = int(self.origins.min()), int(self.origins.max())
        clock = self._clocks[0]
        return f"{title}, {clock.label(first)} to {clock.label(last)}" if clock.dated else f"{title}, {first} to {last}"

    def _notes(self) -> list[str]:
        notes = [f"Seasonal naive repeats the values of {self.period} steps before."] if self.period > 1 else []
        if unknown := np.isnan(self.truth).mean():
            notes.append(f"{unknown:.1%} of the true values are missing, and are not scored.")
        if self.skipped:
            notes.append(
                f"{self.skipped:,} origins are left out, as their history or known channels have too long a gap."
            )
        return notes
