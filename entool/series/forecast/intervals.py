"""The half width of a forecast's interval at each step, from errors on held-out stretches."""

from __future__ import annotations

from statistics import NormalDist

import numpy as np
from scipy.special import stdtrit

from entool.core.model import Fields
from entool.numerics.statistics import known_mean
from entool.series.forecast.validation import Validation
from entool.series.timeline import sample

LEVELS = 200  # of the errors' quantiles that are kept
FAR_ORIGINS, LEAST_REACH = 40, 48  # for each partition: the longer forecasts that show how errors grow
# For a short series. They were set on the development series (docs/forecasting.md).
USUAL_EXPONENT, DOUBT = 0.25, 2.0  # of the errors' growth with the step, and the imaginary horizons that show it
MOST_FREEDOM = 12
SHRINKAGE = 0.92  # the members that were tested had trained on half to three quarters of the rows


def learn_widths(validation: Validation, errors: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
    """Quantiles of the (origins, steps, targets) errors' sizes, and their growth beyond those steps."""
    target = list(validation.training.layout.target)
    wanders = validation.training.traits.wanders[target]
    widths = _pooled(validation, errors) if validation.rolling else _by_step(validation, errors, weights)
    spread = np.nanstd(validation.training.timeline.values[:, target], axis=0)
    return {
        **widths,
        "exponent": np.clip(np.nan_to_num(widths["exponent"], nan=0.5), np.where(wanders, 0.5, 0), 1.5),
        # A forecast that has lost the phase is off by about as much as two unrelated values differ.
        "saturation": np.where(wanders, np.inf, np.sqrt(2) * spread),
    }


def _by_step(validation: Validation, errors: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
    count = int(validation.scored.sum(axis=0).min())
    levels = np.unique(np.linspace(1, count, LEVELS).round()) / (count + 1)  # the chance that a new error is below
    growth = _growth(validation, weights)
    half, last = len(growth) // 2, len(growth) - 1
    exponent = np.log(growth[last] / growth[half]) / np.log((validation.steps + last) / (validation.steps + half))
    sizes = np.nanquantile(np.abs(errors), levels, axis=0, method="weibull")
    return {"levels": levels, "sizes": sizes, "growth": growth, "exponent": exponent}


def _pooled(validation: Validation, errors: np.ndarray) -> dict[str, np.ndarray]:
    """Too few errors for each step's own quantiles: Student's, on a scale that grows as a power of the step."""
    counts, horizons = validation.scored.sum(axis=0), validation.tested_rows / validation.steps
    log_step = np.log(np.arange(1, validation.steps + 1))[:, None]
    centered = log_step - np.average(log_step + 0 * counts, axis=0, weights=counts)
    log_size = np.log(known_mean(np.square(errors), 0) + 1e-300) / 2
    slope = (counts * centered * log_size).sum(axis=0) / np.maximum((counts * centered**2).sum(axis=0), 1e-300)
    exponent = np.clip((horizons * slope + DOUBT * USUAL_EXPONENT) / (horizons + DOUBT), 0, 1.5)
    shape = np.exp(exponent * log_step)
    scale = np.sqrt(np.nanmean(np.square(errors / shape), axis=(0, 1)))
    freedom = np.clip(validation.independent(errors), 2, MOST_FREEDOM)
    levels = np.arange(1, LEVELS) / LEVELS
    sizes = SHRINKAGE * stdtrit(freedom, (1 + levels[:, None, None]) / 2) * scale * shape
    return {"levels": levels, "sizes": sizes, "growth": np.ones((1, errors.shape[2])), "exponent": exponent}


def _growth(validation: Validation, weights: np.ndarray) -> np.ndarray:
    """(further steps + 1, targets): the ensemble's error from the validation's last step on, over that at this step."""
    timeline, target = validation.training.timeline, validation.training.layout.target
    room = int(np.median(timeline.ahead[validation.origins]))
    reach = max(validation.steps, min(max(3 * validation.steps, LEAST_REACH), room, len(timeline) // 8))
    squares, counts = np.zeros((2, reach, len(target)))
    for at, block in enumerate(partition.block for partition in validation.partitions):
        # Forecasts that end inside the block, or else from its first origins.
        origins = block[timeline.ahead[block] >= reach]
        origins = origins[: max(FAR_ORIGINS // 4, np.count_nonzero(origins + reach <= block[-1] + validation.steps))]
        if len(origins):
            origins = sample(origins, FAR_ORIGINS, validation.context.child(3).rng)
            kept = [(weight, entry) for weight, entry in zip(weights, validation.entries, strict=True) if weight > 0]
            mean = sum(weight * validation.forecasts(entry.members[at], origins, reach) for weight, entry in kept)
            errors = mean - timeline.truth(origins, reach, target)
            squares += np.nansum(np.square(errors), axis=0)
            counts += np.count_nonzero(~np.isnan(errors), axis=0)
    smooth = _rising(squares / np.maximum(counts, 1))[validation.steps - 1 :]
    return np.sqrt(np.divide(smooth, smooth[0], out=np.ones_like(smooth), where=smooth[0] > 0))


def _rising(values: np.ndarray) -> np.ndarray:
    """The nearest columns that never fall."""
    from scipy.optimize import isotonic_regression

    return np.column_stack([isotonic_regression(column).x for column in values.T])


def half_widths(widths: Fields, steps: int, level: float) -> np.ndarray:
    """(steps, targets)"""
    levels, sizes, growth = widths["levels"], widths["sizes"], widths["growth"]
    position = float(np.interp(level, levels, np.arange(len(levels))))
    below, share = int(position), position % 1
    measured = (1 - share) * sizes[below] + share * sizes[min(below + 1, len(levels) - 1)]
    if level > levels[-1]:  # rarer than any error seen, so the normal tail has to stand in
        measured = measured * _normal_width(level) / _normal_width(levels[-1])
    last = len(measured)
    further = np.arange(1, max(steps - last, 0) + 1)
    seen = np.minimum(further, len(growth) - 1)
    factor = growth[seen] * ((last + further) / (last + seen))[:, None] ** widths["exponent"]
    ceiling = np.maximum(measured[-1] * growth[-1], widths["saturation"] * _normal_width(level))
    return np.concatenate([measured, np.minimum(measured[-1] * factor, ceiling)])[:steps]


def _normal_width(level: float) -> float:
    return -NormalDist().inv_cdf((1 - level) / 2)
