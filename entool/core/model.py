"""The one struct."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from entool.core.frozen import freeze
from entool.core.schema import Schema
from entool.runtime.report import Report, Reported

__all__ = ["Model"]

Fields = Mapping[str, Any]


@dataclass(frozen=True, eq=False, repr=False)
class Model(Reported):
    """Every model: single or ensemble, trained or not. It is read-only, and constructors such as `ridge` make it.

    Attributes
    ----------
    kind : str
        Its name in the registry.
    params : dict
        What the user chose.
    state : dict or None
        What training found. Its contents may change between releases.
    schema : Schema or None
        The inputs' names and categories, the task and the classes.
    info : dict
        What training saw: chosen settings, curves, the seed, partitions, dropped members.

    Examples
    --------
    >>> model = et.train(et.baseline(), [[0.0], [1.0]], [2.5, 3.5])
    >>> model.kind, model.trained, model.members
    ('baseline', True, ())
    """

    kind: str
    params: Fields = field(default_factory=dict)
    state: Fields | None = None
    schema: Schema | None = None
    info: Fields = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in ("params", "state", "info"):
            object.__setattr__(self, name, freeze(getattr(self, name)))

    @property
    def trained(self) -> bool:
        return self.state is not None

    @property
    def classes(self) -> np.ndarray | None:
        """The sorted labels; None for regression and before training."""
        return None if self.schema is None else self.schema.classes

    @property
    def members(self) -> tuple[Model, ...]:
        """The trained members of an ensemble, each a whole Model."""
        return (self.state or {}).get("members", ())

    @property
    def weights(self) -> np.ndarray:
        """One weight for each member."""
        return self.state["weights"] if self.state and self.members else np.empty(0)

    def _report(self) -> Report:
        from entool.core.summary import summarize  # it needs the registry, which needs Model

        return summarize(self)


def models_in(value: Any) -> Iterator[Model]:
    """The Models that nested dicts and tuples hold, without those inside them."""
    if isinstance(value, Model):
        yield value
    elif isinstance(value, Mapping | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from models_in(item)


def with_state(model: Model, **changes: Any) -> Model:
    return replace(model, state={**(model.state or {}), **changes})


def with_info(model: Model, **changes: Any) -> Model:
    return replace(model, info={**model.info, **changes})


def check_model(model: Any, name: str = "model") -> Model:
    if not isinstance(model, Model):
        if hasattr(model, "fit"):
            hint = "Wrap a scikit-learn estimator in from_sklearn(...)."
        elif callable(model):
            hint = f"Call the constructor: {getattr(model, '__name__', 'ridge')}()."
        else:
            hint = "Make one with a constructor such as ridge(), or with crosstrain(X, y)."
        raise TypeError(f"{name} must be a Model, not {type(model).__name__}. {hint}")
    return model


def check_models(models: Any, name: str = "models") -> tuple[Model, ...]:
    """One Model or a list of them, as a tuple."""
    several = models if isinstance(models, list | tuple) else [models]
    if not several:
        raise ValueError(f"{name} is empty. Give at least one Model, such as [ridge(), knn()].")
    return tuple(check_model(model, f"each of {name}") for model in several)


def check_trained(model: Any) -> tuple[Fields, Schema]:
    """The state and schema of a trained Model."""
    check_model(model)
    if model.state is None or model.schema is None:
        raise ValueError(f"This {model.kind} is not trained. train returns a new Model: model = train(model, X, y).")
    return model.state, model.schema
