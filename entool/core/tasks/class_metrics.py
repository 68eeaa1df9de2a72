"""The metrics of a classifier, each with the shape of its interval."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from entool.core.judged import Judged
from entool.numerics import ranking, scores
from entool.numerics.confidence import Error, Metric, Ranking, Score, Share, value_of
from entool.numerics.losses import LogLoss, Squared
from entool.runtime.warnings import warn

OF_ONE_CLASS = ("sensitivity", "specificity", "ppv", "npv", "calibration_intercept", "observed_expected")
NOTABLE_DIFFERENCE = 0.05


def of_all_classes(judged: Judged, decided: np.ndarray, positive: int | None) -> dict[str, Metric]:
    """With no positive class, each is set against the rest, and the mean is taken."""
    outputs, y = judged.outputs, judged.y
    two = y.shape[1] == 2
    column = 1 if two and positive is None else positive
    events = y[:, _rarest(y) if column is None else column] > 0
    halved = 0.5 if two else 1.0  # the customary score of two classes counts only one of their equal errors
    sets = cache(partial(sets_to_rank, judged))

    def within_fits(measure: Callable[..., np.ndarray]) -> Score:
        return _against_the_rest(lambda at, weights: measure(outputs[:, at], y[:, at], weights, sets(at)), y, column)

    precision = _against_the_rest(
        lambda at, weights: ranking.average_precision(outputs[:, at], y[:, at], weights), y, column
    )
    found = {
        "accuracy": _share(decided == y.argmax(axis=1), np.ones(len(y), dtype=bool)),
        # A mistake gives the true class a probability of at most 1/2, so it costs at least this much.
        "log_loss": Error(scores.mean_of(LogLoss.of_probabilities(y, outputs)), mistake=math.log(2)),
        "brier": Error(scores.mean_of(halved * Squared().value(y, outputs).sum(axis=1)), mistake=0.25, most=2 * halved),
        "auc": Ranking(within_fits(ranking.auc), (events, ~events)),
        "average_precision": Ranking(precision, (events,)),
        "calibration_slope": Metric(within_fits(scores.calibration_slope)),
    }
    if two and positive is None:
        del found["average_precision"]  # the others are the same for either class
    return found


def of_one_class(judged: Judged, decided: np.ndarray, positive: int) -> dict[str, Metric]:
    p, happened = judged.outputs[:, positive], judged.y[:, positive]
    ill, flagged = happened > 0, decided == positive
    return {
        "sensitivity": _share(flagged, ill),
        "specificity": _share(~flagged, ~ill),
        "ppv": _share(ill, flagged),
        "npv": _share(~ill, ~flagged),
        "calibration_intercept": Metric(partial(scores.calibration_intercept, p, happened)),
        "observed_expected": scores.ratio_to_expected(
            partial(scores.observed_expected, p, happened), p, ill, judged.weights
        ),
    }


def _share(right: np.ndarray, among: np.ndarray) -> Share:
    return Share(scores.mean_of(right, among), among)


def _against_the_rest(measure: Callable[[int, np.ndarray], np.ndarray], y: np.ndarray, column: int | None) -> Score:
    """The measure of this class. For None, its mean over the classes that have one."""

    def score(weights: np.ndarray) -> np.ndarray:
        values = np.array([measure(at, weights) for at in (range(y.shape[1]) if column is None else [column])])
        return np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0)

    return score


def ranking_notes(judged: Judged, positive: int | None) -> list[str]:
    """What was done about outputs from several fits."""
    if len(np.unique(judged.fits)) == 1:
        return []
    column = _rarest(judged.y) if positive is None else positive
    p, happened, weights = judged.outputs[:, column], judged.y[:, column], judged.weights
    sets = ranking.sets_to_rank(p, happened, weights, judged.fits, judged.units)[0]
    if not sets.any():
        return []
    within, pooled = (value_of(partial(ranking.auc, p, happened, fits=by), weights) for by in (sets, 0 * sets))
    notes = ["The AUC and the calibration slope compare only rows of the same test set."]
    if (positive is not None or judged.y.shape[1] == 2) and abs(pooled - within) > NOTABLE_DIFFERENCE:
        notes.append(f"Pooled, which counts the differences between the sets and their fits, the AUC is {pooled:.3f}.")
    return notes


def _rarest(y: np.ndarray) -> int:
    counts = y.sum(axis=0)
    return int(np.where(counts > 0, counts, np.inf).argmin())


def sets_to_rank(judged: Judged, column: int) -> np.ndarray:
    """A number for each row. An AUC of this class counts the pairs of rows that have the same."""
    p, happened = judged.outputs[:, column], judged.y[:, column]
    sets, biased = ranking.sets_to_rank(p, happened, judged.weights, judged.fits, judged.units)
    if biased:
        warn(
            "Too few test sets hold both classes, as when one row or patient is left out at a time. So the outputs of "
            "different fits are ranked together, which makes the AUC and the calibration slope too low. "
            "Use crossvalidate with partitions=5."
        )
    return sets
