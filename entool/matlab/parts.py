"""An ensemble as the original's list of fields, and such a list as a Model.

There the ensemble scales X and picks each member's columns. Here each member sits in a frame that does so.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.core.model import Model, check_model, check_trained
from entool.core.record import Record
from entool.core.schema import Schema
from entool.ensembles.combination import combined
from entool.legacy.framed import frame_trained, framed, unframed
from entool.matlab.arguments import is_empty
from entool.matlab.classes import notes

# What the original keeps for each member, beside the member.
EACH = ("weights", "errors", "subspaces")
SETTINGS = {"summing": 0, "robust": 0, "uscalefacs": None, "bscalefac": None, "optional": ()}


def is_ensemble(model: Model) -> bool:
    return "models" in check_model(model).params or bool(model.members)


def parts_of(model: Model) -> dict[str, Any]:
    if not is_ensemble(model):
        raise TypeError(f"This needs an ensemble, and a {model.kind} is a single model. Start from ensemble().")
    members = model.members or (model.params["models"] if model.kind == "ensemble" else ())
    frames = [member.params if member.kind == "framed" else {} for member in members]
    combine = model.core.combination.rule if model.core.combination else None
    weights = model.weights if model.members else np.ones(len(members))
    found = {
        **SETTINGS,
        "summing": int(combine == "sum"),
        "robust": int(combine == "median"),
        "uscalefacs": frames[0].get("input_factors") if frames else None,
        "bscalefac": frames[0].get("output_factors") if frames else None,
        "weights": np.ones(len(members)) if combine != "sum" and len(set(weights)) == 1 else weights,
        "errors": model.info.get("errors", model.info.get("member_errors", np.full(len(members), np.nan))),
    }
    return {
        **found,
        **notes(model).get("parts", {}),
        "models": [
            frame.get("model", member) if not member.trained else unframed(member)
            for frame, member in zip(frames, members, strict=True)
        ],
        "subspaces": [frame.get("columns") for frame in frames],
        "quadratic": [frame.get("quadratic", False) for frame in frames],
    }


def _width(parts: dict[str, Any]) -> int:
    """The number of inputs. Where only subspaces tell it, they give the least that it can be."""
    if parts["uscalefacs"] is not None:
        return int(parts["uscalefacs"].shape[1])
    for model, columns, quadratic in zip(parts["models"], parts["subspaces"], parts["quadratic"], strict=True):
        if columns is None:
            n_inputs = check_trained(model)[1].n_inputs
            return round((np.sqrt(9 + 8 * n_inputs) - 3) / 2) if quadratic else n_inputs
    return 1 + int(max(columns.max() for columns in parts["subspaces"]))


def assembled(model: Model, parts: dict[str, Any]) -> Model:
    """The ensemble with these parts. What its training had found out about the old members no longer holds."""
    kept = {name: parts[name] for name in (*SETTINGS, "weights", "errors")}
    info = {"rows": model.info["rows"]} if "rows" in model.info else {}
    record = Record(model.record.rows)
    if np.shape(model.info.get("sampleclasses", []))[1:] == (len(parts["models"]),):
        info["sampleclasses"] = model.info["sampleclasses"]
    own = {key: value for key, value in notes(model).items() if key != "open_width"}
    info["matlab"] = {**own, "parts": kept}
    factors = {"input_factors": parts["uscalefacs"], "output_factors": parts["bscalefac"]}
    pairs = zip(parts["subspaces"], parts["quadratic"], strict=True)
    frames = [{"columns": columns, "quadratic": quadratic, **factors} for columns, quadratic in pairs]
    combine, weights = "sum" if parts["summing"] else "median" if parts["robust"] else "mean", parts["weights"]
    if combine != "sum" and len(weights) and (weights.min() < 0 or not weights.any()):
        raise ValueError("Weights cannot be negative or all 0, unless 'summing' is set first.")
    params = model.params
    if model.kind == "ensemble":
        models = [framed(member, **frame) for member, frame in zip(parts["models"], frames, strict=True)]
        params = {"models": models, "weights": None if is_empty(weights) else weights.tolist(), "combine": combine}
    trained = [member.trained for member in parts["models"]]
    if not any(trained) and (model.kind == "ensemble" or not trained):
        return Model(model.kind, params, info=info)
    if not all(trained):
        raise ValueError(f"Member {trained.index(False)} is not trained. Train it first: m = train(m, X, y).")
    schema = Schema(_width(parts))
    if parts["uscalefacs"] is None and all(columns is not None for columns in parts["subspaces"]):
        info["matlab"]["open_width"] = True
    if model.schema is None or model.schema.n_inputs != schema.n_inputs:
        info, record = {"matlab": info["matlab"]}, Record()
    members = [frame_trained(member, schema, **frame) for member, frame in zip(parts["models"], frames, strict=True)]
    return Model(model.kind, params, {}, schema, info, combined(members, weights, combine), record)
