"""The settings of a multilayer perceptron: the user's, and for the rest those that suit the shape of the data."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from entool.core.data import Data
from entool.core.model import Fields

# For each optimizer: its learning rate, and how many steps it takes for one of SOAP.
OPTIMIZERS = {"soap": (0.04, 1), "adam": (0.01, 4), "rprop": (0.01, 1)}
LONG_DATA = 4000
USUAL_PARAMETERS = 12_000  # larger networks get fewer steps


@dataclass(frozen=True)
class Settings:
    sizes: np.ndarray  # inputs, hidden units, outputs
    activation: str
    loss: str
    optimizer: str
    rate: float
    batch: int
    steps: int
    weight_decay: float | None
    regularization: float
    classify: bool

    @property
    def n_parameters(self) -> int:
        return int((self.sizes[:-1] + 1) @ self.sizes[1:])

    @property
    def n_bytes(self) -> float:
        return 48.0 * self.n_parameters + 12.0 * self.batch * self.sizes.sum()


def settings_for(params: Fields, data: Data) -> Settings:
    n, optimizer = len(data), params["optimizer"] or ("adam" if params["epochs"] else "soap")
    rate, more_steps = OPTIMIZERS[optimizer]
    hidden = ((32, 32) if n < LONG_DATA else (48, 48)) if params["hidden"] is None else params["hidden"]
    sizes = np.array([data.X.shape[1], *hidden, 1 if data.task.log_link else data.y.shape[1]], dtype=np.int64)
    batch = min(n, params["batch_size"] or int(np.clip(3 * n**0.5, 32, 256)))
    if params["epochs"]:
        steps = params["epochs"] * (1 if optimizer == "rprop" else n / batch)
    else:
        affordable = min(1, (USUAL_PARAMETERS / int((sizes[:-1] + 1) @ sizes[1:])) ** 0.7)
        steps = 400 if optimizer == "rprop" else more_steps * max(100, max(400, 22 * n**0.5, n / 14) * affordable)
    return Settings(
        sizes=sizes,
        activation=params["activation"],
        loss=params["loss"] or data.task.training_loss(None, data.eps).name,
        optimizer=optimizer,
        rate=params["learning_rate"] or rate,
        batch=batch,
        steps=math.ceil(steps),
        weight_decay=params["weight_decay"],
        regularization=params["regularization"],
        classify=data.classify,
    )
