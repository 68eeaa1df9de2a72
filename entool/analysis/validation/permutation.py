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
            ("scrambled, best", self.null.min()),
            ("scrambled, median", np.median(self.null)),
        ]
        title = f"Permutation test with {len(self.null):,} scrambles: p = {self.pvalue:.3g}"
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
    """Cross-validate a model on the real y and on n scrambled ones. Could its error be chance?

    With `groups`, whole groups exchange their y. With `ordered`, y is rotated in time, which keeps its
    autocorrelation. A row's weight stays with its y.

    Parameters
    ----------
    model : Model
    X, y : arrays or tables
    n : int
        The number of scrambles. The p-value is at least 1 / (n + 1), and the cost is n + 1 cross-validations.
    partitions, repeats, ordered, gap, trainparams, sampleclass, eps, weights, groups, task, seed, n_jobs, progress
        As in `crossvalidate`.

    Returns
    -------
    PermutationTest
        ``value`` is the cross-validated mean squared error or log loss, ``null`` the same for each scramble, and
        ``pvalue`` the share of all n + 1 that are at most ``value``.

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
