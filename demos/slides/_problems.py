"""The regression problems that several demos share, so that none picks one that suits its point."""

import numpy as np
from sklearn.datasets import load_diabetes, make_friedman1

SHAPES = {
    "linear": lambda X: X.sum(axis=1) / 2,
    "smooth": lambda X: np.sin(3 * X[:, 0] * X[:, 1]) + X[:, 2] ** 2,
    "steps": lambda X: 2.0 * (X[:, 0] > 0.2) * (X[:, 1] > -0.3) + (X[:, 2] > 0),
    "kinks": lambda X: 2 * np.abs(X[:, 0]) + 3 * np.maximum(X[:, 1], 0),
}
PROBLEMS = (*SHAPES, "blend", "Friedman", "diabetes")


def sample(problem, count, seed):
    """X, y and new rows of both. "blend" is the mean of the four shapes, and "diabetes" a split of real patients."""
    rng = np.random.default_rng(seed)
    if problem == "diabetes":
        X, y = load_diabetes(return_X_y=True)
        order = rng.permutation(len(y))
        X, y = X[order], y[order]
    elif problem == "Friedman":
        X, y = make_friedman1(count + 1000, 6, noise=1.0, random_state=seed)
    else:
        X = rng.uniform(-1, 1, size=(count + 1000, 6))
        shapes = SHAPES.values() if problem == "blend" else [SHAPES[problem]]
        y = np.mean([shape(X) for shape in shapes], axis=0) + 0.25 * rng.normal(size=len(X))
    return X[:count], y[:count], X[count:], y[count:]
