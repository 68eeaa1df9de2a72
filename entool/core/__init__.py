"""Model, the registry of kinds, the tasks, the input gate, train and predict."""

from entool.core import pickling, summary  # noqa: F401  (they register how a Model travels and prints)
