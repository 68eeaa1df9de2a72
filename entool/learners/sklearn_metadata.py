"""Getting weights and groups to a scikit-learn estimator, through any meta-estimators around it.

Whether scikit-learn routes metadata is a setting of each thread, which a fit in the pool or on a cluster would not see.
So the estimator decides. Weights alone go without routing wherever they can. With groups, or where nothing else hands
them on, it is fitted with routing, and each of its predictors and scorers asks for them unless the user has said.
"""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import Any

import numpy as np


def accepts_weights(estimator: Any) -> bool:
    from sklearn.base import clone

    return _weight_argument(estimator) is not None or _routed(_asking(clone(estimator), "fit"), "sample_weight")


def fit_with_metadata(
    estimator: Any, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None, groups: np.ndarray | None
) -> None:
    metadata = {"groups": groups} if groups is not None and _routed(estimator, "groups") else {}
    routing = bool(metadata)
    if weights is not None:
        argument = _weight_argument(estimator)
        if argument is None or routing or _routed(estimator, "sample_weight"):
            routing, argument = True, "sample_weight"
            _weighting_scores(_asking(estimator, "fit"))
        metadata[argument] = weights
    with _routing(routing):
        estimator.fit(X, y, **metadata)


def _routing(on: bool) -> AbstractContextManager[None]:
    """From scikit-learn 1.10 on, scorers and scalers ask for weights unbidden, which hides whether a fit gets them."""
    from sklearn import config_context, get_config

    unbidden = {"enable_metadata_auto_requests": False} if "enable_metadata_auto_requests" in get_config() else {}
    return config_context(enable_metadata_routing=on, **unbidden)


def _asking(estimator: Any, method: str) -> Any:
    """Changed in place, so that this method asks for weights in its predictors, and declines them elsewhere."""
    with _routing(True):
        for part in (estimator, *estimator.get_params().values()):
            if hasattr(part, f"set_{method}_request") and _undecided(part, method):
                getattr(part, f"set_{method}_request")(sample_weight=hasattr(type(part), "predict"))
    return estimator


def _weighting_scores(estimator: Any) -> None:
    """With routing, every scorer has to say whether it wants the weights."""
    from sklearn.base import is_classifier
    from sklearn.feature_selection import RFECV
    from sklearn.metrics import get_scorer

    with _routing(True):
        for part in (_asking(estimator, "score"), *estimator.get_params().values()):
            if isinstance(part, RFECV) and part.scoring is None:  # it would make this scorer, and not ask the estimator
                part.scoring = "accuracy" if is_classifier(part) else "r2"
            if isinstance(getattr(part, "scoring", None), str):
                part.scoring = get_scorer(part.scoring).set_score_request(sample_weight=True)


def _undecided(estimator: Any, method: str) -> bool:
    from sklearn.utils.metadata_routing import MetadataRouter

    try:
        routing = estimator.get_metadata_routing()
    except NotImplementedError:
        return False
    if isinstance(routing, MetadataRouter):  # from scikit-learn 1.10 on even a scaler is one, for its callbacks
        routing = next((route.router for name, route in routing if name == "$self_request"), None)
    return routing is not None and getattr(routing, method).requests.get("sample_weight", 0) is None


def _routed(estimator: Any, name: str) -> bool:
    from sklearn.utils.metadata_routing import get_routing_for_object

    try:
        with _routing(True):
            return bool(get_routing_for_object(estimator).consumes("fit", [name]))
    except NotImplementedError:  # AdaBoost, for one, does not route
        return False


def _weight_argument(estimator: Any) -> str | None:
    """The name under which `fit` takes weights without routing, if it does."""
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.pipeline import Pipeline
    from sklearn.utils.validation import has_fit_parameter

    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        inner = _weight_argument(last)
        return inner and f"{name}__{inner}"
    if has_fit_parameter(estimator, "sample_weight"):
        return "sample_weight"
    settings = estimator.get_params(deep=False)
    if "estimators" in settings:  # a vote or a stack, which hands on nothing but sample_weight itself
        parts = [*(part for _, part in settings["estimators"]), settings.get("final_estimator")]
        accepted = all(_weight_argument(part) == "sample_weight" for part in parts if hasattr(part, "fit"))
        return "sample_weight" if accepted else None
    if isinstance(estimator, TransformedTargetRegressor):  # its default regressor is LinearRegression
        return "sample_weight" if estimator.regressor is None else _weight_argument(estimator.regressor)
    is_search = "param_grid" in settings or "param_distributions" in settings
    return _weight_argument(settings["estimator"]) if is_search else None
