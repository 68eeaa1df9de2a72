"""The ambiguity decomposition, and the members' spread."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from entool.analysis.records import labelled_rows
from entool.analysis.seen_rows import warn_if_seen
from entool.core.evaluation import is_plain_mean, model_task
from entool.core.gate.new_rows import encode_inputs
from entool.core.model import Model, check_trained
from entool.core.prediction import member_outputs_of
from entool.core.summary import name_of
from entool.core.tasks.task import Task
from entool.numerics.statistics import reciprocal
from entool.runtime import pool
from entool.runtime.frames import DataFrame, frame
from entool.runtime.report import Report, Reported

__all__ = ["disagreement", "ens_decompose"]

CHUNK_CELLS = 4_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Decomposition(Reported):
    """What `ens_decompose` returns. It unpacks as E, E_bar, A_bar."""

    E: float
    E_bar: float
    A_bar: float
    e: np.ndarray
    e_bar: np.ndarray
    a_bar: np.ndarray
    member_errors: np.ndarray
    correlation: np.ndarray
    member_names: tuple[str, ...]
    member_weights: np.ndarray
    measure: str

    def __iter__(self) -> Iterator[float]:
        return iter((self.E, self.E_bar, self.A_bar))

    def __len__(self) -> int:
        return 3

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index]

    def to_frame(self) -> DataFrame:
        """A pandas table with each member's name, weight and error."""
        rows = zip(self.member_names, self.member_weights, self.member_errors, strict=True)
        return frame(list(rows), ["member", "weight", "error"])

    def _report(self) -> Report:
        rows = [
            ("E, of the ensemble", self.E),
            ("E_bar, of its members", self.E_bar),
            ("A_bar, ambiguity (diversity)", self.A_bar),
        ]
        notes = [f"Averaging removes {self.A_bar / self.E_bar:.1%} of the members' error."] if self.E_bar > 0 else []
        if (count := len(self.member_errors)) > 1:
            mean = self.correlation[np.triu_indices(count, 1)].mean()
            notes.append(f"The errors of the {count} members have a mean correlation of {mean:.2f}.")
        return Report(f"Ambiguity decomposition of the {self.measure} on {len(self.e):,} rows", rows=rows, notes=notes)


def ens_decompose(model: Model, X: Any, y: Any, weights: Any = None, *, n_jobs: int | None = None) -> Decomposition:
    """The ambiguity decomposition, E = E_bar - A_bar: an ensemble's error is its members' less their diversity.

    The error is the squared error (with several outputs, its mean over them), or the Brier score summed over classes.
    For counts it is the squared error too, for grades the ranked probability score, and for survival the Brier score.

    Parameters
    ----------
    model : Model
        A trained ensemble that takes a weighted mean. A single model counts as its only member.
    X : array, table or recordings, (rows, features)
        Rows that the model did not train on. Its training rows give too low an error, and warn.
    y : array or table
        The observed outcome of each row of X, in the form that training had.
    weights : array of numbers, (rows,), optional
        Sample weights for the rows of X; by default equal. Only their ratios matter.
    n_jobs : int, optional
        The number of threads; by default all the cores that the process is allowed.

    Returns
    -------
    Decomposition
        It unpacks as ``E, E_bar, A_bar``, and has:

        - ``E``, the ensemble's error; ``E_bar``, its members' weighted mean error; and ``A_bar``, the ambiguity, their
          weighted variance about the ensemble. ``e``, ``e_bar`` and ``a_bar`` are the same for each row.
        - ``member_errors``, ``member_names`` and ``member_weights``, which ``to_frame()`` tabulates.
        - ``correlation``, the (members, members) correlation of their signed errors.

    References
    ----------
    - Krogh, A. and Vedelsby, J. (1995). Neural network ensembles, cross validation, and active learning. *Advances in
      Neural Information Processing Systems* 7, 231-238.

    Examples
    --------
    >>> low, high = (et.train(et.baseline(), [1, 2], [value, value]) for value in (0.5, 4.5))
    >>> E, E_bar, A_bar = et.ens_decompose(et.ensemble([low, high]), [1], [3.5])
    >>> E, E_bar, A_bar
    (1.0, 5.0, 4.0)
    """
    check_trained(model)
    combination = model.core.combination
    if combination is not None and not is_plain_mean(model):
        how = "recalibrated or bounded mean" if combination.rule == "mean" else combination.rule
        raise ValueError(
            f"E = E_bar - A_bar holds only for a weighted mean, and this {model.kind} is a {how} of its members. "
            "Use an ensemble that averages, such as ensemble(models, combine='mean')."
        )
    data = labelled_rows(model, X, y, weights, every_row=True, n_jobs=n_jobs)
    warn_if_seen(model, data, "For the out-of-fold error of those rows, use generalization_error(model).")
    return decompose(
        member_outputs_of(model, data.X, n_jobs),
        member_shares(model),
        data.y,
        data.weights,
        [name_of(member) for member in model.members or (model,)],
        data.task,
    )


def decompose(
    outputs: np.ndarray,
    shares: np.ndarray,
    y: np.ndarray,
    row_weights: np.ndarray,
    names: Sequence[str],
    task: Task,
) -> Decomposition:
    """For members' (rows, members, outputs)."""
    truth = task.truth(y)
    row_weights = row_weights / row_weights.sum()
    mean = shares @ outputs
    errors = outputs - truth[:, None]
    squared_errors = task.squared_distances(errors, y[:, None])
    e = task.squared_distances(mean - truth, y)
    e_bar = squared_errors @ shares
    a_bar = task.squared_distances(outputs - mean[:, None], y[:, None]) @ shares
    return Decomposition(
        float(row_weights @ e),
        float(row_weights @ e_bar),
        float(row_weights @ a_bar),
        e,
        e_bar,
        a_bar,
        row_weights @ squared_errors,
        _correlation(task.weighted_errors(errors, y[:, None]), row_weights),
        tuple(names),
        shares,
        task.squared_measure,
    )


def _correlation(errors: np.ndarray, row_weights: np.ndarray) -> np.ndarray:
    """A member whose error is constant is correlated with itself alone."""
    centered = errors - errors[0]
    centered -= np.tensordot(row_weights, centered, 1)
    centered *= np.sqrt(row_weights)[:, None, None]
    covariance = np.tensordot(centered, centered, ((0, 2), (0, 2)))
    gain = reciprocal(np.sqrt(np.diag(covariance)))
    correlation = np.clip(gain[:, None] * covariance * gain, -1, 1)
    np.fill_diagonal(correlation, 1)
    return correlation


def member_shares(model: Model) -> np.ndarray:
    """A single model counts as its only member."""
    return model.weights if model.members else np.ones(1)


def disagreement(model: Model, X: Any, *, time: float | None = None, n_jobs: int | None = None) -> np.ndarray:
    """The ensemble's spread for each row: the weighted standard deviation of its members' predictions.

    It needs no y. Members can agree and still be wrong, so for bounds on y use `predict_interval`.

    Parameters
    ----------
    model : Model
        A trained mean or median of members. A single model agrees with itself, and gives 0.
    X : array, table or recordings, (rows, features)
        The rows to predict for. A table's columns are matched by name, and extra ones are ignored. A 1-D X is one row,
        unless the model has a single feature.
    time : float, optional
        For survival, use the probability of no event by this time in place of the restricted mean survival time.
    n_jobs : int, optional
        The number of threads; by default all the cores that the process is allowed.

    Returns
    -------
    ndarray
        In the shape that y had in training. For classes it is (rows,): the root of the probabilities' variances, summed
        over classes. For one output, classes and grades its square is the ambiguity ``a_bar`` of `ens_decompose`.

    References
    ----------
    - Krogh, A. and Vedelsby, J. (1995). Neural network ensembles, cross validation, and active learning. *Advances in
      Neural Information Processing Systems* 7, 231-238.

    Examples
    --------
    >>> low, high = (et.train(et.baseline(), [1, 2], [value, value]) for value in (0.5, 4.5))
    >>> et.disagreement(et.ensemble([low, high]), [1])
    array([2.])
    """
    task, combination = model_task(model).at(time), model.core.combination
    if combination is not None and not has_rival_members(model):
        raise ValueError(
            f"The members of this {model.kind} are the parts of a {combination.rule}, not rival estimates of y. "
            "Use an ensemble that averages, such as bagging(model)."
        )
    return _of_deviations(model, encode_inputs(task.schema, X, n_jobs=n_jobs), task.spread, n_jobs)


def has_rival_members(model: Model) -> bool:
    return model.core.combination is not None and model.core.combination.rule in ("mean", "median")


def member_variance(model: Model, matrix: np.ndarray, n_jobs: int | None) -> np.ndarray:
    """(rows, outputs)."""
    return _of_deviations(model, matrix, lambda deviations, shares: shares @ np.square(deviations), n_jobs)


def _of_deviations(
    model: Model, matrix: np.ndarray, summary: Callable[[np.ndarray, np.ndarray], np.ndarray], n_jobs: int | None
) -> np.ndarray:
    """In chunks, so that the outputs of all members are never held for many rows."""
    shares, parts = member_shares(model), []
    size = max(1, CHUNK_CELLS // (len(shares) * check_trained(model)[1].n_outputs))
    for rows in pool.chunks(len(matrix), size) or [slice(0)]:
        outputs = member_outputs_of(model, matrix[rows], n_jobs)
        parts.append(summary(outputs - (shares @ outputs)[:, None], shares))
    return np.concatenate(parts)
