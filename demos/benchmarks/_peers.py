"""The peers of the benchmarks, at their defaults and on all cores, and how a race is scored."""

import time

import numpy as np
from sklearn import compose, ensemble, linear_model, neighbors, svm
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def scaled(estimator):
    return make_pipeline(StandardScaler(), estimator)


def catboost(classify):
    import catboost

    return (catboost.CatBoostClassifier if classify else catboost.CatBoostRegressor)(
        verbose=0, allow_writing_files=False
    )


def lightgbm(classify):
    import lightgbm

    return (lightgbm.LGBMClassifier if classify else lightgbm.LGBMRegressor)(verbose=-1)


def forest(classify):
    return (ensemble.RandomForestClassifier if classify else ensemble.RandomForestRegressor)(n_jobs=-1, random_state=0)


def linear(classify):
    return scaled(linear_model.LogisticRegression(max_iter=1000) if classify else linear_model.RidgeCV())


def stacking(classify):
    """scikit-learn's stacking of a linear model, neighbours, an SVM, extra trees and gradient boosting."""
    role = "Classifier" if classify else "Regressor"
    regressor = compose.TransformedTargetRegressor(
        svm.SVR(), transformer=StandardScaler()
    )  # its C and epsilon have units
    members = [
        ("linear", linear(classify)),
        ("neighbours", scaled(getattr(neighbors, f"KNeighbors{role}")())),
        ("svm", scaled(svm.SVC() if classify else regressor)),
        ("trees", getattr(ensemble, f"ExtraTrees{role}")(random_state=0)),
        ("boosting", getattr(ensemble, f"HistGradientBoosting{role}")(random_state=0)),
    ]
    return getattr(ensemble, f"Stacking{role}")(members, n_jobs=-1)


PEERS = {peer.__name__: peer for peer in (catboost, lightgbm, forest, linear, stacking)}


def error_and_seconds(estimator, classify, X, y, X_new, y_new):
    """The RMSE or the log loss on the new rows, and the wall time of the fit."""
    start = time.perf_counter()
    estimator.fit(X, y)
    seconds = time.perf_counter() - start
    if not classify:
        return np.sqrt(np.mean((estimator.predict(X_new) - y_new) ** 2)), seconds
    of_truth = (estimator.predict_proba(X_new) * (y_new[:, None] == estimator.classes_)).sum(axis=1)
    return -np.log(np.maximum(of_truth, 1e-6)).mean(), seconds
