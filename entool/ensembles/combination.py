"""The state that all ensembles share, and its evaluation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from entool.core.fitting import as_member, evaluate_model
from entool.core.model import Fields, Model


def combined(members: Sequence[Model], weights: Any = None, combine: str = "mean") -> dict[str, Any]:
    """The state of an ensemble. The weights are positive; those of a mean are scaled to sum to 1."""
    weights = np.ones(len(members)) if weights is None else np.asarray(weights, dtype=float)
    weights = weights if combine == "sum" else weights / weights.sum()
    return {"members": [as_member(member) for member in members], "weights": weights, "combine": combine}


def evaluate(state: Fields, X: np.ndarray) -> np.ndarray:
    pairs = zip(state["weights"], state["members"], strict=True)
    return np.asarray(sum(weight * evaluate_model(member, X) for weight, member in pairs))
