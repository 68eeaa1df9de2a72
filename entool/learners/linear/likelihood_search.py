"""The search for the penalty of a linear model with a likelihood of its own: `cox`, `aft` and `proportional_odds`.

With independent rows it takes the penalty of the greatest marginal likelihood, by Laplace's approximation:

    -log evidence = loss + penalty |β|²/2 + log det(H)/2 - d log(penalty)/2

That uses every event and needs no splits, so it is steadier than cross-validation where events are few. Rows that come
in groups or in order would count as more evidence than they are, so inner splits choose for those.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import CoreState, Fields
from entool.core.registry import Fitted
from entool.learners.inner_validation import error_curve, first_best, inner_splits
from entool.learners.linear.eigen_ridge import factorize
from entool.learners.linear.logistic_path import LEAST_PENALTY
from entool.learners.linear.penalties import strongest_first
from entool.learners.linear.penalty_search import PATIENCE, default_penalties
from entool.learners.linear.state import LinearState, linear_state
from entool.numerics.newton import Likelihood, Optimum, left_out_scores, minimize
from entool.numerics.splits import Split
from entool.runtime.deadlines import seconds_left

MOST_SEARCHED = 400  # components, the largest. The final fit has all
SKIPPED = 1  # of the default penalties. Under the next the slopes are already a tenth of their size or less
SEARCH_TOLERANCE = 2.0  # of the gain of a last step, after which Newton's method has far less left

LikelihoodOf = Callable[[np.ndarray, np.ndarray], Likelihood]  # from the components of some rows, and their numbers


@dataclass(frozen=True)
class LinearFit:
    state: LinearState  # its one output is the score z, with a mean of 0 on the training rows
    own: np.ndarray  # the likelihood's own parameters
    scores: np.ndarray
    held_out: np.ndarray | None  # scores
    info: dict[str, Any]

    def with_link(self, link: Fields, data: Data, **info: Any) -> Fitted[LinearState]:
        held_out = None if self.held_out is None else data.task.linked(link, self.held_out[:, None])
        return Fitted(self.state, self.info | info, held_out, core=CoreState(link=link))


def fit_linear(likelihood_of: LikelihoodOf, given: Any, data: Data, context: Context) -> LinearFit:
    """`given` is the user's penalty."""
    least = np.inf if given is None else strongest_first(given)[-1]
    eigen = factorize(data.X, data.y, data.weights, least_penalty=least)
    F, everything = eigen.rotated(), np.arange(len(data))
    penalties = default_penalties(eigen, least=1e-6)[SKIPPED:] if given is None else strongest_first(given)
    searched = F[:, -MOST_SEARCHED:]
    likelihood = likelihood_of(searched, everything)
    splits = [] if data.independent or not (context.held_out or len(penalties) > 1) else inner_splits(data, context)
    patience = PATIENCE if given is None else np.inf
    if splits:
        errors, held_out = _by_splits(likelihood_of, searched, splits, penalties, patience)
        start = likelihood.start
    else:
        errors, start = _by_evidence(likelihood, penalties, patience)
    penalty = float(penalties[first_best(errors)])
    count = len(likelihood.own_start)
    if searched.shape != F.shape:
        likelihood, start = likelihood_of(F, everything), np.insert(start, count, np.zeros(F.shape[1] - MOST_SEARCHED))
    optimum = minimize(likelihood, max(penalty, LEAST_PENALTY), start, 1e-3 if given is None else 1e-10)
    slopes = likelihood.slopes(optimum.theta)
    if not splits:
        wanted = context.held_out and data.independent
        held_out = left_out_scores(likelihood, optimum.theta, np.linalg.inv(optimum.hessian)) if wanted else None
    measure, name = ("loss", "inner splits") if splits else ("-log evidence", "marginal likelihood")
    info = {"penalty": penalty, "curve": error_curve("penalty", penalties, measure, errors, name)}
    state = linear_state(eigen.center, eigen.unrotated(slopes[:, None]), np.zeros(1))
    return LinearFit(state, optimum.theta[:count], F @ slopes, held_out, info)


def _walk(likelihood: Likelihood, penalty: float, last: Optimum | None) -> Optimum:
    return minimize(likelihood, max(penalty, LEAST_PENALTY), last and last.theta, SEARCH_TOLERANCE)


def _has_ended(errors: np.ndarray, at: int, patience: float) -> bool:
    """Under the strongest penalties nothing is fitted yet, and errors differ by chance."""
    return at - max(int(first_best(errors)), 4 - SKIPPED) >= patience or seconds_left() < 0


def _by_evidence(likelihood: Likelihood, penalties: np.ndarray, patience: float) -> tuple[np.ndarray, np.ndarray]:
    """The errors along the path, and θ at the best."""
    errors, optimum = np.full(len(penalties), np.nan), None
    for at, penalty in enumerate(penalties.tolist()):
        optimum = _walk(likelihood, penalty, optimum)
        volume = np.linalg.slogdet(optimum.hessian)[1] - likelihood.F.shape[1] * np.log(max(penalty, LEAST_PENALTY))
        errors[at] = optimum.loss + volume / 2
        if at == 0 or first_best(errors) == at:
            best = optimum.theta
        if _has_ended(errors, at, patience):
            break
    return errors, best


def _by_splits(
    likelihood_of: LikelihoodOf, F: np.ndarray, splits: list[Split], penalties: np.ndarray, patience: float
) -> tuple[np.ndarray, np.ndarray | None]:
    """The errors along the path, and the held-out scores at the best.

    A test set's loss is that of both sets less that of the training set, which also serves Cox's, whose rows are not
    separate terms: Verweij and van Houwelingen (1993), Statistics in Medicine 12, 2305.
    """
    of_training = [likelihood_of(F[training], training) for training, _ in splits]
    of_both = [likelihood_of(F[rows], rows) for rows in (np.union1d(*split) for split in splits)]
    errors, held_out = np.full(len(penalties), np.nan), np.full(len(F), np.nan)
    optima: list[Any] = [None] * len(splits)
    for at, penalty in enumerate(penalties.tolist()):
        optima = [_walk(own, penalty, last) for own, last in zip(of_training, optima, strict=True)]
        fits = list(zip(of_training, of_both, optima, strict=True))
        errors[at] = sum(both.loss(optimum.theta) - own.loss(optimum.theta) for own, both, optimum in fits) / len(F)
        if first_best(errors) == at:
            for (_, test), (own, _, optimum) in zip(splits, fits, strict=True):
                held_out[test] = F[test] @ own.slopes(optimum.theta)
        if _has_ended(errors, at, patience):
            break
    return errors, held_out
