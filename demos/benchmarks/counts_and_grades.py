"""Counts and grades by their own task, beside the same y taken for a number and for classes.

Without arguments the data are simulated. --counts and --grades add CSV files with the columns `fold` and `target`.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import mean_poisson_deviance

import entool as et

LEAST_MEAN = 0.02  # of the mean count. A regression's mean may be 0, which would make its deviance infinite
EFFECTS = {
    "linear": (300, 8, lambda X: X[:, :4] @ [0.5, -0.4, 0.3, 0.2]),
    "curved": (600, 6, lambda X: 0.7 * np.sin(2 * X[:, 0]) + 0.4 * X[:, 1] * X[:, 2]),
    "steps": (600, 5, lambda X: 1.5 * (X[:, 0] > 0.5) + X[:, 1] * (X[:, 2] > 0)),
    "wide": (100, 200, lambda X: X[:, :4] @ [0.6, -0.5, 0.4, 0.4]),
}


def simulated(task, effect, seed):
    """Counts vary more than Poisson's. Grades are five cuts of a quantity with logistic noise."""
    (n, d, score_of), rng = EFFECTS[effect], np.random.default_rng(seed)
    X = rng.normal(size=(n + 3000, d))
    if task == "count":
        y = rng.poisson(np.exp(0.5 + score_of(X)) * rng.gamma(2, 0.5, len(X)))
    else:
        y = np.digitize(2.5 * score_of(X) + rng.logistic(size=len(X)), [-2, -0.5, 1, 2.5])
    return X[:n], y[:n], X[n:], y[n:]


def folds(path):
    X = pd.read_csv(path, keep_default_na=False, na_values=[""])
    fold, y = X.pop("fold").to_numpy(), X.pop("target").to_numpy()
    return [(X[fold != at], y[fold != at], X[fold == at], y[fold == at]) for at in np.unique(fold)]


def deviance(model, y, X_new, y_new):
    means = et.predict(model, X_new) if model.classes is None else et.predict_proba(model, X_new) @ model.classes
    return mean_poisson_deviance(y_new, np.maximum(means, LEAST_MEAN * y.mean()))


def ranked_probability_score(model, y, X_new, y_new):
    """A regression gets its probabilities from the spread of its held-out errors."""
    grades = np.unique(y)
    cuts = (grades[1:] + grades[:-1]) / 2
    if model.classes is None:
        errors = np.sort(y - et.out_of_train(model))
        above = 1 - np.searchsorted(errors, cuts - et.predict(model, X_new)[:, None]) / len(errors)
    else:
        above = et.predict_proba(model, X_new) @ (model.classes[:, None] > cuts)
    return np.mean((above - (y_new[:, None] > cuts)) ** 2)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--counts", nargs="*", default=[], type=Path)
    parser.add_argument("--grades", nargs="*", default=[], type=Path)
    parser.add_argument("--runs", type=int, default=4, help="of each simulation")
    args = parser.parse_args()
    warnings.simplefilter("ignore", et.EntoolWarning)
    for task, measure, paths in ("count", deviance, args.counts), ("ordinal", ranked_probability_score, args.grades):
        print(f"{measure.__name__:28}{task:>10}{'number':>10}{'classes':>10}")
        studies = {path.name: folds(path) for path in paths}
        studies |= {effect: [simulated(task, effect, seed) for seed in range(args.runs)] for effect in EFFECTS}
        for name, splits in studies.items():
            errors = [
                np.mean([measure(et.crosstrain(X, y, task=way, seed=0), y, *new) for X, y, *new in splits])
                for way in (task, "regression", "classification")
            ]
            print(f"{name:28}" + "".join(f"{error:10.4f}" for error in errors), flush=True)


if __name__ == "__main__":
    main()
