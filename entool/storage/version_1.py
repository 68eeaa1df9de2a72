"""A Model's fields in format version 1, as those of version 2.

Version 1 kept the core's state among the kind's, and the record of single rows in `info`. It had no versions of kinds,
so each is at its first. The names here describe those files, and must not follow later changes of the code.
"""

from __future__ import annotations

from typing import Any

from entool.core.model import UNPICKLERS, Fields, Model
from entool.storage.structs import model_from, registered_kind

ENSEMBLES = frozenset({
    "bagging", "boosting", "bumping", "crosstraining", "cv_ensemble", "ensemble", "forecaster", "subspaces",
    "quadratic_basis", "rotating_cv", "screened_subspaces", "two_stage",
})  # fmt: skip
LOGS_PER_SCORE = 4.0  # a pipeline's calibration divided the log probabilities by this


def from_version_1(fields: Fields) -> dict[str, Any]:
    name, info = fields["kind"], dict(fields["info"])
    state = None if fields["state"] is None else dict(fields["state"])
    # A user's `evaluate` saw the core's entries among its own, and may read them, so its state keeps a copy.
    core = {} if state is None else _take_core(name, state if registered_kind(name).built_in else dict(state))
    return {**fields, "version": 1, "state": state, "record": _take_record(info), "info": info, "core": core}


def _take_core(name: str, state: dict[str, Any]) -> dict[str, Any]:
    core: dict[str, Any] = {key: state.pop(key) for key in ("fill", "temperature", "decision") if key in state}
    if "each" in state:
        core["copies"] = state.pop("each")
    if "link" in state:
        core["link"] = {**state.pop("link"), "logs": False}
    if name == "pipeline" and "slope" in state:
        core["link"] = {"slope": state.pop("slope") / LOGS_PER_SCORE, "offsets": state.pop("offsets"), "logs": True}
    if name in ENSEMBLES:
        core["combination"] = {
            "members": state.pop("members"),
            "weights": state.pop("weights"),
            "rule": state.pop("combine"),
        }
    return core


def _take_record(info: dict[str, Any]) -> dict[str, Any]:
    record: dict[str, Any] = {"held_out": info.pop("held_out", None)}
    if "test" in info and "training" in info:
        record["partitions"] = {"training": info.pop("training"), "test": info.pop("test")}
    if "training_rows" in info:
        record["rows"] = rows = dict(info.pop("training_rows"))
        rows["n_given"] = rows.pop("count")
    if "held_out" in info.get("matlab", {}):
        info["matlab"] = notes = dict(info["matlab"])
        record["left_out"] = notes.pop("held_out")
    return record


def unpickled(fields: dict[str, Any]) -> Model:
    """A pickle of that time holds the same fields. Without this it would predict, but with no link or temperature."""
    return model_from(from_version_1(fields))


UNPICKLERS[1] = unpickled
