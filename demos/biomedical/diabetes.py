"""Diabetes progression after a year, in 442 patients (Efron and others, 2004): an estimate, intervals, importance."""

import numpy as np
from _figure import panels, show
from sklearn.datasets import load_diabetes
from sklearn.model_selection import train_test_split

import entool as et

table, progression = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
X, X_new, y, y_new = train_test_split(table, progression.rename("progression"), test_size=0.3, random_state=0)

model = et.crosstrain(X, y, seed=0)
estimate, ranking = et.generalization_error(model), et.importance(model, X, y)
low, high = et.predict_interval(model, X_new)
rmse, coverage = np.sqrt(np.mean((et.predict(model, X_new) - y_new) ** 2)), np.mean((low <= y_new) & (y_new <= high))
print(estimate, ranking, sep="\n\n")
print(f"\nOn {len(y_new)} new patients the RMSE is {rmse:.1f}, and the 90% intervals hold {coverage:.0%}.")

new_ax, importance_ax, dependence_ax = panels("new patients", "what matters", "the effect of body mass")
et.plot_predictions(model, X_new, y_new, ax=new_ax)
et.plot_importance(ranking, ax=importance_ax)
et.plot_partial_dependence(et.partial_dependence(model, X, "bmi"), ax=dependence_ax)
show()
