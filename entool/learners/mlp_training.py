"""Finding the weights of a multilayer perceptron."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from entool.core.data import Data
from entool.core.model import Fields
from entool.tools import pool
from entool.tools.partitions import Split
from entool_ext import mlp as kernel

OPTIMIZERS = ("soap", "adam", "rprop")
ROUNDS = 16


@dataclass(frozen=True)
class Plan:
    sizes: np.ndarray
    activation: str
    loss: str
    batch: int
    steps: int
    n_bytes: float


def plan_for(params: Fields, data: Data) -> Plan:
    n = len(data)
    sizes = np.array([data.X.shape[1], *((64, 64) if params["hidden"] is None else params["hidden"]), data.y.shape[1]])
    count = int((sizes[:-1] + 1) @ sizes[1:])
    batch = min(n, params["batch_size"] or int(np.clip(3 * n**0.5, 32, 256)))
    steps = max(400, 22 * n**0.5, n / 14) * min(1, (12000 / count) ** 0.7)
    steps = params["epochs"] * n / batch if params["epochs"] else steps
    loss = params["loss"] or ("logistic" if data.classify else "squared")
    return Plan(sizes, params["activation"], loss, batch, int(steps), 40.0 * count)


def train_network(
    plan: Plan,
    X: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    eps: np.ndarray,
    split: Split | None,
    rng: np.random.Generator,
) -> tuple[np.ndarray, Fields]:
    sizes, single = plan.sizes, np.float32
    arrays = [array.astype(single) for array in (X, y, weights, eps)]
    trainer = kernel.Trainer(sizes, plan.activation, plan.loss, *arrays, plan.batch, 130, 130, rng)
    trainer.beta1, trainer.beta2, trainer.floor, trainer.keep, trainer.every = 0.9, 0.95, 1e-8, 0.8, 10
    layers = [rng.standard_normal((a + 1, b)) / a**0.5 for a, b in zip(sizes, sizes[1:], strict=False)]
    layers[-1] *= 0.1
    parameters = np.concatenate([layer.ravel() for layer in layers]).astype(single)
    average = parameters.copy()
    fan_in = np.concatenate([np.r_[np.full(a, a), 0] for a in sizes[:-1]])
    everything = np.arange(len(y))
    training, validation = split or (everything, everything)
    steps, noise, losses = plan.steps // ROUNDS + 1, 0.3, []
    for at in range(ROUNDS):
        pool.checkpoint()
        rows = training if at < 0.7 * ROUNDS else everything
        order = rng.permuted(np.tile(rows, (steps * plan.batch // len(rows) + 1, 1)), axis=1).ravel()
        done = (at + (np.arange(steps) + 0.5) / steps) / ROUNDS
        rates = (0.04 * np.minimum(done / 0.05, 1 - done)).astype(single)
        penalties = (fan_in * (0.1 if plan.loss == "logistic" else 0.05 * noise) / len(y)).astype(single)
        loss = trainer.descend(
            parameters, average, order[: steps * plan.batch], rates, penalties, 0 * penalties, 0, 0.5 * noise**0.5, 1
        )
        losses.append((loss, trainer.outputs(parameters, validation)[0]))
        if rows is training:
            noise = min(1, 2 * losses[-1][1])
    x = np.arange(1, ROUNDS + 1) * steps * plan.batch / len(y)
    curves = dict(zip(("training", "validation"), np.transpose(losses), strict=True))
    return parameters.astype(float), {"curve": {"x_label": "epoch", "y_label": "loss", "x": x, "y": curves}}
