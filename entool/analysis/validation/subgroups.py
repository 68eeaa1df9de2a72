"""An estimate for each level of a column, such as sex or site."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.analysis.validation.estimate import Estimate
from entool.core.gate import misreading
from entool.core.gate.columns import as_labels, in_one_form
from entool.core.gate.tables import open_vector
from entool.runtime.messages import listing
from entool.runtime.warnings import warn

MOST_SUBGROUPS = 200
MUCH_SHORTER = 0.75


def with_subgroups(whole: Estimate, by: Any) -> Estimate:
    """Rows for which `by` is blank are a subgroup too, under None."""
    if by is None:
        return whole
    if (judged := whole._judged) is None:
        raise ValueError("by= needs the rows' outputs, which keep_rows=False drops. Use validate on new rows.")
    column = open_vector(by, "by", judged.n_given)
    labels = in_one_form(as_labels(column))
    if labels.levels.dtype == object:
        misreading.warn_of_spellings(column, labels.levels)
    codes = labels.codes[judged.positions]
    present = np.unique(codes).tolist()
    if len(present) > MOST_SUBGROUPS:
        raise ValueError(
            f"by has {len(present):,} levels, and the limit is {MOST_SUBGROUPS}. Cut a quantity into bands first, "
            "such as age >= 65. For patients with several rows, use groups=."
        )
    levels = [*labels.levels.tolist(), None]
    for code in sorted(present, key=lambda code: code < 0):
        title = f"{whole._title} for {_name_of(by)} {'missing' if code < 0 else f'= {levels[code]}'}"
        own = judged.take(codes == code)
        whole.subgroups[levels[code]] = Estimate.of(title, whole._task, own, whole._positive, whole._decision)
    _warn_of_short_follow_up(whole)
    return whole


def _name_of(by: Any) -> str:
    """That of a series, or of a frame's only column."""
    names = list(by.columns) if hasattr(by, "columns") else [getattr(by, "name", None)]
    return names[0] if isinstance(names[0], str) and names[0] else "subgroup"


def _warn_of_short_follow_up(whole: Estimate) -> None:
    least = MUCH_SHORTER * (whole.horizon or 0)
    if short := [level for level, own in whole.subgroups.items() if (own.horizon or 0) < least]:
        warn(
            f"The follow-up of the subgroups {listing(short)} ends long before the horizon, so their brier is over a "
            "shorter time, and cannot be compared with the others'. Compare brier_at_time, at a time that all reach."
        )
