"""One module for each task."""

from entool.core.tasks import classification, count, ordinal, regression, survival  # noqa: F401  (they enter TASKS)
