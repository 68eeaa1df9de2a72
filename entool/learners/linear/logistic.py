"""Logistic regression."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model
from entool.core.registry import KINDS, Kind
from entool.learners.linear import state as linear
from entool.learners.linear.eigen_ridge import factorize
from entool.learners.linear.logistic_path import large_logistic_fit, logistic_path
from entool.learners.linear.penalty_search import PATIENCE, default_penalties, design, logistic_problem, search
from entool.numerics.losses import LogLoss

__all__ = ["logistic"]

# The search for the penalty factorizes a matrix of this many coefficients. Beyond it, it uses the largest components.
MOST_COEFFICIENTS = 400
SEARCH_TOLERANCE = 1e-2  # in units of the summed log loss


def logistic(penalty: Any = None) -> Model:
    """Multinomial logistic regression on standardized inputs, with a squared penalty. It only classifies.

    Newton's method fits it along the grid. Of more than 400 coefficients the search uses those of the largest principal
    components, and conjugate gradients make the final fit on all.

    Parameters
    ----------
    penalty : number or list of numbers, optional
        The fit minimizes sum(w log loss) + penalty |slopes|²/2, with weights w of mean 1: this is 1 / ``C`` in
        scikit-learn. Approximate leave-one-out chooses from a list, or from the default grid. With groups or order,
        five inner splits do.

    Returns
    -------
    Model
        Once trained, ``info["penalty"]`` is the chosen penalty and ``info["curve"]`` the log loss along the grid.

    Examples
    --------
    >>> model = et.train(et.logistic(), [1, 2, 3, 4, 6, 7, 8, 9], ["well"] * 4 + ["ill"] * 4)
    >>> et.predict(model, [0, 10]).tolist()
    ['well', 'ill']
    """
    return Model("logistic", {"penalty": linear.check_penalty(penalty)})


def fit(params: Fields, data: Data, context: Context) -> tuple[Fields, Fields]:
    y, given = data.y[:, data.y.any(axis=0)], params["penalty"]
    if y.shape[1] == 1:
        return linear.class_state(np.zeros(data.X.shape[1]), np.zeros((data.X.shape[1], 1)), np.zeros(1), data), {}
    spectrum = factorize(data.X, y[:, :1], data.weights)
    F = design(spectrum)
    searched = np.r_[0, np.arange(1, F.shape[1])[-max(2, MOST_COEFFICIENTS // (y.shape[1] - 1)) :]]
    y = LogLoss().targets(y)
    # The curvature of the log loss is at most a quarter of that of the squared loss.
    penalties = default_penalties(spectrum, least=1e-6) / 4 if given is None else linear.strongest_first(given)
    splits = [] if data.independent else linear.inner_splits(data, context)
    problem = logistic_problem(F[:, searched], y, data, SEARCH_TOLERANCE)
    choice = search(problem, penalties, "loo", splits, PATIENCE if given is None else np.inf)

    logits = np.zeros((F.shape[1], y.shape[1]))
    logits[searched] = choice.coefficients
    if len(searched) < F.shape[1]:
        logits = large_logistic_fit(F, y, data.weights, choice.penalty, logits)
    else:
        logits = next(logistic_path(F, y, data.weights, np.array([choice.penalty]), start=logits)).coefficients
    name = "loo" if data.independent else "inner splits"
    info = {
        "penalty": choice.penalty,
        "held_out": linear.class_probabilities(_of_each_class(choice.held_out), data),
        "curve": linear.curve("penalty", penalties, "log loss", choice.errors, name),
    }
    logits = _of_each_class(logits)
    return linear.class_state(spectrum.center, spectrum.unrotated(logits[1:]), logits[0], data), info


def _of_each_class(scores: np.ndarray) -> np.ndarray:
    """Of two classes the first has the logit 0."""
    return np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores


VARIETY: dict[str, Any] = {"training": {"penalty": [None, 0.01, 1, 10]}}
KINDS["logistic"] = Kind(
    logistic,
    fit,
    linear.probabilities,
    classes="own",
    refusal=lambda params, data: linear.classifier_refusal("logistic", data),
    coefficients=linear.coefficients,
    variety=VARIETY,
)
