"""The kinds of model, and what each can honour."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model, models_in
from entool.runtime.messages import suggestion
from entool.runtime.report import Report

__all__ = ["register_kind"]

Fit = Callable[[Fields, Data, Context], tuple[Fields, Fields]]
Evaluate = Callable[[Fields, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Kind:
    """How to make, fit and evaluate one kind. docs/kinds.md explains the contract."""

    constructor: Callable[..., Model]  # its arguments are the keys of params, and it checks them
    fit: Fit
    evaluate: Evaluate
    weights: bool | Callable[[Fields], bool] = True  # a function, where it depends on the params
    eps: bool = False
    # True: the kind regresses, and the core turns its outputs for 0/1 indicators into probabilities.
    # "own": it reads data.classify and returns probabilities itself.
    classes: bool | Literal["own"] = True
    # "each": the core fits one copy to each column of y. "each quantity": unless data.alike is set.
    outputs: bool | Literal["each", "each quantity"] = True
    missing: bool = False  # True: X arrives with its NaNs, as ensembles want it. Otherwise the core fills them
    # Why these params cannot train on these data, or None. It is asked before any work starts.
    refusal: Callable[[Fields, Data], str | None] | None = None
    stored_rows: Callable[[Fields], int] | None = None  # for kinds whose state holds training rows: how many
    # For linear kinds: (columns, outputs) slopes and (outputs,) intercepts from a state, in the units of X.
    coefficients: Callable[[Fields], tuple[np.ndarray, np.ndarray]] | None = None
    report: Callable[[Model], Report] | None = None  # the table and notes of print(model)
    # For `varied`: under "structure" and "training", values that suit some of the params.
    variety: Mapping[str, Mapping[str, Sequence[Any]]] = field(default_factory=dict)
    built_in: bool = True


KINDS: dict[str, Kind] = {}


def kind_of(model: Model) -> Kind:
    try:
        return KINDS[model.kind]
    except KeyError:
        raise ValueError(
            f"No kind is registered as {model.kind!r}. If it is yours, call register_kind first. "
            + suggestion(model.kind, KINDS)
        ) from None


def with_params(model: Model, changes: Any) -> Model:
    """The untrained model with some params changed, checked by its constructor."""
    if not isinstance(changes, Mapping):
        raise TypeError(f"trainparams must be a dict of parameter names and values, not {type(changes).__name__}.")
    kind = kind_of(model)
    if kind.built_in:
        _check_names(model.kind, changes, model.params)
        return kind.constructor(**{**model.params, **changes})
    params = {**kind.constructor().params, **model.params}
    _check_names(model.kind, changes, params)
    return Model(model.kind, {**params, **changes})


def _check_names(kind: str, given: Fields, known: Fields) -> None:
    for name in given:
        if name not in known:
            raise ValueError(f"{kind} has no parameter {name!r}. {suggestion(name, known)}")


def takes_weights(model: Model) -> bool:
    """Whether this model, and every model inside it, honours weights."""
    return _honours_weights(model) and all(map(takes_weights, models_in(model.params)))


def _honours_weights(model: Model) -> bool:
    weights = kind_of(model).weights
    return weights(model.params) if callable(weights) else weights


def refusal(model: Model, data: Data) -> str | None:
    """Why this model, or one inside it, cannot train on these data. None if it can."""
    kind, name = kind_of(model), model.kind
    columns = data.y.shape[1] - (data.classify and data.y.shape[1] == 2)
    if data.weighted and not _honours_weights(model):
        return f"{name} cannot honour weights. Leave them out, or choose another kind, such as ridge or rbf."
    if data.eps > 0 and not kind.eps:
        return f"{name} cannot honour eps. Use eps=0, or choose another kind, such as ridge, mlp or svm."
    if data.classify and not kind.classes:
        return f"{name} cannot classify. Choose another kind, or pass task='regression' if y is a quantity."
    if columns > 1 and not kind.outputs and not (data.classify and kind.classes == "own"):
        return f"{name} has one output, and {columns} are needed. Train one model for each, or choose another kind."
    own = kind.refusal(model.params, data) if kind.refusal else None
    inner = (refusal(part, data) for part in models_in(model.params) if not part.trained)
    return own or next(filter(None, inner), None)


def register_kind(
    name: str,
    *,
    fit: Fit,
    evaluate: Evaluate,
    defaults: Fields | None = None,
    weights: bool = False,
    eps: bool = False,
    classes: bool | Literal["own"] = True,
    outputs: bool | Literal["each"] = "each",
    stored_rows: Callable[[Fields], int] | None = None,
) -> Callable[..., Model]:
    """Add a kind of your own. It then works in every ensemble, and in `save` and `load`.

    Parameters
    ----------
    name : str
        Registering a name of your own again replaces it.
    fit : callable
        ``fit(params, data, context)`` returns the dicts ``(state, info)``, which hold arrays, numbers, strings and
        Models. ``data.X`` is (rows, columns) with nothing missing, ``data.y`` is (rows, outputs), and there are
        ``data.weights`` and ``data.eps``. Random numbers come from ``context.rng``.
    evaluate : callable
        ``evaluate(state, X)`` returns (rows, outputs), or (rows,) for one output.
    defaults : dict, optional
        The kind's parameters and their default values.
    weights, eps : bool
        Whether `fit` honours them. If not, `train` refuses them.
    classes : bool or "own"
        True classifies by regressing on indicators and calibrating the outputs. With "own", `fit` reads
        ``data.classify`` and `evaluate` returns probabilities.
    outputs : bool or "each"
        "each" calls `fit` once for each column of y. True passes all columns at once.
    stored_rows : callable, optional
        If the state holds training rows, ``stored_rows(state)`` says how many.

    Returns
    -------
    callable
        The constructor, which takes the parameters by name.

    Examples
    --------
    >>> median = et.register_kind(
    ...     "median",
    ...     fit=lambda params, data, context: ({"value": np.median(data.y)}, {}),
    ...     evaluate=lambda state, X: np.full(len(X), state["value"]),
    ... )
    >>> et.predict(et.train(median(), [1, 2, 3], [0.5, 1.5, 9.0]), [7])
    array([1.5])
    """
    if not isinstance(name, str) or not name:
        raise TypeError(f"The name of a kind must be text, not {name!r}.")
    if name in KINDS and KINDS[name].built_in:
        raise ValueError(f"{name!r} is already a built-in kind. Choose another name.")
    if not callable(fit) or not callable(evaluate):
        raise TypeError("fit and evaluate must be functions: fit(params, data, context) and evaluate(state, X).")
    if classes not in (True, False, "own") or outputs not in (True, False, "each"):
        raise ValueError("classes must be True, False or 'own', and outputs must be True, False or 'each'.")
    known = dict(defaults or {})

    def constructor(**params: Any) -> Model:
        if defaults is not None:
            _check_names(name, params, known)
        return Model(name, {**known, **params})

    KINDS[name] = Kind(
        constructor, fit, evaluate, weights, eps, classes, outputs, stored_rows=stored_rows, built_in=False
    )
    return constructor
