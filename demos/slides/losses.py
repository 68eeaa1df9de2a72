"""The shapes of the losses, and how their fits stand up to outliers."""

import numpy as np
from _figure import panels, seeds, show, spread, tally

import entool as et

samples = seeds(20)
shapes_ax, values_ax, slopes_ax, margins_ax, classes_ax, mistakes_ax = panels(
    *("losses of values", "fits with 8% outliers", f"{len(samples)} samples; the true slope is 1"),
    *("losses of classes", "boundaries with a far group", f"{len(samples)} samples"),
)
r = np.linspace(-3, 3, 200)
shapes_ax.plot(r, et.squared_loss(0, r) / 2, label="squared / 2")
shapes_ax.plot(r, et.huber_loss(0, r), label="Huber")
shapes_ax.plot(r, et.epsilon_insensitive_loss(0, r, 1), label="eps-insensitive")
shapes_ax.set(xlabel="residual", ylabel="loss")
margins_ax.plot(r, et.squared_loss(1, r), label="squared")
margins_ax.plot(r, et.hinge_loss(1, r), label="hinge")
margins_ax.plot(r, et.logistic_loss(1, r), label="logistic")
margins_ax.set(xlabel="margin", ylabel="loss", ylim=(-0.1, 4))


def line_with_outliers(rng):
    x = np.sort(rng.uniform(-3, 3, 100))
    y = x + 0.4 * rng.normal(size=100)
    y[-16::2] -= 15
    return x, y


def classes_with_a_far_group(rng, count):
    """The far rows are on the right side, and only the squared loss minds that they are far."""
    labels = np.arange(count) >= count // 2
    X = 0.6 * rng.normal(size=(count, 2)) + np.where(labels, 1.5, -1.5)[:, None] * [1, 0]
    X[-count // 8 :] += [14, -9]
    return X, labels


lines, slopes = [line_with_outliers(np.random.default_rng(seed)) for seed in samples], {}
values_ax.plot(*lines[0], ".", color="grey")
for name, loss, eps in ("squared", "squared", 0), ("Huber", "huber", 0), ("eps-insensitive", "absolute", 0.3):
    models = [et.train(et.ridge(0.01, loss=loss), x, y, eps=eps) for x, y in lines]
    slopes[name] = [et.coefficients(model).values[0] for model in models]
    values_ax.plot(r, et.predict(models[0], r), "--" if eps else "-", label=name)
values_ax.set(xlabel="x", ylabel="y")
spread(slopes_ax, slopes, "slope")

clouds, mistakes = [classes_with_a_far_group(np.random.default_rng(seed), 200) for seed in samples], {}
X_new, labels_new = classes_with_a_far_group(np.random.default_rng(99_999), 2000)
X, labels = clouds[0]
plane = np.meshgrid(np.linspace(-4, 17, 120), np.linspace(-11, 3, 120))
for label, marker in enumerate("ox"):
    classes_ax.plot(*X[labels == label].T, marker, color="grey", markersize=3)
for at, loss in enumerate(("squared", "hinge", "logistic")):
    models = [et.train(et.ridge(0.01, loss=loss), *cloud) for cloud in clouds]
    mistakes[loss] = [np.mean(et.predict(model, X_new) != labels_new) for model in models]
    scores = et.predict_proba(models[0], np.column_stack([axis.ravel() for axis in plane]))[:, 1]
    classes_ax.contour(*plane, scores.reshape(120, 120), [0.5], colors=f"C{at}")
    classes_ax.plot([], [], label=loss)
classes_ax.set(xlabel="x0", ylabel="x1")
spread(mistakes_ax, mistakes, "error rate on new rows")
tally("The hinge loss beats the squared one", np.less(mistakes["hinge"], mistakes["squared"]))
for ax in shapes_ax, margins_ax, values_ax, classes_ax:
    ax.legend()
show()
