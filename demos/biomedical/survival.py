"""Breast cancer recurrence in the GBSG2 trial (Schumacher and others, 1994), as scikit-survival ships it."""

import numpy as np
from _figure import panels, seeds, show, spread, tally
from sklearn.model_selection import train_test_split
from sksurv.datasets import load_gbsg2

import entool as et

FIVE_YEARS = 1826  # days

table, outcome = load_gbsg2()
table["tgrade"] = table.tgrade.cat.reorder_categories(["I", "II", "III"], ordered=True)
samples = seeds(10)
groups_ax, curves_ax, nodes_ax, splits_ax = panels(
    "risk groups of new patients",
    "four of them",
    "the effect of affected nodes",
    f"{len(samples)} splits",
    columns=2,
    width=5.5,
)

concordance = {"estimated": [], "new patients": [], "Cox, new patients": []}
for seed in samples:
    X, X_new, y, y_new = train_test_split(table, outcome, test_size=0.33, random_state=seed, stratify=outcome["cens"])
    model = et.crosstrain(X, y, seed=seed)  # a structured y says that this is survival
    internal = et.generalization_error(model, time=FIVE_YEARS)
    external = et.validate(model, X_new, y_new, time=FIVE_YEARS)
    of_cox = et.validate(et.train(et.cox(), X, y, seed=seed), X_new, y_new, time=FIVE_YEARS)
    for values, estimate in zip(concordance.values(), (internal, external, of_cox), strict=True):
        values.append(estimate.metrics["concordance"])
    if seed == samples[0]:
        print(model, internal, external, sep="\n\n")
        et.plot_survival(model, X_new, y_new, ax=groups_ax)
        et.plot_survival(model, X_new.iloc[np.argsort(et.predict(model, X_new))[[5, 75, 150, 220]]], ax=curves_ax)
        et.plot_partial_dependence(et.partial_dependence(model, X, "pnodes", time=FIVE_YEARS), ax=nodes_ax)

print("", et.coefficients(et.train(et.cox(penalty=0), table, outcome)), "", sep="\n")
spread(splits_ax, concordance, "concordance")
splits_ax.set_xlim(left=0.5)  # chance
tally(
    "The ensemble beats Cox's model",
    np.greater(concordance["new patients"], concordance["Cox, new patients"]),
    "splits",
)
show()
