"""get and set."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from entool.analysis.inspection.coefficients import coefficients
from entool.core.model import Model, check_model, check_models, check_trained
from entool.core.registry import with_params
from entool.legacy import vicinal
from entool.matlab import constructors
from entool.matlab.arguments import flag, given, indices, is_empty, matrix, rows_of_width, vector
from entool.matlab.classes import class_name, notes, trainparams_of, with_notes, with_trainparams
from entool.matlab.parts import EACH, SETTINGS, assembled, is_ensemble, parts_of
from entool.matlab.trained import trained_ridge
from entool.matlab.training import left_out_outputs, revised
from entool.numerics.neighbours import NeighbourIndex, nn_prepare
from entool.runtime.checks import check_count, check_number
from entool.runtime.masks import unmasked
from entool.runtime.messages import suggestion

Getter = Callable[[Model], Any]
Setter = Callable[[Model, Any], Model]
MOST_COLUMNS = 2**24


def _once_trained(getter: Getter) -> Getter:
    return lambda m: getter(m) if m.trained else None


def _of_state(key: str) -> Getter:
    return _once_trained(lambda m: check_trained(m)[0][key])


def _with_params(m: Model, **changes: Any) -> Model:
    return replace(m, params=with_params(m, changes).params)


def _set_type(m: Model, value: Any) -> Model:
    m = _with_params(m, power=given(value, None))
    return revised(m, power=check_number("type", m.params["power"], 0)) if m.trained else m


def _set_k(m: Model, value: Any) -> Model:
    k = check_count("k, which is one more than the neighbours used,", given(value, None), 2) - 1
    return revised(m, k=k) if m.trained else _with_params(m, k=(k, k))


def _set_stored(m: Model, dataset: Any = None, images: Any = None, searcher: Any = None) -> Model:
    state, schema = check_trained(m)
    if searcher is not None and not isinstance(searcher, NeighbourIndex):
        raise TypeError("searcher must come from nn_prepare.")
    dataset = state["dataset"] if dataset is None else rows_of_width("dataset", dataset, schema.n_inputs)
    images = state["images"] if images is None else vector("images", images)
    if len(dataset) != len(images):
        raise ValueError(f"There would be {len(dataset)} samples and {len(images)} images. Use extend(m, X, y).")
    return revised(m, **vicinal.stored(dataset, images, searcher.norm if searcher else state["norm"]))


def _set_coefficients(m: Model, value: Any) -> Model:
    return with_notes(trained_ridge(m, vector("coefficients", value)), eps=notes(m).get("eps", 0.0))


def _slopes_and_offset(m: Model) -> np.ndarray:
    found = coefficients(m)
    return np.append(found.values, found.intercept)


def check_factors(name: str, value: Any, width: int | None = None) -> np.ndarray:
    """Centers above half widths, which are infinite for a constant column."""
    factors = np.array(unmasked(value), dtype=float)
    factors = factors.reshape(2, 1) if factors.size == 2 else factors
    if factors.ndim != 2 or len(factors) != 2 or width not in (None, factors.shape[1]):
        raise ValueError(f"{name} must be a row of centers above a row of widths, not of shape {np.shape(value)}.")
    if not np.isfinite(factors[0]).all() or not (np.abs(factors[1]) > 0).all():
        raise ValueError(f"{name} must hold finite centers, and widths that are not 0.")
    return factors


def check_subspace(columns: Any) -> np.ndarray | None:
    return None if is_empty(columns) else indices("A subspace", columns, MOST_COLUMNS)


def _set_part(name: str) -> Setter:
    def setter(m: Model, value: Any) -> Model:
        parts = parts_of(m)
        count = len(parts["models"])
        if name == "models":
            value = [] if is_empty(value) else list(check_models(value))
            if len(value) != count:
                count = len(value)
                parts |= {"weights": np.ones(count), "errors": np.full(count, np.nan)}
                parts |= {"subspaces": [None] * count, "quadratic": [m.kind == "quadratic_basis"] * count}
        elif name == "subspaces":
            value = [None] * count if is_empty(value) else [check_subspace(columns) for columns in value]
        elif name in EACH:
            unset = np.full(count, 1.0 if name == "weights" else np.nan)
            value = unset if is_empty(value) else vector(name, value, nan=name == "errors")
        elif name in ("summing", "robust"):
            value = int(flag(name, value))
        elif name != "optional":
            value = None if is_empty(value) else check_factors(name, value, 1 if name == "bscalefac" else None)
        if name in EACH and len(value) != count:
            raise ValueError(f"There are {len(value)} {name} for {count} members. Add or set the models first.")
        return assembled(m, {**parts, name: value})

    return setter


def _get_part(name: str) -> Getter:
    def getter(m: Model) -> Any:
        value = parts_of(m)[name]
        if name == "subspaces":
            some = any(columns is not None for columns in value)
            return [np.empty(0, int) if columns is None else columns.copy() for columns in value] if some else []
        return value.ravel() if name == "bscalefac" and value is not None else value

    return getter


COMMON: dict[str, tuple[Getter, Setter | None]] = {
    "trainparams": (trainparams_of, with_trainparams),
    "eps": (
        lambda m: notes(m).get("eps", 0.0),
        lambda m, value: with_notes(m, eps=check_number("eps", given(value, 0.0), 0)),
    ),
}
OF_ENSEMBLES = {name: (_get_part(name), _set_part(name)) for name in ("models", *EACH, *SETTINGS)}
OF_KIND: dict[str, dict[str, tuple[Getter, Setter | None]]] = {
    "grid_ridge": {
        "coefficients": (_once_trained(_slopes_and_offset), _set_coefficients),
        "lambda": (
            lambda m: np.sqrt(m.info.get("penalty", m.params["penalty"])),
            lambda m, value: _with_params(m, penalty=constructors.ridge(value).params["penalty"]),
        ),
        "yloo": (_once_trained(left_out_outputs), None),
        "mx": (lambda m: None, None),
    },
    "vicinal": {
        "k": (_once_trained(lambda m: check_trained(m)[0]["k"] + 1), _set_k),
        "type": (lambda m: (m.state or m.params)["power"], _set_type),
        "lambda": (_of_state("penalty"), None),
        "metric": (
            _of_state("metric"),
            lambda m, value: revised(m, metric=vector("metric", value, check_trained(m)[1].n_inputs)),
        ),
        "dataset": (_of_state("dataset"), lambda m, value: _set_stored(m, dataset=matrix("dataset", value))),
        "images": (_of_state("images"), lambda m, value: _set_stored(m, images=value)),
        "searcher": (
            _once_trained(lambda m: nn_prepare(get(m, "dataset"), check_trained(m)[0]["norm"])),
            lambda m, value: _set_stored(m, searcher=value),
        ),
    },
    "perceptron": {
        "net": (_once_trained(lambda m: [layer.copy() for layer in check_trained(m)[0]["layers"]]), None),
        "offset": (_of_state("offset"), None),
        "uscalefacs": (_of_state("input_factors"), None),
        "bscalefac": (_once_trained(lambda m: np.ravel(given(check_trained(m)[0]["output_factors"], []))), None),
    },
    "rotating_cv": {"sampleclasses": (_once_trained(lambda m: m.info["sampleclasses"].astype(int)), None)},
}


def _field(m: Model, name: str) -> tuple[Getter, Setter | None]:
    fields = {**COMMON, **(OF_ENSEMBLES if is_ensemble(m) else {}), **OF_KIND.get(m.kind, {})}
    if name not in fields:
        hint = (
            "It is a trainparam: use get(m, 'trainparams')." if name in trainparams_of(m) else suggestion(name, fields)
        )
        raise ValueError(f"{class_name(m) or m.kind} has no field {name!r}. {hint}")
    return fields[name]


def get(m: Model, name: str) -> Any:
    """A copy of one of the original's fields. One that is not yet known is empty.

    Examples
    --------
    >>> tp = ml.get(ml.cvensemble(), "trainparams")
    >>> tp.frac_test
    0.2
    """
    value = _field(check_model(m, "m"), name)[0](m)
    if value is None:
        return np.empty(0)
    return value.copy() if isinstance(value, np.ndarray) else value.item() if isinstance(value, np.generic) else value


def set(m: Model, name: str, value: Any) -> Model:
    """A new Model, with one of the original's fields changed.

    Examples
    --------
    >>> ml.get(ml.set(ml.ridge(), "eps", 0.1), "eps")
    0.1
    """
    setter = _field(check_model(m, "m"), name)[1]
    if setter is None:
        raise ValueError(f"{name} follows from training, and cannot be set.")
    return setter(m, value)
