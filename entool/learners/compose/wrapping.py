"""What the kinds that wrap one other model share."""

from __future__ import annotations

from typing import TypedDict

import numpy as np

from entool.core.evaluation import floor_of
from entool.core.model import CoreState, Model, as_member, own_info
from entool.core.registry import Fitted


class WrapperState(TypedDict):
    model: Model


def unchanged(inner: Model) -> Fitted[WrapperState]:
    """For a wrapper whose outputs are the inner model's."""
    held_out, partitions, core = inner.record.held_out, inner.record.partitions, CoreState(floor=floor_of(inner))
    info = {key: value for key, value in own_info(inner).items() if key != "exposed_rows"}  # the inner one counts them
    return Fitted({"model": as_member(inner)}, info, held_out, partitions, core)


def among_all_columns(table: np.ndarray, columns: np.ndarray, n_columns: int) -> np.ndarray:
    """The coefficients of some columns, with 0 for the others."""
    wide = np.zeros((n_columns + 1, table.shape[1]))
    np.add.at(wide, np.r_[columns, -1], table)
    return wide
