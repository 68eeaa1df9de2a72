"""The factors from which `stepwise` builds its terms: standardized inputs, or hinges in them.

A term is a sorted tuple of factor numbers. The factors are laid out as (sides, count), and the sides of one column
enter a model together.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, combinations_with_replacement, islice
from math import comb, log

import numpy as np

from entool.tools.scaling import quantiles

Term = tuple[int, ...]
SEED_PRODUCTS, MOST_SEEDS = 100_000_000, 500


class Inputs:
    """Each factor is one input, and may repeat in a term."""

    sides = 1

    def __init__(self, Z: np.ndarray, degree: int) -> None:
        self.Z, self.degree, self.count = Z, degree, Z.shape[1]
        self.squared = np.square(Z)

    def column(self, factor: int) -> np.ndarray:
        return self.Z[:, factor]

    def products(self, V: np.ndarray) -> np.ndarray:
        """(sides, count, columns of V): the sum over the rows of each factor times each column."""
        return (self.Z.T @ V)[None]

    def squares(self, V: np.ndarray, parents: list[Term]) -> np.ndarray:
        """The same for their squares, and 0 where a factor may not join the parent term whose values V holds."""
        return (self.squared.T @ np.square(V))[None]

    def seeds(self) -> Iterator[Term]:
        """Terms that may be extended though they are not in the model, so that a product needs no main effects."""
        lower = (combinations_with_replacement(range(self.count), degree) for degree in range(1, self.degree))
        return islice(chain.from_iterable(lower), min(MOST_SEEDS, SEED_PRODUCTS // self.Z.size))

    def cost(self, degree: int, n_inputs: int) -> float:
        """In degrees of freedom: the best of C useless terms gains about as much as 2 log C given ones would."""
        return 1 + log(comb(n_inputs + degree - 1, degree))


class Hinges:
    """max(z - knot, 0) and max(knot - z, 0), at some quantiles of each input. A term uses an input once.

    Sums over the rows between neighbouring knots, cumulated, give the products for all knots in one pass: Friedman's
    fast update.
    """

    sides = 2

    def __init__(self, Z: np.ndarray, degree: int, n_knots: int, span: int) -> None:
        """Each hinge term must be non-zero on `span` rows, and a product on twice as many."""
        from scipy.sparse import csc_array

        n, d = Z.shape
        levels = np.linspace(span / n, 1 - (span + 1) / n, n_knots - 1) if n > 2 * span else np.zeros(n_knots - 1)
        self.Z, self.degree, self.span, self.count = Z, degree, span, d * n_knots
        self.knots = quantiles(Z, np.ones(n), [0.0, *levels]).T  # the first makes a straight line
        # Slot 2k holds the rows at knot k, and slot 2k + 1 those between it and the next.
        slots = np.column_stack(
            [at.searchsorted(z, "left") + at.searchsorted(z, "right") for at, z in zip(self.knots, Z.T, strict=True)]
        )
        self.repeated = np.diff(self.knots, prepend=-np.inf) == 0
        rows, starts = ((slots - 1) * d + np.arange(d)).ravel(), np.arange(n + 1) * d
        self.powers = [csc_array(((Z**power).ravel(), rows, starts), (2 * self.count, n)) for power in range(3)]

    def column(self, factor: int) -> np.ndarray:
        column, sign, knot = self.describe(np.array(factor))
        return np.maximum(sign * (self.Z[:, column] - knot), 0)

    def describe(self, factors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each factor's input, sign and knot."""
        side, knot, column = np.unravel_index(factors, (2, *self.knots.T.shape))
        return column, 1 - 2 * side, self.knots[column, knot]

    def _sums(self, power: int, V: np.ndarray) -> np.ndarray:
        """Of z^power V over the rows above each knot, and over those below it: (2, count, columns of V)."""
        slots = (self.powers[power] @ V).reshape(2 * self.knots.shape[1], -1)
        for at in range(1, len(slots)):  # several times quicker than cumsum along this axis
            slots[at] += slots[at - 1]
        sums = np.empty((2, len(slots) // 2, slots.shape[1]))
        sums[0], sums[1, 0], sums[1, 1:] = slots[-1] - slots[::2], 0, slots[1:-1:2]
        return sums.reshape(2, self.count, -1)

    def products(self, V: np.ndarray) -> np.ndarray:
        products = self._sums(1, V) - self.knots.T.reshape(-1, 1) * self._sums(0, V)
        products[1] *= -1
        return products

    def squares(self, V: np.ndarray, parents: list[Term]) -> np.ndarray:
        knots, squared = self.knots.T.reshape(-1, 1), np.square(V)
        spans = np.array([self.span * (2 if parent else 1) for parent in parents])
        squares = self._sums(2, squared) - knots * (2 * self._sums(1, squared) - knots * self._sums(0, squared))
        squares *= (self._sums(0, (V != 0).astype(float)) >= spans) & ~self.repeated.T.reshape(-1, 1)
        for at, parent in enumerate(parents):
            for factor in parent:
                squares[:, factor % len(self.knots) :: len(self.knots), at] = 0
        return squares

    def seeds(self) -> Iterator[Term]:
        return iter(())

    def cost(self, degree: int, n_inputs: int) -> float:
        """In degrees of freedom: the coefficient, the knot, and the choice among the inputs."""
        return 1.5 + 0.5 * degree + 0.5 * degree * log(n_inputs)


Factors = Inputs | Hinges
