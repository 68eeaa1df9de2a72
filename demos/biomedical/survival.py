"""Breast cancer recurrence in the GBSG2 trial (Schumacher and others, 1994), as scikit-survival ships it."""

import numpy as np
from _figure import panels, show
from sklearn.model_selection import train_test_split
from sksurv.datasets import load_gbsg2

import entool as et

FIVE_YEARS = 1826  # days

table, outcome = load_gbsg2()
table["tgrade"] = table.tgrade.cat.reorder_categories(["I", "II", "III"], ordered=True)
X, X_new, y, y_new = train_test_split(table, outcome, test_size=0.33, random_state=0, stratify=outcome["cens"])

model = et.crosstrain(X, y, seed=0)  # a structured y says that this is survival
internal, external = et.generalization_error(model, time=FIVE_YEARS), et.validate(model, X_new, y_new, time=FIVE_YEARS)
print(model, internal, external, sep="\n\n")
print("", et.coefficients(et.train(et.cox(penalty=0), table, outcome)), sep="\n")

groups_ax, curves_ax, nodes_ax = panels("risk groups of new patients", "four of them", "the effect of affected nodes")
et.plot_survival(model, X_new, y_new, ax=groups_ax)
et.plot_survival(model, X_new.iloc[np.argsort(et.predict(model, X_new))[[5, 75, 150, 220]]], ax=curves_ax)
et.plot_partial_dependence(et.partial_dependence(model, X, "pnodes", time=FIVE_YEARS), ax=nodes_ax)
show()
