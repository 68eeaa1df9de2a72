"""The ways of seeing a recording as a row of numbers.

A view never sees y, so the gate fits it once for a whole call, and every partition and member shares its columns. The
encoded X holds the covariates, and then the columns of each view. A member reads the covariates and its own views.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from entool.core.model import Fields, Spans
from entool.core.schema import Layout, Schema
from entool.numerics.signals.batch import Batch, Signals, batches_of
from entool.numerics.signals.convolutions import convolved, draw_banks
from entool.numerics.signals.families import FAMILIES, MOST_FOR_SAMPLE_ENTROPY, check_bands
from entool.numerics.signals.interval_quantiles import interval_quantiles, plan_intervals
from entool.numerics.signals.whole_features import Measures, bands_for, whole_features
from entool.runtime import pool
from entool.runtime.checks import check_memory

# By default, so many features: about as in the papers, but a fifth of MultiRocket's. See docs/recordings.md.
USUAL_SIZES = {"shares": 10_000, "runs": 10_000, "contests": 6_000, "interval_quantiles": 5_000, "raw_samples": 6_000}
# Of many recordings there are fewer: a view's usual size holds up to this many, and then its cells stay the same.
FULL_SIZE_UP_TO, LEAST_SHARE = 1000, 0.1

RAW_SAMPLES: Fields = {"step": "raw_samples", "size": None}  # what a model sees that names no view
# The first view of every model. It is small enough to keep, and `novelty` and its like compare recordings by it.
OUTLINE: Fields = {"step": "interval_quantiles", "size": 200}


def usual_size(name: str, n_recordings: int) -> int:
    return round(USUAL_SIZES[name] * max(LEAST_SHARE, min(1, FULL_SIZE_UP_TO / n_recordings)))


def _learn_convolutions(step: Fields, signals: Signals, layout: Layout) -> Fields:
    size = step["size"] or usual_size(step["pooling"], len(signals))
    rng = np.random.default_rng([step.get("seed", 0), *step["pooling"].encode()])
    return draw_banks(signals, layout["usual"], layout["sizes"], step["pooling"], size, rng)


def _learn_intervals(step: Fields, signals: Signals, layout: Layout) -> Fields:
    size = step["size"] or usual_size(step["step"], len(signals))
    return plan_intervals(min(layout["longest"], 2 * layout["usual"]), len(layout["sizes"]), size)


def _learn_measures(step: Fields, signals: Signals, layout: Layout) -> Fields:
    families = step["features"] or tuple(name for name in FAMILIES if name != "sample_entropy")
    if "sample_entropy" in families and layout["longest"] > MOST_FOR_SAMPLE_ENTROPY:
        raise ValueError(f"sample_entropy takes up to {MOST_FOR_SAMPLE_ENTROPY:,} samples. Leave it out.")
    fs = layout["fs"]
    if step["bands"] and not fs:
        raise ValueError("The bands of signal_features are in Hz, so they need the rate. Give recordings(..., fs=).")
    bands = check_bands(step["bands"], fs) if step["bands"] and fs else bands_for(fs, layout["usual"])
    return Measures(families=families, fs=fs or 1.0, bands=bands)


def _learn_samples(step: Fields, signals: Signals, layout: Layout) -> Fields:
    if not layout["aligned"]:
        raise ValueError(
            f"These recordings have {layout['shortest']:,} to {layout['longest']:,} samples, so their raw samples do "
            "not line up. Put a step before the model, as in pipeline([convolutions()], ridge()), or use crosstrain."
        )
    length = layout["longest"]
    count = min(length, max(1, step["size"] // len(layout["sizes"]))) if step["size"] else length
    return {"edges": np.arange(count + 1) * length // count}


def _samples(learned: Fields, batch: Batch) -> np.ndarray:
    """The means between the edges."""
    edges = learned["edges"]
    means = np.add.reduceat(batch.bridged[:, :, : edges[-1]], edges[:-1], axis=2) / np.diff(edges)
    return np.where(batch.absent[:, :, None], np.nan, means).reshape(len(batch), -1)


@dataclass(frozen=True)
class View:
    learn: Callable[[Fields, Signals, Layout], Fields]
    apply: Callable[[Any, Batch], np.ndarray]  # (recordings, features), with NaN where one is undefined
    name: str  # in a paper's method


VIEWS = {
    "convolutions": View(_learn_convolutions, convolved, "pooled random dilated convolutions"),
    "interval_quantiles": View(_learn_intervals, interval_quantiles, "quantiles of intervals"),
    "signal_features": View(_learn_measures, whole_features, "signal features such as band powers"),
    "raw_samples": View(_learn_samples, _samples, "the samples themselves"),
}


def viewed(schema: Schema, covariates: np.ndarray, signals: Signals) -> np.ndarray:
    """The encoded X, from that of the covariates."""
    layout, width = schema.recordings, len(schema.input_of_column)
    assert layout is not None
    what = f"{width:,} features of each of {len(signals):,} recordings"
    check_memory(8.0 * len(signals) * width, what, "Use fewer recordings at a time, or steps of a smaller size.")
    X = np.empty((len(signals), width))
    X[:, : covariates.shape[1]] = covariates

    def fill_in(rows: slice) -> None:
        batch, first = batch_in(layout, signals[rows]), covariates.shape[1]
        for view in layout["views"]:
            own = X[rows, first : first + view["width"]]
            own[:] = VIEWS[view["step"]["step"]].apply(view["learned"], batch)
            if view["fill"] is not None:
                np.copyto(own, view["fill"], where=np.isnan(own))
            first += view["width"]

    pool.parallel_map(fill_in, batches_of(signals))
    return X


def batch_in(layout: Layout, signals: Signals) -> Batch:
    """A channel that was never flat in training counts as absent where it is."""
    batch = Batch.of(signals, layout["longest"] if layout["aligned"] else 1)
    dead = (np.fmax.reduce(batch.values, axis=2) == np.fmin.reduce(batch.values, axis=2)) & ~layout["ever_flat"]
    batch.values[dead] = np.nan
    return batch


def spans_of(schema: Schema, steps: Sequence[Fields]) -> Spans:
    """The first and the end column of the covariates, and of each of these views."""
    views = schema.views
    edges = np.cumsum([schema.first_columns[-1], *(view["width"] for view in views)]).tolist()
    places = [[view["step"] for view in views].index(step) for step in steps]
    return ((0, edges[0]), *((edges[at], edges[at + 1]) for at in places))


def within_spans(X: np.ndarray, spans: Spans, rows: np.ndarray | None = None) -> np.ndarray:
    """Those columns side by side."""
    narrow, first = np.empty((len(X if rows is None else rows), sum(end - start for start, end in spans))), 0
    for start, end in spans:
        narrow[:, first : first + end - start] = X[:, start:end] if rows is None else X[rows, start:end]
        first += end - start
    return narrow
