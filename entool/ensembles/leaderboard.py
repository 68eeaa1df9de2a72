"""Each model's test error, how often it was kept, and its weight."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from entool.core.evaluation import model_task
from entool.core.model import Model
from entool.runtime.report import Report

STACKING = "The weights come from stacking. generalization_error(model) gives the error of the whole ensemble."
UNCALIBRATED = " The errors above are before calibration, so an overconfident model can still earn weight."


def held_out_name(model: Model) -> str:
    """The usual name of an ensemble's predictions for rows that its members did not train on."""
    return "out-of-bag" if model.kind in ("bagging", "bumping") else "out-of-fold"


def leaderboard(
    names: Sequence[str], model_of_member: np.ndarray, errors: np.ndarray, tested: np.ndarray, weights: np.ndarray
) -> list[dict[str, Any]]:
    """One entry for each named model that has members, best first.

    The arrays have an entry for each member: its model's number, its test error, the weight of its test rows, and its
    weight in the ensemble.
    """
    entries: list[dict[str, Any]] = []
    for model in np.unique(model_of_member).tolist():
        own = model_of_member == model
        judged = own & (tested > 0)
        error = tested[judged] @ errors[judged] / tested[judged].sum() if judged.any() else np.inf
        counts = {"trained": int(own.sum()), "kept": int(np.count_nonzero(weights[own]))}
        entries.append({"name": names[model], "error": error, **counts, "weight": weights[own].sum()})
    return sorted(entries, key=lambda entry: entry["error"])


def report(model: Model) -> Report:
    info, measure = model.info, model_task(model).selection_measure
    rows = [
        (entry["name"], entry["error"], f"{entry['kept']}/{entry['trained']}", f"{entry['weight']:.2f}")
        for entry in info["leaderboard"]
    ]
    stacking = STACKING + UNCALIBRATED if model_task(model).calibrated else STACKING
    notes = [stacking] if model.params.get("select") == "greedy" else []
    notes += [f"Left out: {reason}" for reason in info["left_out"]] + [f"Dropped {cause}" for cause in info["dropped"]]
    if stopped := info.get("stopped"):
        notes.append(f"The last {stopped} earned no weight on the first two folds, and were tested only there.")
    if info["cut"]:
        cut = ", ".join(f"{count} of {name}" for name, count in info["cut"].items())
        notes.append(f"The time limit cut these fits: {cut}.")
    elif info["out_of_time"]:
        notes.append("The time limit cut the last fits short.")
    return Report("", ("model", f"{held_out_name(model)} {measure}", "fits kept", "weight"), rows, notes)
