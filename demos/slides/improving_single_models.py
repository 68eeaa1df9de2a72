"""Early stopping, a penalty and an SVM's C each limit capacity, and four criteria choose how far."""

import numpy as np
from _figure import panels, seeds, show, spread, tally

import entool as et


def sample(count, seed):
    """Noisy rows, and the truth behind them."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(count, 30))
    truth = X @ 0.7 ** np.arange(30)
    return X, truth + rng.normal(size=count), truth


def error(model, seed):
    return np.mean((et.predict(et.train(model, *sample(60, seed)[:2], seed=seed), X_new) - truth) ** 2)


X_new, _, truth = sample(1000, 99_999)
titles = "early stopping", "a penalty", "an SVM's capacity", "what each criterion chooses"
stopping_ax, penalty_ax, svm_ax, criteria_ax = panels(*titles, columns=2, width=5.5)

stopping = {"stopped": [], "not stopped": []}
for seed in seeds(20):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(120, 5))
    y = np.tanh(2 * X[:, 0]) + 0.7 * rng.normal(size=120)
    for errors, stop in zip(stopping.values(), (True, False), strict=True):
        network = et.train(et.mlp((32, 32), epochs=200, early_stopping=stop, weight_decay=0), X, y, seed=seed)
        errors.append(np.mean((et.predict(network, X_new[:, :5]) - np.tanh(2 * X_new[:, 0])) ** 2))
spread(stopping_ax, stopping, "MSE")
tally("Early stopping helps", np.less(*stopping.values()))

penalties, Cs = np.geomspace(0.01, 3000, 12), np.geomspace(0.003, 1, 7)
by_penalty = np.array([[error(et.ridge(penalty), seed) for penalty in penalties] for seed in seeds(20)])
by_C = np.array([[error(et.svm(C, "linear"), seed) for C in Cs] for seed in seeds(20)])
for ax, name, grid, errors in (penalty_ax, "penalty", penalties, by_penalty), (svm_ax, "C", Cs, by_C):
    ax.semilogx(grid, errors.T, color="C5", linewidth=0.6)
    ax.semilogx(grid, errors.mean(axis=0), linewidth=2.5)
    ax.set(xlabel=name, ylabel=f"MSE of {len(errors)} samples, and their mean")
    print(
        f"The best {name} is {grid[errors.mean(axis=0).argmin()]:.3g}, with an MSE of {errors.mean(axis=0).min():.3f}."
    )
    tally("It beats both ends of the range", errors[:, errors.mean(axis=0).argmin()] < errors[:, [0, -1]].min(axis=1))

freedom = {criterion: [] for criterion in ("aic", "gcv", "loo", "bic")}
for seed in seeds(20):
    X, y, _ = sample(60, seed)
    squares = np.linalg.svd((X - X.mean(axis=0)) / X.std(axis=0), compute_uv=False) ** 2
    for criterion, chosen in freedom.items():
        chosen.append(np.sum(squares / (squares + et.train(et.ridge(criterion=criterion), X, y).info["penalty"])))
spread(criteria_ax, freedom, "degrees of freedom")
show()
