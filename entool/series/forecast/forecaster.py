"""train_forecaster, and the kind of Model that it returns."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypedDict

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model, check_models
from entool.core.record import Partitions, Record
from entool.core.registry import KINDS, Kind
from entool.core.stripping import as_asked, stored_rows
from entool.core.training import context_for, rows_to_keep
from entool.ensembles.combination import combined
from entool.ensembles.leaderboard import leaderboard
from entool.ensembles.member_fits import report_failures
from entool.runtime import pool
from entool.runtime.checks import check_count
from entool.runtime.report import Report
from entool.series.forecast.blocked_validation import BlockedValidation
from entool.series.forecast.intervals import learn_widths
from entool.series.forecast.layout import Layout, as_rows, layout_of
from entool.series.forecast.search import longest_span, search, shortest_span
from entool.series.forecast.stepper import NOT_FROM_TABLES, TrainingSeries, refuse_tables, train_stepper
from entool.series.forecast.trend_and_period import trend_and_period
from entool.series.forecast.windows import PERSISTENCE
from entool.series.recordings import read_recordings
from entool.series.timeline import Timeline

__all__ = ["train_forecaster"]

FEWEST_FORECASTS = 12  # whole ones, window and horizon, that the series must hold
LEAST_HISTORY = 8
OPENING = 12  # rows by which `backtest` recognizes a training recording
SHOWN_LOSERS = 4


class ForecasterState(TypedDict):
    layout: Fields  # the fields of a Layout
    span: int
    recent: np.ndarray  # the end of the series, which `forecast` continues
    widths: Fields
    openings: Sequence[tuple[str, int]]  # each recording's fingerprint and length
    exposed: int  # the time points that can be read back


def train_forecaster(
    series: Any,
    horizon: int,
    *,
    target: Any = None,
    known: Any = (),
    models: Any = None,
    dim: int | None = None,
    delay: int | None = None,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Model:
    """Train an ensemble that continues a time series.

    Models of several kinds, on windows of several lengths, forecast held-out stretches of the series. Their errors
    over all the steps give convex weights, and those with a weight are trained again on the whole series.

    Parameters
    ----------
    series : array or frame, (time,) or (time, channels), or a list of them
        Evenly spaced values. A list is several recordings. No window spans two of them, or a NaN.
    horizon : int
        The number of steps to be good at. `forecast` can go further.
    target : name or number of a channel, or a list of them, optional
        The channels to forecast. By default all that are not `known`. The rest are inputs from the past.
    known : name or number of a channel, or a list of them
        Channels whose future the caller of `forecast` supplies, such as meals or doses.
    models : Model or list of Models, optional
        The learners, of any kinds. By default linear, neighbour, kernel, network and tree models, and persistence.
    dim, delay : int, optional
        Every member reads `dim` values that lie `delay` apart. By default each finds its own window.
    seed, n_jobs, progress
        As in `train`.

    Returns
    -------
    Model
        ``info["span"]`` is the length of history that it needs, and ``info["leaderboard"]`` lists what was tried.

    Examples
    --------
    >>> series = np.sin(np.arange(200) * np.pi / 6)
    >>> model = et.train_forecaster(series, 6, seed=0)
    >>> et.forecast(model, 3).round(2)
    array([-0.87, -1.  , -0.87])
    """
    recordings = read_recordings(series)
    layout = layout_of(recordings[0], target, known, check_count("horizon", horizon))
    choices = {
        "models": None if models is None else check_models(models),
        "dim": None if dim is None else check_count("dim", dim),
        "delay": None if delay is None else check_count("delay", delay),
    }
    timeline = Timeline([recording.values for recording in recordings])
    context = context_for(seed)
    trained = pool.run(
        lambda: fit_forecaster(timeline, layout, choices, context), n_jobs=n_jobs, progress=progress, long=True
    )
    return as_asked(trained)


def fit_forecaster(timeline: Timeline, layout: Layout, choices: Fields, context: Context) -> Model:
    """Below the gate. `choices` holds models, dim and delay."""
    least = shortest_span(choices["dim"], choices["delay"])
    _check_length(timeline, layout, least)
    training = TrainingSeries(timeline, layout, trend_and_period(timeline, layout))
    # A short series cannot spare whole horizons for its tests and gaps, so it is judged on the first steps.
    steps = min(layout.horizon, max(1, int(np.count_nonzero(timeline.ahead)) // 8))
    validation = BlockedValidation(
        training, least if choices["dim"] else longest_span(training, steps, least), steps, context.child(0)
    )
    search(validation, choices["models"], choices["dim"], choices["delay"])
    dropped = report_failures(validation.outcomes)

    weights = validation.weights()
    candidates = [entry.candidate for entry, weight in zip(validation.entries, weights, strict=True) if weight > 0]
    span = max(least, min(LEAST_HISTORY, validation.span), *(candidate.span for candidate in candidates))

    def on_everything(at: int) -> Model:
        origins = timeline.origins(candidates[at].span, candidates[at].block)
        return replace(
            train_stepper(training, candidates[at], origins, context.child(1, at)), schema=layout.schema(span)
        )

    members = pool.parallel_map(on_everything, range(len(candidates)), "forecaster")
    errors = validation.held_out_errors()
    state: ForecasterState = {
        "layout": vars(layout),
        "span": span,
        "recent": timeline.recordings[-1][-span:],
        "widths": learn_widths(validation, errors, weights),
        "openings": [(fingerprint(recording), len(recording)) for recording in timeline.recordings],
        # One window holds many time points, so a member with any windows gives the whole series away.
        "exposed": len(timeline) if any(map(stored_rows, members)) else span,
    }
    info = {
        "rows": len(timeline),
        "span": span,
        "seed": context.seed,
        "dropped": dropped,
        "leaderboard": _leaderboard(validation, weights),
        "error": _shown(validation, np.square(errors / validation.unit).mean()),
        "gap": validation.span + validation.steps,
        "judged_steps": validation.steps,
    }
    params = {"horizon": layout.horizon, "target": layout.target, "known": layout.known, **choices}
    core = combined(members, weights[weights > 0])
    return Model("forecaster", params, state, layout.schema(span), info, core, _record(validation, errors, span))


def _check_length(timeline: Timeline, layout: Layout, span: int) -> None:
    if (empty := np.isnan(timeline.values).all(axis=0)).any():
        raise ValueError(
            f"The series has no value at all in {layout.labels[empty.argmax()]!r}. Leave that channel out."
        )
    longest = int(timeline.ahead.max())
    if longest < span + layout.horizon or len(timeline.origins(span, layout.horizon)) < FEWEST_FORECASTS:
        remedy = "Close its gaps with fill_gaps" if np.isnan(timeline.values).any() else "Give a longer series"
        raise ValueError(
            f"The series is too short for a horizon of {layout.horizon} and windows of {span} values: at least "
            f"{span + layout.horizon + FEWEST_FORECASTS - 1} values in a row are needed, and it has {longest}. "
            f"{remedy}, or choose a smaller horizon, dim or delay."
        )


def fingerprint(recording: np.ndarray) -> str:
    """Of a recording's first rows. It tells recordings apart without keeping their values."""
    opening = np.nan_to_num(recording[:OPENING]).astype("<f4") + 0  # adding 0 turns -0.0 into 0.0
    return hashlib.sha256(opening.tobytes()).hexdigest()[:16]


def _shown(validation: BlockedValidation, score: float) -> float:
    """The RMSE of one target, and for several that over the naive forecast's."""
    return float(np.sqrt(score) * (validation.unit[0] if len(validation.unit) == 1 else 1))


def _leaderboard(validation: BlockedValidation, weights: np.ndarray) -> list[dict[str, Any]]:
    names = [entry.candidate.name for entry in validation.entries]
    errors = np.array([_shown(validation, entry.score) for entry in validation.entries])
    return leaderboard(names, np.arange(len(names)), errors, np.ones(len(names)), weights)


def _record(validation: BlockedValidation, errors: np.ndarray, span: int) -> Record:
    """What `out_of_train` and its like read. A row is an origin, and the partitions are those of the longest window."""
    timeline, layout, origins = validation.training.timeline, validation.training.layout, validation.origins
    partitions = Partitions(*np.zeros((2, len(timeline), len(validation.blocks)), dtype=bool))
    for at, block in enumerate(validation.blocks):
        partitions.test[block, at] = True
        partitions.training[validation.training_origins(validation.span, validation.steps, block), at] = True
    if validation.steps < layout.horizon:
        return Record(partitions=partitions)
    X = layout.pack(timeline.past(origins, span), timeline.future(origins, layout.horizon, layout.known))
    y, schema = as_rows(validation.truth), layout.schema(span)
    data = Data(X, y, np.ones(len(y)), origins, len(timeline), schema, groups=validation.runs(len(y)))
    return Record(rows_to_keep(data), y + as_rows(errors), partitions)


def report(model: Model) -> Report:
    info, layout = model.info, Layout(**(model.state or {})["layout"])
    board = info["leaderboard"]
    losers = [entry for entry in board if not entry["kept"]]
    hidden = [entry for entry in losers[SHOWN_LOSERS:] if entry["name"] != PERSISTENCE]
    rows = [(entry["name"], entry["error"], f"{entry['weight']:.2f}") for entry in board if entry not in hidden]
    measure = "test RMSE" if len(layout.target) == 1 else "test RMSE / naive"
    targets, known = (", ".join(layout.labels[at] for at in role) for role in (layout.target, layout.known))
    notes = [f"{len(hidden)} more without weight are in info['leaderboard']."] if hidden else []
    notes.append(
        f"Forecasts {'the series' if layout.flat else targets} with a horizon of {layout.horizon}, "
        f"from the last {info['span']} values{f' and the future of {known}' if known else ''}."
    )
    if info["judged_steps"] < layout.horizon:
        notes.append(f"The series is short, so the tests cover the first {info['judged_steps']} steps.")
    notes += [f"Dropped {cause}" for cause in info["dropped"]]
    return Report("", ("member", measure, "weight"), [("ensemble", info["error"], "1.00"), *rows], notes)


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
