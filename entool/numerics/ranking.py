"""How well probabilities rank the rows of one class above the others.

A fit that lost more events to its test set than another gives all of that set lower risks. Ranked against each other,
the two sets make even a constant look worse than chance (Parker, Günter and Bedo 2007, BMC Bioinformatics 8, 326). So
the AUC counts only pairs of rows that one fit scored. `fits` has that fit's number for each row.
"""

from __future__ import annotations

import numpy as np

from entool.numerics.probabilities import logit_of

MANY_UNITS = 20
SLIGHT_BIAS = 0.02  # of an AUC; small beside its standard error wherever leaving one out is worth its time


def _by_rank(
    p: np.ndarray, positive: np.ndarray, weights: np.ndarray, fits: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The weight of the positives and of the negatives at each distinct probability of each fit, the highest first.

    The last array says where each fit starts among those.
    """
    order = np.lexsort((-p, fits))
    new_fit = np.r_[True, np.diff(fits[order]) != 0]
    starts = np.flatnonzero(new_fit | np.r_[True, np.diff(p[order]) != 0])
    ranked = weights[:, order]
    hits, misses = (np.add.reduceat(ranked * side[order], starts, axis=1) for side in (positive, 1 - positive))
    return hits, misses, np.flatnonzero(new_fit[starts])


def _fit_weights(hits: np.ndarray, misses: np.ndarray) -> np.ndarray:
    """m n/(m + n), to which the precision of an AUC is about proportional."""
    return hits * misses / np.maximum(hits + misses, 1e-300)


def auc(p: np.ndarray, positive: np.ndarray, weights: np.ndarray, fits: np.ndarray) -> np.ndarray:
    """For each of the (weightings, rows), the weighted mean of the fits' AUCs."""
    hits, misses, starts = _by_rank(p, positive, weights, fits)
    above = hits.cumsum(axis=1) - hits
    above -= np.repeat(above[:, starts], np.diff(np.r_[starts, hits.shape[1]]), axis=1)
    concordant, m, n = (np.add.reduceat(part, starts, axis=1) for part in (misses * (above + hits / 2), hits, misses))
    shares = _fit_weights(m, n)
    areas = np.divide(concordant, m * n, out=np.zeros_like(m), where=shares > 0)
    return np.clip(np.vecdot(shares, areas) / shares.sum(axis=1), 0, 1)


def roc_curve(
    p: np.ndarray, positive: np.ndarray, weights: np.ndarray, fits: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rates of false and of true positives: the mean of the fits' curves at each false rate. Its area is `auc`."""
    hits, misses, starts = _by_rank(p, positive, weights[None], fits)
    own = zip(np.split(hits[0], starts[1:]), np.split(misses[0], starts[1:]), strict=True)
    curves = [(np.r_[0, false.cumsum()], np.r_[0, true.cumsum()]) for true, false in own if true.any() and false.any()]
    grid = np.unique(np.concatenate([false / false[-1] for false, _ in curves]))
    total = np.zeros((len(grid), 2))
    for false, true in curves:  # a curve may rise at a rate, so each has a value on arriving and on leaving
        rates, heights = false / false[-1], true / true[-1]
        first, last = np.searchsorted(rates, grid, "left"), np.searchsorted(rates, grid, "right") - 1
        between = heights[last] + (heights[first] - heights[last]) * np.divide(
            grid - rates[last], rates[first] - rates[last], out=np.zeros(len(grid)), where=first > last
        )
        total += _fit_weights(true[-1], false[-1]) * np.c_[np.where(first > last, between, heights[first]), between]
    return np.repeat(grid, 2), total.ravel() / total[-1, 1]


def average_precision(p: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Over all rows at once, since that of a small test set is too high on average."""
    hits, misses, _ = _by_rank(p, positive, weights, np.zeros(len(p), dtype=np.intp))
    precision = hits.cumsum(axis=1) / np.maximum((hits + misses).cumsum(axis=1), 1e-300)
    return np.minimum((hits * precision).sum(axis=1) / hits.sum(axis=1), 1)


def have_one_unit_each(fits: np.ndarray, units: np.ndarray) -> bool:
    return len(np.unique(fits * (units.max() + 1) + units)) == len(np.unique(fits))


def sets_to_rank(
    p: np.ndarray, positive: np.ndarray, weights: np.ndarray, fits: np.ndarray, units: np.ndarray
) -> tuple[np.ndarray, bool]:
    """What to give `auc` as the fits, and whether its result will be too low.

    Leaving one row out gives no pairs, and leaving one of many patients out only pairs of one patient's visits, which
    answer another question. All rows are then ranked together, if that costs little or there is no other way.
    """
    rarer, other = sorted((np.bincount(fits, positive), np.bincount(fits, 1 - positive)), key=np.sum)
    enough_pairs = 2 * rarer[other > 0].sum() >= rarer.sum()
    one_unit_each = have_one_unit_each(fits, units)
    if enough_pairs and not (one_unit_each and len(np.unique(units)) > MANY_UNITS):
        return fits, False
    biased = _pooling_bias(p, positive, weights, units if one_unit_each else fits) > SLIGHT_BIAS
    return (fits, False) if biased and enough_pairs else (np.zeros_like(fits), biased)


def _pooling_bias(p: np.ndarray, positive: np.ndarray, weights: np.ndarray, fits: np.ndarray) -> float:
    """How much the AUC of all rows at once rises if each fit's odds are divided by those of the rows outside it.

    That flatters a model that did not learn those odds, so it is only a gauge. It goes twice as far and takes half of
    the rise, since outputs that are all but constant change their order only once they have passed each other.
    """
    events, others = (np.bincount(fits, weights * side) for side in (positive, 1 - positive))
    least = weights.min() / 2
    prior = np.log(np.maximum(events.sum() - events, least) / np.maximum(others.sum() - others, least))
    scores, as_one = logit_of(p), np.zeros_like(fits)
    with np.errstate(invalid="ignore"):
        before, after = (auc(x, positive, weights[None], as_one)[0] for x in (scores, scores - 2 * prior[fits]))
    return float(after - before) / 2
