"""What a forecaster's validation leaves for the user: the leaderboard, the held-out forecasts, and their report."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.core.data import Data
from entool.core.model import Model
from entool.core.record import Partitions, Record
from entool.core.training import rows_to_keep
from entool.ensembles.leaderboard import leaderboard
from entool.numerics.splits import fold_of_blocks
from entool.runtime.report import Report
from entool.series.dates.clock import Clock
from entool.series.forecast.layout import Layout, as_rows
from entool.series.forecast.validation import RUNS, Validation
from entool.series.forecast.windows import PERSISTENCE

SHOWN_LOSERS = 4
FEWEST_HORIZONS = 4  # among the tested rows. Fewer give no standard error, as all origins share their true values


def _shown(validation: Validation, score: float) -> float:
    """The RMSE of one target, and for several that over the naive forecast's."""
    return float(np.sqrt(score) * (validation.unit[0] if len(validation.unit) == 1 else 1))


def results(validation: Validation, weights: np.ndarray, errors: np.ndarray) -> dict[str, Any]:
    """For a forecaster's info."""
    names = [entry.candidate.name for entry in validation.entries]
    scores = np.array([_shown(validation, entry.score) for entry in validation.entries])
    return {
        "leaderboard": leaderboard(names, np.arange(len(names)), scores, np.ones(len(names)), weights),
        "error": _shown(validation, np.nanmean(np.square(errors / validation.unit))),
        "gap": 0 if validation.rolling else validation.span + validation.steps,
        "judged_steps": validation.steps,
    }


def record_of(validation: Validation, errors: np.ndarray, span: int) -> Record:
    """What `out_of_train` and its like read. A row is an origin, and the partitions are those of the longest window."""
    timeline, layout = validation.training.timeline, validation.training.layout
    partitions = Partitions(*np.zeros((2, len(timeline), len(validation.partitions)), dtype=bool))
    for at, partition in enumerate(validation.partitions):
        partitions.test[partition.block, at] = partitions.training[partition.rows, at] = True
    whole = validation.scored.all(axis=(1, 2))
    horizons = validation.tested_rows // layout.horizon
    if (
        validation.steps < layout.horizon
        or np.count_nonzero(whole) < 2
        or (validation.rolling and horizons < FEWEST_HORIZONS)
    ):
        return Record(partitions=partitions)
    origins = validation.origins[whole]
    X = layout.pack(timeline.windows(origins, span), timeline.future(origins, layout.horizon, layout.known))
    y, schema = as_rows(validation.truth[whole]), layout.schema(span)
    runs = fold_of_blocks(min(RUNS, horizons), len(y), None) if validation.rolling else validation.runs(len(y))
    data = Data(X, y, np.ones(len(y)), origins, len(timeline), schema, groups=runs)
    return Record(rows_to_keep(data), y + as_rows(errors[whole]), partitions)


def report(model: Model) -> Report:
    info, layout = model.info, Layout(**(model.state or {})["layout"])
    board = info["leaderboard"]
    losers = [entry for entry in board if not entry["kept"]]
    hidden = [entry for entry in losers[SHOWN_LOSERS:] if entry["name"] != PERSISTENCE]
    rows = [(entry["name"], entry["error"], f"{entry['weight']:.2f}") for entry in board if entry not in hidden]
    measure = "out-of-fold RMSE" if len(layout.target) == 1 else "out-of-fold RMSE / naive"
    targets, known = (", ".join(layout.labels[at] for at in role) for role in (layout.target, layout.known))
    notes = [f"{len(hidden)} more candidate models without weight are in info['leaderboard']."] if hidden else []
    folds = "from a rolling origin" if info.get("gap") == 0 else "in blocks of time"
    notes.append(f"The errors are cross-validated {folds}.")
    if any(entry["name"] == PERSISTENCE for entry in board):
        notes.append("Persistence is the naive forecast, which repeats the last value.")
    notes.append(
        f"Forecasts {'the series' if layout.flat else targets} with a horizon of {layout.horizon}, "
        f"from the last {info['span']} values{f' and the future of {known}' if known else ''}."
    )
    clock = Clock(**(model.state or {}).get("clock", {}))
    if clock.dated:
        notes.append(f"A step is {clock.step_name}, and the first forecast is for {clock.label(0)}.")
    if info.get("period", 1) > 1:
        notes.append(f"The seasonal period is taken to be {info['period']} steps.")
    if info["judged_steps"] < layout.horizon:
        notes.append(f"The series is short, so the errors cover only the first {info['judged_steps']} steps.")
    notes += [f"Dropped {cause}" for cause in info["dropped"]]
    return Report("", ("model", measure, "weight"), [("ensemble", info["error"], "1.00"), *rows], notes)
