"""One interface for all kinds, an ensemble of classifiers, and the MATLAB toolbox's two demos."""

import numpy as np
from _figure import panels, seeds, show, spread, tally
from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split

import entool as et
from entool.matlab import peaks

samples = seeds(10)
titles = "one interface for all kinds", "noisy peaks, by crosstraining", "where disagreement sampled"
kinds_ax, peaks_ax, sampled_ax, classes_ax, members_ax, active_ax = panels(
    *titles, "an ensemble of classifiers", "its members", f"80 rows, on {len(samples)} samples"
)
plane = np.meshgrid(*[np.linspace(-3, 3, 40)] * 2)
grid = np.column_stack([axis.ravel() for axis in plane])
truth = peaks(*grid.T)


def rmse(model):
    return np.sqrt(np.mean((et.predict(model, grid) - truth) ** 2))


kinds = [et.ridge(), et.polynomial(8), et.knn(), et.rbf(), et.mlp(), et.mars(), et.svm(), et.extra_trees()]
errors = {}
for seed in samples:
    rng = np.random.default_rng(seed)
    X = rng.uniform(-3, 3, size=(300, 2))
    y = peaks(*X.T) + 0.5 * rng.normal(size=300)
    mixed = et.crosstrain(X, y, seed=seed)
    for name, model in ({kind.kind: et.train(kind, X, y, seed=seed) for kind in kinds} | {"crosstrain": mixed}).items():
        errors.setdefault(name, []).append(rmse(model))
    if seed == samples[0]:
        peaks_ax.figure.colorbar(peaks_ax.contourf(*plane, et.predict(mixed, grid).reshape(40, 40), 15, cmap="cividis"))
        peaks_ax.plot(*X.T, "w.", markersize=2)
peaks_ax.set(xlabel="x0", ylabel="x1")
spread(kinds_ax, errors, "RMSE")
tally("Crosstraining beats every single kind", errors["crosstrain"] < np.min(list(errors.values())[:-1], axis=0))

wines, cultivar = load_wine(return_X_y=True)
classifiers, accuracies = [et.lda(), et.knn(), et.mlp(), et.rbf(), et.extra_trees()], []
for seed in samples:
    X, X_new, y, y_new = train_test_split(wines, cultivar, test_size=0.5, stratify=cultivar, random_state=seed)
    classifier = et.crosstrain(X, y, classifiers, task="classification", seed=seed)
    accuracies.append(np.mean(et.predict(classifier, X_new) == y_new))
    if seed == samples[0]:
        et.plot_confusion(classifier, X_new, y_new, ax=classes_ax)
        et.plot_members(classifier, X_new, y_new, ax=members_ax)
print(f"The classifiers name the cultivar of {min(accuracies):.0%} to {max(accuracies):.0%} of the unseen wines.")

committee, active = et.bagging([et.knn(3, metric="none"), et.rbf("gaussian", widths="one")], 8), {}
for seed in samples:
    rng = np.random.default_rng(seed)
    chosen, random = rng.uniform(-3, 3, size=(30, 2)), rng.uniform(-3, 3, size=(50, 2))
    random = np.vstack([chosen, random])
    while len(chosen) < 80:
        # The most disputed candidate of each of five small pools, so that they do not all fall on one spot.
        model, pools = et.train(committee, chosen, peaks(*chosen.T), seed=seed), rng.uniform(-3, 3, size=(5, 8, 2))
        chosen = np.vstack([chosen, [pool[et.disagreement(model, pool).argmax()] for pool in pools]])
    for name, rows in ("at random", random), ("by disagreement", chosen):
        active.setdefault(name, []).append(rmse(et.train(et.rbf("gaussian"), rows, peaks(*rows.T), seed=seed)))
    if seed == samples[0]:
        sampled_ax.plot(*chosen[:30].T, "o", markersize=4, label="first rows")
        sampled_ax.plot(*chosen[30:].T, "x", label="added")
spread(active_ax, active, "RMSE")
tally("Sampling by disagreement wins", np.less(active["by disagreement"], active["at random"]))
sampled_ax.contour(*plane, truth.reshape(40, 40), 10, colors="lightgrey", zorder=0)
sampled_ax.set(xlabel="x0", ylabel="x1", ylim=(-3.1, 4))
sampled_ax.legend(ncols=2, loc="upper center")
show()
