"""How a series is validated: by a rolling origin if it is short, and by blocks if it is long or a signal."""

from __future__ import annotations

import numpy as np

from entool.core.data import Context
from entool.core.model import Fields
from entool.series.forecast.partitions import blocked_partitions, is_short, rolling_partitions, too_short
from entool.series.forecast.search import longest_span, search, shortest_span
from entool.series.forecast.training_series import TrainingSeries
from entool.series.forecast.validation import Validation

FEWEST_FORECASTS = 12  # whole ones, window and horizon, that the series must hold
FEWEST_SEASONAL_ROWS = 8


def searched(training: TrainingSeries, choices: Fields, context: Context) -> Validation:
    """The partitions that suit the series' length, with all candidates tested on them."""
    timeline, layout, season = training.timeline, training.layout, training.season
    least = shortest_span(choices["dim"], choices["delay"])
    short = is_short(training)
    seasonal = season.evident or (short and season.period > 1)
    own_choice = choices["models"] or choices["dim"] or layout.known
    rolling = short and (seasonal or not own_choice)
    if not (seasonal and len(timeline) >= FEWEST_SEASONAL_ROWS):
        _check_length(training, least)
    # Blocks of a short series cannot spare whole horizons for their tests and gaps, so they judge the first steps.
    steps = min(layout.horizon, max(1, int(np.count_nonzero(timeline.ahead)) // 8))
    span = least if choices["dim"] else longest_span(training, steps, least)
    cycles = min(2 * season.period, int(np.median(timeline.age + timeline.left)) // 2)
    blocks = blocked_partitions(training, span, steps, cycles if seasonal and not short else 0)
    if rolling and (partitions := rolling_partitions(training, span)):
        judged = min(layout.horizon, len(timeline) // 2)
        may_yield = bool(blocks) and not (season.named or layout.known)
        validation = Validation(training, partitions, least, span, judged, rolling=True, context=context)
        if search(validation, choices, seasonal, may_yield) and validation.outcomes:
            return validation
    if not blocks:
        raise too_short(training, span, steps)
    validation = Validation(training, blocks, least, span, steps, rolling=False, context=context)
    search(validation, choices, seasonal and not short)
    return validation


def _check_length(training: TrainingSeries, span: int) -> None:
    timeline, horizon = training.timeline, training.layout.horizon
    longest = int(timeline.ahead.max())
    if longest < span + horizon or len(timeline.origins(span, horizon)) < FEWEST_FORECASTS:
        remedy = "Give a longer series" if timeline.whole.all() else "Close its gaps with fill_gaps"
        raise ValueError(
            f"The series is too short for a horizon of {horizon} and windows of {span} values: at least "
            f"{span + horizon + FEWEST_FORECASTS - 1} values in a row are needed, and it has {longest}. "
            f"{remedy}, or choose a smaller horizon, dim or delay. With a period, two full cycles are enough."
        )
