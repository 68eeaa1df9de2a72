"""Stacked ensembles of different kinds of model, for small and precious data, with an error estimate from the same fit.

::

    import entool as et

    model = et.crosstrain(X, y, seed=0)    # no tuning
    print(et.generalization_error(model))  # internal validation, with confidence intervals
    et.predict(model, X_new)

Two words are entool's own. A *kind* is a type of model: a learning algorithm, or base learner, such as `ridge` or
`forest`. *Crosstraining* is stacking: candidate models of many kinds are trained on cross-validation folds (the
``partitions``), and their out-of-fold predictions decide their weights in the ensemble.

- **Train:** `crosstrain`, or `train` for one kind. They do regression, classification, survival, counts and ordinal
  outcomes, and take categories and missing values as they are.
- **Predict:** `predict`, `predict_proba`, `predict_survival`, `predict_interval` (conformal prediction), `novelty`.
- **Validate:** `generalization_error` (internal), `validate` (external), `crossvalidate`, `compare`,
  `permutation_test`, `recalibrate`, `write_report`.
- **Interpret:** `importance` (permutation importance), `explain` (Shapley, or SHAP, values), `partial_dependence`,
  `coefficients`, and the ``plot_*`` functions.
- **Kinds:** `ridge`, `lasso`, `logistic`, `pls`, `cox`, `rbf` (Gaussian process), `mlp` (neural network), `forest`,
  `boosted_trees`, `svm`, `knn` and more. Their arguments are their hyperparameters.
- **Signals and time series:** `recordings`, `window_features`, `train_forecaster`, `fill_gaps`, `anomaly_score`.
- **Store:** `save`, `load`, `strip`.

`entool.estimators` has scikit-learn estimators, and `entool.matlab` the interface of the MATLAB toolbox ENTOOL.
"""

from __future__ import annotations

from entool import legacy as _legacy  # noqa: F401  (it registers its kinds)
from entool.analysis.inspection.coefficients import coefficients
from entool.analysis.inspection.decomposition import disagreement, ens_decompose
from entool.analysis.inspection.dependence import partial_dependence
from entool.analysis.inspection.importance import importance
from entool.analysis.inspection.shapley import explain
from entool.analysis.recalibration import recalibrate
from entool.analysis.threshold import with_threshold
from entool.analysis.uncertainty.intervals import predict_interval
from entool.analysis.uncertainty.novelty import novelty
from entool.analysis.validation.comparison import compare
from entool.analysis.validation.crossvalidation import crossvalidate
from entool.analysis.validation.external import validate
from entool.analysis.validation.generalization import generalization_error, out_of_train
from entool.analysis.validation.permutation import permutation_test
from entool.core.model import Model
from entool.core.prediction import predict, predict_members, predict_proba, predict_survival
from entool.core.stripping import stored_rows, strip
from entool.core.training import train
from entool.core.user_kinds import register_kind
from entool.ensembles.bagging import bagging
from entool.ensembles.boosting import boosting
from entool.ensembles.bumping import bumping
from entool.ensembles.crosstraining.crosstrain import crosstrain
from entool.ensembles.crosstraining.fit import crosstraining
from entool.ensembles.cv_ensemble import cv_ensemble
from entool.ensembles.ensemble import ensemble
from entool.ensembles.subspaces import subspaces
from entool.ensembles.varied import varied
from entool.learners.additive.mars import mars
from entool.learners.additive.polynomial import polynomial
from entool.learners.baseline import baseline
from entool.learners.compose.pipeline import pipeline
from entool.learners.compose.recording_steps import (
    convolutions,
    covariate_share,
    interval_quantiles,
    raw_samples,
    signal_features,
)
from entool.learners.compose.steps import pca, ranks, select_inputs, snv, take_columns
from entool.learners.compose.unskewed import unskewed
from entool.learners.from_sklearn import from_sklearn
from entool.learners.gaussian_process.rbf import rbf
from entool.learners.linear.aft import aft
from entool.learners.linear.cox import cox
from entool.learners.linear.lasso import lasso
from entool.learners.linear.lda import lda
from entool.learners.linear.logistic import logistic
from entool.learners.linear.pls import pls
from entool.learners.linear.proportional_odds import proportional_odds
from entool.learners.linear.ridge import ridge
from entool.learners.neighbours.knn import knn
from entool.learners.neural.mlp import mlp
from entool.learners.neural.prbfn import prbfn
from entool.learners.svm import svm
from entool.learners.trees.boosted_extra_trees import boosted_extra_trees
from entool.learners.trees.boosted_trees import boosted_trees
from entool.learners.trees.extra_trees import extra_trees
from entool.learners.trees.forest import forest
from entool.learners.trees.tree import tree
from entool.numerics.criteria import aic, bic, gcv, loo
from entool.numerics.loss_functions import (
    absolute_loss,
    epsilon_insensitive_loss,
    hinge_loss,
    huber_loss,
    logistic_loss,
    squared_loss,
)
from entool.numerics.neighbours import nn_prepare, nn_search, range_search
from entool.plots.classification import plot_calibration, plot_confusion, plot_decision_curve, plot_roc
from entool.plots.explanation import plot_curve, plot_explanation, plot_importance, plot_partial_dependence
from entool.plots.forecasts import plot_backtest, plot_forecast
from entool.plots.members import plot_correlation, plot_decomposition, plot_members, plot_partitions
from entool.plots.regression import plot_predictions
from entool.plots.series import plot_anomalies, plot_gaps
from entool.plots.survival import plot_survival
from entool.reporting.report import write_report
from entool.runtime.version import VERSION
from entool.runtime.warnings import EntoolWarning
from entool.series.anomalies.score import anomaly_score
from entool.series.cases import recordings
from entool.series.dynamics.dimensions import correlation_dimension, correlation_sum, takens_dimension
from entool.series.dynamics.lyapunov import lyapunov_exponent
from entool.series.dynamics.reconstruction import embedding_delay, embedding_dimension
from entool.series.dynamics.simulation import simulate
from entool.series.embedding import embed
from entool.series.features.beat_cleaning import clean_beats
from entool.series.features.heart import hrv_features
from entool.series.features.table import pool_windows
from entool.series.features.windowed import window_features
from entool.series.forecast.backtest import backtest, forecast_windows
from entool.series.forecast.forecaster import train_forecaster
from entool.series.forecast.forecasting import forecast, forecast_frame, forecast_interval
from entool.series.gaps.fill import fill_gaps
from entool.storage.files import load, save

__version__ = VERSION

__all__ = [
    "EntoolWarning",
    "Model",
    "absolute_loss",
    "aft",
    "aic",
    "anomaly_score",
    "backtest",
    "bagging",
    "baseline",
    "bic",
    "boosted_extra_trees",
    "boosted_trees",
    "boosting",
    "bumping",
    "clean_beats",
    "coefficients",
    "compare",
    "convolutions",
    "correlation_dimension",
    "correlation_sum",
    "covariate_share",
    "cox",
    "crosstrain",
    "crosstraining",
    "crossvalidate",
    "cv_ensemble",
    "disagreement",
    "embed",
    "embedding_delay",
    "embedding_dimension",
    "ens_decompose",
    "ensemble",
    "epsilon_insensitive_loss",
    "explain",
    "extra_trees",
    "fill_gaps",
    "forecast",
    "forecast_frame",
    "forecast_interval",
    "forecast_windows",
    "forest",
    "from_sklearn",
    "gcv",
    "generalization_error",
    "hinge_loss",
    "hrv_features",
    "huber_loss",
    "importance",
    "interval_quantiles",
    "knn",
    "lasso",
    "lda",
    "load",
    "logistic",
    "logistic_loss",
    "loo",
    "lyapunov_exponent",
    "mars",
    "mlp",
    "nn_prepare",
    "nn_search",
    "novelty",
    "out_of_train",
    "partial_dependence",
    "pca",
    "permutation_test",
    "pipeline",
    "plot_anomalies",
    "plot_backtest",
    "plot_calibration",
    "plot_confusion",
    "plot_correlation",
    "plot_curve",
    "plot_decision_curve",
    "plot_decomposition",
    "plot_explanation",
    "plot_forecast",
    "plot_gaps",
    "plot_importance",
    "plot_members",
    "plot_partial_dependence",
    "plot_partitions",
    "plot_predictions",
    "plot_roc",
    "plot_survival",
    "pls",
    "polynomial",
    "pool_windows",
    "prbfn",
    "predict",
    "predict_interval",
    "predict_members",
    "predict_proba",
    "predict_survival",
    "proportional_odds",
    "range_search",
    "ranks",
    "raw_samples",
    "rbf",
    "recalibrate",
    "recordings",
    "register_kind",
    "ridge",
    "save",
    "select_inputs",
    "signal_features",
    "simulate",
    "snv",
    "squared_loss",
    "stored_rows",
    "strip",
    "subspaces",
    "svm",
    "take_columns",
    "takens_dimension",
    "train",
    "train_forecaster",
    "tree",
    "unskewed",
    "validate",
    "varied",
    "window_features",
    "with_threshold",
    "write_report",
]
