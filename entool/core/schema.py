"""What the gate learned about the layout of X and y."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from entool.core.frozen import freeze


@dataclass(frozen=True, eq=False)
class Schema:
    """The inputs' names and categories, the task, and the classes."""

    n_inputs: int
    task: str = "regression"
    names: tuple[str, ...] | None = None  # of a table's columns
    # For each input None, or the categories that its indicator columns stand for. Empty if all inputs are numbers.
    categories: tuple[tuple[Any, ...] | None, ...] = ()
    classes: np.ndarray | None = None
    output_shape: tuple[int, ...] = ()  # y's shape after its first axis
    output_names: tuple[str, ...] | None = None
    n_outputs: int = 0  # the columns that a model computes. By default one for each class, or for each column of y
    task_state: Mapping[str, Any] | None = None  # anything else that the Task learned from y, as plain data

    def __post_init__(self) -> None:
        usual = math.prod(self.output_shape) if self.classes is None else len(self.classes)
        vars(self).update(freeze(vars(self)), n_outputs=self.n_outputs or usual)

    def __reduce__(self) -> tuple[Any, ...]:
        return Schema, tuple(getattr(self, field.name) for field in fields(self))

    @property
    def input_names(self) -> tuple[str, ...]:
        """The table's names, or x0, x1, ..."""
        return self.names or tuple(f"x{at}" for at in range(self.n_inputs))

    @property
    def input_of_column(self) -> np.ndarray:
        """For each column of the encoded X, the input that it came from."""
        widths = [1 if levels is None else len(levels) for levels in self.categories]
        return np.repeat(np.arange(self.n_inputs), widths or 1)
