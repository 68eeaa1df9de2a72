"""Whether the error estimate, the intervals and the importances of the default crosstrain can be believed."""

import time

import numpy as np
from _sets import geometric_mean, parser, splits
from sklearn.datasets import make_friedman1

import entool as et
from entool.ensembles.crosstraining import fit

options = parser(__doc__)
options.add_argument("--runs", type=int, default=20, help="on random labels")
arguments = options.parse_args()

# crosstrain always prepares the estimate, so its cost shows only from inside.
prepare, preparing = fit.held_out_outputs, []


def timed(*inputs):
    start = time.perf_counter()
    outputs = prepare(*inputs)
    preparing.append(time.perf_counter() - start)
    return outputs


fit.held_out_outputs = timed


def measure(X, y, X_new, y_new):
    start = time.perf_counter()
    model = et.crosstrain(X, y, task="regression", seed=0)
    trained = time.perf_counter()
    estimate = et.generalization_error(model).value
    extra = (time.perf_counter() - trained + preparing[-1]) / (trained - start - preparing[-1])
    low, high = et.predict_interval(model, X_new)
    ratio = np.sqrt(estimate / np.mean((et.predict(model, X_new) - y_new) ** 2))
    return ratio, np.mean((low <= y_new) & (y_new <= high)), extra


def summary(name, found):
    ratio, coverage, extra = np.transpose(found)
    row = geometric_mean(ratio), coverage.mean(), extra.mean()
    print("{:18} {:14.3f} {:13.1%} {:11.1%}".format(name, *row), flush=True)
    return row


print(f"{'':18} estimated/true  90% coverage  extra time")
summary("all", [summary(name, [measure(*fold) for fold in folds]) for name, folds in splits(arguments)])

for visits in 1, 4:
    scores = []
    for seed in range(arguments.runs):
        rng, patient = np.random.default_rng(seed), np.arange(150 * visits) // visits
        X = rng.normal(size=(150, 10))[patient] + 0.01 * rng.normal(size=(len(patient), 10))
        model = et.crosstrain(X, rng.integers(2, size=150)[patient], groups=patient if visits > 1 else None, seed=seed)
        scores.append(et.generalization_error(model).metrics["auc"])
    print(f"AUC on random labels, with {visits} rows for each of 150 patients: {np.mean(scores):.3f}", flush=True)

X, y = make_friedman1(500, noise=1.0, random_state=0)
values = et.importance(et.crosstrain(X, y, seed=0), X, y).values
ratio = values[:5].min() / np.abs(values[5:]).max()
print(f"Friedman-1: the weakest real input is {ratio:.0f} times as important as the strongest noise")
