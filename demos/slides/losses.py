"""The shapes of the losses, and how their fits stand up to outliers."""

import numpy as np
from _figure import panels, show

import entool as et

shapes_ax, margins_ax, values_ax, classes_ax = panels(
    "losses of values",
    "losses of classes",
    "fits with 8% outliers",
    "boundaries with a far group",
    columns=2,
    width=5.5,
)
r = np.linspace(-3, 3, 200)
shapes_ax.plot(r, et.squared_loss(0, r) / 2, label="squared / 2")
shapes_ax.plot(r, et.huber_loss(0, r), label="Huber")
shapes_ax.plot(r, et.epsilon_insensitive_loss(0, r, 1), label="ε-insensitive")
shapes_ax.set(xlabel="residual", ylabel="loss")
margins_ax.plot(r, et.squared_loss(1, r), label="squared")
margins_ax.plot(r, et.hinge_loss(1, r), label="hinge")
margins_ax.plot(r, et.logistic_loss(1, r), label="logistic")
margins_ax.set(xlabel="margin", ylabel="loss", ylim=(-0.1, 4))

rng = np.random.default_rng(0)
x = np.sort(rng.uniform(-3, 3, 100))
y = x + 0.4 * rng.normal(size=100)
y[-16::2] -= 15
values_ax.plot(x, y, ".", color="grey")
slopes = {}
for name, loss, eps in ("squared", "squared", 0), ("Huber", "huber", 0), ("ε-insensitive", "absolute", 0.3):
    model = et.train(et.ridge(0.01, loss=loss), x, y, eps=eps)
    slopes[name] = et.coefficients(model).values[0]
    values_ax.plot(r, et.predict(model, r), "--" if eps else "-", label=name)
    print(f"{name:14} slope {slopes[name]:5.2f}; the true one is 1")
values_ax.set(xlabel="x", ylabel="y")

# The far rows are on the right side, and only the squared loss minds that they are far.
labels = np.arange(200) >= 100
X = 0.6 * rng.normal(size=(200, 2)) + np.where(labels, 1.5, -1.5)[:, None] * [1, 0]
X[-25:] += [14, -9]
plane, accuracies = np.meshgrid(np.linspace(-4, 17, 120), np.linspace(-11, 3, 120)), {}
for label, marker in enumerate("ox"):
    classes_ax.plot(*X[labels == label].T, marker, color="grey", markersize=3)
for at, loss in enumerate(("squared", "hinge", "logistic")):
    model = et.train(et.ridge(0.01, loss=loss), X, labels)
    scores = et.predict_proba(model, np.column_stack([axis.ravel() for axis in plane]))[:, 1]
    classes_ax.contour(*plane, scores.reshape(120, 120), [0.5], colors=f"C{at}")
    classes_ax.plot([], [], label=loss)
    accuracies[loss] = np.mean(et.predict(model, X) == labels)
    print(f"{loss:14} accuracy {accuracies[loss]:.1%}")
classes_ax.set(xlabel="x0", ylabel="x1")
for ax in shapes_ax, margins_ax, values_ax, classes_ax:
    ax.legend()
show()
