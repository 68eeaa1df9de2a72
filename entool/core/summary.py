"""What print(model) shows."""

from __future__ import annotations

import inspect
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from entool.core.gate.recordings import extent_of
from entool.core.model import Model
from entool.core.registry import KINDS
from entool.core.schema import Schema
from entool.core.stripping import stored_rows
from entool.core.tasks.task import task_of
from entool.core.usual_names import legend
from entool.runtime.messages import counted
from entool.runtime.report import Report, report_of


def brief(value: Any) -> str:
    """A parameter in a few letters."""
    if isinstance(value, Model):
        return name_of(value)
    if isinstance(value, Mapping) and "step" in value:
        arguments = [
            brief(item) for key, item in value.items() if key != "step" and item is not None and item is not True
        ]
        return f"{value['step']}({', '.join(arguments)})"
    if isinstance(value, np.ndarray) and value.size > 4:
        return f"<{' x '.join(map(str, value.shape))} values>"
    if isinstance(value, tuple | np.ndarray) and np.ndim(value if isinstance(value, np.ndarray) else [0]):
        return f"[{', '.join(map(brief, value[:4]))}{', ...' if len(value) > 4 else ''}]"
    return f"{value:.4g}" if isinstance(value, float) else repr(value)


def _signature(model: Model) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(KINDS[model.kind].constructor).parameters if model.kind in KINDS else {}


def same(first: Any, second: Any) -> bool:
    """Whether two parameters are equal. A list equals an array with the same items."""
    if isinstance(first, Model) and isinstance(second, Model):
        return first.kind == second.kind and same(first.params, second.params)
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        return first.keys() == second.keys() and all(same(first[key], second[key]) for key in first)
    first, second = (value.tolist() if isinstance(value, np.ndarray) else value for value in (first, second))
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(same, first, second))
    return bool(first == second)


def changed_params(model: Model) -> dict[str, str]:
    """Those that are not at their defaults, each in a few letters."""
    defaults = {name: parameter.default for name, parameter in _signature(model).items()}
    changed = (name for name, value in model.params.items() if name not in defaults or not same(value, defaults[name]))
    return {name: brief(model.params[name]) for name in changed}


def name_of(model: Model) -> str:
    """The constructor's call."""
    required = {name for name, parameter in _signature(model).items() if parameter.default is parameter.empty}
    chosen = [text if name in required else f"{name}={text}" for name, text in changed_params(model).items()]
    return f"{model.kind}({', '.join(chosen)})" if chosen else model.kind


def inputs_in_words(schema: Schema) -> str:
    if not schema.recordings:
        return counted(schema.n_inputs, "feature")
    covariates = f", and {counted(schema.n_inputs - 1, 'covariate')}" if schema.n_inputs > 1 else ""
    return f"recordings of {extent_of(schema.recordings)}{covariates}"


def member_table(names: Sequence[str], weights: np.ndarray) -> Report:
    rows = [(name, count, weights[np.array(names) == name].sum()) for name, count in Counter(names).items()]
    return Report("", ("kind", "members", "weight"), rows)


def _general_table(model: Model) -> Report:
    if model.members:
        return member_table([name_of(member) for member in model.members], model.weights)
    found = {key: value for key, value in model.info.items() if isinstance(value, int | float | str)}
    return Report("", rows=[row for row in found.items() if row[0] not in ("rows", "seed")])


@report_of.register
def summarize(model: Model) -> Report:
    schema = model.schema
    if schema is None or model.kind not in KINDS:
        return Report(f"{name_of(model)}, {'not trained' if schema is None else 'of a kind that is not registered'}")
    facts = [schema.task, inputs_in_words(schema)]
    if "rows" in model.info:
        facts.insert(1, counted(model.info["rows"], "row"))
    facts += task_of(schema).facts()
    if model.members:
        facts.append(counted(len(model.members), "member"))
    body = (KINDS[model.kind].report or _general_table)(model)
    title = f"{model.kind if model.members else name_of(model)}: {', '.join(facts)}"
    notes = [*body.notes, *legend(model), *task_of(schema).prediction_notes(model.core.decision)]
    return replace(body, title=title, notes=[*notes, f"Stores {counted(stored_rows(model), 'training row')}."])
