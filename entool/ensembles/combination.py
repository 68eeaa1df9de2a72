"""The state that all ensembles share, and its evaluation."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from entool.core.fitting import as_member, evaluate_model
from entool.core.model import Fields, Model, check_models
from entool.numerics.probabilities import LEAST_PROBABILITY, log_of, softmax
from entool.numerics.statistics import weighted_median


def untrained(models: Any, name: str = "models") -> tuple[Model, ...]:
    """One Model or a list as an ensemble's params hold them: what the user chose, without what training found."""
    return tuple(Model(model.kind, model.params) if model.trained else model for model in check_models(models, name))


def combined(members: Sequence[Model], weights: Any = None, combine: str = "mean") -> dict[str, Any]:
    """The state of an ensemble. The weights are positive; those of a mean or a median are scaled to sum to 1.

    `combine` is "mean", "median", "sum", or "product": the sum of the logarithms of probabilities, normalized.
    """
    weights = np.ones(len(members)) if weights is None else np.asarray(weights, dtype=float)
    weights = weights if combine in ("sum", "product") else weights / weights.sum()
    return {"members": [as_member(member) for member in members], "weights": weights, "combine": combine}


def evaluate(state: Fields, X: np.ndarray) -> np.ndarray:
    return combine_outputs(state, (evaluate_model(member, X) for member in state["members"]))


def combine_outputs(state: Fields, outputs: Iterable[np.ndarray]) -> np.ndarray:
    """The ensemble's (rows, outputs) from those of each member."""
    if state["combine"] == "median":
        middle = weighted_median(np.stack(list(outputs)), state["weights"][:, None, None])
        if state["members"][0].classes is None:
            return middle
        middle = np.maximum(middle, LEAST_PROBABILITY)
        return middle / middle.sum(axis=1, keepdims=True)
    pairs = zip(state["weights"], outputs, strict=True)
    if state["combine"] == "product":
        return softmax(np.asarray(sum(weight * log_of(output) for weight, output in pairs)))
    return np.asarray(sum(weight * output for weight, output in pairs))
