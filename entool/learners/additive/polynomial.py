"""A sparse polynomial."""

from __future__ import annotations

from typing import Any

from entool.core.data import Context, Data
from entool.core.model import Fields, Model, constructed
from entool.core.registry import KINDS, Fitted
from entool.learners.additive import terms
from entool.learners.additive.bases import Monomials

__all__ = ["polynomial"]

MOST_INPUTS = 1000


def polynomial(degree: int = 3, max_terms: int | None = None, criterion: str = "loo", loss: str = "squared") -> Model:
    """Sparse polynomial regression on standardized features, with terms chosen by forward stepwise selection.

    A forward pass adds the best product of a feature and a lower term, and a backward pass prunes. The full set of
    terms is never built, so hundreds of features are fine; of more than 1,000, those that `select_inputs` would keep
    are used. Beyond one training range on either side, a feature has no further effect. Products of features level off
    likewise.

    Parameters
    ----------
    degree : int, default 3
        The highest degree of a term, up to 20. 2 gives a quadratic response surface.
    max_terms : int, optional
        The most terms besides the constant, up to 1,000. By default 100. Lower it for a shorter formula.
    criterion : {"loo", "gcv", "aic", "bic"}, default "loo"
        What chooses the number of terms: leave-one-out or generalized cross-validation, or an information criterion. A
        term that was picked from C of its degree counts as 1 + log C parameters. With grouped or ordered rows, "gcv"
        replaces "loo".
    loss : {"squared", "absolute", "huber", "hinge", "logistic"}, default "squared"
        "absolute" and "huber" resist outliers in y, and the last two classify. Terms are always chosen by least
        squares, for the robust losses with outliers drawn in. For any loss but the first, and with train's `eps`,
        `ridge` then fits their coefficients.

    Returns
    -------
    Model
        Untrained. Once trained, ``info`` has the number of ``"terms"``, the ``"columns"`` in use and the criterion's
        ``"curve"``.

    References
    ----------
    - Chen, S., Billings, S. A. and Luo, W. (1989). Orthogonal least squares methods and their application to non-linear
      system identification. *International Journal of Control* 50, 1873-1896. Here candidates grow from lower terms,
      and pruning follows.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(100, 30))
    >>> model = et.train(et.polynomial(degree=2), X, X[:, 3] * X[:, 20] + X[:, 5] ** 2)
    >>> model.info["columns"].tolist()
    [3, 5, 20]
    """
    return constructed("polynomial", terms.check_params(degree, max_terms, criterion, loss))


def fit(params: Fields, data: Data, context: Context) -> Fitted[terms.TermsState]:
    return terms.fit_terms(params, data, context, MOST_INPUTS, lambda Z: Monomials(Z, params["degree"]))


VARIETY: dict[str, Any] = {"structure": {"degree": [2, 3, 4]}, "training": {"criterion": ["loo", "aic", "bic"]}}
KINDS["polynomial"] = terms.terms_kind(polynomial, fit, VARIETY)
