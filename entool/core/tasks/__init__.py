"""One module for each task."""

from entool.core.tasks import classification, regression  # noqa: F401  (they enter themselves in TASKS)
