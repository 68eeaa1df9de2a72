"""Any scikit-learn estimator as a kind."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.fitting import fit_indicators
from entool.core.model import Fields, Model
from entool.core.registry import KINDS, Kind

__all__ = ["from_sklearn"]


def from_sklearn(estimator: Any) -> Model:
    """A scikit-learn regressor, classifier or pipeline as a model, to train alone or in any ensemble.

    Each fit trains a clone, on the encoded and filled inputs, which are not scaled. Classes arrive as 0, 1, ... in
    sorted order. A ``random_state`` of None follows train's `seed`. Weights are honoured if ``fit`` takes
    ``sample_weight``; in a pipeline they go to the last step. The estimator's own inner splits ignore `groups`.
    Such a model can be pickled, and `save` refuses it. `stored_rows` assumes that it holds every training row.

    Parameters
    ----------
    estimator : scikit-learn estimator
        A classifier's probabilities are used as they are. A classifier without any, or a regressor that is given
        classes, is fitted to each class against the rest, and its scores are calibrated on held-out rows.

    Returns
    -------
    Model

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
    if not all(hasattr(estimator, name) for name in ("fit", "predict", "get_params", "__sklearn_tags__")):
        raise TypeError(
            f"from_sklearn needs a scikit-learn estimator with fit and predict, not {type(estimator).__name__}. "
            "For other code, use register_kind."
        )
    if not (_is(estimator, "regressor") or _is(estimator, "classifier")):
        raise TypeError(f"from_sklearn needs a regressor or a classifier, and {type(estimator).__name__} is neither.")
    return Model("from_sklearn", {"estimator": clone(estimator)})


def _is(estimator: Any, role: str) -> bool:
    return bool(estimator.__sklearn_tags__().estimator_type == role)


def _weight_argument(estimator: Any) -> str | None:
    """The name under which fit takes weights, if it does."""
    from sklearn.pipeline import Pipeline
    from sklearn.utils.validation import has_fit_parameter

    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        inner = _weight_argument(last)
        return inner and f"{name}__{inner}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def takes_weights(params: Fields) -> bool:
    return _weight_argument(params["estimator"]) is not None


def refusal(params: Fields, data: Data) -> str | None:
    if _is(params["estimator"], "classifier") and not data.classify:
        name = type(params["estimator"]).__name__
        return (
            f"{name} only classifies, and this is a regression. Use a regressor, or task='classification' for labels."
        )
    return None


def fit(params: Fields, data: Data, context: Context) -> tuple[Fields, Fields]:
    estimator = params["estimator"]
    classifier = _is(estimator, "classifier")
    if data.classify and not (classifier and hasattr(estimator, "predict_proba")):
        return fit_indicators(KINDS["from_sklearn"], params, data, context)
    target = data.labels if data.classify else data.y[:, 0]
    if classifier and not np.ptp(target):  # most classifiers refuse a single class
        return {"constant": data.y[0], "rows": 0}, {}
    method = "predict_proba" if data.classify else "predict"
    if classifier and not data.classify and hasattr(estimator, "decision_function"):
        method = "decision_function"
    trained = _seeded_clone(estimator, context)
    weights = {str(_weight_argument(estimator)): data.weights.copy()} if data.weighted else {}
    trained.fit(data.X.copy(), target.copy(), **weights)  # some estimators work in place
    return {"estimator": trained, "method": method, "outputs": data.y.shape[1], "rows": len(data)}, {}


def _seeded_clone(estimator: Any, context: Context) -> Any:
    from sklearn.base import clone

    settings = estimator.get_params().items()
    unset = [name for name, value in settings if name.rpartition("__")[2] == "random_state" and value is None]
    return clone(estimator).set_params(**{name: int(context.rng.integers(2**31)) for name in unset})


def evaluate(state: Fields, X: np.ndarray) -> np.ndarray:
    if "constant" in state:
        return np.tile(state["constant"], (len(X), 1))
    outputs = getattr(state["estimator"], state["method"])(X.copy())
    if state["method"] != "predict_proba":
        return np.reshape(outputs, (len(X), 1))
    probabilities = np.zeros((len(X), state["outputs"]))
    probabilities[:, state["estimator"].classes_] = outputs
    return probabilities


KINDS["from_sklearn"] = Kind(
    from_sklearn,
    fit,
    evaluate,
    weights=takes_weights,
    classes="own",
    outputs="each",
    refusal=refusal,
    stored_rows=lambda state: state["rows"],
)
