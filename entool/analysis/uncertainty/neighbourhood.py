"""The training rows that a model keeps, as points to measure distances from."""

from __future__ import annotations

import numpy as np

from entool.analysis.records import training_rows, training_units
from entool.core.model import Model, check_trained
from entool.numerics.scaling import scale, standard_scaler
from entool.numerics.statistics import moments
from entool.runtime import pool

CHUNK_CELLS = 1_000_000
NEAREST = 5  # a row's distance from the training rows is its mean distance from this many


class Neighbourhood:
    """Numbers are standardized, and what is missing is at the mean.

    Categories are one apart, and so are the ends of an ordered scale. An input with very many is not counted, as
    nearly all rows differ in it.
    """

    def __init__(self, model: Model, purpose: str, among: np.ndarray | None = None) -> None:
        record, schema = training_rows(model, purpose), check_trained(model)[1]
        kept = np.isin(record.sample, record.sample if among is None else among)
        self.rows, X = record.sample[kept], record.X[kept]
        self.units = training_units(model, record)[self.rows]
        if len(np.unique(self.units)) < 2:
            raise ValueError(f"{purpose} needs at least 2 independent rows that were held out. Train on more rows.")
        alike = np.ones(len(X))
        self._scaler = standard_scaler(np.where(np.isnan(X), moments(X, alike)[0], X), alike)
        for at, levels in enumerate(schema.categories):
            if at in schema.nominal_numbers:
                self._scaler["gain"][schema.columns_of(at)] = 0
            elif levels and at not in schema.numbered:
                self._scaler["gain"][schema.columns_of(at)] = max(2, schema.n_ordered(at) - 1) ** -0.5
        self.X, self.points = X, self.place(X)
        self.most_neighbours = len(self.rows) - np.bincount(self.units).max()

    def place(self, X: np.ndarray) -> np.ndarray:
        return np.nan_to_num(scale(self._scaler, X))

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
