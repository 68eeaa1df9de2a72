"""Another decision rule for a classifier."""

from __future__ import annotations

from typing import Any

from entool.core.model import Decision, Model, check_trained, with_core
from entool.core.tasks.task import task_of
from entool.runtime.checks import check_number
from entool.runtime.messages import listing

__all__ = ["with_threshold"]


def with_threshold(model: Model, threshold: float, positive: Any = None) -> Model:
    """Set a classifier's decision threshold (cut-off): it predicts one class wherever its probability reaches that.

    Elsewhere the likeliest of the other classes wins. `predict`, `plot_confusion` and metrics such as "accuracy" and
    "sensitivity" follow the rule, the probabilities stay as they are, and `save` keeps it.

    Parameters
    ----------
    model : Model
        A trained classifier, or a model of grades.
    threshold : float
        A probability from 0 to 1. Choose it from what false positives and false negatives cost. One that is tuned on
        `out_of_train` makes the metrics at the threshold a little optimistic.
    positive : label, optional
        The class that the threshold is for; of grades, that grade or a higher one. It may be left out for two numbers
        or booleans, and is then the larger.

    Returns
    -------
    Model
        A copy with the new rule.

    Examples
    --------
    >>> model = et.train(et.baseline(), [1, 2, 3, 4], ["ill", "well", "well", "well"])
    >>> et.predict(et.with_threshold(model, 0.2, "ill"), [5]).tolist()
    ['ill']
    """
    schema = check_trained(model)[1]
    if schema.classes is None:
        raise ValueError(f"A threshold decides between classes, and this task is {schema.task}. Train a classifier.")
    threshold, column = check_number("threshold", threshold, 0, 1), task_of(schema).positive_column(positive)
    if column is None:
        raise ValueError(
            f"Name the class that the threshold is for with positive=: {listing(schema.classes.tolist())}."
        )
    return with_core(model, decision=Decision(column, threshold))
