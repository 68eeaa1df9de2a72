"""Diabetes progression after a year, in 442 patients (Efron and others, 2004): an estimate, intervals, importance."""

import numpy as np
from _figure import panels, seeds, show, spread, tally
from sklearn.datasets import load_diabetes
from sklearn.model_selection import train_test_split

import entool as et

table, progression = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
samples = seeds(10)
new_ax, importance_ax, dependence_ax, rmse_ax, coverage_ax, ranks_ax = panels(
    "new patients", "what matters", "the effect of body mass", *[f"{len(samples)} splits"] * 3
)

rmse, coverage, ranks = {"estimated": [], "new patients": []}, {0.5: [], 0.8: [], 0.9: []}, []
for seed in samples:
    X, X_new, y, y_new = train_test_split(table, progression.rename("progression"), test_size=0.3, random_state=seed)
    model = et.crosstrain(X, y, seed=seed)
    estimate, ranking = et.generalization_error(model), et.importance(model, X, y)
    rmse["estimated"].append(estimate.metrics["rmse"])
    rmse["new patients"].append(et.validate(model, X_new, y_new).metrics["rmse"])
    for level, shares in coverage.items():
        low, high = et.predict_interval(model, X_new, level)
        shares.append(np.mean((low <= y_new) & (y_new <= high)))
    ranks.append(1 + np.argsort(np.argsort(-ranking.values)))
    if seed == samples[0]:
        print(estimate, ranking, sep="\n\n", end="\n\n")
        et.plot_predictions(model, X_new, y_new, ax=new_ax)
        et.plot_importance(ranking, ax=importance_ax)
        et.plot_partial_dependence(et.partial_dependence(model, X, "bmi"), ax=dependence_ax)

spread(rmse_ax, rmse, "RMSE")
spread(coverage_ax, {f"{level:.0%} interval": own for level, own in coverage.items()}, "share of new patients within")
ranks = dict(sorted(zip(ranking.names, np.transpose(ranks), strict=True), key=lambda pair: pair[1].mean()))
spread(ranks_ax, ranks, "rank by importance")
tally("bmi and s5 are the two most important inputs", np.maximum(ranks["bmi"], ranks["s5"]) == 2, "splits")
show()
