"""Decorrelation: a population of one kind whose members err in different ways."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from entool.core.model import Model, check_model, models_in
from entool.core.registry import kind_of, with_params
from entool.core.summary import changed_params
from entool.core.training import context_for
from entool.learners.compose.own_eps import tolerant
from entool.runtime.checks import check_choice, check_count

__all__ = ["varied"]

WRAPPERS = ("pipeline", "unskewed")
ASPECTS = ("structure", "start", "training", "eps")
# These and the kinds' VARIETY tables hold settings whose ambiguity repays what they cost the members. They were chosen
# on 150 rows each of four simulated problems and of the concrete, diabetes, yacht and fish toxicity data.
DEAD_ZONES = (0.0, 0.03, 0.1, 0.2)  # in robust standard deviations of y
# These often cost more than they repay. They vary only if asked for, where the user has fixed the rest of their aspect.
LAST_RESORTS: dict[str, dict[str, dict[str, Sequence[Any]]]] = {
    "knn": {"structure": {"metric": ["learned", "standard"]}, "training": {"k": [3, 6, 12, 24]}},
    "ridge": {"training": {"penalty": [None, 0.01, 1, 10]}},
}


def varied(
    model: Model, size: int = 10, vary: str | Sequence[str] | None = None, *, seed: int | None = 0
) -> list[Model]:
    """A population of one kind, for `ensemble` or `crosstrain`. `ens_decompose` shows what its variety bought.

    The members' hyperparameters differ, which decorrelates their errors: this diversity is what averaging gains from.
    Expect an error some percent below that of an ensemble of the unvaried kind, or about the same. On nearly
    noise-free data it can be higher, mostly for `svm` and `mlp`.

    Parameters
    ----------
    model : Model
        The kind to vary (the base learner), alone or in a `pipeline`. Parameters that differ from their defaults stay.
    size : int, default 10
        The number of members.
    vary : {"structure", "start", "training", "eps"} or a list of them, optional
        What differs: the architecture, the random initialization, the settings of the fit, or the width of the loss's
        dead zone. By default all that the kind has. Every member of an ensemble gets a seed of its own, so starting
        points always differ, and "start" alone varies nothing else.
    seed : int or None, default 0
        For the choice of parameters.

    Returns
    -------
    list of Models
        Untrained. One with a dead zone of its own prints as ``tolerant(model, eps)``.

    Examples
    --------
    >>> sorted(member.params["degree"] for member in et.varied(et.mars(), 3, "structure"))
    [1, 2, 3]
    """
    learner, size, rng = _unwrapped(check_model(model)), check_count("size", size, 1, 10_000), context_for(seed).rng
    fixed = changed_params(learner)
    has_eps = _honours_eps(model) if vary is None else kind_of(model).eps
    offered: dict[str, Any] = {"start": {}, **({"eps": {}} if has_eps else {})}
    last_resorts = {} if vary is None else LAST_RESORTS.get(learner.kind, {})
    for aspect, choices in (*kind_of(learner).variety.items(), *last_resorts.items()):
        if free := {name: values for name, values in choices.items() if name not in fixed}:
            offered.setdefault(aspect, free)
    wanted = list(offered) if vary is None else [vary] if isinstance(vary, str) else list(vary)
    for aspect in wanted:
        if check_choice("vary", aspect, ASPECTS) not in offered:
            raise ValueError(f"This {model.kind} has no {aspect} to vary. Choose from {list(offered)}, or use bagging.")

    def dealt(values: Sequence[Any]) -> list[Any]:
        """Each value about equally often."""
        return [values[at] for at in rng.permutation(np.resize(rng.permutation(len(values)), size))]

    drawn = {name: dealt(values) for aspect in wanted for name, values in offered[aspect].items()}
    members = [_with_inner_params(model, {name: values[at] for name, values in drawn.items()}) for at in range(size)]
    return list(map(tolerant, members, dealt(DEAD_ZONES))) if "eps" in wanted else members


def _unwrapped(model: Model) -> Model:
    return _unwrapped(model.params["model"]) if model.kind in WRAPPERS else model


def _with_inner_params(model: Model, params: dict[str, Any]) -> Model:
    if model.kind in WRAPPERS:
        params = {"model": _with_inner_params(model.params["model"], params)}
    return with_params(model, params)


def _honours_eps(model: Model) -> bool:
    """Ensembles and wrappers only hand it on."""
    return kind_of(model).eps and all(map(_honours_eps, models_in(model.params)))
