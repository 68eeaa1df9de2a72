"""Pointing out values that lie apart: in training from the rest of their column, and later from the training rows."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from entool.core.gate.magnitudes import Titles
from entool.core.schema import Schema
from entool.numerics.outliers import (
    NEGATIVE_CODES,
    Extent,
    Wild,
    extent_of,
    plausible_bounds,
    wild_values,
    with_both_states,
)
from entool.runtime.messages import listing, plural
from entool.runtime.warnings import warn

MOST_NAMED = 5  # columns in one message
RARE = 0.02  # a value of y that is no code and fills more of the rows may well be real, such as a time limit
FEWEST_TO_TELL_THE_SIGN = 20  # values

Columns = np.ndarray | Sequence[np.ndarray]


def check_inputs(
    values: np.ndarray, extent: Extent, categorical: Collection[int], titles: Titles, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Warn of wild values, and give the Schema's `bounds` and `never_negative`, in which they do not count."""
    found = {at: wild for at, wild in wild_values(values, extent).items() if at not in categorical}
    if found:
        warn(
            f"{_about(found, values, titles, rows)} The model takes such an outlier as it is. If it is a typing error "
            "or a missing-value code, correct it or make it NaN (na_values=). If the row holds totals, drop it."
        )
        tame = np.column_stack([np.where(wild.rows, np.nan, values[:, at]) for at, wild in found.items()])
        table = np.array(extent)
        table[:, list(found)] = extent_of(tame)
        extent = Extent(*table)
    bounds = plausible_bounds(with_both_states(extent, len(values)) if extent.known.min() < len(values) else extent)
    if categorical:
        bounds[:, list(categorical)] = [[-np.inf], [np.inf]]
    return bounds, (extent.low >= 0) & (extent.known >= FEWEST_TO_TELL_THE_SIGN)


def check_outputs(y: np.ndarray, titles: Titles, rows: np.ndarray) -> np.ndarray | None:
    """Warn of wild values. Returns a mask of the rows that the default population leaves out, if there are any."""
    if not (found := wild_values(y, extent_of(y))):
        return None
    mistaken = [wild.rows for wild in found.values() if wild.codes or wild.rows.sum() <= 2 + RARE * len(y)]
    aside = np.any(mistaken, axis=0) if mistaken else None
    consequence = "The model takes such an outlier as it is."
    if aside is not None:
        count = int(aside.sum())
        consequence = (
            f"crosstrain's default candidate models leave out {count:,} such {plural('row', count)}, and every other "
            "model takes them as they are."
        )
    warn(
        f"{_about(found, y, titles, rows)} {consequence} If it is a typing error, a total or a missing-value code, "
        "correct it or drop the row. If it is real, transform y, as with a logarithm, or give your own models."
    )
    return aside


def warn_of_wild_amounts(y: np.ndarray, titles: Titles, rows: np.ndarray) -> None:
    """For counts, times and grades. Their long tails are real, so only codes are named, and no row is left out."""
    if found := {at: wild for at, wild in wild_values(y, extent_of(y)).items() if wild.codes}:
        warn(
            f"{_about(found, y, titles, rows)} The model takes such an outlier as it is. If it is a missing-value "
            "code, drop the row."
        )


def _about(found: dict[int, Wild], values: np.ndarray, titles: Titles, rows: np.ndarray) -> str:
    sentences = []
    for at, wild in list(found.items())[:MOST_NAMED]:
        rest = values[~wild.rows, at]
        sentences.append(
            f"{titles(at)} has {_values_in_rows(values[wild.rows, at], rows[wild.rows])}, far from its other values, "
            f"which lie from {np.nanmin(rest):.4g} to {np.nanmax(rest):.4g}."
        )
    if others := list(found)[MOST_NAMED:]:
        named = "; ".join(f"{titles(at)}: {values[found[at].rows, at][0]:.12g}" for at in others[: 4 * MOST_NAMED])
        sentences.append(f"The same holds for {len(others):,} more ({named}).")
    return " ".join([*sentences, "Rows are counted from 0."])


def _values_in_rows(values: np.ndarray, rows: np.ndarray) -> str:
    shown = listing((float(f"{value:.8g}") if value % 1 else int(value) for value in np.unique(values).tolist()), 4)
    count = f" ({len(rows):,} in all)" if len(rows) > 8 else ""
    return f"{shown} in {plural('row', len(rows))} {listing(rows.tolist())}{count}"


def warn_of_far_rows(schema: Schema, X: np.ndarray | Sequence[np.ndarray]) -> None:
    """X is a matrix of the inputs, or a list of them."""
    if schema.bounds is None or not len(X[0] if isinstance(X, list) else X):
        return
    low, high = schema.bounds
    if isinstance(X, np.ndarray):
        least, most = (X[0], X[0]) if len(X) == 1 else (np.fmin.reduce(X), np.fmax.reduce(X))
        X = X.T
    else:
        least, most = np.array([(np.fmin.reduce(column), np.fmax.reduce(column)) for column in X], dtype=float).T
    coded = _negative_codes(schema, X, least)
    beyond = sorted({*((least < low) | (most > high)).nonzero()[0].tolist(), *coded})
    if not beyond:
        return
    names, parts = schema.names or range(schema.n_inputs), []
    for at in beyond[:MOST_NAMED]:
        rows = np.flatnonzero((X[at] < low[at]) | (X[at] > high[at]) | coded.get(at, False))
        expected = "was never negative" if at in coded else f"is expected from {low[at]:.12g} to {high[at]:.12g}"
        parts.append(f"column {names[at]!r} has {_values_in_rows(X[at][rows].astype(float), rows)}, and {expected}")
    if others := beyond[MOST_NAMED:]:
        parts.append(f"likewise {listing([names[at] for at in others], 4 * MOST_NAMED)}")
    warn(
        f"X lies far outside the training rows, where the model's outputs may be absurd: {'; '.join(parts)}. Rows are "
        "counted from 0. Check the units, and make any missing-value code NaN."
    )


def _negative_codes(schema: Schema, columns: Columns, least: np.ndarray) -> dict[int, np.ndarray]:
    """For inputs that were never negative, masks of the rows with a code such as -9, which the bounds may well hold."""
    if schema.never_negative is None:
        return {}
    suspects = (schema.never_negative & (least <= NEGATIVE_CODES[-1])).nonzero()[0].tolist()
    return {at: rows for at in suspects if (rows := np.isin(columns[at], NEGATIVE_CODES)).any()}
