"""fill_gaps: a weighted mean of several fillers, judged on artificial gaps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from entool.core.data import Context
from entool.core.training import context_for
from entool.numerics.ensemble_weights import convex_weights
from entool.numerics.statistics import reciprocal
from entool.runtime import pool
from entool.series.dates.grid import put_on_grid
from entool.series.dates.restoring import restored
from entool.series.gaps.artificial_gaps import trial_rounds
from entool.series.gaps.fillers import Fillers
from entool.series.gaps.signal import Gap, Signal, rows_of
from entool.series.recordings import is_several, labelled
from entool.series.typo_warnings import without_typos

__all__ = ["fill_gaps"]


def fill_gaps(series: Any, seed: int | None = None, *, n_jobs: int | None = None, progress: bool | None = None) -> Any:
    """Impute the missing values of a time series, from both sides of each gap and the channels that are known in it.

    The imputation is a weighted mean of linear interpolation, linear and nonlinear autoregressions, and similar
    stretches of the series (analogues). The weights come from stacking on artificial gaps in the known parts,
    separately for short gaps, long ones and those at the ends. It is a single imputation that reads later values, so do
    not fill a series before you backtest on it.

    Parameters
    ----------
    series : array or frame, (time,) or (time, channels), or a list of them
        NaN marks a missing value, and with timestamps absent rows are gaps too. The recordings of a list, or of a
        (patient, time) index, share what is learned, but no window spans two of them.
    seed : int, optional
        Makes the artificial gaps, and so the result, reproducible. By default they differ from call to call.
    n_jobs : int, optional
        The number of threads. None or -1 uses all the cores that the process is allowed, and -2 all but one.
    progress : bool, optional
        Whether to show a progress bar. By default long work shows one on a terminal or in a notebook.

    Returns
    -------
    array or frame, or a list of them
        A copy in the form of `series`, whose known values and timestamps are untouched. Absent rows are inserted.

    Examples
    --------
    >>> series = np.sin(np.arange(200) * np.pi / 6)
    >>> series[98:101] = np.nan
    >>> et.fill_gaps(series, seed=0)[98:101].round(2)
    array([0.87, 1.  , 0.87])
    """
    gridded = put_on_grid(series, "series")
    recordings = labelled([part.recording for item in gridded for part in item.parts])
    context = context_for(seed)
    for recording in recordings:
        if (empty := np.isnan(recording.values).all(axis=0)).any():
            at = int(empty.argmax())
            channel = "" if recording.flat else f" in channel {recording.names[at] if recording.names else at!r}"
            name = f"Recording {recording.label!r}" if len(recordings) > 1 else "series"
            raise ValueError(f"{name} has no known value{channel}, so there is nothing to fill from. Leave it out.")
    values = without_typos(
        recordings, "series", "own", remedy="The result still holds it: correct it, or set it to NaN."
    )
    filled = pool.run(lambda: _fill_recordings(values, context), n_jobs=n_jobs, progress=progress, long=True)
    remaining = (np.where(np.isnan(one.values), own, one.values) for one, own in zip(recordings, filled, strict=True))
    results = [restored(item, [next(remaining) for _ in item.parts]) for item in gridded]
    return results if is_several(series) else results[0]


def _fill_recordings(recordings: Sequence[np.ndarray], context: Context) -> list[np.ndarray]:
    """Each recording is filled about its own median, so that different levels do not disturb each other."""
    lengths, values = [len(recording) for recording in recordings], np.concatenate(recordings)
    levels = np.repeat([np.nanmedian(recording, axis=0) for recording in recordings], lengths, axis=0)
    spread = np.nanstd(values - levels, axis=0)
    signal = Signal((values - levels) * reciprocal(spread), np.cumsum([0, *lengths]))

    families: dict[tuple[bool, bool, int], list[Gap]] = {}
    for gap in signal.gaps:
        # Lengths of 1 to 3, 4 to 31, 32 to 255, and so on.
        families.setdefault((*signal.open_sides(gap), (gap.stop - gap.start).bit_length() // 3), []).append(gap)
    filled = signal.lines.copy()
    for number, gaps in enumerate(families.values()):
        filled[rows_of(gaps)] = _fill_family(signal, gaps, context.child(number))
    filled = np.maximum(levels + spread * filled, np.where(np.nanmin(values, axis=0) >= 0, 0, -np.inf))
    return np.split(np.where(signal.missing, filled, values), signal.bounds[1:-1])


def _fill_family(signal: Signal, gaps: Sequence[Gap], context: Context) -> np.ndarray:
    """The rows of gaps that are alike."""
    rounds = trial_rounds(signal, gaps, context.rng)
    if not rounds:
        return signal.lines[rows_of(gaps)]
    fillers = Fillers(signal, gaps, context)
    trials = pool.parallel_map(lambda holed: fillers.fills(holed.signal, holed.gaps), rounds, "gaps")
    hidden = np.concatenate([holed.signal.missing[rows_of(holed.gaps)] for holed in rounds])
    tried = [gap for holed in rounds for gap in holed.gaps]
    residuals = (np.concatenate(trials, axis=1) - signal.values[rows_of(tried)]) * hidden
    units = np.repeat(np.arange(len(tried)), [gap.stop - gap.start for gap in tried])
    weights = convex_weights(residuals.transpose(1, 0, 2), np.ones(len(units)), units, context.seed)
    return np.tensordot(weights, fillers.fills(signal, gaps, weights > 0), 1)
