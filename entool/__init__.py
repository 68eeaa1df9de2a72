"""Ensembles of different kinds of model, for small and precious data. Start with `crosstrain`."""

from entool.tools.messages import EntoolWarning

__all__ = [
    "EntoolWarning",
]
