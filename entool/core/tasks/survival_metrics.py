"""The metrics of survival curves, each with the shape of its interval."""

from __future__ import annotations

from functools import cache, partial

import numpy as np

from entool.core.judged import Judged
from entool.numerics import ranking, scores
from entool.numerics.concordance import concordance
from entool.numerics.confidence import Error, Metric, Ranking, Score
from entool.numerics.risk_sets import RiskSets
from entool.runtime.warnings import warn

OF_A_TIME = ("auc", "brier_at_time", "calibration_slope", "observed_expected")


def sets_to_rank(judged: Judged, risk: np.ndarray) -> np.ndarray:
    """A number for each row, from risks between -1 and 0. The concordance counts the pairs that have the same.

    An event pairs with any later row, so unlike an AUC it needs no censored row in its test set.
    """
    fits, units = judged.fits, judged.units
    n_fits = len(np.unique(fits))
    if not (ranking.have_one_unit_each(fits, units) and (n_fits > ranking.MANY_UNITS or n_fits == len(fits))):
        return fits
    if ranking.sets_to_rank(1 + risk, judged.y[:, 1], judged.weights, fits, units)[1]:
        warn(
            "Each test set holds a single row or patient. So the curves of different fits are ranked together, which "
            "makes the concordance and the AUC too low. Use crossvalidate with partitions=5."
        )
    return np.zeros_like(fits)


def ranking_notes(judged: Judged, risk: np.ndarray) -> list[str]:
    several = len(np.unique(judged.fits)) > 1 and sets_to_rank(judged, risk).any()
    return (
        ["The concordance, the AUC and the calibration slope compare only rows of the same test set."]
        if several
        else []
    )


def of_curves(judged: Judged, risk: np.ndarray, losses: np.ndarray) -> dict[str, Metric]:
    time, event = judged.y.T
    ranked = concordance(risk, time, event, sets_to_rank(judged, risk))
    return {
        "concordance": Ranking(ranked, (event > 0, np.ones(len(time), dtype=bool))),
        "brier": Error(scores.mean_of(losses), most=1.0),
    }


def at_a_time(judged: Judged, event: Judged, time: float) -> dict[str, Metric]:
    """`event` has the same rows as two classes, with censoring weights. Those stay as they are in a jackknife."""
    p, happened, censoring = event.outputs[:, 1], event.y[:, 1], event.weights / judged.weights
    known = censoring > 0
    happened = happened * known
    errors = scores.mean_of(censoring * np.square(p - happened))
    if not known.any():  # the follow-up ends before
        return dict.fromkeys(OF_A_TIME, Metric(lambda weights: np.full(len(weights), np.nan)))
    p_known, happened_known = p[known], happened[known]
    sets = cache(
        lambda: ranking.sets_to_rank(
            p_known, happened_known, event.weights[known], judged.fits[known], judged.units[known]
        )[0]
    )

    def among_the_known(measure: partial[np.ndarray]) -> Score:
        return lambda weights: measure((weights * censoring)[:, known], sets())

    at_risk = RiskSets(np.minimum(judged.y[:, 0], time), happened)

    def observed_expected(weights: np.ndarray) -> np.ndarray:
        return (1 - np.prod(1 - at_risk.hazards(weights), axis=1)) / (weights @ p)

    cases = happened > 0
    return {
        "auc": Ranking(among_the_known(partial(ranking.auc, p_known, happened_known)), (cases, known & ~cases)),
        "brier_at_time": Error(errors, mistake=0.25, most=1.0),
        "calibration_slope": Metric(among_the_known(partial(scores.calibration_slope, p_known, happened_known))),
        "observed_expected": scores.ratio_to_expected(observed_expected, p, cases, judged.weights),
    }
