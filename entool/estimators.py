"""Any Model as a scikit-learn estimator."""

from __future__ import annotations

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import _safe_indexing, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from entool.core.gate.recordings import Recordings
from entool.core.model import Model, check_model
from entool.core.prediction import predict, predict_proba
from entool.core.registry import takes_weights
from entool.core.training import train
from entool.ensembles.crosstraining.default_population import FEWEST_ROWS
from entool.ensembles.crosstraining.fit import crosstraining
from entool.runtime.masks import unmasked

__all__ = ["EntoolClassifier", "EntoolRegressor"]


def _are_counts(weights: np.ndarray, n_rows: int) -> bool:
    """As a bootstrap gives them. BaggingRegressor and its like hand those over as weights to whatever takes any."""
    numbers = weights.shape == (n_rows,) and weights.dtype.kind in "biuf"
    return bool(numbers and (weights >= 0).all() and 0 < weights.sum() <= n_rows and not (weights % 1).any())


class _Estimator(BaseEstimator):
    _task: str
    # Like a splitter, it asks for groups by default: without them its inner splits would tear patients apart.
    __metadata_request__fit = {"groups": True}

    def __init__(self, model: Model | None = None, random_state: Any = None, n_jobs: int | None = None) -> None:
        self.model = model
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = self._task == "regression"
        return tags

    def _inputs(self, X: Any, reset: bool) -> Any:
        """A frame goes to entool as it is, which then encodes its text columns."""
        if isinstance(X, Recordings):
            return X
        if hasattr(X, "columns"):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        fewest = 1 if not reset else FEWEST_ROWS if self.model is None else 2
        return validate_data(self, unmasked(X), reset=reset, ensure_all_finite="allow-nan", ensure_min_samples=fewest)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None, **arguments: Any) -> Self:
        """Train the model, and keep it as ``model_``.

        Parameters
        ----------
        X : array, table or recordings, (rows, features)
            The features. A frame may hold text, categories and missing values.
        y : array, (rows,), or for regression also (rows, outputs)
            The values or the class labels.
        sample_weight : array of numbers, (rows,), optional
            Only their ratios matter. A weight of 2 is not the same as a repeated row, which could land on both sides of
            a split. For a model that takes no weights, the counts of a bootstrap sample repeat the rows, each as one
            group.
        groups : array of labels, (rows,), optional
            The patient, batch or site of each row. A group stays on one side of every inner split.
        **arguments
            Passed on to `entool.train`: ``eps``, ``sampleclass``, ``trainparams`` or ``progress``.

        Returns
        -------
        self
        """
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        X, y, sample_weight = self._inputs(X, reset=True), unmasked(y), unmasked(sample_weight)
        seed = self.random_state
        if self._task == "classification":
            y = column_or_1d(y, warn=True)
            check_classification_targets(y)
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        model = crosstraining() if self.model is None else check_model(self.model)
        if self._task == "classification":
            self._classes = np.unique(y)
        if sample_weight is not None:
            weights = np.asarray(sample_weight)
            if self._task == "classification" and weights.shape == y.shape and len(set(y[weights != 0])) == 1:
                raise ValueError("Only one class has a sample_weight above 0. Give weight to two or more.")
            if _are_counts(weights, len(X)) and not takes_weights(model) and "sampleclass" not in arguments:
                rows = np.repeat(np.arange(len(X)), weights.astype(np.intp))
                X, y = _safe_indexing(X, rows), _safe_indexing(y, rows)
                groups = rows if groups is None else _safe_indexing(groups, rows)  # copies stay together
            else:
                arguments["weights"] = sample_weight
        self.model_ = train(
            model, X, y, groups=groups, task=self._task, seed=int(seed), n_jobs=self.n_jobs, **arguments
        )
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The value or the class label for each row of X."""
        check_is_fitted(self)
        return predict(self.model_, self._inputs(X, reset=False), n_jobs=self.n_jobs)


class EntoolRegressor(RegressorMixin, _Estimator):
    """Any entool model as a scikit-learn regressor, for pipelines, searches and cross-validation.

    ``fit(X, y, sample_weight=None, groups=None)`` takes frames with text and missing values as they are, and keeps each
    group on one side of its inner splits.

    Parameters
    ----------
    model : Model, optional
        What to train, from a constructor such as `entool.ridge`. By default ``crosstraining()``, the stacking ensemble
        of `entool.crosstrain`. To tune it, give a grid several Models under the key "model".
    random_state : int or RandomState, optional
        An integer makes training reproducible. By default a seed is drawn from NumPy's global generator.
    n_jobs : int, optional
        The number of threads; by default all the cores that the process is allowed.

    Attributes
    ----------
    model_ : Model
        The trained model, for `entool.generalization_error`, `entool.explain` and the other functions.

    Examples
    --------
    >>> from entool.estimators import EntoolRegressor
    >>> EntoolRegressor(et.ridge(0)).fit([[1], [2], [3]], [3, 5, 7]).predict([[4]]).round(6)
    array([9.])
    """

    _task = "regression"


class EntoolClassifier(ClassifierMixin, _Estimator):
    """Any entool model as a scikit-learn classifier, for pipelines, searches and cross-validation.

    ``fit(X, y, sample_weight=None, groups=None)`` takes frames with text and missing values as they are, and keeps each
    group on one side of its inner splits.

    Parameters
    ----------
    model : Model, optional
        What to train, from a constructor such as `entool.ridge`. By default ``crosstraining()``, the stacking ensemble
        of `entool.crosstrain`. To tune it, give a grid several Models under the key "model".
    random_state : int or RandomState, optional
        An integer makes training reproducible. By default a seed is drawn from NumPy's global generator.
    n_jobs : int, optional
        The number of threads; by default all the cores that the process is allowed.

    Attributes
    ----------
    model_ : Model
        The trained model, for `entool.generalization_error`, `entool.explain` and the other functions.

    Examples
    --------
    >>> from entool.estimators import EntoolClassifier
    >>> EntoolClassifier(et.baseline()).fit([[1], [2], [3]], ["ill", "well", "well"]).predict([[4]]).tolist()
    ['well']
    """

    _task = "classification"

    @property
    def classes_(self) -> np.ndarray:
        """All labels of y, sorted. The model lacks any whose rows all had the weight 0."""
        return np.asarray(getattr(self, "_classes", self.model_.classes))

    def predict_proba(self, X: Any) -> np.ndarray:
        """The (rows, classes) probabilities, in the order of ``classes_``."""
        check_is_fitted(self)
        known = predict_proba(self.model_, self._inputs(X, reset=False), n_jobs=self.n_jobs)
        probabilities = np.zeros((len(known), len(self.classes_)))
        probabilities[:, np.searchsorted(self.classes_, np.asarray(self.model_.classes))] = known
        return probabilities
