"""Different kinds win on different data, and the mixed ensemble stays near the best. It pays for that in time."""

import time

import numpy as np
from _figure import panels, ratios_by_problem, seeds, show
from _problems import PROBLEMS, sample

import entool as et

kinds = {"ridge": et.ridge(), "rbf": et.rbf(), "mlp": et.mlp(), "mars": et.mars(), "trees": et.boosted_extra_trees()}
models = {**kinds, "mixed": et.crosstraining(list(kinds.values()))}
samples = seeds(10)
errors, seconds = np.empty((2, len(PROBLEMS), len(models), len(samples)))
for row, column, at in np.ndindex(errors.shape):
    X, y, X_new, y_new = sample(PROBLEMS[row], 200, samples[at])
    start = time.perf_counter()
    model = et.train(list(models.values())[column], X, y, seed=samples[at])
    seconds[row, column, at] = time.perf_counter() - start
    errors[row, column, at] = np.sqrt(np.mean((et.predict(model, X_new) - y_new) ** 2))

best = errors[:, :-1].mean(axis=2).argmin(axis=1)
relative = errors / errors[np.arange(len(PROBLEMS)), best][:, None]
winners = [list(kinds)[at] for at in best]
print("The best kind on average:", ", ".join(map(": ".join, zip(PROBLEMS, winners, strict=True))))

errors_ax, time_ax = panels(f"{len(samples)} samples of each problem", "the cost", width=6.5)
ratios_by_problem(
    errors_ax, PROBLEMS, dict(zip(models, relative.swapaxes(0, 1), strict=True)), "RMSE over the best kind's"
)
print(f"The ensemble takes {seconds[:, -1].mean():.2f} s, and a single kind {seconds[:, :-1].mean():.3f} s on average.")
time_ax.barh(list(models), seconds.mean(axis=(0, 2)))
time_ax.set(xlabel="seconds to train", ylim=(len(models) - 0.5, -0.5))
show()
