"""Getting weights and groups to a scikit-learn estimator, through any meta-estimators around it.

Whether scikit-learn routes metadata is a setting of each thread, which a fit in the pool or on a cluster would not see.
So the estimator decides: it is fitted with routing exactly if some part of it has asked for the weights that way.
"""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np


def accepts_weights(estimator: Any) -> bool:
    return _routed(estimator, "sample_weight") or _weight_argument(estimator) is not None


def fit_with_metadata(
    estimator: Any, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None, groups: np.ndarray | None
) -> None:
    from sklearn import config_context

    routing = weights is not None and _routed(estimator, "sample_weight")
    metadata = {} if weights is None else {"sample_weight" if routing else str(_weight_argument(estimator)): weights}
    if groups is not None and _routed(estimator, "groups"):
        metadata["groups"] = groups
        routing = routing or weights is None  # without it, only a search hands groups to its splitter
    with config_context(enable_metadata_routing=routing):
        estimator.fit(X, y, **metadata)


def _routed(estimator: Any, name: str) -> bool:
    from sklearn import config_context
    from sklearn.utils.metadata_routing import get_routing_for_object

    try:
        with config_context(enable_metadata_routing=True):
            return bool(get_routing_for_object(estimator).consumes("fit", [name]))
    except NotImplementedError:  # AdaBoost, for one, does not route
        return False


def _weight_argument(estimator: Any) -> str | None:
    """The name under which `fit` takes weights without routing, if it does."""
    from sklearn.pipeline import Pipeline

    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        inner = _weight_argument(last)
        return inner and f"{name}__{inner}"
    parameters = inspect.signature(estimator.fit).parameters
    if "sample_weight" in parameters:
        return "sample_weight"
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return None
    settings = estimator.get_params(deep=False)
    if "estimators" in settings:  # a vote or a stack, which hands on nothing but sample_weight itself
        parts = [*(part for _, part in settings["estimators"]), settings.get("final_estimator")]
        accepted = all(_weight_argument(part) == "sample_weight" for part in parts if hasattr(part, "fit"))
        return "sample_weight" if accepted else None
    inner = settings.get("estimator", settings.get("regressor"))
    if inner is None:
        return "sample_weight" if "regressor" in settings else None  # the default regressor is LinearRegression
    return _weight_argument(inner)
