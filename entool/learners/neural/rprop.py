"""iRPROP+ (Igel and Hüsken, 2003): each parameter has its own step, which grows while its slope keeps its sign."""

from __future__ import annotations

import numpy as np

GROWTH, SHRINKAGE = 1.2, 0.5  # the usual factors of Rprop
SHORTEST, LONGEST = 1e-7, 0.5


class Rprop:
    def __init__(self, like: np.ndarray, first_step: float) -> None:
        self.lengths = np.full_like(like, first_step)
        self.signs, self.move = np.zeros_like(like), np.zeros_like(like)
        self.loss = np.inf

    def step(self, loss: float, gradient: np.ndarray) -> np.ndarray:
        """What to add to the parameters. Where a slope turned and the loss rose, it undoes the last move."""
        signs = np.sign(gradient)
        kept, turned = signs * self.signs > 0, signs * self.signs < 0
        self.lengths[kept] = np.minimum(self.lengths[kept] * GROWTH, LONGEST)
        self.lengths[turned] = np.maximum(self.lengths[turned] * SHRINKAGE, SHORTEST)
        self.move = np.where(turned, -self.move if loss > self.loss else 0.0, -signs * self.lengths)
        self.signs, self.loss = np.where(turned, 0, signs), loss
        return self.move
