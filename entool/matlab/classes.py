"""Each class's trainparams and constructor arguments, to and from the params of its kind.

What has no counterpart in a kind, such as `eps` or a trainparam without effect, is noted in ``info["matlab"]``.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from entool.core.model import Fields, Model, check_model, with_info
from entool.core.registry import with_params
from entool.core.summary import same
from entool.legacy.dead_zone import DEAD_ZONE_LOSSES
from entool.legacy.perceptron import LOSSES
from entool.matlab import constructors as make
from entool.matlab.arguments import NORMS, flag, given, is_empty
from entool.matlab.structs import Trainparams
from entool.runtime.checks import check_count
from entool.runtime.messages import suggestion


@dataclass(frozen=True)
class Trainparam:
    """A trainparam that is not simply another name for `param`."""

    param: str
    to_param: Callable[[Any], Any] = lambda value: value
    from_param: Callable[[Any], Any] = lambda value: value


@dataclass(frozen=True)
class Class:
    constructor: Callable[..., Model]
    kind: str
    links: Mapping[str, Trainparam] | None = None  # None: the trainparams are the kind's own parameters
    idle: Fields = field(default_factory=dict)  # trainparams without effect, and their defaults
    arguments: Callable[[Fields], list[Any]] = lambda params: []


def notes(model: Model) -> Fields:
    return model.info.get("matlab", {})


def with_notes(model: Model, **changes: Any) -> Model:
    return with_info(model, matlab={**notes(model), **changes})


def class_name(model: Model) -> str | None:
    return notes(model).get("class") or next((name for name, c in CLASSES.items() if c.kind == model.kind), None)


def _links(model: Model) -> tuple[Mapping[str, Trainparam], Fields]:
    known = CLASSES.get(class_name(model) or "")
    if known is None or known.links is None:
        return {name: Trainparam(name) for name in model.params}, {}
    return known.links, known.idle


def trainparams_of(model: Model) -> Trainparams:
    links, idle = _links(check_model(model))
    linked = {name: link.from_param(model.params[link.param]) for name, link in links.items()}
    return Trainparams({**linked, **idle, **notes(model).get("idle", {})})


def with_trainparams(model: Model, changes: Any) -> Model:
    """The model, still trained if it was, with these trainparams for its next training."""
    if is_empty(changes):
        return model
    if not isinstance(changes, Mapping):
        raise TypeError(f"trainparams must be [], a dict, or from get(m, 'trainparams'), not {type(changes).__name__}.")
    links, idle = _links(model)
    for name, value in changes.items():
        if name in idle:
            model = with_notes(model, idle={**notes(model).get("idle", {}), name: value})
        elif name not in links:
            raise ValueError(f"{class_name(model)} has no trainparam {name!r}. {suggestion(name, [*links, *idle])}")
    wanted = {name: links[name].to_param(given(changes[name], None)) for name in changes if name in links}
    params = {links[name].param: value for name, value in wanted.items() if value is not None}
    try:  # all at once, as some are valid only together
        return replace(model, params=with_params(model, params).params) if params else model
    except (TypeError, ValueError) as error:
        param, space, rest = str(error).partition(" ")
        original_names = {link.param: name for name, link in links.items()}  # the user knows it by that name
        raise type(error)(original_names.get(param, param) + space + rest) from None


def _to_model(row: Any) -> Model:
    if isinstance(row, Model):
        return row
    if not isinstance(row, list | tuple) or not 1 <= len(row) <= 3 or not isinstance(row[0], str):
        raise TypeError(f"Each row of modelclasses is [name, trainparams, arguments], as in ['ridge', [], []]: {row!r}")
    name, trainparams, arguments = [*row, None, None][:3]
    if name not in CLASSES:
        raise ValueError(f"modelclasses names the unknown class {name!r}. {suggestion(name, CLASSES)}")
    listed = [] if is_empty(arguments) else arguments if isinstance(arguments, list | tuple) else [arguments]
    constructor = make.undrawn_vicinal2 if name == "vicinal2" else CLASSES[name].constructor
    return with_trainparams(constructor(*listed), trainparams)


def _to_models(rows: Any) -> list[Model] | None:
    if rows is None:
        return None
    single = not isinstance(rows, list | tuple) or isinstance(rows[0], str)
    return [_to_model(row) for row in ([rows] if single else rows)]


def _to_row(model: Model) -> Any:
    """A kind that the original does not know stands for itself."""
    name = class_name(model)
    if name is None or name == "ensemble":
        return model
    arguments = CLASSES[name].arguments(model.params)
    usual = same(trainparams_of(_to_model([name, [], arguments])), trainparams_of(model))
    return [name, [] if usual else trainparams_of(model), arguments]


def _vicinal2_arguments(params: Fields) -> list[Any]:
    short = {long: short for short, long in NORMS.items()}
    arguments = [list(params["k"] or []), short.get(params["norm"], []), given(params["power"], [])]
    return [*arguments, int(params["linear"])] if params["linear"] or not all(map(is_empty, arguments)) else []


def _switch(param: str, on: bool = True) -> Trainparam:
    return Trainparam(param, lambda value: flag(param, value) == on, lambda value: int(value == on))


def _errormode(losses: tuple[str, ...]) -> Trainparam:
    return Trainparam(
        "loss", lambda mode: losses[check_count("errormode", mode or 0, 0, len(losses) - 1)], losses.index
    )


def _renamed(**params: str) -> dict[str, Trainparam]:
    return {name: Trainparam(param) for name, param in params.items()}


MODELS = {"modelclasses": Trainparam("models", _to_models, lambda models: [_to_row(model) for model in models or ()])}
POPULATION = {"scaledata": _switch("scale"), **MODELS}
PARTITIONS = {
    **_renamed(nr_cv_partitions="partitions", frac_test="test_share"),
    "correlated_testsamples": _switch("blocks"),
}
NETWORK = {
    **_renamed(maxiter="epochs", weightdecay="decay", initweights="initial_size", initialstepsize="first_step"),
    **_renamed(minstepsize="least_step", maxstepsize="most_step", nplus="growth", nminus="shrinkage"),
    "weightlimit": Trainparam("limit"),
    "errormode": _errormode(LOSSES),
    "dont_scale_outputs": _switch("scale_outputs", on=False),
}
SCREENING = _renamed(accept_thresh="accept", remove_worst="remove_worst")
SELECTION = {
    **_renamed(minimum_testsamples="least_test_rows", use_models="use_models"),
    "minimum_improvement": Trainparam("minimum_improvement"),
    "weight_models": _switch("search_weights"),
}

CLASSES: dict[str, Class] = {
    "ridge": Class(
        make.ridge,
        "grid_ridge",
        {},
        {"singular_value_minimum": 0.01},
        lambda params: [np.sqrt(params["penalty"]), params["cutoff"]],
    ),
    "vicinal2": Class(make.vicinal2, "vicinal", _renamed(exclude="exclude"), {"approximate": 0}, _vicinal2_arguments),
    "perceptron3": Class(make.perceptron3, "perceptron", NETWORK, {"verbose": 0}, lambda params: [[*params["hidden"]]]),
    "baseline": Class(make.baseline, "constant", {"errormode": _errormode(tuple(DEAD_ZONE_LOSSES))}, {"optional": ()}),
    "quadraticbasis": Class(make.quadraticbasis, "quadratic_basis", POPULATION),
    "ensemble": Class(make.ensemble, "ensemble", {}),
    "crosstrainensemble": Class(
        make.crosstrainensemble,
        "two_stage",
        PARTITIONS | SCREENING | SELECTION | POPULATION,
        {"use_loo_for_vicinal": 1},
    ),
    "cvensemble": Class(
        make.cvensemble, "rotating_cv", PARTITIONS | {"use_subspaces": _switch("subspaces")} | POPULATION
    ),
    "subspaceensemble": Class(
        make.subspaceensemble, "screened_subspaces", _renamed(nr_models="size") | SCREENING | POPULATION
    ),
    "crosstrainensemble2": Class(
        make.crosstrainensemble2,
        "crosstraining",
        {"nr_cv_partitions": Trainparam("partitions"), "correlated_testsamples": _switch("ordered"), **MODELS},
    ),
    "ares": Class(make.ares, "mars"),
    "perceptron2": Class(make.perceptron2, "mlp"),
    "perceptron": Class(make.perceptron, "mlp"),
    "polynomial": Class(make.polynomial, "polynomial"),
    "prbfn": Class(make.prbfn, "prbfn"),
    "rbf": Class(make.rbf, "rbf"),
    "vicinal": Class(make.vicinal, "knn"),
}
