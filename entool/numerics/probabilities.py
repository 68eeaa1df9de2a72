"""Between scores and class probabilities."""

from __future__ import annotations

import numpy as np
from scipy.special import logit

LEAST_PROBABILITY = 1e-12


def softmax(scores: np.ndarray, axis: int = -1) -> np.ndarray:
    # scipy.special.softmax takes twice as long on one row (9.7 against 4.8 µs), and every member of an ensemble pays.
    odds = np.exp(scores - scores.max(axis=axis, keepdims=True))
    odds /= odds.sum(axis=axis, keepdims=True)
    return odds


def softmax_of_scores(scores: np.ndarray) -> np.ndarray:
    """Of (rows, scores), where a single column is the log odds of the second of two classes."""
    return softmax(np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores)


def scores_of(probabilities: np.ndarray) -> np.ndarray:
    """The inverse of `softmax_of_scores`. Several scores sum to 0."""
    logs = log_of(probabilities)
    return logs[:, 1:] - logs[:, :1] if logs.shape[1] == 2 else logs - logs.mean(axis=1, keepdims=True)


def logit_of(p: np.ndarray) -> np.ndarray:
    return logit(np.clip(p, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY))


def log_of(probabilities: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(probabilities, LEAST_PROBABILITY))
