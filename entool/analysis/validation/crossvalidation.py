"""Cross-validation of any model."""

from __future__ import annotations

from typing import Any

from entool.analysis.validation.estimate import Estimate
from entool.analysis.validation.folds import checked_scheme, decision_for, held_out_by, warn_of_drift
from entool.core.gate.admission import admit
from entool.core.model import Model, check_model
from entool.core.registry import with_params
from entool.core.training import context_for
from entool.core.wanted_views import viewed_for
from entool.runtime import pool
from entool.runtime.warnings import warn

__all__ = ["crossvalidate"]


def crossvalidate(
    model: Model,
    X: Any,
    y: Any,
    *,
    partitions: Any = None,
    repeats: int = 1,
    ordered: bool = False,
    gap: int = 0,
    positive: Any = None,
    time: float | None = None,
    trainparams: dict[str, Any] | None = None,
    sampleclass: Any = None,
    eps: float = 0.0,
    weights: Any = None,
    groups: Any = None,
    task: str | None = None,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Estimate:
    """Retrain a model on each partition, with everything that it selects or tunes, and judge it on the test rows.

    Parameters
    ----------
    model : Model
        Of any kind. A trained one starts afresh, keeps only its threshold, and warns: `validate` judges it as it is.
    X, y : arrays or tables
    partitions, repeats, ordered, gap
        As in `crosstraining`; by default 5 partitions. If the model itself is `ordered`, so are they.
    positive : label, optional
        The class that metrics such as "auc" and "sensitivity" are about. By default that of `with_threshold`, or the
        larger of two numbers or booleans. With none, "auc", "average_precision" and "calibration_slope" are means over
        the classes, each against the rest, and the other metrics of one class are left out.
    time : float, optional
        For survival, the time that "auc" and the calibration are about. By default half of the horizon.
    trainparams, sampleclass, eps, weights, groups, task, seed, n_jobs, progress
        As in `train`. The weights also weigh the errors.

    Returns
    -------
    Estimate
        ``value`` is the mean squared error or the log loss, and ``stderr`` its standard error. ``metrics`` has "rmse",
        "mae" and "q2"; or "accuracy", "log_loss", "brier", "auc", "average_precision", "calibration_slope",
        "calibration_intercept", "observed_expected", "sensitivity", "specificity", "ppv" and "npv". The AUC ranks only
        rows of one test set against each other. ``interval(name, level=0.95)`` is a confidence interval for a metric,
        and ``net_benefit(thresholds)`` the decision curve. ``outputs`` holds each row's held-out output. With repeats
        those are averaged, but the errors are still those of the single fits. docs/survival.md has the metrics of
        survival, counts and grades.

    Examples
    --------
    >>> X = np.linspace(0, 1, 40)
    >>> result = et.crossvalidate(et.ridge(), X, 3 * X + 0.1 * np.cos(99 * X), seed=0)
    >>> result.metrics["q2"] > 0.98
    True
    """
    given, model = model, with_params(check_model(model), {} if trainparams is None else trainparams)
    context = context_for(seed)
    data = viewed_for([model], admit(X, y, sampleclass, eps, weights, groups, task), n_jobs)
    scheme = checked_scheme([model], data, partitions, repeats, ordered, gap)
    decision = decision_for(given, data)
    judging = data.task.at(time)
    column = judging.positive_column(positive, decision)
    if given.trained:
        warn(
            f"crossvalidate retrains this {model.kind} on parts of X, so it does not judge the trained model. For "
            "that, use validate(model, X, y) on new rows. To cross-validate the method, pass it untrained."
        )
    (judged,) = pool.run(
        lambda: held_out_by(scheme, context, "crossvalidate"), n_jobs=n_jobs, progress=progress, long=True
    )
    warn_of_drift(scheme, judged)
    return Estimate.of(f"Cross-validation of {model.kind}", judging, judged, column, decision)
