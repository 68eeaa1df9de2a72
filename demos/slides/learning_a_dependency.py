"""A matrix inversion, a minimized loss and an SVM learn the same dependency, for values and for classes."""

import numpy as np
from _figure import panels, seeds, show, spread
from sklearn.datasets import make_moons

import entool as et

ways = {"matrix inversion (rbf)": et.rbf(), "minimized loss (mlp)": et.mlp(regularization=0.3), "SVM": et.svm()}
grid, plane = np.linspace(-3, 3, 300), np.meshgrid(np.linspace(-1.6, 2.6, 80), np.linspace(-1.1, 1.6, 80))
X_new, labels_new = make_moons(2000, noise=0.2, random_state=99_999)
samples = seeds(20)

titles = "regression", "classification", *[f"{len(samples)} samples"] * 2
left, right, errors_ax, mistakes_ax = panels(*titles, columns=2, width=5.5)
errors, mistakes = ({name: [] for name in ways} for _ in range(2))
for seed in samples:
    rng = np.random.default_rng(seed)
    x = rng.uniform(-3, 3, 100)
    y = np.sin(2 * x) + 0.2 * rng.normal(size=100)
    X, labels = make_moons(200, noise=0.2, random_state=seed)
    for at, (name, model) in enumerate(ways.items()):
        curve, classifier = et.predict(et.train(model, x, y, seed=seed), grid), et.train(model, X, labels, seed=seed)
        errors[name].append(np.sqrt(np.mean((curve - np.sin(2 * grid)) ** 2)))
        mistakes[name].append(np.mean(et.predict(classifier, X_new) != labels_new))
        if seed == samples[0]:
            left.plot(grid, curve, label=name)
            p = et.predict_proba(classifier, np.column_stack([axis.ravel() for axis in plane]))[:, 1]
            right.contour(*plane, p.reshape(80, 80), [0.5], colors=f"C{at}")
    if seed == samples[0]:
        left.plot(x, y, ".", color="grey", zorder=0)
        for label, marker in enumerate("ox"):
            right.plot(*X[labels == label].T, marker, color="grey", markersize=3, zorder=0)
spread(errors_ax, errors, "RMSE from the true curve")
spread(mistakes_ax, mistakes, "error rate")
left.set(xlabel="x", ylabel="y", ylim=(-2.4, 1.6))
left.legend(loc="lower center")
right.set(xlabel="x0", ylabel="x1")
show()
