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
from entool.core.usual_names import usual_name
from entool.core.views import VIEWS
from entool.ensembles.leaderboard import held_out_name
from entool.runtime.messages import counted
from entool.runtime.version import VERSION

SELECTIONS = {
    "greedy": (
        "The candidates were combined by stacking (Wolpert 1992; van der Laan et al. 2007), with "
        "non-negative weights that sum to 1, chosen for the {measure} of their out-of-fold predictions."
    ),
    "best": "The candidate with the least {measure} on each test fold was kept, and those were averaged.",
    "classic": "The candidates were selected by their out-of-fold {measure} in two stages, as in ENTOOL, and averaged.",
}
SOURCES_OF_ENSEMBLES = {
    "bagging": "Breiman 1996",
    "boosting": "Friedman 2001",
    "bumping": "Tibshirani and Knight 1999",
    "subspaces": "Ho 1998",
}


def method_paragraph(model: Model, internal: Estimate | None, external: Estimate | None, seen: list[str]) -> str:
    """`seen` says how the model knew the rows of the external validation, if it did."""
    sentences = [*_data(model), *_training(model), *_adjustments(model)]
    if internal is not None:
        sentences += [_internal_validation(model), *internal._measurements.notes()]
    if external is not None:
        purpose = "to validate it" if seen else "for external validation"
        sentences += [f"The final model was then applied, unchanged, to {external._scope()} {purpose}.", *seen]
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
            f"Missing values, in {counted(len(schema.with_blanks), 'feature')}, were handled within each "
            "training set: as a category of their own, or for numbers by mean imputation. Where they were common or "
            "related to the outcome, they also got a missing-value indicator, or in trees a learned side of each split."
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
        about = usual_name(model), SOURCES_OF_ENSEMBLES.get(model.kind)
        aside = "; ".join(text for text in about if text and text != model.kind)
        return [
            f"The model was {name_of(model)}{aside and f' ({aside})'}{members}. Other hyperparameters were the "
            "defaults, or were tuned in training."
        ]
    candidates = counted(len(model.info["leaderboard"]), "candidate model")
    stopped = model.info.get("stopped")
    sentences = [
        "The method was crosstraining, a cross-validated ensemble of different learning algorithms (Wichard and "
        f"Ogorzalek 2004). {_splitting(model)} There were {candidates}, with all preprocessing and hyperparameter "
        "tuning inside each training set.",
        *([f"Of those, {stopped} earned no weight on the first two folds, and went no further."] if stopped else []),
        SELECTIONS[model.params["select"]].format(measure=model_task(model).selection_measure),
    ]
    if model.params["weighting"] == "error":
        sentences.append("Each member's weight was then divided by its error on its test fold.")
    on_all_rows = [member.info.get("rows") == model.info["rows"] for member in model.members]
    if all(on_all_rows):
        sentences.append("The final members were those models, refitted on all rows.")
    elif any(on_all_rows):
        refitted = {name_of(member) for member, whole in zip(model.members, on_all_rows, strict=True) if whole}
        others = dict.fromkeys(usual_name(member) for member in model.members if name_of(member) not in refitted)
        but = f", except {' and '.join(others)}" if others else ""
        sentences.append(f"Models that were kept were also refitted on all rows{but}.")
    if model_task(model).calibrated and any(member.core.temperature not in (None, 1) for member in model.members):
        sentences.append("Probabilities were calibrated by temperature scaling (Guo et al. 2017) on the test folds.")
    kinds = ", ".join(dict.fromkeys(map(usual_name, model.members)))
    return [*sentences, f"The final ensemble has {counted(len(model.members), 'member')} ({kinds})."]


def _splitting(model: Model) -> str:
    partitions = model.record.partitions
    if partitions is None and not _had_one_test_set(model):
        return "It used cross-validation."
    count = 1
    if partitions is not None:
        count, times_tested = int(partitions.test.any(axis=0).sum()), partitions.test.sum(axis=1)
        used = partitions.test.any(axis=1) | partitions.training.any(axis=1)
        repeats = int(times_tested.max())
        if count > repeats and count % repeats == 0 and (times_tested[used] == repeats).all():
            repeated = f", repeated {repeats} times" if repeats > 1 else ""
            return f"It used {count // repeats}-fold cross-validation{repeated}."
    return f"The data were split {'once' if count == 1 else f'{count:,} times'} into a training and a test set."


def _had_one_test_set(model: Model) -> bool:
    """As the summary tells, which is all that `keep_rows=False` leaves of the record."""
    return SINGLE_PARTITION in (model.record.summary or {}).get("warnings", ())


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
        how = "on that site's rows, by cross-validation of the recalibration"
    elif is_retrained(model):
        how = f"by {USUAL_PARTITIONS}-fold cross-validation, with all tuning and calibration repeated in each fold"
    elif flattery(model) or _had_one_test_set(model):
        how = "on the one test set, which also chose the models, so the estimate is optimistic"
    elif model.kind == "crosstraining":
        how = (
            "from out-of-fold predictions. To avoid the bias of selection (Varma and Simon 2006), for each test fold "
            "the selection, weights and calibration of the candidates were found anew from the other folds' "
            "predictions, without refitting the candidates"
        )
    elif model.record.partitions is not None:
        how = f"from {held_out_name(model)} predictions, each by the members that had not trained on that row"
    else:
        how = (
            "from the model's own leave-one-out or inner cross-validation, which is slightly optimistic if it also "
            "chose hyperparameters"
        )
    return f"For internal validation, performance was estimated {how}."


def _intervals(model: Model, internal: bool) -> str:
    widened = (
        f" In the internal validation, standard errors were multiplied by {OVERLAP_INFLATION}, a factor set by "
        "simulation, because overlapping training sets make the errors dependent (Bates et al. 2024)."
    )
    return f"The 95% confidence intervals are {model_task(model).intervals}.{widened if internal else ''}"
