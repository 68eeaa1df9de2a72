"""The half width of a forecast's interval at each step, from errors on held-out stretches."""

from __future__ import annotations

from statistics import NormalDist

import numpy as np

from entool.core.model import Fields
from entool.series.forecast.blocked_validation import BlockedValidation
from entool.series.timeline import sample

LEVELS = 200  # of the errors' quantiles that are kept
FAR_ORIGINS, LEAST_REACH = 40, 48  # for each partition: the longer forecasts that show how errors grow


def learn_widths(validation: BlockedValidation, errors: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
    """Quantiles of the (origins, steps, targets) errors' sizes, and their growth beyond those steps."""
    count = len(errors)
    ranks = np.unique(np.linspace(1, count, LEVELS).round().astype(int))
    growth = _growth(validation, weights)
    half = len(growth) // 2
    exponent = np.log(growth[-1] / growth[half]) / np.log(
        (validation.steps + len(growth) - 1) / (validation.steps + half)
    )
    target = list(validation.training.layout.target)
    spread = np.nanstd(validation.training.timeline.values[:, target], axis=0)
    return {
        "levels": ranks / (count + 1),  # the chance that a new error is below the one of this rank
        "sizes": np.sort(np.abs(errors), axis=0)[ranks - 1],
        "growth": growth,
        "exponent": np.clip(np.nan_to_num(exponent, nan=0.5), 0.5 * validation.training.traits.wanders[target], 1.5),
        # A forecast that has lost the phase is off by about as much as two unrelated values differ.
        "saturation": np.where(validation.training.traits.wanders[target], np.inf, np.sqrt(2) * spread),
    }


def _growth(validation: BlockedValidation, weights: np.ndarray) -> np.ndarray:
    """(further steps + 1, targets): the ensemble's error from the validation's last step on, over that at this step."""
    timeline, target = validation.training.timeline, validation.training.layout.target
    room = int(np.median(timeline.ahead[validation.origins]))
    reach = max(validation.steps, min(max(3 * validation.steps, LEAST_REACH), room, len(timeline) // 8))
    squares = np.zeros((reach, len(target)))
    for at, block in enumerate(validation.blocks):
        # Forecasts that end inside the block, or else from its first origins.
        origins = block[timeline.ahead[block] >= reach]
        origins = origins[: max(FAR_ORIGINS // 4, np.count_nonzero(origins + reach <= block[-1] + validation.steps))]
        if len(origins):
            origins = sample(origins, FAR_ORIGINS, validation.context.child(3).rng)
            kept = [(weight, entry) for weight, entry in zip(weights, validation.entries, strict=True) if weight > 0]
            mean = sum(weight * validation.forecasts(entry.members[at], origins, reach) for weight, entry in kept)
            squares += np.square(mean - timeline.future(origins, reach, target)).sum(axis=0)
    smooth = _rising(squares)[validation.steps - 1 :]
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
