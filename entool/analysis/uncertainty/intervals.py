"""Prediction intervals from the one fit: normalized conformal prediction on the held-out residuals."""

from __future__ import annotations

from statistics import NormalDist
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from entool.analysis.inspection.decomposition import has_rival_members, member_variance
from entool.analysis.records import as_data, can_evaluate, rows_of_the_estimate
from entool.analysis.uncertainty.error_scale import USUAL, ErrorScale
from entool.analysis.uncertainty.neighbourhood import Neighbourhood
from entool.analysis.validation.held_out import judged_rows
from entool.core.evaluation import floor_of, floored, model_task
from entool.core.gate.new_rows import encode_inputs
from entool.core.model import Model, check_trained
from entool.core.prediction import outputs_of
from entool.core.tasks.task import task_of
from entool.numerics.statistics import quantiles
from entool.runtime import pool
from entool.runtime.checks import check_number
from entool.runtime.warnings import overhear, warn

__all__ = ["predict_interval"]

CHUNK_ROWS = 4096
PROBED_ROWS = 1000  # that show how much the members usually disagree
SKEW_SIGNIFICANCE = 2.0  # standard errors. Two ranks are less certain than one, but no less valid


class Calibration:
    """What a model's intervals need. It is learned at the first call, so that training does not pay for it."""

    def __init__(self, model: Model) -> None:
        judged, self.warnings = overhear(lambda: judged_rows(model, "predict_interval"))  # every call repeats them
        record = rows_of_the_estimate(model, "predict_interval")
        self.known = Neighbourhood(model, record, "predict_interval", judged.rows)
        kept = np.searchsorted(judged.rows, self.known.rows)
        outputs, self.weights = judged.outputs[kept], judged.weights[kept]
        if model_task(model).weights_are_exposures:
            self.weights = np.ones(len(kept))
        self.unit = model_task(model).error_unit(outputs, judged.y[kept])
        residuals = (judged.y[kept] - outputs) / self.unit(outputs)
        pairs = zip(outputs.T, np.abs(residuals).T, strict=True)
        self.scales = [ErrorScale(self.known, *pair, self.weights) for pair in pairs]
        self.scores = residuals / np.column_stack([scale.own for scale in self.scales])
        self.usual_variance = None
        if has_rival_members(model) and can_evaluate(model, record):
            places = np.searchsorted(record.sample, self.known.rows)[:: 1 + len(kept) // PROBED_ROWS]
            probed = as_data(model, record).X[places]
            self.usual_variance = np.quantile(member_variance(model, probed, None), USUAL, axis=0)

    def factors(self, level: float) -> np.ndarray:
        """(2, outputs): how many scales an interval reaches down and up.

        That is the size of rank ceil(level (n + 1)) among n scores, which a new one exceeds rarely enough. Where the
        scores are skewed and there are enough, each side has a rank of its own, and misses half as often.
        """
        n = self.weights.sum() ** 2 / (self.weights @ self.weights)
        if level * (n + 1) > n + 1e-9:
            warn(
                f"{n:.0f} out-of-fold residuals support a level of at most {n / (n + 1):.4g}, so these intervals may "
                f"cover less than {level:g}. Use a lower level, or more rows."
            )

        def of_rank(scores: np.ndarray, share: float) -> np.ndarray:
            return quantiles(scores, self.weights, [share * (n + 1) / n - 1e-8])[0]

        one_sided = 0.5 + level / 2
        sides = np.maximum([of_rank(-self.scores, one_sided), of_rank(self.scores, one_sided)], 0)
        skewed = _are_skewed(self.scores) & (one_sided * (n + 1) <= n + 1e-9)
        return np.where(skewed, sides, of_rank(np.abs(self.scores), level))


def _are_skewed(scores: np.ndarray) -> np.ndarray:
    """For each column, whether the largest tenth lie on another side than the rest. No one wild row can sway that."""
    above = np.take_along_axis(scores > 0, np.argsort(-np.abs(scores), axis=0), axis=0)
    count = -(-len(scores) // 10)
    stderr = 0.5 * np.sqrt(1 / count + 1 / (len(scores) - count))
    return np.abs(above[:count].mean(axis=0) - above[count:].mean(axis=0)) > SKEW_SIGNIFICANCE * stderr


_calibrations: WeakKeyDictionary[Model, Calibration] = WeakKeyDictionary()


def predict_interval(
    model: Model, X: Any, level: float = 0.9, *, n_jobs: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Conformal prediction intervals: bounds about `predict` that hold a new row's y with a given probability.

    They come from the normalized residuals of the out-of-fold predictions (`out_of_train`). They are wider where
    similar training rows had large residuals, far from the training rows, and where the members disagree more than they
    do on those. Skewed errors get skewed intervals, and a model that predicts nothing negative has no negative bounds.
    Those of whole counts are whole, and both belong to the interval.

    The coverage is approximate and marginal: it holds on average over rows like the training rows, not for each row,
    and not for extrapolation, which `novelty` detects.

    Parameters
    ----------
    model : Model
        A trained model for regression or counts that has out-of-fold predictions, such as one from `crosstrain` or
        `cv_ensemble`. It must still have the record of its rows: no `strip` or ``keep_rows=False``.
    X : array, table or recordings, (rows, features)
        The rows to predict for. A table's columns are matched by name, and extra ones are ignored. A 1-D X is one row,
        unless the model has a single feature.
    level : float, default 0.9
        The coverage, between 0 and 1. With several outputs it holds for each one. It warns if there are too few
        training rows for so high a level.
    n_jobs : int, optional
        The number of threads; by default all the cores that the process is allowed.

    Returns
    -------
    low, high : ndarray
        The lower and the upper bounds, each in the shape of `predict`'s result.

    References
    ----------
    - Lei, J. et al. (2018). Distribution-free predictive inference for regression. *Journal of the American Statistical
      Association* 113, 1094-1111.
    - Vovk, V. (2015). Cross-conformal predictors. *Annals of Mathematics and Artificial Intelligence* 74, 9-28.

    Examples
    --------
    >>> X = np.linspace(0, 10, 200)
    >>> model = et.train(et.ridge(), X, X + X * np.random.default_rng(0).normal(size=200) / 5)
    >>> low, high = et.predict_interval(model, [1.0, 9.0])
    >>> bool(high[0] - low[0] < high[1] - low[1])
    True
    """
    schema = check_trained(model)[1]
    level = check_number("level", level, 0, 1, strict=True)
    if not task_of(schema).quantities:
        remedy = " For classes, predict_proba says how sure the model is." if schema.classes is not None else ""
        remedy += " predict_survival gives the whole distribution of the time." if model.horizon else ""
        raise ValueError(f"predict_interval is for regression and counts, and this model does {schema.task}.{remedy}")
    matrix = encode_inputs(schema, X, n_jobs=n_jobs)
    low, high = pool.run(lambda: _bounds(model, matrix, level), n_jobs=n_jobs)
    return task_of(schema).in_layout(low), task_of(schema).in_layout(high)


def _bounds(model: Model, matrix: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
    if model not in _calibrations:
        _calibrations[model] = Calibration(model)
    calibration = _calibrations[model]
    for message in calibration.warnings:
        warn(message)
    outputs = outputs_of(model, matrix)
    reach = calibration.factors(level)[:, None] * calibration.unit(outputs)
    for rows in pool.chunks(len(matrix), CHUNK_ROWS):
        points = calibration.known.place(matrix[rows])
        for at, scale in enumerate(calibration.scales):
            reach[:, rows, at] *= scale.at(points, outputs[rows, at])
    if calibration.usual_variance is not None:
        # Most members trained on a held-out row, so the usual disagreement cannot be calibrated. Only an excess counts.
        excess = np.maximum(member_variance(model, matrix, None) - calibration.usual_variance, 0)
        reach = np.hypot(reach, NormalDist().inv_cdf(min(0.5 + level / 2, 1 - 1e-16)) * np.sqrt(excess))
    return model_task(model).possible_bounds(floored(outputs - reach[0], floor_of(model)), outputs, outputs + reach[1])
