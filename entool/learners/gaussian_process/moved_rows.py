"""A network's outputs after single inputs change, from the squared distances before: see core/changed_inputs.py.

|z' - c|² = |z - c|² - (z_j - c_j)² + (z'_j - c_j)² costs the same however many inputs there are.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from entool.core.registry import Change
from entool.learners.gaussian_process.amplitudes import Network, Packed, network_outputs
from entool.learners.gaussian_process.covariance import FAMILIES, Covariance, coordinates
from entool.runtime.deadlines import checkpoint
from entool_ext import rbf

FEWEST_INPUTS = 24  # for each one that changes. With fewer, exp costs more than the distances do
FARTHEST = 100.0  # beyond this coordinate the subtraction would lose the digits of small distances


def is_separable(covariance: Covariance, S: np.ndarray) -> bool:
    """Whether each input moves one term of one distance, and that is worth using."""
    plain = covariance["family"] != FAMILIES["anova"] and "mixing" not in covariance
    return plain and S.shape[1] >= FEWEST_INPUTS and bool(np.abs(coordinates(covariance, S)).max() < FARTHEST)


def moved_outputs(
    covariance: Covariance, network: Network, layout: Packed, S: np.ndarray, changes: Iterable[Change]
) -> Iterator[np.ndarray]:
    """S and the changes are standardized."""
    Z, amplitudes = coordinates(covariance, S), layout[1]
    centers = np.zeros((S.shape[1], amplitudes.shape[1]))
    centers[:, : len(network["centers"])] = network["centers"].T
    squares = (-2 * Z) @ centers
    squares += np.square(Z).sum(axis=1, keepdims=True)
    squares += np.square(centers).sum(axis=0)
    linear = S @ network["slopes"] + network["intercepts"]
    unchanged = network_outputs(covariance, network, layout, S)
    for columns, values in changes:
        checkpoint()
        if not len(columns):
            yield unchanged
        elif len(columns) * FEWEST_INPUTS > S.shape[1]:
            yield network_outputs(covariance, network, layout, Change(columns, values).applied_to(S))
        else:
            before, after = Z.take(columns, axis=1), coordinates(_of_columns(covariance, columns), values)
            radial = rbf.moved(
                covariance["family"], covariance["shape"], squares, before, after, centers[columns], amplitudes
            )
            yield radial + linear + (values - S[:, columns]) @ network["slopes"][columns]


def _of_columns(covariance: Covariance, columns: np.ndarray) -> Covariance:
    """What `coordinates` needs for these inputs alone."""
    own = {key: covariance[key].take(columns, axis=-1) for key in ("gains", "warp") if key in covariance}
    if "warp" in covariance:
        own["bends"] = {key: table.take(columns, axis=1) for key, table in covariance["bends"].items()}
    return own
