"""Networks that differ in start, structure, training or eps: ambiguity pays while the members stay good."""

import numpy as np
from _figure import panels, ratios_by_problem, seeds, show, spread, tally
from _problems import PROBLEMS, sample

import entool as et

# Every member has a start of its own, whatever else varies.
aspects = {"start": "start", **{f"start, {name}": name for name in ("structure", "training", "eps")}, "all four": None}


def decompose(problem, seed):
    X, y, *new = sample(problem, 150, seed)
    populations = [et.varied(et.mlp(), 8, vary, seed=seed) for vary in aspects.values()]
    return [tuple(et.ens_decompose(et.train(et.ensemble(one), X, y, seed=seed), *new)) for one in populations]


found = np.array([[decompose(problem, seed) for seed in seeds(8)] for problem in PROBLEMS])
one_network = found[:, :, 0, 1]  # the expected error if nothing varies: the mean of eight default networks'
E, E_bar, A_bar = (dict(zip(aspects, table / one_network, strict=True)) for table in found.transpose(3, 2, 0, 1))

titles = "the members' error", "less their ambiguity", "is the ensemble's error", "problem by problem"
*axes, problems_ax = panels(*titles, columns=2, width=6)
for ax, table, name in zip(axes, (E_bar, A_bar, E), ("E_bar", "A_bar", "E"), strict=True):
    spread(ax, {aspect: values.ravel() for aspect, values in table.items()}, f"{name} over one network's MSE")
    ax.axvline(1, color="grey", linewidth=0.8)
    ax.set(xlim=(0, 1.05 * np.max(list(E_bar.values()))), ylabel="what varies")
ratios_by_problem(problems_ax, PROBLEMS, {name: E[name] for name in ("start", "all four")}, "E over one network's MSE")
tally("Varying all four beats varying nothing", E["all four"] < 1)
tally("It beats varying only the start", E["all four"] < E["start"])
show()
