"""A matrix inversion, a minimized loss and an SVM learn the same dependency, for values and for classes."""

import numpy as np
from _figure import panels, show
from sklearn.datasets import make_moons

import entool as et

ways = {"matrix inversion (rbf)": et.rbf(), "minimized loss (mlp)": et.mlp(regularization=0.3), "SVM": et.svm()}
rng = np.random.default_rng(0)
x, grid = rng.uniform(-3, 3, 100), np.linspace(-3, 3, 300)
y = np.sin(2 * x) + 0.2 * rng.normal(size=100)
(X, labels), (X_new, labels_new) = (make_moons(count, noise=0.2, random_state=count) for count in (200, 2000))
plane = np.meshgrid(np.linspace(-1.6, 2.6, 80), np.linspace(-1.1, 1.6, 80))

left, right = panels("regression", "classification", width=5.5)
left.plot(x, y, ".", color="grey")
for label, marker in enumerate("ox"):
    right.plot(*X[labels == label].T, marker, color="grey", markersize=3)
errors, accuracies = {}, {}
for at, (name, model) in enumerate(ways.items()):
    curve, classifier = et.predict(et.train(model, x, y, seed=0), grid), et.train(model, X, labels, seed=0)
    errors[name] = np.sqrt(np.mean((curve - np.sin(2 * grid)) ** 2))
    accuracies[name] = np.mean(et.predict(classifier, X_new) == labels_new)
    print(f"{name:24} RMSE from the true curve {errors[name]:.3f}, accuracy {accuracies[name]:.1%}")
    left.plot(grid, curve, label=name)
    p = et.predict_proba(classifier, np.column_stack([axis.ravel() for axis in plane]))[:, 1]
    right.contour(*plane, p.reshape(80, 80), [0.5], colors=f"C{at}")
left.set(xlabel="x", ylabel="y", ylim=(-2.3, 1.6))
left.legend(loc="lower center")
right.set(xlabel="x0", ylabel="x1")
show()
