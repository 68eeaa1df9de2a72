"""A scikit-learn splitter is code, so a file holds the partitions that it made."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from entool.core.model import Model
from entool.ensembles.partitioning import TEST, TRAINING


@dataclass(frozen=True, repr=False)
class AbsentSplitter:
    """Where the partitions are not on record. Any other in their place might leak, so training again is refused."""

    name: str

    def __repr__(self) -> str:
        return self.name

    def split(self, *arguments: Any) -> NoReturn:
        raise ValueError(
            f"This model was loaded from a file, which could not keep its {self.name}. "
            "To train it, give the splitter again: trainparams={'partitions': ...}."
        )

    get_n_splits = split


def without_splitter(model: Model) -> Model:
    splitter = model.params.get("partitions")
    if not hasattr(splitter, "get_n_splits") or isinstance(splitter, AbsentSplitter):
        return model
    changes: dict[str, Any] = {"partitions": AbsentSplitter(type(splitter).__name__)}
    if (partitions := model.record.partitions) is not None and model.record.rows is not None:
        classes = np.select([partitions.test, partitions.training], [TEST, TRAINING], 2).astype(np.int8)
        classes = classes[:, partitions.test.any(axis=0)]  # refits have a column that is no partition
        changes = {"partitions": classes, **({"repeats": 1} if "repeats" in model.params else {})}
    return replace(model, params={**model.params, **changes})
