"""Finding the weights of a multilayer perceptron.

Training goes in rounds. After each, the loss on held-out rows estimates the noise, which sets the penalty and the noise
on the hidden units for the next. The last rounds, in which the learning rate falls to 0, use all rows.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from entool.learners.neural.mlp_settings import Settings
from entool.learners.neural.rprop import Rprop
from entool.numerics.losses import Huber, Poisson
from entool.numerics.rates import Rates
from entool.numerics.splits import Split
from entool.runtime.deadlines import checkpoint, seconds_left
from entool_ext import mlp as kernel

FEWEST_ROUNDS, MOST_STEPS_OF_A_ROUND, MOST_WORK_OF_A_ROUND = 16, 200, 1e9
WARM_UP, HELD_OUT_UNTIL = 0.05, 0.7  # shares of the training
FIRST_NOISE = 0.3  # as a share of the variance of y
OVERFITTED, PATIENCE = 1.25, 4  # so many rounds in a row with so many times the best held-out loss stop the training
CURVE_POINTS = 1000
STRENGTH_FOR_RATES = 0.6  # set on the data that docs/survival.md names
LEAST_DEVIANCE, FARTHEST_RATE = 1e-6, 1e8  # they keep gradients within single precision
single = np.float32


class Aim(NamedTuple):
    """Standardized targets, their weights, and the dead zone of each output."""

    y: np.ndarray
    weights: np.ndarray
    eps: np.ndarray
    anew: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]] | None = None  # y and weights, if the outputs move them
    strength: float = 0.05  # of the default penalty, for each unit of noise


def aim_at_rates(rates: Rates, n_rows: int) -> Aim:
    """The weights give a constant the deviance 1, as a standardized y has the variance 1."""
    y, weights = rates.working(np.zeros(n_rows))
    of_constant = float(weights @ Poisson.deviances(y, np.ones(n_rows))) / n_rows
    gain = 1 / max(of_constant, LEAST_DEVIANCE)

    def anew(outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        y, weights = rates.working(outputs[:, 0])
        return np.minimum(y, FARTHEST_RATE)[:, None], gain * np.minimum(weights, FARTHEST_RATE)

    return Aim(
        *anew(np.zeros((n_rows, 1))),
        np.zeros(1),
        anew if rates.moving else None,
        STRENGTH_FOR_RATES,
    )


class Learner:
    """A network in training."""

    def __init__(self, settings: Settings, X: np.ndarray, aim: Aim, rng: np.random.Generator) -> None:
        self.settings, self.aim, self.rng = settings, aim, rng
        self.y, self.weights = aim.y, aim.weights
        X, y, weights, eps = (array.astype(single) for array in (X, aim.y, aim.weights, aim.eps))
        self._kernels_aim = y, weights
        rotated = settings.optimizer == "soap"
        self.trainer = kernel.Trainer(
            settings.sizes, settings.activation, settings.loss, X, y, weights, eps, settings.batch, rotated, rng
        )
        layers = [rng.standard_normal((below + 1, above)) / below**0.5 for below, above in pairwise(settings.sizes)]
        layers[0] *= max(1, 7 / X.shape[1])  # along few inputs, units must start sharp to find any detail
        layers[-1] *= 0.1
        self.parameters = np.concatenate([layer.ravel() for layer in layers]).astype(single)
        self.rprop = Rprop(self.parameters, settings.rate) if settings.optimizer == "rprop" else None
        # One entry for each row of each layer. A weight's prior variance is 1 / fan-in, and biases are free.
        self.fan_in = np.concatenate([np.r_[np.full(below, float(below)), 0] for below in settings.sizes[:-1]])
        # Inputs need larger weights: of many only some tend to matter, and the detail along very few is fine.
        d = X.shape[1]
        self.fan_in[:d] = min(d if settings.classify else math.sqrt(10 * d), d**3 / 20)

    def penalties(self, noise: float) -> np.ndarray:
        settings = self.settings
        if settings.weight_decay is not None:
            return np.where(self.fan_in > 0, settings.weight_decay, 0.0).astype(single)
        strength = 0.1 if settings.classify else self.aim.strength * noise
        penalties = self.fan_in * settings.regularization * strength / len(self.y)
        # Dividing by the length of an input's weights makes it a group lasso, which switches idle inputs off.
        inputs, units = settings.sizes[:2]
        use = np.square(self.parameters[: inputs * units].reshape(inputs, units)).sum(axis=1) + 1e-12
        penalties[:inputs] /= np.sqrt(use / use.mean() + 0.01)
        return penalties.astype(single)

    def one_round(self, rows: np.ndarray, rates: np.ndarray, noise: float) -> float:
        """One step for each rate. Returns the mean loss."""
        settings, penalties = self.settings, self.penalties(noise)
        if self.aim.anew:
            y, weights = self._kernels_aim
            y[:], weights[:] = self.aim.anew(self.trainer.outputs(self.parameters, np.arange(len(y)))[1])
        if settings.loss == "huber":
            some = rows[:: 1 + len(rows) // 2000].copy()
            residuals = self.y[some] - self.trainer.outputs(self.parameters, some)[1]
            self.trainer.threshold[:] = np.maximum(Huber().scaled_to(residuals, self.weights[some]).threshold, 1e-3)
        if self.rprop:
            penalties = np.repeat(penalties, np.repeat(settings.sizes[1:], settings.sizes[:-1] + 1))
            for _ in rates:
                loss, gradient = self.trainer.gradient(self.parameters, rows)
                pull = penalties * self.parameters
                self.parameters += self.rprop.step(loss + float(pull @ self.parameters) / 2, gradient + pull)
            return loss
        count = len(rates) * settings.batch
        if count < len(rows):
            order = self.rng.choice(rows, count, replace=False)
        else:
            order = self.rng.permuted(np.tile(rows, (count // len(rows) + 1, 1)), axis=1).ravel()[:count]
        unit_noise = 0.5 * math.sqrt(noise * min(1, settings.sizes[0] / 6)) if settings.weight_decay is None else 0.0
        return self.trainer.descend(self.parameters, order, rates.astype(single), penalties, unit_noise)


def train_network(
    settings: Settings, X: np.ndarray, aim: Aim, split: Split | None, rng: np.random.Generator
) -> tuple[np.ndarray, dict[str, Any]]:
    """The parameters for standardized X, and the info."""
    y = aim.y
    learner, everything = Learner(settings, X, aim, rng), np.arange(len(y))
    training, held_out = split or (everything, everything[:: 1 + len(y) // 500].copy())
    rows_of_a_step = len(y) if learner.rprop else settings.batch
    longest = max(1, min(MOST_STEPS_OF_A_ROUND, MOST_WORK_OF_A_ROUND // (rows_of_a_step * settings.n_parameters)))
    rounds = min(settings.steps, max(FEWEST_ROUNDS, math.ceil(settings.steps / longest)))
    steps = math.ceil(settings.steps / rounds)
    seconds = seconds_left()
    noise = FIRST_NOISE
    least = math.inf
    best = learner.parameters
    bad_rounds = 0
    done = 0.0
    curve: list[tuple[float, float, float]] = []
    while done < 1 - 1e-9 and bad_rounds < PATIENCE and not (curve and seconds_left() < 0):
        checkpoint()
        judging = split is None or done < HELD_OUT_UNTIL
        progress = np.minimum(done + (np.arange(steps) + 0.5) / steps / rounds, 1)
        rates = settings.rate * np.minimum(progress / WARM_UP, 1 - progress)
        loss = learner.one_round(training if judging else everything, rates, noise)
        held_out_loss = learner.trainer.outputs(learner.parameters, held_out)[0] if judging else math.nan
        curve.append(((len(curve) + 1) * steps * rows_of_a_step / len(y), loss, held_out_loss))
        if judging:
            noise = min(1.0, 2 * held_out_loss)
            if held_out_loss < least:
                least, best = held_out_loss, learner.parameters.copy()
            # The default penalty answers overfitting by growing, which does better than stopping.
            # It stops growing at the noise of a constant, though, and on wide data overfitted rates are far worse.
            stops = settings.weight_decay is not None or (settings.loss == Poisson.name and 4 * X.shape[1] > len(X))
            overfitted = split is not None and stops and held_out_loss > OVERFITTED * least
            bad_rounds = (bad_rounds + 1) * overfitted
        # Under a time limit the schedule also follows the clock, so that the rate has fallen when time runs out.
        done = max(done + 1 / rounds, 1 - seconds_left() / seconds if 0 < seconds < math.inf else 0)
    parameters = best if bad_rounds == PATIENCE else learner.parameters
    if not np.isfinite(parameters).all():
        raise ValueError("The network's weights grew without bound. Use a smaller learning_rate.")
    epochs, losses, held_out_losses = np.array(curve[:: 1 + len(curve) // CURVE_POINTS]).T
    lines = {"training": losses, **({"validation": held_out_losses} if split else {})}
    about = {"x_label": "epoch", "y_label": f"{settings.loss} loss", "x": epochs, "y": lines}
    return parameters.astype(float), {"epochs": curve[-1][0], "optimizer": settings.optimizer, "curve": about}
