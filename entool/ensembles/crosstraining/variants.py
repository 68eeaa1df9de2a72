"""What `effort` tries besides the default population: other settings of the models that lead."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.core.model import Fields, Model
from entool.core.registry import with_params
from entool.learners.compose.pipeline import pipeline
from entool.learners.compose.steps import pca, ranks

# Narrower than a kind's `variety`, which also holds weak settings for the sake of their disagreement.
SETTINGS: dict[str, dict[str, list[Any]]] = {
    "boosted_extra_trees": {"depth": [2, 3, 4, 6], "sharp": [False, True]},
    "extra_trees": {"columns": [0.15, 0.4, 0.7, 1.0], "min_leaf": [1, 2, 4], "sharp": [False, True]},
    "mlp": {"hidden": [None, (64,), (64, 32), (32, 32, 32)], "regularization": [0.1, 0.2, 0.4, 1.0, 2.0]},
    "rbf": {"kernel": ["matern", "gaussian"], "widths": ["each", "one"], "warp": [False, True]},
}
COMPONENTS = 30
INPUTS: tuple[list[Fields], ...] = ([], [], [ranks()], [pca(COMPONENTS)], [ranks(), pca(COMPONENTS)])


def variant_of(model: Model, rng: np.random.Generator) -> Model | None:
    """With the same steps around it. None if its kind tunes all that matters by itself."""
    if "model" in model.params:
        inner = _other_settings(model.params["model"], rng)
        return inner and with_params(model, {"model": inner})
    variant, steps = _other_settings(model, rng), INPUTS[rng.integers(len(INPUTS))]
    return pipeline(steps, variant) if variant and steps else variant


def _other_settings(model: Model, rng: np.random.Generator) -> Model | None:
    if model.kind not in SETTINGS:
        return None
    drawn = {name: values[rng.integers(len(values))] for name, values in SETTINGS[model.kind].items()}
    return with_params(model, drawn)
