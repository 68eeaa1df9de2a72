"""Counting the training rows that a model holds."""

from __future__ import annotations

from entool.core.model import Model, check_trained, models_in
from entool.core.registry import kind_of

__all__ = ["stored_rows"]


def stored_rows(model: Model) -> int:
    """How many training rows can be read back from a model, at most.

    Parameters
    ----------
    model : Model
        A trained model.

    Returns
    -------
    int

    Examples
    --------
    >>> et.stored_rows(et.train(et.baseline(), [1, 2, 3], [1.5, 2.5, 4.0]))
    3
    """
    state, count = check_trained(model)[0], kind_of(model).stored_rows
    held = sum(map(stored_rows, models_in(state)))
    if count:
        held += sum(map(count, state.get("each", [state])))
    if "training_rows" in model.info:
        held += len(model.info["training_rows"]["y"])
    return min(held, model.info.get("rows", held))


def needs_rows(model: Model) -> bool:
    """Whether this untrained model, or one inside it, needs training rows to predict."""
    return kind_of(model).stored_rows is not None or any(map(needs_rows, models_in(model.params)))
