"""What the literature calls the kinds."""

from __future__ import annotations

from collections.abc import Iterator

from entool.core.model import Model, models_in

# Those whose own names would not tell a reader.
ABBREVIATED = {
    "aft": "accelerated failure time model",
    "knn": "k nearest neighbours",
    "lda": "linear discriminant analysis",
    "mars": "multivariate adaptive regression splines",
    "mlp": "neural network",
    "pls": "partial least squares",
    "prbfn": "network of sigmoid and radial basis functions",
    "rbf": "Gaussian process regression",
    "svm": "support vector machine",
}
USUAL_NAMES = ABBREVIATED | {
    "baseline": "model without predictors",
    "boosted_extra_trees": "gradient-boosted extremely randomized trees",
    "boosted_trees": "gradient-boosted trees",
    "boosting": "gradient boosting",
    "cox": "Cox proportional hazards regression",
    "cv_ensemble": "cross-validation ensemble",
    "extra_trees": "extremely randomized trees",
    "forest": "random forest",
    "from_sklearn": "scikit-learn estimator",
    "logistic": "logistic regression",
    "polynomial": "polynomial regression",
    "proportional_odds": "proportional odds regression",
    "ridge": "ridge regression",
    "subspaces": "random subspace ensemble",
    "tree": "decision tree",
}


def usual_name(model: Model) -> str:
    """That of the kind inside any wrappers."""
    inner = model.params.get("model")
    return usual_name(inner) if isinstance(inner, Model) else USUAL_NAMES.get(model.kind, model.kind)


def legend(model: Model) -> list[str]:
    """A note that spells out the abbreviations among the kinds that it is made of, if there are any."""
    kinds = sorted(ABBREVIATED.keys() & set(_kinds_in(model)))
    return ["; ".join(f"{kind} = {ABBREVIATED[kind]}" for kind in kinds) + "."] if kinds else []


def _kinds_in(model: Model) -> Iterator[str]:
    yield model.kind
    for part in model.members or models_in(model.params):
        yield from _kinds_in(part)
