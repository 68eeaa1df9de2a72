"""A weight for each input, so that near rows have similar outputs.

Row i is predicted by the other rows j with shares p_ij ~ exp(-sum_c (g_c (x_ic - x_jc))²), and the gains g descend the
squared error of that prediction. Its gradient is a sum over pairs, which expands into matrix products.
"""

from __future__ import annotations

import numpy as np

from entool.numerics.relevance import rank_inputs
from entool.runtime import pool

MOST_ROWS, MOST_INPUTS = 600, 64
STEPS, BATCH, RATE, MOMENTUM = 24, 64, 0.25, 0.6
START = 4.0  # the sum of the squared gains
EVEN = 0.5
FARTHEST = 8.0  # standard deviations; single precision could not tell the neighbours of wilder rows apart


def learn_gains(
    Z: np.ndarray, y: np.ndarray, weights: np.ndarray, stamps: np.ndarray, windows: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Gains of length 1 for standardized inputs. No row is predicted by one whose stamp lies in its window."""
    columns = np.arange(Z.shape[1])
    if len(columns) > MOST_INPUTS:
        columns = rank_inputs(Z, y, weights, MOST_INPUTS // 4)[0][:MOST_INPUTS]
    rows = rng.permutation(len(Z))[:MOST_ROWS]
    points = Z[np.ix_(rows, columns)].clip(-FARTHEST, FARTHEST).astype(np.float32)
    stamps, windows = stamps[rows].astype(np.int32), windows[rows].astype(np.int32)
    barred = (windows[:, :1] <= stamps) & (stamps <= windows[:, 1:])
    gains = np.zeros(Z.shape[1])
    gains[columns] = _descend(points, y[rows].astype(np.float32), weights[rows] / weights[rows].max(), barred)
    return gains / np.linalg.norm(gains)


def _descend(points: np.ndarray, y: np.ndarray, weights: np.ndarray, barred: np.ndarray) -> np.ndarray:
    count, dim = points.shape
    weights = np.maximum(weights, 1e-12).astype(np.float32)
    priors = np.where(barred, np.float32(-1e30), np.log(weights))
    says = weights * ~barred.all(axis=1)
    batches = pool.chunks(count, -(-count // -(-count // BATCH)))
    logs, velocity, power = np.full(dim, 0.5 * np.log(START / dim)), np.zeros(dim), np.zeros(dim)
    for step in range(STEPS):
        at = batches[step % len(batches)]
        slope = gradient(points * np.exp(logs, dtype=np.float32), y, at, priors[at], says[at])
        velocity += (1 - MOMENTUM) * (slope - velocity)
        power += (np.square(slope, dtype=float) - power) / min(step + 1, 8)
        # Partly one step size for all inputs, so that those with little evidence move little.
        logs -= RATE * min(1, 2 - 2 * step / STEPS) * velocity / np.sqrt(power + EVEN * power.mean() + 1e-12)
    return np.exp(logs)


def gradient(points: np.ndarray, y: np.ndarray, at: slice, priors: np.ndarray, says: np.ndarray) -> np.ndarray:
    """Of sum_i says_i |prediction_i - y_i|² / 4 over the rows `at`, by the logarithms of the gains in `points`."""
    squares = np.square(points)
    shares = (2 * points[at]) @ points.T
    shares -= squares.sum(axis=1)
    shares += priors
    shares -= shares.max(axis=1, keepdims=True)
    np.exp(np.maximum(shares, -30, out=shares), out=shares)  # subnormal numbers are slow
    totals = shares.sum(axis=1, keepdims=True)
    predicted = shares @ y / totals
    pulls = (predicted - y[at]) * says[:, None] / totals
    # By logit ij. Each row sums to 0, which removes the term with x_i² from the sum over (x_i - x_j)².
    shares *= np.dot(pulls, y.T) - (pulls * predicted).sum(axis=1, keepdims=True)
    return 2 * (points[at] * (shares @ points)).sum(axis=0) - shares.sum(axis=0) @ squares
