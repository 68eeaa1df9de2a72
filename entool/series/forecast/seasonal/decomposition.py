"""The season of a window, and the window without it. Windows are (rows, time), with NaN for what is not known."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from entool.numerics.statistics import known_mean

MEMORY = 0.75  # the weight of a cycle over that of the next; set on the development series (docs/forecasting.md)
OUTLYING = 2.5  # times the mean miss; set like MEMORY
LEAST_SHARE = 0.05  # of the mean size: smaller values are lifted, as their logarithms would outweigh the rest


def lift_for_logarithms(windows: np.ndarray) -> np.ndarray:
    """(rows, 1) amounts that make each window clearly positive. They are 0 for most that already are."""
    size = known_mean(np.abs(windows), 1)
    return np.fmax(np.where(size > 0, LEAST_SHARE * size, 1) - np.fmin.reduce(windows, axis=1), 0)[:, None]


def seasonal_naive(windows: np.ndarray, period: int, steps: int) -> np.ndarray:
    """(rows, steps): the latest value at each step's phase, or else the latest of all."""
    latest = _latest(_cycles(windows, period))
    return np.where(np.isnan(latest), _latest(windows)[:, None], latest)[:, np.arange(steps) % period]


def _latest(values: np.ndarray) -> np.ndarray:
    """The last along axis 1 that is not NaN."""
    age = np.isnan(values[:, ::-1]).argmin(axis=1)
    return np.take_along_axis(values[:, ::-1], age[:, None], axis=1)[:, 0]


def _cycles(windows: np.ndarray, period: int) -> np.ndarray:
    """(rows, cycles, period), where phase 0 is that of the first step after the window."""
    padded = np.pad(windows, ((0, 0), (-windows.shape[1] % period, 0)), constant_values=np.nan)
    return padded.reshape(len(windows), -1, period)


@dataclass(frozen=True)
class Adjustment:
    """x = adjusted + season, or x + lift = (adjusted + lift) exp(season)."""

    season: np.ndarray  # (rows, period)
    lift: np.ndarray | None  # None if the season is added

    @classmethod
    def of(cls, windows: np.ndarray, period: int, multiplied: bool) -> Adjustment:
        lift = lift_for_logarithms(windows) if multiplied else None
        return cls(seasonal_profile(windows if lift is None else np.log(windows + lift), period), lift)

    def removed(self, windows: np.ndarray) -> np.ndarray:
        """From values that end where the window does."""
        return self._combined(windows, -self.season[:, np.arange(-windows.shape[1], 0) % self.season.shape[1]])

    def restored(self, paths: np.ndarray) -> np.ndarray:
        """To (rows, steps) values that follow the window."""
        return self._combined(paths, self.season[:, np.arange(paths.shape[1]) % self.season.shape[1]])

    def _combined(self, values: np.ndarray, season: np.ndarray) -> np.ndarray:
        return values + (season if self.lift is None else (values + self.lift) * np.expm1(season))


def seasonal_profile(windows: np.ndarray, period: int) -> np.ndarray:
    """(rows, period): classical decomposition, with recent cycles counting more and the noise taken out.

    Trend and season are fitted in turn, so that the moving average also holds at the ends and beside gaps.
    """
    if period == 1:
        return np.zeros((len(windows), 1))
    cycles = _cycles(windows - _latest(windows)[:, None], period)
    rows, count = cycles.shape[:2]
    slope = known_mean(np.diff(cycles, axis=1).reshape(rows, -1), 1) / period
    level = cycles - slope[:, None, None] * np.arange(count * period).reshape(count, period)
    weights = np.where(np.isnan(cycles), 0, MEMORY ** np.arange(count)[::-1, None])
    trend: np.ndarray = known_mean(level.reshape(rows, -1), 1)[:, None, None]
    for _ in range(2):
        season = known_mean(level - trend, 1, weights)
        trend = _moving_mean((level - season[:, None]).reshape(rows, -1), period).reshape(cycles.shape)
    season = _resistant_means(level - trend, weights)

    known = np.count_nonzero(weights, axis=(1, 2))
    spare = known - period - known / period  # the degrees of freedom that season and trend leave
    variance = np.nansum(np.square(level - trend - season[:, None]), axis=(1, 2)) / np.maximum(spare, 1)
    # Hardly more than one cycle leaves no residuals, so its own roughness has to stand in for the noise.
    variance = np.where(spare < 2, np.median(np.square(np.diff(season)), axis=1), variance)
    share = np.square(weights).sum(axis=1) / np.maximum(np.square(weights.sum(axis=1)), 1e-300)
    return np.where(known[:, None] > period, _denoised(season, variance * share.mean(axis=1)), 0)


def _resistant_means(cycles: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Huber's mean at each phase, so that one holiday does not come back every week."""
    season = known_mean(cycles, 1, weights)
    for _ in range(2):
        misses = np.nan_to_num(np.abs(cycles - season[:, None]))
        limit = OUTLYING * misses.sum(axis=(1, 2)) / np.maximum(np.count_nonzero(weights, axis=(1, 2)), 1) + 1e-300
        season = known_mean(cycles, 1, weights * (limit[:, None, None] / np.maximum(misses, limit[:, None, None])))
    return season


def _moving_mean(values: np.ndarray, width: int) -> np.ndarray:
    from scipy.ndimage import uniform_filter1d

    total, count = (
        uniform_filter1d(part, width, axis=1, mode="constant")
        for part in (np.nan_to_num(values), np.where(np.isnan(values), 0.0, 1.0))
    )
    return total / np.maximum(count, 0.5 / width)


def _denoised(season: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Wiener's filter: a harmonic of power P keeps 1 - noise / P. The constant belongs to the trend."""
    period = season.shape[1]
    spectrum = np.fft.rfft(season)
    power = np.pad(np.abs(spectrum[:, 1:]) ** 2 / period, ((0, 0), (1, 1)), mode="edge")
    power = (power[:, :-2] + 2 * power[:, 1:-1] + power[:, 2:]) / 4
    kept = np.maximum(power - noise[:, None], 0) / np.where(power > 0, power, 1)
    return np.fft.irfft(spectrum * np.pad(kept, ((0, 0), (1, 0))), period)
