"""Shapley values of the game v(S) = mean over background rows b of f(x in the inputs S, b in the others).

Both schemes list coalitions, each with a background row, and turn the outputs for those into values. They use every
background row by its weight, so the values sum exactly to f(x) - v(∅), and those of an additive f are exact.
"""

from __future__ import annotations

import math

import numpy as np


class AllCoalitions:
    """φ_j = Σ_S |S|! (d - |S| - 1)! / d! (v(S + j) - v(S)), over the S without j."""

    def __init__(self, n_inputs: int, weights: np.ndarray) -> None:
        self.weights = weights / weights.sum()
        self.members = (np.arange(2**n_inputs)[:, None] >> np.arange(n_inputs) & 1).astype(bool)
        of_size = np.array([1 / (n_inputs * math.comb(n_inputs - 1, size)) for size in range(n_inputs)])
        sizes = self.members.sum(axis=1, keepdims=True)
        self.factors = np.where(self.members, of_size[sizes - 1], -of_size[np.minimum(sizes, n_inputs - 1)])
        self.count = (len(self.members) - 2) * len(weights)

    def coalitions(self, part: slice) -> tuple[np.ndarray, np.ndarray]:
        """For some of the `count` evaluations: the (evaluations, inputs) mask of S, and the background row."""
        coalition, row = np.divmod(np.arange(part.start, part.stop), len(self.weights))
        return self.members[1 + coalition], row

    def values(self, outputs: np.ndarray, of_background: np.ndarray, of_row: float) -> np.ndarray:
        game = np.r_[self.weights @ of_background, outputs.reshape(-1, len(self.weights)) @ self.weights, of_row]
        return (game - game[0]) @ self.factors


class SampledOrders:
    """Each walk turns a background row into x, one input at a time in a random order, and credits each with its step.

    Štrumbelj and Kononenko (2014), Knowledge and Information Systems 41, 647. Every second order is the one before it
    reversed. On one background row, such a pair is exact for interactions of two inputs.
    """

    def __init__(self, n_inputs: int, weights: np.ndarray, walks_each: int, rng: np.random.Generator) -> None:
        self.rows = np.repeat(np.arange(len(weights)), walks_each)
        self.weights = weights[self.rows] / weights[self.rows].sum()
        forward = rng.permuted(np.tile(np.arange(n_inputs), (-(-len(self.rows) // 2), 1)), axis=1)
        self.turns = np.hstack([forward, n_inputs - 1 - forward]).reshape(-1, n_inputs)[: len(self.rows)]
        self.count = len(self.rows) * (n_inputs - 1)

    def coalitions(self, part: slice) -> tuple[np.ndarray, np.ndarray]:
        walk, step = np.divmod(np.arange(part.start, part.stop), self.turns.shape[1] - 1)
        return self.turns[walk] <= step[:, None], self.rows[walk]

    def values(self, outputs: np.ndarray, of_background: np.ndarray, of_row: float) -> np.ndarray:
        count = len(self.rows)
        paths = np.column_stack([of_background[self.rows], outputs.reshape(count, -1), np.full(count, of_row)])
        return self.weights @ np.take_along_axis(np.diff(paths, axis=1), self.turns, axis=1)
