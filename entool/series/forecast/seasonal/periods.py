"""The length of a series' season: as the user gives it, from the calendar, or from the values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from entool.series.forecast.seasonal.decomposition import Adjustment

YEARS = {52: 365.2425 / 7, 261: 365.2425 * 5 / 7, 365: 365.2425}  # in weeks, working days and days
LOOKED_AT, CYCLES_LOOKED_AT = 3000, 4  # the last rows of a recording, or so many cycles if they are more
MOST_RECORDINGS = 20
HARMONICS = 12
PEAKS = 3
LEAST_LIKENESS = 0.15  # the autocorrelation at a period that is worth testing
CONVINCING = 10.0  # the gain in BIC that a period needs if only the values speak for it
FAMILIAR, FAMILIARITY = (4, 7, 12, 24, 52, 365), 4.0  # a few cycles cannot tell 52 from 53, but one is far more usual
SPAN_CYCLES, SPAN_ROWS, FEWEST_CYCLES, USUAL_ROWS = 10, 1100, 4, 300


@dataclass(frozen=True)
class Season:
    periods: tuple[float, ...] = ()  # the main one first. A year is no whole number of weeks or days
    evident: bool = False  # the user named it, or the values show it. Otherwise only the calendar suggests it
    named: bool = False  # the user or the calendar gave it
    span: int = 1  # the rows from which seasons and trends are read

    @property
    def period(self) -> int:
        """1 if there is none."""
        return round(self.periods[0]) if self.periods else 1


def find_season(recordings: Sequence[np.ndarray], given: float | None, calendar: Sequence[int]) -> Season:
    """From the (time, targets) recordings, the user's period, and the cycles that the dates suggest."""
    longest = max(map(len, recordings))
    if given is not None and longest < 2 * round(given):
        raise ValueError(
            f"The series is too short for a period of {given:g}: two full cycles are {2 * round(given)} values, and "
            f"it has {longest}. Give a longer series, or period=1 for no season."
        )
    if given is None:
        found, evident = _from_values(recordings, [period for period in calendar if 2 * period <= longest])
    else:
        found, evident = [given] if round(given) > 1 else [], round(given) > 1
    periods = tuple(YEARS.get(int(period), period) if period in calendar else period for period in found)
    slowest = round(max(periods, default=1))
    wanted = max(USUAL_ROWS, min(SPAN_CYCLES * slowest, SPAN_ROWS), FEWEST_CYCLES * round(min(periods, default=1)))
    named = bool(found) and (given is not None or found[0] in calendar)
    return Season(periods, evident, named, min(longest, max(wanted, 2 * slowest)))


def _from_values(recordings: Sequence[np.ndarray], calendar: Sequence[int]) -> tuple[list[float], bool]:
    chosen = sorted(recordings, key=len)[-MOST_RECORDINGS:]
    channels = [channel for recording in chosen for channel in recording.T if np.count_nonzero(~np.isnan(channel)) > 7]
    gains, rest = {}, channels
    for period in calendar:  # a week's swings would hide a year's
        gains[period] = _gain(rest, period)
        rest = [_without(channel, period) for channel in rest] if gains[period] > 0 else rest
    evident = [period for period in calendar if gains[period] > 0]
    # A half year is part of the year's own shape, and the year's evidence is no evidence for its multiples.
    others = [period for period in _peaks(channels) if not any(_akin(period, cycle) for cycle in evident)]
    gains |= {period: _gain(channels, period) + (FAMILIARITY if period in FAMILIAR else 0) for period in others}
    best = max(others, key=gains.__getitem__, default=0)
    best = next(
        (one for one in others if best % one == 0 and gains[one] > max(gains[best] - FAMILIARITY, CONVINCING)), 0
    )
    if best and gains[best] > CONVINCING + max((gains[period] for period in evident), default=0):
        whole = [cycle for cycle in calendar if _akin(best, cycle) and cycle >= best]
        return [whole[0] if whole else best], True
    return list(evident or calendar[:1]), bool(evident)


def _without(values: np.ndarray, period: int) -> np.ndarray:
    return Adjustment.of(values[None], period, False).removed(values[None])[0]


def _akin(one: int, other: int) -> bool:
    ratio = max(one, other) / min(one, other)
    return abs(ratio / round(ratio) - 1) < 0.03


def _peaks(channels: Sequence[np.ndarray]) -> list[int]:
    """The lags up to half the series at which it or its changes are most like themselves, and their neighbours."""
    count = min(LOOKED_AT, max(map(len, channels), default=0))
    if count < 8:
        return []
    lags = set()
    for order in 0, 1:
        likeness = np.mean([_autocorrelation(np.diff(channel[-count:], order), count) for channel in channels], axis=0)
        inner = likeness[2 : count // 2 + 1]
        tops = (inner > likeness[1 : count // 2]) & (inner >= likeness[3 : count // 2 + 2]) & (inner > LEAST_LIKENESS)
        for lag in 2 + np.flatnonzero(tops)[np.argsort(-inner[tops], kind="stable")[:PEAKS]]:
            reach = min(3, (lag + 10) // 20)  # a smooth season has a broad peak
            lags |= set(range(lag - reach, min(lag + reach, count // 2) + 1))
    return sorted(lags)


def _autocorrelation(values: np.ndarray, count: int) -> np.ndarray:
    """About the series' line."""
    known, centered = ~np.isnan(values), np.zeros(len(values))
    line = np.vander(np.linspace(-1, 1, len(values)), 2)[known]
    centered[known] = values[known] - line @ np.linalg.lstsq(line, values[known])[0]
    products = np.fft.irfft(np.abs(np.fft.rfft(centered, 2 * count)) ** 2)
    return products / products[0] if products[0] > 1e-20 * np.square(values[known]).sum() else 0 * products


def _gain(channels: Sequence[np.ndarray], period: int) -> float:
    """By how much the first harmonics of a period lower the BIC of a regression on time and on the last two values."""
    gains = [_gains(channel[-max(LOOKED_AT, CYCLES_LOOKED_AT * period) :], period) for channel in channels]
    return float(np.max(np.sum(gains, axis=0), initial=-np.inf))


def _gains(values: np.ndarray, period: int) -> np.ndarray:
    """For 1, 2, ... harmonics."""
    angles = 2 * np.pi / period * np.outer(np.arange(2, len(values)), np.arange(1, min(HARMONICS, period // 2) + 1))
    waves = np.stack([np.cos(angles), np.sin(angles)], axis=2).reshape(len(angles), -1)[:, : period - 1]
    used = np.minimum(2 * np.arange(1, angles.shape[1] + 1), waves.shape[1])
    spread = np.nanstd(values) if np.count_nonzero(~np.isnan(values)) else 0
    if not spread or len(values) < 2 * period:
        return np.zeros(len(used))
    # A faint noise keeps the last two values from explaining a pure wave just as well as its own harmonic does.
    x = (values - np.nanmean(values)) / spread + np.random.default_rng(0).normal(0, 0.01, len(values))
    plain = np.column_stack([np.vander(np.linspace(-1, 1, len(x) - 2), 3), x[1:-1], x[:-2]])
    table = np.column_stack([plain, waves, x[2:]])
    table = table[~np.isnan(table).any(axis=1)]
    rows = len(table) - plain.shape[1]
    if rows < 3:
        return np.zeros(len(used))
    # In a QR decomposition, what the first k columns leave of the last one is its entries from k on.
    parts = np.zeros(table.shape[1])
    parts[: len(table)] = np.square(np.asarray(np.linalg.qr(table, mode="r"))[:, -1])
    left = np.cumsum(parts[::-1])[::-1][plain.shape[1] :] + 1e-12
    return np.maximum(rows - used / 2, 0) * np.log(left[0] / left[np.minimum(used, rows - 2)]) - used * np.log(rows)
