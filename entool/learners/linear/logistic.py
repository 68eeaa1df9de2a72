"""Logistic regression."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model, constructed
from entool.core.registry import KINDS, Fitted
from entool.learners.inner_validation import error_curve, inner_splits
from entool.learners.linear.class_scores import class_probabilities, class_state
from entool.learners.linear.eigen_ridge import factorize, size_refusal
from entool.learners.linear.logistic_path import large_logistic_fit, logistic_path
from entool.learners.linear.penalties import check_penalty, strongest_first
from entool.learners.linear.penalty_search import PATIENCE, default_penalties, design, logistic_objective, search
from entool.learners.linear.state import LinearState, linear_kind
from entool.numerics.losses import LogLoss
from entool.numerics.probabilities import softmax

__all__ = ["logistic"]

# The search for the penalty factorizes a matrix of this many coefficients. Beyond it, it uses the largest components.
MOST_COEFFICIENTS = 400
SEARCH_TOLERANCE = 1e-2  # in units of the summed log loss


def logistic(penalty: Any = None) -> Model:
    """Logistic regression, binary or multinomial, with a ridge (L2) penalty on standardized features.

    It only classifies. Newton's method fits it along the grid of penalties. Of more than 400 coefficients the search
    uses those of the largest principal components, and conjugate gradients make the final fit on all.

    Parameters
    ----------
    penalty : float or list of floats, optional
        The regularization strength, or candidates for it. The fit minimizes ``sum(w log loss) + penalty |slopes|²/2``,
        with sample weights w of mean 1: this is 1 / ``C`` in scikit-learn, and 0 gives maximum likelihood. Approximate
        leave-one-out cross-validation chooses from a list, or from the default grid. With grouped or ordered rows,
        5-fold cross-validation does.

    Returns
    -------
    Model
        Untrained. Once trained, ``info["penalty"]`` is the chosen penalty and ``info["curve"]`` the log loss along the
        grid.

    References
    ----------
    - le Cessie, S. and van Houwelingen, J. C. (1992). Ridge estimators in logistic regression. *Applied Statistics* 41,
      191-201.
    - Rad, K. R. and Maleki, A. (2020). A scalable estimate of the out-of-sample prediction error via approximate
      leave-one-out cross-validation. *Journal of the Royal Statistical Society B* 82.

    Examples
    --------
    >>> model = et.train(et.logistic(), [1, 2, 3, 4, 6, 7, 8, 9], ["well"] * 4 + ["ill"] * 4)
    >>> et.predict(model, [0, 10]).tolist()
    ['well', 'ill']
    """
    return constructed("logistic", {"penalty": check_penalty(penalty)})


def fit(params: Fields, data: Data, context: Context) -> Fitted[LinearState]:
    y, given = data.y[:, data.y.any(axis=0)], params["penalty"]
    if y.shape[1] == 1:
        return Fitted(class_state(np.zeros(data.X.shape[1]), np.zeros((data.X.shape[1], 1)), np.zeros(1), data))
    eigen = factorize(data.X, y[:, :1], data.weights)
    F = design(eigen)
    searched = np.r_[0, np.arange(1, F.shape[1])[-max(2, MOST_COEFFICIENTS // (y.shape[1] - 1)) :]]
    y = LogLoss().targets(y)
    # The curvature of the log loss is at most a quarter of that of the squared loss.
    penalties = default_penalties(eigen, least=1e-6) / 4 if given is None else strongest_first(given)
    splits = [] if data.independent else inner_splits(data, context)
    objective = logistic_objective(F[:, searched], y, data, SEARCH_TOLERANCE)
    choice = search(objective, penalties, "loo", splits, PATIENCE if given is None else np.inf)

    logits = np.zeros((F.shape[1], y.shape[1]))
    logits[searched] = choice.coefficients
    if len(searched) < F.shape[1]:
        logits = large_logistic_fit(F, y, data.weights, choice.penalty, logits)
    else:
        logits = next(logistic_path(F, y, data.weights, np.array([choice.penalty]), start=logits)).coefficients
    name = "loo" if data.independent else "inner splits"
    info = {
        "penalty": choice.penalty,
        "curve": error_curve("penalty", penalties, "log loss", choice.errors, name),
    }
    logits = _of_each_class(logits)
    state = class_state(eigen.center, eigen.unrotated(logits[1:]), logits[0], data)
    return Fitted(state, info, class_probabilities(_of_each_class(choice.held_out), data))


def _of_each_class(scores: np.ndarray) -> np.ndarray:
    """Of two classes the first has the logit 0."""
    return np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores


def refusal(params: Fields, data: Data) -> str | None:
    return size_refusal("logistic", *data.X.shape)


VARIETY: dict[str, Any] = {"training": {"penalty": [None, 0.01, 1, 10]}}
# Each row has a matrix of the curvature between every two classes.
KINDS["logistic"] = linear_kind(
    logistic,
    fit,
    softmax,
    tasks=("classification",),
    refusal=refusal,
    variety=VARIETY,
    tables=lambda params, data: 10 + 4 * data.n_outputs,
)
