"""Any scikit-learn estimator as a kind."""

from __future__ import annotations

from typing import Any, NotRequired, TypedDict

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model
from entool.core.registry import KINDS, Fitted, Kind
from entool.learners.sklearn_metadata import accepts_weights, fit_with_metadata
from entool.runtime.filters import guarded_filters

__all__ = ["from_sklearn"]


class EstimatorState(TypedDict):
    rows: int
    estimator: NotRequired[Any]
    method: NotRequired[str]
    outputs: NotRequired[int]
    constant: NotRequired[np.ndarray]  # in place of a classifier that saw one class


def from_sklearn(estimator: Any) -> Model:
    """A scikit-learn regressor, classifier or pipeline as a model, to train alone or in any ensemble.

    Each fit trains a clone, on features that are encoded and imputed but not scaled. Classes arrive as 0, 1, ... in
    sorted order. A ``random_state`` of None follows train's `seed`. So does that of a splitter. Sample weights are
    honoured if ``fit`` takes ``sample_weight`` or passes it on. In a pipeline they go to the last step, unless you have
    routed them with ``set_fit_request``. `groups` reach any part that asks, such as a ``GroupKFold``. Such a model can
    be pickled, and `save` refuses it. `stored_rows` assumes that it holds every training row.

    Parameters
    ----------
    estimator : scikit-learn estimator
        An instance, with its hyperparameters set. A classifier's probabilities are used as they are. A classifier
        without any, or a regressor that is given classes, is fitted one-vs-rest, and its scores are calibrated on
        out-of-fold predictions.

    Returns
    -------
    Model
        Untrained, even if `estimator` was fitted.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> model = et.train(et.from_sklearn(LinearRegression()), [1, 2, 3], [2.5, 4.5, 6.5])
    >>> et.predict(model, [10]).round(6)
    array([20.5])
    """
    from sklearn.base import clone

    if isinstance(estimator, type):
        raise TypeError(f"from_sklearn needs an estimator, not its class. Call it: {estimator.__name__}().")
    # A meta-estimator may hide its `predict` until it is fitted, so the class is asked.
    needed = ("fit", "predict", "get_params", "__sklearn_tags__")
    if not all(hasattr(type(estimator), name) or hasattr(estimator, name) for name in needed):
        raise TypeError(
            f"from_sklearn needs a scikit-learn estimator with fit and predict, not {type(estimator).__name__}. "
            "For other code, use register_kind."
        )
    if not (_is(estimator, "regressor") or _is(estimator, "classifier")):
        raise TypeError(f"from_sklearn needs a regressor or a classifier, and {type(estimator).__name__} is neither.")
    return Model("from_sklearn", {"estimator": clone(estimator)})


def _is(estimator: Any, role: str) -> bool:
    return bool(estimator.__sklearn_tags__().estimator_type == role)


def tasks(params: Fields) -> tuple[str, ...]:
    """A classifier without probabilities joins as a regression on each class, of which its scores are the outputs."""
    estimator = params["estimator"]
    # A stack shows no method of its default final estimator before it is fitted, and that one has probabilities.
    probabilities = hasattr(estimator, "predict_proba") or not hasattr(estimator, "predict")
    return ("regression", "classification") if _is(estimator, "classifier") and probabilities else ("regression",)


def refusal(params: Fields, data: Data) -> str | None:
    if _is(params["estimator"], "classifier") and not data.indicators:
        name = type(params["estimator"]).__name__
        return (
            f"{name} only classifies, and this is a regression. Use a regressor, or task='classification' for labels."
        )
    return None


def fit(params: Fields, data: Data, context: Context) -> Fitted[EstimatorState]:
    estimator = _seeded_clone(params["estimator"], context)
    classifier = _is(estimator, "classifier")
    target = data.labels if data.classify else data.y[:, 0]
    if classifier and not np.ptp(target):  # most classifiers refuse a single class
        return Fitted({"constant": data.y[0], "rows": 0})
    weights = data.weights.copy() if data.weighted else None
    groups = data.groups if data.grouped else None
    with guarded_filters():
        fit_with_metadata(estimator, data.X.copy(), target.copy(), weights, groups)  # some estimators work in place
    method = "predict_proba" if data.classify else "predict"
    if classifier and not data.classify and hasattr(estimator, "decision_function"):
        method = "decision_function"
    return Fitted({"estimator": estimator, "method": method, "outputs": data.n_outputs, "rows": len(data)})


def _seeded_clone(estimator: Any, context: Context) -> Any:
    from sklearn.base import clone

    estimator = clone(estimator)  # which copies its splitters too
    settings = estimator.get_params()
    unset = [name for name, value in settings.items() if name.rpartition("__")[2] == "random_state" and value is None]
    estimator.set_params(**{name: int(context.rng.integers(2**31)) for name in unset})
    for value in settings.values():
        if hasattr(value, "get_n_splits") and getattr(value, "random_state", 0) is None:
            value.random_state = int(context.rng.integers(2**31))
    return estimator


def evaluate(state: EstimatorState, X: np.ndarray) -> np.ndarray:
    if "constant" in state:
        return np.tile(state["constant"], (len(X), 1))
    with guarded_filters():
        outputs = np.asarray(getattr(state["estimator"], state["method"])(X.copy()), dtype=float)
    if state["method"] != "predict_proba":
        return outputs.reshape(len(X), 1)
    probabilities = np.zeros((len(X), state["outputs"]))
    probabilities[:, state["estimator"].classes_] = outputs
    return probabilities


KINDS["from_sklearn"] = Kind(
    from_sklearn,
    fit,
    evaluate,
    EstimatorState,
    tasks=tasks,
    weights=lambda params: accepts_weights(params["estimator"]),
    outputs="each",
    refusal=refusal,
    stored_rows=lambda state: state["rows"],
)
