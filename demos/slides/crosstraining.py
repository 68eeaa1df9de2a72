"""Disjoint test sets, the winner of each, optional weights, and the result."""

import numpy as np
from _figure import panels, show

import entool as et

rng = np.random.default_rng(0)
x, grid = np.sort(rng.uniform(-3, 3, 120)), np.linspace(-3, 3, 300)
y, truth = np.sin(2 * x) + (x > 1) + 0.25 * rng.normal(size=120), np.sin(2 * grid) + (grid > 1)

kinds = [et.ridge(), et.knn(), et.rbf(), et.mlp(), et.mars(), et.extra_trees()]
equal, weighted = (
    et.crosstrain(x, y, kinds, partitions=8, select="best", weighting=w, seed=0) for w in ("equal", "error")
)
print(equal)
parts = {name: et.ens_decompose(model, grid, truth) for name, model in (("equal", equal), ("by error", weighted))}
for name, (E, E_bar, _) in parts.items():
    print(f"Weights {name}: the ensemble's MSE from the true curve is {E:.4f}, and its members' {E_bar:.4f}.")

titles = "disjoint test sets\n\n", "each partition's winner", "optional weights", "the result"
sets_ax, winners_ax, weights_ax, result_ax = panels(*titles, columns=2, width=5.5)
et.plot_partitions(equal, ax=sets_ax)
names = [f"{at}: {member.kind}" for at, member in enumerate(equal.members)]
winners_ax.barh(names, equal.info["member_errors"])
winners_ax.set(xlabel="test MSE", ylim=(7.5, -0.5))
weights_ax.barh(names, weighted.weights, label="by error")
weights_ax.axvline(equal.weights[0], color="C1", label="equal")
weights_ax.set(xlabel="weight", ylim=(7.5, -0.5))
low, high = et.predict_interval(equal, grid)
result_ax.fill_between(grid, low, high, color="C5", alpha=0.35, label="90% interval")
result_ax.plot(x, y, ".", color="grey")
result_ax.plot(grid, et.predict(equal, grid), label="ensemble")
result_ax.plot(grid, truth, "--", label="truth")
result_ax.set(xlabel="x", ylabel="y")
weights_ax.legend()
result_ax.legend()
show()
