"""Ensembles of different kinds of model, for small and precious data. Start with `crosstrain`."""

from entool.analysis.coefficients import coefficients
from entool.analysis.comparison import compare
from entool.analysis.decomposition import disagreement, ens_decompose
from entool.analysis.dependence import partial_dependence
from entool.analysis.generalization import generalization_error, out_of_train
from entool.analysis.importance import importance
from entool.analysis.intervals import predict_interval
from entool.analysis.novelty import novelty
from entool.analysis.permutation import permutation_test
from entool.analysis.threshold import with_threshold
from entool.analysis.validation import crossvalidate
from entool.core.model import Model
from entool.core.prediction import predict, predict_members, predict_proba
from entool.core.registry import register_kind
from entool.core.stored import stored_rows, strip
from entool.core.training import train
from entool.ensembles import quadratic_basis as _quadratic_basis  # noqa: F401 (registers its kind)
from entool.ensembles import rotating_cv as _rotating_cv  # noqa: F401 (registers its kind)
from entool.ensembles import screened_subspaces as _screened_subspaces  # noqa: F401 (registers its kind)
from entool.ensembles import two_stage as _two_stage  # noqa: F401 (registers its kind)
from entool.ensembles.bagging import bagging
from entool.ensembles.boosting import boosting
from entool.ensembles.bumping import bumping
from entool.ensembles.crosstrain import crosstrain
from entool.ensembles.crosstraining import crosstraining
from entool.ensembles.cv_ensemble import cv_ensemble
from entool.ensembles.ensemble import ensemble
from entool.ensembles.subspaces import subspaces
from entool.ensembles.variety import varied
from entool.learners import constant as _constant  # noqa: F401 (registers its kind)
from entool.learners import grid_ridge as _grid_ridge  # noqa: F401 (registers its kind)
from entool.learners import perceptron as _perceptron  # noqa: F401 (registers its kind)
from entool.learners import vicinal as _vicinal  # noqa: F401 (registers its kind)
from entool.learners.baseline import baseline
from entool.learners.boosted_extra_trees import boosted_extra_trees
from entool.learners.boosted_trees import boosted_trees
from entool.learners.extra_trees import extra_trees
from entool.learners.forest import forest
from entool.learners.from_sklearn import from_sklearn
from entool.learners.knn import knn
from entool.learners.lasso import lasso
from entool.learners.lda import lda
from entool.learners.logistic import logistic
from entool.learners.mars import mars
from entool.learners.mlp import mlp
from entool.learners.pipeline import pipeline
from entool.learners.pls import pls
from entool.learners.polynomial import polynomial
from entool.learners.prbfn import prbfn
from entool.learners.rbf import rbf
from entool.learners.ridge import ridge
from entool.learners.steps import pca, ranks, select_inputs, snv, take_columns
from entool.learners.svm import svm
from entool.learners.tree import tree
from entool.learners.unskewed import unskewed
from entool.plots.classification import plot_calibration, plot_confusion, plot_roc
from entool.plots.explanation import plot_curve, plot_importance, plot_partial_dependence
from entool.plots.members import plot_correlation, plot_decomposition, plot_members, plot_partitions
from entool.plots.regression import plot_predictions
from entool.plots.series import plot_backtest, plot_forecast, plot_gaps
from entool.series.backtest import backtest, forecast_windows
from entool.series.dimensions import correlation_dimension, correlation_sum, takens_dimension
from entool.series.embedding import embed
from entool.series.feature_table import pool_windows
from entool.series.features import window_features
from entool.series.forecaster import train_forecaster
from entool.series.forecasting import forecast, forecast_interval
from entool.series.gaps import fill_gaps
from entool.series.heart import hrv_features
from entool.series.lyapunov import lyapunov_exponent
from entool.series.reconstruction import embedding_delay, embedding_dimension
from entool.storage.files import load, save
from entool.tools.criteria import aic, bic, gcv, loo
from entool.tools.losses import (
    absolute_loss,
    epsilon_insensitive_loss,
    hinge_loss,
    huber_loss,
    logistic_loss,
    squared_loss,
)
from entool.tools.messages import EntoolWarning
from entool.tools.neighbours import nn_prepare, nn_search, range_search
from entool.tools.simulation import simulate

__all__ = [
    "EntoolWarning",
    "Model",
    "absolute_loss",
    "aic",
    "backtest",
    "bagging",
    "baseline",
    "bic",
    "boosted_extra_trees",
    "boosted_trees",
    "boosting",
    "bumping",
    "coefficients",
    "compare",
    "correlation_dimension",
    "correlation_sum",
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
    "extra_trees",
    "fill_gaps",
    "forecast",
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
    "plot_backtest",
    "plot_calibration",
    "plot_confusion",
    "plot_correlation",
    "plot_curve",
    "plot_decomposition",
    "plot_forecast",
    "plot_gaps",
    "plot_importance",
    "plot_members",
    "plot_partial_dependence",
    "plot_partitions",
    "plot_predictions",
    "plot_roc",
    "pls",
    "polynomial",
    "pool_windows",
    "prbfn",
    "predict",
    "predict_interval",
    "predict_members",
    "predict_proba",
    "range_search",
    "ranks",
    "rbf",
    "register_kind",
    "ridge",
    "save",
    "select_inputs",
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
    "varied",
    "window_features",
    "with_threshold",
]
