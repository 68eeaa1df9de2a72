"""Linear discriminant analysis with shrinkage."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model, constructed
from entool.core.registry import KINDS, Fitted
from entool.learners.inner_validation import error_curve, first_best, held_out_path, inner_splits
from entool.learners.linear.class_scores import class_probabilities, class_state
from entool.learners.linear.eigen_ridge import factorization_operations, factorize, size_refusal
from entool.learners.linear.state import LinearState, linear_kind
from entool.numerics.calibration import fit_slope, smoothed
from entool.numerics.logistic_newton import Rescaling, minimize_log_loss
from entool.numerics.losses import LogLoss
from entool.numerics.probabilities import softmax
from entool.numerics.statistics import reciprocal
from entool.runtime.checks import check_flag, check_number
from entool.runtime.deadlines import afford

__all__ = ["lda"]

SHRINKAGES = 1 / (1 + np.logspace(-2, 4, 13))
LEAST_SHRINKAGE = 1e-10
JUDGED_ROWS = 2000


def lda(shrinkage: float | None = None, calibrate: bool = True) -> Model:
    """Linear discriminant analysis (LDA) with shrinkage: normal classes that share one covariance matrix.

    It only classifies, and suits more features than rows too.

    Parameters
    ----------
    shrinkage : float, optional
        From 0 to 1: how far the covariance of the standardized features moves towards a multiple of the identity, as in
        scikit-learn. By default the log loss of leave-one-out cross-validation chooses; with grouped or ordered rows,
        that of 5-fold cross-validation.
    calibrate : bool, default True
        Whether those out-of-fold predictions also calibrate the probabilities. Without it they are overconfident on
        wide data.

    Returns
    -------
    Model
        Untrained. Once trained, ``info["shrinkage"]`` is the chosen shrinkage and ``info["curve"]`` the log loss along
        the grid.

    References
    ----------
    - Friedman, J. H. (1989). Regularized discriminant analysis. *Journal of the American Statistical Association* 84,
      165-175. Here the covariance is always pooled, and only its shrinkage is tuned.

    Examples
    --------
    >>> model = et.train(et.lda(), [1, 2, 3, 4, 6, 7, 8, 9], ["well"] * 4 + ["ill"] * 4)
    >>> et.predict(model, [0, 10]).tolist()
    ['well', 'ill']
    """
    shrinkage = None if shrinkage is None else check_number("shrinkage", shrinkage, 0, 1)
    return constructed("lda", {"shrinkage": shrinkage, "calibrate": check_flag("calibrate", calibrate)})


class Classes:
    """The classes' means and their pooled covariance, along its axes. It has `n_inputs` dimensions, some not in F."""

    def __init__(self, F: np.ndarray, y: np.ndarray, weights: np.ndarray, n_inputs: int, shrinkages: np.ndarray):
        self.sizes, self.total = weights @ y, weights.sum()
        means = reciprocal(self.sizes)[:, None] * ((weights * y.T) @ F)
        within = np.sqrt(weights / self.total)[:, None] * (F - y @ means)
        afford(factorization_operations(*F.shape))
        variances, self.axes = np.linalg.eigh(within.T @ within)
        variances, self.kept = np.maximum(variances, 0), 1 - shrinkages
        self.means, typical = means @ self.axes, max(variances.sum() / n_inputs, 1e-6)
        self.precisions = 1 / (self.kept[:, None] * variances + shrinkages[:, None] * typical)  # (shrinkages, axes)

    def scores(self, F: np.ndarray) -> np.ndarray:
        """Minus half the squared Mahalanobis distances, (shrinkages, classes, rows)."""
        rows = F @ self.axes
        scores = np.stack([self.precisions @ np.square(rows - mean).T for mean in self.means], axis=1) / -2
        return np.where(self.sizes[:, None] > 0, scores, scores[:, self.sizes > 0].min(axis=1, keepdims=True))

    def left_out_scores(self, F: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The same for training rows, each without its part in its class's mean and, by Sherman and Morrison, in the
        covariance. A class's only row is as far from it as from the furthest."""
        rows, sizes = F @ self.axes, y @ self.sizes
        alone = sizes - weights < 1e-9 * sizes
        growth = np.where(alone, 0, sizes / (sizes - weights))
        own, removed = rows - y @ self.means, self.kept[:, None] * (growth * weights / self.total)
        boost = removed / np.maximum(1 - removed * (self.precisions @ np.square(own).T), 1e-12)
        scores = np.empty((len(self.kept), len(self.means), len(F)))
        for at, mean in enumerate(self.means):
            away = rows - mean
            distance = self.precisions @ np.square(away).T + boost * np.square(self.precisions @ (away * own).T)
            scores[:, at] = distance * np.where(y[:, at] > 0, growth**2, 1) / -2
        return np.where((y.T > 0) & alone, scores.min(axis=1, keepdims=True), scores)

    def discriminants(self, at: int) -> tuple[np.ndarray, np.ndarray]:
        """Slopes and intercepts that give the scores, up to what all classes share."""
        scaled = self.means * self.precisions[at]
        return self.axes @ scaled.T, (scaled * self.means).sum(axis=1) / -2


def fit(params: Fields, data: Data, context: Context) -> Fitted[LinearState]:
    y, weights, given = data.y[:, data.y.any(axis=0)], data.weights, params["shrinkage"]
    shrinkages = SHRINKAGES if given is None else np.array([max(given, LEAST_SHRINKAGE)])
    afford(2 * factorization_operations(*data.X.shape))  # of all rows, and within the classes
    eigen = factorize(data.X, y[:, :1], weights)
    F, n_inputs = eigen.rotated(), max(1, round(eigen.eigenvalues.sum() / len(data)))
    classes = Classes(F, y, weights, n_inputs, shrinkages)

    def split_out(training: np.ndarray, test: np.ndarray) -> np.ndarray:
        return Classes(F[training], y[training], weights[training], n_inputs, shrinkages).scores(F[test]).T

    if data.independent:
        scores = classes.left_out_scores(F, y, weights)
    else:
        scores = held_out_path(inner_splits(data, context), (*y.shape, len(shrinkages)), split_out).T
    scores = scores - scores.mean(axis=1, keepdims=True)
    known = np.flatnonzero(np.isfinite(scores[0, 0]))
    judged = known[:: 1 + len(known) // JUDGED_ROWS]
    gain, offsets = 1.0, np.log(classes.sizes / classes.total)
    errors, gains = np.full(len(shrinkages), np.nan), np.ones(len(shrinkages))
    if len(judged):
        errors, gains = _best_log_losses(scores.take(judged, axis=2), offsets, y[judged], weights[judged])
    best = first_best(errors)
    if params["calibrate"] and len(known):
        gain, offsets = fit_slope(scores[best].T[known], y[known], weights[known], gains[best])
    slopes, intercepts = classes.discriminants(int(best))
    info = {
        "shrinkage": shrinkages[best] if given is None else given,
        "curve": error_curve(
            "shrinkage", shrinkages, "log loss", errors, "loo" if data.independent else "inner splits"
        ),
    }
    state = class_state(eigen.center, eigen.unrotated(gain * slopes), gain * intercepts + offsets, data)
    return Fitted(state, info, class_probabilities(gain * scores[best].T + offsets, data))


def _best_log_losses(
    scores: np.ndarray, log_priors: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each shrinkage, the least log loss of softmax(gain scores + log_priors), and that gain, at least 0."""
    unit = reciprocal(np.sqrt(np.square(scores).mean(axis=(1, 2))))
    design = Rescaling(unit[:, None, None] * scores, log_priors[:, None], offsets=False)
    found = minimize_log_loss(
        design, smoothed(y), weights / weights.sum(), np.full(1, 1e-12), np.zeros((len(unit), 1)), 3e-4
    )
    gains = unit * found.theta[:, 0]
    no_gain = LogLoss().value(smoothed(y) @ weights / weights.sum(), log_priors).sum()
    return np.where(gains > 0, found.loss, no_gain), np.maximum(gains, 0)


def refusal(params: Fields, data: Data) -> str | None:
    return size_refusal("lda", *data.X.shape)


VARIETY: dict[str, Any] = {"training": {"shrinkage": [None, 0.01, 0.1, 0.5]}}
KINDS["lda"] = linear_kind(lda, fit, softmax, tasks=("classification",), refusal=refusal, variety=VARIETY, tables=32)
