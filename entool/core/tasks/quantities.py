"""What regression and counts share: each output is the mean of one column of y."""

from __future__ import annotations

import numpy as np

from entool.core.model import Decision
from entool.core.tasks.task import Task


class Quantities(Task):
    quantities = True

    def predictions(self, outputs: np.ndarray, decision: Decision | None) -> np.ndarray:
        return self.in_layout(outputs)

    def in_layout(self, outputs: np.ndarray) -> np.ndarray:
        return outputs.reshape(*outputs.shape[:-1], *self.schema.output_shape)

    @property
    def output_names(self) -> tuple[str, ...]:
        return self.schema.output_names or super().output_names

    def spread(self, deviations: np.ndarray, shares: np.ndarray) -> np.ndarray:
        return self.in_layout(np.sqrt(shares @ np.square(deviations)))
