"""Least squares on products of factors: a forward pass that adds the best extension of any term, then pruning."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from operator import mul

import numpy as np

from entool.learners.additive.bases import NEW_SHARE, Factors, Term
from entool.numerics.criteria import penalized
from entool.runtime.deadlines import checkpoint, seconds_left

EXACT = 1e-13  # y has length 1, and a smaller sum of squared residuals is rounding
PATIENCE = 4


class Forward:
    """The terms so far. The rows of `columns` are their weighted values, and those of `Q` an orthonormal basis."""

    def __init__(self, factors: Factors, y: np.ndarray, root: np.ndarray, costs: np.ndarray, most: int) -> None:
        """`root` has length 1, and y is already multiplied by it and centered."""
        self.factors, self.root, self.costs = factors, root, costs
        self.residuals, self.leverages = y, np.square(root)
        self.terms: list[Term] = [()]
        self.parents: list[Term] = []
        self.parent_costs: list[float] = []
        self.Q, self.columns = np.empty((2, most, len(y)))
        self.Q[0] = self.columns[0] = root
        self._extend([(), *factors.seeds()])

    def term_costs(self) -> np.ndarray:
        return self.costs[list(map(len, self.terms))]

    def _column(self, term: Term) -> np.ndarray:
        return reduce(mul, map(self.factors.column, term), self.root)

    def _extend(self, terms: list[Term]) -> None:
        parents = [term for term in terms if len(term) < self.factors.degree and term not in self.parents]
        if parents:
            values = np.array([self._column(term) for term in parents])
            self.factors.add_parents(parents, values, self.residuals, self.Q[: len(self.terms)])
            self.parents += parents
            self.parent_costs += [self.costs[len(term) + 1] for term in parents]

    def step(self) -> bool:
        """Add the candidate that gains most for its degree's cost, with its other side. False if there is none."""
        gains = self.factors.gains()
        gains /= np.array(self.parent_costs)[:, None]
        most = gains.max()
        if not most > EXACT / 100:
            return False
        parent, choice = divmod(int((gains >= (1 - 1e-6) * most).argmax()), gains.shape[1])
        before = len(self.terms)
        for factor in self.factors.take(parent, choice)[: len(self.Q) - before]:
            self._add(tuple(sorted((*self.parents[parent], factor))))
        new = self.Q[before : len(self.terms)]
        amounts = new @ self.residuals
        self.residuals = self.residuals - amounts @ new
        self.factors.project(new, amounts)
        self._extend(self.terms[before:])
        return True

    def _add(self, term: Term) -> None:
        column, Q = self._column(term), self.Q[: len(self.terms)]
        q = column - (Q @ column) @ Q
        q -= (Q @ q) @ Q
        outside = q @ q
        if outside > NEW_SHARE * (column @ column):
            q /= math.sqrt(outside)
            self.Q[len(Q)], self.columns[len(Q)] = q, column
            self.leverages += q * q
            self.terms.append(term)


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

    def judge(term_costs: np.ndarray, residuals: np.ndarray, leverages: np.ndarray) -> float:
        count, dof = len(term_costs), term_costs.sum()
        if criterion == "loo":  # leave-one-out knows the coefficients, and not that their terms were searched for
            dof, residuals = dof - count, residuals / np.maximum(1 - leverages, 1e-9)
        mse = max(residuals @ residuals, EXACT)
        if mse == EXACT and 2 * count <= n:  # no search finds an exact fit by chance
            dof = count
        if dof >= rows and count > 1:
            return np.inf
        return float(penalized("gcv" if criterion == "loo" else criterion, mse, dof, rows))

    most = min(most, n)
    forward, least, waited = Forward(factors, root * y, root, costs, most), np.inf, 0
    while len(forward.terms) < most and waited < PATIENCE + len(forward.terms) // 8:
        checkpoint()
        if forward.residuals @ forward.residuals <= EXACT or not forward.step() or seconds_left() < 0:
            break
        error = judge(forward.term_costs(), forward.residuals, forward.leverages)
        least, waited = (error, 0) if error < least else (least, waited + 1)
    found = _prune(forward, root * y, judge)
    return found if factors.amplitude is None else _damped(found, forward, root * y, rows * factors.amplitude**2)


def _damped(found: Selection, forward: Forward, y: np.ndarray, trust: float) -> Selection:
    """Minimizes |y - Σ bₖ cₖ|² + MSE / trust · Σ bₖ² var(cₖ), which leaves an exact fit as it is.

    Least squares gives nearly equal terms huge coefficients that cancel on the training rows, and not between them.
    """
    Q, columns = forward.Q[: len(forward.terms)], forward.columns[list(map(forward.terms.index, found.terms))]
    mse, R = np.square(y - found.coefficients @ columns).sum(), Q @ columns.T
    penalties = np.diag(np.sqrt(mse / trust * np.square(R[1:]).sum(axis=0)))  # the first row of R holds the means
    basis, triangle = np.linalg.qr(np.vstack([R, penalties]))
    return replace(found, coefficients=np.linalg.solve(triangle, (Q @ y) @ basis[: len(Q)]))


def _prune(forward: Forward, y: np.ndarray, judge: Callable[[np.ndarray, np.ndarray, np.ndarray], float]) -> Selection:
    """Drop the least useful term again and again, and keep the best model on the way.

    The coefficients are A Q y, with A = R^-1 at first. Row j of A is the direction that only term j reaches, so
    dropping the term projects that direction out of the other rows.
    """
    count, costs = len(forward.terms), forward.term_costs()
    Q, residuals, leverages = forward.Q[:count], forward.residuals, forward.leverages
    A = np.linalg.inv(np.triu(Q @ forward.columns[:count].T))
    loadings = Q @ y
    kept = np.arange(count)
    errors = np.empty(count)
    least = np.inf
    while True:
        coefficients = A @ loadings
        errors[len(kept) - 1] = error = judge(costs[kept], residuals, leverages)
        if error <= least:
            least, best, best_coefficients = error, kept, coefficients
        if len(kept) == 1:
            return Selection([forward.terms[at] for at in best], best_coefficients, errors)
        lengths = np.vecdot(A, A)
        losses = ((np.square(coefficients) / lengths + EXACT / 100) / costs[kept])[:0:-1]
        dropped = len(kept) - 1 - int((losses <= (1 + 1e-6) * losses.min()).argmax())
        direction, others = A[dropped] / math.sqrt(lengths[dropped]), kept != kept[dropped]
        column, A, kept = direction @ Q, A[others], kept[others]
        residuals, leverages = residuals + (direction @ loadings) * column, leverages - np.square(column)
        A -= (A @ direction)[:, None] * direction
