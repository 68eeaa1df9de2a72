"""Filling a gap by running a nonlinear autoregression through it many times, and heeding where the runs should end."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from entool.core.data import Context, Data
from entool.core.evaluation import evaluate_model
from entool.core.fitting import fit_model
from entool.core.model import Model
from entool.core.schema import Schema
from entool.learners.neural.mlp import mlp
from entool.runtime import pool
from entool.runtime.deadlines import checkpoint
from entool.series.gaps.signal import Gap, Signal, rows_of

ORDER, FEWEST_WINDOWS = 16, 300
PATHS, BEYOND = 64, 4  # runs through each gap, and the rows that they go past it
BATCH, STEPS = 128, 400  # of the network's training
CHUNK_CELLS = 500_000
SHRINKAGE = 0.02


def forward_fills(signal: Signal, guess: np.ndarray, gaps: Sequence[Gap], context: Context) -> np.ndarray:
    """(rows of the gaps, channels), from the rows before each gap onwards. `guess` is complete."""
    ends = signal.window_ends(ORDER + 2)
    if len(ends) < FEWEST_WINDOWS:
        return guess[rows_of(gaps)]
    network, shocks = _autoregression(guess, ends, context)
    length = max(gap.stop - gap.start for gap in gaps) + BEYOND

    def some_fills(chunk: slice) -> list[np.ndarray]:
        starts = np.array([gap.start for gap in gaps[chunk]])
        past = guess[starts[:, None] - np.minimum(np.arange(ORDER + 1, 0, -1), signal.age[starts, None])]
        paths = _paths(network, past, shocks, length, context.child(chunk.start).rng)
        return [_conditioned(signal, gap, own) for gap, own in zip(gaps[chunk], paths, strict=True)]

    chunks = pool.chunks(len(gaps), max(1, CHUNK_CELLS // (PATHS * (ORDER + length) * guess.shape[1])))
    return np.concatenate([fill for fills in pool.parallel_map(some_fills, chunks) for fill in fills])


def backward_fills(signal: Signal, guess: np.ndarray, gaps: Sequence[Gap], context: Context) -> np.ndarray:
    """The same, from the rows after each gap backwards."""
    mirrored = [Gap(len(guess) - gap.stop, len(guess) - gap.start) for gap in gaps[::-1]]
    return forward_fills(signal.reversed(), guess[::-1], mirrored, context)[::-1]


def _autoregression(guess: np.ndarray, ends: np.ndarray, context: Context) -> tuple[Model, np.ndarray]:
    """A network from the latest changes to the next one, and its residuals."""
    changes = np.diff(guess[ends[:, None] + np.arange(-ORDER - 1, 1)], axis=1)
    X, y = changes[:, :-1].reshape(len(ends), -1), changes[:, -1]
    schema = Schema(X.shape[1], output_shape=y.shape[1:])
    data = Data(X, y, np.ones(len(y)), ends, len(guess), schema, ordered=True, gap=ORDER)
    network = fit_model(mlp((32, 32), epochs=1 + BATCH * STEPS // len(y), batch_size=BATCH), data, context)
    residuals = y - evaluate_model(network, X)
    return network, residuals - residuals.mean(axis=0)


def _paths(network: Model, past: np.ndarray, shocks: np.ndarray, length: int, rng: np.random.Generator) -> np.ndarray:
    """(gaps, paths, length, channels). Half of the paths get the other half's shocks, negated."""
    count, channels = len(past), past.shape[2]
    drawn = rng.choice(shocks, (count, PATHS // 2, length))
    before = np.repeat(np.diff(past, axis=1)[:, None], PATHS, axis=1)
    changes = np.concatenate([before, np.concatenate([drawn, -drawn], axis=1)], axis=2)
    flat = changes.reshape(count * PATHS, -1, channels)
    for step in range(length):
        checkpoint()
        flat[:, ORDER + step] += evaluate_model(network, flat[:, step : step + ORDER].reshape(len(flat), -1))
    return past[:, None, -1:] + changes[:, :, ORDER:].cumsum(axis=2)


def _conditioned(signal: Signal, gap: Gap, paths: np.ndarray) -> np.ndarray:
    """The mean of the paths, given the known values inside and after the gap, as if the paths were Gaussian."""
    length = gap.stop - gap.start
    seen = signal.values[gap.start : gap.stop + min(BEYOND, signal.left[gap.stop - 1])]
    mean, known = paths.mean(axis=0), np.nonzero(~np.isnan(seen))
    deviations = (paths - mean)[:, known[0], known[1]]
    products = deviations @ deviations.T
    products[np.diag_indices(PATHS)] += SHRINKAGE * products.trace() / max(1, len(known[0])) + 1e-12
    amounts = np.linalg.solve(products, deviations @ (seen[known] - mean[known]))
    return (mean + np.tensordot(amounts, paths - mean, 1))[:length]
