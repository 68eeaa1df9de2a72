"""Networks that differ in structure, start, training or ε: more ambiguity, at some cost in the members' error."""

import numpy as np
from _figure import panels, show, spread
from sklearn.datasets import make_friedman1

import entool as et

X_new, y_new = make_friedman1(1000, 6, random_state=99)
aspects = {"start": "start", "structure": "structure", "training": "training", "ε": "eps", "all four": None}
E, E_bar, A_bar = ({name: [] for name in ("none", *aspects)} for _ in range(3))
for seed in range(4):
    X, y = make_friedman1(150, 6, noise=1.0, random_state=seed)
    ensembles = {"none": et.ensemble([et.train(et.mlp(), X, y, seed=seed)] * 8)}
    for name, vary in aspects.items():
        ensembles[name] = et.train(et.ensemble(et.varied(et.mlp(), 8, vary, seed=seed)), X, y, seed=seed)
    for name, model in ensembles.items():
        for table, value in zip((E, E_bar, A_bar), et.ens_decompose(model, X_new, y_new), strict=True):
            table[name].append(value)

axes = panels("the members' error, on 4 samples", "less their ambiguity", "is the ensemble's error", width=4.2)
for ax, table, label in zip(axes, (E_bar, A_bar, E), ("E_bar", "A_bar", "E"), strict=True):
    spread(ax, table, label)
    ax.set_xlim(0, 1.05 * np.max(list(E_bar.values())))
axes[0].set_ylabel("what varies")
show()
