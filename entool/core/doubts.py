"""Signs that held-out outputs are better than those of new rows will be."""

from __future__ import annotations

import numpy as np

from entool.core.evaluation import model_task
from entool.core.judged import Judged, order_of
from entool.core.model import Model
from entool.core.tasks.task import Task
from entool.numerics.scaling import scale, standard_scaler
from entool.numerics.statistics import moments

# A drift must be this strong, and this many standard errors from none: 1 in 2,000 sets of independent rows get there.
LEAST_CORRELATION, LEAST_SIGNIFICANCE = 0.2, 3.3
STRONG_CORRELATION = 0.4  # for the indirect signs, of which different sites or a poor fit also give a little
UNSORTED_SHARE = 0.2  # of y's changes. It leaves room for several sorted files end to end; by chance it is 0.5
IN_RUNS = 0.8  # of the changes of class that chance would give. Runs any longer correlate the residuals by 0.2
FEW_VALUES = 20
SINGLE_PARTITION = (
    "With a single partition the same rows choose the members and judge them, so the estimate is optimistic. "
    "Train with two or more partitions."
)
DRIFT = (
    "a test row's neighbours help to predict it, and the error on new data may be much larger. If the rows are in "
    "order of time and drift, crosstrain or crossvalidate with ordered=True; if neighbours share a patient or a batch, "
    "pass groups=. If their order means nothing, shuffle them."
)


def doubts_about(model: Model, judged: Judged) -> list[str]:
    """For the outputs in its record."""
    return [doubt for doubt in (flattery(model), drift_of(model, judged)) if doubt]


def drift_of(model: Model, judged: Judged) -> str | None:
    kept = model.record.site.rows if model.record.site else model.record.rows
    return None if kept is None or order_of(model)[0] else drift(model_task(model), judged, kept.X, kept.sample)


def flattery(model: Model) -> str | None:
    partitions = model.record.partitions
    chosen_by_the_judges = "select" in model.params and model.record.site is None
    if chosen_by_the_judges and partitions is not None and partitions.test.any(axis=0).sum() == 1:
        return SINGLE_PARTITION
    return None


def drift(task: Task, judged: Judged, X: np.ndarray, rows_of_X: np.ndarray) -> str | None:
    """If the residuals of neighbouring rows are alike. X holds the rows with these numbers, which may be a sample."""
    judged = judged.first_tests()
    apart, n_fits = np.diff(judged.units) != 0, len(np.unique(judged.fits))
    truth, expected = task.observed_and_expected(judged.outputs, judged.y)
    if 1 < n_fits < len(np.unique(judged.units)) and np.count_nonzero(np.diff(judged.fits)) < n_fits:
        return None  # the user has cut the test sets as blocks
    if apart.sum() < LEAST_SIGNIFICANCE**2:
        return None
    by_an_input = bool(_are_sorted(X, 0.0).any())

    def likeness(outputs: np.ndarray) -> float:
        found = _serial_correlation(truth - outputs, truth, apart, by_an_input)
        return 0.0 if not found or _explained_by_sorting(outputs, judged.y, apart) else found

    if (found := likeness(expected)) > LEAST_CORRELATION:
        return f"The out-of-fold errors of neighbouring rows are alike (correlation {found:.2f}), so {DRIFT}"
    # A flexible model can tell a row's time or patient from its inputs, and so hide the likeness. A plane cannot.
    if not by_an_input and np.array_equal(rows_of_X, judged.rows) and 3 * X.shape[1] < len(X) and _any_wanders(X):
        known = np.where(np.isnan(X), moments(X, np.ones(len(X)))[0], X)
        design = np.c_[scale(standard_scaler(known, np.ones(len(X))), known), np.ones(len(X))]
        if (found := likeness(design @ np.linalg.lstsq(design, truth)[0])) > STRONG_CORRELATION:
            return f"Neighbouring rows are alike, in X and in a linear fit's errors ({found:.2f}), so {DRIFT}"
    return None


def _serial_correlation(residuals: np.ndarray, truth: np.ndarray, apart: np.ndarray, by_an_input: bool) -> float:
    """Between the neighbours that are `apart`, or 0 if it could be chance."""
    residuals = residuals - residuals.mean(axis=0)
    largest = np.abs(residuals).max(axis=0)
    residuals /= np.where(largest > 1e-9 * np.abs(truth).max(axis=0), largest, np.inf)  # rounding is no error
    variance = np.square(residuals).mean(axis=0).sum()
    if by_an_input:  # what a model misses of the effect of an input that sorts the rows is a smooth curve, and no drift
        powers = np.vander(np.linspace(-1, 1, len(residuals)), 4)
        residuals -= powers @ np.linalg.lstsq(powers, residuals)[0]
    products = np.vecdot(residuals[1:], residuals[:-1])[apart]
    # The standard error is from the products themselves, so that two wild rows side by side are no drift.
    significant = products.sum() > LEAST_SIGNIFICANCE * np.linalg.norm(products)
    return min(float(products.mean() / variance), 1.0) if significant else 0.0


def _explained_by_sorting(outputs: np.ndarray, truth: np.ndarray, apart: np.ndarray) -> bool:
    """A residual holds part of y, so where a file is sorted by y it is like its neighbour's for that reason alone."""
    value = np.unique(truth, axis=0, return_inverse=True)[1].ravel()
    counts = np.bincount(value)
    if len(counts) > FEW_VALUES:
        flags = (column[:, None] for column in truth.T if np.isin(column, (0, 1)).all() and np.ptp(column))  # events
        in_runs = any(_explained_by_sorting(outputs, flag, apart) for flag in flags)
        return in_runs or bool(_are_sorted(truth[np.r_[True, apart]], UNSORTED_SHARE).any())
    if np.mean(np.diff(value)[apart] != 0) > IN_RUNS * (1 - np.square(counts / len(value)).sum()):
        return False
    # Classes come in runs if they were sorted, but also over a patient's visits. Only then are the outputs alike too.
    usual = np.column_stack([np.bincount(value, column) / counts for column in outputs.T])
    return _serial_correlation(outputs - usual[value], truth, apart, False) <= STRONG_CORRELATION


def _any_wanders(X: np.ndarray) -> bool:
    """In small steps through many values, unlike a setting of a designed experiment."""
    alike = np.ones(len(X))
    slow = moments(np.diff(X, axis=0), alike[1:])[1] < moments(X, alike)[1]  # independent rows step 1.4 times as far
    return bool(((np.diff(np.sort(X[:, slow], axis=0), axis=0) > 0).sum(axis=0) >= FEW_VALUES).any())


def _are_sorted(table: np.ndarray, share: float) -> np.ndarray:
    """For each column, whether it changes a few times, and at most this share of the changes go the other way."""
    steps = np.diff(table, axis=0)
    rises, falls = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
    return (rises + falls > 1) & (np.minimum(rises, falls) <= share * (rises + falls))
