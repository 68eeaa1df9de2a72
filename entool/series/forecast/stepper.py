"""A member of a forecaster: a model from a window to the next values, fed its own output to go further."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NotRequired, TypedDict

import numpy as np

from entool.core.data import Context, Data
from entool.core.evaluation import evaluate_model
from entool.core.fitting import fit_model
from entool.core.model import Fields, Model, as_member
from entool.core.registry import refusal
from entool.core.schema import Schema
from entool.learners.linear.ridge import ridge
from entool.runtime import pool
from entool.runtime.deadlines import checkpoint
from entool.series.forecast.dropouts import ORDER, bridge_of, bridged, longest_dropout
from entool.series.forecast.layout import as_rows
from entool.series.forecast.seasonal.decomposition import Adjustment
from entool.series.forecast.training_series import TrainingSeries
from entool.series.forecast.trend_and_period import allowed_range, floor_of, shift_into_range
from entool.series.forecast.windows import WindowedModel
from entool.series.timeline import sample

MOST_CELLS = 3_000_000  # of one table of windows
CHUNK_CELLS = 1_000_000


class StepperState(TypedDict):
    layout: Fields  # the fields of a Layout
    limits: Mapping[str, np.ndarray]
    span: int
    block: int
    parts: Sequence[Fields]  # one for each set of channels that share a model
    bridge: NotRequired[np.ndarray]  # from fit_bridge. Without it, gaps are bridged by lines
    shifts: NotRequired[bool]  # a window outside the training range is moved into it, and the path moved back
    season: NotRequired[Fields]  # period, multiplied, span and floor, if it works on the series without its season


def train_stepper(training: TrainingSeries, candidate: WindowedModel, context: Context) -> Model:
    floor, season = training.traits.limits["floor"], training.season
    if candidate.season:
        training = training.adjusted(candidate.season == "multiplied")
    origins = training.origins(candidate.span, candidate.block)
    layout, everything = training.layout, tuple(range(training.layout.channels))
    parts = []
    if candidate.model is not None:
        models = [ridge(), candidate.model] if candidate.residual else [candidate.model]
        plans: list[tuple[list[Model], tuple[int, ...], tuple[int, ...]]]
        if candidate.alone:
            plans = [(models, (at,), (at, *layout.known)) for at in layout.target]
        else:
            plans = [(models, layout.target, everything)]
        if layout.others and not candidate.alone:
            plans.append(([ridge()], layout.others, everything))  # these have to be continued too, if only roughly
        parts = [_train_part(training, candidate, origins, *plan, context.child(at)) for at, plan in enumerate(plans)]
    linear = candidate.model is not None and candidate.model.kind == "ridge"
    state = StepperState(
        layout=vars(layout),
        limits=training.traits.limits,
        span=candidate.span,
        block=candidate.block,
        parts=parts,
        bridge=training.bridge,
        # A line carries over to the levels that larger doses lead to. Nothing else knows a level that it has not seen.
        shifts=candidate.anchor == "level" and bool(parts) and not (layout.known and linear),
    )
    if candidate.season:
        multiplied = candidate.season == "multiplied"
        state["season"] = {"period": season.period, "multiplied": multiplied, "span": season.span, "floor": floor}
    info = {"name": candidate.name, "rows": len(origins)}
    return Model("stepper", vars(candidate), state, layout.schema(candidate.span), info)


def _train_part(
    training: TrainingSeries,
    candidate: WindowedModel,
    origins: np.ndarray,
    models: list[Model],
    outputs: tuple[int, ...],
    inputs: tuple[int, ...],
    context: Context,
) -> dict[str, Any]:
    timeline, known = training.timeline, training.layout.known
    relative = [at in outputs or (training.traits.wanders[at] and at not in known) for at in inputs]
    view, unit = candidate.view(), training.traits.unit
    lags = len(view["singles"]) + len(view["means"])
    part = {
        **view,
        # Channels in different units count alike, also for a model that shares one scale among its inputs or outputs.
        "gains": np.exp(candidate.taper * np.linspace(-1, 0, lags))[:, None] / unit[list(inputs)],
        "known_gains": 1 / unit[list(known)],
        "units": unit[list(outputs)],
        "anchor": candidate.anchor,
        "relative": np.array(relative, dtype=float),
        "inputs": np.array(inputs),
        "outputs": np.array(outputs),
        "outputs_among_inputs": np.array([inputs.index(at) for at in outputs]),
    }
    columns = lags * len(inputs) + candidate.block * len(outputs)
    origins = sample(origins, min(candidate.rows, max(500, MOST_CELLS // columns)), context.rng)

    def table(chunk: slice) -> tuple[np.ndarray, np.ndarray]:
        at = origins[chunk]
        X, anchor = _features(part, timeline.past(at, candidate.span), timeline.future(at, candidate.block, known))
        return X, as_rows((timeline.future(at, candidate.block, outputs) - anchor) / part["units"])

    chunks = pool.chunks(len(origins), max(1, CHUNK_CELLS // (candidate.span * training.layout.channels)))
    X, y = map(np.concatenate, zip(*map(table, chunks), strict=True))
    schema = Schema(X.shape[1], output_shape=y.shape[1:])
    data = Data(
        X,
        y,
        np.ones(len(y)),
        origins,
        len(timeline),
        schema,
        ordered=True,
        gap=candidate.span + candidate.block,
        alike=True,
    )
    stages: list[Model] = []
    for at, model in enumerate(models):
        if stages:
            data = replace(data, y=data.y - evaluate_model(stages[-1], data.X))
        if reason := refusal(model, data):
            raise ValueError(reason)
        stages.append(as_member(fit_model(model, data, replace(context.child(at), held_out=False))))
    return {**part, "stages": stages}


def _features(part: Mapping[str, Any], window: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
    """A model's X for (rows, span, channels) windows, and the (rows, 1, outputs) anchor that its outputs add to."""
    window = window if len(part["inputs"]) == 1 == window.shape[2] else window[:, :, part["inputs"]]
    lags = window[:, part["singles"]]
    if len(part["means"]):
        # About the last value, so that the means of a constant window are that constant exactly.
        last = window[:, -1:]
        pooled = np.tensordot(window - last, part["means"], (1, 1)).transpose(0, 2, 1)
        lags = np.concatenate([pooled + last, lags], axis=1)
    anchor: np.ndarray | float = 0.0
    if part["anchor"] != "level":
        base = lags[:, -1:]
        if part["anchor"] == "mean":
            base = base + (lags - base).mean(axis=1, keepdims=True)
        before = np.concatenate([lags[:, :1], lags[:, :-1]], axis=1) if part["anchor"] == "differences" else base
        lags = lags - before * part["relative"]
        anchor = base[:, :, part["outputs_among_inputs"]]
    columns = [lags * part["gains"], known * part["known_gains"]]
    return np.hstack([as_rows(some) for some in columns]), anchor


def stepper_trajectories(state: Fields, past: np.ndarray, future: np.ndarray) -> np.ndarray:
    """(rows, steps, targets) that follow the (rows, time, channels) past, given the (rows, steps, known) future."""
    if "season" not in state:
        return _stepped(state, past, future)
    season, target = state["season"], list(state["layout"]["target"])
    adjusted = past[:, -max(season["span"], state["span"]) :].copy()
    floor = floor_of(season, adjusted)[:, :, target]
    adjustments = [Adjustment.of(adjusted[:, :, at], season["period"], season["multiplied"]) for at in target]
    for at, adjustment in zip(target, adjustments, strict=True):
        adjusted[:, :, at] = adjustment.removed(adjusted[:, :, at])
    paths = _stepped(state, adjusted, future)
    return np.maximum(np.stack([one.restored(paths[:, :, at]) for at, one in enumerate(adjustments)], axis=2), floor)


def _stepped(state: Fields, past: np.ndarray, future: np.ndarray) -> np.ndarray:
    span, block, limits = state["span"], state["block"], state["limits"]
    lowest = floor_of(limits, past[:, -span:])
    if np.isnan(past[:, -span:]).any():
        longest = longest_dropout(state["layout"]["horizon"])
        past = bridged(past[:, -(span + longest + ORDER) :], bridge_of(state), longest)
    target, known, steps = list(state["layout"]["target"]), list(state["layout"]["known"]), future.shape[1]
    shift = np.zeros((len(past), 1, past.shape[2]))
    if state.get("shifts"):
        shift = shift_into_range(limits, past[:, -span:], state["parts"][0]["stages"][0].kind == "ridge")
        shift[:, :, known] = 0
    past, lowest = past[:, -span:] - shift, lowest - shift
    path = np.empty((len(past), span + steps + block - 1, past.shape[2]))
    path[:, :span], path[:, span:] = past[:, -span:], past[:, -1:]  # what no part predicts persists
    path[:, span : span + steps, known] = future
    low, high = (bound[:, None] for bound in allowed_range(limits, path[:, :span]))
    allowance = np.arange(1, steps + block)[:, None] * limits["slope"]
    for done in range(0, steps if state["parts"] else 0, block):
        checkpoint()
        window, coming = path[:, done : done + span], path[:, done + span : done + span + block]
        floor = np.maximum(low - allowance[done : done + block], lowest)
        ceiling = high + allowance[done : done + block]
        for part in state["parts"]:
            X, anchor = _features(part, window, coming[:, :, known])
            change = np.asarray(sum(evaluate_model(stage, X) for stage in part["stages"]))
            at = part["outputs"]
            values = anchor + change.reshape(len(X), block, len(at)) * part["units"]
            coming[:, :, at] = np.minimum(np.maximum(values, floor[:, :, at]), ceiling[:, :, at])
    return (path[:, span : span + steps] + shift)[:, :, target]
