"""The data that the benchmarks run on: what scikit-learn ships or generates, or a folder of the user's own."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets

MOST_ROWS, FOLDS = 3000, 3
BUILT_IN = {
    "regression": {
        "diabetes": lambda: datasets.load_diabetes(return_X_y=True),
        "friedman1": lambda: datasets.make_friedman1(600, noise=1.0, random_state=0),
        "friedman2": lambda: datasets.make_friedman2(400, noise=125.0, random_state=0),
        "friedman3": lambda: datasets.make_friedman3(1000, noise=0.1, random_state=0),
        "sparse_linear": lambda: datasets.make_regression(200, 100, noise=30.0, random_state=0),
    },
    "classification": {
        "breast_cancer": lambda: datasets.load_breast_cancer(return_X_y=True),
        "wine": lambda: datasets.load_wine(return_X_y=True),
        "iris": lambda: datasets.load_iris(return_X_y=True),
        "clusters": lambda: datasets.make_classification(800, n_informative=6, random_state=0),
    },
}


def parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--folder", type=Path, help="of .csv or .csv.gz files with a header, and y as the last column")
    parser.add_argument("--folds", type=int, default=FOLDS, choices=range(1, FOLDS + 1))
    return parser


def tables(folder, task):
    if folder is None:
        yield from ((name, *load()) for name, load in BUILT_IN[task].items())
        return
    paths = sorted([*folder.glob("*.csv"), *folder.glob("*.csv.gz")])
    if not paths:
        raise SystemExit(f"There is no .csv or .csv.gz file in {folder}.")
    for path in paths:
        table = pd.read_csv(path)
        if table.shape[1] < 2:
            raise SystemExit(f"{path} has one column. Save it with commas between the columns.")
        table = table.dropna(subset=table.columns[-1])
        # The peers take no text, so all get the same indicators.
        yield (
            path.name.partition(".")[0],
            pd.get_dummies(table.iloc[:, :-1]).to_numpy(float),
            table.iloc[:, -1].to_numpy(),
        )


def splits(arguments, task="regression"):
    """For each set, its name and the (X, y, X_new, y_new) of each fold of at most 3,000 shuffled rows."""
    for name, X, y in tables(arguments.folder, task):
        rows = np.random.RandomState(0).permutation(len(y))[:MOST_ROWS]
        X, y, position = X[rows], y[rows], np.arange(len(rows))
        if task == "classification":
            y = np.unique(y, return_inverse=True)[1]
            position[np.argsort(y, kind="stable")] = np.arange(len(y))
        tests = (position % FOLDS == fold for fold in range(arguments.folds))
        yield name, [(X[~test], y[~test], X[test], y[test]) for test in tests]


def geometric_mean(values, axis=None):
    return np.exp(np.mean(np.log(values), axis=axis))
