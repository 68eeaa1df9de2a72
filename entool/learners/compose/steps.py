"""The steps of a pipeline. Each is a plain dict of its name and arguments, so that it is saved with the model."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from entool.core.data import Data
from entool.core.model import Fields
from entool.core.registry import Change
from entool.learners.compose.recording_steps import VIEW_STEPS, covariate_share
from entool.learners.compose.wrapping import among_all_columns
from entool.learners.linear.eigen_ridge import factorize
from entool.numerics.relevance import rank_inputs
from entool.numerics.statistics import ROUNDING, moments, quantiles, reciprocal
from entool.runtime.checks import check_count, check_flag
from entool_ext.scaling import interpolated

__all__ = ["pca", "ranks", "select_inputs", "snv", "take_columns"]

MOST_KNOTS = 29
MOST_SELECTED = 100


def select_inputs(k: int | None = None) -> Fields:
    """A pipeline step for supervised feature selection: keeps the k features that say most about y.

    Each is judged by a cubic fit, so curved effects count too. Features that stand out from chance are taken first, by
    forward selection: each for what it adds to the earlier ones. The rest follow by their own evidence. A feature that
    acts only in an interaction can be missed.

    Parameters
    ----------
    k : int, optional
        The number of features to keep. By default those that stand out, at least one and at most 100. Each category of
        a text column counts as one feature.

    Returns
    -------
    dict
        A step for `pipeline`, which once trained has the kept columns in ``info["columns"]``.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(100, 50))
    >>> model = et.train(et.pipeline([et.select_inputs(2)], et.ridge()), X, X[:, 7] + X[:, 30] ** 2)
    >>> model.info["columns"].tolist()
    [7, 30]
    """
    return {"step": "select_inputs", "k": None if k is None else check_count("k", k)}


def take_columns(columns: Any) -> Fields:
    """A pipeline step that keeps a fixed subset of the features.

    Parameters
    ----------
    columns : list of int
        Positions from 0, in X after one-hot encoding has made a column for each category of a text column.

    Returns
    -------
    dict
        A step for `pipeline`.

    Examples
    --------
    >>> first_two = et.pipeline([et.take_columns([0, 1])], et.ridge())
    """
    if np.ndim(columns) != 1 or not len(columns):
        raise ValueError(f"columns must be a list of at least one position, such as [0, 2], not {columns!r}.")
    return {"step": "take_columns", "columns": tuple(check_count("each of columns", at, 0) for at in columns)}


def pca(n: int, standardize: bool = True) -> Fields:
    """A pipeline step for principal component analysis (PCA): replaces the features by their first n components.

    Parameters
    ----------
    n : int
        The number of components. If the features have fewer dimensions, all are kept.
    standardize : bool, default True
        Whether each feature is first divided by its standard deviation (autoscaling). False only centers them, and
        suits features in one unit, such as spectra.

    Returns
    -------
    dict
        A step for `pipeline`.

    References
    ----------
    - Hotelling, H. (1933). Analysis of a complex of statistical variables into principal components. *Journal of
      Educational Psychology* 24, 417-441.

    Examples
    --------
    >>> principal_component_regression = et.pipeline([et.pca(5)], et.ridge(penalty=0))
    """
    return {"step": "pca", "n": check_count("n", n), "standardize": check_flag("standardize", standardize)}


def snv() -> Fields:
    """A pipeline step for the scatter correction of spectra: the standard normal variate (SNV).

    Each row has its own mean subtracted, and is divided by its own standard deviation.

    Returns
    -------
    dict
        A step for `pipeline`.

    References
    ----------
    - Barnes, R. J., Dhanoa, M. S. and Lister, S. J. (1989). Standard normal variate transformation and de-trending of
      near-infrared diffuse reflectance spectra. *Applied Spectroscopy* 43, 772-777. There is no detrending here.

    Examples
    --------
    >>> calibration = et.pipeline([et.snv()], et.pls())
    """
    return {"step": "snv"}


def ranks() -> Fields:
    """A pipeline step that makes each feature about normal: a quantile, or rank-based inverse normal, transform.

    It runs in straight lines between a few of the training quantiles. Skew and outliers then no longer dominate a
    distance. Far beyond the training range the result stays constant.

    Returns
    -------
    dict
        A step for `pipeline`.

    Examples
    --------
    >>> on_normal_scores = et.pipeline([et.ranks()], et.ridge())
    """
    return {"step": "ranks"}


def _learn_selection(step: Fields, data: Data) -> Fields:
    order, standing_out = rank_inputs(data.X, data.as_numbers, data.weights, step["k"] or MOST_SELECTED)
    return {"columns": np.sort(order[: step["k"] or max(standing_out, 1)])}


def _learn_positions(step: Fields, data: Data) -> Fields:
    """What the core made from a column goes with it."""
    if data.origin is None:
        return {"columns": np.array(step["columns"])}
    own = data.origin.schema.column_of_position[list(step["columns"])]
    own = own[np.sort(np.unique(own, return_index=True)[1])] if data.origin.schema.numbered else own
    further = np.flatnonzero(np.isin(data.origin.columns, own))
    return {"columns": np.r_[own, further[further >= data.n_own_columns]]}


def _take(learned: Fields, X: np.ndarray) -> np.ndarray:
    return X.take(learned["columns"], axis=1)


def _learn_components(step: Fields, data: Data) -> Fields:
    eigen = factorize(data.X, data.y, data.weights, "weighted" if step["standardize"] else "none")
    rank = len(eigen.eigenvalues)
    axes = eigen.unrotated(np.eye(rank, max(1, min(step["n"], rank)))[::-1])
    # An eigenvector's sign is arbitrary. This rule does not depend on units, as one on the axes themselves would.
    scores = (data.X[:64] - eigen.center) @ axes
    first_clear = (np.abs(scores) >= 0.3 * np.abs(scores).max(axis=0)).argmax(axis=0)
    return {"center": eigen.center, "axes": axes * np.where(scores[first_clear, range(axes.shape[1])] < 0, -1, 1)}


def _normalize_rows(learned: Fields, X: np.ndarray) -> np.ndarray:
    Z = X - X[:, :1]
    Z -= Z.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.einsum("ij,ij->i", Z, Z) / max(1, X.shape[1] - 1))
    return Z * reciprocal(np.where(spread > ROUNDING * np.abs(X[:, 0]), spread, 0.0))[:, None]


def _learn_ranks(step: Fields, data: Data) -> Fields:
    """All columns share one table: column j's range lies at [4j, 4j + 1], with one more range on either side."""
    normal = NormalDist()
    scores = normal.inv_cdf(1 - 0.5 / len(data)) * np.linspace(
        -1, 1, min(MOST_KNOTS, 3 + 2 * int(len(data) ** 0.5 / 2))
    )
    knots = quantiles(data.X, data.weights, [0.0, *map(normal.cdf, scores[1:-1]), 1.0]).T
    low, width = knots[:, 0], knots[:, -1] - knots[:, 0]
    gain = reciprocal(np.where(width > ROUNDING * np.abs(low), width, 0.0))
    knots = (knots - low[:, None]) * gain[:, None]
    tied = knots[:, :, None] == knots[:, None]
    mass = np.exp(-(scores**2) / 2)
    values = np.einsum("jkl,l->jk", tied, mass * scores) / np.einsum("jkl,l->jk", tied, mass)
    shift = 4.0 * np.arange(len(knots))
    knots = np.pad(knots, ((0, 0), (1, 1)), constant_values=(-1, 2)) + shift[:, None]
    values = np.hstack([values[:, :1] - 1, values, values[:, -1:] + 1]) * (gain > 0)[:, None]
    return {"low": low, "gain": gain, "shift": shift, "knots": knots.ravel(), "values": values.ravel()}


def _to_ranks(learned: Fields, X: np.ndarray) -> np.ndarray:
    return _ranks_of(learned, X, np.arange(len(learned["shift"])))


def _ranks_of(learned: Fields, X: np.ndarray, columns: np.ndarray) -> np.ndarray:
    low, gain, shift = (learned[key][columns] for key in ("low", "gain", "shift"))
    tables = (learned[key].reshape(len(learned["shift"]), -1) for key in ("knots", "values"))
    return interpolated(np.ascontiguousarray(np.clip((X - low) * gain, -1, 2) + shift), columns, *tables)


def _learn_shares(step: Fields, data: Data) -> Fields:
    """The variances sum to 1, as far as there are both kinds of column."""
    center, spread = moments(data.X, data.weights)
    recorded = np.zeros(len(center), dtype=bool)
    recorded[data.recorded] = True
    gain = reciprocal(spread)
    for own, share in (~recorded, step["share"]), (recorded, 1 - step["share"]):
        gain[own] *= np.sqrt(share / max(1, np.count_nonzero(gain[own])))
    columns = np.flatnonzero(gain) if gain.any() else np.zeros(1, dtype=np.intp)
    return {"columns": columns, "center": center[columns], "gain": gain[columns]}


def _in_shares(learned: Fields, X: np.ndarray) -> np.ndarray:
    return (_take(learned, X) - learned["center"]) * learned["gain"]


def _follow_shares(learned: Fields, X: np.ndarray, Z: np.ndarray, change: Change) -> Change:
    columns, values = _follow_columns(learned, X, Z, change)
    return Change(columns, (values - learned["center"][columns]) * learned["gain"][columns])


def _follow_columns(learned: Fields, X: np.ndarray, Z: np.ndarray, change: Change) -> Change:
    after, before = np.nonzero(learned["columns"][:, None] == change.columns)
    return Change(after, change.values[:, before])


def _follow_components(learned: Fields, X: np.ndarray, Z: np.ndarray, change: Change) -> Change:
    columns, values = change
    return (
        Change(np.arange(Z.shape[1]), Z + (values - X[:, columns]) @ learned["axes"][columns])
        if len(columns)
        else change
    )


def _follow_rows(learned: Fields, X: np.ndarray, Z: np.ndarray, change: Change) -> Change:
    if not len(change.columns):
        return change
    return Change(np.arange(X.shape[1]), _normalize_rows(learned, change.applied_to(X)))


def follow_snv_and_pca(learned: Fields, X: np.ndarray, changes: Iterable[Change]) -> Iterator[Change]:
    """snv moves a whole row, but its components follow from three sums over it: of x, of x², and of x axes."""
    axes, d = learned["axes"], X.shape[1]
    origin = X.mean(axis=1, keepdims=True)
    D = X - origin
    sums, squares, products = D.sum(axis=1), np.square(D).sum(axis=1), D @ axes
    totals, offsets, every = axes.sum(axis=0), learned["center"] @ axes, np.arange(axes.shape[1])
    for change in changes:
        if not len(change.columns):
            yield change
            continue
        old, new = D[:, change.columns], change.values - origin
        mean = (sums + (new - old).sum(axis=1)) / d
        scatter = squares + (new**2 - old**2).sum(axis=1) - d * mean**2
        # Where the subtraction cancels, or the row is flat, those sums have too few digits.
        exact = scatter <= 1e-6 * (squares + origin[:, 0] ** 2)
        spread = np.sqrt(np.where(exact, 1.0, scatter) / (d - 1))
        scores = (products + (new - old) @ axes[change.columns] - np.outer(mean, totals)) / spread[:, None]
        if exact.any():
            rows = Change(change.columns, change.values[exact]).applied_to(X[exact])
            scores[exact] = _normalize_rows({}, rows) @ axes
        yield Change(every, scores - offsets)


def _back_through_columns(learned: Fields, table: np.ndarray, width: int) -> np.ndarray:
    return among_all_columns(table, learned["columns"], width)


def _back_through_components(learned: Fields, table: np.ndarray, width: int) -> np.ndarray:
    slopes = learned["axes"] @ table[:-1]
    return np.vstack([slopes, table[-1] - learned["center"] @ slopes])


def _follow_ranks(learned: Fields, X: np.ndarray, Z: np.ndarray, change: Change) -> Change:
    return Change(change.columns, _ranks_of(learned, change.values, np.ascontiguousarray(change.columns, np.intp)))


@dataclass(frozen=True)
class Step:
    constructor: Callable[..., Fields]
    learn: Callable[[Fields, Data], Fields]
    apply: Callable[[Fields, np.ndarray], np.ndarray]
    follow: Callable[[Fields, np.ndarray, np.ndarray, Change], Change]  # a change of X, as one of Z = apply(X)
    width: Callable[[Fields, int], int] = lambda step, before: before  # the most columns that it gives
    sees_y: bool = False
    # For a linear step: from the coefficients of the columns that it gives, those of the so many that it takes.
    back: Callable[[Fields, np.ndarray, int], np.ndarray] | None = None
    selects: bool = False  # it gives the columns that its learned "columns" lists
    mixes: bool = False  # the columns that it gives do not stand for single inputs


STEPS = {
    "select_inputs": Step(
        select_inputs,
        _learn_selection,
        _take,
        _follow_columns,
        lambda step, before: min(step["k"] or MOST_SELECTED, before),
        sees_y=True,
        back=_back_through_columns,
        selects=True,
    ),
    "take_columns": Step(
        take_columns,
        _learn_positions,
        _take,
        _follow_columns,
        lambda step, _: len(step["columns"]),
        back=_back_through_columns,
        selects=True,
    ),
    "pca": Step(
        pca,
        _learn_components,
        lambda learned, X: (X - learned["center"]) @ learned["axes"],
        _follow_components,
        lambda step, before: min(step["n"], before),
        back=_back_through_components,
        mixes=True,
    ),
    "snv": Step(snv, lambda step, data: {}, _normalize_rows, _follow_rows),
    "ranks": Step(ranks, _learn_ranks, _to_ranks, _follow_ranks),
    "covariate_share": Step(covariate_share, _learn_shares, _in_shares, _follow_shares, selects=True),
}


def check_steps(steps: Any) -> tuple[Fields, ...]:
    """One step or a list of them, as a tuple."""
    constructors = {name: step.constructor for name, step in STEPS.items()} | VIEW_STEPS
    checked: list[Fields] = []
    for step in steps if isinstance(steps, list | tuple) else [steps]:
        if not isinstance(step, Mapping) or step.get("step") not in constructors:
            raise TypeError(
                "Each step must come from a call such as select_inputs(k), pca(n), snv(), ranks() or convolutions(), "
                f"as in pipeline([snv()], pls()). This one is a {type(step).__name__}."
            )
        name = step["step"]
        if name in (*VIEW_STEPS, "covariate_share") and any(other["step"] not in VIEW_STEPS for other in checked):
            raise ValueError(f"{name} needs the recordings as they are. Put it before {checked[-1]['step']}.")
        checked.append(constructors[name](**{key: step[key] for key in step if key != "step"}))
    return tuple(checked)
