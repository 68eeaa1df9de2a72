"""The training rows that a model keeps, as points to measure distances from."""

from __future__ import annotations

import numpy as np

from entool.core.judged import training_units
from entool.core.model import Model, check_trained
from entool.core.record import TrainingRows
from entool.core.schema import Schema
from entool.numerics.scaling import scale, standard_scaler
from entool.numerics.statistics import moments, robust_moments
from entool.runtime import pool

CHUNK_CELLS = 1_000_000
NEAREST = 5  # a row's distance from the training rows is its mean distance from this many
FENCE = 10.0  # robust standard deviations. One cell within them can hardly double the spread of 30 rows


class Neighbourhood:
    """Numbers are standardized, without their wild cells, and what is missing is at the mean.

    Categories are one apart, and so are the ends of an ordered scale. An input with very many is not counted, as
    nearly all rows differ in it. A recording counts by its outline.
    """

    def __init__(self, model: Model, record: TrainingRows, purpose: str, among: np.ndarray | None = None) -> None:
        schema = check_trained(model)[1]
        kept = np.isin(record.sample, record.sample if among is None else among)
        self.rows, X = record.sample[kept], record.X[kept]
        self.units = training_units(model, record)[self.rows]
        if len(np.unique(self.units)) < 2:
            raise ValueError(f"{purpose} needs at least 2 independent rows that were held out. Train on more rows.")
        alike = np.ones(len(X))
        wild = _wild_cells(X, schema)
        tame = np.where(wild, np.nan, X)
        self._scaler = standard_scaler(np.where(np.isnan(tame), moments(tame, alike)[0], tame), alike)
        self._with_wild_cells = wild.any(axis=0)
        for at, levels in enumerate(schema.categories):
            if at in schema.nominal_numbers:
                self._scaler["gain"][schema.columns_of(at)] = 0
            elif levels and at not in schema.numbered:
                self._scaler["gain"][schema.columns_of(at)] = max(2, schema.n_ordered(at) - 1) ** -0.5
        self.width = X.shape[1]
        self.points = self.place(X)
        self.most_neighbours = len(self.rows) - np.bincount(self.units).max()

    def place(self, X: np.ndarray) -> np.ndarray:
        points = np.nan_to_num(scale(self._scaler, X[:, : self.width]))
        # Only the logarithm counts of how far a value is beyond the fence, so that those cells set no scale later.
        some = points[:, self._with_wild_cells]
        within = np.clip(some, -FENCE, FENCE)
        points[:, self._with_wild_cells] = within + np.sign(some) * np.log1p(np.abs(some - within))
        return points

    def neighbours(self, points: np.ndarray, queries: np.ndarray | None, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The nearest of `points`, one for each kept row, and their distances; nearest first.

        Without queries, those of the kept rows themselves. Each ignores its own group or block, as a new row has none.
        """
        k, own = min(k, self.most_neighbours), queries is None
        asked, half_lengths = points if queries is None else queries, np.square(points).sum(axis=1) / 2

        def search(part: slice) -> tuple[np.ndarray, np.ndarray]:
            ranking = half_lengths - asked[part] @ points.T
            if own:
                ranking[self.units[part, None] == self.units] = np.inf
            found = np.argpartition(ranking, k - 1, axis=1)[:, :k]
            distances = np.linalg.norm(points[found] - asked[part, None], axis=2)
            order = np.argsort(distances, axis=1)
            return np.take_along_axis(found, order, axis=1), np.take_along_axis(distances, order, axis=1)

        size = max(1, CHUNK_CELLS // max(len(points), k * points.shape[1]))
        parts = pool.parallel_map(search, pool.chunks(len(asked), size) or [slice(0)])
        return np.concatenate([found for found, _ in parts]), np.concatenate([distances for _, distances in parts])


def _wild_cells(X: np.ndarray, schema: Schema) -> np.ndarray:
    """The numbers that are far from their column's median."""
    wild = np.zeros(X.shape, dtype=bool)
    numeric = np.array([not schema.levels_of(at) for at in range(schema.n_inputs)])
    numeric = numeric[schema.input_of_column[: X.shape[1]]]
    complete = ~np.isnan(X).any(axis=0)
    some_known = np.flatnonzero(numeric & ~complete & ~np.isnan(X).all(axis=0))[:, None]
    for columns in [np.flatnonzero(numeric & complete), *some_known]:
        rows = np.flatnonzero(~np.isnan(X[:, columns]).any(axis=1))
        values = X[np.ix_(rows, columns)]
        median, spread = robust_moments(values, np.ones(len(rows)))
        deviations = np.abs(values - median)
        # Where most values tie, as in a column of yes and no, the others say how far is usual.
        for at in np.flatnonzero(((deviations == 0).mean(axis=0) > 0.5) & deviations.any(axis=0)):
            spread[at] = np.median(deviations[deviations[:, at] > 0, at])
        wild[np.ix_(rows, columns)] = (deviations > FENCE * spread) & (spread > 0)
    return wild
