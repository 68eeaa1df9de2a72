"""Prediction intervals from the one fit: normalized conformal prediction on the held-out residuals."""

from __future__ import annotations

from statistics import NormalDist
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from entool.analysis.inspection.decomposition import has_rival_members, member_variance
from entool.analysis.records import Judged, judged_rows
from entool.analysis.uncertainty.error_scale import USUAL, ErrorScale
from entool.analysis.uncertainty.neighbourhood import Neighbourhood
from entool.core.gate.new_rows import encode_inputs
from entool.core.model import Model, check_trained
from entool.core.prediction import outputs_of
from entool.core.tasks.task import task_of
from entool.numerics.statistics import quantiles
from entool.runtime import pool
from entool.runtime.checks import check_number
from entool.runtime.warnings import warn

__all__ = ["predict_interval"]

CHUNK_ROWS = 4096
PROBED_ROWS = 1000  # that show how much the members usually disagree


class Calibration:
    """What a model's intervals need. It is learned at the first call, so that training does not pay for it."""

    def __init__(self, model: Model, judged: Judged) -> None:
        self.known = Neighbourhood(model, "predict_interval", judged.rows)
        kept = np.searchsorted(judged.rows, self.known.rows)
        outputs, self.weights = judged.outputs[kept], judged.weights[kept]
        residuals = np.abs(outputs - judged.y[kept])
        self.scales = [ErrorScale(self.known, *pair, self.weights) for pair in zip(outputs.T, residuals.T, strict=True)]
        self.scores = residuals / np.column_stack([scale.own for scale in self.scales])
        self.usual_variance = None
        if has_rival_members(model):
            probed = self.known.X[:: 1 + len(kept) // PROBED_ROWS]
            self.usual_variance = np.quantile(member_variance(model, probed, None), USUAL, axis=0)

    def factors(self, level: float) -> np.ndarray:
        """For each output, the score of rank ceil(level (n + 1)) among n, which a new one exceeds rarely enough."""
        n = self.weights.sum() ** 2 / (self.weights @ self.weights)
        if level * (n + 1) > n + 1e-9:
            warn(
                f"{n:.0f} held-out rows support a level of at most {n / (n + 1):.4g}, so these intervals may cover "
                f"less than {level:g}. Use a lower level, or more rows."
            )
        return quantiles(self.scores, self.weights, [level * (n + 1) / n - 1e-8])[0]


_calibrations: WeakKeyDictionary[Model, Calibration] = WeakKeyDictionary()


def predict_interval(
    model: Model, X: Any, level: float = 0.9, *, n_jobs: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Bounds about `predict` that hold a new row's y with this probability.

    They come from the residuals of `out_of_train`, with no further training. They are wider where similar training
    rows had large residuals, far from the training rows, and where the members disagree more than they do on those.
    The level holds on average over rows like the training rows, not for each row, and not for extrapolation.

    Parameters
    ----------
    model : Model
        A trained regression that has an `out_of_train`.
    X : array or table
    level : float
        Between 0 and 1. With several outputs it holds for each one.
    n_jobs : int, optional

    Returns
    -------
    low, high : ndarray
        In the layout of y.

    Examples
    --------
    >>> X = np.linspace(0, 10, 200)
    >>> model = et.train(et.ridge(), X, X + X * np.cos(99 * X) / 5)
    >>> low, high = et.predict_interval(model, [1.0, 9.0])
    >>> bool(high[0] - low[0] < high[1] - low[1])
    True
    """
    schema = check_trained(model)[1]
    level = check_number("level", level, 0, 1, strict=True)
    if not task_of(schema).quantities:
        remedy = "" if schema.classes is None else " For classes, predict_proba says how sure the model is."
        raise ValueError(f"predict_interval is for regression, and this model does {schema.task}.{remedy}")
    matrix = encode_inputs(schema, X)
    outputs, half = pool.run(lambda: _outputs_and_half_widths(model, matrix, level), n_jobs=n_jobs)
    return task_of(schema).in_layout(outputs - half), task_of(schema).in_layout(outputs + half)


def _outputs_and_half_widths(model: Model, matrix: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
    judged = judged_rows(model, "predict_interval")
    if model not in _calibrations:
        _calibrations[model] = Calibration(model, judged)
    calibration = _calibrations[model]
    outputs = outputs_of(model, matrix)
    half = np.tile(calibration.factors(level), (len(matrix), 1))
    for rows in pool.chunks(len(matrix), CHUNK_ROWS):
        points = calibration.known.place(matrix[rows])
        for at, scale in enumerate(calibration.scales):
            half[rows, at] *= scale.at(points, outputs[rows, at])
    if calibration.usual_variance is not None:
        # Most members trained on a held-out row, so the usual disagreement cannot be calibrated. Only an excess counts.
        excess = np.maximum(member_variance(model, matrix, None) - calibration.usual_variance, 0)
        half = np.hypot(half, NormalDist().inv_cdf(min(0.5 + level / 2, 1 - 1e-16)) * np.sqrt(excess))
    return outputs, half
