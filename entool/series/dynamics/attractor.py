"""A user's series as points in state space, and the result of reading a number off a curve of theirs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from entool.numerics.neighbours import left_out
from entool.runtime.checks import check_count
from entool.runtime.frames import DataFrame, frame
from entool.runtime.report import Report, Reported
from entool.series.delay_vectors import span_of
from entool.series.embedding import embed_values, read_joined
from entool.series.timeline import sample

MOST_QUERIES = 5000
FEWEST_POINTS = 50
PRINTED_ROWS = 12


@dataclass(frozen=True, eq=False, repr=False)
class Reading(Reported):
    """A `value`, and the `curves` that it was read from: arrays by name, of which the first is the abscissa."""

    title: str
    value: float
    curves: Mapping[str, np.ndarray]
    note: str = ""

    def to_frame(self) -> DataFrame:
        """A pandas table of the curves, indexed by the first."""
        return frame(list(zip(*self.curves.values(), strict=True)), list(self.curves), 1)

    def _report(self) -> Report:
        rows = list(zip(*self.curves.values(), strict=True))
        shown = rows[:: -(-len(rows) // PRINTED_ROWS)]
        return Report(f"{self.title}: {self.value:.4g}", list(self.curves), shown, [self.note] if self.note else [])


@dataclass(frozen=True)
class Attractor:
    points: np.ndarray  # delay vectors, divided by `unit`
    unit: float  # a power of two near the size of the values, so that no square overflows and no distance changes
    queries: np.ndarray  # the rows whose neighbours are looked up
    windows: np.ndarray  # for each query, the first and last row that is too close in time
    successors: np.ndarray  # how many rows continue each row without a break


def reconstruct(series: Any, dim: Any, delay: Any, exclude: Any) -> Attractor:
    dim, delay = check_count("dim", dim), check_count("delay", delay)
    values = read_joined(series)
    points, times = embed_values(values, dim, delay)
    check_varies(values)
    reach = span_of(dim, delay) if exclude is None else min(check_count("exclude", exclude, 0), len(values))
    rows = np.arange(len(points))
    queries = sample(rows, MOST_QUERIES, np.random.default_rng(0))
    first, last = (
        np.searchsorted(times, times[queries] - reach),
        np.searchsorted(times, times[queries] + reach, "right"),
    )
    windows = np.c_[first, last - 1]
    if (left := len(points) - left_out(windows, len(points)).max()) < FEWEST_POINTS:
        raise ValueError(
            f"Each delay vector needs {FEWEST_POINTS} others that are more than {reach:,} samples away, and one has "
            f"only {left}. Use a longer series, or a smaller dimension, delay or exclude."
        )
    ends = np.append(np.flatnonzero(np.diff(times) > 1), rows[-1])
    unit = float(np.ldexp(0.5, np.frexp(np.nanmax(np.abs(values)))[1]))
    return Attractor(points / unit, unit, queries, windows, ends[np.searchsorted(ends, rows)] - rows)


def check_varies(values: np.ndarray) -> None:
    if not (np.fmax.reduce(values) > np.fmin.reduce(values)).any():
        raise ValueError("The series is constant or wholly missing, so it has no dynamics. Pass one that varies.")
