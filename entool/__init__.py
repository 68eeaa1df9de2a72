"""Ensembles of different kinds of model, for small and precious data. Start with `crosstrain`."""

from entool.analysis.decomposition import disagreement, ens_decompose
from entool.analysis.generalization import generalization_error, out_of_train
from entool.core.model import Model
from entool.core.prediction import predict, predict_members, predict_proba
from entool.core.registry import register_kind
from entool.core.stored import stored_rows, strip
from entool.core.training import train
from entool.ensembles.bagging import bagging
from entool.ensembles.boosting import boosting
from entool.ensembles.bumping import bumping
from entool.ensembles.crosstrain import crosstrain
from entool.ensembles.crosstraining import crosstraining
from entool.ensembles.cv_ensemble import cv_ensemble
from entool.ensembles.ensemble import ensemble
from entool.learners.baseline import baseline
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
from entool.series.dimensions import correlation_dimension, correlation_sum, takens_dimension
from entool.series.embedding import embed
from entool.series.gaps import fill_gaps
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
    "bagging",
    "baseline",
    "bic",
    "boosting",
    "bumping",
    "correlation_dimension",
    "correlation_sum",
    "crosstrain",
    "crosstraining",
    "cv_ensemble",
    "disagreement",
    "embed",
    "embedding_delay",
    "embedding_dimension",
    "ens_decompose",
    "ensemble",
    "epsilon_insensitive_loss",
    "fill_gaps",
    "forest",
    "from_sklearn",
    "gcv",
    "generalization_error",
    "hinge_loss",
    "huber_loss",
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
    "out_of_train",
    "pca",
    "pipeline",
    "pls",
    "polynomial",
    "prbfn",
    "predict",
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
    "svm",
    "take_columns",
    "takens_dimension",
    "train",
    "tree",
]
