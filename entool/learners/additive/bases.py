"""The factors from which `stepwise` builds its terms: standardized inputs, or hinges in them.

A term is a sorted tuple of factor numbers, and a candidate is a parent term times one more factor. For each candidate c
a set keeps c'r with the residuals r, and the part of c'c outside the model. A new orthonormal column q of the model
changes both by c'q alone. Parents, residuals and q come as rows, already multiplied by the roots of the weights.
"""

from __future__ import annotations

from itertools import chain, combinations_with_replacement, islice
from math import comb, log

import numpy as np

from entool.numerics.statistics import quantiles
from entool_ext import hinges as kernel

Term = tuple[int, ...]
NEW_SHARE = 1e-8  # of a candidate's squared length that must lie outside the model
SEED_PRODUCTS, MOST_SEEDS = 100_000_000, 500


class Monomials:
    """Each factor is one input, and may repeat in a term."""

    amplitude = None  # high powers are meant to cancel

    def __init__(self, Z: np.ndarray, degree: int) -> None:
        self.Z, self.degree, self.squared = Z, degree, np.square(Z)
        self.values = np.empty((0, len(Z)))
        self.aligned, self.outside, self.least = np.empty((3, 0, Z.shape[1]))

    def column(self, factor: int) -> np.ndarray:
        return self.Z[:, factor]

    def describe(self, factor: int) -> tuple[int, int, float]:
        """A factor's input, sign and knot."""
        return factor, 1, 0.0

    def seeds(self) -> list[Term]:
        """Terms that are parents though they are not in the model, so that a product needs no main effects."""
        lower = (combinations_with_replacement(range(self.Z.shape[1]), degree) for degree in range(1, self.degree))
        return list(islice(chain.from_iterable(lower), min(MOST_SEEDS, SEED_PRODUCTS // self.Z.size)))

    def add_parents(self, terms: list[Term], values: np.ndarray, residuals: np.ndarray, Q: np.ndarray) -> None:
        squared = np.square(values)
        squares, inside = squared @ self.squared, (values[:, None] * Q).reshape(-1, len(self.Z)) @ self.Z
        self.values = np.vstack([self.values, values])
        self.aligned = np.vstack([self.aligned, (values * residuals) @ self.Z])
        self.outside = np.vstack([self.outside, squares - np.square(inside).reshape(len(terms), len(Q), -1).sum(1)])
        self.least = np.vstack([self.least, NEW_SHARE * (squares + 1e-3 * squared.sum(axis=1, keepdims=True))])

    def project(self, Q: np.ndarray, amounts: np.ndarray) -> None:
        """The model gained the rows of Q, and the residuals lost amounts @ Q."""
        for q, amount in zip(Q, amounts, strict=True):
            inside = (self.values * q) @ self.Z
            self.aligned -= amount * inside
            self.outside -= np.square(inside)

    def gains(self) -> np.ndarray:
        """(parents, choices): how far each would lower the sum of squared residuals."""
        return np.where(self.outside > self.least, np.square(self.aligned) / self.outside, 0.0)

    def take(self, parent: int, choice: int) -> list[int]:
        """The factors of this choice, which is not offered again."""
        self.least[parent, choice] = np.inf
        return [choice]

    def cost(self, degree: int, n_inputs: int) -> float:
        """In degrees of freedom: the best of C useless terms gains about as much as 2 log C given ones would."""
        return 1 + log(comb(n_inputs + degree - 1, degree))


class Hinges:
    """max(z - knot, 0) and max(knot - z, 0), in pairs, at some quantiles of each input. A term uses an input once."""

    # The prior spread of a term over that of y. On six real sets, 3 let gross errors pass and 1 blurred precise data.
    amplitude = 2.0

    def __init__(self, Z: np.ndarray, degree: int, n_knots: int, span: int) -> None:
        """Each hinge term must be non-zero on `span` rows, and a product on twice as many."""
        n = len(Z)
        levels = np.linspace(span / n, 1 - (span + 1) / n, n_knots - 1) if n > 2 * span else np.zeros(n_knots - 1)
        self.Z, self.degree, self.span = Z, degree, span
        self.knots = quantiles(Z, np.ones(n), [0.0, *levels])  # the first makes a straight line
        bins = [knots.searchsorted(z, "right") - 1 for knots, z in zip(self.knots.T, Z.T, strict=True)]
        self.grid = kernel.Grid(Z, self.knots, np.transpose(bins))
        self.values, self.tables = np.empty((0, n)), np.empty((0, kernel.FIELDS, self.knots.size))

    def column(self, factor: int) -> np.ndarray:
        column, sign, knot = self.describe(factor)
        return np.maximum(sign * (self.Z[:, column] - knot), 0)

    def describe(self, factor: int) -> tuple[int, int, float]:
        side, choice = divmod(factor, self.knots.size)
        return choice % self.Z.shape[1], 1 - 2 * side, self.knots.item(choice)

    def seeds(self) -> list[Term]:
        return []

    def add_parents(self, terms: list[Term], values: np.ndarray, residuals: np.ndarray, Q: np.ndarray) -> None:
        tables, d = np.empty((len(terms), *self.tables.shape[1:])), self.Z.shape[1]
        self.grid.start(values, tables, residuals, self.span * (2 if terms[0] else 1), NEW_SHARE)
        self.grid.project(values, tables, Q, np.zeros(len(Q)))
        for table, term in zip(tables, terms, strict=True):
            for factor in term:
                table[kernel.LEAST : kernel.LEAST + 2, factor % d :: d] = np.inf
        self.values, self.tables = np.concatenate([self.values, values]), np.concatenate([self.tables, tables])

    def project(self, Q: np.ndarray, amounts: np.ndarray) -> None:
        self.grid.project(self.values, self.tables, Q, amounts)

    def gains(self) -> np.ndarray:
        return kernel.gains(self.tables)

    def take(self, parent: int, choice: int) -> list[int]:
        entry = self.tables[parent, :, choice]
        sides = [side for side in (0, 1) if entry[kernel.OUTSIDE + side] > entry[kernel.LEAST + side]]
        entry[kernel.LEAST : kernel.LEAST + 2] = np.inf
        return [side * self.knots.size + choice for side in sides]

    def cost(self, degree: int, n_inputs: int) -> float:
        """In degrees of freedom: the coefficient, the knot, and the choice among the inputs."""
        return 1.5 + 0.5 * degree + 0.5 * degree * log(n_inputs)


Factors = Monomials | Hinges
