"""What all kinds of ensemble share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Combination, CoreState, Fields, Model, as_member, check_models, untrained, with_core
from entool.core.registry import EVERY_TASK, Fitted, Kind, NoState


def untrained_models(models: Any, name: str = "models") -> tuple[Model, ...]:
    """One Model or a list as an ensemble's params hold them: what the user chose, without what training found."""
    return tuple(untrained(model) if model.trained else model for model in check_models(models, name))


def combined(members: Sequence[Model], weights: Any = None, rule: str = "mean") -> CoreState:
    """The weights of a mean or a median are scaled to sum to 1."""
    weights = np.ones(len(members)) if weights is None else np.asarray(weights, dtype=float)
    weights = weights if rule in ("sum", "product") else weights / weights.sum()
    return CoreState(combination=Combination(tuple(map(as_member, members)), weights, rule))


def with_temperature(member: Model, temperature: float) -> Model:
    """Temperatures multiply, so a member that has one keeps its effect."""
    return with_core(member, temperature=temperature * (member.core.temperature or 1.0))


def ensemble_kind(
    constructor: Callable[..., Model], fit: Callable[[Fields, Data, Context], Fitted[NoState]], **more: Any
) -> Kind[NoState]:
    return Kind(constructor, fit, None, NoState, **{"tasks": EVERY_TASK, "eps": True, "blanks": "passed", **more})
