"""train_forecaster, and the kind of Model that it returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NotRequired, TypedDict

import numpy as np

from entool.core.data import Context
from entool.core.model import Fields, Model, check_models
from entool.core.registry import KINDS, Kind
from entool.core.stripping import as_asked, stored_rows
from entool.core.training import context_for
from entool.ensembles.combination import combined
from entool.ensembles.member_fits import report_failures
from entool.runtime import pool
from entool.runtime.checks import check_count, check_flag, check_number
from entool.series.dates.clock import Clock
from entool.series.dates.grid import read_on_grid
from entool.series.forecast.intervals import learn_widths
from entool.series.forecast.layout import Layout, layout_of
from entool.series.forecast.members import NOT_FROM_TABLES, refuse_tables, rows_needed, rows_read, train_member
from entool.series.forecast.outlooks import reach, silent_rows
from entool.series.forecast.overlap import spans_by_key
from entool.series.forecast.partitions import blocked_partitions, is_short, rolling_partitions, too_short
from entool.series.forecast.plans import warn_of_guessed_doses
from entool.series.forecast.search import longest_span, search, shortest_span
from entool.series.forecast.seasonal.periods import Season, find_season
from entool.series.forecast.seen import fingerprint, marks_of
from entool.series.forecast.situations import learn_situations, recent_errors
from entool.series.forecast.summary import record_of, report, results
from entool.series.forecast.training_series import TrainingSeries
from entool.series.forecast.validation import Validation
from entool.series.recordings import labelled
from entool.series.typing_errors import usual_values
from entool.series.typo_warnings import without_typos

__all__ = ["train_forecaster"]

FEWEST_FORECASTS = 12  # whole ones, window and horizon, that the series must hold
LEAST_HISTORY = 8
FEWEST_SEASONAL_ROWS = 8
SEASONAL_WEIGHT = 0.25  # with more than this on members that read a season, a history must hold a whole cycle
USUAL_LEVELS = (0.05, 0.95)
CHOICES = {"models": None, "dim": None, "delay": None, "period": None, "resist_typos": False}  # as in the oldest files


class ForecasterState(TypedDict):
    layout: Fields  # the fields of a Layout
    span: int  # the most rows that a member reads
    recent: np.ndarray  # the end of the series, which `forecast` continues
    widths: Fields
    openings: Sequence[tuple[str, int]]  # each recording's fingerprint and length
    exposed: int  # the time points that can be read back
    needed: NotRequired[int]  # the last rows that must be observed or bridged. Without it, the span
    fewest: NotRequired[int]  # the rows of the shortest history
    situations: NotRequired[Fields]  # without them, every history has the same widths
    recent_errors: NotRequired[np.ndarray]  # those at the end of the series
    levels: NotRequired[np.ndarray]  # the targets' usual range, if most of the weight is on models of levels
    bridge: NotRequired[np.ndarray]
    clock: NotRequired[Fields]  # those of a Clock whose row 0 follows the series
    usual: NotRequired[Mapping[str, np.ndarray]]  # without it, no value is taken for a typing error
    marks: NotRequired[Mapping[str, np.ndarray]]  # by which `backtest` recognizes the training data
    spans: NotRequired[Mapping[str, tuple[int, int]]]  # and their dates


def train_forecaster(
    series: Any,
    horizon: int,
    *,
    period: float | None = None,
    target: Any = None,
    known: Any = (),
    models: Any = None,
    dim: int | None = None,
    delay: int | None = None,
    resist_typos: bool = True,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Model:
    """Train an ensemble that continues a time series.

    Models of several kinds, on windows of several lengths, forecast held-out stretches of the series. Their errors
    over all the steps give convex weights, which stay near equal among good members if the series is short. Those with
    a weight are trained again on the whole series.

    Parameters
    ----------
    series : array or frame, (time,) or (time, channels), or a list of them
        Values in time order, or with timestamps. NaN and absent times are gaps. A list, or a (patient, time) index, is
        several recordings, and no window spans two of them.
    horizon : int
        The number of steps to be good at. `forecast` can go further.
    period : float, optional
        The season's length in steps, such as 12 for months, or 1 for none. By default it is found from the dates or the
        values. Two full cycles are needed.
    target : name or number of a channel, or a list of them, optional
        The channels to forecast. By default all that are not `known`. The rest are inputs from the past.
    known : name or number of a channel, or a list of them
        Channels whose future the caller of `forecast` supplies, such as meals or doses.
    models : Model or list of Models, optional
        The learners, of any kinds. By default linear, neighbour, kernel, network and tree models, and persistence. A
        short or seasonal series also gets exponential smoothing, a structural model and seasonal naive.
    dim, delay : int, optional
        Every member reads `dim` values that lie `delay` apart. By default each finds its own window.
    resist_typos : bool
        Name values such as 370 for 37.0 in a warning, and treat them as missing, here and in later histories.
    seed, n_jobs, progress
        As in `train`.

    Returns
    -------
    Model
        ``info["span"]`` is the length of history that it reads, ``info["period"]`` the season's length or 1, and
        ``info["leaderboard"]`` lists what was tried.

    Examples
    --------
    >>> series = np.sin(np.arange(200) * np.pi / 6)
    >>> model = et.train_forecaster(series, 6, seed=0)
    >>> et.forecast(model, 3).round(2)
    array([-0.87, -1.  , -0.87])
    """
    recordings = read_on_grid(series)
    layout = layout_of(recordings[0], target, known, check_count("horizon", horizon))
    choices = {
        "models": None if models is None else check_models(models),
        "dim": None if dim is None else check_count("dim", dim),
        "delay": None if delay is None else check_count("delay", delay),
        "period": None if period is None else check_number("period", period, 1),
        "resist_typos": check_flag("resist_typos", resist_typos),
    }
    values = without_typos(labelled(recordings), "series", "own" if resist_typos else None, layout.known)
    warn_of_guessed_doses(layout, np.concatenate([one.values for one in recordings]), "series")
    clock, context = recordings[-1].clock, context_for(seed)
    trained = pool.run(
        lambda: fit_forecaster(values, clock, layout, choices, context), n_jobs=n_jobs, progress=progress, long=True
    )
    return as_asked(replace(trained, state={**(trained.state or {}), "spans": spans_by_key(recordings)}))


def fit_forecaster(
    recordings: Sequence[np.ndarray], clock: Clock, layout: Layout, choices: Fields, context: Context
) -> Model:
    """Below the gate. `clock` is the last recording's, and `choices` holds the CHOICES."""
    if (empty := np.all([np.isnan(recording).all(axis=0) for recording in recordings], axis=0)).any():
        raise ValueError(
            f"The series has no value at all in {layout.labels[empty.argmax()]!r}. Leave that channel out."
        )
    season = Season()  # whoever fixes the window gets no longer one unasked
    if choices["period"] or not choices["dim"]:
        season = find_season([one[:, layout.target] for one in recordings], choices["period"], clock.seasons)
    training = TrainingSeries.of(recordings, layout, season)
    validation = _searched(training, choices, context.child(0))
    dropped = report_failures(validation.outcomes)

    weights = validation.weights()
    candidates = [entry.candidate for entry, weight in zip(validation.entries, weights, strict=True) if weight > 0]
    members = pool.parallel_map(
        lambda at: train_member(training, candidates[at], context.child(1, at)), range(len(candidates)), "forecaster"
    )
    errors = validation.held_out_errors()
    state = _state(validation, members, weights, errors, clock)
    if choices["resist_typos"]:
        state["usual"] = usual_values(recordings)
    schema = layout.schema(state["span"])
    info = {
        "rows": len(training.timeline),
        "span": state["span"],
        "period": season.period if season.named or state["span"] > state["needed"] else 1,
        "seed": context.seed,
        "dropped": dropped,
        **results(validation, weights, errors),
    }
    params = {"horizon": layout.horizon, "target": layout.target, "known": layout.known, **choices}
    core = combined([replace(member, schema=schema) for member in members], weights[weights > 0])
    return Model("forecaster", params, state, schema, info, core, record_of(validation, errors, state["span"]))


def _searched(training: TrainingSeries, choices: Fields, context: Context) -> Validation:
    """The partitions that suit the series' length, with all candidates tested on them."""
    timeline, layout, season = training.timeline, training.layout, training.season
    least, short = shortest_span(choices["dim"], choices["delay"]), is_short(training)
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
        validation = Validation(
            training, partitions, least, span, min(layout.horizon, len(timeline) // 2), True, context
        )
        if (
            search(validation, choices, seasonal, may_yield=bool(blocks) and not (season.named or layout.known))
            and validation.outcomes
        ):
            return validation
    if not blocks:
        raise too_short(training, span, steps)
    validation = Validation(training, blocks, least, span, steps, False, context)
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


def _state(
    validation: Validation, members: Sequence[Model], weights: np.ndarray, errors: np.ndarray, clock: Clock
) -> ForecasterState:
    training, states = validation.training, [member.state or {} for member in members]
    timeline, last = training.timeline, training.timeline.as_observed[-1]
    needed = max(validation.least, min(LEAST_HISTORY, validation.span), *map(rows_needed, states))
    span = max(needed, *map(rows_read, states))
    of_seasons = weights[weights > 0] @ [rows_read(state) > rows_needed(state) for state in states]
    situations, factors = learn_situations(validation, errors, weights, needed)
    state: ForecasterState = {
        "layout": vars(training.layout),
        "span": span,
        "needed": needed,
        "fewest": max(needed, training.season.period if of_seasons > SEASONAL_WEIGHT else 1),
        "recent": last[-span:],
        "widths": learn_widths(validation, errors / factors, weights),
        "situations": situations,
        "bridge": training.bridge,
        "clock": vars(clock.shifted(len(last))),
        "openings": [(fingerprint(recording), len(recording)) for recording in timeline.as_observed],
        "marks": marks_of(timeline.as_observed),
        "exposed": len(timeline),
    }
    of_levels = weights[weights > 0] @ [
        member.params.get("anchor") == "level" and bool(member.params["model"]) for member in members
    ]
    if of_levels > 0.5:
        state["levels"] = np.nanquantile(timeline.observed[:, training.layout.target], USUAL_LEVELS, axis=0)
    window = last[None, -reach(state) :]
    heard = window[:, : max(1, window.shape[1] - silent_rows(window, training.layout)[0])]
    state["recent_errors"] = recent_errors(heard, situations)
    if np.isnan(last[-needed:]).any():
        state["recent"] = last[-reach(state) :]
    # One window holds many time points, so a member with any windows gives the whole series away.
    if not any(map(stored_rows, members)):
        state["exposed"] = len(state["recent"])
    return state


KINDS["forecaster"] = Kind(
    refuse_tables,
    refuse_tables,
    None,
    ForecasterState,
    blanks="passed",
    refusal=lambda *_: NOT_FROM_TABLES,
    stored_rows=lambda state: state["exposed"],
    report=report,
)
