"""The paragraph on the method. Each sentence is read off the model, so that it says only what was done."""

from __future__ import annotations

import numpy as np

from entool.analysis.validation.estimate import Estimate
from entool.analysis.validation.folds import USUAL_PARTITIONS
from entool.analysis.validation.held_out import is_retrained
from entool.core.doubts import SINGLE_PARTITION, flattery
from entool.core.evaluation import floor_of, model_task
from entool.core.judged import OVERLAP_INFLATION, order_of
from entool.core.model import Model
from entool.core.summary import inputs_in_words, name_of
from entool.core.views import VIEWS
from entool.runtime.messages import counted
from entool.runtime.version import VERSION

SELECTIONS = {
    "greedy": "The models were weighted by their {measure} on the test sets, and averaged.",
    "best": "The model with the least {measure} on each test set was kept, and those were averaged.",
    "classic": "The models were selected by their {measure} in two stages, as in ENTOOL, and averaged.",
}


def method_paragraph(model: Model, internal: Estimate | None, external: Estimate | None, seen: list[str]) -> str:
    """`seen` says how the model knew the rows of the external validation, if it did."""
    sentences = [*_data(model), *_training(model), *_adjustments(model)]
    if internal is not None:
        sentences += [_internal_validation(model), *internal._measurements.notes()]
    if external is not None:
        sentences += [f"The final model was then applied, unchanged, to {external._scope()} to validate it.", *seen]
    if internal or external:
        sentences.append(_intervals(model, internal is not None))
    return " ".join(sentences)


def _data(model: Model) -> list[str]:
    task, kept = model_task(model), model.record.rows
    schema = task.schema
    rows = f"{counted(model.info['rows'], 'row')} with " if "rows" in model.info else ""
    seed = f", with the seed {model.info['seed']}" if "seed" in model.info else ""
    inputs = inputs_in_words(schema)
    sentences = [f"A model for {task.subject} was developed with entool {VERSION} from {rows}{inputs}{seed}."]
    sentences += task.method_sentences()
    if views := dict.fromkeys(VIEWS[view["step"]["step"]].name for view in schema.views[1:]):
        sentences.append(
            f"The recordings were described by {'; '.join(views)}. These transforms never saw the outcome, and were "
            "fitted once, to all training recordings."
        )
    if kept is not None and np.ptp(kept.weights) > 0:
        sentences.append("The rows were weighted.")
    if schema.with_blanks:
        sentences.append(
            f"Missing values, in {counted(len(schema.with_blanks), 'input')}, were filled by single imputation within "
            "each training set, and marked as missing where that was informative."
        )
    if kept is not None and kept.groups is not None and (count := len(np.unique(kept.groups))) > 1:
        sentences.append(f"The rows came in {count:,} groups, each of which stayed on one side of every split.")
    ordered, gap = order_of(model)
    if ordered:
        apart = f", with {counted(gap, 'row')} left out on each side" if gap else ""
        sentences.append(f"The rows were in order of time, so test sets were contiguous blocks{apart}.")
    return sentences


def _training(model: Model) -> list[str]:
    if model.kind != "crosstraining":
        members = f", with {counted(len(model.members), 'member')}" if model.members else ""
        return [f"The model was {name_of(model)}{members}; other settings were the defaults or were tuned in training."]
    board, partitions = model.info["leaderboard"], model.record.partitions
    tested = None if partitions is None else partitions.test.any(axis=0)
    splits = "" if tested is None else "once " if tested.sum() == 1 else f"{tested.sum():,} times "
    sentences = [
        f"The method was crosstraining: the data were split {splits}into training and test sets, and "
        f"{counted(len(board), 'candidate model')} were trained on the training sets, with all scaling and "
        "tuning inside them.",
        SELECTIONS[model.params["select"]].format(measure=model_task(model).selection_measure),
    ]
    on_all_rows = [member.info.get("rows") == model.info["rows"] for member in model.members]
    if all(on_all_rows):
        sentences.append("The final members were those models, refitted on all rows.")
    elif any(on_all_rows):
        sentences.append("Models that were kept were also refitted on all rows.")
    if model_task(model).calibrated and any(member.core.temperature not in (None, 1) for member in model.members):
        sentences.append("Probabilities were calibrated by temperature scaling on the test sets.")
    kinds = ", ".join(dict.fromkeys(_learner(member) for member in model.members))
    return [*sentences, f"The final ensemble has {counted(len(model.members), 'member')} ({kinds})."]


def _learner(model: Model) -> str:
    """The kind inside any wrappers."""
    inner = model.params.get("model")
    return _learner(inner) if isinstance(inner, Model) else model.kind


def _adjustments(model: Model) -> list[str]:
    sentences = [] if floor_of(model) is None else ["Predictions were bounded below at 0."]
    if recalibration := model.info.get("recalibration"):
        what = "intercept" if np.all(recalibration["slope"] == 1) else "intercept and slope"
        sentences.append(
            f"The model was recalibrated ({what}) on {counted(recalibration['rows'], 'row')} of a new site."
        )
    return sentences + model_task(model).decision_notes(model.core.decision)


def _internal_validation(model: Model) -> str:
    if "recalibration" in model.info:
        how = "on that site's rows, each recalibrated without its own part of them"
    elif is_retrained(model):
        how = f"by {USUAL_PARTITIONS}-fold cross-validation, with all tuning and calibration repeated in each fold"
    elif flattery(model) or SINGLE_PARTITION in (model.record.summary or {}).get("warnings", ()):
        how = "on the one test set, which also chose the models, so the estimate is optimistic"
    elif model.kind == "crosstraining":
        how = (
            "from out-of-fold predictions, for which the choice, weights and calibration of the models were made "
            "without the test set concerned"
        )
    elif model.record.partitions is not None:
        how = "from each row's prediction by the members that had not trained on it"
    else:
        how = "from the model's own inner validation, which also chose its settings and is slightly optimistic"
    return f"Performance was estimated {how}."


def _intervals(model: Model, internal: bool) -> str:
    widened = f"; internally, standard errors were multiplied by {OVERLAP_INFLATION} because training sets overlap"
    return f"The 95% confidence intervals are {model_task(model).intervals}{widened if internal else ''}."
