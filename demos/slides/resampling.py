"""Five ways to reuse one sample, each around the same small tree."""

import numpy as np
from _figure import panels, show, spread
from sklearn.datasets import make_friedman1

import entool as et

tree = et.tree(depth=4, shrinkage=0)
methods = {
    "one tree": tree,
    "one bootstrap sample": et.bagging(tree, 1),
    "bumping": et.bumping(tree, 20),
    "cross-validation": et.cv_ensemble(tree, 10),
    "bagging": et.bagging(tree, 30),
    "boosting": et.boosting(tree, 60, rate=0.15),
}
X_new, y_new = make_friedman1(1000, 6, random_state=99)
errors, models = {name: [] for name in methods}, {}
for seed in range(4):
    X, y = make_friedman1(150, 6, noise=1.0, random_state=seed)
    for name, method in methods.items():
        models[name] = et.train(method, X, y, seed=seed)
        errors[name].append(np.mean((et.predict(models[name], X_new) - y_new) ** 2))

bootstrap_ax, folds_ax, errors_ax = panels("bootstrap samples\n\n", "cross-validation\n\n", "4 samples")
et.plot_partitions(models["bagging"], ax=bootstrap_ax)
et.plot_partitions(models["cross-validation"], ax=folds_ax)
print(f"A bootstrap sample leaves out {models['bagging'].info['test'].mean():.0%} of the rows; 1/e is 37%.")
spread(errors_ax, errors, "MSE")
show()
