"""Each model's test error, how often it was kept, and its weight."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from entool.core.model import Model
from entool.core.summary import name_of
from entool.ensembles.crosstraining.out_of_fold import Evidence
from entool.runtime.report import Report


def leaderboard(models: Sequence[Model], evidence: Evidence, weights: np.ndarray) -> list[dict[str, Any]]:
    """One entry for each model that was tested, best first."""
    return [
        {
            "name": name_of(models[at]),
            "error": evidence.model_errors[at],
            "trained": int(evidence.present[:, at].sum()),
            "kept": int(np.count_nonzero(weights[:, at])),
            "weight": weights[:, at].sum(),
        }
        for at in np.argsort(evidence.model_errors, kind="stable")
        if evidence.present[:, at].any()
    ]


def report(model: Model) -> Report:
    info, several = model.info, model.schema is not None and model.schema.n_outputs > 1
    measure = "log loss" if model.classes is not None else "relative MSE" if several else "MSE"
    rows = [
        (entry["name"], entry["error"], f"{entry['kept']}/{entry['trained']}", f"{entry['weight']:.2f}")
        for entry in info["leaderboard"]
    ]
    notes = [f"Left out: {reason}" for reason in info["left_out"]] + [f"Dropped {cause}" for cause in info["dropped"]]
    if info["cut"]:
        cut = ", ".join(f"{count} of {name}" for name, count in info["cut"].items())
        notes.append(f"The time limit cut these fits: {cut}.")
    elif info["out_of_time"]:
        notes.append("The time limit cut the last fits short.")
    return Report("", ("model", f"test {measure}", "kept", "weight"), rows, notes)
