"""A kernel on learned coordinates, kept as a dict of arrays.

Standardized inputs s become coordinates z = (gains warp(s)) mixing, and the covariance of two rows is
k(z, z') + OFFSET + trend s.s' / inputs. The kernels k are defined in entool_ext/simd/rbf.h.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from entool.runtime import pool
from entool_ext import rbf

Covariance = Mapping[str, Any]

FAMILIES = {"gaussian": 0, "matern": 1, "anova": 2}
OFFSET = 1.0  # the variance of the constant term
BENDS = 3
WORK_OF_A_JOB = 8_000_000  # rows x centers x (inputs + 10): a few milliseconds


def place_bends(S: np.ndarray) -> dict[str, np.ndarray]:
    """Sigmoids that follow each input's quantiles, so that a warp can stretch where the rows are dense."""
    marks = np.quantile(S, (np.arange(2 * BENDS + 1) + 0.3) / (2 * BENDS + 0.6), axis=0)
    return {"middles": marks[1::2].copy(), "spans": np.maximum(marks[2::2] - marks[:-1:2], 0.1)}


def warp_basis(bends: Mapping[str, np.ndarray], S: np.ndarray) -> np.ndarray:
    """(1 + BENDS, rows, inputs): the input itself, and its sigmoids."""
    t = (S - bends["middles"][:, None]) / bends["spans"][:, None]
    return np.concatenate([S[None], t / np.sqrt(1 + t * t)])


def coordinates(covariance: Covariance, S: np.ndarray) -> np.ndarray:
    if "warp" in covariance:
        bends = covariance["bends"]
        S = rbf.warped(np.ascontiguousarray(S), bends["middles"], bends["spans"], covariance["warp"])
    Z = S * covariance["gains"]
    return Z @ covariance["mixing"] if "mixing" in covariance else Z


def linear_features(covariance: Covariance, S: np.ndarray) -> np.ndarray:
    """F with F F' = OFFSET + the linear part."""
    return np.column_stack([np.full(len(S), OFFSET**0.5), S * slope_scale(covariance)])


def slope_scale(covariance: Covariance) -> float:
    return float(np.sqrt(covariance["trend"] / len(covariance["gains"])))


def packed(covariance: Covariance, Z: np.ndarray) -> np.ndarray:
    return rbf.pack(covariance["family"], covariance["shape"], Z)


def _row_jobs(n_rows: int, centers: np.ndarray) -> list[slice]:
    rows = WORK_OF_A_JOB // (len(centers) * rbf.PACKED_BY * (centers.shape[1] + 10))
    return pool.chunks(n_rows, (rows // rbf.PACKED_BY + 1) * rbf.PACKED_BY)


def kernel_matrix(covariance: Covariance, Z: np.ndarray, centers: np.ndarray, lower: bool = False) -> np.ndarray:
    """k between the rows and the packed centers, whose padding gives extra columns. `lower` skips the rest."""
    K = np.zeros((len(Z), len(centers) * rbf.PACKED_BY))

    def fill(rows: slice) -> None:
        needed = centers[: -(-rows.stop // rbf.PACKED_BY)] if lower else centers
        rbf.matrix(covariance["family"], covariance["shape"], Z[rows], needed, K[rows])

    pool.parallel_map(fill, _row_jobs(len(Z), centers))
    return K


def kernel_sums(covariance: Covariance, Z: np.ndarray, centers: np.ndarray, amplitudes: np.ndarray) -> np.ndarray:
    """K amplitudes', without ever holding K."""
    family, shape = covariance["family"], covariance["shape"]
    if len(Z) <= rbf.PACKED_BY:
        return rbf.evaluate(family, shape, Z, centers, amplitudes)
    jobs = _row_jobs(len(Z), centers)
    return np.concatenate(
        pool.parallel_map(lambda rows: rbf.evaluate(family, shape, Z[rows], centers, amplitudes), jobs)
    )
