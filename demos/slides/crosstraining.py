"""Disjoint test sets, the winner of each, optional weights, and the result."""

import numpy as np
from _figure import panels, seeds, show, spread, tally

import entool as et

grid = np.linspace(-3, 3, 300)
truth = np.sin(2 * grid) + (grid > 1)
kinds = [et.ridge(), et.knn(), et.rbf(), et.mlp(), et.mars(), et.extra_trees()]


def crosstrain(seed):
    rng = np.random.default_rng(seed)
    x = np.sort(rng.uniform(-3, 3, 120))
    y = np.sin(2 * x) + (x > 1) + 0.25 * rng.normal(size=120)
    options = {"partitions": 8, "select": "best", "seed": seed}
    return x, y, *(et.crosstrain(x, y, kinds, weighting=weighting, **options) for weighting in ("equal", "error"))


runs = [crosstrain(seed) for seed in seeds(20)]
x, y, equal, weighted = runs[0]
print(equal)
parts = [[et.ens_decompose(model, grid, truth) for model in models] for _, _, *models in runs]
errors = {
    "the mean winner": np.array([own.E_bar for own, _ in parts]),
    "equal weights": np.array([own.E for own, _ in parts]),
    "weights by error": np.array([own.E for _, own in parts]),
}

titles = "disjoint test sets\n\n", "each partition's winner", "optional weights", "the result"
sets_ax, winners_ax, weights_ax, result_ax, errors_ax, gain_ax = panels(
    *titles, f"from the true curve, on {len(runs)} samples", "what the weights change"
)
spread(errors_ax, errors, "MSE")
tally("Weights by error beat equal ones", errors["weights by error"] < errors["equal weights"])
gain_ax.plot(errors["equal weights"], errors["weights by error"], ".")
gain_ax.axline((errors["equal weights"][0],) * 2, slope=1, color="grey", linewidth=0.8)
gain_ax.set(xlabel="MSE with equal weights", ylabel="MSE with weights by error")
gain_ax.locator_params(nbins=5)
et.plot_partitions(equal, ax=sets_ax)
names = [f"{at}: {member.kind}" for at, member in enumerate(equal.members)]
winners_ax.barh(names, equal.info["member_errors"])
winners_ax.set(xlabel="test MSE", ylim=(7.5, -0.5))
weights_ax.barh(names, weighted.weights, label="by error")
weights_ax.axvline(equal.weights[0], color="C1", label="equal")
weights_ax.set(xlabel="weight", ylim=(7.5, -1.7))
low, high = et.predict_interval(equal, grid)
result_ax.fill_between(grid, low, high, color="C5", alpha=0.35, label="90% interval")
result_ax.plot(x, y, ".", color="grey")
result_ax.plot(grid, et.predict(equal, grid), label="ensemble")
result_ax.plot(grid, truth, "--", label="truth")
result_ax.set(xlabel="x", ylabel="y")
weights_ax.legend(ncols=2, loc="upper center")
result_ax.legend()
show()
