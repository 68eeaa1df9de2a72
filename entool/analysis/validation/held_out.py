"""A trained model's outputs for its training rows, each from what never saw that row."""

from __future__ import annotations

import weakref

from entool.analysis.records import as_data, can_evaluate, training_rows
from entool.analysis.validation.folds import USUAL_PARTITIONS, ValidationScheme, held_out_by
from entool.core.data import Context
from entool.core.doubts import drift_of, flattery
from entool.core.judged import Judged, judged_in
from entool.core.model import Model, untrained
from entool.core.record import TrainingRows
from entool.runtime import pool
from entool.runtime.warnings import overhear, warn

# By the id of a record's held-out outputs, which a model shares with its copies from `with_threshold`.
_retrained: dict[int, Judged] = {}


def has_held_out(model: Model) -> bool:
    return model.record.site is not None or (model.record.rows is not None and model.record.held_out is not None)


def is_retrained(model: Model) -> bool:
    """Not if it keeps only a sample of its inputs. The few numbers that were tuned hardly flatter so many rows."""
    kept = model.record.rows
    return model.record.tuned and kept is not None and 1 < len(kept.sample) == len(kept.y) and can_evaluate(model, kept)


def held_out_rows(model: Model, purpose: str) -> Judged:
    """`purpose` names the function that asks."""
    if model.record.site is not None:
        return judged_in(model, *model.record.site)
    kept, held_out = training_rows(model, purpose), model.record.held_out
    if held_out is None:
        raise ValueError(
            f"{purpose} needs out-of-fold predictions, for rows held out of training, and this {model.kind} has none. "
            "Train it inside cv_ensemble(model) or crosstrain(X, y, [model]), or use crossvalidate(model, X, y)."
        )
    if doubt := flattery(model):
        warn(doubt)
    if not is_retrained(model):
        return judged_in(model, kept, held_out, model.record.partitions)
    if id(held_out) not in _retrained:
        _retrained[id(held_out)] = _by_retraining(model, kept)
        weakref.finalize(held_out, _retrained.pop, id(held_out), None)
    return _retrained[id(held_out)]


def judged_rows(model: Model, purpose: str) -> Judged:
    """The same, for a number or a plot that a user would take for the error on new rows."""
    judged = held_out_rows(model, purpose)
    if not len(judged.rows):
        raise ValueError(f"This {model.kind} held no row out of training, so there is no estimate. Add rows.")
    if doubt := drift_of(model, judged):
        warn(doubt)
    return judged


def _by_retraining(model: Model, kept: TrainingRows) -> Judged:
    """What `crossvalidate` gives with the model's seed. Training has already said what there is to warn of."""
    scheme = ValidationScheme((untrained(model),), as_data(model, kept), USUAL_PARTITIONS, 1)
    context = Context(model.info.get("seed", 0))
    (judged,) = pool.run(lambda: overhear(lambda: held_out_by(scheme, context, None))[0], long=True)
    return judged.first_tests()
