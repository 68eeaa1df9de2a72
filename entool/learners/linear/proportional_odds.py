"""Ordinal logistic regression."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model, constructed
from entool.core.registry import KINDS, Fitted
from entool.learners.linear.eigen_ridge import size_refusal
from entool.learners.linear.likelihood_search import fit_linear
from entool.learners.linear.penalties import check_penalty
from entool.learners.linear.state import LinearState, linear_kind
from entool.numerics.grade_link import PSEUDO_ROWS, GradeLink
from entool.numerics.likelihoods import CumulativeLogit

__all__ = ["proportional_odds"]


def proportional_odds(penalty: Any = None) -> Model:
    """Ordinal logistic regression: the proportional odds (cumulative logit) model, with a ridge (L2) penalty.

    The log odds of exceeding each grade are its own intercept plus one linear score. Its `coefficients` are the log
    odds ratios of a higher grade. It is for ``task="ordinal"``.

    Parameters
    ----------
    penalty : float or list of floats, optional
        The regularization strength, or candidates for it. The fit minimizes ``-log(likelihood) + penalty |slopes|²/2``
        on standardized features, so 0 gives maximum likelihood. The marginal likelihood chooses from a list, or from
        the default grid. With grouped or ordered rows, 5-fold cross-validation does.

    Returns
    -------
    Model
        Untrained. Once trained, ``info["penalty"]`` is the chosen penalty and ``info["curve"]`` the criterion along the
        grid.

    References
    ----------
    - McCullagh, P. (1980). Regression models for ordinal data. *Journal of the Royal Statistical Society B* 42,
      109-142. The penalty is an addition.

    Examples
    --------
    >>> model = et.train(et.proportional_odds(), range(12), [1, 1, 1, 2, 1, 2, 2, 3, 2, 3, 3, 3], task="ordinal")
    >>> et.predict(model, [0, 5.5, 11]).tolist()
    [1, 2, 3]
    """
    return constructed("proportional_odds", {"penalty": check_penalty(penalty)})


def fit(params: Fields, data: Data, context: Context) -> Fitted[LinearState]:
    def likelihood_of(F: np.ndarray, rows: np.ndarray) -> CumulativeLogit:
        y = data.y[rows]
        return CumulativeLogit(F, y, data.weights[rows], np.where(y.any(axis=0), 0.0, PSEUDO_ROWS))

    found = fit_linear(likelihood_of, params["penalty"], data, context)
    return found.with_link(GradeLink(intercepts=found.own, slope=1.0, own=0.0), data)


def refusal(params: Fields, data: Data) -> str | None:
    return size_refusal("proportional_odds", *data.X.shape)


VARIETY: dict[str, Any] = {"training": {"penalty": [None, 0.1, 1, 10]}}
KINDS["proportional_odds"] = linear_kind(proportional_odds, fit, tasks=("ordinal",), refusal=refusal, variety=VARIETY)
