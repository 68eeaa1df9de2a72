"""Filling a gap from the stretches whose surroundings are most like its own."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from entool.series.gaps.signal import Gap, Signal

NEIGHBOURS, FEWEST = 96, 8
REACH = 12_000  # rows on each side of a gap in which analogues are sought
NOISES = (1e-4, 3e-3, 1e-1)  # of the kernel regression, beside a signal variance of 1


def analogue_fills(signal: Signal, guess: np.ndarray, gap: Gap, side: int, noises: Sequence[float]) -> np.ndarray:
    """(noises, rows, channels) for the gap's rows, from `side` rows on each side and the channels known inside it.

    Windows are compared about their own mean, and near rows count more than far ones. A Gaussian process on the
    nearest windows then corrects for the ways in which they differ from this one. `guess` is complete.
    """
    start, stop = gap.start - min(side, signal.age[gap.start]), gap.stop + min(side, signal.left[gap.stop - 1])
    width, inside = stop - start, slice(gap.start - start, gap.stop - start)
    rows = np.arange(start, stop)
    away = np.maximum(0, np.maximum(gap.start - rows, rows - gap.stop + 1))
    weights = np.exp(-2 * away / side)[:, None] * ~signal.missing[start:stop]
    totals = weights.sum(axis=0)
    shares = weights / np.where(totals > 0, totals, 1)

    first = max(0, start - REACH)
    library = guess[first : stop + REACH]
    places = np.arange(len(library) - width + 1)
    missed = np.append(0, signal.missing[first : stop + REACH].any(axis=1).cumsum())
    usable = (signal.left[first + places] >= width - 1) & (
        missed[places + inside.stop] == missed[places + inside.start]
    )
    if np.count_nonzero(usable) < FEWEST or not totals.any():
        return np.repeat(guess[None, gap.start : gap.stop], len(noises), axis=0)

    level = (shares * guess[start:stop]).sum(axis=0)
    query = guess[start:stop] - level
    distances = np.zeros(len(places))
    for channel, weight, own, total in zip((library - level).T, shares.T, query.T, totals, strict=True):
        # The weighted variance of (window - query), less that of the query.
        spread = np.correlate(channel**2, weight) - np.correlate(channel, weight) ** 2
        distances += total * (spread - 2 * np.correlate(channel, weight * own))
    places, count = places[usable], min(NEIGHBOURS, int(np.count_nonzero(usable)))
    nearest = np.sort(places[np.argpartition(distances[usable], count - 1)[:count]])

    windows = library[nearest[:, None] + np.arange(width)]
    windows -= (shares * windows).sum(axis=1, keepdims=True)
    points = ((windows - query) * np.sqrt(weights)).reshape(count, -1)
    targets = windows[:, inside].reshape(count, -1)
    return level + np.reshape(_regression_at_origin(points, targets, noises), (len(noises), -1, guess.shape[1]))


def _regression_at_origin(points: np.ndarray, targets: np.ndarray, noises: Sequence[float]) -> list[np.ndarray]:
    """A Gaussian process with a Matern-3/2 kernel a few times as wide as the points' distance from the origin."""
    products = points @ points.T
    norms = products.diagonal()
    squares = np.maximum(np.vstack([norms[:, None] + norms - 2 * products, norms]), 0)
    radii = np.sqrt(squares / (norms.mean() + 1e-20)) / 3
    kernel = (1 + radii) * np.exp(-radii)
    mean, identity = targets.mean(axis=0), np.eye(len(points))
    return [mean + np.linalg.solve(kernel[:-1] + noise * identity, kernel[-1]) @ (targets - mean) for noise in noises]
