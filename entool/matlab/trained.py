"""Models that the original trained, from their fields."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np

from entool.core.model import CoreState, Model
from entool.core.record import Record
from entool.core.registry import kind_of
from entool.core.schema import Schema
from entool.learners.linear.state import linear_state
from entool.legacy import vicinal
from entool.matlab.arguments import matrix, vector


def _trained(
    model: Model, n_inputs: int, state: Any, held_out: np.ndarray | None = None, fill: float = np.nan
) -> Model:
    """The original stores no means, so a missing input has no stand-in and `predict` refuses its row."""
    core, record = CoreState(np.full(n_inputs, fill)), Record(held_out=held_out)
    return Model(model.kind, model.params, kind_of(model).packed(state), Schema(n_inputs), {}, core, record)


def trained_ridge(model: Model, coefficients: np.ndarray, yloo: np.ndarray | None = None) -> Model:
    if len(coefficients) < 2:
        raise ValueError("coefficients must hold a slope for each input, and then the offset.")
    state = linear_state(np.zeros(len(coefficients) - 1), coefficients[:-1, None], coefficients[-1:])
    return _trained(model, len(coefficients) - 1, state, None if yloo is None else yloo.reshape(-1, 1))


def trained_vicinal(
    model: Model, metric: np.ndarray, dataset: Any, images: np.ndarray, k: int, penalty: float
) -> Model:
    dataset = matrix("dataset", dataset)
    if dataset.shape != (len(images), len(metric)):
        raise ValueError(f"A dataset of shape {dataset.shape} does not fit its images and its metric.")
    state = vicinal.stored(dataset, images, model.params["norm"])
    state |= {name: model.params[name] for name in ("power", "linear", "exclude")}
    state |= {"center": np.zeros(len(metric)), "metric": metric, "k": k, "penalty": penalty}
    return _trained(model, len(metric), state)


def trained_perceptron(
    model: Model, net: list[Any], offset: Any, inputs: np.ndarray, outputs: np.ndarray | None
) -> Model:
    layers = [matrix("net", layer) for layer in net]
    sizes = [inputs.shape[1], *model.params["hidden"], 1]
    if [layer.shape for layer in layers] != [(below + 1, above) for below, above in pairwise(sizes)]:
        raise ValueError("The layers of the network do not fit one another.")
    state = {"layers": layers, "offset": vector("offset", offset, 1).item()}
    return _trained(model, sizes[0], {**state, "input_factors": inputs, "output_factors": outputs})


def trained_constant(model: Model, value: Any, n_inputs: int) -> Model:
    return _trained(model, n_inputs, {"value": vector("The constant", value, 1)}, fill=0.0)
