"""Multivariate adaptive regression splines."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model, constructed
from entool.core.registry import KINDS, Fitted
from entool.learners.additive import terms
from entool.learners.additive.bases import Hinges

__all__ = ["mars"]

MOST_INPUTS, MOST_HINGES = 100, 600
FEWEST_KNOTS, MOST_KNOTS = 6, 64


def mars(degree: int = 2, max_terms: int | None = None, criterion: str = "loo", loss: str = "squared") -> Model:
    """Multivariate adaptive regression splines (MARS): a sum of products of hinges max(±(x - knot), 0).

    A forward pass adds the best pair of hinges, times a term that is already there, and a backward pass prunes. Knots
    lie at up to 64 quantiles of each feature. Of more than 100 features, those that `select_inputs` would keep are
    used. Beyond one training range on either side, a feature has no further effect. Products of features level off
    likewise. A slight penalty, in proportion to the noise, keeps nearly equal terms from huge coefficients of opposite
    sign.

    Parameters
    ----------
    degree : int, default 2
        The most features that interact in one term. 1 gives an additive model.
    max_terms : int, optional
        The most terms besides the constant, up to 1,000. By default 100. Lower it for a shorter formula.
    criterion : {"loo", "gcv", "aic", "bic"}, default "loo"
        What chooses the number of terms: leave-one-out or generalized cross-validation, or an information criterion.
        Each term counts as two or more parameters, for the search that found it. With grouped or ordered rows, "gcv"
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
    - Friedman, J. H. (1991). Multivariate adaptive regression splines. *Annals of Statistics* 19, 1-67. There every
      value of a feature may be a knot, and "gcv" prunes.

    Examples
    --------
    >>> x = np.linspace(0, 2 * np.pi, 100)
    >>> model = et.train(et.mars(), x, np.sin(x))
    >>> bool(np.abs(et.predict(model, x) - np.sin(x)).max() < 0.02)
    True
    """
    return constructed("mars", terms.check_params(degree, max_terms, criterion, loss))


def fit(params: Fields, data: Data, context: Context) -> Fitted[terms.TermsState]:
    def hinges(Z: np.ndarray) -> Hinges:
        n, d = Z.shape
        n_knots = min(max(FEWEST_KNOTS, MOST_HINGES // d), MOST_KNOTS, 2 + n // 3)
        # A hinge on a few extreme rows would fit their noise, and the more inputs the likelier there is one.
        span = max(1, min(round(5 + 2 * np.log2(d)), n // 4))
        return Hinges(Z, params["degree"], n_knots, span)

    return terms.fit_terms(params, data, context, MOST_INPUTS, hinges)


VARIETY: dict[str, Any] = {"structure": {"degree": [1, 2, 3]}, "training": {"criterion": ["loo", "aic", "bic"]}}
KINDS["mars"] = terms.terms_kind(mars, fit, VARIETY)
