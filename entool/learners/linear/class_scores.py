"""The state of a linear classifier, whose training rows may lack a class."""

from __future__ import annotations

import numpy as np

from entool.core.data import Data
from entool.learners.linear.state import LinearState, linear_outputs, linear_state
from entool.numerics.probabilities import softmax


def class_state(center: np.ndarray, slopes: np.ndarray, offset: np.ndarray, data: Data) -> LinearState:
    """From logits for the classes that have rows. One that has none gets less than half a row's probability."""
    present = data.y.sum(axis=0) > 0
    all_slopes = np.repeat(slopes.mean(axis=1, keepdims=True), len(present), axis=1)
    offsets = np.full(len(present), offset.mean() + np.log(0.5 / len(data)))
    all_slopes[:, present], offsets[present] = slopes, offset
    return linear_state(center, all_slopes, offsets)


def class_probabilities(logits: np.ndarray, data: Data) -> np.ndarray:
    """The same for the logits of single rows."""
    n_classes = logits.shape[1]
    return softmax(
        linear_outputs(class_state(np.zeros(n_classes), np.eye(n_classes), np.zeros(n_classes), data), logits)
    )
