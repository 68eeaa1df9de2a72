"""Five ways to reuse one sample, each around the same small tree."""

import numpy as np
from _figure import panels, seeds, show, spread, tally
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
X_new, y_new = make_friedman1(1000, 6, random_state=99_999)
errors, first, samples = {name: [] for name in methods}, {}, seeds(20)
for seed in samples:
    X, y = make_friedman1(150, 6, noise=1.0, random_state=seed)
    for name, method in methods.items():
        model = et.train(method, X, y, seed=seed)
        first.setdefault(name, model)
        errors[name].append(np.mean((et.predict(model, X_new) - y_new) ** 2))

bootstrap_ax, folds_ax, errors_ax = panels("bootstrap samples\n\n", "cross-validation\n\n", f"{len(samples)} samples")
et.plot_partitions(first["bagging"], ax=bootstrap_ax)
et.plot_partitions(first["cross-validation"], ax=folds_ax)
print(f"A bootstrap sample leaves out {first['bagging'].info['test'].mean():.0%} of the rows; 1/e is 37%.")
spread(errors_ax, errors, "MSE")
for name in list(methods)[1:]:
    tally(f"{name.capitalize()} beats one tree", np.less(errors[name], errors["one tree"]))
show()
