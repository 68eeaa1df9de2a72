"""External validation: a model as it is, on new rows."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.analysis.records import labelled_rows
from entool.analysis.seen_rows import warn_if_seen
from entool.analysis.validation.estimate import Estimate
from entool.analysis.validation.subgroups import with_subgroups
from entool.core.data import Data
from entool.core.evaluation import model_task
from entool.core.gate.tables import warn_if_misaligned
from entool.core.judged import Judged
from entool.core.model import Model
from entool.core.prediction import outputs_of

__all__ = ["validate"]


def validate(
    model: Model,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    weights: Any = None,
    by: Any = None,
    positive: Any = None,
    time: float | None = None,
    n_jobs: int | None = None,
) -> Estimate:
    """External validation: score a trained model on new rows. Nothing is retrained or recalibrated.

    Parameters
    ----------
    model : Model
        A trained model of any kind, with or without the record of its rows.
    X : array, table or recordings, (rows, features)
        Rows that the model has not seen, with columns matched by name. Its training rows give optimistic figures, and
        warn.
    y : array or table
        The observed outcome of each row of X, in the form that training had.
    groups : array of labels, (rows,), optional
        The patient or centre of each row. Confidence intervals then go by group. Set it whenever rows are not
        independent.
    weights : array of numbers, (rows,), optional
        Sample weights for the rows of X; by default equal. Only their ratios matter.
    by : array of labels, (rows,), optional
        A variable for a subgroup analysis, such as sex or site, with at most 200 levels.
    positive : label, optional
        The class that "sensitivity", "auc" and the like are about; of grades, that grade or a higher one. By default
        that of `with_threshold`, or the larger of two numbers or booleans. Labels in text need it for the metrics of
        one class.
    time : float, optional
        For survival, the time at which the AUC and the calibration are measured. By default half of the horizon.
    n_jobs : int, optional
        The number of threads; by default all the cores that the process is allowed.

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
        - ``outputs``, each row's prediction or probabilities.
        - ``subgroups``, which maps each level of `by` to the Estimate of its rows, and None to that of the rows where
          it is missing.

    References
    ----------
    - Cox, D. R. (1958). Two further applications of a model for binary regression. *Biometrika* 45, 562-565.
    - Vickers, A. J. and Elkin, E. B. (2006). Decision curve analysis: a novel method for evaluating prediction models.
      *Medical Decision Making* 26, 565-574.
    - Harrell, F. E. et al. (1982). Evaluating the yield of medical tests. *JAMA* 247, 2543-2546.
    - Graf, E. et al. (1999). Assessment and comparison of prognostic classification schemes for survival data.
      *Statistics in Medicine* 18, 2529-2545.
    - Wilson, E. B. (1927). Probable inference, the law of succession, and statistical inference. *Journal of the
      American Statistical Association* 22, 209-212.
    - Newcombe, R. G. (2006). Confidence intervals for an effect size measure based on the Mann-Whitney statistic. Part
      2: asymptotic methods and evaluation. *Statistics in Medicine* 25, 559-573.

    Examples
    --------
    >>> x = np.arange(40)
    >>> model = et.train(et.lda(), x, x >= 20)
    >>> result = et.validate(model, [3.5, 18.5, 25.5, 31.5], [False, True, True, True], by=["f", "f", "m", "m"])
    >>> result.metrics["accuracy"], result.subgroups["m"].metrics["sensitivity"]
    (0.75, 1.0)
    """
    task = model_task(model).at(time)
    column = task.positive_column(positive, model.core.decision)
    data = labelled_rows(model, X, y, weights, groups, n_jobs=n_jobs)
    warn_if_misaligned(X=X, by=by)
    seen = warn_if_seen(model, data, "For out-of-fold metrics of those rows, use generalization_error(model).")
    judged = as_it_is(model, data, n_jobs)
    title = "Validation" if seen else "External validation"
    return with_subgroups(Estimate.of(title, task, judged, column, model.core.decision), by)


def as_it_is(model: Model, data: Data, n_jobs: int | None = None) -> Judged:
    numbers, outputs = np.arange(len(data)), outputs_of(model, data.X, n_jobs)
    about_rows = outputs, data.y, data.weights, data.units, np.zeros_like(numbers)
    return Judged(numbers, data.rows, data.n_given, *about_rows, overlap=0.0)
