"""What a member learns about its inputs before its kind sees them: what blanks and numbered categories become.

The columns keep their places, and further ones follow them.
"""

from __future__ import annotations

from typing import Literal

import numpy as np

from entool.core.data import Context, Data
from entool.core.frozen import handed_over
from entool.core.model import CoreState, Encoding
from entool.core.views import within_spans
from entool.numerics.level_effects import level_effects
from entool.numerics.missingness import other_state, telling_blanks
from entool_ext.scaling import has_missing, moments

# "marked": a blank is the mean, and where that may hide something a 0/1 column marks it.
# "sided": such a column comes twice, with its blanks below and above all values, so that a split chooses their side.
# "filled": no columns are added for blanks. "passed": X arrives as it is, for kinds that hand it on to other models.
Blanks = Literal["marked", "sided", "filled", "passed"]

MARGIN = 0.2  # of a column's range, between its values and its blanks. So often a random threshold parts just those
EFFECT_SPLITS = 10
FEWEST_FOR_A_SLOPE = 10  # values in a column that is mostly blank. A line through fewer must not be extended


def learn_encoding(blanks: Blanks, data: Data, context: Context) -> tuple[CoreState, Data]:
    """The core's `fill` and `encoding`, and the data as the kind gets them."""
    if blanks == "passed":
        return CoreState(), data
    fill, _, missing = moments(data.X, data.weights)
    if not missing and not data.schema.nominal_numbers:
        return CoreState(handed_over(fill)), data
    encoding = encoding_of_blanks(blanks, data, fill)
    X = _with_marks(data.X, fill, encoding)
    if data.schema.nominal_numbers:
        encoding, X = _with_effects(encoding, X, data, context)
    plain = X.shape == data.X.shape and not encoding.effects and encoding.limits is None
    return CoreState(handed_over(fill), encoding=None if plain else encoding), data.with_encoded(X, encoding.sources)


def encoding_of_blanks(blanks: Blanks, data: Data, fill: np.ndarray) -> Encoding:
    """Also changes `fill` where the mean will not do."""
    schema, X = data.schema, data.X
    blank = np.isnan(X)
    partly = blank.any(axis=0) & ~blank.all(axis=0)
    partly[schema.first_columns[list(schema.nominal_numbers)]] = False
    spread_out = [at for at, levels in enumerate(schema.categories) if levels and at not in schema.numbered]
    categorical = np.isin(schema.input_of_column, spread_out)
    fill[partly & categorical] = 0  # a blank is none of the categories, and so one of its own
    numeric = np.flatnonzero(partly & ~categorical)
    low, high = np.fmin.reduce(X[:, numeric]), np.fmax.reduce(X[:, numeric])
    ticks = low == high  # a box that is ticked or blank
    fill[numeric[ticks]] = other_state(low[ticks])
    known = len(X) - blank[:, numeric].sum(axis=0)
    limits = _limits(X, fill, numeric[ticks | (known < min(FEWEST_FOR_A_SLOPE, len(X) / 2))])
    if blanks == "filled":
        return Encoding(np.empty(0, dtype=np.intp), np.empty(0), np.empty(0), limits=limits)
    several = [at for at in spread_out if schema.widths[at] > 1 and partly[schema.first_columns[at]]]
    telling = ~ticks
    telling[telling] = telling_blanks(X[:, numeric[telling]], data.as_numbers, data.weights)
    marked = schema.first_columns[several]
    if blanks == "marked":
        marked = _one_of_each_pattern(np.sort(np.r_[marked, numeric[telling]]), blank)
        return Encoding(marked, np.ones(len(marked)), np.zeros(len(marked)), limits=limits)
    sided, margin = numeric[telling], MARGIN * (high - low)[telling]
    fill[sided] = low[telling] - margin
    return Encoding(
        np.r_[marked, sided],
        np.r_[np.ones(len(marked)), high[telling] + margin],
        np.r_[np.zeros(len(marked)), np.ones(len(sided))],
        limits=limits,
    )


def _limits(X: np.ndarray, fill: np.ndarray, columns: np.ndarray) -> np.ndarray | None:
    """The range of these columns, with what stands for their blanks. The others have no limits."""
    if not len(columns):
        return None
    limits = np.full((2, X.shape[1]), [[-np.inf], [np.inf]])
    seen = np.vstack([X[:, columns], fill[columns]])
    limits[:, columns] = np.fmin.reduce(seen), np.fmax.reduce(seen)
    return limits


def _one_of_each_pattern(columns: np.ndarray, blank: np.ndarray) -> np.ndarray:
    """The values of one laboratory panel are missing together, and would count as many times in a distance."""
    first: dict[bytes, int] = {}
    for column in columns.tolist():
        first.setdefault(blank[:, column].tobytes(), column)
    return np.array(list(first.values()), dtype=np.intp)


def _with_effects(encoding: Encoding, X: np.ndarray, data: Data, context: Context) -> tuple[Encoding, np.ndarray]:
    """A training row gets effects that were learned without it, or they would give its y away."""
    schema = data.schema
    columns = schema.first_columns[list(schema.nominal_numbers)]
    sizes = [len(schema.levels_of(at)) + 1 for at in schema.nominal_numbers]
    codes = [_codes(data.X[:, column], size) for column, size in zip(columns, sizes, strict=True)]
    splits = data.splits(EFFECT_SPLITS, context.child(3).rng)
    others = np.delete(X, columns, axis=1)
    tables, held_out = level_effects(codes, sizes, others, data.as_numbers, data.weights, splits)
    for column, own in zip(columns, held_out, strict=True):
        X[:, column] = own[:, 0]
    encoding = encoding._replace(effects=tuple(zip(columns.tolist(), tables, strict=True)))
    return encoding, np.hstack([X, *(own[:, 1:] for own in held_out)])


def _codes(numbers: np.ndarray, size: int) -> np.ndarray:
    """A blank is the last of so many levels."""
    return np.nan_to_num(numbers, nan=size - 1).astype(np.intp)


def _with_marks(X: np.ndarray, fill: np.ndarray, encoding: Encoding) -> np.ndarray:
    again = X[:, encoding.columns]
    further = np.where(np.isnan(again), encoding.blanks, encoding.gains * again)
    return np.hstack([np.where(np.isnan(X), fill, X), further])


def encoded(core: CoreState, X: np.ndarray) -> np.ndarray:
    """New rows as the kind's `evaluate` gets them."""
    X = np.ascontiguousarray(X) if core.spans is None else within_spans(X, core.spans)
    if core.fill is None:
        return X
    if core.encoding is None:
        with_blanks = X if core.spans is None else np.ascontiguousarray(X[:, : core.spans[0][1]])  # views have none
        return np.where(np.isnan(X), core.fill, X) if has_missing(with_blanks) else X
    if core.encoding.limits is not None:
        X = np.clip(X, *core.encoding.limits)
    parts = [_with_marks(X, core.fill, core.encoding)]
    for column, table in core.encoding.effects:
        effects = table[_codes(X[:, column], len(table))]
        parts[0][:, column] = effects[:, 0]
        parts.append(effects[:, 1:])
    return np.hstack(parts)


def encoded_change(core: CoreState, columns: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Other values for some columns of X, as other values for some columns of `encoded`."""
    fill, encoding = core.fill, core.encoding
    if core.spans is not None:
        read = np.concatenate([np.arange(*span) for span in core.spans])
        _, given, columns = np.intersect1d(columns, read, return_indices=True)
        values = values[:, given]
    if fill is None:
        return columns, values
    if encoding is None:
        return columns, np.where(np.isnan(values), fill[columns], values)
    place = {column: at for at, column in enumerate(columns.tolist())}
    own = np.isin(encoding.columns, columns)
    narrow = Encoding(
        np.array([place[column] for column in encoding.columns[own].tolist()], dtype=np.intp),
        encoding.blanks[own],
        encoding.gains[own],
        tuple((place[column], table) for column, table in encoding.effects if column in place),
        None if encoding.limits is None else encoding.limits[:, columns],
    )
    further = len(fill) + np.flatnonzero(np.isin(encoding.sources, columns))
    return np.r_[columns, further], encoded(CoreState(fill[columns], encoding=narrow), values)
