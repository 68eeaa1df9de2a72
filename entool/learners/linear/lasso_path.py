"""Lasso paths for several sets of rows at once. Each solves on a few columns, then checks that no other one belongs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from entool.runtime import pool
from entool.runtime.deadlines import seconds_left
from entool_ext import lasso as kernel

TOLERANCE = 1e-10
ALL_COLUMNS, FEWEST_ADDED = 100, 40  # up to the first, screening costs more than it saves


@dataclass(frozen=True)
class Stretch:
    """Some penalties' solutions. Along the first axis, the lasso and least squares on its columns."""

    columns: np.ndarray
    slopes: np.ndarray  # (2, penalties, columns)
    intercepts: np.ndarray  # (2, penalties)
    outputs: np.ndarray  # (2, penalties, rows)


class Working:
    """The fit to the rows whose share is positive, on its working set of columns. Z and y are standardized."""

    def __init__(self, Z: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        self.Z, self.shares = Z, weights / weights.sum()
        self.mean = float(self.shares @ y)
        self.y = y - self.mean
        self.columns, self.centers, self.slopes = np.empty(0, dtype=np.intp), np.empty(0), np.empty(0)
        self.centered, self.products, self.targets = np.empty((0, len(y))), np.empty((0, 0)), np.empty(0)
        if Z.shape[1] <= ALL_COLUMNS:
            self.add(np.arange(Z.shape[1]))

    def add(self, columns: np.ndarray) -> None:
        new = self.Z.take(columns, axis=1).T
        centers = new @ self.shares
        self.centered = np.vstack([self.centered, new - centers[:, None]])
        old, weighted = len(self.columns), self.centered[-len(columns) :] * self.shares
        products = np.empty((len(self.centered),) * 2)
        products[:old, :old], products[old:] = self.products, weighted @ self.centered.T
        products[:old, old:] = products[old:, :old].T
        self.products, self.targets = products, np.concatenate([self.targets, weighted @ self.y])
        self.columns, self.centers = np.concatenate([self.columns, columns]), np.concatenate([self.centers, centers])
        self.slopes = np.concatenate([self.slopes, np.zeros(len(columns))])

    def solve(self, penalties: np.ndarray) -> Stretch:
        slopes = np.zeros((2, len(penalties), 0))
        if len(self.columns):
            slopes = kernel.path(self.products, self.targets, self.slopes, penalties, TOLERANCE)
        return Stretch(self.columns, slopes, self.mean - slopes @ self.centers, self.mean + slopes @ self.centered)

    def admit(self, excess: np.ndarray) -> bool:
        """Add the columns whose gradient most exceeds the penalty, and some near them. False if none exceeds it."""
        excess[self.columns] = -np.inf
        if not excess.max() > 10 * TOLERANCE:
            return False
        count = min(max(FEWEST_ADDED, len(self.columns) // 2), len(excess) - len(self.columns))
        cut = np.partition(excess, -count)[-count]
        self.add(np.flatnonzero(excess >= cut - TOLERANCE)[: 2 * count])
        return True


def advance(fits: list[Working], penalties: np.ndarray) -> list[Stretch]:
    """Every fit's exact solutions for the next, decreasing penalties. One product with Z checks all of them."""
    stretches: dict[Any, Any] = {}
    unsettled = fits
    while unsettled:
        stretches.update(zip(unsettled, pool.parallel_map(lambda fit: fit.solve(penalties), unsettled), strict=True))
        unsettled = [fit for fit in unsettled if len(fit.columns) < fit.Z.shape[1]]
        if not unsettled or (seconds_left() < 0 and len(unsettled[0].columns)):
            break
        residuals = np.vstack([fit.shares * (fit.y + fit.mean - stretches[fit].outputs[0]) for fit in unsettled])
        gradients = np.abs(residuals @ fits[0].Z).reshape(len(unsettled), len(penalties), -1)
        excess = (gradients - penalties[:, None]).max(axis=1)
        unsettled = [fit for fit, its_excess in zip(unsettled, excess, strict=True) if fit.admit(its_excess)]
    for fit in fits:
        fit.slopes = stretches[fit].slopes[0, -1]
    return [stretches[fit] for fit in fits]
