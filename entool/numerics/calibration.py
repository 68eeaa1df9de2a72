"""From scores to class probabilities."""

from __future__ import annotations

import numpy as np

LEAST_PROBABILITY = 1e-12


def softmax(scores: np.ndarray) -> np.ndarray:
    """Along the last axis."""
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    odds /= odds.sum(axis=-1, keepdims=True)
    return odds


def softmax_of_scores(scores: np.ndarray) -> np.ndarray:
    """As `softmax`, but a single column is the log odds of the second of two classes."""
    return softmax(np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores)


def log_of(probabilities: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(probabilities, LEAST_PROBABILITY))


def tempered(probabilities: np.ndarray, temperature: float | np.ndarray) -> np.ndarray:
    """p^(1/T), normalized. T below 1 sharpens."""
    return softmax(log_of(probabilities) / temperature)


def fit_link(scores: np.ndarray, indicators: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
    """The slope a >= 0 and offsets b for which softmax(a scores + b) has the least log loss, by Newton's method.

    `scores` are held-out regressions of the 0/1 `indicators`. The targets are smoothed by half a row of each class,
    which keeps the slope finite on separable data.
    """
    n_rows, n_classes = scores.shape
    weights = weights / weights.mean()
    targets = (n_rows * indicators + 0.5) / (n_rows + 0.5 * n_classes)
    prior = np.log(weights @ targets / n_rows)
    centered = scores - np.exp(prior)
    # The offsets are drawn lightly to the classes' frequencies, so that a class with no rows keeps a finite one.
    pull = np.r_[1e-3, np.full(n_classes, 0.1)]

    def loss_at(theta: np.ndarray) -> tuple[float, np.ndarray]:
        p = softmax(theta[0] * centered + prior + theta[1:])
        return pull @ theta**2 / 2 - weights @ (targets * log_of(p)).sum(axis=1), p

    theta = np.r_[2.0, np.zeros(n_classes)]
    loss, p = loss_at(theta)
    for _ in range(30):
        weighted = weights[:, None] * p
        spread = centered - (p * centered).sum(axis=1, keepdims=True)
        surplus = weighted - weights[:, None] * targets
        gradient = np.r_[np.vdot(surplus, centered), surplus.sum(axis=0)] + pull * theta
        hessian = np.diag(pull + np.r_[np.vdot(weighted * spread, spread), weighted.sum(axis=0)])
        hessian[0, 1:] = hessian[1:, 0] = (weighted * spread).sum(axis=0)
        hessian[1:, 1:] -= weighted.T @ p
        step = np.linalg.solve(hessian, gradient)
        if not gradient @ step > 1e-8:
            break
        for length in 0.5 ** np.arange(20):
            new_loss, p = loss_at(theta - length * step)
            if new_loss <= loss:
                break
        theta, loss = theta - length * step, new_loss
    if theta[0] <= 0:  # on noise, held-out scores tend to point the wrong way
        return 0.0, prior
    return float(theta[0]), prior + theta[1:] - theta[0] * np.exp(prior)
