"""An average always beats its mean member: E = E_bar - A_bar. To beat its best one it usually needs weights."""

import numpy as np
from _figure import panels, ratios_by_problem, seeds, show, tally
from _problems import PROBLEMS, sample

import entool as et

kinds = [et.knn(), et.rbf(), et.mars(), et.tree(), et.extra_trees(), et.mlp()]


def compare(problem, seed):
    """Errors on new rows. Only the last needs those rows to choose a member, so no user can have it."""
    X, y, *new = sample(problem, 120, seed)
    simple = et.train(et.ensemble(kinds), X, y, seed=seed)
    weighted = et.crosstrain(X, y, kinds, seed=seed)
    parts = et.ens_decompose(simple, *new)
    chosen = np.argmin([et.crossvalidate(kind, X, y, partitions=5, seed=seed).value for kind in kinds])
    own = parts.member_errors
    return parts.E, et.ens_decompose(weighted, *new).E, parts.E_bar, own[chosen], own.min()


samples = seeds(10)
found = np.array([[compare(problem, seed) for seed in samples] for problem in PROBLEMS])
simple, weighted, mean_member, validated, hindsight = np.moveaxis(found, 2, 0)

titles = "six kinds on one curve", "e = ē − ā along x", "against the member that cross-validation picks"
fits_ax, along_ax, validated_ax, hindsight_ax = panels(
    *titles, "against the best member in hindsight", columns=2, width=6
)
rng, grid = np.random.default_rng(samples[0]), np.linspace(-3, 3, 300)
x, truth = rng.uniform(-3, 3, 70), np.sin(2 * grid) + (grid > 1)
y = np.sin(2 * x) + (x > 1) + 0.3 * rng.normal(size=70)
model = et.train(et.ensemble(kinds), x, y, seed=samples[0])
parts = et.ens_decompose(model, grid, truth)
print(parts, end="\n\n")
fits_ax.plot(grid, et.predict_members(model, grid), color="C5", linewidth=0.7)
fits_ax.plot(grid, et.predict(model, grid), linewidth=2, label="average")
fits_ax.plot(grid, truth, "--", label="truth")
fits_ax.plot(x, y, ".", color="grey")
fits_ax.set(xlabel="x", ylabel="y")
for values, dash, name in (parts.e, "-", "e"), (parts.e_bar, "--", "ē"), (parts.a_bar, ":", "ā"):
    along_ax.plot(grid, values, dash, label=name)
along_ax.set(xlabel="x", ylabel="squared error")
fits_ax.legend()
along_ax.legend()

tally("The simple average beats its mean member", simple < mean_member)
for ax, rival, name in (validated_ax, validated, "picked"), (hindsight_ax, hindsight, "best"):
    ratios = {"simple average": simple / rival, "weighted (crosstrain)": weighted / rival}
    ratios_by_problem(ax, PROBLEMS, ratios, f"MSE over the {name} member's")
print("Where one kind suits a problem far better than the others, equal weights dilute it, and the average loses.")
show()
