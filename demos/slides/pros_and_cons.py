"""Different kinds win on different data, and the mixed ensemble stays near the best. It pays for that in time."""

import time

import numpy as np
from _figure import panels, show

import entool as et

problems = {
    "linear": lambda X: X.sum(axis=1) / 2,
    "smooth": lambda X: np.sin(3 * X[:, 0] * X[:, 1]) + X[:, 2] ** 2,
    "steps": lambda X: 2.0 * (X[:, 0] > 0.2) * (X[:, 1] > -0.3) + (X[:, 2] > 0),
    "kinks": lambda X: 2 * np.abs(X[:, 0]) + 3 * np.maximum(X[:, 1], 0),
}
kinds = {"ridge": et.ridge(), "rbf": et.rbf(), "mlp": et.mlp(), "mars": et.mars(), "trees": et.boosted_extra_trees()}
models = {**kinds, "mixed": et.crosstraining(list(kinds.values()))}
errors, seconds = np.empty((2, len(problems), len(models), 3))
for (row, column, seed), _ in np.ndenumerate(errors):
    rng, function = np.random.default_rng(seed), list(problems.values())[row]
    X, X_new = rng.uniform(-1, 1, size=(200, 6)), rng.uniform(-1, 1, size=(1000, 6))
    y, y_new = (function(rows) + 0.25 * rng.normal(size=len(rows)) for rows in (X, X_new))
    start = time.perf_counter()
    model = et.train(list(models.values())[column], X, y, seed=seed)
    seconds[row, column, seed] = time.perf_counter() - start
    errors[row, column, seed] = np.sqrt(np.mean((et.predict(model, X_new) - y_new) ** 2))

relative = errors / errors[:, :-1].mean(axis=2).min(axis=1)[:, None, None]
winners = [list(kinds)[at] for at in errors[:, :-1].mean(axis=2).argmin(axis=1)]
for name, winner, mixed in zip(problems, winners, relative[:, -1].mean(axis=1), strict=True):
    print(f"{name:7} {winner:6} wins, and the mixed ensemble has {mixed:.2f} times its RMSE")
print(f"The ensemble takes {seconds[:, -1].mean():.2f} s, and a single kind {seconds[:, :-1].mean():.3f} s on average.")

errors_ax, time_ax = panels("3 samples of each problem", "the cost", width=6)
for at, (name, marker) in enumerate(zip(models, "osD^v*", strict=True)):
    places = np.repeat(np.arange(len(problems)), 3) + (at - 2.5) / 9
    errors_ax.semilogy(places, relative[:, at].ravel(), marker, label=name, color="black" if name == "mixed" else None)
errors_ax.set(
    xticks=range(len(problems)), xticklabels=list(problems), ylabel="RMSE over the best kind's", ylim=(0.9, 4.5)
)
errors_ax.set_yticks([1, 1.5, 2, 3, 4], ["1", "1.5", "2", "3", "4"])
errors_ax.minorticks_off()
errors_ax.legend(ncols=6, loc="upper center", columnspacing=0.6, handletextpad=0.1)
time_ax.barh(list(models), seconds.mean(axis=(0, 2)))
time_ax.set(xlabel="seconds to train", ylim=(len(models) - 0.5, -0.5))
show()
