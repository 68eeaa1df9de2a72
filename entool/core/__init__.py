"""Model, the registry of kinds, the input gate, train and predict."""

from entool.core import pickling as shipping  # noqa: F401  (it registers how a Model travels)
