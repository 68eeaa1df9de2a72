"""The MATLAB toolbox's network: hidden units that alternate between a bump and a sigmoid, trained by iRPROP-."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, TypedDict

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model
from entool.core.registry import KINDS, Fitted, Kind
from entool.legacy.dead_zone import DEAD_ZONE_LOSSES
from entool.legacy.scale_factors import descaled, range_factors, scaled
from entool.numerics.losses import LogLoss, Loss
from entool.numerics.scaling import FARTHEST
from entool.runtime import pool
from entool.runtime.checks import check_choice, check_count, check_flag, check_number, memory_refusal
from entool.runtime.deadlines import checkpoint, seconds_left
from entool_ext import perceptron as kernel

__all__: list[str] = []  # its constructor is in entool.matlab

LOSSES = ("squared", "absolute", "logistic", "one_sided")  # in the kernel's order
LABEL_LOSSES = LOSSES[2:]
SHRINK = 0.75  # of the scaled inputs and outputs
SLICE_WORK = 2e8  # rows x parameters x epochs between two checkpoints
# Fewer rows cannot show whether a network has learned noise, and more for each parameter do not let it.
LEAST_CHECKED_ROWS, MOST_CHECKED_ROWS_PER_PARAMETER = 20, 3
CHECK_SPLITS = 4
STARTS = 3  # one run in four or so sticks in a poor minimum


class PerceptronState(TypedDict):
    layers: Sequence[np.ndarray]  # each (below + 1, above), with the biases first
    offset: float
    input_factors: np.ndarray
    output_factors: np.ndarray | None


def perceptron(
    hidden: Sequence[int] = (8, 4),
    epochs: int = 250,
    loss: str = "squared",
    decay: float = 1e-6,
    scale_outputs: bool = True,
    initial_size: float = 0.3,
    first_step: float = 0.001,
    least_step: float = 4e-7,
    most_step: float = 0.4,
    growth: float = 1.3,
    shrinkage: float = 0.25,
    limit: float = 2.0,
) -> Model:
    """The parameters start within ±`initial_size` and stay within ±`limit`. The losses for labels never scale y."""
    units = [check_count("Each hidden layer's size", size, 1, 100_000) for size in np.ravel(hidden).tolist()]
    if not units:
        raise ValueError("hidden is empty. Give the size of at least one hidden layer, such as [8, 4].")
    least_step = check_number("least_step", least_step, 0)
    params = {
        "hidden": units,
        "epochs": check_count("epochs", epochs, 0, 10**7),
        "loss": check_choice("loss", loss, LOSSES),
        "decay": check_number("decay", decay, 0),
        "scale_outputs": check_flag("scale_outputs", scale_outputs),
        "initial_size": check_number("initial_size", initial_size, 0, 1e6),
        "first_step": check_number("first_step", first_step, 0, strict=True),
        "least_step": least_step,
        "most_step": check_number("most_step", most_step, least_step),
        "growth": check_number("growth", growth, 1),
        "shrinkage": check_number("shrinkage", shrinkage, 0, 1),
        "limit": check_number("limit", limit, 0, strict=True),
    }
    return Model("perceptron", params)


def _sizes(params: Fields, data: Data) -> list[int]:
    return [data.X.shape[1], *params["hidden"], 1]


def _layer_lengths(sizes: Sequence[int]) -> list[int]:
    return [(n_in + 1) * n_out for n_in, n_out in pairwise(sizes)]


def descend(
    params: Fields, X: np.ndarray, y: np.ndarray, eps: float, weights: np.ndarray, judged: Any, start: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The parameters after the epochs, and (epochs, 2) summed losses before each: in training, and with `judged`."""
    table = np.zeros((X.shape[1] + 3, len(y) + -len(y) % kernel.ROWS_PADDED_TO), dtype=np.float32)
    table[:-3, : len(y)] = X.T
    table[-3, : len(y)], table[-2, : len(y)], table[-1, : len(y)] = y, weights, judged
    rule = {name: params[name] for name in ("growth", "shrinkage", "least_step", "most_step", "limit")}
    rule["decay"] = params["decay"] * np.count_nonzero(weights)
    remembered = np.r_[-rule["decay"] * start[:-1], 0]
    progress = np.array([start, np.full(len(start), params["first_step"]), remembered], dtype=np.float32)
    sizes = np.array([X.shape[1], *params["hidden"], 1], dtype=np.int32)
    curves = np.empty((params["epochs"], 2))
    for epochs in pool.chunks(len(curves), max(1, int(SLICE_WORK / table.shape[1] / len(start)))):
        checkpoint()
        kernel.run_epochs(table, sizes, LOSSES.index(params["loss"]), eps, rule, progress, curves[epochs])
        if seconds_left() < 0:
            curves = curves[: epochs.stop]
            break
    return progress[0].astype(float), curves


def _first_parameters(params: Fields, count: int, rng: np.random.Generator) -> np.ndarray:
    """Drawn, and moved by the one update that the decay makes before the first epoch."""
    theta = params["initial_size"] * rng.triangular(-1, 0, 1, count)
    theta[:-1] -= params["first_step"] * np.sign(params["decay"] * theta[:-1])
    return np.clip(theta, -params["limit"], params["limit"])


def _loss_of_constant(loss: str, y: np.ndarray, eps: float, weights: np.ndarray) -> float:
    chosen: Loss = LogLoss() if loss == "logistic" else DEAD_ZONE_LOSSES[loss](eps)
    targets = (np.maximum(y, 0) if loss == "logistic" else y)[:, None]
    return (weights @ chosen.value(targets, chosen.best_constant(targets, weights))).item()


def _useful_epochs(
    params: Fields, data: Data, X: np.ndarray, y: np.ndarray, eps: float, start: np.ndarray, context: Context
) -> int:
    """All of them, unless trial runs end worse on their held-out rows than a constant. Then those that do best."""
    if not (params["epochs"] and LEAST_CHECKED_ROWS <= len(y) <= MOST_CHECKED_ROWS_PER_PARAMETER * len(start)):
        return params["epochs"]
    curves = []
    for training, test in data.splits(CHECK_SPLITS, context.rng):
        weights, judged = np.zeros((2, len(y)))
        weights[training], judged[test] = data.weights[training], data.weights[test]
        curves.append(descend(params, X, y, eps, weights, judged, start)[1][:, 1])
    if len(curves) < 2 or seconds_left() < 0:
        return params["epochs"]
    held_out = np.sum(curves, axis=0)
    if held_out[-1] <= _loss_of_constant(params["loss"], y, eps, data.weights):
        return params["epochs"]
    return int(held_out.argmin())


def fit(params: Fields, data: Data, context: Context) -> Fitted[PerceptronState]:
    inputs = range_factors(data.X)
    X = SHRINK * scaled(data.X, inputs)
    y = data.y[:, 0]
    eps = data.eps
    outputs = None
    if params["scale_outputs"] and params["loss"] not in LABEL_LOSSES:
        outputs = range_factors(data.y)
        y, eps = SHRINK * scaled(y, outputs), SHRINK * eps / outputs[1, 0]
    sizes = _sizes(params, data)
    ends = np.cumsum(_layer_lengths(sizes))
    starts = [_first_parameters(params, ends[-1] + 1, context.rng) for _ in range(STARTS)]
    epochs = _useful_epochs(params, data, X, y, eps, starts[0], context.child(0))
    runs = [descend({**params, "epochs": epochs}, X, y, eps, data.weights, 0.0, start) for start in starts]
    theta, curves = min(runs, key=lambda run: run[1][-1:, 0].sum())
    *flat, offset = np.split(theta, ends)
    layers = [layer.reshape(-1, n_out) for layer, n_out in zip(flat, sizes[1:], strict=True)]
    state = PerceptronState(layers=layers, offset=offset[0], input_factors=inputs, output_factors=outputs)
    return Fitted(state, {"epochs": len(curves), "training_error": curves[:, 0] / len(y)})


def evaluate(state: PerceptronState, X: np.ndarray) -> np.ndarray:
    values = SHRINK * np.minimum(np.maximum(scaled(X, state["input_factors"]), -FARTHEST), FARTHEST)
    *hidden, last = state["layers"]
    for layer in hidden:
        values = values @ layer[1:] + layer[0]
        bumps, sigmoids = values[:, 0::2], values[:, 1::2]
        bumps[:] = np.exp(-np.square(bumps)) + 0.02 * bumps
        sigmoids[:] = np.tanh(sigmoids) + 0.05 * sigmoids
    outputs = values @ last[1:] + (last[0] + state["offset"])
    return outputs if state["output_factors"] is None else descaled(outputs / SHRINK, state["output_factors"])


def refusal(params: Fields, data: Data) -> str | None:
    if params["loss"] in LABEL_LOSSES and not (np.isin(data.y, (0, 1)).all() or np.isin(data.y, (-1, 1)).all()):
        return f"perceptron with the {params['loss']} loss needs the labels 0 and 1 as y. Recode y, or change the loss."
    if params["loss"] == "logistic" and data.eps > 0:
        return "perceptron with the logistic loss cannot honour eps. Use eps=0."
    return memory_refusal(128 * sum(_layer_lengths(_sizes(params, data))), "This perceptron", "Use fewer hidden units.")


KINDS["perceptron"] = Kind(
    perceptron, fit, evaluate, PerceptronState, eps=True, outputs="each", refusal=refusal, blanks="filled"
)
