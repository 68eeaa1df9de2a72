"""Test error against training time, for crosstrain at several efforts and for its peers, all over CatBoost's."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from _peers import PEERS, error_and_seconds
from _sets import geometric_mean, parser, splits

import entool as et
from entool.estimators import EntoolClassifier, EntoolRegressor
from entool.plots.canvas import COLOURS

options = parser(__doc__)
options.add_argument("--task", choices=["regression", "classification"], default="regression")
options.add_argument("--peers", choices=list(PEERS), nargs="+", default=list(PEERS), help="the first is the unit")
options.add_argument("--effort", type=int, nargs="+", default=[1, 2, 8])
options.add_argument("--save", type=Path, help="write the figure to this file, instead of showing it")
arguments = options.parse_args()
classify = arguments.task == "classification"

rivals = {name: PEERS[name](classify) for name in arguments.peers}
for effort in arguments.effort:
    rivals[f"effort={effort}"] = (EntoolClassifier if classify else EntoolRegressor)(et.crosstraining(effort=effort), 0)

ratios = []  # (sets, rivals, error and time)
for name, folds in splits(arguments, arguments.task):
    if not ratios:  # imports and the start of worker processes are no part of a fit
        X, y = folds[0][:2]
        for estimator in rivals.values():
            estimator.fit(X, y)
    found = np.array([[error_and_seconds(each, classify, *fold) for each in rivals.values()] for fold in folds])
    ratios.append(geometric_mean(found / found[:, :1], axis=0))
    print(f"{name:18}", *(f"{error:.3f} {seconds:.3f} |" for error, seconds in ratios[-1]), flush=True)
lower, median, upper = np.quantile(ratios, [0.25, 0.5, 0.75], axis=0)

plt.rc("font", size=9)
ax = plt.subplots(figsize=(9, 4.6), layout="constrained")[1]
for at, name in enumerate(rivals):
    (error, seconds), ours = median[at], name not in PEERS
    print(f"{name:18} on the median set: error {error:.3f}, time {seconds:.3f}")
    ax.plot([seconds] * 2, [lower[at, 0], upper[at, 0]], color=COLOURS[0 if ours else 1], alpha=0.35)
    ax.plot(seconds, error, "o", color=COLOURS[0 if ours else 1])
    if at == len(arguments.peers):
        ax.annotate(f"entool, {name}", (seconds, error), (-7, -3), textcoords="offset points", ha="right")
    elif ours:
        ax.annotate(name, (seconds, lower[at, 0]), (0, -12), textcoords="offset points", ha="center")
    else:
        ax.annotate(name, (seconds, upper[at, 0]), (0, 6), textcoords="offset points", ha="center")
ax.plot(*median[len(arguments.peers) :, ::-1].T, color=COLOURS[0])
unit = arguments.peers[0]
ax.set(xscale="log", xlabel=f"training time over that of {unit}")
ax.set_ylabel(f"{'log loss' if classify else 'RMSE'} over that of {unit}")
ax.set_title(f"Medians over {len(ratios)} data sets, with the quartiles of the error", fontsize="medium")
ax.xaxis.set_major_formatter("{x:g}")
ax.margins(0.08)
ax.grid(alpha=0.2)
if arguments.save:
    plt.savefig(arguments.save, dpi=100)
else:
    plt.show()
