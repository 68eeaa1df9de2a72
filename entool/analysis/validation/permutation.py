"""y-scrambling: how good a model looks when there is nothing to learn."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from entool.analysis.validation.folds import ValidationScheme, checked_scheme, held_out_by
from entool.core.data import Context, Data
from entool.core.gate.admission import admit
from entool.core.model import Model, check_model
from entool.core.registry import with_params
from entool.core.training import context_for
from entool.core.wanted_views import viewed_for
from entool.runtime import pool
from entool.runtime.checks import check_count
from entool.runtime.cluster import cluster_map
from entool.runtime.frames import DataFrame, frame
from entool.runtime.report import Report, Reported
from entool.runtime.warnings import overhear

__all__ = ["permutation_test"]

MOST_PERMUTATIONS = 100_000


@dataclass(frozen=True, eq=False, repr=False)
class PermutationTest(Reported):
    """What `permutation_test` returns."""

    value: float
    null: np.ndarray
    measure: str

    @property
    def pvalue(self) -> float:
        as_good = np.count_nonzero(self.null <= self.value * (1 + 1e-9))  # a tie up to rounding is a tie
        return float((1 + as_good) / (1 + len(self.null)))

    def to_frame(self) -> DataFrame:
        """A pandas table of the errors. The first is that of the real y."""
        return frame([(False, self.value), *((True, error) for error in self.null)], ["scrambled", "error"])

    def _report(self) -> Report:
        rows = [
            ("real y", self.value),
            ("permuted y, best", self.null.min()),
            ("permuted y, median", np.median(self.null)),
        ]
        title = f"Permutation test with {len(self.null):,} permutations: p = {self.pvalue:.3g}"
        return Report(title, ("", self.measure), rows)


def permutation_test(
    model: Model,
    X: Any,
    y: Any,
    n: int = 100,
    *,
    partitions: Any = None,
    repeats: int = 1,
    ordered: bool = False,
    gap: int = 0,
    trainparams: dict[str, Any] | None = None,
    sampleclass: Any = None,
    eps: float = 0.0,
    weights: Any = None,
    groups: Any = None,
    task: str | None = None,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> PermutationTest:
    """Test whether a model's cross-validated error could be chance, by permuting y (y-scrambling, y-randomization).

    The model is cross-validated on the real y and on n permuted ones. A row's weight stays with its y.

    Parameters
    ----------
    model : Model
        The method to test, of any kind. A trained one starts afresh.
    X : array, table or recordings, (rows, features)
        The features, in any form that `train` takes: text, categories and missing values need no preparation.
    y : array or table, (rows,) or (rows, outputs)
        The outcome: numbers, class labels, or for survival the time and then the event.
    n : int, default 100
        The number of permutations. The p-value is at least 1 / (n + 1), and the cost is n + 1 cross-validations.
    partitions : int, matrix (rows, partitions) or scikit-learn splitter, optional
        The cross-validation folds; by default 5. A count gives disjoint test sets, stratified by class or event. In a
        matrix each column is one split, in which 0 trains, 1 tests, and any other number leaves the row out.
    repeats : int, default 1
        How often the folds are drawn anew. More repeats steady the result on few rows.
    ordered : bool, default False
        True says that the rows are in order of time. Each fold is then a contiguous block, and y is rotated in time,
        which keeps its autocorrelation.
    gap : int, default 0
        With `ordered`, how many rows on each side of a test block are kept out of training.
    trainparams : dict, optional
        Hyperparameters that override the model's own, by the names that its constructor takes.
    sampleclass : array of int, (rows,), optional
        Rows with 0 are used, and rows with any other number are neither trained on nor tested. By default all are used.
    eps : float, default 0
        For regression, errors smaller than this, in the units of y, cost nothing in training.
    weights : array of numbers, (rows,), optional
        Sample weights, for training and for the metrics; by default equal. Only their ratios matter.
    groups : array of labels, (rows,), optional
        The patient, batch or site of each row. A group stays within one fold, and whole groups exchange their y.
    task : {"regression", "classification", "survival", "count", "ordinal"}, optional
        By default text, boolean, categorical, {0, 1} and {-1, 1} outcomes are classified, and other numbers are
        regressed. Set it for survival, counts and grades.
    seed : int, optional
        Fixes the permutations, the folds and the training. By default one is drawn.
    n_jobs : int, optional
        The number of threads; by default all the cores that the process is allowed.
    progress : bool, optional
        Whether to show a progress bar. By default long work shows one on a terminal or in a notebook.

    Returns
    -------
    PermutationTest
        ``value`` is the cross-validated loss that ``measure`` names, such as the squared error or the log loss, and
        ``null`` the same for each permutation. ``pvalue`` is the share of all n + 1 that are at most ``value``.

    References
    ----------
    - Ojala, M. and Garriga, G. C. (2010). Permutation tests for studying classifier performance. *Journal of Machine
      Learning Research* 11, 1833-1863.

    Examples
    --------
    >>> X = np.linspace(0, 1, 40)
    >>> et.permutation_test(et.ridge(), X, 3 * X + np.cos(99 * X), n=19, seed=0).pvalue
    0.05
    """
    model = with_params(check_model(model), {} if trainparams is None else trainparams)
    context, n = context_for(seed), check_count("n", n, 1, MOST_PERMUTATIONS)
    data = viewed_for([model], admit(X, y, sampleclass, eps, weights, groups, task), n_jobs)
    scheme = checked_scheme([model], data, partitions, repeats, ordered, gap)

    def errors() -> tuple[float, list[float]]:
        scrambles = [context.child(2, at) for at in range(n)]
        return _error(scheme, context), cluster_map(_scrambled_error, scheme, scrambles, "permutation_test")

    value, null = pool.run(errors, n_jobs=n_jobs, progress=progress, long=True)
    return PermutationTest(value, np.array(null), data.task.measure)


def _error(scheme: ValidationScheme, context: Context) -> float:
    (judged,) = held_out_by(scheme, context, None)
    losses = scheme.data.task.on(judged.y, judged.weights).row_losses(judged.outputs, judged.y)
    return float(np.average(losses, weights=judged.weights))


def _scrambled_error(scheme: ValidationScheme, context: Context) -> float:
    data = scheme.data
    donors = _donors(data, context.rng)
    weights = data.weights[donors]
    scrambled = replace(scheme, data=replace(data, y=data.y[donors], weights=weights / weights.mean()))
    return overhear(lambda: _error(scrambled, context))[0]  # warnings about made-up data help nobody


def _donors(data: Data, rng: np.random.Generator) -> np.ndarray:
    """For each row, the row whose y it gets."""
    if data.groups is None or not data.grouped:
        return np.roll(np.arange(len(data)), rng.integers(len(data))) if data.ordered else rng.permutation(len(data))
    _, group, sizes = np.unique(data.groups, return_inverse=True, return_counts=True)
    by_group, starts = np.argsort(group, kind="stable"), np.cumsum(sizes) - sizes
    visit = np.argsort(by_group) - starts[group]
    if data.ordered:
        in_time = np.argsort(by_group[starts])
        donor = np.roll(in_time, rng.integers(len(sizes)))[np.argsort(in_time)][group]
    else:
        donor = rng.permutation(len(sizes))[group]
    # A donor's y is stretched to the size of the group that gets it.
    return by_group[starts[donor] + (2 * visit + 1) * sizes[donor] // (2 * sizes[group])]
