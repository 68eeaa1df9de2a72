"""The inputs of trees in the layout that the search for random splits reads: blocks of 32 columns, row by row."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from entool_ext.random_splits import LANES

CUTS, MOST_RANKS = 255, 4096


@dataclass(frozen=True)
class VectorLayout:
    """Few columns fill several lanes each, and so offer several thresholds to one pass over the rows."""

    columns: np.ndarray  # (blocks, LANES)
    blocks: np.ndarray  # (blocks, rows, LANES)
    copies: np.ndarray  # (blocks, LANES): how many lanes hold this lane's column

    @property
    def n_columns(self) -> int:
        return round((1 / self.copies).sum())


def vector_layout_of(inputs: np.ndarray, rng: np.random.Generator) -> VectorLayout:
    varying = np.flatnonzero(inputs.any(axis=0))  # they are centered on one of their values
    varying = rng.permutation(varying) if len(varying) else np.zeros(1, dtype=int)
    columns = np.resize(varying, (-(-len(varying) // LANES), LANES)).astype(np.int32)
    blocks = np.ascontiguousarray(inputs[:, columns].transpose(1, 0, 2))
    return VectorLayout(columns, blocks, np.bincount(columns.ravel())[columns])


def ranked_of(inputs: np.ndarray) -> np.ndarray:
    """(columns, ranks): each column's values in order, of at most MOST_RANKS rows."""
    return np.sort(np.ascontiguousarray(inputs[:: 1 + len(inputs) // MOST_RANKS].T), axis=1)


def cuts_of(layout: VectorLayout, ranked: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(blocks, CUTS, LANES) thresholds, each somewhere between two neighbouring values of its column."""
    width, n = ranked.shape
    rises = np.diff(ranked, axis=1, append=ranked[:, -1:]) > 0
    # For each position, the next one after which the value rises; past the last rise, that one.
    last = n - 1 - rises[:, ::-1].argmax(axis=1)
    following = np.minimum.accumulate(np.where(rises, np.arange(n), last[:, None])[:, ::-1], axis=1)[:, ::-1]
    count = min(CUTS, max(32, 4096 // len(layout.columns)))
    column = layout.columns[:, None]
    shape = (len(layout.columns), count, LANES)
    at = following[column, rng.integers(n, size=shape)]
    # Half the cuts follow the rows and half the distinct values, so that a rare value in a long tail gets its turn.
    places, counts = np.nonzero(rises | (np.arange(n) == last[:, None]))[1], np.maximum(rises.sum(axis=1), 1)
    by_value = places[np.cumsum(counts)[column] - 1 - (rng.random(shape) * counts[column]).astype(int)]
    at = np.where(rng.random(shape) < 0.5, by_value, at)
    low, high = ranked[column, at], ranked[column, np.minimum(at + 1, n - 1)]
    cuts = low + (high - low) * (0.05 + 0.9 * rng.random(shape, dtype=np.float32))
    return np.where(cuts < high, cuts, low).astype(np.float32)
