"""Filled gaps and anomalies."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from entool.plots.canvas import BLUE, RED, Axes, axes, finish
from entool.runtime.checks import check_number, position_of
from entool.runtime.messages import counted, listing
from entool.series.dates.clock import Clock
from entool.series.dates.grid import read_on_grid
from entool.series.dates.stamps import CALENDAR_KINDS
from entool.series.recordings import Recording, read_channels, read_recording

__all__ = ["plot_anomalies", "plot_gaps"]


def plot_gaps(
    series: Any, filled: Any, *, truth: Any = None, channel: str | int = 0, recording: Any = None, ax: Any = None
) -> Axes:
    """A time series, and the values that were imputed in its gaps.

    Parameters
    ----------
    series : array or table
        What `fill_gaps` took, with its missing values.
    filled : array or table
        What it returned.
    truth : array or table, optional
        The series without gaps, if you made them to test the imputation.
    channel : str or int, default 0
        The name or position of the channel to draw.
    recording : key or position, optional
        Which one to draw, from a (patient, time) index or a list.
    ax : matplotlib Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib Axes
        Those that were drawn on. ``ax.figure.savefig(path)`` saves the plot.

    Examples
    --------
    >>> et.plot_gaps([1, np.nan, 3], [1, 2, 3]).lines[1].get_ydata()
    array([1., 2., 3.])
    """
    known = _chosen_recording(read_on_grid(series), recording, "series")
    count = known.values.shape[1]
    names = _channel_names(known)
    at = position_of("channel", channel, names)
    beside_a_gap = np.convolve(np.isnan(known.values[:, at]), np.ones(3))[1:-1] > 0
    curves = [(known.values[:, at], "known", {"color": "black"})]
    for name, given, style in ("filled", filled, {"color": BLUE}), ("truth", truth, {"color": RED, "linestyle": "--"}):
        if given is not None:
            found = read_on_grid(given, name, names=known.names, count=count, like=known.clock)
            other = _chosen_recording(found, recording, name)
            if known.clock.offset_of(other.clock, name):
                raise ValueError(
                    f"{name} starts at {other.clock.label(0)} and series at {known.clock.label(0)}. Give the same rows."
                )
            values = other.values[:, at]
            if len(values) != len(beside_a_gap):
                raise ValueError(
                    f"{name} has {len(values)} rows and series has {len(beside_a_gap)}. Give the same rows."
                )
            curves.append((np.where(beside_a_gap, values, np.nan), name, style))
    ax = axes(ax)
    rows = np.arange(len(beside_a_gap))
    places, label = time_axis(ax, known.clock, rows) or (rows, "sample")
    lines = [(ax.plot(places, values, linewidth=1.2, **style)[0], name) for values, name, style in curves]  # type: ignore[arg-type]
    return finish(ax, label, names[at], lines, on_top=True)


def time_axis(ax: Axes, clock: Clock, rows: np.ndarray) -> tuple[np.ndarray, str] | None:
    """The rows' local times and the label of an x axis that is set up for them, or None if they are on no calendar."""
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    if clock.kind not in CALENDAR_KINDS:
        return None
    locator = AutoDateLocator()
    ax.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
    return clock.wall(rows).view(f"datetime64[{clock.tick}]"), "time"


def _chosen_recording(recordings: Sequence[Recording], wanted: Any, name: str) -> Recording:
    """By its key if it has one, and otherwise by its position."""
    keys = [at if recording.label is None else recording.label for at, recording in enumerate(recordings)]
    if wanted in keys:
        return recordings[keys.index(wanted)]
    if len(recordings) == 1 and (wanted is None or recordings[0].label is None):
        return recordings[0]
    raise ValueError(f"{name} holds {counted(len(keys), 'recording')}. Choose from {listing(keys)} with recording=.")


def plot_anomalies(
    series: Any, scores: Any, *, threshold: float | None = None, channel: str | int = 0, ax: Any = None
) -> Axes:
    """A time series, with its anomaly (outlier) scores below it on a scale of their own.

    Parameters
    ----------
    series : array or table
        What `anomaly_score` took.
    scores : (time,) array
        What it returned. Slice both alike to look at a part.
    threshold : float, optional
        Steps with a higher score are marked in the series.
    channel : str or int, default 0
        The name or position of the channel to draw.
    ax : matplotlib Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib Axes
        Those of the series. The scores are in its ``child_axes[0]``.

    Examples
    --------
    >>> series = np.sin(np.arange(1000) / 4)
    >>> series[600] += 1
    >>> et.plot_anomalies(series, et.anomaly_score(series, 25), threshold=0.1).child_axes[0].get_ylabel()
    'anomaly score'
    """
    recording = read_recording(series, "series")
    names = _channel_names(recording)
    at = position_of("channel", channel, names)
    values, scores = recording.values[:, at], read_channels(scores, "scores", None, 1).values[:, 0]
    if len(scores) != len(values):
        raise ValueError(f"scores has {len(scores)} rows and series has {len(values)}. Give the same rows.")
    if threshold is not None:
        threshold = check_number("threshold", threshold)
    ax = axes(ax)
    ax.plot(values, color="black", linewidth=0.8)
    legend = []
    if threshold is not None:
        marked = ax.plot(np.where(scores > threshold, values, np.nan), color=RED, linewidth=1.2)[0]
        legend = [(marked, f"score above {threshold:.3g}")]
    finish(ax, "sample", names[at], legend, on_top=True)
    below = _panel_below(ax)
    below.plot(scores, color=BLUE, linewidth=1.2)
    if threshold is not None:
        below.axhline(threshold, color=RED, linestyle="--", linewidth=0.8)
    below.set_ylim(bottom=np.nanmin(scores, initial=0))
    finish(below, "", "anomaly score")
    return ax


def _panel_below(ax: Axes) -> Axes:
    """Frees the lowest third of the Axes for another scale, so that the plot still takes one place in a grid."""
    low, high = ax.get_ylim()
    ticks = [tick for tick in ax.get_yticks() if low <= tick <= high]
    ax.set(yticks=ticks, ylim=(low - (high - low) / 2, high))
    ax.yaxis.label.set_y(0.6)  # beside the series, but low enough for a wrapped name to stay in the figure
    below = ax.inset_axes((0, 0, 1, 1 / 3), sharex=ax)
    below.yaxis.tick_right()
    below.yaxis.set_label_position("right")
    below.tick_params(bottom=False, labelbottom=False)
    return below


def _channel_names(recording: Recording) -> Sequence[str]:
    count = recording.values.shape[1]
    return recording.names or (["value"] if count == 1 else [f"channel {at}" for at in range(count)])
