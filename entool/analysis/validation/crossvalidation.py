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
    """Cross-validate a method: retrain it on each fold, with all its tuning and selection, and score the test rows.

    For a model that tunes its own hyperparameters, or for `crosstraining`, this is nested cross-validation. The AUC,
    the concordance and the calibration slope compare only rows of the same fold.

    Parameters
    ----------
    model : Model
        The method, of any kind. A trained one starts afresh, keeps only its threshold, and warns: `validate` scores it
        as it is.
    X : array, table or recordings, (rows, features)
        The features, in any form that `train` takes: text, categories and missing values need no preparation.
    y : array or table, (rows,) or (rows, outputs)
        The outcome: numbers, class labels, or for survival the time and then the event.
    partitions : int, matrix (rows, partitions) or scikit-learn splitter, optional
        The cross-validation folds; by default 5. A count gives disjoint test sets, stratified by class or event. In a
        matrix each column is one split, in which 0 trains, 1 tests, and any other number leaves the row out.
    repeats : int, default 1
        How often the folds are drawn anew. More repeats steady the result on few rows.
    ordered : bool, default False
        True says that the rows are in order of time, so that each fold is a contiguous block. A model that is itself
        `ordered` implies it.
    gap : int, default 0
        With `ordered`, how many rows on each side of a test block are kept out of training.
    positive : label, optional
        The class that "sensitivity", "auc" and the like are about; of grades, that grade or a higher one. By default
        that of `with_threshold`, or the larger of two numbers or booleans. Labels in text need it for the metrics of
        one class. With none, "auc", "average_precision" and "calibration_slope" are means over the classes, each
        against the rest.
    time : float, optional
        For survival, the time at which the AUC and the calibration are measured. By default half of the horizon.
    trainparams : dict, optional
        Hyperparameters that override the model's own, by the names that its constructor takes.
    sampleclass : array of int, (rows,), optional
        Rows with 0 are used, and rows with any other number are neither trained on nor tested. By default all are used.
    eps : float, default 0
        For regression, errors smaller than this, in the units of y, cost nothing in training.
    weights : array of numbers, (rows,), optional
        Sample weights, for training and for the metrics; by default equal. Only their ratios matter.
    groups : array of labels, (rows,), optional
        The patient, batch or site of each row. A group stays within one fold, and standard errors go by group. Set it
        whenever rows are not independent.
    task : {"regression", "classification", "survival", "count", "ordinal"}, optional
        By default text, boolean, categorical, {0, 1} and {-1, 1} outcomes are classified, and other numbers are
        regressed. Set it for survival, counts and grades.
    seed : int, optional
        Fixes the folds and the training. By default one is drawn, so results vary from call to call.
    n_jobs : int, optional
        The number of threads; by default all the cores that the process is allowed.
    progress : bool, optional
        Whether to show a progress bar. By default long work shows one on a terminal or in a notebook.

    Returns
    -------
    Estimate
        Print it for a table of the metrics with 95% confidence intervals. It has:

        - ``metrics``, a dict. Regression: "rmse", "mae", "q2". Classification: "accuracy", "log_loss", "brier", "auc",
          "calibration_slope", and with a positive class "sensitivity", "specificity", "ppv", "npv",
          "average_precision", "calibration_intercept", "observed_expected". Survival: "concordance", "brier"
          (integrated over time), "auc", "brier_at_time", "calibration_slope", "observed_expected". Counts: "deviance",
          "d2", "rmse", "mae", "observed_expected". Grades: "rps", "weighted_kappa", "mae", "accuracy", "log_loss".
        - ``interval(name, level=0.95)``, the confidence interval of a metric, and ``to_frame()``, a table of them all.
        - ``value`` and ``stderr``, the mean of the loss that ``measure`` names (such as the squared error or the log
          loss) and its standard error.
        - ``net_benefit(thresholds)``, the decision curve.
        - ``outputs``, each row's out-of-fold prediction. With repeats those are averaged, but the metrics are still
          those of the single fits.

    References
    ----------
    - Stone, M. (1974). Cross-validatory choice and assessment of statistical predictions. *Journal of the Royal
      Statistical Society, Series B* 36, 111-147.
    - Varma, S. and Simon, R. (2006). Bias in error estimation when using cross-validation for model selection. *BMC
      Bioinformatics* 7, 91.
    - Bates, S., Hastie, T. and Tibshirani, R. (2024). Cross-validation: what does it estimate and how well does it do
      it? *Journal of the American Statistical Association* 119, 1434-1445.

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
