"""An average errs less than its members do on average, by exactly their ambiguity: E = E_bar - A_bar."""

import numpy as np
from _figure import panels, show, spread

import entool as et

grid = np.linspace(-3, 3, 300)
truth = np.sin(2 * grid) + (grid > 1)
kinds = [et.knn(), et.rbf(), et.mars(), et.tree(), et.extra_trees(), et.mlp()]
errors = {"mean member": [], "member that validated best": [], "simple average": [], "weighted average": []}
errors["best member in hindsight"] = []
for seed in range(10):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-3, 3, 70)
    y = np.sin(2 * x) + (x > 1) + 0.3 * rng.normal(size=70)
    members = [et.train(kind, x, y, seed=seed) for kind in kinds]
    estimates = np.array([et.crossvalidate(kind, x, y, partitions=3, seed=seed).value for kind in kinds])
    simple, weighted = et.ensemble(members), et.ensemble(members, weights=estimates**-2)
    parts = et.ens_decompose(simple, grid, truth)
    own = parts.member_errors
    found = parts.E_bar, own[estimates.argmin()], parts.E, et.ens_decompose(weighted, grid, truth).E, own.min()
    for values, value in zip(errors.values(), found, strict=True):
        values.append(value)

titles = "members and their average", "e = ē − ā along x", "E = Ē − Ā as members are added", "10 samples"
fits_ax, along_ax, added_ax, best_ax = panels(*titles, columns=2, width=5.8)
fits_ax.plot(grid, et.predict_members(simple, grid), color="C5", linewidth=0.7)
fits_ax.plot(grid, et.predict(simple, grid), linewidth=2, label="average")
fits_ax.plot(grid, truth, "--", label="truth")
fits_ax.plot(x, y, ".", color="grey")
fits_ax.set(xlabel="x", ylabel="y")
for values, dash, name in (parts.e, "-", "e"), (parts.e_bar, "--", "ē"), (parts.a_bar, ":", "ā"):
    along_ax.plot(grid, values, dash, label=name)
along_ax.set(xlabel="x", ylabel="squared error")
fits_ax.legend()
along_ax.legend()
et.plot_decomposition(simple, grid, truth, ax=added_ax)
print(parts)
spread(best_ax, errors, "MSE")
show()
