"""Least squares on products of factors: a forward pass that adds the best extension of any term, then pruning."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from entool.tools import pool
from entool.tools.criteria import penalized
from entool.tools.factor_sets import Factors, Term

NEW_SHARE = 1e-8  # of a candidate's squared length that must lie outside the model
EXACT = 1e-13  # y has length 1, and a smaller sum of squared residuals is rounding
PATIENCE = 4


class Forward:
    """The terms so far, as Q R with weighted rows, and what every candidate, a parent times a factor, would gain.

    For each candidate c it keeps c'r and the part of c'c outside Q. A new column q of Q changes them by c'q alone.
    """

    def __init__(self, factors: Factors, y: np.ndarray, root: np.ndarray) -> None:
        """`root` has length 1, and y is already multiplied by it and centered."""
        self.factors, self.root, self.residuals = factors, root, y
        self.terms: list[Term] = [()]
        self.Q, self.parents, self.values = root[:, None], list[Term](), np.empty((len(y), 0))
        self.aligned, self.outside, self.least = np.empty((3, factors.sides, factors.count, 0))
        self.crossed = np.empty((factors.count, 0))  # of the two sides' parts outside Q
        self._extend([(), *factors.seeds()])

    def column(self, term: Term) -> np.ndarray:
        return self.root * np.prod([self.factors.column(factor) for factor in term], axis=0)

    def _extend(self, terms: list[Term]) -> None:
        parents = [term for term in terms if len(term) < self.factors.degree and term not in self.parents]
        if not parents:
            return
        values = np.column_stack([self.column(term) for term in parents])
        against = values[:, :, None] * np.column_stack([self.residuals, self.Q])[:, None]
        products = self.factors.products(against.reshape(len(values), -1))
        products = products.reshape(*products.shape[:2], len(parents), -1)
        squares, inside = self.factors.squares(values, parents), products[..., 1:]
        outside = squares - np.einsum("sfpq,sfpq->sfp", inside, inside)
        self.parents, self.values = self.parents + parents, np.hstack([self.values, values])
        self.aligned, self.outside = np.dstack([self.aligned, products[..., 0]]), np.dstack([self.outside, outside])
        least = NEW_SHARE * (squares + 1e-3 * np.square(values).sum(axis=0))
        self.least = np.dstack([self.least, np.where(squares > 0, least, np.inf)])
        self.crossed = np.hstack([self.crossed, -np.einsum("fpq,fpq->fp", inside[0], inside[-1])])

    def step(self, costs: np.ndarray) -> bool:
        """Add the candidate that gains most for its degree's cost, with its other side. False if there is none."""
        usable = self.outside > self.least
        amounts = np.divide(self.aligned, self.outside, out=np.zeros(usable.shape), where=usable)
        gains = (amounts * self.aligned).max(axis=0)
        if self.factors.sides == 2:  # the second side, after the first
            outside = self.outside[1] - np.square(self.crossed) / self.outside[0]
            both = amounts[0] * self.aligned[0] + np.square(self.aligned[1] - amounts[0] * self.crossed) / outside
            gains = np.where(usable[0] & (outside > self.least[1]), both, gains)
        gains = (gains / costs[[len(parent) + 1 for parent in self.parents]]).T
        if not gains.max() > EXACT / 100:
            return False
        parent, factor = np.unravel_index((gains >= (1 - 1e-6) * gains.max()).argmax(), gains.shape)
        before = len(self.terms)
        for side in np.flatnonzero(usable[:, factor, parent]):
            self._add(tuple(sorted((*self.parents[parent], int(side * self.factors.count + factor)))))
        self.least[:, factor, parent] = np.inf
        self._extend(self.terms[before:])
        return True

    def _add(self, term: Term) -> None:
        column = self.column(term)
        q = column - self.Q @ (column @ self.Q)
        q -= self.Q @ (q @ self.Q)
        if not q @ q > NEW_SHARE * (column @ column):
            return
        q /= np.sqrt(q @ q)
        amount, inside = q @ self.residuals, self.factors.products(q[:, None] * self.values)
        self.terms, self.Q = [*self.terms, term], np.column_stack([self.Q, q])
        self.residuals = self.residuals - amount * q
        self.aligned -= amount * inside
        self.outside -= np.square(inside)
        self.crossed -= inside[0] * inside[-1]


@dataclass(frozen=True)
class Selection:
    terms: list[Term]  # the first is the constant
    coefficients: np.ndarray
    errors: np.ndarray  # the criterion for 1, 2, ... terms


def select_terms(
    factors: Factors, y: np.ndarray, weights: np.ndarray, costs: np.ndarray, criterion: str, most: int
) -> Selection:
    """At most `most` terms for a standardized y. A term of degree k counts as costs[k] degrees of freedom."""
    n, root = len(y), np.sqrt(weights / weights.sum())
    rows = max(1, round(1 / np.sum(root**4)))  # uneven weights count as fewer rows

    def judge(terms: list[Term], residuals: np.ndarray, leverages: np.ndarray) -> float:
        dof, mse = costs[[len(term) for term in terms]].sum(), max(residuals @ residuals, EXACT)
        if criterion == "loo":  # leave-one-out knows the coefficients, and not that their terms were searched for
            dof, mse = dof - len(terms), max(np.square(residuals / np.maximum(1 - leverages, 1e-9)).sum(), EXACT)
        if mse == EXACT and 2 * len(terms) <= n:  # no search finds an exact fit by chance
            dof = len(terms)
        value = penalized("gcv" if criterion == "loo" else criterion, np.array(mse), np.array(dof), rows)
        return float(value) if dof < rows or len(terms) == 1 else np.inf

    forward, least, waited = Forward(factors, root * y, root), np.inf, 0
    while len(forward.terms) + factors.sides <= min(most, n) and waited < PATIENCE + len(forward.terms) // 8:
        pool.checkpoint()
        if forward.residuals @ forward.residuals <= EXACT or not forward.step(costs) or pool.seconds_left() < 0:
            break
        error = judge(forward.terms, forward.residuals, np.einsum("ij,ij->i", forward.Q, forward.Q))
        least, waited = (error, 0) if error < least else (least, waited + 1)
    return _prune(forward, root * y, costs, judge)


def _prune(
    forward: Forward, y: np.ndarray, costs: np.ndarray, judge: Callable[[list[Term], np.ndarray, np.ndarray], float]
) -> Selection:
    """Drop the least useful term again and again, and keep the best model on the way.

    The coefficients are A Q'y, with A = R^-1 at first. Row j of A is the direction that only term j reaches, so
    dropping the term projects that direction out of the other rows.
    """
    terms, Q, residuals = list(forward.terms), forward.Q, forward.residuals
    A = np.linalg.inv(np.triu(Q.T @ np.column_stack([forward.column(term) for term in terms])))
    loadings, leverages = y @ Q, np.einsum("ij,ij->i", Q, Q)
    errors, least = np.empty(len(terms)), np.inf
    while True:
        coefficients = A @ loadings
        errors[len(terms) - 1] = error = judge(terms, residuals, leverages)
        if error <= least:
            least, best = error, Selection(list(terms), coefficients, errors)
        if len(terms) == 1:
            return best
        lengths = np.einsum("ij,ij->i", A, A)
        losses = ((np.square(coefficients) / lengths + EXACT / 100) / costs[[len(term) for term in terms]])[:0:-1]
        dropped = len(terms) - 1 - int((losses <= (1 + 1e-6) * losses.min()).argmax())
        direction = A[dropped] / np.sqrt(lengths[dropped])
        column = Q @ direction
        residuals, leverages = residuals + (direction @ loadings) * column, leverages - np.square(column)
        A = np.delete(A - np.outer(A @ direction, direction), dropped, axis=0)
        del terms[dropped]
