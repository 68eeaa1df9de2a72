"""The default crosstrain's test error and time over those of a peer with its defaults, both on all cores."""

import time

import numpy as np
from _sets import geometric_mean, parser, splits
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

import entool as et
from entool.estimators import EntoolClassifier, EntoolRegressor

options = parser(__doc__)
options.add_argument("--task", choices=["regression", "classification"], default="regression")
options.add_argument("--peer", choices=["catboost", "forest"], default="catboost")
options.add_argument("--effort", type=int, nargs="+", default=[1], help="several give the curve of error against time")
arguments = options.parse_args()
classify = arguments.task == "classification"


def peer():
    if arguments.peer == "forest":
        return (RandomForestClassifier if classify else RandomForestRegressor)(n_jobs=-1, random_state=0)
    import catboost

    return (catboost.CatBoostClassifier if classify else catboost.CatBoostRegressor)(
        verbose=0, allow_writing_files=False
    )


def error_and_seconds(estimator, X, y, X_new, y_new):
    start = time.perf_counter()
    estimator.fit(X, y)
    seconds = time.perf_counter() - start
    if not classify:
        return np.sqrt(np.mean((estimator.predict(X_new) - y_new) ** 2)), seconds
    of_truth = (estimator.predict_proba(X_new) * (y_new[:, None] == estimator.classes_)).sum(axis=1)
    return -np.log(np.maximum(of_truth, 1e-6)).mean(), seconds


ours = [
    (EntoolClassifier if classify else EntoolRegressor)(et.crosstraining(effort=effort), 0)
    for effort in arguments.effort
]
print(f"{'log loss' if classify else 'RMSE'} and time over {arguments.peer}'s, for effort {arguments.effort}")
ratios = []
for name, folds in splits(arguments, arguments.task):
    found = np.array([[error_and_seconds(estimator, *fold) for estimator in (peer(), *ours)] for fold in folds])
    ratios.append(geometric_mean(found[:, 1:] / found[:, :1], axis=0).ravel())
    print(f"{name:18}", *(f"{ratio:7.3f}" for ratio in ratios[-1]), flush=True)
print(f"{'geometric mean':18}", *(f"{ratio:7.3f}" for ratio in geometric_mean(ratios, axis=0)))
