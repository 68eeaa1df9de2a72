"""Choosing the delay and the dimension of an embedding."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.runtime import pool
from entool.runtime.checks import check_count
from entool.runtime.warnings import warn
from entool.series.delay_vectors import whole_windows
from entool.series.dynamics.attractor import FEWEST_POINTS, Reading, check_varies, reconstruct
from entool.series.dynamics.invariants import cao_means, lagged_information
from entool.series.embedding import read_joined

__all__ = ["embedding_delay", "embedding_dimension"]

LONGEST_DELAY = 200
FADED = 0.04  # of the information at delay 0
SATURATED = 0.85  # Cao's E1
NOISE_BAND = 0.15  # of E2 around 1


def embedding_delay(series: Any, max_delay: int | None = None) -> Reading:
    """The time delay for an embedding: the first minimum of the average mutual information of x[t] and x[t + delay].

    Maps and noise have no such minimum: their information only fades. They get the last delay that keeps half of it,
    which is usually 1.

    Parameters
    ----------
    series : (time,) array, or a list of them
        One evenly sampled channel. A list is several recordings. No pair spans two of them, or a NaN.
    max_delay : int, optional
        The longest delay to try, in samples. By default a fifth of the series, and at most 200.

    Returns
    -------
    Reading
        ``.value`` is the delay in samples. ``.curves`` has "delay" and "information", in nats.

    References
    ----------
    - Fraser, A. M. and Swinney, H. L. (1986). Independent coordinates for strange attractors from mutual information.
      *Physical Review A* 33, 1134-1140. Here the information comes from a fixed grid of soft bins at quantiles, not
      from their recursive partition.

    Examples
    --------
    >>> et.embedding_delay(et.simulate("roessler", 2000)[:, 0]).value  # a quarter of its period
    8
    """
    values = read_joined(series)
    if values.shape[1] > 1:
        raise ValueError(f"series has {values.shape[1]} channels. Pass one at a time, such as series[:, 0].")
    check_varies(values)
    stretch = int(np.diff(np.flatnonzero(np.r_[True, np.isnan(values[:, 0]), True])).max()) - 1
    longest = min(max(stretch // 5, 2), LONGEST_DELAY) if max_delay is None else check_count("max_delay", max_delay, 2)
    if len(whole_windows(values, longest + 1)) < FEWEST_POINTS:
        raise ValueError(
            f"Delays up to {longest:,} need {longest + FEWEST_POINTS:,} samples in a row, and the series has "
            f"{stretch:,}. Use a longer series, or a smaller max_delay."
        )
    delays = np.arange(longest + 1)
    information = lagged_information(values[:, 0], delays)
    minima = np.flatnonzero(np.diff(information[1:]) >= 0) + 1
    if len(minima) and information[minima[0] :].max() < FADED * information[0]:
        delay = max(1, int(np.argmax(information < information[0] / 2)) - 1)
    elif len(minima):
        delay = int(minima[0])
    else:
        delay = longest
        warn(f"The mutual information still falls at a delay of {longest}. Raise max_delay, or remove a trend.")
    return Reading("embedding delay", delay, {"delay": delays, "information": information})


def embedding_dimension(
    series: Any, delay: int = 1, max_dim: int = 10, *, k: int = 3, exclude: int | None = None
) -> Reading:
    """The minimum embedding dimension by Cao's method, a relative of false nearest neighbours.

    It is the first dimension at which one more coordinate no longer tears neighbours apart.

    Parameters
    ----------
    series : array or frame, (time,) or (time, channels), or a list of them
        Evenly sampled values. A list is several recordings. No delay vector spans two of them, or a NaN.
    delay : int, default 1
        The samples between the coordinates of a delay vector, as from `embedding_delay`.
    max_dim : int, default 10
        The largest dimension to try, at most 100.
    k : int, default 3
        The neighbours of each point that are compared, at most 50.
    exclude : int, optional
        The Theiler window: points at most this many samples apart are no neighbours. By default the span of the longest
        delay vector.

    Returns
    -------
    Reading
        ``.value`` is the dimension. ``.curves`` has "dim"; "E1", which levels off near 1 from that dimension on; and
        "E2", which for noise is 1 at every dimension. Noise, and an E1 that never levels off, give a warning.

    References
    ----------
    - Cao, L. (1997). Practical method for determining the minimum embedding dimension of a scalar time series. *Physica
      D* 110, 43-50. There each point has one neighbour, in the maximum norm; here k, in the Euclidean.

    Examples
    --------
    >>> et.embedding_dimension(et.simulate("henon", 1000)[:, 0]).value
    2
    """
    max_dim, k = check_count("max_dim", max_dim, 1, 100), check_count("k", k, 1, FEWEST_POINTS)
    space = reconstruct(series, max_dim + 2, delay, exclude)
    width = space.points.shape[1] // (max_dim + 2)
    stretches, jumps = pool.run(lambda: cao_means(space.points, space.queries, k, space.windows, width))
    with np.errstate(all="ignore"):
        e1, e2 = stretches[1:] / stretches[:-1], jumps[1:] / jumps[:-1]
    if np.isnan(e1).all():
        raise ValueError("Every delay vector recurs exactly, so no distances can be compared. Raise k, or add noise.")
    # Rounded values coincide in few dimensions, which makes E1 erratic there: it has to stay level.
    level = (e1 >= SATURATED) & (np.append(e1[1:], 1) >= SATURATED) & (e1 <= 1 / SATURATED)
    if not level.any():
        warn(f"Cao's E1 has not levelled off at dimension {max_dim}. Raise max_dim, or the series is noise.")
    elif width == 1 and (np.abs(e2[~np.isnan(e2)] - 1) < NOISE_BAND).all():
        warn("Cao's E2 is near 1 at every dimension, as it is for noise. The dimension means little.")
    dim = int(level.argmax()) + 1 if level.any() else max_dim
    return Reading("embedding dimension", dim, {"dim": np.arange(1, max_dim + 1), "E1": e1, "E2": e2})
