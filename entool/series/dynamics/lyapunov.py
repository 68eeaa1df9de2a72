"""The largest Lyapunov exponent."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.runtime import pool
from entool.runtime.checks import check_count, check_number
from entool.runtime.warnings import warn
from entool.series.dynamics.attractor import FEWEST_POINTS, Attractor, Reading, reconstruct
from entool.series.dynamics.invariants import log_separations

__all__ = ["lyapunov_exponent"]

FIRST_STEPS, MOST_STEPS = 16, 4096
# Shares of the curve's rise. Before the first, pairs still turn into the unstable direction, and after the second the
# farthest of them feel the size of the attractor.
STRAIGHT_PART = (0.25, 0.7)
LEAST_RISE = 1.0  # nats


def lyapunov_exponent(
    series: Any,
    dim: int = 1,
    delay: int = 1,
    *,
    dt: float = 1.0,
    fit: tuple[int, int] | None = None,
    k: int = 2,
    exclude: int | None = None,
) -> Reading:
    """The largest Lyapunov exponent: the rate at which neighbouring trajectories diverge, by Rosenstein's method.

    Parameters
    ----------
    series : array or frame, (time,) or (time, channels), or a list of them
        Evenly sampled values. A list is several recordings. No delay vector spans two of them, or a NaN.
    dim : int, default 1
        The embedding dimension, as from `embedding_dimension`. With 1, the rows of `series` are the points.
    delay : int, default 1
        The samples between the coordinates of a delay vector, as from `embedding_delay`.
    dt : float, default 1.0
        The time between samples, such as 1 / fs for an exponent per second.
    fit : (int, int), optional
        The first and last step between which the separation grows exponentially, at most 4,096. By default those
        between which its logarithm makes 25% and 70% of its rise to the size of the attractor.
    k : int, default 2
        The neighbours of each point that are followed, at most 50. More give a smoother curve.
    exclude : int, optional
        The Theiler window: vectors at most this many samples apart make no pair. By default their span; for a finely
        sampled flow use about one period.

    Returns
    -------
    Reading
        ``.value`` is in nats for each unit of time. ``.curves`` has "step" and "separation", the mean of ln(d_step /
        d_0). Noise also parts neighbours, so trust the value only if that curve has a straight part.

    References
    ----------
    - Rosenstein, M. T., Collins, J. J. and De Luca, C. J. (1993). A practical method for calculating largest Lyapunov
      exponents from small data sets. *Physica D* 65, 117-134. There each point has one neighbour, as with ``k=1``.

    Examples
    --------
    >>> round(et.lyapunov_exponent(et.simulate("henon", 3000)[:, 0], dim=2).value, 1)
    0.4
    """
    dt, k = check_number("dt", dt, 0, strict=True), check_count("k", k, 1, FEWEST_POINTS)
    if fit is not None and np.shape(fit) != (2,):
        raise ValueError(f"fit must be a pair of steps, such as (1, 8), not {fit!r:.60}.")
    space = reconstruct(series, dim, delay, exclude)
    if fit is None:
        curve, first, last = _straight_part(space, k)
    else:
        first = check_count("The first step of fit", fit[0], 0, MOST_STEPS - 1)
        last = check_count("The last step of fit", fit[1], first + 1, MOST_STEPS)
        curve = _separations(space, last, k)
    steps = np.arange(len(curve))
    slope = float(np.polyfit(steps[first : last + 1], curve[first : last + 1], 1)[0])
    curves = {"step": steps, "separation": curve}
    return Reading("largest Lyapunov exponent", slope / dt, curves, f"Fitted from step {first} to step {last}.")


def _separations(space: Attractor, steps: int, k: int) -> np.ndarray:
    curve, pairs = pool.run(
        lambda: log_separations(space.points, space.queries, steps, k, space.windows, space.successors)
    )
    if not pairs:
        raise ValueError(
            f"No two neighbours stay distinct for {steps} steps: the series is too short, or repeats itself exactly. "
            "Use a longer series, a larger dim or k, or an earlier fit."
        )
    return curve


def _has_levelled_off(curve: np.ndarray) -> bool:
    quarter = len(curve) // 4
    late_rise = curve[2 * quarter :].mean() - curve[quarter : 2 * quarter].mean()
    return bool(curve.max() >= LEAST_RISE and late_rise < curve.max() / 20)


def _straight_part(space: Attractor, k: int) -> tuple[np.ndarray, int, int]:
    """Follow the pairs until their separation levels off."""
    longest = int(np.clip(space.successors.max() // 4, 2, MOST_STEPS))
    steps = min(FIRST_STEPS, longest)
    curve = _separations(space, steps, k)
    while steps < longest and not _has_levelled_off(curve):
        steps = min(2 * steps, longest)
        curve = _separations(space, steps, k)
    if curve.max() < LEAST_RISE:  # regular motion: neighbours stay neighbours
        return curve, 0, steps
    first, last = (int(np.argmax(curve >= share * curve.max())) for share in STRAIGHT_PART)
    if last - first < 2:
        warn(
            "Neighbours part within a step or two, as they do in noise, so the exponent means little. "
            "Look at .curves, and try a larger dim or a longer series."
        )
        return curve, 0, max(last, 1)
    return curve, first, last
