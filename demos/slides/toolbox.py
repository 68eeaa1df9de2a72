"""One interface for all kinds, an ensemble of classifiers, and the MATLAB toolbox's two demos."""

import numpy as np
from _figure import panels, show, spread
from sklearn.datasets import load_wine

import entool as et
from entool.matlab import peaks

titles = "one interface for all kinds", "noisy peaks, by crosstraining", "where disagreement sampled"
kinds_ax, peaks_ax, sampled_ax, classes_ax, members_ax, active_ax = panels(
    *titles, "an ensemble of classifiers", "its members", "80 rows, on 4 samples"
)
rng, plane = np.random.default_rng(0), np.meshgrid(*[np.linspace(-3, 3, 40)] * 2)
grid = np.column_stack([axis.ravel() for axis in plane])
truth = peaks(*grid.T)


def rmse(model):
    return np.sqrt(np.mean((et.predict(model, grid) - truth) ** 2))


X = rng.uniform(-3, 3, size=(300, 2))
y = peaks(*X.T) + 0.5 * rng.normal(size=300)
kinds = [et.ridge(), et.polynomial(8), et.knn(), et.rbf(), et.mlp(), et.mars(), et.svm(), et.extra_trees()]
mixed = et.crosstrain(X, y, seed=0)
errors = {kind.kind: [rmse(et.train(kind, X, y, seed=0))] for kind in kinds} | {"crosstrain": [rmse(mixed)]}
spread(kinds_ax, errors, "RMSE")
peaks_ax.figure.colorbar(peaks_ax.contourf(*plane, et.predict(mixed, grid).reshape(40, 40), 15, cmap="cividis"))
peaks_ax.plot(*X.T, "w.", markersize=2)
peaks_ax.set(xlabel="x0", ylabel="x1")

wines, grower = load_wine(return_X_y=True)
classifiers = [et.lda(), et.knn(), et.mlp(), et.rbf(), et.extra_trees()]
classifier = et.crosstrain(wines[::2], grower[::2], classifiers, task="classification", seed=0)
accuracy = np.mean(et.predict(classifier, wines[1::2]) == grower[1::2])
print(f"The ensemble of classifiers names the cultivar of {accuracy:.0%} of the unseen wines.")
et.plot_confusion(classifier, wines[1::2], grower[1::2], ax=classes_ax)
et.plot_members(classifier, wines[1::2], grower[1::2], ax=members_ax)

committee, active = et.bagging([et.knn(3, metric="none"), et.rbf("gaussian", widths="one")], 8), {}
for seed in range(4):
    rng = np.random.default_rng(seed)
    chosen, random = rng.uniform(-3, 3, size=(30, 2)), rng.uniform(-3, 3, size=(50, 2))
    random = np.vstack([chosen, random])
    while len(chosen) < 80:
        # The most disputed candidate of each of five small pools, so that they do not all fall on one spot.
        model, pools = et.train(committee, chosen, peaks(*chosen.T), seed=seed), rng.uniform(-3, 3, size=(5, 8, 2))
        chosen = np.vstack([chosen, [pool[et.disagreement(model, pool).argmax()] for pool in pools]])
    for name, rows in ("at random", random), ("by disagreement", chosen):
        active.setdefault(name, []).append(rmse(et.train(et.rbf("gaussian"), rows, peaks(*rows.T), seed=seed)))
spread(active_ax, active, "RMSE")
sampled_ax.contour(*plane, truth.reshape(40, 40), 10, colors="lightgrey")
sampled_ax.plot(*chosen[:30].T, "o", markersize=4, label="first rows")
sampled_ax.plot(*chosen[30:].T, "x", label="added")
sampled_ax.set(xlabel="x0", ylabel="x1", ylim=(-3.1, 4))
sampled_ax.legend(ncols=2, loc="upper center")
show()
