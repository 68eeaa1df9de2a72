"""A structural model (Harvey 1989) as a Gaussian process: noise + level + slope + drift + swings + seasons.

The level is free, so the process is given by its variogram g(h) = Var(x[t + h] - x[t]) / 2, to which each part adds a
term. A short series cannot fix the parts' sizes, so settings are drawn from a wide prior and averaged by their
likelihood. The forecast is ordinary kriging with the mean variogram.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from entool.numerics.statistics import known_mean
from entool.runtime import pool
from entool.runtime.deadlines import checkpoint
from entool.series.forecast.seasonal.decomposition import lift_for_logarithms

DRAWS, KEPT = 1024, 32
# The range of log10 of each part's variance, and the share of draws without that part. They were set on the development
# series (docs/forecasting.md).
SIZES = {
    "noise": (-1.5, 0.0, 0.0),
    "level": (-3.5, 1.0, 0.0),
    "slope": (-6.0, -1.5, 0.6),
    "drift": (-1.0, 2.5, 0.1),  # over the window, or over USUAL_SPAN rows if it is shorter
    "swing": (-2.0, 1.0, 0.0),
    "season": (-0.5, 3.3, 0.1),
    "second season": (-2.0, 2.5, 0.1),
    "working days": (-2.5, 0.5, 0.4),  # only for months
}
SHAPES = {
    "damping": (0.8, 0.98),  # of the slope
    "persistence": (0.1, 0.9),  # of a swing
    "lifetime": (1.0, 3.0),  # log10 of the cycles in which a season changes its shape
    "smoothness": (0.0, 2.5),  # harmonic k has the power k ** -smoothness
}
PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37)
# The count of weekdays in a month varies mostly at these cycles a month. The first is 30.44 / 7, less whole weeks.
WORKING_DAYS = {0.348125: 0.85, 0.4315: 0.15}
USUAL_SPAN = 72
OUTLYING = 2.2  # standard deviations; set like SIZES
TRUST = 0.2  # the power of the likelihoods that share out between values and logarithms; set like SIZES
LEAST_SHARE = 0.05
LONGEST = 1100  # rows: three years of days. The time to forecast grows with its cube
LENGTHS_APART = 1.25
CHUNK_STEPS = 1024
LARGEST_EXPONENT = 300.0

Settings = Mapping[str, np.ndarray]


def _prior(span: int) -> dict[str, np.ndarray]:
    """Multiples of the roots of primes fill the cube more evenly than random numbers."""
    cube = iter(np.outer(np.sqrt(PRIMES), np.arange(1, DRAWS + 1)) % 1)
    draws = {}
    for (part, (low, high, absent)), u in zip(SIZES.items(), cube, strict=False):
        draws[part] = np.where(u < absent, 0, 10 ** (low + (high - low) * (u - absent) / (1 - absent)))
    draws["drift"] /= max(span, USUAL_SPAN) ** 2
    return draws | {name: low + (high - low) * u for (name, (low, high)), u in zip(SHAPES.items(), cube, strict=True)}


def _variograms(settings: Settings, periods: Sequence[float], lags: np.ndarray) -> np.ndarray:
    """(draws, lags)"""
    size = {name: values[:, None] for name, values in settings.items()}
    phi = size["damping"]
    sum_of_slopes = (lags * (1 + phi) / (1 - phi) - 2 * phi * (1 - phi**lags) / (1 - phi) ** 2) / (1 - phi**2)
    total = size["noise"] * np.sign(lags) + size["swing"] * (1 - size["persistence"] ** lags)
    total += (size["level"] * lags + size["slope"] * sum_of_slopes + size["drift"] * lags**2.0) / 2
    for part, period in zip(("season", "second season"), periods, strict=False):
        harmonics = np.arange(1, period // 2 + 1)
        power = harmonics ** -size["smoothness"]
        likeness = power / power.sum(axis=1, keepdims=True) @ np.cos(2 * np.pi / period * np.outer(harmonics, lags))
        total += size[part] * (1 - likeness * np.exp(-lags / (period * 10 ** size["lifetime"])))
    if tuple(periods) == (12,):
        total += size["working days"] * sum(
            share * (1 - np.cos(2 * np.pi * frequency * lags)) for frequency, share in WORKING_DAYS.items()
        )
    return total


def fit_structure(windows: Sequence[np.ndarray], periods: Sequence[float], multiplied: bool) -> dict[str, Any]:
    """For 1-D windows: the settings for the values, and if `multiplied` for their logarithms, with a share each."""
    prior = _prior(max(map(len, windows)))
    curves = _variograms(prior, periods, np.arange(max(map(len, windows))))
    totals = sum(_likelihoods(window, curves) for window in windows)
    forms = dict(zip(("added", "multiplied") if multiplied else ("added",), np.asarray(totals), strict=False))
    evidence = TRUST * np.array([np.logaddexp.reduce(likelihood) for likelihood, _ in forms.values()])
    shares = np.exp(evidence - evidence.max())
    shares[shares < LEAST_SHARE] = 0
    fitted = {}
    for (form, (likelihood, log_scale)), share in zip(forms.items(), shares / shares.sum(), strict=True):
        best = np.argsort(-likelihood, kind="stable")[:KEPT]
        amounts = likelihood[best] + log_scale[best] / len(windows)
        settings = {"amounts": np.exp(amounts - amounts.max()), **{name: draws[best] for name, draws in prior.items()}}
        if share:
            fitted[form] = {"share": float(share), "settings": settings}
    return fitted


def _likelihoods(window: np.ndarray, curves: np.ndarray) -> np.ndarray:
    """(values or logarithms, log likelihood or log of the best scale, draws). Each window has its own scale.

    The coefficients of a cosine transform are nearly independent. Taking them to be so, with their exact variances,
    costs one product for all draws.
    """
    checkpoint()
    missing = np.isnan(window)
    contrasts, count = _contrasts(missing), np.count_nonzero(~missing) - 1
    overlaps = np.fft.irfft(np.abs(np.fft.rfft(contrasts, 2 * len(window))) ** 2)[:, : len(window)]
    variances = np.maximum(-2 * curves[:, : len(window)] @ overlaps.T, 1e-12)
    logarithms = np.log(window + lift_for_logarithms(window[None])[0])
    # Times their geometric mean, the logarithms have a Jacobian of 1, so that the two likelihoods can be compared.
    forms = np.array([window, logarithms * np.exp(np.nanmean(logarithms))])
    squares = np.square(np.nan_to_num(forms - np.nanmax(forms, axis=1, keepdims=True)) @ contrasts.T)
    log_scale = np.log(squares @ (1 / variances.T) / len(contrasts) + 1e-300)
    return np.stack([-count / 2 * (log_scale + np.log(variances).mean(axis=1)), log_scale], axis=1)


def _contrasts(missing: np.ndarray) -> np.ndarray:
    """(time - 1, time) weights of the known values: the cosine transform of the window with lines across its gaps."""
    count = len(missing)
    cosines = np.sqrt(2 / count) * np.cos(np.pi / count * np.outer(np.arange(1, count), np.arange(count) + 0.5))
    known, gaps = np.flatnonzero(~missing), np.flatnonzero(missing)
    place = np.interp(gaps, known, np.arange(len(known)))
    for neighbour, share in (np.floor(place), 1 - place % 1), (np.ceil(place), place % 1):
        np.add.at(cosines.T, known[neighbour.astype(int)], cosines.T[gaps] * share[:, None])
    return np.where(missing, 0, cosines)


def structural_paths(
    windows: np.ndarray, steps: int, fitted: Mapping[str, Any], periods: Sequence[float]
) -> np.ndarray:
    """(rows, steps) after (rows, time) windows."""
    paths = {}
    if "added" in fitted:
        paths["added"] = _kriged(windows, steps, fitted["added"]["settings"], periods)[0]
    if "multiplied" in fitted:
        lift = lift_for_logarithms(windows)
        logarithms, guessed = _kriged(np.log(windows + lift), steps, fitted["multiplied"]["settings"], periods)
        # exp gives a median, which lies as far below the mean as the window's guesses lie below its values.
        bias = known_mean(windows + lift, 1) / known_mean(np.where(np.isnan(windows), np.nan, np.exp(guessed)), 1)
        paths["multiplied"] = np.exp(np.minimum(logarithms, LARGEST_EXPONENT)) * bias[:, None] - lift
    first = next(iter(paths.values()))
    return first + sum(fitted[form]["share"] * (path - first) for form, path in paths.items())


def _kriged(
    windows: np.ndarray, steps: int, settings: Settings, periods: Sequence[float]
) -> tuple[np.ndarray, np.ndarray]:
    """(rows, steps) after (rows, time) windows, and what each value of the windows would be guessed from the others."""
    count = windows.shape[1]
    # Windows that start with NaN share the few matrices of a ladder of lengths.
    rungs = np.floor(np.log(count / (count - np.isnan(windows).argmin(axis=1))) / np.log(LENGTHS_APART))
    lengths = np.minimum(np.ceil(count / LENGTHS_APART**rungs).astype(int), count)
    origin = np.fmax.reduce(windows, axis=1, keepdims=True)

    def curve(first: int, stop: int) -> np.ndarray:
        return settings["amounts"] @ _variograms(settings, periods, np.arange(first, stop))

    near = curve(0, count)
    dual, level, guessed = np.zeros(windows.shape), np.empty((len(windows), 1)), np.full(windows.shape, np.nan)
    for length in np.unique(lengths):
        rows = lengths == length
        inverse = _inverse(near[:length])
        precision = -inverse[:-1, :-1]
        values, guessed[rows, -length:] = _resistant(windows[rows, -length:] - origin[rows], precision)
        dual[rows, -length:], level[rows, 0] = -values @ precision, values @ inverse[:-1, -1]
    paths = np.empty((len(windows), steps))
    for chunk in pool.chunks(steps, CHUNK_STEPS):
        checkpoint()
        ahead = np.arange(steps)[chunk]
        far = np.lib.stride_tricks.sliding_window_view(curve(ahead[0] + 1, ahead[-1] + 1 + count), count)
        paths[:, chunk] = dual[:, ::-1].copy() @ far.T.copy()
    return origin + level + paths, origin + guessed


def _inverse(curve: np.ndarray) -> np.ndarray:
    """Of the kriging system: the variogram between all times, bordered by the ones that leave the level free."""
    time = np.arange(len(curve))
    system = np.pad(curve[np.abs(time[:, None] - time)], (0, 1), constant_values=1)
    system[-1, -1] = 0
    return np.linalg.inv(system)


def _resistant(windows: np.ndarray, precision: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Windows with NaN as its conditional mean and odd values drawn in, and each value's guess from the others.

    With the precision Q, value t misses its guess by (Q x)[t] / Q[t, t], with the variance 1 / Q[t, t].
    """
    missing, given = np.isnan(windows), np.nan_to_num(windows)
    pull = given @ precision
    for row in np.flatnonzero(missing.any(axis=1)):
        checkpoint()
        gaps = np.flatnonzero(missing[row])
        given[row, gaps] = np.linalg.solve(precision[np.ix_(gaps, gaps)], -pull[row, gaps])
    diagonal = np.maximum(precision.diagonal(), 1e-300)
    variance = ((given @ precision) * given).sum(axis=1) / np.maximum(np.count_nonzero(~missing, axis=1) - 1, 1)
    limit = OUTLYING * np.sqrt(np.maximum(variance, 0)[:, None] / diagonal)
    values = given
    for pace in 0.7, 0.7, 1.0:  # slowly at first, since an odd value also makes its neighbours look odd
        miss = values @ precision / diagonal + given - values
        values = given - pace * (miss - np.clip(miss, -limit, limit))
    return values, given - miss
