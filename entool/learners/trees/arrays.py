"""Binary trees as plain arrays, and the single-precision numbers that they work on.

Trees are a dict of "roots", "splits", "thresholds" and "values", laid out as entool_ext/trees.pyx describes. While
their leaves are still to be shrunk, "masses" holds the weight of the training rows in each.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from entool.core.changed_inputs import only_in
from entool.core.registry import Change
from entool.numerics.scaling import Scaler, of_columns, scale
from entool.numerics.statistics import ROUNDING, moments, reciprocal
from entool_ext import trees as kernel

Trees = Mapping[str, np.ndarray]

# A column's range is stretched to this, because scikit-learn never splits between values that differ by 1e-7 or less.
SPAN = 2.0**30
CENTER_ROWS = 32
LEAST_WEIGHT = 1e-12


def tree_scaler(X: np.ndarray) -> Scaler:
    """Centers on a middle value, so that neither an offset nor an outlier uses up the digits of single precision."""
    some = np.sort(X[:: 1 + len(X) // CENTER_ROWS], axis=0)
    center, width = some[len(some) // 2], np.ptp(X, axis=0)
    return {"center": center, "gain": SPAN * reciprocal(np.where(width > ROUNDING * np.abs(center), width, 0.0))}


def tree_inputs(scaler: Scaler, X: np.ndarray) -> np.ndarray:
    return scale(scaler, X).astype(np.float32, order="C")


def tree_targets(y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Standardized targets, their center and their spread. Rounded, they tie between splits alike in any units."""
    center, spread = moments(y, weights)
    return ((y - center) * reciprocal(spread)).astype(np.float32), center, spread


def tree_weights(weights: np.ndarray) -> np.ndarray:
    return np.maximum(weights, LEAST_WEIGHT).astype(np.float32)


def one_tree(columns: Any, low: Any, high: Any, thresholds: Any, values: np.ndarray) -> dict[str, np.ndarray]:
    """A tree from a library's arrays. Thresholds are rounded down, which no single-precision input can notice."""
    exact = np.asarray(thresholds, dtype=float)
    rounded = exact.astype(np.float32)
    return {
        "roots": np.array([0 if len(exact) else ~0], dtype=np.int32),
        "splits": np.column_stack([columns, low, high]).astype(np.int32),
        "thresholds": np.where(rounded > exact, np.nextafter(rounded, np.float32(-np.inf)), rounded),
        "values": values,
    }


def joined(parts: Sequence[Trees]) -> dict[str, np.ndarray]:
    """The trees of all parts, renumbered."""
    whole = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
    n_roots = n_splits = n_leaves = 0
    for part in parts:
        roots = whole["roots"][n_roots : n_roots + len(part["roots"])]
        splits = whole["splits"][n_splits : n_splits + len(part["splits"])]
        for links in (roots, splits[:, 1], splits[:, 2]):
            links += np.where(links < 0, np.int32(-n_leaves), np.int32(n_splits))
        n_roots, n_splits, n_leaves = n_roots + len(roots), n_splits + len(splits), n_leaves + len(part["values"])
    return whole


def summed(trees: Trees, inputs: np.ndarray) -> np.ndarray:
    """(rows, outputs) sums over the trees."""
    return kernel.summed(trees["roots"], trees["splits"], trees["thresholds"], trees["values"], inputs)


def shrunk(trees: Trees, strength: float) -> dict[str, np.ndarray]:
    """Hierarchical shrinkage: a split of rows with the total weight m counts m / (m + strength) times."""
    values = kernel.shrunk(trees["splits"], trees["values"], trees["masses"], strength) if strength else trees["values"]
    return {"roots": trees["roots"], "splits": trees["splits"], "thresholds": trees["thresholds"], "values": values}


def changed_inputs(scaler: Scaler, used: np.ndarray, changes: Iterable[Change]) -> Iterator[Change]:
    """Changes of X as changes of `tree_inputs`, without the columns that no split reads. `used` lists the others."""
    for columns, values in only_in(used, len(scaler["gain"]), changes):
        yield Change(columns, tree_inputs(of_columns(scaler, columns), values))
