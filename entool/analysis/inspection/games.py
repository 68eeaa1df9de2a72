"""Which model is evaluated on which background rows, so that Shapley values take little time.

They are linear in the model. So each member of a mean plays a game of its own, with other orders and other rows of the
default background. Together the members see far more of both than the whole ensemble could in the same time.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from entool.core.data import Context
from entool.core.evaluation import evaluate_model, is_plain_mean, model_task
from entool.core.model import Model, trained_parts
from entool.core.prediction import outputs_of, row_chunks
from entool.core.record import TrainingRows
from entool.core.tasks.task import Readout
from entool.numerics.shapley import AllCoalitions, SampledOrders
from entool.numerics.splits import GOLDEN_RATIO
from entool.runtime import pool
from entool.runtime.checks import check_memory

EXACT_INPUTS = 8
# For one row. The default ensemble on 30 inputs then takes a few tenths of a second.
EXACT_EVALUATIONS = 16_000  # of the whole model
SAMPLED_EVALUATIONS = 48_000  # of single members
MOST_ROWS = 600  # of the default background, for sampled orders
FEWEST_PAIRS = 4


@dataclass(frozen=True)
class Game:
    model: Model
    share: float
    readout: Readout
    background: np.ndarray
    outputs: np.ndarray  # for the background
    weights: np.ndarray  # they sum to 1
    scheme: AllCoalitions | SampledOrders

    @property
    def base(self) -> float:
        return self.share * float(self.weights @ self.outputs)

    def values(self, row: np.ndarray) -> np.ndarray:
        input_of_column = model_task(self.model).schema.input_of_column

        def outputs(part: slice) -> np.ndarray:
            inside, donors = self.scheme.coalitions(part)
            mixed = np.where(inside[:, input_of_column], row, self.background[donors])
            return self.readout.of(evaluate_model(self.model, mixed))

        parts = row_chunks(self.scheme.count, len(row))
        found = np.concatenate([np.empty(0), *pool.parallel_map(outputs, parts)])
        of_row = self.readout.of(evaluate_model(self.model, row[None]))[0]
        return self.share * self.scheme.values(found, self.outputs, of_row)


def games_for(model: Model, readout: Readout, background: np.ndarray | TrainingRows, context: Context) -> list[Game]:
    """Rows that the user gave are used whole, and the training rows as far as the time allows."""
    n_inputs = model_task(model).schema.n_inputs
    thrift = min(max(model.info.get("rows", 0) / MOST_ROWS, 1), 4)  # kinds such as rbf are the dearer, the more rows
    budget = SAMPLED_EVALUATIONS / thrift
    if isinstance(background, np.ndarray):
        rows, weights = background, np.full(len(background), 1 / len(background))
    else:
        count = max(64, EXACT_EVALUATIONS // 2**n_inputs) if n_inputs <= EXACT_INPUTS else int(MOST_ROWS / thrift**0.5)
        rows, weights = _training_rows(model, readout, background, count)
    exact = n_inputs <= EXACT_INPUTS or 2**n_inputs * len(rows) * _n_single_models(model) <= int(budget)
    n_bytes = 32 * len(rows) * (2**n_inputs if exact else n_inputs * max(1, len(model.members)))
    check_memory(n_bytes, f"A background of {len(rows):,} rows", "Give a sample of them.")
    if exact:
        outputs = readout.of(outputs_of(model, rows))
        return [Game(model, 1.0, readout, rows, outputs, weights, AllCoalitions(n_inputs, weights))]

    parts, shares = (model.members, model.weights) if is_plain_mean(model) else ((model,), np.ones(1))
    of_parts = np.array(pool.parallel_map(lambda part: readout.of(outputs_of(part, rows)), parts))
    costs = 2 * n_inputs * np.array([_n_single_models(part) for part in parts])
    pairs = np.maximum(FEWEST_PAIRS, np.rint(shares * budget / costs)).astype(int)  # of an order and its reverse
    dealt = _dealt(shares @ of_parts, weights, pairs)

    def game(at: int) -> Game:
        own, own_weights, walks_each = np.arange(len(rows)), weights, max(1, 2 * (pairs[at] // len(rows)))
        if pairs[at] < len(rows) and not isinstance(background, np.ndarray):
            own, walks_each = dealt[at], 2
            own_weights = _with_mean(of_parts[at, own], weights @ of_parts[at])
        scheme = SampledOrders(n_inputs, own_weights, walks_each, context.child(at).rng)
        background_of_it = rows if len(own) == len(rows) else rows[own]
        return Game(parts[at], float(shares[at]), readout, background_of_it, of_parts[at, own], own_weights, scheme)

    return [game(at) for at in range(len(parts))]


def _training_rows(model: Model, readout: Readout, kept: TrainingRows, count: int) -> tuple[np.ndarray, np.ndarray]:
    """With their weights, or so many that are spread over their outputs. An ensemble's held-out ones cost nothing."""
    weights, held_out = kept.weights[kept.sample], model.record.held_out
    if len(weights) <= count:
        return kept.X, weights / weights.sum()
    outputs = held_out[kept.sample] if model.members and held_out is not None else outputs_of(model, kept.X)
    return kept.X[_spread_over(readout.of(outputs), weights, count)], np.full(count, 1 / count)


def _dealt(outputs: np.ndarray, weights: np.ndarray, counts: np.ndarray) -> list[np.ndarray]:
    """So many rows for each player. Each hand is spread over the outputs, and together they hold all rows evenly."""
    turns = np.concatenate(
        [(np.arange(count) + (0.5 + at * GOLDEN_RATIO) % 1) / count for at, count in enumerate(counts)]
    )
    return np.split(_spread_over(outputs, weights, counts.sum())[turns.argsort().argsort()], np.cumsum(counts)[:-1])


def _n_single_models(model: Model) -> int:
    return max(1, sum(map(_n_single_models, trained_parts(model))))


def _spread_over(values: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """The rows at so many evenly spaced quantiles of the values."""
    order = np.argsort(values, kind="stable")
    cumulated = np.cumsum(weights[order])
    return order[np.searchsorted(cumulated, (np.arange(count) + 0.5) / count * cumulated[-1])]


def _with_mean(values: np.ndarray, mean: float) -> np.ndarray:
    """The weights nearest to equal ones that give these values that mean, unless one would have to be negative."""
    centered = values - values.mean()
    tilt = (mean - values.mean()) * centered / max(float(centered @ centered), 1e-300)
    tilt -= tilt.mean()
    return 1 / len(values) + (tilt if tilt.min() >= -1 / len(values) else np.zeros(len(values)))
