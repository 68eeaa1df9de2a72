"""Ensembles of different kinds of model, for small and precious data. Start with `crosstrain`."""

from entool.analysis.decomposition import disagreement, ens_decompose
from entool.analysis.generalization import out_of_train
from entool.core.model import Model
from entool.core.prediction import predict, predict_members, predict_proba
from entool.core.registry import register_kind
from entool.core.stored import stored_rows
from entool.core.training import train
from entool.ensembles.ensemble import ensemble
from entool.learners.baseline import baseline
from entool.tools.messages import EntoolWarning

__all__ = [
    "EntoolWarning",
    "Model",
    "baseline",
    "disagreement",
    "ens_decompose",
    "ensemble",
    "out_of_train",
    "predict",
    "predict_members",
    "predict_proba",
    "register_kind",
    "stored_rows",
    "train",
]
