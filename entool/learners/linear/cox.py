"""Cox's proportional hazards."""

from __future__ import annotations

from typing import Any

from entool.core.data import Context, Data
from entool.core.model import Fields, Model, constructed
from entool.core.registry import KINDS, Fitted
from entool.learners.linear.eigen_ridge import size_refusal
from entool.learners.linear.likelihood_search import fit_linear
from entool.learners.linear.penalties import check_penalty
from entool.learners.linear.state import LinearState, linear_kind
from entool.numerics.likelihoods import Cox

__all__ = ["cox"]


def cox(penalty: Any = None) -> Model:
    """Cox proportional hazards regression for survival, with a ridge (L2) penalty on standardized features.

    Its `coefficients` are log hazard ratios, and ties are handled by Efron's method. It also suits far more features
    than events, as with genes.

    Parameters
    ----------
    penalty : float or list of floats, optional
        The regularization strength, or candidates for it. The fit minimizes
        ``-log(partial likelihood) + penalty |slopes|²/2``, with sample weights of mean 1. 0 gives the textbook's
        unpenalized fit. The marginal likelihood chooses from a list, or from the default grid. With grouped or ordered
        rows, 5-fold cross-validation does.

    Returns
    -------
    Model
        Untrained. Once trained, ``info["penalty"]`` is the chosen penalty and ``info["curve"]`` the criterion along the
        grid.

    References
    ----------
    - Cox, D. R. (1972). Regression models and life-tables. *Journal of the Royal Statistical Society B* 34, 187-220.
    - Efron, B. (1977). The efficiency of Cox's likelihood function for censored data. *Journal of the American
      Statistical Association* 72, 557-565.
    - Verweij, P. J. M. and van Houwelingen, H. C. (1994). Penalized likelihood in Cox regression. *Statistics in
      Medicine* 13, 2427-2436. Here Laplace's approximation of the marginal likelihood chooses the penalty for
      independent rows.

    Examples
    --------
    >>> y = [[5, 1], [8, 1], [12, 1], [20, 0], [3, 1], [4, 1], [6, 1], [9, 1]]
    >>> model = et.train(et.cox(penalty=0), {"smoker": [0, 0, 0, 0, 1, 1, 1, 1]}, y, task="survival")
    >>> et.coefficients(model).hazard_ratios.round(2)
    array([3.46])
    """
    return constructed("cox", {"penalty": check_penalty(penalty)})


def fit(params: Fields, data: Data, context: Context) -> Fitted[LinearState]:
    found = fit_linear(lambda F, rows: Cox(F, data.y[rows], data.weights[rows]), params["penalty"], data, context)
    return found.with_link(data.task.rates(data.y, data.weights).link(found.scores), data)


def refusal(params: Fields, data: Data) -> str | None:
    return size_refusal("cox", *data.X.shape)


VARIETY: dict[str, Any] = {"training": {"penalty": [None, 0.1, 10, 100]}}
KINDS["cox"] = linear_kind(cox, fit, tasks=("survival",), refusal=refusal, variety=VARIETY, tables=4)
