"""The default crosstrain's test error and time over those of a peer with its defaults, both on all cores."""

import numpy as np
from _peers import PEERS, error_and_seconds
from _sets import geometric_mean, parser, splits

import entool as et
from entool.estimators import EntoolClassifier, EntoolRegressor

options = parser(__doc__)
options.add_argument("--task", choices=["regression", "classification"], default="regression")
options.add_argument("--peer", choices=list(PEERS), default="catboost")
options.add_argument("--effort", type=int, nargs="+", default=[1])
arguments = options.parse_args()
classify = arguments.task == "classification"

ours = [
    (EntoolClassifier if classify else EntoolRegressor)(et.crosstraining(effort=effort), 0)
    for effort in arguments.effort
]
print(f"{'log loss' if classify else 'RMSE'} and time over {arguments.peer}'s, for effort {arguments.effort}")
ratios = []
for name, folds in splits(arguments, arguments.task):
    rivals = [PEERS[arguments.peer](classify), *ours]
    found = np.array([[error_and_seconds(estimator, classify, *fold) for estimator in rivals] for fold in folds])
    ratios.append(geometric_mean(found[:, 1:] / found[:, :1], axis=0).ravel())
    print(f"{name:18}", *(f"{ratio:7.3f}" for ratio in ratios[-1]), flush=True)
print(f"{'geometric mean':18}", *(f"{ratio:7.3f}" for ratio in geometric_mean(ratios, axis=0)))
