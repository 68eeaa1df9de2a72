"""What `polynomial` and `mars` share: a sum of products of factors, each gain (x - knot) between two bounds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, TypedDict

import numpy as np

from entool.core.changed_inputs import by_evaluation, only_in
from entool.core.data import Context, Data
from entool.core.model import Fields, Model
from entool.core.registry import Change, Fitted, Kind
from entool.learners.additive.bases import Factors, Hinges, Term
from entool.learners.additive.stepwise import select_terms
from entool.learners.inner_validation import error_curve
from entool.learners.linear import ridge
from entool.learners.linear.state import linear_coefficients
from entool.numerics.criteria import CRITERIA
from entool.numerics.losses import LOSSES, loss_refusal
from entool.numerics.relevance import rank_inputs
from entool.numerics.scaling import scale, standard_scaler
from entool.numerics.statistics import moments, reciprocal, robust_moments, robust_spread
from entool.runtime.checks import check_choice, check_count, memory_refusal
from entool_ext.terms import term_values

MOST_DEGREE, MOST_TERMS, DEFAULT_TERMS = 20, 1000, 100
FEW_INPUTS = 30  # up to here every product of two inputs is a parent, so their order does not matter
ROBUST_ROUNDS, OUTLYING = 6, 3.0  # the latter in robust standard deviations
GROSS = 4.0  # times as far out
# A product of different inputs may rest on a thin sliver of rows. It stops this share of its range beyond them.
HINGES_MARGIN, INPUTS_MARGIN = 0.25, 1.0


class TermsState(TypedDict):
    """Factor f is gains[f] (X[:, columns[f]] - knots[f]), between floors[f] and ceilings[f]."""

    columns: np.ndarray
    knots: np.ndarray
    gains: np.ndarray
    floors: np.ndarray
    ceilings: np.ndarray
    factors: np.ndarray  # (degree, terms): the factors of each term
    reach: np.ndarray  # (2, terms): the bounds of each term
    slopes: np.ndarray
    offset: np.ndarray


def check_params(degree: int, max_terms: int | None, criterion: str, loss: str) -> dict[str, Any]:
    return {
        "degree": check_count("degree", degree, 1, MOST_DEGREE),
        "max_terms": None if max_terms is None else check_count("max_terms", max_terms, 1, MOST_TERMS),
        "criterion": check_choice("criterion", criterion, CRITERIA),
        "loss": check_choice("loss", loss, LOSSES),
    }


def fit_terms(
    params: Fields, data: Data, context: Context, most_inputs: int, make_factors: Callable[[np.ndarray], Factors]
) -> Fitted[TermsState]:
    """`make_factors` gets the standardized inputs, at most `most_inputs` of them, the most useful first."""
    weights = data.weights
    inputs = np.arange(data.X.shape[1])
    if len(inputs) > FEW_INPUTS:
        inputs = rank_inputs(data.X, data.y, weights, most_inputs)[0][:most_inputs]
    X = data.X.take(inputs, axis=1)
    scaler = standard_scaler(X, weights)
    Z, center, gain = scale(scaler, X), scaler["center"], scaler["gain"]
    n_inputs = max(1, data.X.shape[1] - np.count_nonzero(gain == 0))
    criterion = "gcv" if params["criterion"] == "loo" and not data.independent else params["criterion"]

    def least_squares(y: np.ndarray) -> tuple[TermsState, np.ndarray]:
        factors, (mean, spread) = make_factors(Z), moments(y, weights)
        costs = np.array([1.0, *(factors.cost(degree, n_inputs) for degree in range(1, params["degree"] + 1))])
        most = 1 + (params["max_terms"] or DEFAULT_TERMS)
        found = select_terms(factors, (y[:, 0] - mean) * reciprocal(spread), weights, costs, criterion, most)
        amounts = spread * found.coefficients[1:, None], mean + spread * found.coefficients[0]
        state = _state(factors, found.terms[1:], inputs, center, gain, *amounts)
        variance = spread.item() ** 2 or 1.0
        logarithmic = criterion in ("aic", "bic")
        return state, found.errors + len(y) * np.log(variance) if logarithmic else found.errors * variance

    if params["loss"] in ("absolute", "huber") and not data.indicators:
        fitted = robust_moments(data.y, weights)[0]
        for _ in range(ROBUST_ROUNDS):
            bound = OUTLYING * robust_spread(data.y - fitted, weights)
            tamed = fitted + np.clip(data.y - fitted, -bound, bound)
            # Merely cut back, a gross outlier would win a term of its own, which crept nearer to it in each round.
            state, errors = least_squares(np.where(np.abs(data.y - fitted) > GROSS * bound, fitted, tamed))
            fitted = evaluate(state, data.X)
        data = replace(data, y=tamed)  # a term that rests on a few rows could otherwise follow an outlier all the way
    else:
        state, errors = least_squares(data.y)
    n_terms = len(state["slopes"])
    if params["loss"] != "squared" or data.eps > 0:
        values = _term_values(state, data.X) if n_terms else np.zeros((len(data), 1))
        refitted = ridge.fit(ridge.ridge(loss=params["loss"]).params, replace(data, X=values), context).state
        table = linear_coefficients(refitted, values.shape[1])
        state["slopes"], state["offset"] = table[:n_terms], table[-1]
    curve = error_curve("terms", np.arange(len(errors)), criterion, errors, criterion)
    return Fitted(state, {"terms": n_terms, "columns": np.unique(state["columns"][:-1]), "curve": curve})


def _state(
    factors: Factors,
    terms: list[Term],
    inputs: np.ndarray,
    center: np.ndarray,
    gain: np.ndarray,
    slopes: np.ndarray,
    offset: np.ndarray,
) -> TermsState:
    """The terms as arrays, in the units of X. Shorter terms are filled up with a last factor that is always 1."""
    used, position = np.unique(np.array([factor for term in terms for factor in term], np.intp), return_inverse=True)
    degrees = np.array([len(term) for term in terms])
    members = np.full((len(terms), int(degrees.max(initial=1))), len(used))
    members[np.arange(members.shape[1]) < degrees[:, None]] = position
    hinged = isinstance(factors, Hinges)
    at, signs, knots = np.reshape([factors.describe(factor) for factor in used.tolist()], (-1, 3)).T
    at = at.astype(np.intp)
    # Beyond one training range on either side an input counts as constant, so that no power of it explodes.
    low, high = factors.Z[:, at].min(axis=0), factors.Z[:, at].max(axis=0)
    ends = np.sort(signs * (np.array([2 * low - high, 2 * high - low]) - knots), axis=0)
    reach = np.tile([[-np.finfo(float).max], [np.finfo(float).max]], len(terms))
    for number, term in enumerate(terms):
        if len(set(term)) > 1:
            values = np.prod([factors.column(factor) for factor in term], axis=0)
            margin = (HINGES_MARGIN if hinged else INPUTS_MARGIN) * np.ptp(values)
            reach[:, number] = values.min() - margin, values.max() + margin
    return {
        "columns": np.append(inputs[at], 0),
        "knots": np.append(center[at] + knots / gain[at], 0),
        "gains": np.append(signs * gain[at], 0),
        "floors": np.append(np.zeros(len(at)) if hinged else ends[0], 1),
        "ceilings": np.append(ends[1], 1),
        "factors": members.T,
        "reach": reach,
        "slopes": slopes,
        "offset": offset,
    }


def _term_values(state: TermsState, X: np.ndarray) -> np.ndarray:
    columns, factors = state["columns"].astype(np.intp, copy=False), state["factors"].astype(np.intp, copy=False)
    return term_values(
        X, columns, state["knots"], state["gains"], state["floors"], state["ceilings"], factors, state["reach"]
    )


def evaluate(state: TermsState, X: np.ndarray) -> np.ndarray:
    return _term_values(state, X) @ state["slopes"] + state["offset"]


def changed(state: TermsState, X: np.ndarray, changes: Iterable[Change]) -> Iterator[np.ndarray]:
    return by_evaluation(partial(evaluate, state), X, only_in(state["columns"], X.shape[1], changes))


def refusal(kind: str, params: Fields, data: Data) -> str | None:
    most = params["max_terms"] or DEFAULT_TERMS
    what, remedy = f"{kind} with {most} terms on {len(data):,} rows", "Lower max_terms, or use a sample of the rows."
    return loss_refusal(kind, params["loss"], data.indicators) or memory_refusal(48.0 * len(data) * most, what, remedy)


def terms_kind(
    constructor: Callable[..., Model],
    fit: Callable[[Fields, Data, Context], Fitted[TermsState]],
    variety: dict[str, Any],
) -> Kind[TermsState]:
    return Kind(
        constructor,
        fit,
        evaluate,
        TermsState,
        eps=True,
        outputs="each",
        refusal=partial(refusal, constructor.__name__),
        erratic=True,  # terms that cancel on the training rows need not cancel between them
        variety=variety,
        changed=changed,
    )
