"""Accelerated failure time: a linear model of the log time, with errors of a given distribution."""

from __future__ import annotations

from typing import Any, cast

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model, constructed
from entool.core.registry import KINDS, Fitted
from entool.core.tasks.survival import Survival
from entool.learners.linear.eigen_ridge import size_refusal
from entool.learners.linear.likelihood_search import fit_linear
from entool.learners.linear.penalties import check_penalty
from entool.learners.linear.state import LinearState, linear_kind
from entool.numerics import hazard_link
from entool.numerics.likelihoods import DISTRIBUTIONS, AcceleratedFailure
from entool.numerics.statistics import moments
from entool.runtime.checks import check_choice

__all__ = ["aft"]


def aft(distribution: str = "lognormal", penalty: Any = None) -> Model:
    """The accelerated failure time (AFT) model: parametric survival regression, log-normal, log-logistic or Weibull.

    The features stretch or shrink time: log T = linear in X + scale x error.

    Parameters
    ----------
    distribution : {"lognormal", "loglogistic", "weibull"}, default "lognormal"
        That of the survival times. With the first two a feature's hazard ratio fades with time, as many do. "weibull"
        has proportional hazards, so it alone has `coefficients`, which are log hazard ratios. The intervals beside them
        are those of `cox`.
    penalty : float or list of floats, optional
        The strength of a ridge (L2) penalty, or candidates for it. The fit minimizes
        ``-log(likelihood) + penalty |slopes / scale|²/2`` on standardized features, so 0 gives maximum likelihood. The
        marginal likelihood chooses from a list, or from the default grid. With grouped or ordered rows, 5-fold
        cross-validation does.

    Returns
    -------
    Model
        Untrained. Once trained, ``info`` has the ``"scale"``, the chosen ``"penalty"`` and the ``"curve"`` of the
        criterion along the grid.

    References
    ----------
    - Kalbfleisch, J. D. and Prentice, R. L. (2002). *The Statistical Analysis of Failure Time Data*, 2nd edition.
      Wiley. The penalty is an addition.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=500)
    >>> time = np.exp(x + 0.5 * rng.normal(size=500))
    >>> model = et.train(et.aft(), x, np.c_[np.minimum(time, 3), time < 3], task="survival")
    >>> round(model.info["scale"], 1)
    0.5
    """
    distribution = check_choice("distribution", distribution, DISTRIBUTIONS)
    return constructed("aft", {"distribution": distribution, "penalty": check_penalty(penalty)})


def fit(params: Fields, data: Data, context: Context) -> Fitted[LinearState]:
    distribution, knots, time = params["distribution"], cast(Survival, data.task).grid.knots, data.y[:, :1]
    # A time of 0, such as a death on the first day, counts as half of the shortest other.
    logs = np.log(np.where(time > 0, time, time[time > 0].min(initial=knots[0]) / 2))
    center, spread = (value.item() for value in moments(logs, data.weights))
    unit = spread or 1.0
    y = np.hstack([(logs - center) / unit, data.y[:, 1:]])

    def likelihood_of(F: np.ndarray, rows: np.ndarray) -> AcceleratedFailure:
        return AcceleratedFailure(F, y[rows], data.weights[rows], distribution)

    found = fit_linear(likelihood_of, params["penalty"], data, context)
    a, b = found.own
    link = hazard_link.parametric(distribution, a * (np.log(knots) - center) / unit + b)
    return found.with_link(link, data, scale=float(unit / a))


def refusal(params: Fields, data: Data) -> str | None:
    return size_refusal("aft", *data.X.shape)


VARIETY: dict[str, Any] = {"structure": {"distribution": list(DISTRIBUTIONS)}, "training": {"penalty": [None, 0.1, 10]}}
KINDS["aft"] = linear_kind(aft, fit, tasks=("survival",), refusal=refusal, variety=VARIETY, tables=4)
