"""The correlation sum of an attractor, and two estimates of its dimension."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.runtime import pool
from entool.runtime.checks import check_choice, check_number, check_values
from entool.series.dynamics.attractor import Attractor, Reading, reconstruct
from entool.series.dynamics.invariants import close_pairs, takens_estimate

__all__ = ["correlation_dimension", "correlation_sum", "takens_dimension"]

NORMS = ("euclidean", "manhattan", "maximum")
MOST_RADII = 1000
# The default scaling region: above it the attractor's edges bend the curve, and below it pairs are too few.
LARGEST_SHARE, SMALLEST_SHARE, FEWEST_PAIRS = 0.02, 2e-4, 200


def correlation_sum(
    series: Any, radii: Any, dim: int = 1, delay: int = 1, *, exclude: int | None = None, norm: str = "euclidean"
) -> np.ndarray:
    """The correlation sum (correlation integral) C(r): the share of pairs of delay vectors closer than each radius.

    Of more than 5,000 vectors, a fixed sample of 5,000 is paired with all.

    Parameters
    ----------
    series : array or frame, (time,) or (time, channels), or a list of them
        Evenly sampled values. A list is several recordings. No delay vector spans two of them, or a NaN.
    radii : array
        At most 1,000 positive numbers, in the units of the series.
    dim : int, default 1
        The embedding dimension, as from `embedding_dimension`. With 1, the rows of `series` are the points.
    delay : int, default 1
        The samples between the coordinates of a delay vector, as from `embedding_delay`.
    exclude : int, optional
        The Theiler window: vectors at most this many samples apart make no pair. By default their span; for a finely
        sampled flow use about one period.
    norm : {"euclidean", "manhattan", "maximum"}, default "euclidean"
        The distance between delay vectors: L2, L1 or Chebyshev's.

    Returns
    -------
    ndarray
        The shares, from 0 to 1, in the shape of `radii`.

    References
    ----------
    - Grassberger, P. and Procaccia, I. (1983). Measuring the strangeness of strange attractors. *Physica D* 9, 189-208.
    - Theiler, J. (1986). Spurious dimension from correlation algorithms applied to limited time-series data. *Physical
      Review A* 34, 2427-2432.

    Examples
    --------
    >>> et.correlation_sum(np.arange(101.0), [1.5, 200], exclude=0).round(3)
    array([0.02, 1.  ])
    """
    given = _read_radii(radii)
    distinct, places = np.unique(given, return_inverse=True)
    counts, pairs = _count(reconstruct(series, dim, delay, exclude), distinct, norm)
    return (counts / pairs)[places].reshape(given.shape)


def correlation_dimension(
    series: Any,
    dim: int = 1,
    delay: int = 1,
    *,
    radii: Any = None,
    exclude: int | None = None,
    norm: str = "euclidean",
) -> Reading:
    """The correlation dimension D2, after Grassberger and Procaccia: the slope of log C(r) over log r.

    C(r) is the `correlation_sum`.

    Parameters
    ----------
    series : array or frame, (time,) or (time, channels), or a list of them
        Evenly sampled values. A list is several recordings. No delay vector spans two of them, or a NaN.
    dim : int, default 1
        The embedding dimension, as from `embedding_dimension`. With 1, the rows of `series` are the points.
    delay : int, default 1
        The samples between the coordinates of a delay vector, as from `embedding_delay`.
    radii : array, optional
        The scaling region: 2 to 1,000 radii, in the units of the series. By default those within which 0.02% to 2% of
        the pairs lie.
    exclude : int, optional
        The Theiler window: vectors at most this many samples apart make no pair. By default their span; for a finely
        sampled flow use about one period.
    norm : {"euclidean", "manhattan", "maximum"}, default "euclidean"
        The distance between delay vectors: L2, L1 or Chebyshev's.

    Returns
    -------
    Reading
        ``.value`` is the dimension. ``.curves`` has "radius", "sum" and the local "slope". Trust the value only if that
        is level, and stays so when `dim` grows.

    References
    ----------
    - Grassberger, P. and Procaccia, I. (1983). Measuring the strangeness of strange attractors. *Physica D* 9, 189-208.
    - Theiler, J. (1986). Spurious dimension from correlation algorithms applied to limited time-series data. *Physical
      Review A* 34, 2427-2432.

    Examples
    --------
    >>> round(et.correlation_dimension(et.simulate("henon", 3000)).value, 1)
    1.2
    """
    space = reconstruct(series, dim, delay, exclude)
    region = _scaling_region(space, norm) if radii is None else np.unique(_read_radii(radii))
    counts, pairs = _count(space, region, norm)
    if len(region) < 2 or not counts[0]:
        raise ValueError("A slope needs two or more radii, with some pairs closer than the smallest. Use larger radii.")
    x, y = np.log(region), np.log(counts / pairs)
    curves = {"radius": region, "sum": counts / pairs, "slope": np.gradient(y, x)}
    return Reading("correlation dimension", float(np.polyfit(x - x.mean(), y, 1)[0]), curves)


def takens_dimension(
    series: Any,
    dim: int = 1,
    delay: int = 1,
    *,
    radius: float | None = None,
    exclude: int | None = None,
    norm: str = "euclidean",
) -> float:
    """Takens' maximum-likelihood estimator of the correlation dimension.

    It is -1 / mean ln(d / radius), over the distances d between delay vectors with 0 < d <= radius.

    Parameters
    ----------
    series : array or frame, (time,) or (time, channels), or a list of them
        Evenly sampled values. A list is several recordings. No delay vector spans two of them, or a NaN.
    dim : int, default 1
        The embedding dimension, as from `embedding_dimension`. With 1, the rows of `series` are the points.
    delay : int, default 1
        The samples between the coordinates of a delay vector, as from `embedding_delay`.
    radius : float, optional
        The upper end of the scaling region, in the units of the series. By default that within which 2% of the pairs
        lie.
    exclude : int, optional
        The Theiler window: vectors at most this many samples apart make no pair. By default their span; for a finely
        sampled flow use about one period.
    norm : {"euclidean", "manhattan", "maximum"}, default "euclidean"
        The distance between delay vectors: L2, L1 or Chebyshev's.

    Returns
    -------
    float
        The dimension.

    References
    ----------
    - Takens, F. (1985). On the numerical determination of the dimension of an attractor. *Lecture Notes in Mathematics*
      1125, 99-106.

    Examples
    --------
    >>> round(et.takens_dimension(et.simulate("henon", 3000)), 1)
    1.2
    """
    space, norm = reconstruct(series, dim, delay, exclude), check_choice("norm", norm, NORMS)
    reach = _scaling_region(space, norm)[-1] if radius is None else check_number("radius", radius, 0, strict=True)
    value = pool.run(lambda: takens_estimate(space.points, space.queries, reach / space.unit, space.windows, norm))[0]
    if not value:
        raise ValueError(f"No two different points are closer than {reach:g}. Use a larger radius.")
    return value


def _read_radii(radii: Any) -> np.ndarray:
    given = check_values("radii", radii, 0)
    if not 0 < given.size <= MOST_RADII or not given.all():
        raise ValueError(f"radii must be 1 to {MOST_RADII:,} positive numbers, such as np.geomspace(0.01, 1, 20).")
    return given


def _count(space: Attractor, radii: np.ndarray, norm: str) -> tuple[np.ndarray, int]:
    norm = check_choice("norm", norm, NORMS)
    return pool.run(lambda: close_pairs(space.points, space.queries, radii / space.unit, space.windows, norm))


def _scaling_region(space: Attractor, norm: str) -> np.ndarray:
    norm, few = check_choice("norm", norm, NORMS), slice(None, None, -(-len(space.queries) // 500))
    ladder = np.ptp(space.points, axis=0).sum() * 2 ** np.arange(-30, 0.1, 0.25)
    counts, pairs = pool.run(lambda: close_pairs(space.points, space.queries[few], ladder, space.windows[few], norm))
    distinct = counts - counts[0]  # rounded values coincide, and such pairs say nothing about scaling
    fewest = max(FEWEST_PAIRS, SMALLEST_SHARE * pairs, 3 * counts[0])
    low, high = np.searchsorted(distinct, [fewest, max(LARGEST_SHARE * pairs, 4 * fewest)])
    if not low < high < len(ladder):
        raise ValueError(
            "The series has too few different distances to find a scaling region: it repeats itself exactly, or is "
            "coarsely rounded. Use a longer series or a larger dim, or choose the radii yourself."
        )
    return np.geomspace(ladder[low], ladder[high], 12) * space.unit
