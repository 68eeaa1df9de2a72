"""The observed frequency of an event as a smooth function of its predicted risk."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from entool.numerics.confidence import Sampling, ScoreInterval
from entool.numerics.statistics import quantiles

POINTS = 60
CENTRAL = [0.01, 0.99]  # beyond these quantiles of the risks a line rests on a row or two
WIDEST_SPAN = 0.75  # loess's usual share of the rows. From about 130 rows on it shrinks as n^(-1/5)


class CalibrationCurve(NamedTuple):
    risk: np.ndarray
    observed: np.ndarray
    low: np.ndarray
    high: np.ndarray


def calibration_curve(p: np.ndarray, happened: np.ndarray, sampling: Sampling, level: float) -> CalibrationCurve:
    """Local lines with tricube weights, as in Austin and Steyerberg (2014), Statistics in Medicine 33, 517.

    They follow the diagonal without bias. Each point is a weighted mean Σ l y, so its band is Wilson's interval for
    1/Σl² rows, or for fewer by the design effect of groups.
    """
    lowest, highest = quantiles(p[:, None], sampling.weights, CENTRAL)[:, 0]
    grid = np.unique(np.linspace(lowest, highest, POINTS))
    span = min(WIDEST_SPAN, 2 * len(np.unique(sampling.rows)) ** -0.2)
    freedom = len(np.unique(sampling.units)) - 1.0 if sampling.clustered else np.inf
    points = []
    for risk in grid:
        shares = _local_line(p - risk, sampling.weights, span)
        observed = float(np.clip(shares @ happened, 0, 1))
        of_rows, of_units = (np.bincount(by, shares * (happened - p)) for by in (sampling.rows, sampling.units))
        effect = max(1.0, float(of_units @ of_units) / max(float(of_rows @ of_rows), 1e-300))
        n_rows = 1 / np.square(np.bincount(sampling.rows, shares)).sum()
        band = ScoreInterval(observed, sampling.inflation * effect**0.5, freedom, (n_rows,))
        points.append((observed, *band.bounds(level)))
    return CalibrationCurve(grid, *np.transpose(points))


def _local_line(offsets: np.ndarray, weights: np.ndarray, span: float) -> np.ndarray:
    """The l for which Σ l y is the height at offset 0 of a line through the nearest rows."""
    distances = np.abs(offsets)
    reach = max(1.05 * float(np.quantile(distances, span)), 1e-300)  # so that rows at that very distance count
    near = weights * (1 - np.minimum(distances / reach, 1) ** 3) ** 3
    near /= near.sum()
    middle = near @ offsets
    variance = near @ np.square(offsets - middle)
    return near * (1 - middle * (offsets - middle) / variance) if variance > (1e-3 * reach) ** 2 else near
