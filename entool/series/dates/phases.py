"""Following stamps that drift from their grid, or jump at a change of sensor."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from entool.series.dates.clock import Clock
from entool.series.dates.scales import TICKS, UNITS
from entool.series.dates.snapping import JITTER, Snap

# Cautious choices, and not tuned.
SMOOTHING = 9  # rows of a running median, which ignores jitter and keeps a jump sharp
FINEST, COARSEST = 0.02, 0.1  # of a step: the drift that starts a new phase. Long series get the latter,
LONG = 100_000  # as from so many rows on, so that their clocks stay small


def with_phases(clock: Clock, places: np.ndarray, rows: np.ndarray, snap: Snap) -> Clock:
    """The clock that passes through `places`, which lie on its scale, at these `rows`."""
    from scipy.ndimage import median_filter

    late = (places - places[0]).astype(float) - rows * clock.step
    smooth = median_filter(late, min(SMOOTHING, 2 * ((len(late) - 1) // 2) + 1), mode="mirror")
    if len(jumps := np.flatnonzero(np.abs(snap.misses) > JITTER) + 1):
        # The median would overlook a phase of a few rows at either end.
        if jumps[0] < SMOOTHING:
            smooth[: jumps[0]] = np.median(late[: jumps[0]])
        if jumps[-1] > len(late) - SMOOTHING:
            smooth[jumps[-1] :] = np.median(late[jumps[-1] :])
    noise = float(np.quantile(np.abs(late - smooth), 0.9))
    limit = max(2 * noise, clock.step * float(np.clip(COARSEST * len(late) / LONG, FINEST, COARSEST)))
    starts = _starts(smooth, min(limit, JITTER * clock.step))
    pieces = np.split(late, starts[1:])
    units = [size * TICKS[clock.tick] for size in UNITS.values()] if clock.dated else []
    lates = [_round_phase(clock, int(rows[at]), piece, noise, units) for at, piece in zip(starts, pieces, strict=True)]
    grain = next((unit for unit in units if unit < clock.step and not ((places - places[0]) % unit).any()), 1)
    misses = np.abs(late - np.repeat(lates, [len(piece) for piece in pieces]))
    rounding = 0 if clock.unit == "float64" else grain / 2
    phases = tuple(zip(rows[starts].astype(np.int64).tolist(), lates, strict=True))
    return replace(clock, phases=phases, grain=grain, slack=float(misses.max() * (1 + 1e-6) + rounding))


def _starts(smooth: np.ndarray, limit: float) -> list[int]:
    """Where the values have moved by more than the limit since the last such place."""
    starts, reach = [0], 64
    while True:
        start = starts[-1]
        moved = np.abs(smooth[start : start + reach] - smooth[start]) > limit
        if moved.any():
            starts.append(start + int(moved.argmax()))
            reach = 64
        elif start + reach >= len(smooth):
            return starts
        else:
            reach *= 4


def _round_phase(clock: Clock, row: int, late: np.ndarray, noise: float, units: list[int]) -> float:
    """Stamps that scatter about 08:00 mean 08:00, and not 08:00:01."""
    usual = float(np.median(late))
    for unit in units:
        beyond = (clock.origin % unit + row * clock.step + usual + unit / 2) % unit - unit / 2
        if clock.step % unit == 0 and abs(beyond) <= noise:
            return usual - beyond
    return usual
