"""Judging a model by the outputs that its one fit held out."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.analysis.validation.estimate import Estimate
from entool.analysis.validation.held_out import held_out_rows, is_retrained, judged_rows
from entool.analysis.validation.subgroups import with_subgroups
from entool.core.evaluation import model_task
from entool.core.gate.tables import index_checksum
from entool.core.measurements import OfSummary
from entool.core.model import Model
from entool.ensembles.leaderboard import held_out_name
from entool.runtime.warnings import warn

__all__ = ["generalization_error", "out_of_train"]


def out_of_train(model: Model, *, time: float | None = None) -> np.ndarray:
    """Out-of-fold predictions: for each training row, the prediction of fits that did not train on it.

    For `crosstrain`, the choice of members, their weights and the calibration are also made without the row's fold.
    `bagging` gives its out-of-bag predictions. For a regression, a single `ridge`, `knn` or `rbf` uses leave-one-out,
    which is slightly optimistic. For other tasks a single model is cross-validated at the first call, as
    `crossvalidate` would with its seed, since its own inner predictions have tuned and calibrated it.

    Parameters
    ----------
    model : Model
        A trained model that still has the record of its rows: no `strip` or ``keep_rows=False``.
    time : float, optional
        For survival, use the probability of no event by this time in place of the restricted mean survival time.

    Returns
    -------
    ndarray
        One row for each row of the training X: values in the shape of y, or (rows, classes) probabilities. NaN where no
        test set covers the row, or where `sampleclass` or a weight of 0 kept it out.

    Examples
    --------
    >>> X = np.arange(20.0)
    >>> et.out_of_train(et.train(et.ridge(), X, 2 * X + 0.5)).shape
    (20,)
    """
    return model_task(model).at(time).in_layout(held_out_rows(model, "out_of_train").on_all_rows())


def generalization_error(model: Model, *, positive: Any = None, by: Any = None, time: float | None = None) -> Estimate:
    """Internal validation: the performance to expect on new rows, from the model's out-of-fold predictions.

    For `crosstrain` it needs no further training: the models, weights and calibration behind a row's prediction were
    chosen from the other folds' predictions. For a fully nested cross-validation, which retrains the candidates too,
    use `crossvalidate`. `out_of_train` says what other models use. The estimate is a little pessimistic where more rows
    would still help much. The AUC (AUROC) is the c-statistic, and for survival the concordance is the C-index.

    Confidence intervals go by groups or by blocks of time, if the model was trained with them, and are widened because
    the folds' training sets overlap. It warns if the errors of neighbouring rows are alike, as they are where the data
    drift.

    Parameters
    ----------
    model : Model
        A trained model. One with ``keep_rows=False`` has the metrics and their intervals, but no predictions, no
        decision curve, and takes no `by` or `time`.
    positive : label, optional
        The class that "sensitivity", "auc" and the like are about; of grades, that grade or a higher one. By default
        that of `with_threshold`, or the larger of two numbers or booleans. Labels in text need it for the metrics of
        one class.
    by : array of labels, (rows,), optional
        A variable for a subgroup analysis, such as sex or site, with a label for each row of the training X.
    time : float, optional
        For survival, the time at which the AUC and the calibration are measured. By default half of the horizon.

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
        - ``outputs``, each training row's out-of-fold prediction.
        - ``subgroups``, which maps each level of `by` to the Estimate of its rows.

    References
    ----------
    - Varma, S. and Simon, R. (2006). Bias in error estimation when using cross-validation for model selection. *BMC
      Bioinformatics* 7, 91.
    - Bates, S., Hastie, T. and Tibshirani, R. (2024). Cross-validation: what does it estimate and how well does it do
      it? *Journal of the American Statistical Association* 119, 1434-1445.
    - Cox, D. R. (1958). Two further applications of a model for binary regression. *Biometrika* 45, 562-565.
    - Vickers, A. J. and Elkin, E. B. (2006). Decision curve analysis: a novel method for evaluating prediction models.
      *Medical Decision Making* 26, 565-574.
    - Harrell, F. E. et al. (1982). Evaluating the yield of medical tests. *JAMA* 247, 2543-2546.
    - Graf, E. et al. (1999). Assessment and comparison of prognostic classification schemes for survival data.
      *Statistics in Medicine* 18, 2529-2545.

    Examples
    --------
    >>> estimate = et.generalization_error(et.train(et.ridge(penalty=0), [0, 1, 2], [0.5, 1.5, 3.5]))
    >>> round(estimate.value, 6)
    0.75
    """
    task, decision, summary = model_task(model).at(time), model.core.decision, model.record.summary
    column = task.positive_column(positive, decision)
    if summary is None:
        estimate = Estimate.of(_title(model), task, judged_rows(model, "generalization_error"), column, decision)
    elif time is not None:
        raise ValueError("time= needs the rows' curves, which keep_rows=False drops. Use validate on new rows.")
    else:
        for message in summary["warnings"]:
            warn(message)
        estimate = Estimate(_title(model), task, OfSummary(task, summary, column, decision), column, decision)
    if model.record.index_checksum is not None and index_checksum(by) not in (None, model.record.index_checksum):
        warn(
            "by and the training X have different pandas indexes, and their rows are matched by position. If that is "
            "meant, pass by.to_numpy(). To match them by index, pass by.loc[X.index]."
        )
    return with_subgroups(estimate, by)


def _title(model: Model) -> str:
    """A single kind holds rows out in a way of its own, which has no one name."""
    if "recalibration" in model.info or is_retrained(model):
        return "Internal validation (out-of-fold)"
    return f"Internal validation ({held_out_name(model)})" if "leaderboard" in model.info else "Internal validation"
