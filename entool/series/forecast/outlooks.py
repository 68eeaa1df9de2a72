"""From windows of a history, dropouts and all, to a forecaster's paths and the bounds around them."""

from __future__ import annotations

import numpy as np

from entool.analysis.inspection.decomposition import member_shares
from entool.core.model import Fields, Model, check_trained
from entool.series.forecast.dropouts import ORDER, bridge_of, bridged, gap_lengths, longest_dropout
from entool.series.forecast.intervals import half_widths
from entool.series.forecast.layout import Layout
from entool.series.forecast.members import rows_needed, rows_read, trajectories
from entool.series.forecast.situations import RECENT_ROWS, Outlook, factors
from entool.series.forecast.trend_and_period import floor_of


def reach(state: Fields) -> int:
    """The rows of a window: those that are read, and enough before them to bridge a dropout."""
    return max(rows_read(state), RECENT_ROWS) + 2 * longest_dropout(state["layout"]["horizon"]) + ORDER


def silent_rows(windows: np.ndarray, layout: Layout) -> np.ndarray:
    """For each (time, channels) window, how many of its last rows have no target."""
    silent = np.isnan(windows[:, ::-1, layout.target]).all(axis=2)
    return np.logical_and.accumulate(silent, axis=1).sum(axis=1)


def too_gappy(state: Fields, windows: np.ndarray) -> np.ndarray:
    """Which windows have more than dropouts in the rows that are needed.

    Long gaps may fill at most half of those rows, and must lie further back than a dropout is long.
    """
    layout, missing = Layout(**state["layout"]), np.isnan(windows)
    needed, longest = rows_needed(state), longest_dropout(layout.horizon)
    if not missing[:, -needed:].any():
        return np.zeros(len(windows), dtype=bool)
    lost = gap_lengths(missing)[:, -needed:].max(axis=2) > longest
    return lost[:, -longest:].any(axis=1) | (lost.mean(axis=1) > 0.5) | unplanned(layout, windows[:, -needed:]).any(1)


def unplanned(layout: Layout, windows: np.ndarray) -> np.ndarray:
    """Which rows lack a known channel beside a target. That is a blank for no dose as likely as a dropout."""
    missing = np.isnan(windows)
    return missing[..., layout.known].any(axis=-1) & ~missing[..., layout.target].all(axis=-1)


def continued(
    model: Model, windows: np.ndarray, future: np.ndarray, level: float | None = None, recent: np.ndarray | None = None
) -> np.ndarray:
    """The (rows, steps, targets) forecasts, and with a level their low and high bounds, along a first axis.

    A window that ends in a dropout is continued from its last observed row, and the steps inside the dropout are cut.
    """
    state = check_trained(model)[0]
    layout, steps = Layout(**state["layout"]), future.shape[1]
    silent = silent_rows(windows, layout)
    results = np.empty((1 if level is None else 3, len(windows), steps, len(layout.target)))
    for lag in np.unique(silent):
        rows = silent == lag
        past, plan = windows[rows, : windows.shape[1] - lag], future[rows]
        if lag:
            known = np.concatenate([windows[rows][:, :, layout.known], plan], axis=1)
            slopes = bridge_of(state)[list(layout.known)]
            plan = bridged(known, slopes, longest_dropout(layout.horizon))[:, -(lag + steps) :]
        results[:, rows] = _with_bounds(model, past, plan, level, recent)[:, :, lag : lag + steps]
    return results


def _with_bounds(
    model: Model, past: np.ndarray, future: np.ndarray, level: float | None, recent: np.ndarray | None
) -> np.ndarray:
    state = check_trained(model)[0]
    situations = None if level is None else state.get("situations")
    if situations and len(situations["ahead"]):  # histories are compared by their whole forecasts
        future = np.empty((len(past), max(future.shape[1], len(situations["blend"])), 0))
    paths = np.stack([trajectories(check_trained(m)[0], past, future) for m in model.members or (model,)], axis=1)
    if not np.isfinite(paths).all():
        raise ValueError("A member has no finite forecast from this history. Check its last rows for outliers.")
    outlook = Outlook(past, paths, member_shares(model), recent)
    mean = outlook.mean
    if level is None:
        return mean[None]
    half = half_widths(state["widths"], mean.shape[1], level) * (factors(situations, outlook) if situations else 1)
    floor = floor_of(situations or {}, past[:, -rows_read(state) :, list(state["layout"]["target"])])
    return np.array([mean, np.maximum(mean - half, floor), mean + half])
