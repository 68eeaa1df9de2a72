"""Ridge regression as the MATLAB toolbox does it: always least squares, with eps only in the choice of the penalty."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model
from entool.core.registry import KINDS, Fitted
from entool.learners.inner_validation import first_best, inner_splits
from entool.learners.linear.eigen_ridge import Eigenbasis, factorize, size_refusal
from entool.learners.linear.penalties import check_penalty
from entool.learners.linear.state import LinearState, linear_kind, linear_state
from entool.numerics.losses import Squared
from entool.numerics.statistics import moments
from entool.runtime import pool
from entool.runtime.checks import check_number

__all__: list[str] = []  # its constructor is in entool.matlab


def grid_ridge(penalty: Any = 1.0, cutoff: float = 1e-9, least_spread: float = 0.0, mean_weight: float = 1.0) -> Model:
    """Minimize Σ w r² + penalty |slopes|², with weights whose mean is `mean_weight`.

    Inputs whose standard deviation is below `least_spread` have no say, nor have directions whose singular value is at
    most `cutoff` sqrt(rows).
    """
    params = {
        "penalty": check_penalty(0.0 if penalty is None else penalty),
        "cutoff": check_number("cutoff", cutoff, 0),
        "least_spread": check_number("least_spread", least_spread, 0),
        "mean_weight": check_number("mean_weight", mean_weight, 0, strict=True),
    }
    return Model("grid_ridge", params)


def _eigenbasis(params: Fields, X: np.ndarray, y: np.ndarray, weights: np.ndarray, least_penalty: float) -> Eigenbasis:
    X = np.where(moments(X, np.ones(len(X)))[1] >= params["least_spread"], X, 0.0)
    whole = factorize(X, y, weights, "unweighted", least_penalty)
    kept = np.sqrt(whole.eigenvalues * params["mean_weight"] / len(X)) > params["cutoff"]
    basis, scores = (None if part is None else part.compress(kept, axis=1) for part in (whole.basis, whole.scores))
    return replace(
        whole, eigenvalues=whole.eigenvalues[kept], loadings=whole.loadings[kept], basis=basis, scores=scores
    )


def _slopes(eigen: Eigenbasis, penalties: np.ndarray) -> np.ndarray:
    return eigen.slopes((1 - eigen.removed(penalties)) * eigen.loadings)


def fit(params: Fields, data: Data, context: Context) -> Fitted[LinearState]:
    grid = np.atleast_1d(params["penalty"])
    penalties = grid / params["mean_weight"]
    eigen = _eigenbasis(params, data.X, data.y, data.weights, penalties.min())
    splits = [] if data.independent else inner_splits(data, context)
    inner = [_eigenbasis(params, data.X[rows], data.y[rows], data.weights[rows], penalties.min()) for rows, _ in splits]

    def held_out_residuals(some: np.ndarray) -> np.ndarray:
        if data.independent:
            return eigen.leave_one_out(some)[0][:, 0]
        residuals = np.full((len(data), len(some)), np.nan)
        for part, (_, test) in zip(inner, splits, strict=True):
            residuals[test] = data.y[test] - part.mean - (data.X[test] - part.center) @ _slopes(part, some)
        return residuals

    def errors_of(some: slice) -> np.ndarray:
        return data.weights @ np.nan_to_num(Squared(data.eps).value(np.zeros(1), held_out_residuals(penalties[some])))

    errors = np.concatenate(pool.parallel_map(errors_of, pool.chunks(len(grid), max(1, 1_000_000 // len(data)))))
    if len(eigen.eigenvalues) >= len(data) - 1:  # with no penalty, every leverage is 1
        errors[grid == 0] = np.inf
    best = int(first_best(errors))
    state = linear_state(eigen.center, _slopes(eigen, penalties[[best]]), eigen.mean)
    return Fitted(state, {"penalty": grid[best]}, data.y - held_out_residuals(penalties[[best]]))


def refusal(params: Fields, data: Data) -> str | None:
    return size_refusal("ridge", *data.X.shape)


KINDS["grid_ridge"] = linear_kind(grid_ridge, fit, eps=True, outputs="each", refusal=refusal)
