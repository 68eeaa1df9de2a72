"""Which views of recordings a model reads, and fitting those."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from entool.core.data import Data
from entool.core.model import Fields, Model, models_in
from entool.core.registry import kind_of
from entool.core.schema import FittedView
from entool.core.views import OUTLINE, RAW_SAMPLES, VIEWS, batch_in, viewed
from entool.numerics.signals.batch import batches_of
from entool.runtime import pool
from entool.runtime.deadlines import seconds_left
from entool_ext.scaling import moments

TIME_SHARE = 0.4  # of what is left of a time limit. The models need the rest
PROBED = 8  # recordings, on which each view is timed


def views_read_by(model: Model) -> Sequence[Fields] | None:
    """None for a kind that hands all columns on to other models."""
    kind = kind_of(model)
    if kind.constant:
        return ()
    if kind.treats_blanks(model.params) == "passed":
        return None
    return (kind.views and kind.views(model.params)) or (RAW_SAMPLES,)


def viewed_for(models: Sequence[Model], data: Data, n_jobs: int | None = None) -> Data:
    """Admitted recordings, with every view that these models read. Other data stay as they are."""
    if data.signals is None:
        return data
    parts = [part for model in models for part in _reached(model)]
    needed = [step for part in parts for step in views_read_by(part) or ()]
    wished = [step for part in parts if (wishes := kind_of(part).wished_views) for step in wishes(part.params, data)]
    return pool.run(lambda: _with_views(data, needed, wished), n_jobs=n_jobs, long=True)


def _reached(model: Model) -> Iterator[Model]:
    """It, and the models that it hands the recordings on to."""
    yield model
    if views_read_by(model) is None:
        for inner in models_in(model.params):
            yield from _reached(inner)


def _with_views(data: Data, needed: Sequence[Fields], wished: Sequence[Fields]) -> Data:
    """With the columns of the views after the covariates. A time limit may cut the wished ones short, but for one."""
    layout, signals = data.schema.recordings, data.signals
    assert layout is not None and signals is not None
    batches, views, seconds = batches_of(signals), [], 0.0
    probe = batch_in(layout, signals[batches[0]][: 1 if np.isinf(seconds_left()) else PROBED])
    work = sum(signal.size for signal in signals) / len(layout["sizes"]) / probe.lengths.sum()  # in such probes
    for step in _distinct([OUTLINE, *needed, *wished]):
        optional = step not in (OUTLINE, *needed, *wished[:1])
        if optional and seconds > TIME_SHARE * seconds_left():
            break
        learned, start = VIEWS[step["step"]].learn(step, signals, layout), time.monotonic()
        width = VIEWS[step["step"]].apply(learned, probe).shape[1]
        cost = (time.monotonic() - start) * work / min(pool.threads(), len(batches))
        if not optional or seconds + cost <= TIME_SHARE * seconds_left():
            views.append(FittedView(step=step, learned=learned, width=width, fill=None))
            seconds += cost
    X = viewed(replace(data.schema, recordings={**layout, "views": tuple(views)}), data.X, signals)
    ends = data.X.shape[1] + np.cumsum([view["width"] for view in views])
    for view, end in zip(views, ends.tolist(), strict=True):
        view["fill"] = _filled_with_means(X[:, end - view["width"] : end])
    return replace(data, X=X, schema=replace(data.schema, recordings={**layout, "views": tuple(views)}))


def _distinct(steps: Sequence[Fields]) -> list[Fields]:
    return [step for at, step in enumerate(steps) if step not in steps[:at]]


def _filled_with_means(columns: np.ndarray) -> np.ndarray:
    """Returns the means. A mark for each undefined feature would be thousands of copies of one fact."""
    means, _, missing = moments(columns, np.ones(len(columns)))
    if missing:
        np.copyto(columns, means, where=np.isnan(columns))
    return means
