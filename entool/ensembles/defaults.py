"""The default population and partitions, from the shape of the data alone."""

from __future__ import annotations

from dataclasses import dataclass

from entool.core.data import Data
from entool.core.model import Model
from entool.core.registry import KINDS

FEWEST_ROWS = 5


@dataclass(frozen=True)
class Plan:
    models: list[Model]  # the dearest first
    partitions: int
    repeats: int


def default_plan(data: Data, effort: float) -> Plan:
    names = ("rbf", "mlp", "extra_trees", "knn", "ridge", "baseline")
    return Plan([KINDS[name].constructor() for name in names if name in KINDS], 5, 1)
